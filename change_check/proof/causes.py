"""Why a test failed, from what its runner printed."""

import re
from collections.abc import Iterable

from change_check.proof.rule import Cause

FAILURE_LINE = re.compile(r"(?im)^.*(?:fail|error|not ok|panicked|[✗✘✖×●]).*$")

_MISSING_NAME = (
    # Python
    r"\b(?:ImportError|ModuleNotFoundError|NameError)\b",
    r"\bAttributeError: (?!'NoneType')",
    r"\bTypeError: .*(?:unexpected keyword argument|positional arguments?|takes no arguments)",
    # JavaScript
    r"\b(?:TypeError|ReferenceError)\b.* is not (?:a function|a constructor|defined)",
    r"Cannot find (?:module|package)|MODULE_NOT_FOUND|does not provide an export named",
    # Ruby, and compilers behind a command that gives no report
    r"\bLoadError\b|\bNoMethodError\b(?!.* for nil)|cannot find symbol|error CS\d{4}",
    r"error\[E\d{4}\]|\[(?:build|setup) failed\]",
    # A linter that runs ahead of the tests
    r"\d+ problems? \(\d+ error|standard: Use JavaScript|[Ww]ould reformat|Code style issues",
)
_ASSERTION = (
    r"Assert\w*(?:Error|Failed\w*|Exception)|ERR_ASSERTION|\bassert(?:ion)?\b|\bexpect\(",
    r"\bFailed: |Expectation\w*|ComparisonFailure|Minitest::Assertion|Xunit\.Sdk",
    r"_test\.go:\d+: (?![\s\S]*^panic: )|did not panic",
)
_CRASH = (
    r"\b\w+(?:Error|Exception)\b|^\s*panic: |panicked at(?!.*\n?.*assert)",
    r"^Node\.js v\d",  # the last line after an uncaught error
)
_CAUSES: dict[Cause, re.Pattern[str]] = {
    "missing_name": re.compile("|".join(_MISSING_NAME), re.MULTILINE),
    "assertion": re.compile("|".join(_ASSERTION), re.MULTILINE),
    "crash": re.compile("|".join(_CRASH), re.MULTILINE),
}
# A traceback quotes the line that failed, which may be an assertion whose call crashed.
_QUOTED_SOURCE = re.compile(
    r'(?m)^\s*File ".*\n(?: {4}.*\n)*|^\s*>?\s*\d+ ?\|.*|^[> ] {3,}assert .*'
)
_PASS_MARK = re.compile(r"[✓✔√]|\bPASS|(?<!not )\bok\b")
_PASSED_LINE = re.compile(r"\s*(?:[✓✔√]|ok\b|# )|.* (?:ok|PASSED)\b[^a-z]*$")
_HEADING = re.compile(r"^\s*\d+\) |:\s*$")


def cause_of(message: str) -> Cause:
    """The first sign in the text decides, since an assertion may quote an error."""
    message = _QUOTED_SOURCE.sub("", message)
    found = {cause: pattern.search(message) for cause, pattern in _CAUSES.items()}
    # On a tie the earlier in the table wins: an AssertionError is no crash.
    starts = {cause: match.start() for cause, match in found.items() if match}
    if not starts:
        return "unknown"
    first = min(starts, key=starts.__getitem__)
    if first == "crash" and "missing_name" in starts:
        return "missing_name"  # `Error: Cannot find module`
    return first


def cause_in_output(printed: str) -> Cause:
    """For all that a run printed, in which the title of a test that passed may name an error."""
    lines = (line for line in printed.split("\n") if not _PASSED_LINE.match(line))
    return cause_of("\n".join(lines))


def failures_named(printed: str, names: Iterable[str]) -> dict[str, str]:
    """For a runner with no report: those tests that it printed as failed, each with its text."""
    lines = printed.split("\n")
    starts = {}
    for name in names:
        whole_word = re.compile(rf"(?<![\w/]){re.escape(name)}(?!\w|\.\w)")
        for number, line in enumerate(lines):
            rest = whole_word.sub("", line)
            marked = FAILURE_LINE.match(rest) or _HEADING.search(rest)
            if rest != line and marked and not _PASS_MARK.search(rest):
                starts[name] = number
    ends = sorted({*starts.values(), len(lines)})
    return {
        name: "\n".join(lines[start : ends[ends.index(start) + 1]])
        for name, start in starts.items()
    }
