"""The best matches of a query, at a cost that does not grow with the size of the memory.

FTS5's own `bm25()` visits every entry that holds any of the words. Here a few lookups, each cut
off after its newest matches, gather candidates, and only those are scored.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from memory import index, rows
from memory.query import Query, Term, any_of, loosened

if TYPE_CHECKING:
    from sqlite3 import Connection

FIRST_DEPTH = 10  # how many matches the first round of a search settles
_DEEPER = 5  # each further round of a search goes this many times as deep
_CANDIDATES = 30  # for each lookup
_SAMPLE = 16  # matches from which a term's frequency is estimated
_MAX_TERMS = 24
_RAREST_TERMS = 5
_MAX_COMPLETIONS = 40
_MAX_NUMBERED = 8
_INDEXED_PREFIX = 3  # the index answers prefixes up to this length directly

_TITLE_WEIGHT = 3
_SATURATION, _LENGTH_EFFECT = 1.2, 0.75  # BM25's k1 and b


class Ranker:
    """One search. `scope` is a list of FTS5 expressions that every match must satisfy too."""

    def __init__(self, db: "Connection", scope: list[str], limit: int) -> None:
        self._db, self._scope, self._limit = db, scope, limit
        self._last_id = rows.last_id(db)

    def complete_prefixes(self, query: Query) -> Query:
        """`cach*` as `cache OR caching`. FTS5 would first merge all matches of both."""
        parts = [self._completed(p) if isinstance(p, Term) else p for p in query.parts]
        return query._replace(parts=parts)

    def full_matches(self, query: Query) -> list[int]:
        return self._in_rounds(lambda depth: self._full(query, depth))

    def partial_matches(self, query: Query) -> list[int]:
        return self._in_rounds(lambda depth: self._partial(query, depth))

    def _in_rounds(self, best: Callable[[int], list[int]]) -> list[int]:
        """Scores depend on the candidates, so the limit decides only how many rounds there are.

        A round adds to the end, and a smaller limit gives the start of what a larger one gives.
        """
        depth = FIRST_DEPTH
        ids = best(depth)
        while depth <= len(ids) < self._limit:
            depth *= _DEEPER
            ids = list(dict.fromkeys([*ids, *best(depth)]))
        return ids[: self._limit]

    def _full(self, query: Query, depth: int) -> list[int]:
        count, terms = max(_CANDIDATES, depth), query.terms[:_MAX_TERMS]
        ids = self._newest(count, query.expression())
        if len(ids) == count:
            # There are more. Older ones get their chance by their title, or by a rare alternative.
            if not any(term.is_prefix for term in terms):
                in_title = query.expression(index.title_label)
                ids += self._newest(depth, in_title, query.expression())
            for term in terms if "OR" in query.parts else ():
                ids += self._newest(depth, query.expression(), term.expression())
        if len(ids) < 2:
            return ids
        rarities = {term: self._rarity(term) if terms[1:] else 1 for term in terms}
        return self._best(ids, rarities)[:depth]

    def _partial(self, query: Query, depth: int) -> list[int]:
        typed = {phrase for term in query.terms for phrase in term.phrases}
        terms = (self._as_used(term, typed) for term in loosened(query)[: 4 * _MAX_TERMS])
        rarities = {term: self._rarity(term) for term in terms if term.phrases}
        by_rarity = sorted(rarities, key=rarities.__getitem__, reverse=True)[:_MAX_TERMS]
        rarest = [term.expression() for term in by_rarity[:_RAREST_TERMS]]
        ids: list[int] = []
        for position, term in enumerate(rarest):
            rest = rarest[position + 1 :]
            # From the rarest term with all the others down to that term alone.
            companions = [rest] if rest[2:] and position == 0 else []
            companions += [[rest[0], any_of(rest[1:])]] if rest[1:] and position < 2 else []
            companions += [[any_of(rest)]] if rest else []
            for others in companions:
                ids += self._newest(depth, term, *others)
            if position == 0 or len(set(ids)) < depth:
                ids += self._newest(depth, term)
        return self._best(ids, {term: rarities[term] for term in by_rarity})[:depth]

    def _lookup(self, count: int, expression: str) -> list[int]:
        found = self._db.execute(
            "SELECT rowid FROM memories_fts(?) ORDER BY rowid DESC LIMIT ?", (expression, count)
        )
        return [entry_id for (entry_id,) in found]

    def _newest(self, count: int, *expressions: str) -> list[int]:
        return self._lookup(count, " AND ".join([*expressions, *self._scope]))

    def _rarity(self, term: Term) -> float:
        """BM25's inverse document frequency, judged by how far back the newest matches reach."""
        sample = self._lookup(_SAMPLE, term.expression())
        among = self._last_id - sample[-1] + 1 if len(sample) == _SAMPLE else self._last_id
        return math.log(1 + (among - len(sample) + 0.5) / (len(sample) + 0.5))

    def _next_word(self, start: str) -> str:
        found = self._db.execute("SELECT term FROM memory_words WHERE term >= ? LIMIT 1", (start,))
        return str((found.fetchone() or ("",))[0])

    def _as_used(self, term: Term, typed: set[str]) -> Term:
        """Without the phrases that no entry holds, which would slow every lookup."""
        used = (p for p in term.phrases if self._lookup(1, Term((p,), term.is_prefix).expression()))
        words = (p for p in term.phrases if p in typed and p.isalpha() and not term.is_prefix)
        numbered = (form for word in words for form in self._numbered(word))
        return term._replace(phrases=(*used, *numbered))

    def _numbered(self, word: str) -> list[str]:
        """`sha1` and `sha256` for `sha`: the words of the index that go on with a digit."""
        forms: list[str] = []
        form = self._next_word(f"{word}0")
        while form and form < f"{word}:" and len(forms) < _MAX_NUMBERED:  # `:` follows `9`
            forms.append(form)
            form = self._next_word(f"{form} ")
        return forms

    def _completed(self, term: Term) -> Term:
        head, space, prefix = term.phrases[0].rpartition(" ")
        if not term.is_prefix or len(prefix) <= _INDEXED_PREFIX:
            return term
        phrases: list[str] = []
        word = self._next_word(prefix)
        while word.startswith(prefix):
            if len(phrases) == _MAX_COMPLETIONS:
                return term
            phrases.append(head + space + word)
            word = self._next_word(f"{word} ")
        return Term(tuple(phrases)) if phrases else term

    def _best(self, ids: list[int], rarities: dict[Term, float]) -> list[int]:
        """By BM25, then newest first."""
        candidates = self._db.execute(
            "SELECT id, ' ' || c0 || ' ', printf(' %s %s %s %s ', c1, c2, c3, c4)"
            f" FROM memories_fts_content WHERE id IN ({', '.join(map(str, ids))})"
        ).fetchall()
        if not candidates:
            return []
        mean_length = sum(len(body) for _, _, body in candidates) / len(candidates)
        needles = [
            (rarity, [f" {phrase}{'' if term.is_prefix else ' '}" for phrase in term.phrases])
            for term, rarity in rarities.items()
        ]
        scored = []
        for entry_id, title, body in candidates:
            damping = _SATURATION * (1 + _LENGTH_EFFECT * (len(body) / mean_length - 1))
            text, score = title * _TITLE_WEIGHT + body, 0.0
            for rarity, phrases in needles:
                if count := sum(map(text.count, phrases)):
                    # The 1 is BM25+'s floor: holding a word at all counts, in a long entry too.
                    score += rarity * (1 + count / (count + damping))
            scored.append((score, entry_id))
        return [entry_id for _, entry_id in sorted(scored, reverse=True)]
