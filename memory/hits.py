"""Search the memory."""

from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from memory import database, index, meaning, rows, words
from memory.carrying import path_to_read
from memory.entries import Entry
from memory.query import Term, parse
from memory.ranking import Ranking
from memory.terms import Vocabulary
from workspace.errors import HarnessError
from workspace.repo import Repo

if TYPE_CHECKING:
    from sqlite3 import Connection

MAX_QUERY_CHARACTERS = 2_000

_FIRST_PAGE = 10  # Every search finds this many, so that a smaller limit gives their start.
_FEATURES_LIKE = "FROM memory_features WHERE instr(folded, ?)"


class Hit(NamedTuple):
    entry: Entry
    partial: bool = False  # it holds only some of the words, or none
    by_meaning: bool = False

    def compact(self) -> dict[str, Any]:
        marks = {"partial": self.partial, "by_meaning": self.by_meaning}
        return self.entry.compact() | {name: True for name, is_set in marks.items() if is_set}


class _Filter(NamedTuple):
    type: str | None
    feature: str
    limit: int

    def conditions(self) -> dict[str, str]:
        """SQL on the `memories` table, each with its one value."""
        both = {"type = ?": self.type, f"feature IN (SELECT name {_FEATURES_LIKE})": self.feature}
        return {condition: value for condition, value in both.items() if value}


def search(
    repo: Repo,
    query: str = "",
    *,
    type: str | None = None,
    feature: str | None = None,
    limit: int = 10,
) -> list[Hit]:
    """Best first; for a blank query, newest first. `feature` is any part of a feature's name."""
    if max(len(query), len(feature or "")) > MAX_QUERY_CHARACTERS:
        raise HarnessError(
            f"A query has at most {MAX_QUERY_CHARACTERS:,} characters. Give the main words only."
        )
    query, feature = (t.strip().encode(errors="replace").decode() for t in (query, feature or ""))
    wanted = _Filter(type, words.fold(feature), max(limit, _FIRST_PAGE))
    find = _ranked if words.split(query) else _newest
    indexed = bool(feature) or find is _ranked
    path = path_to_read(repo)
    hits = database.read(path, lambda db: find(db, query, wanted), indexed=indexed) or []
    has_room = sum(not hit.partial for hit in hits) < limit
    if has_room and find is _ranked and meaning.is_on(repo):
        hits = _with_meaning(repo, query, wanted, hits)
    return hits[:limit]


def _with_meaning(repo: Repo, text: str, wanted: _Filter, by_words: list[Hit]) -> list[Hit]:
    """Entries with every word stay first. After them, words and meaning take turns."""
    query, path, among = parse(text), path_to_read(repo), None
    if not query.is_plain or any(term.is_prefix for term in query.terms):
        return by_words
    given = wanted.conditions()
    if given:
        sql, values = f"SELECT id FROM memories WHERE {' AND '.join(given)}", [*given.values()]
        found = database.read(path, lambda db: db.execute(sql, values).fetchall(), indexed=True)
        among = {entry_id for (entry_id,) in found or ()}
    ids = meaning.nearest(repo, text, wanted.limit, among)
    entries = database.read(path, lambda db: rows.with_ids(db, ids)) or []
    known = {hit.entry.id: hit for hit in by_words[:_FIRST_PAGE]}  # the same for any limit
    close = [known.get(entry.id, Hit(entry, partial=True, by_meaning=True)) for entry in entries]
    turns = chain(*zip_longest((hit for hit in by_words if hit.partial), close))
    ordered = chain((hit for hit in by_words if not hit.partial), filter(None, turns))
    first: dict[int, Hit] = {}
    for hit in ordered:
        first.setdefault(hit.entry.id, hit)
    return list(first.values())


def _newest(db: "Connection", signs: str, wanted: _Filter) -> list[Hit]:
    """The index holds only words, so a query such as `=>` is looked for in the text itself."""
    given = wanted.conditions()
    if signs and signs != "*":
        given["instr(printf('%s %s %s %s %s', title, content, why, learned, where_text), ?)"] = (
            signs
        )
    clauses = f"WHERE {' AND '.join(given) or 1} ORDER BY timestamp DESC, id DESC LIMIT ?"
    return [Hit(entry) for entry in rows.select(db, clauses, *given.values(), wanted.limit)]


def _ranked(db: "Connection", text: str, wanted: _Filter) -> list[Hit]:
    scope = [Term((index.type_label(wanted.type),))] if wanted.type else []
    if wanted.feature:
        features = db.execute(f"SELECT id {_FEATURES_LIKE}", (wanted.feature,)).fetchall()
        if not features:
            return []
        scope.append(Term(tuple(index.feature_label(number) for (number,) in features)))
    filters, vocabulary = [term.expression() for term in scope], Vocabulary(db)

    def best(terms: list[Term], *expression: str, all_terms: bool = False) -> list[int]:
        ranking = Ranking(db, [*expression, *filters], vocabulary.rarities(terms), wanted.limit)
        return ranking.best(all_terms=all_terms)

    query = vocabulary.complete_prefixes(parse(text))
    full = best(query.terms, query.expression(), all_terms="OR" not in query.parts)
    # `src/app.py` names one thing, so its single words are tried only where it is not found.
    names_one_thing = len(query.terms) == 1 and " " in query.terms[0].phrases[0]
    wants_more = query.is_plain and len(full) < wanted.limit and not (full and names_one_thing)
    partial = best(vocabulary.loose_terms(query)) if wants_more else []
    ids = list(dict.fromkeys([*full, *partial]))
    return [Hit(entry, entry.id not in full) for entry in rows.with_ids(db, ids[: wanted.limit])]
