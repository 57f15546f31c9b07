"""Which part of a change is tests and which is code, and the ways to mix them with the base."""

from collections.abc import Collection, Sequence

from change_check.base import Change
from change_check.runners import is_runner_file
from change_check.scratch import Mix
from testing.languages import language_of
from testing.outline import split_inline_tests
from testing.paths import matcher, tests_pattern
from workflow.gates.source import less_contracts, source_pattern
from workspace.config.model import Config
from workspace.config.testing import DeclaredCommand, distinct
from workspace.diff import Edit

_NOT_CODE = "}{ this is no program )(\n"


class Parts:
    def __init__(self, change: Change, scripts: Collection[str], managed: Sequence[str]) -> None:
        """`scripts` are what the testing commands run, and `managed` the clients' files."""
        self._diff, self._rules = change.diff, change.rules
        paths = change.diff.paths
        self.is_test = matcher(tests_pattern(change.rules))
        self.tests = {p for p in paths if self.is_test(p) or is_runner_file(p) or p in scripts}
        self.code = set(filter(matcher(source_pattern(Config(), managed)), paths)) - self.tests
        mixed = change.diff.edits(filter(holds_inline_tests, self.code))
        self.inline = [edit for edit in mixed if _differs(edit, "tests")]
        only_tests = {edit.path for edit in self.inline if not _differs(edit, "code")}
        is_source = matcher(less_contracts(source_pattern(change.rules), ()))
        self.source = set(filter(is_source, self.code)) - only_tests  # what needs proof

    @property
    def changes_tests(self) -> bool:
        return bool(self.tests - self._diff.removed or self.inline)

    def testing(self, commands: list[DeclaredCommand]) -> list[DeclaredCommand]:
        """Without linters, and without the suites that the change did not touch."""
        suites = self._rules.testing.suites
        return [
            each
            for each in distinct([each for each in commands if not each.only_checks])
            if each.name not in suites or suites[each.name].covers(self._diff.paths)
        ]

    def with_base_tests(self) -> Mix:
        # The code may say `mod tests;`, which needs a file.
        added = self._diff.added & self.tests
        modules = {path: "" for path in added if holds_inline_tests(path) and "src/" in path}
        return Mix(self.tests, modules | self._joined(code_side=1))

    def with_base_code(self) -> Mix:
        return Mix(self.code, self._joined(code_side=0))

    def _joined(self, code_side: int) -> dict[str, str]:
        """One side's code with the other side's inline tests. The base is 0, the change 1."""
        joined = {}
        for edit in self.inline:
            sides = [split_inline_tests(edit.path, side) for side in edit.texts()]
            code, tests = sides[code_side][0], sides[1 - code_side][1]
            if code:
                joined[edit.path] = f"{code}\n{tests}\n"
        return joined


def ruined(mix: Mix, paths: Collection[str]) -> Mix:
    """A control: a run that still passes does not load these files from the copy."""
    return Mix(mix.from_base, {**mix.written, **dict.fromkeys(paths, _NOT_CODE)})


def holds_inline_tests(path: str) -> bool:
    language = language_of(path)
    return bool(language and language.inline)


def _differs(edit: Edit, part: str) -> bool:
    index = ("code", "tests").index(part)
    old, new = (split_inline_tests(edit.path, side)[index].split() for side in edit.texts())
    return old != new
