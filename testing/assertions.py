"""The assertions in a file of tests that can fail a test."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from testing.languages.protocol import Language
from testing.languages.syntax import Chain, Node, Tree, bare
from testing.strength import Strength, Strengths, of_call, of_condition

_NEVER = r"(?:[Ff]alse|0|None|nil|null)(?:$|\s+(?:and|&&)\s)"
_PASSES_IT_ON = r"\b(?:raise|throw|fail|reject|done)\b"
_FAILS = r"(?i)(?:^(?:t|tb|f)\.(?:error|fatal|fail)\w*|\b(?:fail|flunk|panic!))\(\)$"


class Assertion(NamedTuple):
    text: str  # without spaces, quotes, commas and round brackets, which a formatter may change
    shape: str  # the same without its literal values
    position: int
    line: int
    strengths: Strengths


class Assertions:
    def __init__(self, tree: Tree, language: Language) -> None:
        self._tree, self._language = tree, language

    def between(self, start: int, end: int) -> list[Assertion]:
        live = (each for each in self._written(start, end) if each.strengths)
        return [each for each in live if not bisect_right(self._muffled, each.position) % 2]

    def _written(self, start: int, end: int) -> Iterator[Assertion]:
        tree = self._tree
        statements = tree.find(tree.kinds.assert_statement, start, end)
        found: list[tuple[Node, Chain | None]] = [(node, None) for node in statements]
        found += [(each.node, each) for each in tree.chains(self._language.assertion, start, end)]
        last = None
        for node, chain in sorted(found, key=lambda each: each[0].start):
            # `check(x)` is a part of `assert check(x)`. A statement in a callback stands alone.
            if last and last.holds(node) and not self._is_statement(node):
                continue
            last = node
            if chain:
                yield self._call(chain)
            elif node.parts:
                condition = node.parts[0]  # The message is no part of what is asserted.
                yield self._assertion(node, node.start, condition, of_condition(condition, tree))
        for mark in self._marks:
            if start <= mark.start < end:
                yield self._assertion(mark, mark.start, mark, (Strength.PARTIAL,))

    def _call(self, chain: Chain) -> Assertion:
        """In `if got != want { t.Error(...) }`, what is asserted is the condition."""
        node, tree = chain.node, self._tree
        guard = self._guard(node) if re.search(_FAILS, chain.path) else None
        condition = guard and tree.condition(guard)
        if guard and condition:
            strengths = of_condition(condition, tree, negated=True)
            if guard.starts_with(self._language.fails_without_an_error):
                strengths = (Strength.TRUTH,)  # It reads as "not nil", but checks the refusal.
            return self._assertion(node, guard.start, condition, strengths)
        return self._assertion(node, node.start, node, of_call(chain, tree))

    def _assertion(self, node: Node, start: int, last: Node, strengths: Strengths) -> Assertion:
        tree = self._tree
        shape = bare(tree.code_without(tree.literal_kinds, start, last.end))
        return Assertion(bare(tree.code[start : last.end]), shape, node.start, node.line, strengths)

    def _guard(self, call: Node) -> Node | None:
        kinds, node = self._tree.kinds, call.parent
        while node and node.kind in kinds.statement + kinds.body:
            node = node.parent
        taken = self._tree.consequence(node) if node and node.kind in kinds.branch else None
        return node if taken and taken.holds(call) else None

    def _is_statement(self, node: Node) -> bool:
        kinds, parent = self._tree.kinds, node.parent
        return parent is not None and parent.kind in ("expression_statement", *kinds.body)

    @cached_property
    def _marks(self) -> list[Node]:
        return list(self._language.assertion_marks(self._tree))

    @cached_property
    def _muffled(self) -> list[int]:
        """The starts and ends, in turn, of the stretches in which no assertion can fail a test."""
        edges: list[int] = []
        for start, end in sorted(self._dead_stretches()):
            if edges and start <= edges[-1]:
                edges[-1] = max(edges[-1], end)
            else:
                edges += start, end
        return edges

    def _dead_stretches(self) -> Iterator[tuple[int, int]]:
        tree, kinds = self._tree, self._tree.kinds
        yield from ((each.start, each.end) for each in self._language.muffled(tree))
        for node in tree.find(kinds.branch + kinds.result + kinds.handler):
            if node.kind in kinds.branch:
                condition, taken = tree.condition(node), tree.consequence(node)
                if condition and taken and condition.starts_with(_NEVER):
                    yield taken.start, taken.end
                continue
            around = node.parent
            if around and node.kind in kinds.result:
                around = around.parent if around.kind == "expression_statement" else around
                if around and around.kind in kinds.body:
                    yield node.end, around.end
            elif around and self._swallows(node):
                yield around.start, node.start

    def _swallows(self, handler: Node) -> bool:
        """Whether the handler takes a failed assertion and makes nothing of it."""
        if not handler.starts_with(self._language.catch_all):
            return False
        code = self._tree.code_without(self._tree.kinds.string, handler.start, handler.end)
        return not (
            re.search(_PASSES_IT_ON, code) or any(self._written(handler.start, handler.end))
        )
