"""Run one testing command in any folder, and judge the run. Nothing is written there."""

import contextlib
import os
import re
import threading
import time
from pathlib import Path
from typing import Literal, NamedTuple

from testing.imports import foreign_code
from testing.junit import Stamps, read_junit, report_stamps, written_since
from testing.listening import Listener, listening
from testing.reports import Gap, Report, ReportedTest, with_reruns_folded
from testing.runners.registry import runners_in
from testing.scripts import expanded
from testing.selection import EVERY_TEST, Selection
from testing.toolchain import keeping_imports, project_variables
from workspace import paths, processes, text
from workspace.config.testing import DeclaredCommand
from workspace.errors import FileError, HarnessError, describe_os_error
from workspace.repo import Repo

Reason = Literal[
    "passed",
    "failed",
    "did_not_load",  # No test failed, but a file did not compile or import.
    "no_tests",
    "no_report",
    "other_checkout",
    "timed_out",
    "cancelled",
    "cannot_start",
]

_MAX_MESSAGE_CHARS = 4000


class CommandRun(NamedTuple):
    declared: DeclaredCommand
    reason: Reason
    message: str  # one sentence that names the command
    outcome: processes.Outcome | None = None  # None where it could not start
    report: Report | None = None  # None where the count of tests is not known
    seconds: float = 0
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
        """The two ends of what the command printed, without colours."""
        streams = (self.outcome.stdout, self.outcome.stderr) if self.outcome else ()
        return text.without_escapes("\n".join(filter(None, map(str.rstrip, streams))))

    @property
    def shown(self) -> Report:
        """The report, or else one that says that any test of the command may have run."""
        gaps = (Gap(self.declared.folder),) if self.declared.runs_tests else ()
        return self.report or Report([], gaps=gaps)


def can_select(root: Path, declared: DeclaredCommand) -> bool:
    """Whether the command shows a runner that can run a part of its tests."""
    script = expanded(declared.command, root / declared.folder)
    return declared.runs_tests and any(runner.options for runner in runners_in(script))


def run_tests(
    root: Path,
    declared: DeclaredCommand,
    timeout: float,
    *,
    only: Selection = EVERY_TEST,
    env: processes.Variables | None = None,
    cancel: threading.Event | None = None,
    on_output: processes.OnOutput | None = None,
) -> CommandRun:
    """A command that cannot start is a result, and no error."""
    try:
        folder = paths.confine(root, declared.folder)
        words = processes.command_words(declared.command)
        variables = {**project_variables(root, declared.folder, words), **(env or {})}
        words = keeping_imports(words, variables)
        earlier = report_stamps(folder, declared.report)
        with contextlib.ExitStack() as stack:
            listener = None
            if declared.runs_tests:
                environment = processes.environment(variables)
                listener = stack.enter_context(listening(root, declared, words, environment, only))
                words, variables = listener.words, variables | listener.variables
            started = time.monotonic()
            outcome = processes.run(
                words,
                folder,
                timeout,
                cancel=cancel,
                env=variables,
                on_output=on_output,
            )
            run = CommandRun(declared, "passed", "", outcome, None, time.monotonic() - started)
            if outcome.timed_out:
                return _judged(run, "timed_out", f"ran past {timeout:g} s")
            if outcome.cancelled:
                return _judged(run, "cancelled", "was cancelled")
            return _concluded(run, root, listener, earlier, only)
    except HarnessError as error:
        return CommandRun(declared, "cannot_start", Repo(root).describe(error))
    except OSError as error:
        return CommandRun(declared, "cannot_start", describe_os_error(error))


def _judged(run: CommandRun, reason: Reason, how: str) -> CommandRun:
    return run._replace(reason=reason, message=f"{run.declared.label} {how}")


