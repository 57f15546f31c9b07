"""Entries as rows of the `memories` table."""

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from memory.entries import Entry

if TYPE_CHECKING:
    from sqlite3 import Connection

# In the order of Entry's fields.
_COLUMNS = (
    "type, title, content, feature, topic_key, why, where_text, learned, session_key, timestamp, id"
)
_PART_BOUNDS = ("", *(f"{start:02x}" for start in range(1, 256)), "\U0010ffff")
_VALUES = ", ".join("?" * (len(Entry._fields) + 1))


def select(db: "Connection", clauses: str = "", *values: object) -> list[Entry]:
    return [Entry(*row) for row in db.execute(f"SELECT {_COLUMNS} FROM memories {clauses}", values)]


def with_ids(db: "Connection", ids: list[int]) -> list[Entry]:
    """In the order of `ids`, without the unknown ones."""
    listed = ", ".join(f"{entry_id:d}" for entry_id in ids)
    found = {entry.id: entry for entry in select(db, f"WHERE id IN ({listed})")}
    return [found[entry_id] for entry_id in ids if entry_id in found]


def same_content(db: "Connection", entry: Entry) -> Entry | None:
    return next(iter(select(db, "WHERE content_hash = ?", entry.content_hash)), None)


def same_topic(db: "Connection", entry: Entry) -> Entry | None:
    return next(iter(select(db, "WHERE topic_key = ?", entry.topic_key)), None)


def ids_by_hash(db: "Connection") -> dict[str, int]:
    return dict(db.execute("SELECT content_hash, id FROM memories"))


class Shard(NamedTuple):
    """The entries whose content hashes start alike."""

    fingerprint: int = 0
    ids: dict[str, int] = {}  # noqa: RUF012 (never changed); by content hash


def changed_parts(db: "Connection", known: dict[str, Shard]) -> dict[str, Shard]:
    """SQLite sums a part up several times faster than it yields its rows, and few have changed."""
    changed, within = {}, "FROM memories WHERE content_hash >= ? AND content_hash < ?"
    for bounds in pairwise(_PART_BOUNDS):
        summary = db.execute(f"SELECT group_concat(content_hash), total(id) {within}", bounds)
        fingerprint = hash(summary.fetchone())
        if fingerprint != known.get(bounds[0], Shard()).fingerprint:
            ids = dict(db.execute(f"SELECT content_hash, id {within}", bounds))
            changed[bounds[0]] = Shard(fingerprint, ids)
    return changed


def hashes(db: "Connection", ids: list[int]) -> dict[int, str]:
    listed = ", ".join(f"{entry_id:d}" for entry_id in ids)
    return dict(db.execute(f"SELECT id, content_hash FROM memories WHERE id IN ({listed})"))


def last_id(db: "Connection") -> int:
    """The highest id that was ever given out."""
    is_counted = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'memory_sequence'").fetchone()
    highest = "last_id FROM memory_sequence" if is_counted else "max(id) FROM memories"
    return int(db.execute(f"SELECT {highest}").fetchone()[0] or 0)


def reserve_ids(db: "Connection", up_to: int) -> None:
    db.execute("UPDATE memory_sequence SET last_id = max(last_id, ?)", (up_to,))


def put(db: "Connection", entry: Entry) -> Entry:
    """Replace the row with this entry's id. An entry without one gets the next."""
    entry = entry._replace(id=entry.id or last_id(db) + 1)
    db.execute("DELETE FROM memories WHERE id = ?", (entry.id,))
    db.execute(
        f"INSERT INTO memories ({_COLUMNS}, content_hash) VALUES ({_VALUES})",
        (*entry, entry.content_hash),
    )
    return entry


def merge(db: "Connection", entries: list[Entry]) -> dict[str, int]:
    """Add what is new, with its time. An id is kept if this memory has never given it out."""
    counts = {"added": 0, "updated": 0, "unchanged": 0}
    for entry in sorted(entries, key=lambda entry: (not entry.id, entry.id)):
        earlier = same_topic(db, entry)
        if same_content(db, entry) or not entry.supersedes(earlier):
            counts["unchanged"] += 1
            continue
        unused_id = entry.id if entry.id > last_id(db) else 0
        put(db, entry._replace(id=earlier.id if earlier else unused_id))
        counts["updated" if earlier else "added"] += 1
    return counts
