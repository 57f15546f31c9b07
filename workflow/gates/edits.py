"""When source may not be edited. Each refusal is for an agent, and names its next step."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from testing.paths import matcher
from workflow.backlog.feature import SET_ASIDE, Feature, is_sdd, label, status_of
from workflow.backlog.paths import SPECS_NAME
from workflow.backlog.store import Backlog
from workflow.gates import rules
from workflow.gates.approval import Approvals
from workflow.gates.source import less_contracts
from workflow.gates.spec import spec_folder, spec_of
from workflow.loop.store import Loops


class Refusal(NamedTuple):
    code: Literal["budget", "approval", "spec", "feature"]
    message: str


def source_refusal(backlog: Backlog, active: Feature | None) -> Refusal | None:
    """What holds for every conversation in this checkout."""
    if active is None:
        if not backlog.repo.config().gates.require_feature:
            return None
        return Refusal(
            "feature",
            "This repo needs a feature in progress before source changes. Add one with "
            "harness_add or pick one, and set it to in_progress with harness_update.",
        )
    problems = rules.budget_problems(active, Loops(backlog).find(active))
    if problems:
        return Refusal("budget", f"Source is locked: {problems[0]}")
    problem = _approval_problem(backlog, active)
    return Refusal("approval", f"Source is locked: {problem}") if problem else None


def unapproved_specs(backlog: Backlog, written: Collection[str]) -> dict[str, Refusal]:
    """For each of these paths that is part of a spec which still awaits its approval."""
    found: dict[str, Refusal] = {}
    for feature in backlog.open if written else ():
        if status_of(feature) not in SET_ASIDE:
            continue
        folder = f"{spec_folder(backlog.places, feature).rstrip('/')}/"
        own = [path for path in written if path.startswith(folder)]
        problem = _approval_problem(backlog, feature) if own else None
        if problem:
            message = f"Source is locked until feature {label(feature)} is approved: {problem}"
            found |= dict.fromkeys(own, Refusal("spec", message))
    return found


def source_of(backlog: Backlog, pattern: str) -> str:
    """What of a `source_pattern` needs a feature, for the hooks and the pull request alike."""
    is_source = matcher(less_contracts(pattern, ()))
    # Only the folders in unusual places, so that the pattern stays short in a large backlog.
    unusual = {
        folder for folder in _given_folders(backlog) if is_source(f"{folder}/contracts/a.json")
    }
    return less_contracts(pattern, sorted(unusual))


def _given_folders(backlog: Backlog) -> list[str]:
    return [spec_folder(backlog.places, f).strip("/") for f in backlog.open if "spec_folder" in f]


def spec_roots(backlog: Backlog) -> list[str]:
    """The folders that hold specs, each with a final slash. They are few, whatever the backlog."""
    parents = (folder.rpartition("/")[0] or folder for folder in _given_folders(backlog))
    return sorted(f"{folder}/" for folder in {SPECS_NAME, *parents})


def _approval_problem(backlog: Backlog, feature: Feature) -> str | None:
    if not is_sdd(feature):
        return None
    approvals = Approvals(backlog.repo)
    if approvals.mode == "merged" and approvals.base is None:
        return None  # This clone cannot tell.
    return approvals.of(feature, spec_of(backlog.places, feature)).problem
