"""The tests in one file, each with its assertions and skip marks. No code is run or imported."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import NamedTuple

from testing.languages import Language

MAX_SOURCE_CHARACTERS = 4 * 1024 * 1024

_BRACKET = re.compile(r"[(\[{}\])]")
_STATEMENT_STEP = re.compile(r"[(\[{]|[}\]);]|(?<!\\)\n(?!\s*\.)")
_CHAIN_STEP = re.compile(r"\.\w+|`_*`|\(")
_BODY_STEP = re.compile(r"[(\[{;]")
_TITLE = re.compile(r"\(\s*(?:(['\"`])(_*)\1|([^,()]{1,80}),)")
_LAYOUT = str.maketrans("", "", " \t\n\r\\'\"`(),;")
_LITERAL = re.compile(r"[\"`]_*[\"`]|-?\b(?:[0-9][\w.]*|[Tt]rue|[Ff]alse|None|null|nil)\b")
_VACUOUS = re.compile(
    r"(?:\w+\.)?(?:assert|expect)(?:True|!|\.ok|\.Truet)?(?:[Tt]rue|1)(?:\.toBe(?:true|Truthy))?$"
    r"|.*(?:orTrue|\|\|true)$"
)
_LEAVES_AT_ONCE = re.compile(r"(?:(?:=>|\)) *\{|\)(?: *-> *\w+)?:)\s*(?:\"_*\"\s*)?return *[;\n]")
_PASSES_IT_ON = re.compile(r"\b(?:raise|throw|fail|reject|done)\b")


class Assertion(NamedTuple):
    """Without spaces, quotes, commas and round brackets, which is all that a formatter changes."""

    text: str
    shape: str  # the same without its literal values
    position: int
    line: int


@dataclass(eq=False)
class Case:
    """One test."""

    path: str
    name: str
    suites: tuple[str, ...]
    line: int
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
class _Block:
    name: str
    start: int  # with its decorators
    head_end: int
    end: int
    parent: "_Block | None" = None
    skips: list[str] = field(default_factory=list)
    case: Case | None = None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE | re.DOTALL)


def bare(text: str) -> str:
    """`text` as it is under any formatter."""
    return text.translate(_LAYOUT)


def outline(path: str, source: str, language: Language) -> Outline:
    text = _Text(source, language)
    blocks = text.blocks()
    starts = [block.start for block in blocks]

    def holder(position: int) -> _Block | None:
        index = bisect_left(starts, position + 1)
        block = blocks[index - 1] if index else None
        while block and block.end <= position:
            block = block.parent
        return block

    for block in blocks:
        block.case = text.case(path, block)
    aliases = "".join(rf"|@{match[1]}\b" for match in text.marks(language.skip_alias))
    for match in text.marks(language.skip + aliases):
        inner = holder(match.start())
        if inner and (target := _test_around(inner) or text.skipped_with(inner)):
            target.skips.append(text.mark(match))
    whole_file = [text.mark(m) for m in text.marks(language.skip_file) if not holder(m.start())]
    helpers: dict[str, list[Assertion]] = {}
    for start, end in _between([block for block in blocks if block.case], len(source)):
        for assertion in text.assertions(start, end):
            inner = holder(assertion.position)
            name = inner.name if inner and not text.is_suite(inner) else ""
            helpers.setdefault(name, []).append(assertion)
    cases = []
    for block in blocks:
        if block.case:
            block.case.skips += whole_file + [s for each in _outwards(block) for s in each.skips]
            cases.append(block.case)
    if language.last_name_wins:
        cases = list({case.title: case for case in cases}.values())
    focused = [(holder(match.start()), match.start()) for match in text.marks(language.focus)]
    functions = {b.name: text.line(b.head_end) for b in blocks if not (b.case or language.inline)}
    return Outline(
        path, cases, helpers, functions, [(b.name if b else "", text.line(at)) for b, at in focused]
    )


def _between(blocks: list[_Block], length: int) -> Iterator[tuple[int, int]]:
    position = 0
    for block in blocks:
        if block.start > position + 2:
            yield position, block.start
        position = max(position, block.end)
    yield position, length


def _outwards(block: _Block | None) -> Iterator[_Block]:
    while block:
        yield block
        block = block.parent


def _test_around(block: _Block | None) -> _Block | None:
    return next((each for each in _outwards(block) if each.case), None)


class _Text:
    """A file in two forms of one length: `code` has no comments, `masked` no strings either."""

    def __init__(self, source: str, language: Language) -> None:
        self.language = language
        code: list[str] = []
        masked: list[str] = []
        position = 0
        for match in _compiled(f"{language.comment}|{language.string}").finditer(source):
            plain, found = source[position : match.start()], match[0]
            if found.startswith(("#", "//", "/*")):
                found = hidden = " " * len(found)
            else:
                quote = "`" if found[0] == "`" else '"'
                hidden = f"{quote}{'_' * (len(found) - 2)}{quote}"
            code += plain, found
            masked += plain, hidden
            position = match.end()
        self.code = "".join(code) + source[position:]
        self.masked = "".join(masked) + source[position:]
        self._may_have_marks = any(word in self.masked for word in language.mark_words.split())
        self._line_ends = [match.start() for match in re.finditer("\n", source)]
        self._after: dict[int, int] = {}  # from an opening bracket to just past its closing one

    def marks(self, pattern: str) -> Iterator[re.Match[str]]:
        return _compiled(pattern).finditer(self.masked if self._may_have_marks else "")

    def line(self, position: int) -> int:
        return bisect_left(self._line_ends, position) + 1

    def _past(self, bracket: int) -> int:
        """Just past the bracket that closes this one."""
        if bracket not in self._after:
            opened = []
            for match in _BRACKET.finditer(self.masked, bracket):
                if match[0] in "([{":
                    opened.append(match.start())
                    continue
                self._after[opened.pop()] = match.end()
                if not opened:
                    break
            self._after.update((start, start + 1) for start in opened)
        return self._after[bracket]

    def blocks(self) -> list[_Block]:
        found: list[_Block] = []
        around: list[_Block] = []
        lead = None
        for match in _compiled(self.language.block).finditer(self.masked):
            groups = match.groupdict()
            if groups.get("lead"):
                lead = match.start() if lead is None else lead
                continue
            name, end = self._named(match) if groups else self._call(match)
            block = _Block(name, match.start() if lead is None else lead, match.end(), end)
            lead = None
            if name:
                while around and around[-1].end <= match.start():
                    around.pop()
                block.parent = around[-1] if around else None
                around.append(block)
                found.append(block)
        return found

    def _named(self, match: re.Match[str]) -> tuple[str, int]:
        position = match.end()
        if self.language.extent == "indent":
            indent = len(match[0]) - len(match[0].lstrip())
            if self.masked.startswith("(", position):
                position = self._past(position)
            return match["name"], self._dedent(position, indent)
        while step := _BODY_STEP.search(self.masked, position):
            position = step.end() if step[0] == ";" else self._past(step.start())
            if step[0] in "{;":
                break
        return match["name"], position

    def _dedent(self, position: int, indent: int) -> int:
        """The line end before the next statement that is indented by at most `indent`."""
        end = _compiled(rf"\n[ \t]{{0,{indent}}}[^\s)\]}}]").search(self.masked, position)
        return end.start() if end else len(self.masked)

    def _end_of(self, opening: re.Match[str]) -> int:
        if self.language.extent == "brackets":
            return self._past(opening.end() - 1)
        indent = len(opening[0]) - len(opening[0].lstrip())
        return self._dedent(opening.end(), indent - bool(opening.groupdict().get("rest")))

    def _swallows(self, position: int) -> bool:
        """Whether a handler stands here that takes a failure and makes nothing of it."""
        position += self.language.extent == "indent"
        handler = _compiled(self.language.catch_all).match(self.masked, position)
        if handler is None:
            return False
        body = (self.masked, handler.end(), self._end_of(handler))
        return not (_PASSES_IT_ON.search(*body) or _compiled(self.language.assertion).search(*body))

    @cached_property
    def _muffled(self) -> list[int]:
        """The starts and ends, in turn, of the stretches in which no assertion can fail a test."""
        dead, attempt = self.language.dead, self.language.attempt
        edges = [0, 0]
        for match in _compiled(f"{dead}|(?P<attempt>{attempt})").finditer(self.masked):
            if match.start() >= edges[-1]:
                end = self._end_of(match)
                if not match["attempt"] or self._swallows(end):
                    edges += match.start(), end
        return edges

    def _call(self, match: re.Match[str]) -> tuple[str, int]:
        """The title is the first argument of the last call in `it.each(rows)("title", ...)`."""
        name, position = "", match.end()
        while step := _CHAIN_STEP.match(self.masked, position):
            position = self._past(position) if step[0] == "(" else step.end()
            if title := _TITLE.match(self.masked, step.start()):
                name = self.code[slice(*title.span(2 if title[1] else 3))]
        return " ".join(name.replace("\\", "").split()), position

    def _head(self, block: _Block) -> str:
        return self.masked[block.start : block.head_end + 9]

    def is_suite(self, block: _Block) -> bool:
        return bool(_compiled(self.language.suite).search(self._head(block)))

    def case(self, path: str, block: _Block) -> Case | None:
        around = list(_outwards(block.parent))[::-1]
        is_test = _compiled(self.language.test).search(self._head(block))
        if not is_test or not all(map(self.is_suite, around)):
            return None
        source = self.code[block.start : block.end].replace(block.name, "", 1)
        suites = tuple(each.name for each in around)
        read = partial(self.assertions, block.start, block.end)
        case = Case(path, block.name, suites, self.line(block.head_end), source, read)
        returns = "return" in source
        leaves = returns and _LEAVES_AT_ONCE.search(self.masked, block.head_end, block.end)
        if leaves and self.line(leaves.start()) == case.line:
            case.skips.append("return")
        return case

    def skipped_with(self, block: _Block) -> _Block | None:
        """The suite that a skip mark in `block`, which is no test, applies to."""
        if self.is_suite(block):
            return block
        return block.parent if block.name.lower().startswith("setup") else None

    def mark(self, match: re.Match[str]) -> str:
        """A skip mark with its condition, but not the wording of its reason or a test's body."""
        end = match.end()
        if self.masked.startswith("(", end) and "=>" not in self.masked[end : self._past(end)]:
            end = self._past(end)
        return re.sub(r"_+|reason=", "", bare(self.masked[match.start() : end]))

    def assertions(self, first: int, last: int) -> list[Assertion]:
        found = []
        start = end = 0
        for match in _compiled(self.language.assertion).finditer(self.masked, first, last):
            if match.start() < end and self.line(match.start()) == self.line(start):
                continue  # part of the one before, as in `assert check(x)`
            start = end = match.start()
            if self.masked.endswith(("def ", "func ", "fn ", "function "), 0, start):
                continue
            while (step := _STATEMENT_STEP.search(self.masked, end)) and step[0] in "([{":
                end = self._past(step.start())
            end = step.start() if step else len(self.masked)
            text = bare(self.code[start:end])
            if not (_VACUOUS.match(text) or bisect_left(self._muffled, start + 1) % 2):
                shape = bare(_LITERAL.sub("", self.masked[start:end]))
                found.append(Assertion(text, shape, start, self.line(start)))
        return found
