"""The change's own tests: those that it added or edited, and those that its evidence cites."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from change_check.proof.causes import cause_in_output, cause_of, failures_named
from change_check.proof.rule import Cause, TrialFailure
from testing.changed_tests import Checks, changed_tests
from testing.citations import Citation
from testing.languages import language_of
from testing.outline import outline
from testing.reports import Report, ReportedTest
from testing.running import CommandRun
from testing.selection import Selection
from workspace.diff import Edit

_MAX_NAMED_TESTS = 100  # More are selected by their files.
_STRONGEST_FIRST: tuple[Checks, ...] = ("values", "nothing", "existence")


class _Known(NamedTuple):
    checks: Checks | None = None  # None for a test that the change left alone
    cited_by: frozenset[str] = frozenset()


class OwnTests:
    def __init__(
        self,
        edits: Iterable[Edit],
        cited: Mapping[str, Sequence[Citation]],
        runs: Sequence[CommandRun],
    ) -> None:
        """`edits` are the changed files that may hold tests, and `runs` whole ones that passed."""
        self.new: dict[Citation, Checks] = {}
        self._assert_anew: list[Citation] = []
        self._cited = cited
        self._changed_files: set[str] = set()
        self._other_files: list[Citation] = []  # Only a table or a helper changed there.
        for edit in edits:
            self._read(edit)
        self._reported = Report([t for run in runs if run.report for t in run.report.tests])
        self._known: dict[str, _Known] = {}
        self._learn()

    @property
    def checks(self) -> Checks:
        """The most that any new test asserts."""
        return _strongest(self.new.values())

    @property
    def all_check_values(self) -> bool:
        return set(self.new.values()) <= {"values"}

    @property
    def asserts_a_new_value(self) -> bool:
        """Whether the change wrote an assertion of a value, in a test that is not skipped."""
        if not self._reported.tests:
            return bool(self._assert_anew)
        return any(t.result == "passed" for each in self._assert_anew for t in self._matching(each))

    def new_among(self, citations: Iterable[Citation]) -> list[Citation]:
        return [new for each in citations for new in self.new if _covers(each, new)]

    def selections(self, runs: Sequence[CommandRun]) -> dict[str, Selection]:
        """What to select of each command, by its key. No test is run by two."""
        wanted = [
            *self.new,
            *self._other_files,
            *(c for each in self._cited.values() for c in each),
        ]
        left = {test.label for each in wanted for test in self._matching(each)}
        selections = {}
        for run in runs:
            listed = run.report.tests if run.report else []
            tests = [test for test in listed if test.label in left and test.result == "passed"]
            left -= {test.label for test in tests}
            folder = "" if run.declared.folder == "." else f"{run.declared.folder}/"
            paths = tuple(sorted({c.file for c in wanted if c.file and c.file.startswith(folder)}))
            if tests and len(tests) <= _MAX_NAMED_TESTS:
                selections[run.declared.key] = Selection(tests=tuple(tests))
            elif tests or (paths and not listed and run.declared.name != "build"):
                selections[run.declared.key] = Selection(paths=paths)
        return selections

    def failures(self, run: CommandRun) -> list[TrialFailure]:
        """The tests that failed in a run, from its report or else from what it printed."""
        if run.report and run.report.failed:
            return [self._reported_failure(test) for test in run.report.failed]
        named = [c for c in (*self.new, *(c for e in self._cited.values() for c in e)) if c.names]
        texts = failures_named(run.printed, {each.names[-1] for each in named})
        failures = [
            self._failure(str(each), cause_of(texts[each.names[-1]]), self._by_citation(each))
            for each in dict.fromkeys(named)
            if each.names[-1] in texts
        ]
        return failures or [self.nameless(cause_in_output(run.printed))]

    def nameless(self, cause: Cause) -> TrialFailure:
        """A failure of an unknown test is a requirement's only if that cites all the new ones."""
        new = [*self.new] or [Citation(path, ()) for path in self._changed_files]
        cited_by = frozenset(
            key
            for key, cited in self._cited.items()
            if new and all(any(_covers(c, each) or _covers(each, c) for c in cited) for each in new)
        )
        alike = len({frozenset(self._cited[key]) for key in cited_by}) == 1
        return TrialFailure(None, cause, self.checks, True, cited_by if alike else frozenset())

    def _read(self, edit: Edit) -> None:
        old, new = edit.texts()
        if edit.after is None:
            return
        self._changed_files.add(edit.path)
        changed = changed_tests(edit.path, old, new)
        for test in changed:
            citation = Citation(edit.path, (*test.suites, test.name))
            self.new[citation] = test.checks
            if test.asserts_anew and test.checks == "values":
                self._assert_anew.append(citation)
        language = language_of(edit.path)
        if language and not changed and outline(edit.path, new, language).cases:
            self._other_files.append(Citation(edit.path, ()))

    def _learn(self) -> None:
        checks: dict[str, list[Checks]] = {}
        for citation, how in self.new.items():
            for test in self._matching(citation):
                checks.setdefault(test.label, []).append(how)
        self._known = {label: _Known(_strongest(each)) for label, each in checks.items()}
        for key, cited in self._cited.items():
            for test in (test for each in cited for test in self._matching(each)):
                known = self._known.get(test.label, _Known())
                self._known[test.label] = known._replace(cited_by=known.cited_by | {key})

    def _matching(self, citation: Citation) -> list[ReportedTest]:
        """A new test that a class inherits is found by its name, and one whose title is made at
        run time by its file."""
        found = self._reported.matching(citation.file, "::".join(citation.names) or None)
        if found or citation not in self.new:
            return found
        inherited = self._reported.matching(citation.file, citation.names[-1])
        return inherited or self._reported.matching(citation.file, None)

    def _by_citation(self, test: Citation) -> _Known:
        checks = [how for new, how in self.new.items() if _covers(test, new)]
        cited_by = (key for key, each in self._cited.items() if any(_covers(c, test) for c in each))
        return _Known(_strongest(checks) if checks else None, frozenset(cited_by))

    def _reported_failure(self, test: ReportedTest) -> TrialFailure:
        known = self._known.get(test.label, _Known())
        return self._failure(test.label, cause_of(test.message), known)._replace(reported=test)

    def _failure(self, label: str, cause: Cause, known: _Known) -> TrialFailure:
        # Where only a table or a snapshot changed, any test may be the one that reads it.
        is_new = known.checks is not None or not self.new
        return TrialFailure(label, cause, known.checks or "values", is_new, known.cited_by)


def _covers(cited: Citation, test: Citation) -> bool:
    """Whether a citation, which may name a file or a suite or leave suites out, takes in a test."""
    names = iter(name.partition("[")[0] for name in test.names)
    return cited.file == test.file and all(name.partition("[")[0] in names for name in cited.names)


def _strongest(checks: Iterable[Checks]) -> Checks:
    return min(checks, key=_STRONGEST_FIRST.index, default="values")
