"""Keep a computed value for as long as the files that it was computed from stay as they are.

Every read through `workspace.files` calls `depends_on`, so a `Fresh` value learns its own inputs.
"""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Generic, TypeVar

from workspace import stamps, watcher
from workspace.stamps import Stamp

T = TypeVar("T")


class _Inputs:
    def __init__(self) -> None:
        self.stamps: dict[str, Stamp | None] = {}
        # By folder: its stamp when they were last seen absent, and the absent paths in it. A file
        # cannot appear without changing its folder, so one `stat` vouches for them all.
        self.gaps: dict[str, tuple[Stamp | None, set[str]]] = {}
        self._checking = threading.Lock()
        self._have_changed = False

    def add_gaps(self, folder: str, paths: Iterable[str]) -> None:
        self.gaps.setdefault(folder, (None, set()))[1].update(paths)

    def are_unchanged(self) -> bool:
        with self._checking:  # A watch tells of a change only once, so that is remembered here.
            if not self._have_changed:
                differ = (stamps.read(path) != self.stamps[path] for path in self._suspects())
                self._have_changed = any(differ) or self._is_a_gap_filled()
            return not self._have_changed

    @cached_property
    def _folders(self) -> list[tuple[str, watcher.FolderWatch | None, list[str]]]:
        """Each folder with the inputs in it, and with a watch where they are many."""
        by_folder = defaultdict(list)
        for path in self.stamps:
            by_folder[os.path.dirname(path)].append(path)
        return [
            (folder, watcher.FolderWatch(folder) if _are_many_files(paths) else None, paths)
            for folder, paths in by_folder.items()
        ]

    def _suspects(self) -> Iterator[str]:
        for folder, watch, paths in self._folders:
            written = watch.take() if watch else None
            if written is None:
                yield from paths
            else:
                yield from self.stamps.keys() & {os.path.join(folder, name) for name in written}

    def _is_a_gap_filled(self) -> bool:
        for folder, (before, absent) in self.gaps.items():
            now = stamps.read(folder)
            if now is None or now != before:
                # Mostly another file came or went, such as the metrics or the agent's own work.
                settled = None if stamps.is_young(now) else now
                if any(map(os.path.lexists, absent)):
                    return True
                self.gaps[folder] = settled, absent
        return False


def _are_many_files(paths: list[str]) -> bool:
    """A watch does not tell of what happens inside a subfolder."""
    return len(paths) >= watcher.MANY and not any(map(os.path.isdir, paths))


_inputs: ContextVar[_Inputs | None] = ContextVar("inputs", default=None)


def depends_on(path: str | os.PathLike[str]) -> None:
    """Call before reading a file or listing a folder."""
    inputs, name = _inputs.get(), os.fspath(path)
    if inputs is None or name in inputs.stamps:
        return
    stamp, folder = stamps.read(name), os.path.dirname(name)
    if stamp is not None or folder == name or os.path.islink(name):
        inputs.stamps[name] = stamp
        return
    while not os.path.lexists(folder) and folder != os.path.dirname(folder):
        name, folder = folder, os.path.dirname(folder)
    inputs.add_gaps(folder, [name])


@contextmanager
def tracing() -> Iterator[dict[str, Stamp | None]]:
    """Afterwards it holds the stamp of each input of the block, for another process to check."""
    inputs = _Inputs()
    token = _inputs.set(inputs)
    try:
        yield inputs.stamps
    finally:
        _inputs.reset(token)
        for _, absent in inputs.gaps.values():
            inputs.stamps |= dict.fromkeys(absent)


class Fresh(Generic[T]):
    """`get()` costs at most one `stat` for each input until one changes. Values are shared."""

    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute = compute
        self._kept: tuple[T, _Inputs] | None = None

    def get(self) -> T:
        kept = self._kept
        if kept is None or not kept[1].are_unchanged():
            return self._recompute()
        _hand_up(kept[1])
        return kept[0]

    def _recompute(self) -> T:
        inputs = _Inputs()
        started = time.time_ns()
        token = _inputs.set(inputs)
        try:
            value = self._compute()
        finally:
            _inputs.reset(token)
            _hand_up(inputs)
        young = any(stamps.is_young(stamp, started) for stamp in inputs.stamps.values())
        self._kept = None if young else (value, inputs)
        return value


def _hand_up(inputs: _Inputs) -> None:
    """A value computed from another one depends on that one's inputs too."""
    outer = _inputs.get()
    if outer is not None:
        for path, stamp in inputs.stamps.items():
            outer.stamps.setdefault(path, stamp)
        for folder, (_, absent) in inputs.gaps.items():
            outer.add_gaps(folder, absent)
