"""The checks of a repo's files and of this machine. `workflow/checks/` has those of the work."""

import os
import shlex
from collections.abc import Iterator

from desired_state import legacy
from reconciler.health import generators  # noqa: F401 (it registers its check)
from reconciler.health.client_reports import user_binding_conditions
from reconciler.health.drift import drift_conditions
from reconciler.health.survey import Survey
from reconciler.modes.repo import MERGE_DRIVER_CODE, is_from_node_tool
from reconciler.planner import INVENTORY_CODE
from reconciler.presets.pins import pin_conditions
from resources.kinds.registry import KINDS
from workspace import files, git, text
from workspace.checks import check
from workspace.conditions import Condition, Fix
from workspace.errors import HarnessError

SETUP_CODE = "scaffold.setup"
_CONFIG_CODE = "config.json.valid"
_MEMORY_CODE = "memory.readable"


@check(Survey, when=lambda survey: survey.seen and not survey.is_set_up)
def first_steps(survey: Survey) -> Iterator[Condition]:
    """For a repo without an inventory, unless that is only because git ignores `.harness/`."""
    repo = survey.repo
    if git.ignored(repo.root, [".harness/inventory.json"]) and files.exists(repo.config_path):
        return
    message = "This repo is not set up yet"
    if is_from_node_tool(repo):
        message = f"This {legacy.OLD_NAME} repo is compatible: setup keeps all of its state"
    yield Condition(SETUP_CODE, "error", message, Fix.SETUP)


@check(Survey, {_CONFIG_CODE: "The config is valid"})
def plan_can_be_made(survey: Survey) -> Iterator[Condition]:
    error = survey.obstacle
    if error:
        repo, code = survey.repo, INVENTORY_CODE if survey.config else _CONFIG_CODE
        path = repo.display(repo.root / error.path)
        yield Condition(code, "error", repo.describe(error), path=path, line=error.line)


@check(Survey)
def drift(survey: Survey) -> Iterator[Condition]:
    if survey.seen:
        yield from drift_conditions(survey.repo, survey.plan, survey.seen)
        yield from survey.plan.warnings


@check(Survey, when=lambda survey: survey.config)
def presets_are_pinned(survey: Survey) -> Iterator[Condition]:
    assert survey.config
    yield from pin_conditions(survey.repo, survey.config)


@check(Survey)
def state_layout(survey: Survey) -> Iterator[Condition]:
    if survey.repo.workflow_layout == "root-legacy":
        message = "The backlog is at the repo's root, where it is read in place"
        hint = "This copies it to .harness/ and deletes nothing."
        yield Condition("workflow.layout.legacy", "warn", message, "harness init --update", hint)


@check(Survey)
def merge_driver(survey: Survey) -> Iterator[Condition]:
    """Machine state, so never more than a note."""
    checkout = git.find_checkout(survey.repo.root)
    if checkout:
        if b'[merge "harness"]' in (files.read_bytes(checkout.common_dir / "config") or b""):
            yield Condition(MERGE_DRIVER_CODE, "info", "The merge driver is registered")
        else:
            message = "This clone has no merge driver yet, so backlogs merge as text"
            yield Condition(MERGE_DRIVER_CODE, "info", message, Fix.SETUP)


@check(Survey, when=lambda survey: survey.config and survey.config.testing.commands)
def testing_commands_start(survey: Survey) -> Iterator[Condition]:
    """A missing program is machine state, so a note: a CI job may verify without the toolchain."""
    from testing.toolchain import start_problem

    assert survey.config
    for declared in survey.config.testing.commands:
        problem = start_problem(survey.repo.root, declared)
        if problem:
            hint = "Until then it earns no receipt. The command is under `testing` in the config."
            yield Condition("testing.cannot_start", "info", problem, fix_hint=hint)


@check(Survey, when=lambda survey: survey.thorough and survey.config)
def checks_only_in_ci(survey: Survey) -> Iterator[Condition]:
    """A note, since a team may leave a slow check to CI on purpose."""
    from testing.detection.checks import advice_on, only_in_ci

    assert survey.config
    root, testing = survey.repo.root, survey.config.testing
    for each in only_in_ci(root, testing.required(None)):
        message = f"CI runs `{text.one_line(each.written, 120)}`, and closing a feature does not"
        hint = advice_on(each, root, testing)
        yield Condition("testing.only_in_ci", "info", message, fix_hint=hint, path=each.source)


def _is_thorough_in_git(survey: Survey) -> bool:
    return survey.thorough and survey.is_set_up and bool(git.find_checkout(survey.repo.root))


@check(Survey, when=_is_thorough_in_git)
def hidden_from_git(survey: Survey) -> Iterator[Condition]:
    """A note, since some teams keep a client's folder to each person on purpose."""
    assert survey.seen
    paths = {resource.address.path for resource in survey.seen.graph.resources}
    paths |= {survey.seen.inventory_path, survey.repo.display(survey.repo.config_path)}
    present = [p for p in paths if not os.path.isabs(p) and files.exists(survey.repo.root / p)]
    by_top: dict[str, list[str]] = {}
    for path in sorted(git.ignored(survey.repo.root, present)):
        by_top.setdefault(path.partition("/")[0], []).append(path)
    for top, hidden in by_top.items():
        what = hidden[0] if len(hidden) == 1 else f"{len(hidden)} files in {top}/"
        message = f"git ignores {what}, which other clones will not get"
        hint = (
            f"To share, change the rule that `git check-ignore -v {shlex.quote(hidden[0])}` names."
        )
        yield Condition("git.ignored", "info", message, fix_hint=hint, path=hidden[0])


@check(Survey, when=_is_thorough_in_git)
def run_bits(survey: Survey) -> Iterator[Condition]:
    """With `core.fileMode=false`, as on Windows, git commits a new script without its run bit."""
    assert survey.seen
    root, resources = survey.repo.root, survey.seen.graph.resources
    if git.switch(root, "core.fileMode", default=True):
        return
    scripts = {r.address.path for r in resources if KINDS[r.address.kind].must_run}
    modes = git.tracked_modes(root, *scripts)
    runnable = {path for path, mode in modes.items() if mode == git.EXECUTABLE_MODE}
    lacking = sorted(scripts - runnable - git.ignored(root, scripts))
    if lacking:
        message = "git does not see run bits here, so other clones could not run harness's scripts"
        yield Condition(
            "git.file_mode", "info", message, f"git add --chmod=+x {shlex.join(lacking)}"
        )


@check(Survey, {_MEMORY_CODE: "The memory is readable"}, when=lambda survey: survey.thorough)
def memory_is_whole(survey: Survey) -> Iterator[Condition]:
    """It is not committed, so at most a warning."""
    from reconciler.health.memory import require_whole

    try:
        require_whole(survey.repo)
    except HarnessError as error:
        yield Condition(_MEMORY_CODE, "warn", survey.repo.describe(error))


@check(Survey)
def user_level(survey: Survey) -> Iterator[Condition]:
    yield survey.runtime.condition()
    yield from user_binding_conditions(survey.clients)
