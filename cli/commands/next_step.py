"""`harness` alone at a terminal: where the work stands, and the one next step."""

import contextlib
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cli.render import output
from reconciler.health.checks import SETUP_CODE
from reconciler.health.report import Health, examine
from runner.context import CLIENT_NAMES
from runner.results import FeatureRun
from runner.waiting import waiting_branches
from workflow.backlog.feature import Feature
from workflow.backlog.store import Backlog
from workflow.gates.spec import spec_of
from workspace import git, text
from workspace.errors import HarnessError
from workspace.repo import Repo, find_repo

_ADD = 'harness feature add NAME --description "What it should do"'
_BRANCH_STATES = {
    "done": "ready to merge",
    "needs_review": "to review",
    "awaiting_approval": "to approve",
    "blocked": "blocked",
    "waiting": "unfinished",
}


class Advice(NamedTuple):
    reason: str
    command: str


def next_step() -> None:
    """Say where the work stands, and the one next step."""
    repo = find_repo()
    health, branches = examine(repo), waiting_branches(repo)
    advice = next(_advice_by_urgency(health, branches))
    standing = _standing(health, branches)
    output.say((repo.root.name or str(repo.root), "bold"), f": {standing}" * bool(standing))
    output.say(advice.reason)
    output.say("\n  ", (advice.command, "cyan"), "\n")
    warnings = health.tally("warn")
    if warnings:
        output.say((f"`harness doctor` has {warnings} warning{'s' * (warnings > 1)}.", "dim"))
    output.say(("`harness --help` lists the commands.", "dim"))


def _standing(health: Health, branches: Sequence[FeatureRun]) -> str:
    """A feature with a branch counts by that, since the backlog here does not know of its work."""
    work, on_branches = health.work, {run.id for run in branches}
    by_status = {
        "in progress": [work.active] if work.active else [],
        "with a spec": work.spec_ready,
        "blocked": work.blocked,
        "pending": work.pending,
    }
    states = [_BRANCH_STATES[run.result or "waiting"] for run in branches]
    for state, features in by_status.items():
        states += [state for each in features if each["id"] not in on_branches]
    counts = Counter(states) + Counter(
        {"in the inbox": len(work.inbox), "closed": work.archived_count}
    )
    return ", ".join(f"{count} {state}" for state, count in counts.items())


def _advice_by_urgency(health: Health, branches: Sequence[FeatureRun]) -> Iterator[Advice]:
    """What is broken, then what waits for a person, then what agents can do."""
    yield from _repairs(health)
    yield from _decisions(health, branches)
    yield from _work(health, branches)
    yield Advice("The backlog is empty. Add a feature:", _ADD)


def _repairs(health: Health) -> Iterator[Advice]:
    for alert in health.alerts:
        if alert.code == SETUP_CODE and health.repo.root == Path.home().resolve():
            yield Advice("This is your home folder. Go to a project, and there:", "harness setup")
        elif alert.severity == "error":
            reason = f"{text.one_line(alert.message).rstrip('.')}."
            yield Advice(reason, alert.fix_command or "harness doctor")


def _decisions(health: Health, branches: Sequence[FeatureRun]) -> Iterator[Advice]:
    results = [run.name for run in branches if run.result != "waiting"]
    if results:
        yield Advice(f"The runner has a result for {text.listed(results, 3)}.", "harness review")
    on_branches = {run.id for run in branches}
    for feature in health.work.awaiting_approval:
        if feature["id"] in on_branches:
            continue
        reason = f"The spec of {_name(feature)} awaits approval"
        if health.config.gates.approval == "merged":
            yield Advice(f"{reason}, which merging it gives.", _about("feature show", feature))
        else:
            yield Advice(f"{reason}.", _about("approve", feature))


def _work(health: Health, branches: Sequence[FeatureRun]) -> Iterator[Advice]:
    work = health.work
    running = [run.name for run in branches if run.stage]
    if running:
        yield Advice(f"A run is working on {text.listed(running, 3)}.", "harness tui")
    if work.active:
        yield Advice(f"{_name(work.active)} is in progress.", _about("feature show", work.active))
    if work.next_ready:
        yield _way_to_start(health, work.next_ready)
    for feature in work.blocked:
        yield Advice(f"{_name(feature)} is blocked.", _about("feature show", feature))
    if work.inbox:
        reason = f"The inbox holds {text.listed(work.inbox, 3)}."
        if _run_command(health):
            yield _after_a_commit(health.repo, Advice(reason, f"{_run_command(health)} --inbox"))
        yield Advice(f"{reason} Ask your agent to plan it, or add its features:", _ADD)
    if work.pending or work.spec_ready:
        yield Advice("No feature can start. See what each waits for:", "harness feature list")


def _way_to_start(health: Health, feature: Feature) -> Advice:
    name, run = _name(feature), _run_command(health)
    if _has_a_spec_to_approve(health, feature):
        return Advice(f"The spec of {name} is written.", _about("approve", feature))
    if not health.config.testing.commands:
        reason = f"{name} is ready, but harness knows no command that tests this repo."
        return Advice(reason, 'harness config set testing.fastCommand "COMMAND"')
    if run:
        return _after_a_commit(health.repo, Advice(f"{name} is ready for an agent.", run))
    if feature.get("sdd") and feature["status"] == "pending":
        reason = f"{name} needs a spec. Ask your agent to write it from:"
        return Advice(reason, _about("feature show", feature))
    reason = f"{name} is ready. Ask your agent to work on it, or start it yourself:"
    return Advice(reason, f"{_about('feature set', feature)} in_progress")


def _has_a_spec_to_approve(health: Health, feature: Feature) -> bool:
    """A person who writes the spec themselves leaves the feature pending."""
    if health.config.gates.approval == "merged" or not feature.get("sdd") or "approval" in feature:
        return False
    try:
        return not spec_of(Backlog(health.repo).places, feature).problems()
    except (HarnessError, OSError):
        return False


def _run_command(health: Health) -> str | None:
    """None where this repo is not one for the runner."""
    config = health.config
    is_fit = Backlog(health.repo).merges_without_driver and config.testing.commands
    if not (is_fit and git.find_checkout(health.repo.root)):
        return None
    if config.runner.command:
        return "harness run"
    clients = (name for name in config.scaffold.local_clients if name in CLIENT_NAMES)
    return next((f"harness run --client {name}" for name in clients), None)


def _after_a_commit(repo: Repo, advice: Advice) -> Advice:
    """The runner sees only what is committed."""
    with contextlib.suppress(git.GitError):  # There is no commit yet.
        uncommitted = [*git.changed_files(repo.root, "HEAD"), *git.untracked_files(repo.root)]
        needed = (".harness/features/", ".harness/inbox/", repo.display(repo.config_path))
        if not any(path.startswith(needed) for path in uncommitted):
            return advice
    return advice._replace(reason=f"{advice.reason} Commit the backlog and the config, then:")


def _name(feature: Feature) -> str:
    return text.one_line(feature["name"], 60)


def _about(command: str, feature: Feature) -> str:
    """By its id where its name would be taken for a number or an option, or needs quotes."""
    name = str(feature["name"])
    is_plain = shlex.quote(name) == name and name[:1].isalpha()
    return f"harness {command} {name if is_plain else feature['id']}"
