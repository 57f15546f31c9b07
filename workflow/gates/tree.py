"""The content of the working tree, file by file. Git only lists the files; nothing is staged.

Files are hashed as they are on disk, so no commit, filter or index flag changes the result.
"""

import contextlib
import hashlib
import json
import os
import stat
import time
from pathlib import Path
from typing import Any, NamedTuple

from workflow.backlog.paths import Places
from workflow.gates.spec import is_spec_file
from workspace import files, git, stamps
from workspace.errors import HarnessError


class TreeContent(NamedTuple):
    hashes: dict[str, str]  # by path
    tracked: set[str]

    def digest(self, generated: dict[str, str]) -> str:
        """Leaves out each file that is still as a testing command wrote it."""
        lines = [f"{p}\0{h}\0" for p, h in sorted(self.hashes.items()) if generated.get(p) != h]
        return f"sha256:{hashlib.sha256(os.fsencode(''.join(lines))).hexdigest()}"


def read_tree(places: Places, remember: bool = False) -> TreeContent:
    """`remember` keeps the hashes by file stamp, so that the next read opens only what changed."""
    root, cache_path = places.repo.root, places.cache / "file-hashes.json"
    # State is never content, and these two folders grow with the backlog.
    left_out = [f":(exclude){places.repo.display(f)}" for f in (places.features, places.loops)]
    listed = _listed_by_git(root, git.find_checkout(root), ".", *left_out) or _walked(root)
    known, now = _read_cache(cache_path), time.time_ns()
    state = state_paths(places)
    hashes, cache = {}, {}
    for path in listed:
        if not is_content(path, state):
            continue
        try:
            status = os.lstat(f"{root}/{path}")
        except OSError:
            continue  # Tracked, but deleted.
        numbers = stamps.of_status(status)
        stamp = "{},{},{},{} ".format(*numbers)
        entry = known.get(path)
        if not isinstance(entry, str) or not entry.startswith(stamp):
            entry = stamp + _hash(f"{root}/{path}", status)
        if entry != stamp:
            hashes[path] = entry[len(stamp) :]
        if stamps.SEES_EVERY_WRITE and not stamps.is_young(numbers, now):
            cache[path] = entry
    if remember and cache != known:
        files.make_local_folder(places.inside(places.cache))
        places.write(cache_path, json.dumps({"version": 1, "files": cache}))
    return TreeContent(hashes, {path for path, tracked in listed.items() if tracked})


def _read_cache(path: Path) -> dict[str, Any]:
    with contextlib.suppress(HarnessError, ValueError, LookupError, TypeError, RecursionError):
        return dict(json.loads(files.read_bytes(path) or b"")["files"])
    return {}


def state_paths(places: Places) -> tuple[str, ...]:
    own = (places.repo.harness_dir, places.backlog, places.history, places.progress, places.inbox)
    return tuple(f"{places.repo.display(path)}/" for path in own)


def is_content(path: str, state: tuple[str, ...]) -> bool:
    """Whether a change to this file can void a receipt."""
    temporary = path.endswith(files.TEMPORARY_SUFFIX)
    return not (f"{path}/".startswith(state) or is_spec_file(path) or temporary)


def _hash(path: str, status: os.stat_result) -> str:
    """Empty for what has no content, such as a folder or a socket."""
    try:
        if stat.S_ISLNK(status.st_mode):
            return "l" + hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()[:32]
        if not stat.S_ISREG(status.st_mode):
            return ""
        with open(path, "rb", buffering=0) as file:
            digest = hashlib.sha256()
            for chunk in iter(lambda: file.read(min(status.st_size + 1, 1 << 20)), b""):
                digest.update(chunk)
    except OSError:
        return f"unreadable:{status.st_size}:{status.st_mtime_ns}"
    return ("x" if status.st_mode & stat.S_IXUSR else "f") + digest.hexdigest()[:32]


def _listed_by_git(folder: Path, checkout: git.Checkout | None, *pathspecs: str) -> dict[str, bool]:
    """Path to whether git tracks it. Empty outside git, and in a folder that git ignores whole.

    Raises where git fails: a walk would miss the tracked files that `.gitignore` matches.
    """
    if checkout is None:
        return {}
    listed: dict[str, bool] = {}
    for path, tracked, is_checkout in git.describe_files(folder, *pathspecs):
        if is_checkout:
            listed |= _nested(folder, path, checkout)
        else:
            listed[path] = tracked
    return listed


def _nested(folder: Path, path: str, outer: git.Checkout) -> dict[str, bool]:
    """A submodule's files count. Those of another worktree are another agent's work."""
    inner = git.find_checkout(folder / path)
    if inner is None or inner.common_dir == outer.common_dir or (folder / path).is_symlink():
        return {}
    listed = _listed_by_git(folder / path, inner)
    return {f"{path}/{name}": tracked for name, tracked in listed.items()}


def _walked(root: Path) -> dict[str, bool]:
    from workspace.globs import ignored_by
    from workspace.search.walk import walk

    return dict.fromkeys(walk(root, ignored_by()).paths, False)
