"""Carry a memory in the working tree over to git's folder, at its first use and after it changes.

The former file stays as it is, since an older release may still be writing to it.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from memory import database, rows, vectors
from memory.entries import Entry
from memory.location import database_path, former_paths
from workspace import files
from workspace.errors import HarnessError
from workspace.repo import Repo

if TYPE_CHECKING:
    from sqlite3 import Connection

_MAX_VECTOR_BYTES = 1024**3


def path_to_write(repo: Repo) -> Path:
    path = database_path(repo)
    for former in _not_carried(repo, path):
        _carry(former, path)
    return path


def path_to_read(repo: Repo) -> Path:
    """Where git's folder is read-only, as in a sandbox, the former file answers for now."""
    path = database_path(repo)
    for former in _not_carried(repo, path):
        try:
            _carry(former, path)
        except (HarnessError, OSError):
            if not _has_held_entries(path):
                return former
    return path


def _not_carried(repo: Repo, path: Path) -> list[Path]:
    def awaits(former: Path) -> bool:
        sqlite_file, _, jsonl_file = database.state_of(former)
        if sqlite_file is None:  # A `memory.jsonl` alone may hold what was since forgotten.
            return jsonl_file is not None and not _has_held_entries(path)
        return _stamp(former) not in _stamps(path)

    return list(filter(awaits, former_paths(repo)))


def _has_held_entries(path: Path) -> bool:
    return bool(database.read(path, rows.last_id))


def _stamp(former: Path) -> str:
    return repr(database.state_of(former)[:2])


def _stamps_file(path: Path) -> Path:
    return path.with_name(f"{path.name}-carried")


def _stamps(path: Path) -> list[str]:
    """The states in which former files were carried over. They only spare reading those again."""
    return (files.read_text(_stamps_file(path)) or "").splitlines()


def _carry(former: Path, path: Path) -> None:
    stamp = _stamp(former)
    stored = database.read(former, lambda db: (rows.select(db), rows.last_id(db)))
    entries, last_id = stored or ([], 0)
    with database.writing(path) as db:
        is_first = not rows.last_id(db)
        rows.merge(db, _new_among(db, entries))
        rows.reserve_ids(db, last_id)
        meaning = vectors.file_beside(path)
        if is_first and not meaning.exists():
            data = files.read_bytes(vectors.file_beside(former), _MAX_VECTOR_BYTES)
            if data:
                files.write_atomic(meaning, data)
    files.write_atomic(_stamps_file(path), "\n".join([*_stamps(path)[-100:], stamp]))


def _new_among(db: "Connection", entries: list[Entry]) -> list[Entry]:
    """Each entry is carried once, so that one which is forgotten or replaced does not come back."""
    db.execute("CREATE TABLE IF NOT EXISTS memory_carried (content_hash TEXT PRIMARY KEY)")
    note = "INSERT OR IGNORE INTO memory_carried VALUES (?)"
    return [entry for entry in entries if db.execute(note, (entry.content_hash,)).rowcount]
