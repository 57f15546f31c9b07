"""A query's terms against the index: which forms of them it holds, and how rare they are."""

import math
from typing import TYPE_CHECKING

from memory import rows
from memory.query import MemoryQuery, Term, loosened

if TYPE_CHECKING:
    from sqlite3 import Connection

_MAX_TERMS = 24
_COUNTED = 200  # A term with more matches is common, and their number is estimated.
_MAX_COMPLETIONS = 40
_MAX_NUMBERED = 8
_INDEXED_PREFIX = 3  # the index answers prefixes up to this length directly


class Vocabulary:
    def __init__(self, db: "Connection") -> None:
        self._db = db
        self._last_id = rows.last_id(db)

    def complete_prefixes(self, query: MemoryQuery) -> MemoryQuery:
        """`cach*` as `cache OR caching`. FTS5 would first merge all matches of both."""
        parts = [self._completed(p) if isinstance(p, Term) else p for p in query.parts]
        return query._replace(parts=parts)

    def rarities(self, terms: list[Term]) -> dict[Term, float]:
        """The rarest of `terms`, in that order, with BM25's inverse document frequency."""
        rarity = {term: self._rarity(term) for term in terms[: 4 * _MAX_TERMS]}
        return dict(sorted(rarity.items(), key=lambda pair: -pair[1])[:_MAX_TERMS])

    def loose_terms(self, query: MemoryQuery) -> list[Term]:
        """The terms for a partial match, in those of their forms that some entry holds."""
        typed = {phrase for term in query.terms for phrase in term.phrases}
        terms = (self._as_used(term, typed) for term in loosened(query)[: 4 * _MAX_TERMS])
        return [term for term in terms if term.phrases]

    def _rarity(self, term: Term) -> float:
        count, oldest = self._db.execute(
            "SELECT count(*), min(rowid) FROM"
            " (SELECT rowid FROM memories_fts(?) ORDER BY rowid DESC LIMIT ?)",
            (term.expression(), _COUNTED),
        ).fetchone()
        among = self._last_id - oldest + 1 if count == _COUNTED else self._last_id
        return math.log(1 + (among - count + 0.5) / (count + 0.5))

    def _holds(self, term: Term) -> bool:
        found = self._db.execute("SELECT 1 FROM memories_fts(?) LIMIT 1", (term.expression(),))
        return found.fetchone() is not None

    def _next_word(self, start: str) -> str:
        found = self._db.execute("SELECT term FROM memory_words WHERE term >= ? LIMIT 1", (start,))
        return str((found.fetchone() or ("",))[0])

    def _as_used(self, term: Term, typed: set[str]) -> Term:
        """Without the phrases that no entry holds, which would slow every lookup."""
        used = (p for p in term.phrases if self._holds(Term((p,), term.is_prefix)))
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
