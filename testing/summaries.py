"""How many tests ran, from the last lines of a runner that gives harness no names."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from testing.runners.model import JAVASCRIPT
from workspace.text import without_escapes


class Count(NamedTuple):
    ran: int  # without those that were skipped
    suffixes: tuple[str, ...]  # of that runner's test files


class _Summary(NamedTuple):
    runner: str
    suffixes: tuple[str, ...]
    line: str
    ran: Callable[[str], int]  # of the text that `line` matched


def _number(pattern: str, said: str) -> int:
    return sum(map(int, re.findall(pattern, said)))


def _sum_of(pattern: str) -> Callable[[str], int]:
    return lambda said: _number(pattern, said)


def _total_less(total: str, skipped: str) -> Callable[[str], int]:
    return lambda said: max(0, _number(total, said) - _number(skipped, said))


def _unittest(said: str) -> int:
    """A skipped class or subtest counts as skipped and not as run, so the marks are read too."""
    left = _total_less(r"Ran (\d+)", r"(?:skipped|expected failures)=(\d+)")(said)
    marks = re.match(r"[.sxFEu]*$", said, re.MULTILINE)
    passes = marks[0].count(".") if marks else 0
    return max(left, passes, len(re.findall(r"(?m)(?:\.\.\. |^)ok$", said)))


_PASSED_OR_FAILED = _sum_of(r"(\d+) (?:tests? )?(?:x?passed|failed|flaky|passing|failing)\b")
_SUMMARIES = (
    _Summary(
        "unittest",
        (".py",),
        r"(?:^[.sxFEu]+\n|(?:^.* \.\.\. .*\n)+\n)?-{70}\nRan \d+ tests? in .*\n\n.*",
        _unittest,
    ),
    _Summary(
        "pytest",
        (".py",),
        r"^(?:=+ )?(?:no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in [\d.]+s(?: \(.*\))?(?: =+)?$",
        _PASSED_OR_FAILED,
    ),
    _Summary(
        "make",  # as for a target `test` beside a folder of that name, with no `.PHONY`
        (),
        r"\Ag?make(?:\[\d+\])?: (?:.* is up to date|Nothing to be done for .*)\.\s*\Z",
        lambda said: 0,
    ),
    _Summary("jest", JAVASCRIPT, r"Tests: +(?:\d+ \w+, )*\d+ total$", _PASSED_OR_FAILED),
    _Summary("vitest", JAVASCRIPT, r" Tests  \d+ \w+(?: \| .*)? \(\d+\)$", _PASSED_OR_FAILED),
    _Summary("node", JAVASCRIPT, r"^[#ℹ] (?:pass|fail) +\d+$", _sum_of(r"\d+")),
    _Summary("mocha", JAVASCRIPT, r"  \d+ (?:passing \(\d+\w+\)|failing)$", _PASSED_OR_FAILED),
    _Summary("bun", JAVASCRIPT, r"^ *\d+ (?:pass|fail)$", _sum_of(r"\d+")),
    _Summary(
        "playwright or ava",
        JAVASCRIPT,
        r"^  \d+ (?:tests? )?(?:passed|failed|flaky|skipped|todo)(?: \([\d.]+\w+\))?$",
        _PASSED_OR_FAILED,
    ),
    _Summary(
        "karma",
        JAVASCRIPT,
        r"Executed \d+ of \d+ [^\n]*(?:SUCCESS|FAILED|ERROR)[^\n]*$(?![\s\S]*Executed \d+ of)",
        _sum_of(r"Executed (\d+)"),
    ),
    _Summary(
        "jasmine or rspec",
        (*JAVASCRIPT, ".rb"),
        r"^\d+ (?:spec|example)s?, \d+ failures?.*",
        _total_less(r"^\d+", r"(\d+) pending"),
    ),
    _Summary(
        "dotnet",
        (".cs", ".fs", ".vb"),
        r"^\w+! +- Failed: +\d+, Passed: +\d+|^Test summary: total: .*|^No test is available in "
        r"|^Test run summary: .*(?:\n +\w+: .*)+|^Total tests: \d+(?:\n +\w+: \d+)+",
        _sum_of(r"(?i)(?:passed|failed|succeeded): +(\d+)"),
    ),
    _Summary(
        "phpunit",
        (".php",),
        r"^OK \(\d+ tests?, |^Tests: \d+, Assertions: .*|^No tests executed!",
        _total_less(r"(?:OK \(|Tests: )(\d+)", r"(?:Skipped|Incomplete): (\d+)"),
    ),
)


def printed_counts(printed: str, but_for: Collection[str]) -> list[Count]:
    """One for each runner whose summary is in the output. `but_for` have told harness more."""
    plain = without_escapes(printed).replace("\r\n", "\n")
    counts = []
    for summary in _SUMMARIES:
        lines = [] if summary.runner in but_for else re.findall(summary.line, plain, re.MULTILINE)
        if lines:
            counts.append(Count(sum(map(summary.ran, lines)), summary.suffixes))
    return counts


def names_a_counted_runner(script: str) -> bool:
    return bool(re.search(r"\b(?:unittest|manage\.py test|mocha|bun test|dotnet test)\b", script))
