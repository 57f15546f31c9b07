"""A parsed file: ast-grep's syntax tree, with the few questions that every language is asked."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MAX_CHARACTERS = 4 * 1024 * 1024
_MAX_LINE = 100_000  # The parser counts a node's column from the start of its line, each time.
_NAME = re.compile(r"[\w:$@]+[!?]?")
_QUOTED = re.compile(r"(?s)([A-Za-z@$#]*)(\"\"\"|'''|[\"'`])(.*)\2#*")
_LAYOUT = str.maketrans("", "", " \t\n\r\\'\"`(),;")


class Kinds(NamedTuple):
    """What a grammar calls each sort of node. A name that the grammar lacks is an error."""

    comment: tuple[str, ...]
    string: tuple[str, ...]
    scalar: tuple[str, ...]  # numbers, truth values and null
    call: tuple[str, ...]
    member: tuple[str, ...]  # `a.b`
    arguments: tuple[str, ...]
    operation: tuple[str, ...]  # `a < b`, `a and b`, `not a`
    function: tuple[str, ...]  # with or without a name
    scope: tuple[str, ...]  # gives its name to the functions in it, as a class does
    body: tuple[str, ...]  # holds a run of statements
    branch: tuple[str, ...]  # `if` and `?:`
    case: tuple[str, ...]  # one arm of a `switch`
    pair: tuple[str, ...]  # a key and its value in a literal table
    result: tuple[str, ...]  # `return`
    assignment: tuple[str, ...]
    statement: tuple[str, ...]  # those that may be left out, and the rest still compiles
    wrapper: tuple[str, ...]  # adds nothing to what it holds, as round brackets do
    handler: tuple[str, ...] = ()  # `catch`
    assert_statement: tuple[str, ...] = ()


class Node:
    """One node. `start` and `end` count characters, and lines count from 1."""

    __slots__ = ("_raw", "_source", "end", "end_line", "kind", "line", "start")

    def __init__(self, raw: SgNode, source: str) -> None:
        self._raw, self._source = raw, source
        self.kind = raw.kind()
        extent = raw.range()
        first, last = extent.start, extent.end
        self.start, self.end = first.index, last.index
        self.line, self.end_line = first.line + 1, last.line + 1

    @property
    def text(self) -> str:
        return self._source[self.start : self.end]

    @property
    def is_named(self) -> bool:
        """False for a keyword, an operator or punctuation."""
        return self._raw.is_named()

    @property
    def children(self) -> list[Node]:
        return self._wrapped(self._raw.children())

    @property
    def parts(self) -> list[Node]:
        """The children that are neither punctuation nor comments."""
        named = self._wrapped(self._raw.named_children())
        return [each for each in named if not each.kind.endswith(("comment", "continuation"))]

    @property
    def parent(self) -> Node | None:
        return self._optional(self._raw.parent())

    @property
    def previous(self) -> Node | None:
        return self._optional(self._raw.prev())

    def field(self, *names: str) -> Node | None:
        """The child under the first of these names that the node has."""
        return self._optional(next(filter(None, map(self._raw.field, names)), None))

    def field_text(self, *names: str) -> str:
        child = self.field(*names)
        return child.text if child else ""

    def find(self, *kinds: str) -> list[Node]:
        """This node and those below it that are of these kinds, each before those in it."""
        if not kinds:
            return []
        return self._wrapped(self._raw.find_all(any=[{"kind": kind} for kind in kinds]))

    def holds(self, other: Node) -> bool:
        return self.start <= other.start and other.end <= self.end

    def starts_with(self, pattern: str) -> bool:
        return re.compile(pattern).match(self._source, self.start, self.end) is not None

    def _optional(self, raw: SgNode | None) -> Node | None:
        return None if raw is None else Node(raw, self._source)

    def _wrapped(self, raws: Iterable[SgNode]) -> list[Node]:
        return [Node(raw, self._source) for raw in raws]


class Link(NamedTuple):
    name: str
    arguments: list[Node] | None  # None where the name is not called


class Chain(NamedTuple):
    """A run of names and calls, such as `expect(a).not.toBe(b)`."""

    node: Node
    links: list[Link]

    @property
    def path(self) -> str:
        """Without its arguments: `expect().not.toBe()`."""
        return ".".join(name + "()" * (given is not None) for name, given in self.links)

    @property
    def arguments(self) -> list[Node]:
        return [each for link in self.links for each in link.arguments or ()]


class Tree:
    """`parsed_as` is a text of the same length that the grammar reads better than `source`."""

    def __init__(self, source: str, grammar: str, kinds: Kinds, parsed_as: str = "") -> None:
        from ast_grep_py import SgRoot

        self.source, self.kinds = source, kinds
        self.root = Node(SgRoot(parsed_as or source, grammar).root(), source)
        self._found: dict[tuple[str, ...], list[Node]] = {}

    def find(self, kinds: tuple[str, ...], start: int = 0, end: int | None = None) -> list[Node]:
        """The nodes of these kinds that start in a stretch. The tree is walked once for them."""
        if kinds not in self._found:
            self._found[kinds] = self.root.find(*kinds)
        nodes = self._found[kinds]
        first = bisect_left(nodes, start, key=_start)
        return nodes[first : None if end is None else bisect_left(nodes, end, key=_start)]

    @cached_property
    def code(self) -> str:
        """The source with spaces in place of its comments."""
        pieces: list[str] = []
        position = 0
        for comment in outermost(self.find(self.kinds.comment)):
            pieces += self.source[position : comment.start], " " * (comment.end - comment.start)
            position = comment.end
        return "".join(pieces) + self.source[position:]

    def line_at(self, position: int) -> int:
        return bisect_left(self._line_ends, position) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.source)]

    def code_without(self, kinds: tuple[str, ...], start: int, end: int) -> str:
        pieces = []
        for node in outermost(self.find(kinds, start, end)):
            pieces.append(self.code[start : node.start].removesuffix("-"))
            start = node.end
        return "".join(pieces) + self.code[start:end]

    @property
    def literal_kinds(self) -> tuple[str, ...]:
        return self.kinds.string + self.kinds.scalar

    def unwrapped(self, node: Node) -> Node:
        while node.kind in self.kinds.wrapper and len(node.parts) == 1:
            node = node.parts[0]
        return node

    def chain(self, node: Node) -> Chain:
        steps, head = [], node
        while head.kind in self.kinds.call + self.kinds.member and head.parts:
            head, *rest = head.parts
            steps.append(rest)
        links = [Link(_name(head), None)]
        for part in (part for step in reversed(steps) for part in step):
            if part.kind in self.kinds.arguments:
                name = links.pop().name if links[-1].arguments is None else ""
                links.append(Link(name, list(map(self.unwrapped, part.parts))))
            elif _name(part):
                links.append(Link(_name(part), None))
        return Chain(node, links)

    def chains(self, pattern: str, start: int = 0, end: int | None = None) -> Iterator[Chain]:
        """The whole chains in a stretch in whose `path` the pattern is found."""
        search, previous = re.compile(pattern).search, -1
        for node in self.find(self.kinds.call + self.kinds.member, start, end):
            if node.start != previous:  # else it is the front of the chain before it
                chain = self.chain(node)
                if search(chain.path):
                    yield chain
            previous = node.start

    def condition(self, branch: Node) -> Node | None:
        """Python's `a if b else c` is the one branch whose grammar gives its parts no names."""
        found = branch.field("condition") or next(iter(branch.parts[1:]), None)
        return found and self.unwrapped(found)

    def consequence(self, branch: Node) -> Node | None:
        if branch.field("condition"):
            return branch.field("consequence", "body")
        return next(iter(branch.parts), None)

    def statements(self, body: Node | None) -> list[Node]:
        """Those of a body. Anything else is its own one statement."""
        found = [body] if body else []
        while len(found) == 1 and found[0].kind in self.kinds.body:
            found = found[0].parts
        return found


def is_readable(source: str) -> bool:
    """Whether a text is small enough to be parsed in good time."""
    return len(source) <= _MAX_CHARACTERS and max(map(len, source.split("\n"))) <= _MAX_LINE


def outermost(nodes: Iterable[Node]) -> Iterator[Node]:
    """Of nodes in the order of `find`, those that lie in no other."""
    end = 0
    for node in nodes:
        if node.start >= end:
            end = node.end
            yield node


def operator_of(operation: Node) -> str:
    return " ".join(child.text for child in operation.children if not child.is_named)


def unquoted(literal: str) -> str:
    """What a string literal says, whichever quotes it has. Any other text stays as it is."""
    quoted = _QUOTED.fullmatch(literal)
    return re.sub(r"\\(['\"`])", r"\1", quoted[3]) if quoted else literal


def bare(text: str) -> str:
    """`text` as it is under any formatter."""
    return text.translate(_LAYOUT)


def _name(node: Node) -> str:
    found = _NAME.match(node.text[:200])
    return found[0] if found else ""


def _start(node: Node) -> int:
    return node.start
