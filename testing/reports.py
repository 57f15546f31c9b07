"""What a run of the tests showed: which tests ran, and how each ended."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from testing.names import has_name, may_lie_in

Result = Literal["passed", "failed", "skipped"]


class ReportedTest(NamedTuple):
    folder: str  # where the command ran
    file: str  # from `folder`, and empty where the runner gives none
    classname: str  # a dotted module and class, a path, a package or a title, by runner
    name: str
    result: Result
    message: str = ""  # of a failure
    flaky: bool = False  # It failed, and passed when it was run again.

    @property
    def path(self) -> str:
        """The file, from the repo's root."""
        return posixpath.normpath(posixpath.join(self.folder, self.file)) if self.file else ""

    @property
    def label(self) -> str:
        """Such as `tests/test_a.py::TestRows::test_order`."""
        holder = "" if self.classname in (self.name, self.file) else self.classname
        return "::".join(filter(None, [self.path, holder, self.name]))


class Unloaded(NamedTuple):
    """A file or package that did not compile or import, so that none of its tests could run."""

    file: str
    message: str


class Gap(NamedTuple):
    """Tests below `folder` may have run without being named, but for files of `named_suffixes`."""

    folder: str
    named_suffixes: tuple[str, ...] = ()

    def holds(self, path: str) -> bool:
        inside = self.folder == "." or path.startswith(f"{self.folder}/")
        return inside and not path.endswith(self.named_suffixes)


class Report(NamedTuple):
    tests: list[ReportedTest]
    unloaded: tuple[Unloaded, ...] = ()
    unnamed: int = 0  # tests that ran, of which a runner printed only the number
    gaps: tuple[Gap, ...] = ()

    @property
    def ran(self) -> int:
        return self.unnamed + sum(test.result != "skipped" for test in self.tests)

    @property
    def failed(self) -> list[ReportedTest]:
        return [test for test in self.tests if test.result == "failed"]

    @property
    def flaky(self) -> list[ReportedTest]:
        return [test for test in self.tests if test.flaky]

    def matching(self, file: str | None, name: str | None) -> list[ReportedTest]:
        """The tests that a citation stands for.

        `file` is from the repo's root, and `name` as in `test_a`, `Class::test_a` or `a > b`.
        """
        return [
            test
            for test in self.tests
            if (not file or may_lie_in(file, test.folder, test.file, test.classname, test.name))
            and (not name or has_name(name, test.classname, test.name))
        ]

    def result_of(self, file: str | None, name: str | None) -> Result | None:
        """How a cited test ended, or None where the report does not hold it."""
        return overall(self.matching(file, name))

    def may_omit(self, path: str) -> bool:
        """Whether a test in this file could have run although the report lacks it."""
        return any(gap.holds(path) for gap in self.gaps)


def overall(tests: Iterable[ReportedTest]) -> Result | None:
    """One failure fails them all, and else one pass is enough."""
    results = {test.result for test in tests}
    order: tuple[Result, ...] = ("failed", "passed", "skipped")
    return next((result for result in order if result in results), None)


def joined(reports: Sequence[Report]) -> Report:
    return Report(
        [test for report in reports for test in report.tests],
        tuple(each for report in reports for each in report.unloaded),
        sum(report.unnamed for report in reports),
        tuple(gap for report in reports for gap in report.gaps),
    )


def with_reruns_folded(tests: list[ReportedTest]) -> list[ReportedTest]:
    """A test that failed and is then listed as passed becomes one flaky pass."""
    kept: list[ReportedTest | None] = []
    failures: dict[tuple[str, str, str], list[int]] = {}
    for test in tests:
        identity = (test.file, test.classname, test.name)
        if test.result == "failed":
            failures.setdefault(identity, []).append(len(kept))
        elif test.result == "passed" and identity in failures:
            for position in failures.pop(identity):
                kept[position] = None
            test = test._replace(flaky=True)
        kept.append(test)
    return [test for test in kept if test]


def without_parents(tests: list[ReportedTest], separator: str) -> list[ReportedTest]:
    """A test with subtests passes when they all skip, so only a failure of its own is kept."""
    parents, of_failures = set(), set()
    for test in tests:
        levels = test.name.split(separator)
        above = {
            (test.file, test.classname, separator.join(levels[:n])) for n in range(1, len(levels))
        }
        parents |= above
        of_failures |= above if test.result == "failed" else set()
    return [
        test
        for test in tests
        if (test.file, test.classname, test.name)
        not in (of_failures if test.result == "failed" else parents)
    ]
