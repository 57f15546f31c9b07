"""`--run`: try the change, and try the base's tests and the base's code against it.

The change's own commands run in the working tree, as in a plain `verify --run`. Every mix of base
and change runs in a copy. A copy can mislead, so each verdict from one has a control run.
"""

import contextlib
import os
import re
import threading
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path

from change_check.base import Change
from change_check.report import Finding, NewTests, Runs
from change_check.runners import is_runner_file
from change_check.scratch import Scratch, scratch_copy
from testing.languages import language_of
from testing.outline import outline
from testing.paths import matcher, tests_pattern
from testing.reports import Report, joined
from testing.running import CommandRun
from testing.toolchain import project_variables
from workflow.gates.run_tests import run_declared
from workflow.gates.source import source_pattern
from workspace import git, text
from workspace.config.model import Config
from workspace.config.testing import DeclaredCommand, distinct
from workspace.diff import Edit
from workspace.errors import HarnessError, describe_os_error
from workspace.processes import Variables
from workspace.repo import Repo

_FAILED = ("failed", "did_not_load")
_NOT_CODE = "}{ this is no program )(\n"
_FAILURE_LINE = re.compile(r"(?im)^.*(?:fail|error|not ok|panicked|[✗✘✖×●]).*$")
_INLINE_TESTS = re.compile(r"(?ms)^#\[cfg\(test\)\]\s*(?:pub )?mod \w+ \{.*?^\}")
_PATH_VARIABLES = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")

Announce = Callable[[str], None]


def try_change(
    change: Change,
    scripts: Collection[str],
    announce: Announce,
    cancel: threading.Event | None = None,
    env: Variables | None = None,
) -> tuple[list[Finding], Runs, Report | None]:
    """The findings, what else was seen, and the JUnit report of the change's own commands."""
    config = change.config_now or change.rules
    own = []
    for declared in distinct(config.testing.commands):
        announce(f"Running {declared.label}")
        own.append(run_declared(change.repo, config, declared, env=env, cancel=cancel))
    passed = [run.message for run in own if run.passed]
    failed = [run for run in own if not run.passed]
    findings: list[Finding] = []
    new_tests: NewTests | None = None
    with contextlib.ExitStack() as stack:
        trials = _Trials(change, config, scripts, stack, announce, passed, cancel=cancel, env=env)
        if failed:
            findings += map(trials.own_failure, failed)
        elif not own and not trials.base_commands:
            findings += trials.nothing_to_run()
        else:
            try:
                findings += trials.base_on_change()
                new_tests = trials.new_tests_on_base()
            except (HarnessError, OSError) as error:
                cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
                findings.append(_could_not_tell(f"no copy of the repo could be made. {cause}"))
    reports = [run.report for run in own if run.report]
    reported = joined([run.shown for run in own])
    return findings, Runs(tuple(passed), new_tests), reported if reports and not failed else None


def _could_not_tell(why: str, detail: str | None = None) -> Finding:
    message = f"Could not tell whether the base's tests pass on this change: {why}"
    return Finding("needs_person", "run.could_not_tell", message, detail=detail or None)


