"""Save, fetch and forget entries."""

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memory import database, index, rows, vectors
from memory.carrying import path_to_read, path_to_write
from memory.entries import MAX_ENTRY_CHARACTERS, Entry, checked
from memory.location import former_paths
from workspace.clock import timestamp
from workspace.errors import HarnessError
from workspace.repo import Repo
from workspace.text import clip

_BLOCKERS_SHOWN = 3
_BLOCKER_LENGTH = 500


class Saved(NamedTuple):
    entry: Entry
    outcome: Literal["saved", "updated", "unchanged"]


def save(repo: Repo, entry: Entry) -> Saved:
    """Known content changes nothing; a known topic is replaced and keeps its id."""
    if sum(map(len, entry.texts.values())) > MAX_ENTRY_CHARACTERS:
        raise HarnessError(
            f"A memory holds at most {MAX_ENTRY_CHARACTERS:,} characters. "
            "Save the conclusion, and name the file with the rest in `where`."
        )
    entry = checked(entry)
    with database.writing(path_to_write(repo)) as db:
        known = rows.same_content(db, entry)
        if known:
            return Saved(known, "unchanged")
        earlier = rows.same_topic(db, entry)
        entry = entry._replace(id=earlier.id if earlier else 0, timestamp=_later_than(earlier))
        return Saved(rows.put(db, entry), "updated" if earlier else "saved")


def _later_than(earlier: Entry | None) -> str:
    """Now, unless `earlier` came from a clock that is ahead: a correction must win an import."""
    now = timestamp()
    if earlier and earlier.timestamp >= now:
        with suppress(ValueError, OverflowError):
            just_after = datetime.fromisoformat(earlier.timestamp) + timedelta(milliseconds=1)
            return just_after.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return now


def get(repo: Repo, entry_id: int) -> Entry:
    found = database.read(path_to_read(repo), lambda db: rows.with_ids(db, [entry_id]))
    if not found:
        raise HarnessError(f"There is no memory #{entry_id}. Search to find the right id.")
    return found[0]


def forget(repo: Repo, ids: list[int]) -> list[Entry]:
    """Delete all of `ids` or, if one is unknown, none. Their text is overwritten in the file."""
    entries = [get(repo, entry_id) for entry_id in dict.fromkeys(ids)]
    path = path_to_write(repo)
    for file in (path, *filter(Path.exists, former_paths(repo))):
        _erase(file, entries)
    return entries


def _erase(path: Path, entries: list[Entry]) -> None:
    """Not by id, which differs in a former file. That may also hold an entry's earlier text."""
    with database.writing(path) as db:
        for entry in entries:
            found = filter(None, (rows.same_content(db, entry), rows.same_topic(db, entry)))
            db.executemany("DELETE FROM memories WHERE id = ?", [(each.id,) for each in found])
        index.purge(db)
        vectors.drop_all_but(vectors.file_beside(path), rows.ids_by_hash(db))


def recent_blockers(repo: Repo) -> list[dict[str, Any]]:
    """For status, which must work whatever state the memory is in: this never raises."""
    newest = f"WHERE type = 'blocker' ORDER BY id DESC LIMIT {_BLOCKERS_SHOWN}"
    try:
        entries = database.read(path_to_read(repo), lambda db: rows.select(db, newest))
    except (HarnessError, OSError):
        return []
    return [_as_blocker(entry) for entry in entries or ()]


def _as_blocker(entry: Entry) -> dict[str, Any]:
    texts = {"title": entry.title, "content": entry.content, "feature": entry.feature}
    shown = {name: clip(str(text), _BLOCKER_LENGTH) for name, text in texts.items() if text}
    return {"id": entry.id, "timestamp": entry.timestamp, **shown}
