"""`--run`: try the change, and try the base's commands and tests against it.

The change's own commands run in the working tree, as in a plain `verify --run`. Every mix of base
and change runs in a copy. A copy can mislead, so each verdict from one has a control run.
"""

import contextlib
import re
import textwrap
from collections.abc import Iterable, Iterator

from change_check.base import Change
from change_check.copies import Copies
from change_check.parts import Parts, holds_inline_tests, ruined
from change_check.proof.causes import FAILURE_LINE, failures_named
from change_check.report import Finding
from change_check.scratch import Mix
from testing.failures import explains, failures_of
from testing.languages import language_of
from testing.outline import outline
from testing.reports import Report, joined
from testing.running import CommandRun
from workflow.gates.run_tests import run_declared
from workspace import git, text
from workspace.config.testing import DeclaredCommand, distinct
from workspace.diff import Edit, as_text
from workspace.errors import HarnessError, describe_os_error

_FAILED = ("failed", "did_not_load")


class Trials:
    def __init__(self, change: Change, parts: Parts, copies: Copies) -> None:
        self._change, self._diff, self._parts, self._copies = change, change.diff, parts, copies
        self._config = change.config_now or change.rules
        self._own_commands = distinct(self._config.testing.commands)
        self._base_commands = distinct(change.rules.testing.commands)
        self._base = Mix(change.diff.paths)
        self.own_runs: list[CommandRun] = []
        self.passed: list[str] = []  # a sentence for each run that went well

    @property
    def own_tests_pass(self) -> bool:
        return all(run.passed for run in self.own_runs)

    @property
    def reported(self) -> Report | None:
        """The tests that the change's own commands ran, if they passed."""
        known = self.own_tests_pass and any(run.report for run in self.own_runs)
        return joined([run.shown for run in self.own_runs]) if known else None

    def run(self) -> list[Finding]:
        announce, cancel, env = self._copies.caller
        for declared in self._own_commands:
            announce(f"Running {declared.label}")
            run = run_declared(self._change.repo, self._config, declared, env=env, cancel=cancel)
            self.own_runs.append(run)
        self.passed += [run.message for run in self.own_runs if run.passed]
        if not self.own_tests_pass:
            return [self._own_failure(run) for run in self.own_runs if not run.passed]
        if not (self._own_commands or self._base_commands):
            why = "no testing command is declared. Set testing.fastCommand."
            return [_could_not_tell(why)] if self._parts.tests or self._parts.code else []
        try:
            return list(self._base_on_change())
        except (HarnessError, OSError) as error:
            cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
            return [_could_not_tell(f"no copy of the repo could be made. {cause}")]

    def _own_failure(self, run: CommandRun) -> Finding:
        message, fix, ref = run.message, None, self._change.ref
        if run.reason in _FAILED and run.declared in self._base_commands:
            with contextlib.suppress(HarnessError, OSError):
                at_base = self._first_failure("the base alone", [run.declared], self._base)
                if at_base and _same_failure(run, at_base):
                    message += f". It already fails on {ref}, without this change"
                    fix = f"Mend the tests on {ref} first, or in this change."
        code = f"testing.{run.declared.name}"
        return Finding("fails", code, message, fix=fix, detail=run.printed or None)

    def _base_on_change(self) -> Iterator[Finding]:
        """The base's commands and the base's tests, against the new code."""
        own = {each.key for each in self._own_commands}
        altered = [each for each in self._base_commands if each.key not in own]
        run = self._first_failure("the base's commands", altered, Mix())
        if run:
            message = f"The base's command fails on this change: {run.message}"
            finding = Finding("needs_person", "run.base_command_fails", message, detail=run.printed)
            yield self._controlled(run, finding)
            return
        self.passed += [f"The base's command {each.label} passed" for each in altered]
        if not (self._parts.tests or self._parts.inline):
            return
        commands = self._with_old_tests(self._testing(self._base_commands or self._own_commands))
        mix = self._parts.with_base_tests()
        run = self._first_failure("the base's tests against the new code", commands, mix)
        if run:
            names = self._failed_tests(run)
            message = (
                f"The base's tests fail on the new code: {text.listed(names, 5) or run.message}"
            )
            fix = "The edits to the tests hide this. Check that the old behaviour is meant to go."
            code, detail = "run.base_tests_fail", self._what_failed(run)
            finding = Finding("needs_person", code, message, None, None, names, fix, detail)
            yield self._controlled(run, finding)
        elif commands:
            yield from self._unless_loaded_from_the_copy(commands, mix)

    def _unless_loaded_from_the_copy(
        self, commands: list[DeclaredCommand], mix: Mix
    ) -> Iterator[Finding]:
        edits = self._diff.edits(self._parts.tests - self._diff.added)
        rewritten = [e.path for e in edits if _lost_lines(e) and _titles(e.path, e.texts()[0])]
        what = "with the files ruined, as a control"
        if rewritten and not self._first_failure(what, commands, ruined(mix, rewritten)):
            yield _could_not_tell(f"no testing command runs {text.listed(rewritten, 3)} in a copy.")
        else:
            self.passed.append("The base's tests pass on the new code")

    def _controlled(self, run: CommandRun, finding: Finding) -> Finding:
        """`finding`, if the command that failed does pass on the base alone."""
        control = self._first_failure("the base alone", [run.declared], self._base)
        if control is None:
            return finding
        own = self._testing(self._own_commands)
        if self._first_failure("the change alone, as a control", own, Mix()):
            return _could_not_tell(f"in a copy of the repo, {run.message}.", run.printed)
        ref, names = self._change.ref, self._failed_tests(control)
        return Finding(
            "needs_person",
            "run.base_already_fails",
            f"{control.declared.label} already fails on {ref}, without this change, so it cannot "
            f"show what the edits hide: {text.listed(names, 5) or control.message}",
            tests=names,
            fix=f"Mend the tests on {ref}. If this change does that, read it and accept.",
            detail=self._what_failed(control),
        )

    def _what_failed(self, run: CommandRun) -> str:
        """Each failing test with its message, or the log where the report lacks one."""
        if not explains(run):
            return run.printed
        failures, more = failures_of(run, self._change.repo.root)
        lines = [f"{test}\n{textwrap.indent(message, '  ')}" for test, message in failures]
        return "\n".join([*lines, f"and {more:,} more"] if more else lines)

    def _testing(self, commands: list[DeclaredCommand]) -> list[DeclaredCommand]:
        """A linter, where nothing else is declared, may be what runs the tests."""
        only_linters = all(each.only_checks for each in commands)
        return commands if only_linters else self._parts.testing(commands)

    def _old_test_files(self) -> list[str]:
        listed = git.files_at(self._diff.root, self._diff.commit)
        return [path for path in listed if self._parts.is_test(path) or holds_inline_tests(path)]

    def _with_old_tests(self, commands: list[DeclaredCommand]) -> list[DeclaredCommand]:
        """A runner fails where it finds no test, as it would before a repo's first one."""
        old = [*self._old_test_files(), *(self._parts.tests - self._diff.added)]
        return [
            each
            for each in commands
            if any(each.folder == "." or path.startswith(f"{each.folder}/") for path in old)
        ]

    def _failed_tests(self, run: CommandRun) -> tuple[str, ...]:
        """From the report, else the base's tests that the output names, else their files."""
        if run.report and run.report.failed:
            return tuple(test.label for test in run.report.failed)
        old = self._old_test_files()
        unloaded = {each.file for each in run.report.unloaded} if run.report else set()
        if unloaded.intersection(old):
            return tuple(sorted(unloaded.intersection(old)))
        said = [path for path in old if path.rpartition("/")[2] in run.printed]
        edited = sorted(set(old).intersection(self._diff.paths))
        return tuple(self._named_in(run.printed, old) or said or edited)

    def _named_in(self, printed: str, paths: Iterable[str]) -> list[str]:
        paths = list(filter(language_of, paths))
        contents = git.read_objects(self._diff.root, [f"{self._diff.commit}:./{p}" for p in paths])
        words = set(re.findall(r"\w+", printed))
        named = []
        for path, content in zip(paths, contents, strict=True):
            titles = _titles(path, as_text(content))
            likely = [name for name in titles if words.issuperset(re.findall(r"\w+", name))]
            named += [f"{path}::{titles[name]}" for name in failures_named(printed, likely)]
        return named

    def _first_failure(
        self, what: str, commands: list[DeclaredCommand], mix: Mix
    ) -> CommandRun | None:
        if not commands:
            return None
        self._copies.caller.announce(f"Running {what}")
        scratch, timeout = self._copies.first, self._change.rules.command_timeout_seconds
        scratch.show(mix)
        runs = (self._copies.run(scratch, declared, timeout) for declared in commands)
        return next((run for run in runs if not run.passed), None)


def _could_not_tell(why: str, detail: str | None = None) -> Finding:
    message = f"Could not tell whether the base's tests pass on this change: {why}"
    return Finding("needs_person", "run.could_not_tell", message, detail=detail or None)


def _titles(path: str, source: str) -> dict[str, str]:
    """From the name of each test in a file to its name with its suites."""
    language = language_of(path)
    cases = outline(path, source, language).cases if language else []
    return {case.name: case.title for case in cases}


def _lost_lines(edit: Edit) -> bool:
    before, now = (set(side.split("\n")) for side in edit.texts())
    return not before <= now


def _same_failure(one: CommandRun, other: CommandRun) -> bool:
    """A copy may fail for a reason of its own, so the two must name a failure alike."""
    said = [
        {re.sub(r"[\d.]+ ?m?s\b|\S*/", "", line) for line in FAILURE_LINE.findall(run.printed)}
        for run in (one, other)
    ]
    return other.reason in _FAILED and bool(said[0] & said[1] or not any(said))
