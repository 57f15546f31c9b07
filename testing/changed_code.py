"""The functions whose code a change touched. Comments, layout, types and docstrings are no code."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from testing.languages import language_of
from testing.languages.protocol import Language
from testing.languages.syntax import Node, Tree, bare, is_readable
from testing.tokens import Token, differences, tokens_of
from workspace import text


class ChangedFunction(NamedTuple):
    path: str
    name: str  # unique in its file, such as `Cart.total`; empty for the code outside functions
    line: int
    end_line: int
    lines: frozenset[int]  # those that changed
    is_new: bool


@dataclass(eq=False)
class Unit:
    """A function with the closures in it, or all the code of a file that is in no function."""

    name: str
    node: Node
    tree: Tree
    language: Language
    is_named: bool = False
    apart: list[Node] = field(default_factory=list)  # what lies in it and is no part of it

    @cached_property
    def tokens(self) -> list[Token]:
        """Without its own name, so that a function that was only renamed has not changed."""
        name = self.node.field("name")
        without = {(each.start, each.end) for each in [*self.apart, *filter(None, [name])]}
        return tokens_of(self.node, self.tree, self.language, without)

    @cached_property
    def code(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens)

    def find(self, kinds: tuple[str, ...]) -> list[Node]:
        found = self.tree.find(kinds, self.node.start, self.node.end)
        return [node for node in found if not any(each.holds(node) for each in self.apart)]


@dataclass(eq=False)
class EditedUnit:
    function: ChangedFunction
    now: Unit
    before: Unit | None
    positions: list[int]  # of the changed tokens that do more than to log

    def touches(self, node: Node) -> bool:
        return bisect_left(self.positions, node.start) < bisect_left(self.positions, node.end)


def changed_functions(path: str, old: str, new: str) -> list[ChangedFunction]:
    """Empty for a file that cannot be read. Tests that stand in the file are left out."""
    return [each.function for each in edited_units(path, old, new)]


def changes_behaviour(path: str, old: str, new: str) -> bool:
    """Whether more changed than comments, layout, types, docstrings and inline tests."""
    language = language_of(path)
    if old == new or language is None or not (is_readable(old) and is_readable(new)):
        return old != new

    def code(source: str) -> list[str]:
        tree = language.parse(path, source)
        tests = {(each.start, each.end) for each in _inline_tests(tree, language)}
        return [token.text for token in tokens_of(tree.root, tree, language, tests)]

    return code(old) != code(new)


@lru_cache(maxsize=4)  # A file's functions, faults and special cases are asked for in turn.
def edited_units(path: str, old: str, new: str) -> tuple[EditedUnit, ...]:
    language = language_of(path)
    if old == new or language is None or not (is_readable(old) and is_readable(new)):
        return ()
    before, now = (_units(language.parse(path, side), language) for side in (old, new))
    names = Counter(unit.name for unit in now)
    before, now = _without_twins(before, now)
    edited = []
    for unit in now:
        namesakes = [each for each in before if each.name == unit.name]
        alike = (each for each in namesakes if signature(each) == signature(unit))
        earlier = next(alike, namesakes[0] if namesakes else None)
        if earlier:
            before.remove(earlier)
        name = unit.name if names[unit.name] == 1 else f"{unit.name} (line {unit.node.line})"
        edited.append(_compared(path, name, unit, earlier))
    return tuple(each for each in edited if each.function.lines)


def signature(unit: Unit) -> tuple[str, ...]:
    body = unit.node.field("body")
    return tuple(each.text for each in unit.tokens if body and each.position < body.start)


def _without_twins(before: list[Unit], now: list[Unit]) -> tuple[list[Unit], list[Unit]]:
    """Less the functions that are as they were, or were only renamed. The quick test is first."""
    kept = {unit.name for unit in before} & {unit.name for unit in now}
    signs: tuple[Callable[[Unit], Hashable], ...] = (
        lambda unit: (unit.name, unit.node.text),
        lambda unit: (unit.name if unit.name in kept else None, unit.code),
    )
    for sign in signs:
        common = Counter(map(sign, before)) & Counter(map(sign, now))
        before, now = ([u for u in side if sign(u) not in common] for side in (before, now))
    return before, now


def _compared(path: str, name: str, unit: Unit, earlier: Unit | None) -> EditedUnit:
    old, new = earlier.tokens if earlier else [], unit.tokens
    lines: set[int] = set()
    for start, end in differences(old, new):
        written = [each for each in new[start:end] if each.text not in "()"]
        near = written or new[start : start + 1] or new[-1:]
        lines.update(each.line for each in near)
    old, new = ([each for each in side if not each.logs] for side in (old, new))
    positions: list[int] = []
    for start, end in differences(old, new):
        written = [each for each in new[start:end] if each.text not in "()"]
        # Where something was only taken out, the token before the gap stands for it.
        near = written or [each for each in new[:start] if each.text not in "()"][-1:] or new[:1]
        positions += (each.position for each in near)
    node = unit.node
    first = node.line if unit.name else min(lines, default=1)
    function = ChangedFunction(path, name, first, node.end_line, frozenset(lines), earlier is None)
    return EditedUnit(function, unit, earlier, sorted(positions))


def _units(tree: Tree, language: Language) -> list[Unit]:
    tests = list(_inline_tests(tree, language))
    top = Unit("", tree.root, tree, language, apart=list(tests))
    units, around = [top], [top]
    scopes: list[Node] = []
    for node in tree.find(tree.kinds.function + tree.kinds.scope):
        around = [each for each in around if each.node.holds(node)] or [top]
        scopes = [each for each in scopes if each.holds(node)]
        if around[-1].is_named or any(each.holds(node) for each in tests):
            continue
        if node.kind in tree.kinds.scope:
            scopes.append(node)
            continue
        own = language.name_of(node)
        name = ".".join(filter(None, [*map(language.name_of, scopes), own]))
        if not own:
            body = node.field("body")
            if around[-1] is not top or body is None or body.kind not in tree.kinds.body:
                continue
            name = _described(node, tree)
        parent = node.parent
        if not (parent and language.is_inert(parent)):
            unit = Unit(name, node, tree, language, is_named=bool(own))
            around[-1].apart.append(node)
            around.append(unit)
            units.append(unit)
    return units


def _described(function: Node, tree: Tree) -> str:
    """A function that has no name and is in no other, such as the handler of a route."""
    call = function.parent and function.parent.parent
    if call and call.kind in tree.kinds.call:
        chain = tree.chain(call)
        titles = [bare(each.text) for each in chain.arguments if each.kind in tree.kinds.string]
        if chain.links[0].name and chain.node.parts[0].end <= function.start:
            return text.clip(f"the function in {chain.path[:-2]}({', '.join(titles)})", 80)
    return "the function without a name"


def _inline_tests(tree: Tree, language: Language) -> Iterator[Node]:
    """The outermost nodes of the tests that stand in a source file."""
    for start, end in language.inline_tests(tree):
        waiting = [tree.root]
        while waiting:
            for child in waiting.pop().children:
                if start <= child.start and child.end <= end:
                    yield child
                elif child.start < end and start < child.end:
                    waiting.append(child)
