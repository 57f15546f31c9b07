"""Which feature file holds which id, name and status, so that a change reads only a few files.

A server keeps this between calls. Git, harness and most editors replace a file, which shows on its
folder. An edit in place does not, so each call also looks at a batch of the files, in turn.
"""

import os
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from workflow.backlog.paths import Places, is_feature_file
from workspace import files

BATCH = 128
# File times move in ticks, so a second edit could share the stamp of a file that is this young.
_CLOCK_TICK_NS = 20_000_000

Stamp = tuple[int, int, int] | None


class Outline(NamedTuple):
    id: int
    folded_name: str
    status: str | None  # None: closed


class Outlines:
    """File names by each field of their outlines."""

    def __init__(self, by_file: Mapping[str, Outline | None]) -> None:
        self._by_file: dict[str, Outline] = {}
        self._files: defaultdict[tuple[str, object], set[str]] = defaultdict(set)
        self._set(by_file)

    def _set(self, changes: Mapping[str, Outline | None]) -> None:
        for name, outline in changes.items():
            before = self._by_file.get(name)
            old, new = (set(zip(Outline._fields, o or (), strict=False)) for o in (before, outline))
            for key in new - old:
                self._files[key].add(name)
            for key in old - new:
                self._files[key].discard(name)
            if outline:
                self._by_file[name] = outline
            elif before:
                del self._by_file[name]

    @property
    def open_count(self) -> int:
        return len(self._by_file) - len(self._files["status", None])

    def where(self, field: str, value: object) -> list[str]:
        return sorted(self._files.get((field, value), ()))

    @contextmanager
    def changing(self, places: Places, changes: Mapping[str, Outline | None]) -> Iterator[None]:
        """Around a write, under the lock. It tells other processes, whatever the clock's tick."""
        files.make_local_folder(places.inside(places.cache))
        places.inside(_last_change(places)).write_bytes(os.urandom(8))
        yield
        self._set(changes)


class _Kept(Outlines):
    def __init__(self) -> None:
        super().__init__({})
        self._lock = threading.Lock()
        self._folder_state: object = None
        self._stamps: dict[str, Stamp] = {}
        self._turn: deque[str] = deque()

    def refresh(self, places: Places, read: Callable[[str], Outline | None]) -> None:
        with self._lock:
            state = _folder_state(places)
            if state != self._folder_state or len(self._stamps) <= BATCH:
                listed = list(filter(is_feature_file, files.list_names(places.features)))
                self._set(dict.fromkeys(self._stamps.keys() - listed))
                self._stamps = {name: self._stamps.get(name) for name in listed}
                self._turn = deque(listed)
            else:
                listed = [name for _, name in zip(range(BATCH), self._turn, strict=False)]
                self._turn.rotate(-BATCH)
            for name in listed:
                stamp = _stamp(f"{places.features}/{name}")
                if stamp is None or stamp != self._stamps[name]:
                    young = stamp and abs(time.time_ns() - stamp[0]) < _CLOCK_TICK_NS
                    self._set({name: read(name)})
                    self._stamps[name] = None if young else stamp
            self._folder_state = state

    @contextmanager
    def changing(self, places: Places, changes: Mapping[str, Outline | None]) -> Iterator[None]:
        with self._lock:
            was_current = self._folder_state == _folder_state(places)
            self._folder_state = None
            with super().changing(places, changes):
                yield
            self._turn += [name for name in changes if name not in self._stamps]
            self._stamps |= dict.fromkeys(changes)
            self._folder_state = _folder_state(places) if was_current else None


_kept: defaultdict[Path, _Kept] = defaultdict(_Kept)


def kept_outlines(places: Places, read: Callable[[str], Outline | None]) -> Outlines:
    """`read` is asked only for the files that have changed since this process last looked."""
    kept = _kept[places.features]
    kept.refresh(places, read)
    return kept


def _last_change(places: Places) -> Path:
    return places.cache / "last-feature-change"


def _folder_state(places: Places) -> object:
    return _stamp(str(places.features)), files.read_bytes(_last_change(places))


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return max(status.st_ctime_ns, status.st_mtime_ns), status.st_size, status.st_ino