def _concluded(
    run: CommandRun, root: Path, listener: Listener | None, earlier: Stamps, only: Selection
) -> CommandRun:
    """The verdict on a command that ran to its end."""
    assert run.outcome
    declared, outcome = run.declared, run.outcome
    written = written_since(root / declared.folder, declared.report, earlier)
    printed = "\n".join([outcome.out.head, outcome.out.tail, outcome.err.head, outcome.err.tail])
    report, lack = None, None
    try:
        report = listener.report(printed) if listener else None
        if written:
            report = _with_junit(report, read_junit(written, declared.folder))
        elif declared.report and declared.must_report and not only.is_partial:
            advice = "Have the command write it, or correct `report` in the config's testing"
            lack = f"did not write {declared.report}. {advice}"
    except FileError as error:
        lack = Repo(root).describe(error)
    run = run._replace(report=report and _tidied(report, root, bool(outcome.exit_code)))
    if only.is_partial and found_no_test(run, printed):
        return _judged(run, "no_tests", "has no test that the selection matches")
    if outcome.exit_code:
        only_unloaded = run.report and run.report.unloaded and not run.report.failed
        reason: Reason = "did_not_load" if only_unloaded else "failed"
        return _judged(run, reason, f"exited with {outcome.exit_code}")
    if lack:
        return _judged(run, "no_report", f"exited with 0, but {lack}")
    foreign = listener and foreign_code(listener.watch)
    if foreign:
        return _judged(run, "other_checkout", f"exited with 0, but {foreign}")
    return _after_exit_code_0(run)


def found_no_test(run: CommandRun, printed: str) -> bool:
    """Some runners fail for that, and so does one that crashes before its first test."""
    if run.report is None or run.report.tests or run.report.unloaded or run.report.unnamed:
        return False
    said = re.search(r"No test(s| files) found|no tests ran|\d deselected", printed)
    return bool(said or (run.outcome and run.outcome.exit_code in (0, 5)))


def _after_exit_code_0(run: CommandRun) -> CommandRun:
    report = run.report
    if report is None:
        return _judged(run, "passed", "passed")
    if report.failed:
        said = f"its report says that {report.failed[0].name} failed"
        return _judged(run, "failed", f"exited with 0, but {said}")
    if report.unloaded:
        said = f"{report.unloaded[0].file} did not load"
        return _judged(run, "did_not_load", f"exited with 0, but {said}")
    if not report.ran:
        return _judged(run, "no_tests", "exited with 0, but ran no test")
    how = f"passed {report.ran:,} test{'s' * (report.ran != 1)}"
    if report.flaky:
        how += f". Flaky, and passed on a rerun: {text.listed((t.name for t in report.flaky), 5)}"
    return _judged(run, "passed", how)


def _with_junit(heard: Report | None, junit: Report) -> Report:
    """A hook knows more of a test than a JUnit file, in which `it.todo` can look like a pass."""
    if heard is None or not heard.tests:
        return junit
    names = {_letters(test.name) for test in heard.tests}

    def is_new(test: ReportedTest) -> bool:
        in_class = test.classname.rpartition(".")[2] + test.name
        return names.isdisjoint({_letters(test.name), _letters(in_class)})

    others = [test for test in junit.tests if heard.gaps and is_new(test)]
    return Report([*heard.tests, *others], heard.unloaded, 0 if others else heard.unnamed)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _tidied(report: Report, root: Path, command_failed: bool) -> Report:
    """With reruns as one test, and with messages that are plain, short and free of `root`."""

    def plain(message: str) -> str:
        relative = text.without_escapes(message).replace(f"{root}{os.sep}", "")
        return text.clip(relative.replace("file://", "").strip(), _MAX_MESSAGE_CHARS)

    folded = Report(with_reruns_folded(report.tests))
    # Two tests can share a name, and then the pass of one does not undo the other's failure.
    tests = report.tests if command_failed and not folded.failed else folded.tests
    return report._replace(
        tests=[t._replace(message=plain(t.message)) if t.message else t for t in tests],
        unloaded=tuple(
            dict.fromkeys(u._replace(message=plain(u.message)) for u in report.unloaded)
        ),
    )
