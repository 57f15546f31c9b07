"""The tests that a change added or edited, and how much each of them checks."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from testing.assertions import Assertion
from testing.languages import language_of
from testing.languages.protocol import IMPORT, Language
from testing.languages.syntax import bare, is_readable
from testing.outline import Case, Outline, outline
from testing.strength import Strength

Checks = Literal["values", "existence", "nothing"]

_DEFINED = r"(?:@.*\s+)*(?:(?:export|async|pub|static|const|let|var|def|fn|func(?:tion)?) +)*(\w+)"


class ChangedTest(NamedTuple):
    path: str
    name: str
    suites: tuple[str, ...]
    line: int
    checks: Checks  # by the assertions that the change wrote, or by all if it wrote none
    is_new: bool
    asserts_anew: bool  # The change wrote the test, or an assertion in it.


def changed_tests(path: str, old: str, new: str) -> list[ChangedTest]:
    """A test also counts as edited when a table or a helper that it names was edited."""
    language = language_of(path)
    if language is None or old == new or not is_readable(new):
        return []
    before, after = outline(path, old, language), outline(path, new, language)
    unedited = {bare(case.source) for case in before.cases}
    earlier = {case.title: case for case in before.cases}
    fed = set() if language.inline else _fed_anew(path, old, new, after.cases, language)
    found = []
    for case in after.cases:
        if bare(case.source) not in unedited or case in fed:
            was = earlier.get(case.title)
            written = _written(case, was)
            checks = _checks(written or [*case.assertions, *_helped(case, after)])
            if was is None and _checks(_helped(case, after)) == "values":
                checks = "values"
            place = (path, case.name, case.suites, case.line)
            found.append(ChangedTest(*place, checks, was is None, was is None or bool(written)))
    return found


def _written(case: Case, was: Case | None) -> list[Assertion]:
    known = Counter(assertion.text for assertion in was.assertions) if was else Counter()
    added = Counter(assertion.text for assertion in case.assertions) - known
    return [assertion for assertion in case.assertions if assertion.text in added]


def _helped(case: Case, file: Outline) -> list[Assertion]:
    return [each for name, held in file.helpers.items() if name in case.words for each in held]


def _checks(assertions: list[Assertion]) -> Checks:
    if not assertions:
        return "nothing"
    strongest = max(strength for each in assertions for strength in each.strengths)
    return "existence" if strongest == Strength.EXISTS else "values"


def _fed_anew(path: str, old: str, new: str, cases: list[Case], language: Language) -> set[Case]:
    """The tests that use an edited table or helper. Where none names it, any of them may."""
    tree = language.parse(path, new)
    in_tests = {line for case in cases for line in range(case.first_line, case.end_line + 1)}
    edited = set(_new_lines(old, new)) - in_tests
    literal_lines = {
        line
        for node in tree.find(tree.literal_kinds)
        for line in range(node.line, node.end_line + 1)
    }
    fed: set[Case] = set()
    for statement in tree.root.parts:
        lines = edited & literal_lines & set(range(statement.line, statement.end_line + 1))
        if not lines or statement.starts_with(IMPORT) or language.is_inert(statement):
            continue
        inside = [case for case in cases if statement.line <= case.line <= statement.end_line]
        defined = re.match(_DEFINED, statement.text)
        if inside:  # A row of a table in a suite. A new suite's title is none.
            fed.update(inside if _holds_data(lines, new) else ())
        else:
            fed.update([case for case in cases if defined and defined[1] in case.words] or cases)
    return fed


def _holds_data(lines: set[int], source: str) -> bool:
    written = source.split("\n")
    return any(written[line - 1].rstrip().endswith((",", "]", "}", ")")) for line in lines)


def _new_lines(old: str, new: str) -> Iterator[int]:
    unmatched = Counter(map(bare, old.split("\n")))
    for number, line in enumerate(map(bare, new.split("\n")), 1):
        unmatched[line] -= 1
        if unmatched[line] < 0:
            yield number
