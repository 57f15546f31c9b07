"""Read the JUnit XML that a test command writes."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from testing.reports import Report, ReportedTest, Result, Unloaded
from workspace import files, stamps
from workspace.errors import FileError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Stamps = dict[Path, stamps.Stamp | None]

# XML allows no control character, raw or by number, but runners copy a test's colours into it.
_FORBIDDEN = (
    rb"[\x01-\x08\x0b\x0c\x0e-\x1f]|(?<=[\x01-\x7f]{2})\x00+|\xef\xbf[\xbe\xbf]"
    rb"|&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]));"
)
_COLOUR = rb"(?:\x1b|&#27;|&#x1[bB];|#x1B)\[[\d;]*m"
_NOT_RUN = ("skipped", "disabled", "notrun", "pending")


def report_stamps(folder: Path, glob: str | None) -> Stamps:
    """Taken before a run, these tell its reports from those of an earlier one."""
    if not glob:
        return {}
    paths = [folder / glob, *sorted(folder.glob(re.sub(r"\*\*+(?!/)", "*", glob)))]
    return {path: stamps.read(path) for path in paths if path.is_file()}


def written_since(folder: Path, glob: str | None, before: Stamps) -> list[Path]:
    after = report_stamps(folder, glob)
    return [path for path, stamp in after.items() if before.get(path) != stamp]


def read_junit(paths: Iterable[Path], folder: str) -> Report:
    """`folder` is where the command ran, from the root. Raises `FileError` for a broken file."""
    tests, unloaded = [], []
    for path in paths:
        for case in _parse(path).iter("testcase"):
            test = _test_of(case, folder)
            if case.find("error[@message='collection failure']") is None:  # as pytest puts it
                tests.append(test)
            else:
                unloaded.append(Unloaded(test.name, test.message))
    return Report(tests, tuple(unloaded))


def _parse(path: Path) -> "Element":
    from xml.etree import ElementTree

    data = re.sub(_FORBIDDEN, b"", re.sub(_COLOUR, b"", files.read_bytes(path) or b""))
    try:
        root = ElementTree.fromstring(data.lstrip())
    except (SyntaxError, ValueError, LookupError) as error:
        raise FileError(path, f"is not JUnit XML ({error})") from error
    if root.tag not in ("testsuites", "testsuite"):
        raise FileError(path, f"is not JUnit XML (it starts with <{root.tag}>)")
    return root


def _test_of(case: "Element", folder: str) -> ReportedTest:
    problems = [child for child in case if child.tag in ("failure", "error")]
    is_skipped = case.find("skipped") is not None or case.get("status") in _NOT_RUN
    result: Result = "skipped" if is_skipped else "failed" if problems else "passed"
    message = ""
    if result == "failed":
        headline, details = problems[0].get("message", ""), (problems[0].text or "").strip()
        message = details if headline in details else f"{headline}\n{details}".strip()
    # Pest writes `tests/SumTest.php::it adds`, and for a PHPUnit class `Sum (Tests\Sum)::Adds`.
    place = case.get("file", "").partition("::")[0].replace("\\", "/").removeprefix("./")
    file = place if re.search(r"\.\w+$", place) else ""
    was_rerun = any(child.tag in ("flakyFailure", "flakyError") for child in case)  # Surefire
    name = case.get("name", "")
    classname = case.get("classname") or case.get("class") or (file and name)
    return ReportedTest(folder, file, classname, name, result, message, was_rerun)
