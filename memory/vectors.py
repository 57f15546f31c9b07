"""The file of sentence vectors beside a memory. It can always be made again from the entries.

It is a file of its own, so that a search may add to it, and the memory stays as it was without it.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memory import database
from workspace.errors import HarnessError

if TYPE_CHECKING:
    from sqlite3 import Connection


class Vector(NamedTuple):
    content_hash: str  # of the entry, so a replaced one gets a new vector
    scale: float
    values: bytes  # signed; times `scale`, they have length 1


def file_beside(memory: Path) -> Path:
    return memory.with_name(f"{memory.name}-meaning")


@contextmanager
def _opened(path: Path, mode: str = "rw") -> Iterator["Connection"]:
    with database.explained(path), closing(database.connect(path, f"mode={mode}")) as db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN")
        yield db
        db.execute("COMMIT")


def model_of(path: Path) -> str:
    """The id of the model that made the vectors."""
    with _opened(path) as db:
        return str(db.execute("SELECT max(id) FROM model").fetchone()[0])


def start(path: Path, model: str) -> None:
    """Keeps a sound file of this model, and replaces any other."""
    with suppress(HarnessError), _opened(path) as db:
        if db.execute("PRAGMA quick_check").fetchone() == ("ok",) and model_of(path) == model:
            return
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with _opened(path, "rwc") as db:
        db.execute("CREATE TABLE model (id TEXT NOT NULL)")
        db.execute("INSERT INTO model VALUES (?)", (model,))
        db.execute("CREATE TABLE vectors (content_hash TEXT UNIQUE, scale REAL, bytes BLOB)")


def read(path: Path, content_hashes: Collection[str]) -> Iterator[Vector]:
    with _opened(path) as db:
        for content_hash in content_hashes:
            found = db.execute("SELECT * FROM vectors WHERE content_hash = ?", (content_hash,))
            yield from map(Vector._make, found)


def add(path: Path, vectors: Iterable[Vector]) -> None:
    with _opened(path) as db:
        db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", vectors)


def drop_all_but(path: Path, content_hashes: Collection[str]) -> None:
    """A vector gives away much of its text, so it goes with its entry. So does a damaged file."""
    if not path.exists():
        return
    try:
        with _opened(path) as db:
            held = db.execute("SELECT content_hash FROM vectors").fetchall()
        with _opened(path) as db:
            gone = [row for row in held if row[0] not in content_hashes]
            db.executemany("DELETE FROM vectors WHERE content_hash = ?", gone)
    except HarnessError:
        path.unlink()
