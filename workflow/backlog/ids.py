"""New ids: in a list, one sequence for all worktrees of a clone; as files, drawn at random."""

import contextlib
import os
import random
import re
from collections.abc import Callable
from pathlib import Path

from workflow.backlog.paths import Places
from workspace import files, git, json_text
from workspace.errors import FileError
from workspace.locks import locked

LOOP_FILE_NAME = re.compile(r"([0-9]{1,15})_.*\.json")
# Six digits can be typed. Two of 20 features that are not merged yet share one 1 time in 5,000.
_RANDOM_IDS = range(100_000, 1_000_000)


def random_id(is_taken: Callable[[int], bool], seed: str | None = None) -> int:
    """With the same seed, two clones draw the same."""
    draw = random.Random(seed)
    while True:
        fresh = draw.choice(_RANDOM_IDS)
        if not is_taken(fresh):
            return fresh


def next_in_sequence(places: Places, highest_id: int) -> int:
    """An id that has never been given out. It is spent even if the caller then fails."""
    root = places.repo.root
    checkout = git.find_checkout(root)
    if checkout:
        folder, project = checkout.common_dir / "harness", root.relative_to(checkout.top).as_posix()
    else:
        folder, project = places.inside(places.cache), "."
    path = folder / "feature-ids.json"
    loops = filter(None, map(LOOP_FILE_NAME.fullmatch, files.list_names(places.loops)))
    with locked(folder / "feature-ids.lock"):
        stored = json_text.read_json(path) or {"version": 1, "last": {}}
        last = stored.get("last") if isinstance(stored, dict) else None
        if not isinstance(last, dict) or type(last.get(project, 0)) is not int:
            raise FileError(path, "is not a record of ids; delete it and try again")
        fresh: int = 1 + max(last.get(project, 0), highest_id, *(int(name[1]) for name in loops))
        last[project] = fresh
        files.write_atomic(path, json_text.pretty(stored))
    return fresh


def clone_id(root: Path, create: bool = False) -> str | None:
    """Tells this clone's `main` from a teammate's. None until it has been created."""
    checkout = git.find_checkout(root)
    if checkout is None:
        return None
    path = checkout.common_dir / "harness" / "clone-id"
    if create and not files.exists(path):
        with contextlib.suppress(FileError):  # A sandbox may keep git's folder read-only.
            files.write_atomic(path, os.urandom(4).hex())
    return git.read_line(path) or None
