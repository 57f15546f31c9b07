"""The one place that runs the declared testing commands, for every caller."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from testing.reports import Report, Stamps, read_report, report_stamps
from testing.toolchain import import_problem, keeping_imports, project_variables
from workflow.gates.receipts import Run, recording_receipt
from workflow.gates.required import required_commands
from workspace import paths, processes
from workspace.conditions import Condition
from workspace.config.model import Config
from workspace.config.testing import DeclaredCommand, distinct
from workspace.errors import FileError, HarnessError
from workspace.repo import Repo

Reason = Literal[
    "passed", "failed", "timed_out", "cancelled", "cannot_start", "no_report", "no_tests"
]


class CommandRun(NamedTuple):
    declared: DeclaredCommand
    reason: Reason
    message: str  # one sentence that names the command
    outcome: processes.Outcome | None = None  # None where it could not start
    report: Report | None = None
    receipt: dict[str, str] | None = None
    receipt_note: str | None = None

    @property
    def passed(self) -> bool:
        return self.reason == "passed"

    @property
    def summary(self) -> str:
        """The message, and what became of the receipt."""
        ended = self.message if self.message.endswith((".", "?")) else f"{self.message}."
        return f"{ended} {self.receipt_note or ''}".strip()

    @property
    def printed(self) -> str:
        """The two ends of what the command printed."""
        streams = (self.outcome.stdout, self.outcome.stderr) if self.outcome else ()
        return "\n".join(filter(None, map(str.rstrip, streams)))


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
    if unknown := [name for name in names if name not in declared]:
        raise HarnessError(
            f"No command or suite is named {unknown[0]!r} (declared: {', '.join(declared)})."
        )
    if everything or names:
        return distinct([declared[name] for name in (declared if everything else names)])
    return required_commands(repo)


def run_declared(
    repo: Repo,
    config: Config,
    declared: DeclaredCommand,
    *,
    keep_receipt: bool = True,
    env: processes.Variables | None = None,
    on_output: processes.OnOutput | None = None,
    cancel: threading.Event | None = None,
) -> CommandRun:
    """Run one command in `repo`, which may be any folder: its own config is not read.

    Without `keep_receipt`, harness writes nothing there and needs no git.
    """
    timeout = config.command_timeout_seconds
    recording = recording_receipt(repo, declared.command, declared=declared)
    try:
        folder = paths.confine(repo.root, declared.folder)
        words = processes.command_words(declared.command)
        variables = {**project_variables(repo.root, declared.folder, words), **(env or {})}
        words = keeping_imports(words, variables)
        if keep_receipt and (problem := import_problem(repo.root, declared)):
            return CommandRun(declared, "cannot_start", problem)
        with recording if keep_receipt else contextlib.nullcontext(Run()) as run:
            earlier = report_stamps(repo.root, declared)
            outcome = processes.run(
                words, folder, timeout, cancel=cancel, env=variables, on_output=on_output
            )
            reason, how, run.report = _judge(repo, declared, outcome, earlier, timeout)
            run.passed = reason == "passed"
    except HarnessError as error:
        return CommandRun(declared, "cannot_start", repo.describe(error))
    message = f"{declared.label} {how}"
    return CommandRun(declared, reason, message, outcome, run.report, run.receipt, run.receipt_note)


def _judge(
    repo: Repo, declared: DeclaredCommand, outcome: processes.Outcome, earlier: Stamps, limit: float
) -> tuple[Reason, str, Report | None]:
    if outcome.timed_out:
        return "timed_out", f"ran past {limit:g} s", None
    if outcome.cancelled:
        return "cancelled", "was cancelled", None
    report, unreadable = None, None
    try:
        report = read_report(repo.root, declared, earlier)
    except FileError as error:
        unreadable = repo.describe(error)
    if outcome.exit_code:
        return "failed", f"exited with {outcome.exit_code}", report
    if unreadable:
        return "no_report", f"exited with 0, but {unreadable}", None
    if report is None:
        if declared.report and declared.must_report:
            advice = "Have the command write it, or correct `report` in the config's testing"
            return (
                "no_report",
                f"exited with 0, but did not write {declared.report}. {advice}",
                None,
            )
        return "passed", "passed", None
    if failed := [test.name for test in report.tests if test.result == "failed"]:
        return "failed", f"exited with 0, but its report says that {failed[0]} failed", report
    if not report.ran:
        return "no_tests", "exited with 0, but ran no test", report
    return "passed", f"passed {report.ran:,} test{'s' * (report.ran != 1)}", report


def run_declared_commands(repo: Repo, config: Config) -> Iterator[Condition]:
    """`verify --run`: every declared command, even after a failure, each as a condition."""
    for declared in distinct(config.testing.commands):
        run, code = run_declared(repo, config, declared), f"testing.{declared.name}"
        if run.passed:
            yield Condition(code, "info", run.summary)
        else:
            yield Condition(code, "error", run.message, detail=run.printed or None)
