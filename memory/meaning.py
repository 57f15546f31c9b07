"""Search by meaning, for a memory on which `harness memory index` has run."""

import threading
from array import array
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memory import database, rows, sentence_model, vectors
from memory.carrying import path_to_read, path_to_write
from memory.entries import Entry
from memory.vectors import Vector
from workspace.errors import HarnessError
from workspace.repo import Repo

_LEAST_SIMILARITY = 0.2  # Unrelated sentences score below this.
_EMBEDDED_PER_SEARCH = 200  # The rest of a large import waits for later searches.
_BATCH = 256

_lock = threading.Lock()
_loaded: dict[tuple[Path, str], "_Space"] = {}


class _Space:
    """One memory's vectors as a matrix, kept in step with its entries."""

    def __init__(self, memory: Path, model_id: str) -> None:
        self._memory, self._file = memory, vectors.file_beside(memory)
        self._model = sentence_model.load(model_id)
        self._values, self._scales = bytearray(), array("d")
        self._ids = array("q")  # 0 in the row of an entry that is gone
        self._rows: dict[str, int] = {}  # by content hash
        self._waiting: dict[str, int] = {}  # by content hash, the ids that have no row yet
        self._parts: dict[str, rows.Shard] = {}
        self._state: object = None

    def missing(self) -> list[int]:
        """Take in the stored vectors. Returns the ids that still have none, newest first."""
        state = database.state_of(self._memory)
        if state != self._state:
            changed = database.read(self._memory, lambda db: rows.changed_parts(db, self._parts))
            self._follow(dict.fromkeys(self._parts, rows.Shard()) if changed is None else changed)
            self._state = state
        for vector in vectors.read(self._file, sorted(self._waiting)) if self._waiting else ():
            self._keep(vector)
        return sorted(self._waiting.values(), reverse=True)

    def _follow(self, changed: dict[str, rows.Shard]) -> None:
        for name, part in changed.items():
            before = self._parts.get(name, rows.Shard())
            for content_hash, entry_id in (dict.fromkeys(before.ids, 0) | part.ids).items():
                if content_hash in self._rows:
                    self._ids[self._rows[content_hash]] = entry_id
                elif entry_id:
                    self._waiting[content_hash] = entry_id
                else:
                    del self._waiting[content_hash]
        self._parts |= changed

    def embed(self, ids: list[int]) -> list[Vector]:
        import numpy

        made = []
        found = database.read(
            self._memory, lambda db: (rows.with_ids(db, ids), rows.hashes(db, ids))
        )
        entries, hashes = found or ([], {})
        for entry in entries:
            unit = self._model.embed(_text_of(entry))
            scale = float(abs(unit).max()) / 127 or 1
            values = (unit / scale).round().astype(numpy.int8).tobytes()
            made.append(Vector(hashes[entry.id], scale, values))
            self._keep(made[-1])
        return made

    def _keep(self, vector: Vector) -> None:
        if vector.content_hash in self._rows or len(vector.values) != self._model.width:
            return
        self._rows[vector.content_hash] = len(self._ids)
        self._ids.append(self._waiting.pop(vector.content_hash, 0))
        self._scales.append(vector.scale)
        self._values += vector.values

    def nearest(self, text: str, among: Collection[int] | None) -> Iterator[int]:
        import numpy

        query = self._model.embed(text)
        matrix = numpy.frombuffer(self._values, numpy.int8).reshape(-1, len(query))
        # Not `@`: it would copy the matrix as floats, and its threads crawl on a busy machine.
        scores = numpy.einsum("ij,j->i", matrix, query) * self._scales
        ids = numpy.array(self._ids, numpy.int64)
        close = numpy.flatnonzero((scores >= _LEAST_SIMILARITY) & (ids > 0))
        ranked = map(int, ids[close[numpy.argsort(-scores[close], kind="stable")]])
        return (each for each in ranked if among is None or each in among)


def _text_of(entry: Entry) -> str:
    """The model reads a line break as a space, so a colon sets the title apart."""
    return f"{entry.title}: " + " ".join(filter(None, (entry.content, entry.why, entry.learned)))


def is_on(repo: Repo) -> bool:
    return vectors.file_beside(path_to_read(repo)).exists()


def _model_id(memory: Path) -> str:
    sentence_model.require_libraries()
    with suppress(HarnessError):
        found = vectors.model_of(vectors.file_beside(memory))
        if sentence_model.is_installed(found):
            return found
    raise HarnessError("The index by meaning, or its model, is lost. Run `harness memory index`.")


def problem(repo: Repo) -> str | None:
    """Why searches go by words alone, although the memory was indexed by meaning."""
    try:
        if is_on(repo):
            _model_id(path_to_read(repo))
    except HarnessError as error:
        return str(error)
    return None


def nearest(repo: Repo, text: str, limit: int, among: Collection[int] | None) -> list[int]:
    """Ids, the closest first. Empty where there is a `problem`, so that words still work."""
    memory = path_to_read(repo)
    with _lock, suppress(HarnessError):
        key = memory, _model_id(memory)
        if key not in _loaded:
            _loaded.clear()
            _loaded[key] = _Space(*key)
        space = _loaded[key]
        missing = space.missing()
        if missing:
            made = space.embed(missing[:_EMBEDDED_PER_SEARCH])
            with suppress(HarnessError):  # A read-only checkout can still search.
                vectors.add(vectors.file_beside(memory), made)
        return list(islice(space.nearest(text, among), limit))
    return []


def index(repo: Repo, model_folder: Path | None, on_progress: Callable[[int, int], None]) -> int:
    """Turn search by meaning on, and embed what is new. Returns how many entries that was.

    Each batch is stored as it is done, so a run that is stopped loses little.
    """
    sentence_model.require_libraries()
    memory = path_to_write(repo)
    file = vectors.file_beside(memory)
    if model_folder is None and is_on(repo) and not problem(repo):
        model_id = _model_id(memory)
    else:
        model_id = sentence_model.install(model_folder or sentence_model.download())
    vectors.start(file, model_id)
    vectors.drop_all_but(file, database.read(memory, rows.ids_by_hash) or {})
    space = _Space(memory, model_id)
    missing = space.missing()
    for start in range(0, len(missing), _BATCH):
        on_progress(start, len(missing))
        vectors.add(file, space.embed(missing[start : start + _BATCH]))
    return len(missing)


def turn_off(repo: Repo) -> None:
    vectors.file_beside(path_to_write(repo)).unlink(missing_ok=True)
