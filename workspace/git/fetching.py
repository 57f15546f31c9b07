"""Read one commit of another repo, within limits of time and size."""

import io
from collections.abc import Iterable
from pathlib import Path

from workspace import processes
from workspace.git.command import GitError, run


def fetch_commit(store: Path, remote: str, ref: str, seconds: float) -> None:
    """Bring it into `store` as `FETCH_HEAD`, with no history. Raises, with git's first line."""
    quiet = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")
    options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules")
    result = run(store, *quiet, "fetch", *options, "--", remote, ref, timeout=seconds)
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(said.removeprefix("fatal: "))


def tree_listing(store: Path, tree: str, paths: Iterable[str], most_bytes: int) -> bytes | None:
    """The rows of `ls-tree -r -l -z`, or None where they reach `most_bytes`. Raises.

    A few objects can stand for billions of files, so only that much is read.
    """
    words = ["git", "ls-tree", "-r", "-l", "-z", tree, "--", *paths]
    with processes.start(words, store, own_group=False) as process:
        assert isinstance(process.stdout, io.RawIOBase)
        reader = io.BufferedReader(process.stdout)
        listing = reader.read(most_bytes)
        if len(listing) == most_bytes:
            process.kill()
            return None
        if process.wait():
            raise GitError("`git ls-tree` failed")
    return listing
