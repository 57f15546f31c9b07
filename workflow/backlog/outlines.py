"""Which feature file holds which id, name and status, so that a change reads only a few files."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from workflow.backlog.paths import is_feature_file
from workspace import files, stamps, watcher


class FeatureOutline(NamedTuple):
    id: int
    folded_name: str
    status: str | None  # None: closed


class Outlines:
    """File names by each field of their outlines."""

    def __init__(self, by_file: Mapping[str, FeatureOutline | None]) -> None:
        self._by_file: dict[str, FeatureOutline] = {}
        self._files: defaultdict[tuple[str, object], set[str]] = defaultdict(set)
        self._lock = threading.RLock()
        self.update(by_file)

    def update(self, changes: Mapping[str, FeatureOutline | None]) -> None:
        """None stands for a file that is gone or does not parse."""
        with self._lock:
            for name, outline in changes.items():
                old, new = _keys(self._by_file.get(name)), _keys(outline)
                for key in new - old:
                    self._files[key].add(name)
                for key in old - new:
                    self._files[key].discard(name)
                if outline:
                    self._by_file[name] = outline
                else:
                    self._by_file.pop(name, None)

    @property
    def open_count(self) -> int:
        return len(self._by_file) - len(self._files["status", None])

    def where(self, field: str, value: object) -> list[str]:
        return sorted(self._files.get((field, value), ()))


def _keys(outline: FeatureOutline | None) -> set[tuple[str, object]]:
    return set(zip(FeatureOutline._fields, outline or (), strict=False))


class _KeptOutlines(Outlines):
    """The outlines of one folder, which a server keeps between calls."""

    def __init__(self, folder: Path) -> None:
        super().__init__({})
        self._folder, self._watch = folder, watcher.FolderWatch(folder)
        self._stamps: dict[str, stamps.Stamp | None] = {}

    def refresh(self, read: Callable[[str], FeatureOutline | None]) -> None:
        with self._lock:
            written = self._watch.take() if len(self._stamps) >= watcher.MANY else None
            if written is None:
                written = {*self._stamps, *self._by_file, *files.list_names(self._folder)}
            try:
                for name in filter(is_feature_file, written):
                    self._look_at(name, read)
            except BaseException:
                self._watch = watcher.FolderWatch(self._folder)  # The old one will not tell again.
                raise

    def _look_at(self, name: str, read: Callable[[str], FeatureOutline | None]) -> None:
        stamp = stamps.read(f"{self._folder}/{name}")
        if stamp is None or stamp != self._stamps.get(name):
            is_young = stamps.is_young(stamp)
            self.update({name: read(name)})
            self._stamps[name] = None if is_young else stamp
        if stamp is None:
            del self._stamps[name]


_kept: dict[Path, _KeptOutlines] = {}


def kept_outlines(folder: Path, read: Callable[[str], FeatureOutline | None]) -> Outlines:
    """`read` is asked only for the files that have changed since this process last looked."""
    kept = _kept.get(folder) or _kept.setdefault(folder, _KeptOutlines(folder))
    kept.refresh(read)
    return kept
