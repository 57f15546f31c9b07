"""The gates before each status. Tools, commands, hooks and checks all ask here; nothing writes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from testing.citations import MissingTest, missing_tests
from testing.weakened import weakened_tests
from workflow.backlog.branches import read_branches
from workflow.backlog.claims import WorktreeClaims
from workflow.backlog.feature import Feature, is_sdd
from workflow.backlog.store import Backlog
from workflow.gates import rules
from workflow.gates.approval import approval_of
from workflow.gates.evidence import Evidence, Given, evidence_of
from workflow.gates.receipts import receipt_statuses, reported_tests
from workflow.gates.spec import Spec, spec_of
from workflow.loop.store import Loop
from workspace import clock, git, text
from workspace.errors import HarnessError
from workspace.repo import Repo

Code = Literal[
    "claimed", "branch", "dependency", "budget", "spec", "approval", "evidence", "test", "receipt"
]

_RECORDED = 100  # of the weakened tests
_NAMED = 10


class Problem(NamedTuple):
    code: Code
    message: str  # says how to clear it


@dataclass
class Ruling:
    """The status may be entered where there is no problem. The feature then takes `gained`."""

    problems: list[Problem] = field(default_factory=list)
    gained: Feature = field(default_factory=Feature)
    spec: Spec | None = None

    @property
    def codes(self) -> set[Code]:
        return {problem.code for problem in self.problems}

    def add(self, code: Code, messages: Iterable[str | None]) -> None:
        self.problems += [Problem(code, message) for message in messages if message]


def may_become(
    backlog: Backlog, feature: Feature, status: str, loop: Loop | None, given: Given | None = None
) -> Ruling:
    """`given` is evidence that is not in its files yet."""
    ruling = Ruling()
    if status in ("in_progress", "done", "cancelled"):
        ruling.add("claimed", rules.claim_problems(WorktreeClaims(backlog.repo).on(feature)))
    if status == "in_progress":
        _start(ruling, backlog, feature, loop)
    elif status == "done":
        _close(ruling, backlog, feature, loop, given)
    elif status == "spec_ready" and is_sdd(feature):
        ruling.spec = spec_of(backlog.places, feature)
        ruling.add("spec", ruling.spec.problems())
    return ruling


def _shared(ruling: Ruling, backlog: Backlog, feature: Feature, loop: Loop | None) -> str | None:
    """The gates of both a start and a close. Returns what the approval lacks."""
    ruling.add("dependency", rules.dependency_problems(backlog, feature))
    ruling.add("budget", rules.budget_problems(feature, loop))
    if not is_sdd(feature):
        return None
    spec = ruling.spec = spec_of(backlog.places, feature)
    approval = approval_of(backlog.repo, feature, spec)
    if approval.state == "valid":
        ruling.gained["approval"] = approval.record
    # A spec that a person approved was complete by the rules of that day.
    if not (approval.state == "valid" and approval.record.get("via") != "merged" and spec.criteria):
        ruling.add("spec", spec.problems())
    return None if "spec" in ruling.codes else approval.problem


def _start(ruling: Ruling, backlog: Backlog, feature: Feature, loop: Loop | None) -> None:
    branches = read_branches(backlog.repo.root)
    if not ruling.problems:
        ruling.add("branch", rules.branch_problems(backlog, feature, branches))
    unapproved = _shared(ruling, backlog, feature, loop)
    if not ruling.problems:  # No person is asked for a start that would fail anyway.
        ruling.add("approval", [unapproved])
    ruling.gained["started_at"] = feature.get("started_at") or clock.timestamp()
    if branches.here:
        ruling.gained["branch"] = branches.here
        commit = git.commit_id(backlog.repo.root, "HEAD") if "started_at" not in feature else None
        if commit:
            ruling.gained["started_from"] = commit


def _close(
    ruling: Ruling, backlog: Backlog, feature: Feature, loop: Loop | None, given: Given | None
) -> None:
    repo = backlog.repo
    ruling.add("approval", [_shared(ruling, backlog, feature, loop)])
    statuses = receipt_statuses(repo, feature)
    spec = ruling.spec
    if spec:
        evidence = evidence_of(backlog.places, feature, spec.requirements, spec, given)
        ruling.add("evidence", evidence.problems())
        # The spec may move on after the close; the evidence answers for these.
        ruling.gained["requirements_proved"] = spec.requirements
        missing = unproved(repo, evidence, after_run=all(each.receipt for each in statuses))
        ruling.add("test", _named(missing, evidence))
    ruling.add("receipt", (each.problem for each in statuses))
    ruling.gained["receipts"] = [each.receipt for each in statuses]
    if not statuses:
        ruling.gained["closed_without_tests"] = True
    weakened = weakened_since_start(repo, feature) if not ruling.problems else None
    if weakened:
        ruling.gained["tests_weakened"] = weakened


def unproved(repo: Repo, evidence: Evidence, after_run: bool) -> list[MissingTest]:
    """The cited tests that do not exist or, `after_run`, that its report does not show to pass."""
    return missing_tests(repo, evidence.tests, reported_tests(repo) if after_run else None)


def _named(missing: list[MissingTest], evidence: Evidence) -> list[str]:
    if not missing:
        return []
    more = f" So do {len(missing) - _NAMED} more." if len(missing) > _NAMED else ""
    said = " ".join(each.message for each in missing[:_NAMED])
    return [f"{said}{more} Mend the test, or its line in {evidence.impl_path} or `evidence`."]


def weakened_since_start(repo: Repo, feature: Feature) -> list[dict[str, str]]:
    """As a feature records them. Outside git, and before its first commit, there is no before."""
    try:
        commit = _work_began_at(repo, feature)
        found = weakened_tests(repo, commit) if commit else []
    except HarnessError as error:
        cause = text.one_line(repo.describe(error))
        return [{"kind": "unknown", "path": "", "message": f"Tests were not compared: {cause}"}]
    listed = [{"kind": w.kind, "path": w.path, "message": text.one_line(w.message)} for w in found]
    rest = listed[_RECORDED:]
    if rest:
        return [*listed[:_RECORDED], {"kind": "more", "path": "", "message": f"{len(rest)} more"}]
    return listed


def _work_began_at(repo: Repo, feature: Feature) -> str | None:
    """The commit of the start, or a later one of the default branch that has been merged in."""
    here = read_branches(repo.root).here
    if here is None:
        return None
    stored = feature.get("started_from")
    started = git.commit_id(repo.root, stored) if isinstance(stored, str) else None
    default = git.default_branch(repo.root, or_local=True)
    fork = git.merge_base(repo.root, "HEAD", default) if default else None
    if started is None:
        return fork or git.commit_id(repo.root, "HEAD")
    # After a rebase, the commit of the start may be no ancestor any more.
    started = git.merge_base(repo.root, "HEAD", started) or started
    on_default = bool(default and default.split("/", 3 if "remotes" in default else 2)[-1] == here)
    if fork and not on_default and git.merge_base(repo.root, started, fork) == started:
        return fork
    return started
