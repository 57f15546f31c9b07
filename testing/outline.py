"""The tests in one file, each with its assertions and skip marks. No code is run or imported."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from testing.assertions import Assertion, Assertions
from testing.languages import language_of
from testing.languages.protocol import Block, Language
from testing.languages.syntax import Node, Tree, bare, is_readable


@dataclass(eq=False)
class Case:
    """One test."""

    path: str
    name: str
    suites: tuple[str, ...]
    line: int
    first_line: int  # with its decorators
    end_line: int
    span: tuple[int, int]  # its start and end in the file
    source: str  # without comments and without the name
    _read_assertions: Callable[[], list[Assertion]]
    skips: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return "::".join((*self.suites, self.name))

    @cached_property
    def assertions(self) -> list[Assertion]:
        """Read on demand: most tests in a changed file are as they were."""
        return self._read_assertions()

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.source))


class Outline(NamedTuple):
    path: str
    cases: list[Case]
    helpers: dict[str, list[Assertion]]  # those outside tests, by function where it is known
    functions: dict[str, int]  # the line of each helper in a file of tests
    focused: list[tuple[str, int]]  # title and line


@dataclass(eq=False)
class _Nested:
    """A block in its place among the others."""

    block: Block
    parent: "_Nested | None"
    skips: list[str] = field(default_factory=list)
    case: Case | None = None

    def outwards(self) -> Iterator["_Nested"]:
        each: _Nested | None = self
        while each:
            yield each
            each = each.parent


def outline(path: str, source: str, language: Language) -> Outline:
    """A file past the limits of `is_readable` has an empty outline."""
    if not is_readable(source):
        return Outline(path, [], {}, {}, [])
    return _Reader(path, language.parse(path, source), language).outline()


def outlines(path: str, old: str, new: str, language: Language) -> tuple[Outline, Outline]:
    """Of a file before and after a change. Where tests were only appended, one reading serves."""
    after = outline(path, new, language)
    if new.startswith(old) and not after.focused:
        kept = [case for case in after.cases if case.span[1] <= len(old)]
        added = [case for case in after.cases if case.span[0] >= len(old)]
        edges = [len(old), *(edge for case in added for edge in case.span), len(new)]
        gaps = (new[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        only_tests = len(kept) + len(added) == len(after.cases) and not bare("".join(gaps))
        if only_tests and not any(case.name in old for case in added):
            return after._replace(cases=kept), after
    return outline(path, old, language), after


def edited_cases(side: list[Outline], others: list[Outline]) -> list[Case]:
    """The tests on one side that the other side does not have letter for letter."""

    def whole(case: Case) -> Hashable:
        return case.path, case.suites, case.name, case.source, *case.skips

    unmatched = Counter(whole(case) for each in others for case in each.cases)
    edited = []
    for case in (case for each in side for case in each.cases):
        sign = whole(case)
        if unmatched[sign]:
            unmatched[sign] -= 1
        else:
            edited.append(case)
    return edited


def split_inline_tests(path: str, source: str) -> tuple[str, str]:
    """A source file without the tests that stand in it, and those tests."""
    language = language_of(path)
    if not (language and language.inline and "test" in source and is_readable(source)):
        return source, ""
    code, tests, position = [], [], 0
    for start, end in language.inline_tests(language.parse(path, source)):
        # One that is indented belongs to the module around it, and cannot be moved out.
        if start == 0 or source[start - 1] == "\n":
            code.append(source[position:start])
            tests.append(source[start:end])
            position = end
    return "".join(code) + source[position:], "\n".join(tests)


class _Reader:
    def __init__(self, path: str, tree: Tree, language: Language) -> None:
        self._path, self._tree, self._language = path, tree, language
        self._assertions = Assertions(tree, language)
        self._all: list[_Nested] = []
        self._starts: list[int] = []
        for block in language.blocks(tree):
            nested = _Nested(block, self._holder(block.start))
            nested.case = self._case(nested)
            self._all.append(nested)
            self._starts.append(block.start)

    def outline(self) -> Outline:
        whole_file = self._place_skips()
        cases = []
        for nested in self._all:
            if nested.case:
                nested.case.skips += whole_file
                nested.case.skips += [skip for each in nested.outwards() for skip in each.skips]
                cases.append(nested.case)
        if self._language.last_name_wins:
            cases = list({case.title: case for case in cases}.values())
        others = [] if self._language.inline else [n.block for n in self._all if not n.case]
        functions = {block.name: block.line for block in others}
        focused = []
        for mark in self._language.focuses(self._tree):
            holder = self._holder(mark.start)
            focused.append((holder.block.name if holder else "", mark.line))
        return Outline(self._path, cases, self._helpers(), functions, focused)

    def _holder(self, position: int) -> _Nested | None:
        index = bisect_right(self._starts, position)
        around = self._all[index - 1].outwards() if index else ()
        return next((each for each in around if position < each.block.end), None)

    def _case(self, nested: _Nested) -> Case | None:
        block = nested.block
        around = [each.block for each in nested.outwards()][:0:-1]
        if block.role != "test" or not all(b.role == "suite" or b.collects for b in around):
            return None
        source = self._tree.code[block.start : block.end].replace(block.name, "", 1)
        suites = tuple(each.name for each in around if each.role != "helper")
        lines = block.line, self._tree.line_at(block.start), self._tree.line_at(block.end - 1)
        read = partial(self._assertions.between, block.start, block.end)
        case = Case(self._path, block.name, suites, *lines, (block.start, block.end), source, read)
        if "return" in source and self._leaves_at_once(block):
            case.skips.append("return")
        return case

    def _leaves_at_once(self, test: Block) -> bool:
        steps = (s for s in self._tree.statements(test.body) if not self._language.is_inert(s))
        first = next(steps, None)
        return first is not None and bare(first.text) == "return"

    def _place_skips(self) -> list[str]:
        """Gives each skip mark to its test or suite, and returns those of the whole file."""
        whole_file = []
        for mark in self._language.skips(self._tree):
            holder = self._holder(mark.start)
            if holder is None:
                whole_file.append(self._condition(mark))
                continue
            skipped = next((each for each in holder.outwards() if each.case), None)
            if holder.block.role == "suite":
                skipped = holder
            elif not skipped and holder.block.name.lower().startswith("setup"):
                skipped = holder.parent
            if skipped:
                skipped.skips.append(self._condition(mark))
        return whole_file

    def _condition(self, mark: Node) -> str:
        """A skip mark with its condition, but not the wording of its reason."""
        code = self._tree.code_without(self._tree.kinds.string, mark.start, mark.end)
        return (bare(code) or bare(mark.text)).replace("reason=", "")

    def _helpers(self) -> dict[str, list[Assertion]]:
        helpers: dict[str, list[Assertion]] = {}
        for start, end in self._outside_tests():
            for assertion in self._assertions.between(start, end):
                holder = self._holder(assertion.position)
                name = holder.block.name if holder and holder.block.role != "suite" else ""
                helpers.setdefault(name, []).append(assertion)
        return helpers

    def _outside_tests(self) -> Iterator[tuple[int, int]]:
        code, position = self._tree.code, 0
        tests = [(each.block.start, each.block.end) for each in self._all if each.case]
        for start, end in [*tests, (len(code), len(code))]:
            if code[position:start].strip():
                yield position, start
            position = max(position, end)