class _Trials:
    def __init__(
        self,
        change: Change,
        config: Config,
        scripts: Collection[str],
        stack: contextlib.ExitStack,
        announce: Announce,
        passed: list[str],
        *,
        cancel: threading.Event | None,
        env: Variables | None,
    ) -> None:
        self._cancel, self._env = cancel, env or {}
        self._change, self._diff = change, change.diff
        self._stack, self._announce, self._passed = stack, announce, passed
        self._is_test = matcher(tests_pattern(change.rules))
        self._own_commands = distinct(config.testing.commands)
        self.base_commands = distinct(change.rules.testing.commands)
        paths = change.diff.paths
        self._tests = {p for p in paths if self._is_test(p) or is_runner_file(p) or p in scripts}
        is_source = matcher(source_pattern(Config()))
        self._code = {path for path in paths if is_source(path)} - self._tests
        rust = change.diff.edits(path for path in self._code if path.endswith(".rs"))
        self._inline = [each for each in rust if len(set(map(_inline_tests, each.texts()))) > 1]
        self._copy_works = False

    def nothing_to_run(self) -> Iterator[Finding]:
        if self._tests or self._code:
            yield _could_not_tell("no testing command is declared. Set testing.fastCommand.")

    def own_failure(self, run: CommandRun) -> Finding:
        message, fix, ref = run.message, None, self._change.ref
        if run.reason in _FAILED and run.declared in self.base_commands:
            with contextlib.suppress(HarnessError, OSError):
                at_base = self._first_failure("the base alone", [run.declared], self._diff.paths)
                if at_base and _same_failure(run, at_base):
                    message += f". It already fails on {ref}, without this change"
                    fix = f"Mend the tests on {ref} first, or in this change."
        code = f"testing.{run.declared.name}"
        return Finding("fails", code, message, fix=fix, detail=run.printed or None)

    def base_on_change(self) -> Iterator[Finding]:
        """The base's commands and the base's tests, against the new code."""
        own = {each.key for each in self._own_commands}
        altered = [each for each in self.base_commands if each.key not in own]
        if altered and (run := self._first_failure("the base's commands", altered)):
            message = f"The base's command fails on this change: {run.message}"
            finding = Finding("needs_person", "run.base_command_fails", message, detail=run.printed)
            yield self._controlled(run, finding)
            return
        self._passed += [f"The base's command {each.label} passed" for each in altered]
        commands = self._with_old_tests(self._testing(self.base_commands or self._own_commands))
        if not commands or not (self._tests or self._inline):
            return
        what = "the base's tests against the new code"
        if run := self._first_failure(what, commands, self._tests, inline_tests_of=0):
            names = self._failed_tests(run)
            message = f"The base's tests fail on the new code: {text.listed(names, 5)}"
            fix = "The edits to the tests hide this. Check that the old behaviour is meant to go."
            code = "run.base_tests_fail"
            finding = Finding("needs_person", code, message, None, None, names, fix, run.printed)
            yield self._controlled(run, finding)
            return
        self._copy_works = True
        rewritten = [edit.path for edit in self._old_test_files if _lost_lines(edit)]
        if rewritten and not self._notices(commands, self._tests, rewritten):
            yield _could_not_tell(f"no testing command runs {text.listed(rewritten, 3)} in a copy.")
        else:
            self._passed.append("The base's tests pass on the new code")

    def new_tests_on_base(self) -> NewTests | None:
        commands = self._testing(self._own_commands)
        if not (commands and self._code and (self._tests - self._diff.removed or self._inline)):
            return None
        what = "the new tests against the base's code"
        run = self._first_failure(what, commands, self._code, inline_tests_of=1)
        if run is None:
            loaded = self._notices(commands, self._code, sorted(self._code - self._diff.added))
            return "pass_without_change" if loaded else "could_not_tell"
        sound = run.reason in _FAILED and (self._copy_works or self._passes_in_copy())
        return "fail_without_change" if sound else "could_not_tell"

    def _controlled(self, run: CommandRun, finding: Finding) -> Finding:
        """`finding`, if the command that failed does pass on the base alone."""
        control = self._first_failure("the base alone", [run.declared], self._diff.paths)
        if control is None:
            self._copy_works = True
            return finding
        if not self._passes_in_copy():
            return _could_not_tell(f"in a copy of the repo, {run.message}.", run.printed)
        ref, names = self._change.ref, self._failed_tests(control)
        return Finding(
            "needs_person",
            "run.base_already_fails",
            f"{control.declared.label} already fails on {ref}, without this change, so it cannot "
            f"show what the edits hide: {text.listed(names, 5) or control.message}",
            tests=names,
            fix=f"Mend the tests on {ref}. If this change does that, read it and accept.",
            detail=control.printed,
        )

    def _passes_in_copy(self) -> bool:
        commands = self._testing(self._own_commands)
        self._copy_works = not self._first_failure("the change alone, as a control", commands)
        return self._copy_works

    def _notices(
        self, commands: list[DeclaredCommand], from_base: Collection[str], broken: list[str]
    ) -> bool:
        """Whether a run fails once these files are ruined. If not, it loads them elsewhere."""
        what = "with the files ruined, as a control"
        return bool(broken and self._first_failure(what, commands, from_base, broken=broken))

    def _testing(self, commands: list[DeclaredCommand]) -> list[DeclaredCommand]:
        """Without linters, and without the suites that the change did not touch."""
        suites = self._change.rules.testing.suites or {}
        tests = [each for each in commands if each.name not in ("typecheck", "lint")]
        paths = self._diff.paths
        return [
            c for c in tests or commands if c.name not in suites or suites[c.name].covers(paths)
        ]

    def _with_old_tests(self, commands: list[DeclaredCommand]) -> list[DeclaredCommand]:
        """A runner fails where it finds no test, as it would before a repo's first one."""
        listed = git.files_at(self._diff.root, self._diff.commit)
        old = [p for p in listed if self._is_test(p) or p[-3:] == ".rs"]
        old += self._tests - self._diff.added
        return [
            each
            for each in commands
            if any(each.folder == "." or path.startswith(f"{each.folder}/") for path in old)
        ]

    @cached_property
    def _old_test_files(self) -> list[Edit]:
        """Those that held tests at the base, as against fixtures and data."""
        edits = self._diff.edits(filter(language_of, self._tests - self._diff.added))
        return [edit for edit in edits if _old_cases(edit)]

    def _failed_tests(self, run: CommandRun) -> tuple[str, ...]:
        """From the report, else those that the output names as failed, else the edited files."""
        if run.report and (failed := [t.name for t in run.report.tests if t.result == "failed"]):
            return tuple(failed)
        said = "\n".join(_FAILURE_LINE.findall(run.printed))
        named = [
            f"{edit.path}::{title}"
            for edit in [*self._old_test_files, *self._inline]
            for name, title in _old_cases(edit)
            if re.search(rf"(?<![\w/]){re.escape(name)}(?!\w|\.\w)", said)
        ]
        return tuple(named or sorted({*self._tests, *(edit.path for edit in self._inline)}))

    @cached_property
    def _scratch(self) -> Scratch:
        return self._stack.enter_context(scratch_copy(self._diff))

    def _first_failure(
        self,
        what: str,
        commands: list[DeclaredCommand],
        from_base: Collection[str] = (),
        *,
        inline_tests_of: int | None = None,
        broken: Collection[str] = (),
    ) -> CommandRun | None:
        """`inline_tests_of` is the side, 0 or 1, whose tests stand in the other side's code."""
        self._announce(f"Running {what}")
        scratch = self._scratch
        scratch.show(from_base)
        for edit in self._inline if inline_tests_of is not None else ():
            sides = edit.texts()
            tests, code = sides[::-1] if inline_tests_of else sides
            if code:
                scratch.write(edit.path, f"{_INLINE_TESTS.sub('', code)}\n{_inline_tests(tests)}\n")
        for path in self._diff.added.intersection(from_base, self._tests):
            if path.endswith(".rs") and "src/" in path:
                scratch.write(path, "")  # The code may say `mod tests;`, which needs a file.
        for path in broken:
            scratch.write(path, _NOT_CODE)
        for declared in commands:
            moved = declared._replace(command=scratch.moved(declared.command))
            env = {**self._env, **self._variables(declared)}
            rules = self._change.rules
            run = run_declared(
                Repo(scratch.root), rules, moved, keep_receipt=False, env=env, cancel=self._cancel
            )
            if not run.passed:
                return run._replace(declared=declared)
        return None

    def _variables(self, declared: DeclaredCommand) -> dict[str, str]:
        """Ours, pointed at the copy. PYTHONPATH outranks an editable install of the checkout."""
        words = declared.command.split()
        ours = {**os.environ, **project_variables(self._diff.root, declared.folder, words)}
        moved = {name: self._scratch.moved(ours[name]) for name in _PATH_VARIABLES if name in ours}
        root = self._scratch.root
        roots = {_import_root(root, path) for path in self._diff.paths if path.endswith(".py")}
        if imports := [*sorted(map(str, filter(None, roots))), moved.get("PYTHONPATH")]:
            moved["PYTHONPATH"] = os.pathsep.join(filter(None, imports))
        # Python takes a file of the same size and second for the one that it has compiled.
        return moved | {"PYTHONDONTWRITEBYTECODE": "1", "PWD": str(root / declared.folder)}


