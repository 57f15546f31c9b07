"""Learn when a file that the dashboard shows has changed, without watching the whole repo."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from watchfiles import Change, watch

from desired_state.clients.registry import client_folders
from memory.location import database_path
from runner.records import runs_folder
from workflow.backlog.feature import is_sdd
from workflow.backlog.store import Backlog
from workflow.gates.spec import spec_folder
from workspace import files, git
from workspace.errors import HarnessError
from workspace.repo import Repo

_MANAGED = (".harness", ".harness-docs")
_SKIPPED = frozenset({"node_modules", "worktrees", "logs", "locks", "backups", "cache"})
# Reading the memory can touch SQLite's side files, which must not cause another read.
_NOISE = ("-shm", "-wal", ".lock", files.TEMPORARY_SUFFIX)


def changes(repo: Repo, stop: threading.Event) -> Iterator[None]:
    """Yields after each burst of changes, and once for whatever happened while not watching."""
    while not stop.is_set():
        with suppress(FileNotFoundError):  # A folder went away as the watch was being set up.
            yield from _while_folders_stay(repo, stop)


def _while_folders_stay(repo: Repo, stop: threading.Event) -> Iterator[None]:
    folders = watched_folders(repo)
    bursts = watch(
        *folders,
        watch_filter=lambda _, path: not path.endswith(_NOISE),
        recursive=False,
        step=100,
        debounce=500,
        rust_timeout=1000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
        stop_event=stop,
    )
    for number, burst in enumerate(bursts):
        if burst or number == 0:
            yield
            lost = any(kind == Change.deleted and Path(path) in folders for kind, path in burst)
            if lost or watched_folders(repo) != folders:
                return


def watched_folders(repo: Repo) -> set[Path]:
    backlog = Backlog(repo)
    places = backlog.places
    folders = {repo.root, repo.config_path.parent, places.inbox, places.progress}
    for name in (*_MANAGED, *client_folders()):
        folders.update(_with_subfolders(repo.root / name, depth=2))
    for feature in filter(is_sdd, backlog.open):
        spec = repo.root / spec_folder(places, feature)
        folders.update((*_with_subfolders(spec, depth=2), spec.parent))
    runs = runs_folder(repo)
    folders.add(runs if runs.is_dir() else runs.parent)
    with suppress(HarnessError):
        folders.add(database_path(repo).parent)
    if checkout := git.find_checkout(repo.root):
        folders.add(checkout.git_dir)
    return {folder for folder in folders if os.path.isdir(folder)}


def _with_subfolders(folder: Path, depth: int) -> Iterator[Path]:
    yield folder
    _, subfolders, _ = next(os.walk(folder), ("", [], [])) if depth else ("", [], [])
    for name in set(subfolders) - _SKIPPED:
        yield from _with_subfolders(folder / name, depth - 1)
