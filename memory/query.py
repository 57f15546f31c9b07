"""Read what someone typed as a query. None of it reaches FTS5 as syntax unless it is valid."""

import re
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from memory import words

_OPERATORS = ("AND", "OR", "NOT")
_PIECE = re.compile(r'(?<![^\s(])"[^"]*"\*?|[()]|[^\s()]+')
_MAX_GROUPS = 8


class Term(NamedTuple):
    """Matches where one of its phrases stands. A phrase is folded words with spaces between."""

    phrases: tuple[str, ...]
    is_prefix: bool = False

    def expression(self) -> str:
        return any_of(f'"{phrase}"{"*" * self.is_prefix}' for phrase in self.phrases)


class MemoryQuery(NamedTuple):
    parts: list[Term | str]  # terms, with operators and brackets between them
    is_plain: bool  # no operators or quotes, so a partial match will do

    @property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(part for part in self.parts if isinstance(part, Term)))

    def expression(self) -> str:
        text = " ".join(p if isinstance(p, str) else p.expression() for p in self.parts)
        return f"({text})"


def any_of(expressions: Iterable[str]) -> str:
    return f"({' OR '.join(expressions)})"


def parse(text: str) -> MemoryQuery:
    pieces = _PIECE.findall(text)
    is_quoted = any(re.fullmatch(r'".+"\*?', piece) for piece in pieces)
    if any(piece in _OPERATORS for piece in pieces):
        for syntax in ((*_OPERATORS, "(", ")"), _OPERATORS):
            parts = _parts(pieces, syntax)
            if _is_well_formed(parts):
                return MemoryQuery(parts, is_plain=False)
    return MemoryQuery(_parts(pieces, ()), is_plain=not is_quoted)


def _parts(pieces: list[str], syntax: tuple[str, ...]) -> list[Term | str]:
    parts: list[Term | str] = []
    for piece in pieces:
        phrase = " ".join(words.split(piece))
        if piece not in syntax and not phrase:
            continue
        is_prefix = piece.endswith("*")
        spelled_out = phrase if is_prefix else " ".join(words.split_humps(piece))
        phrases = tuple(dict.fromkeys((phrase, spelled_out)))
        part = piece if piece in syntax else Term(phrases, is_prefix)
        if part == "NOT" and parts[-1:] == ["AND"]:
            parts.pop()  # FTS5 spells `AND NOT` as `NOT`
        if parts and _ends_operand(parts[-1]) and _starts_operand(part):
            parts.append("AND")
        parts.append(part)
    return parts


def _starts_operand(part: Term | str) -> bool:
    return isinstance(part, Term) or part == "("


def _ends_operand(part: Term | str) -> bool:
    return isinstance(part, Term) or part == ")"


def _is_well_formed(parts: list[Term | str]) -> bool:
    depth = 0
    for before, part in pairwise(["(", *parts, ")"]):
        if depth < 0 or _ends_operand(before) == _starts_operand(part):
            return False
        depth += (part == "(") - (part == ")")
    return depth == -1 and parts.count("(") + parts.count("NOT") <= _MAX_GROUPS


def loosened(query: MemoryQuery) -> list[Term]:
    """The terms that carry a question's meaning, each in the forms that an answer may use."""
    terms: list[Term] = []
    for term in query.terms:
        if term.is_prefix or len(term.phrases) > 1:
            terms.append(term)
            continue
        for piece in _pieces(term.phrases[0]):
            if not words.FILLER.issuperset(piece.split()):
                terms.append(Term(words.inflections(piece)))
    return list(dict.fromkeys(terms))


def _pieces(phrase: str) -> list[str]:
    """`retry policy` gives itself and both words, and Chinese gives its pairs of characters."""
    pieces = [phrase]
    for is_unspaced, run in groupby(phrase.split(), words.is_unspaced):
        if is_unspaced:
            pieces += map(" ".join, pairwise(run))
        else:
            pieces += (word for word in run if len(word) > 2)
    return pieces