def _import_root(root: Path, path: str) -> Path | None:
    """The folder from which a Python file is imported, where its place shows that."""
    folders = [root / parent for parent in Path(path).parents]
    is_package = [(folder / "__init__.py").is_file() for folder in folders]
    for folder, package in zip(folders, is_package, strict=True):
        if folder.name == "src" and not package:
            return folder
    if False not in is_package:
        return None
    first = is_package.index(False)
    return folders[first] if first or folders[first] == root else None


def _inline_tests(source: str) -> str:
    return "\n".join(_INLINE_TESTS.findall(source))


def _old_cases(edit: Edit) -> list[tuple[str, str]]:
    language = language_of(edit.path)
    cases = outline(edit.path, edit.texts()[0], language).cases if language else []
    return [(case.name, case.title) for case in cases]


def _lost_lines(edit: Edit) -> bool:
    before, now = (set(side.split("\n")) for side in edit.texts())
    return not before <= now


def _same_failure(one: CommandRun, other: CommandRun) -> bool:
    """A copy may fail for a reason of its own, so the two must name a failure alike."""
    said = [
        {re.sub(r"[\d.]+ ?m?s\b|\S*/", "", line) for line in _FAILURE_LINE.findall(run.printed)}
        for run in (one, other)
    ]
    return other.reason in _FAILED and bool(said[0] & said[1] or not any(said))
