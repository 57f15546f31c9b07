"""Open the database. Only `writing` creates or upgrades it.

No connection outlives its call, so the file can be moved or restored while servers run.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from memory import index, jsonl, rows, schema
from workspace import files, stamps
from workspace.errors import ContentError, FileError, HarnessError
from workspace.freshness import depends_on

if TYPE_CHECKING:
    from sqlite3 import Connection

T = TypeVar("T")

BUSY_TIMEOUT_SECONDS = 60
_SIZE = 2  # its place in a stamp

# The last upgraded copy that a reader made, under the state of the files that it was made from.
_copies: dict[object, "Connection"] = {}
_copies_lock = threading.Lock()


@contextmanager
def writing(path: Path) -> Iterator["Connection"]:
    """One transaction, which is on disk when the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with explained(path), closing(connect(path, "mode=rwc")) as db:
        schema.version_of(db)
        _switch_to_wal(db)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN IMMEDIATE")
        _bring_up_to_date(db, path)
        yield db
        index.catch_up(db)
        db.execute("COMMIT")


def read(path: Path, query: Callable[["Connection"], T], *, indexed: bool = False) -> T | None:
    """Run `query` on one consistent state; None where there is no memory.

    Without `indexed` it may use only the `memories` table, which every version has.
    """
    state = state_of(path)
    database, log, legacy = state
    if database is None and legacy is None:
        return None

    def run(db: "Connection") -> T:
        with closing(db):
            db.execute("BEGIN")
            if _is_usable(db, indexed, has_legacy_file=legacy is not None):
                return query(db)
            with _copies_lock:
                return query(_upgraded_copy(db, path, repr(state)))

    with explained(path):
        import sqlite3

        if database is None:
            return run(sqlite3.connect(":memory:"))
        if log is None or log[_SIZE] == 0:
            # All is in the main file. An ordinary reader would write -wal and -shm files, which a
            # full disk refuses. This one takes no lock, so it counts only if no writer came by.
            with suppress(sqlite3.DatabaseError):
                answer = run(connect(path, "immutable=1"))
                if state_of(path) == state:
                    return answer
        return run(connect(path, "mode=rw"))  # `ro` could not remove those two files again


def connect(path: Path, options: str) -> "Connection":
    import sqlite3

    # An empty authority, or SQLite would take the server of a Windows share for a host name.
    uri = path.as_uri()
    uri = uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)
    return sqlite3.connect(
        f"{uri}?{options}", timeout=BUSY_TIMEOUT_SECONDS, uri=True, isolation_level=None
    )


def _legacy_file(path: Path) -> Path:
    return path.with_name("memory.jsonl")


def state_of(path: Path) -> tuple[stamps.Stamp | None, ...]:
    """Changes with every write."""
    watched = (path, Path(f"{path}-wal"), _legacy_file(path))
    for file in watched:
        depends_on(file)
    return tuple(map(stamps.read, watched))


def _is_usable(db: "Connection", indexed: bool, has_legacy_file: bool) -> bool:
    if schema.version_of(db) == schema.VERSION:
        awaits_import = has_legacy_file and not rows.last_id(db)
        return not awaits_import and not (indexed and index.is_behind(db))
    if indexed or not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'memories'").fetchone():
        return False
    return bool(rows.select(db, "LIMIT 1"))


def _upgraded_copy(db: "Connection", path: Path, state: str) -> "Connection":
    """What the next writer will make of `db`, in a temporary database."""
    import sqlite3

    if (path, state) not in _copies:
        while _copies:
            _copies.popitem()[1].close()
        copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        db.backup(copy)
        copy.execute("BEGIN")
        _bring_up_to_date(copy, path)
        index.catch_up(copy)
        copy.execute("COMMIT")
        _copies[path, state] = copy
    return _copies[path, state]


def _bring_up_to_date(db: "Connection", path: Path) -> None:
    schema.upgrade(db)
    if rows.last_id(db):
        return  # It has held entries. If it is empty now, they were forgotten on purpose.
    entries = jsonl.parse(files.read_bytes(_legacy_file(path)) or b"").entries
    for entry in sorted(entries, key=lambda entry: not entry.id):
        clash = rows.same_content(db, entry) or rows.same_topic(db, entry)
        if not clash and not rows.with_ids(db, [entry.id]):
            rows.put(db, entry)


def _switch_to_wal(db: "Connection") -> None:
    """The switch ignores the busy timeout, so servers that start together must wait here."""
    import sqlite3

    deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if not _error_name(error).startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _error_name(error: Exception) -> str:
    return getattr(error, "sqlite_errorname", "")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns SQLite's errors into messages that name the file and the cause."""
    import sqlite3

    try:
        yield
    except FileError:
        raise
    except ContentError as error:
        raise error.in_file(path) from error
    except sqlite3.Error as error:
        name = _error_name(error)
        if name.startswith("SQLITE_BUSY"):
            raise HarnessError(
                f"Another process has kept {path} locked for {BUSY_TIMEOUT_SECONDS} s. "
                "Let it finish or stop it, then try again."
            ) from error
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise FileError(
                path,
                f"is damaged ({error}) and was left as it is. "
                "Restore it from a backup, or move it away to start an empty memory",
            ) from error
        cause = f"cannot be used ({error}) and was left as it is"
        if name.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            cause += ". Check whether the disk is full or the folder read-only"  # SQLite won't say.
        raise FileError(path, cause) from error
