"""The one place that runs the declared testing commands, for every caller."""

import threading
from collections.abc import Iterator, Sequence

from testing.arguments import Part, parts_to_run
from testing.paths import matcher, tests_pattern
from testing.running import CommandRun, run_tests
from testing.selection import EVERY_TEST, Selection
from testing.toolchain import import_problem
from workflow.gates.receipts import recording_receipt
from workflow.gates.required import required_commands
from workspace import processes
from workspace.conditions import Condition
from workspace.config.model import Config
from workspace.config.testing import DeclaredCommand, distinct
from workspace.errors import HarnessError
from workspace.repo import Repo


def select_commands(
    repo: Repo, names: Sequence[str] = (), *, everything: bool = False
) -> list[DeclaredCommand]:
    """What `harness test` runs: the named commands, else those that closing needs."""
    declared = {each.name: each for each in repo.config().testing.commands}
    if not declared:
        raise HarnessError(
            "No testing command is declared. A person declares one, with: "
            'harness config set testing.fastCommand "COMMAND"'
        )
    unknown = [name for name in names if name not in declared]
    if unknown:
        raise HarnessError(
            f"No command or suite is named {unknown[0]!r} (declared: {', '.join(declared)}). "
            f"For a part of the tests, write `harness test -- {unknown[0]}`."
        )
    if everything or names:
        return distinct([declared[name] for name in (declared if everything else names)])
    return required_commands(repo)


def select_parts(
    repo: Repo, names: Sequence[str], arguments: Sequence[str], typed_in: str = "."
) -> list[Part]:
    """What `harness test [NAMES] -- ARGUMENTS` runs."""
    commands = select_commands(repo, names, everything=not names)
    testing = [each for each in commands if each.runs_tests] or commands
    is_test = matcher(tests_pattern(repo.config()))
    return parts_to_run(repo.root, testing, arguments, is_test, typed_in)


def part_passed(runs: Sequence[CommandRun]) -> bool:
    """A name need not match in every suite."""
    return {run.reason for run in runs} - {"no_tests"} == {"passed"}


def run_declared(
    repo: Repo,
    config: Config,
    declared: DeclaredCommand,
    *,
    keep_receipt: bool = True,
    only: Selection = EVERY_TEST,
    env: processes.Variables | None = None,
    on_output: processes.OnOutput | None = None,
    cancel: threading.Event | None = None,
) -> CommandRun:
    """Run one command in `repo`, which may be any folder: its own config is not read.

    Without `keep_receipt`, harness writes nothing there and needs no git. A part of the tests
    earns no receipt, and withdraws none.
    """

    def run() -> CommandRun:
        timeout = config.command_timeout_seconds
        return run_tests(
            repo.root, declared, timeout, only=only, env=env, cancel=cancel, on_output=on_output
        )

    if not keep_receipt:
        return run()
    try:
        problem = import_problem(repo.root, declared)
        if problem:
            return CommandRun(declared, "cannot_start", problem)
        if only.is_partial:
            return run()._replace(receipt_note="No receipt: this was a part of the tests.")
        with recording_receipt(repo, declared.command, declared=declared) as recording:
            result = run()
            recording.passed, recording.report = result.passed, result.report
    except HarnessError as error:
        return CommandRun(declared, "cannot_start", repo.describe(error))
    return result._replace(receipt=recording.receipt, receipt_note=recording.receipt_note)


def run_declared_commands(repo: Repo, config: Config) -> Iterator[Condition]:
    """`verify --run`: every declared command, even after a failure, each as a condition."""
    for declared in distinct(config.testing.commands):
        run, code = run_declared(repo, config, declared), f"testing.{declared.name}"
        if run.passed:
            yield Condition(code, "info", run.summary)
        else:
            yield Condition(code, "error", run.message, detail=run.printed or None)
