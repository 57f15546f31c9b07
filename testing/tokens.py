"""Code as a row of tokens that is the same under any formatter, comment, docstring or type hint."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from testing.languages.protocol import Language
from testing.languages.syntax import Node, Tree, unquoted

_PUNCTUATION = ("(", ")", ",", ";", "\n")
_BEFORE_A_TYPE = (":", "->")
_MAX_COMPARISONS = 4_000_000


class Token(NamedTuple):
    text: str  # Round brackets stand for the shape of the tree, and not for those in the source.
    position: int
    line: int
    logs: bool  # It is part of a statement that only logs.


def tokens_of(
    top: Node, tree: Tree, language: Language, without: Collection[tuple[int, int]] = ()
) -> list[Token]:
    """`without` are the starts and ends of nodes to leave out."""
    kinds = tree.kinds
    found: list[Token] = []
    waiting: list[Token | tuple[Node, bool]] = [(top, False)]
    while waiting:  # No recursion: a long chain of operators is a deep tree.
        step = waiting.pop()
        if isinstance(step, Token):
            found.append(step)
            continue
        node, logs = step
        if node.kind in kinds.comment or ((node.start, node.end) in without and node is not top):
            continue
        if language.is_inert(node):
            if found and found[-1].text in _BEFORE_A_TYPE and node.kind == "type":
                found.pop()
            continue
        logs = logs or (node.kind in kinds.statement and node.starts_with(language.logging))
        children = [] if node.kind in kinds.string else node.children
        if not children:
            if node.text and node.text not in _PUNCTUATION:
                found.append(Token(_spelled(node, tree), node.start, node.line, logs))
        elif node.kind in kinds.wrapper or node is top:
            kept = (each for each in children if each.is_named or node is top or each.kind == "=")
            waiting += reversed([(each, logs) for each in kept])
        else:
            found.append(Token("(", node.start, node.line, logs))
            waiting.append(Token(")", node.end - 1, node.end_line, logs))
            waiting += reversed([(each, logs) for each in children])
    return found


def differences(old: list[Token], new: list[Token]) -> Iterator[tuple[int, int]]:
    """The slices of `new` that `old` lacks. An empty one stands where something was taken out."""
    before, now = [each.text for each in old], [each.text for each in new]
    head = _common_start(before, now)
    tail = _common_start(before[head:][::-1], now[head:][::-1])
    before, now = before[head : len(before) - tail], now[head : len(now) - tail]
    if len(before) * len(now) > _MAX_COMPARISONS:
        # Whole lines are far fewer than tokens.
        old_lines, new_lines = _by_line(old), _by_line(new)
        known = {tuple(each.text for each in old[start:end]) for start, end in old_lines}
        yield from ((a, b) for a, b in new_lines if tuple(t.text for t in new[a:b]) not in known)
        return
    for how, _, _, start, end in SequenceMatcher(None, before, now, autojunk=False).get_opcodes():
        if how != "equal":
            yield head + start, head + end


def _common_start(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _by_line(tokens: list[Token]) -> list[tuple[int, int]]:
    starts = [i for i, each in enumerate(tokens) if i == 0 or each.line != tokens[i - 1].line]
    return list(zip(starts, [*starts[1:], len(tokens)], strict=True))


def _spelled(leaf: Node, tree: Tree) -> str:
    if leaf.kind in tree.kinds.string:
        prefix = re.split("['\"`]", leaf.text[:4])[0].lower().replace("u", "")
        return f'{prefix}"{unquoted(leaf.text)}'
    if leaf.kind == "jsx_text":
        return " ".join(leaf.text.split())
    return leaf.text
