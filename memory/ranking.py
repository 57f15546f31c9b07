"""The best matches by BM25 among all entries, without a visit to each entry that matches.

FTS5's own `bm25()` scores every match. Here the index also holds each word's level of strength in
each entry. A search takes the strongest matches first, and stops once the most that any other
entry could score is less than what it has found.
"""

import heapq
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memory import index, strength
from memory.query import Term, any_of

if TYPE_CHECKING:
    from sqlite3 import Connection

_FEW = 50  # Scoring this many entries is cheaper than narrowing them down.
_MOST_REQUIRED = 3  # Splitting by more terms takes more lookups than it saves.


class Ranking:
    """One search. `scope` holds FTS5 expressions that every match satisfies.

    `rarities` has the terms that count towards the score, the rarest first.
    """

    def __init__(
        self, db: "Connection", scope: list[str], rarities: dict[Term, float], limit: int
    ) -> None:
        self._db, self._scope, self._rarities, self._limit = db, scope, rarities, limit
        self._scored: set[int] = set()
        self._best: list[tuple[float, int]] = []  # a heap of score and id, the weakest on top

    def best(self, *, all_terms: bool) -> list[int]:
        """Ids by score, then newest first. With `all_terms`, the scope itself asks for each."""
        terms = list(self._rarities)
        if all_terms:
            self._take_strongest(self._scope, terms)
        else:
            self._take_by_rarest(self._scope, [], terms)
        return [entry_id for _, entry_id in sorted(self._best, reverse=True)]

    def _take_by_rarest(self, scope: list[str], held: list[Term], optional: list[Term]) -> None:
        """Of the entries with all of `held`, those with some of `optional`, by the rarest."""
        for position, term in enumerate(optional):
            holding, commoner = [*held, term], optional[position + 1 :]
            if self._is_out_of_reach(holding + commoner):
                return
            narrower = [*scope, term.expression()]
            if len(holding) == _MOST_REQUIRED or not commoner:
                self._take_strongest(narrower, holding + commoner)
            elif not self._take_if_few(narrower):
                self._take_by_rarest(narrower, holding, commoner)
                self._take_strongest(narrower, holding)

    def _take_strongest(self, scope: list[str], terms: list[Term]) -> None:
        """The matches of `scope` that could be among the best by `terms` alone."""
        if self._is_out_of_reach(terms) or self._take_if_few(scope):
            return
        for level in reversed(range(len(strength.LEVELS))):
            at_level = [_at_level(term, level) for term in terms]
            if not self._take_if_few([*scope, any_of(at_level)]):
                for one in at_level:
                    self._take(self._unscored([*scope, one, *self._needed(terms, level)]))
            if self._is_out_of_reach(terms, strength.worth(strength.LEVELS[level])):
                return
        self._take(self._unscored(scope))

    def _needed(self, terms: list[Term], level: int) -> Iterator[str]:
        """The least that each term must be, for an entry with none above `level` to get in."""
        if len(self._best) < self._limit or level + 1 == len(strength.LEVELS) or not terms[1:]:
            return
        most = strength.worth(strength.LEVELS[level + 1])
        to_spare = most * sum(self._rarities[term] for term in terms) - self._best[0][0]
        for term in terms:
            least = most - to_spare / self._rarities[term]
            too_weak = [n for n in range(level + 1) if strength.worth(strength.LEVELS[n]) < least]
            if too_weak:  # The last of them only starts too weak.
                yield any_of(_at_level(term, n) for n in range(too_weak[-1], level + 1))

    def _is_out_of_reach(self, terms: list[Term], worth: float = strength.MOST_WORTH) -> bool:
        """Whether an entry in which each of `terms` has less than that worth cannot get in."""
        most = worth * sum(self._rarities[term] for term in terms)
        return len(self._best) == self._limit and most <= self._best[0][0]

    def _take_if_few(self, scope: list[str]) -> bool:
        ids = self._unscored(scope, len(self._scored) + _FEW + 1)
        if len(ids) <= _FEW:
            self._take(ids)
        return len(ids) <= _FEW

    def _unscored(self, scope: list[str], limit: int = -1) -> list[int]:
        found = self._db.execute(
            "SELECT rowid FROM memories_fts(?) LIMIT ?", (" AND ".join(scope), limit)
        )
        return [entry_id for (entry_id,) in found if entry_id not in self._scored]

    def _take(self, ids: list[int]) -> None:
        self._scored.update(ids)
        for entry_id, title, body in index.words_of(self._db, ids) if ids else ():
            keep = heapq.heappush if len(self._best) < self._limit else heapq.heappushpop
            keep(self._best, (score(title, body, self._rarities), entry_id))


def score(title: str, body: str, rarities: dict[Term, float]) -> float:
    """A term counts by its strongest form, and a phrase by its weakest word."""
    words, factor = strength.weighed(title.split(), body.split())
    text, total = f" {title} {body} ", 0.0
    for (phrases, is_prefix), rarity in rarities.items():
        end = "" if is_prefix else " "
        counts = [_count(words, each, is_prefix) for each in phrases if f" {each}{end}" in text]
        if counts:
            total += rarity * strength.worth(max(counts) * factor)
    return total


def _count(words: list[str], phrase: str, is_prefix: bool) -> int:
    parts = phrase.split()
    if not is_prefix:
        return min(map(words.count, parts))
    completions = {word for word in words if word.startswith(parts[-1])}
    return min([max(map(words.count, completions)), *map(words.count, parts[:-1])])


def _at_level(term: Term, level: int) -> str:
    """Matches at least the entries in which `term` has that level."""

    def labelled(word: str, levels: range, is_prefix: bool) -> str:
        return Term(tuple(index.level_label(word, n) for n in levels), is_prefix).expression()

    def phrase_at_level(phrase: str) -> str:
        *first, last = phrase.split()
        levels = range(level, len(strength.LEVELS) if first else level + 1)
        each = [labelled(word, levels, False) for word in first[:_MOST_REQUIRED]]
        return f"({' AND '.join([*each, labelled(last, levels, term.is_prefix)])})"

    return any_of(map(phrase_at_level, term.phrases))
