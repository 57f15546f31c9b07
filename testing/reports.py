"""JUnit reports: which tests a run really ran, and how each ended."""

import glob
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from workspace import files
from workspace.config.testing import DeclaredCommand
from workspace.errors import FileError
from workspace.patterns import deferred

Result = Literal["passed", "failed", "skipped"]
Stamps = dict[Path, tuple[int, ...]]

# Between the levels of a name: pytest's `A::b`, vitest's `a > b`, Go's `TestA/b`.
_LEVELS = deferred(r"::| > | › |/")
_TITLES = deferred(r"::| > | › ")
_PLACEHOLDER = deferred(r"%[sdifjop#]|\$[A-Za-z_][\w.]*")
_PARAMETERS = deferred(r"(?<=\w)(\[.*\]|\(.*\)(\[\d+\])?)$")
_SOURCE_FILE = deferred(r"\.(py|[cm]?[jt]sx?|rb|php)$")


class ReportedTest(NamedTuple):
    folder: str  # where the command ran
    file: str  # Few runners give it.
    classname: str  # a dotted module and class, a path, a package or a title, by runner
    name: str
    result: Result


class Report(NamedTuple):
    tests: list[ReportedTest]

    @property
    def ran(self) -> int:
        return sum(test.result != "skipped" for test in self.tests)

    def result_of(self, file: str | None, name: str | None) -> Result | None:
        """How a cited test ended, or None where the report does not hold it.

        `file` is from the repo's root, and `name` as in `test_a`, `Class::test_a` or `a > b`.
        Of several that match, one failure fails them all, and else one pass is enough.
        """
        results = {
            test.result
            for test in self.tests
            if (not name or _has_name(test, name)) and (not file or _may_lie_in(test, file))
        }
        order: tuple[Result, ...] = ("failed", "passed", "skipped")
        return next((result for result in order if result in results), None)


def report_stamps(root: Path, declared: DeclaredCommand) -> Stamps:
    """Taken before a run, these tell its reports from those of an earlier one."""
    if not declared.report:
        return {}
    folder = root / declared.folder
    paths = [
        folder / declared.report,
        *sorted(folder.glob(re.sub(r"\*\*+(?!/)", "*", declared.report))),
    ]
    statuses = {path: os.stat(path) for path in paths if path.is_file()}
    return {
        path: (s.st_mtime_ns, s.st_ctime_ns, s.st_size, s.st_ino) for path, s in statuses.items()
    }


def read_report(root: Path, declared: DeclaredCommand, before: Stamps) -> Report | None:
    """What the run wrote, or None where it wrote no report. Raises `FileError` for a broken one."""
    after = report_stamps(root, declared)
    fresh = [path for path, stamp in after.items() if before.get(path) != stamp]
    if not fresh:
        return None
    return Report([test for path in fresh for test in _read_tests(path, declared.folder)])


def _read_tests(path: Path, folder: str) -> list[ReportedTest]:
    from junitparser import JUnitXml, JUnitXmlError, TestCase

    try:
        document = JUnitXml.fromstring(files.read_bytes(path) or b"")
    except (SyntaxError, ValueError, LookupError, JUnitXmlError) as error:
        raise FileError(path, f"is not JUnit XML ({error})") from error
    tests = []
    # By element, since junitparser has no `file` and passes over Node's cases outside a suite.
    for element in document._elem.iter("testcase"):
        case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
        result: Result = "skipped" if case.is_skipped else "passed" if case.is_passed else "failed"
        file = element.get("file", "").replace("\\", "/")
        tests.append(ReportedTest(folder, file, case.classname or "", case.name or "", result))
    return tests


def _has_name(test: ReportedTest, cited: str) -> bool:
    """Whether the cited levels stand in the test's full name, in their order."""
    if _fills_in(cited, test.name):
        return True
    wanted = _LEVELS.split(cited.strip().removesuffix("()"))
    if re.fullmatch(r"\w+([.#]\w+)+", cited):  # unittest's Class.test, Java's Class#test
        wanted = re.split(r"[.#]", cited)
    for name in {test.name, _PARAMETERS.sub("", test.name)}:
        levels = iter([*test.classname.split("."), *_LEVELS.split(name)])
        if name == cited or all(level in levels for level in wanted):
            return True
        # Jest and Mocha join the titles with spaces.
        joined = " " in name and not _SOURCE_FILE.search(test.classname)
        if joined and f" {name}".endswith(f" {_TITLES.sub(' ', cited)}"):
            return True
    return False


def _fills_in(template: str, name: str) -> bool:
    """The source of `it.each` holds `adds %i`, and the report `adds 1`."""
    fixed = _PLACEHOLDER.split(template)
    if len(fixed) == 1 or not "".join(fixed).strip():
        return False
    return fnmatchcase(f"> {name}", f"*> {'*'.join(map(glob.escape, fixed))}")


def _may_lie_in(test: ReportedTest, cited: str) -> bool:
    """False where the report places the test in another file. Go's and Rust's name none."""
    cited = cited.replace("\\", "/").removeprefix("./")
    named = test.file or (test.classname if _SOURCE_FILE.search(test.classname) else "")
    if test.folder != "." and "/" in cited and not cited.startswith(f"{test.folder}/"):
        return False
    if named:
        return f"/{cited}".endswith(f"/{named}") or f"/{named}".endswith(f"/{cited}")
    path = PurePosixPath(cited)
    if path.suffix not in (".py", ".java", ".kt", ".cs"):
        return not re.search(r"(^|\.)test_\w+(\.|$)", test.classname)  # That is a Python module.
    # A dotted name ends in classes, and starts at the runner's root or at a package.
    parts, module = test.classname.split("."), list(path.with_suffix("").parts)
    if path.stem not in parts:
        return False
    dotted = parts[: len(parts) - parts[::-1].index(path.stem)]
    shared = min(len(dotted), len(module))
    return path.suffix == ".cs" or dotted[-shared:] == module[-shared:]
