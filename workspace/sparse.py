"""Files that git tracks and a sparse checkout leaves out. Making one would replace git's copy."""

from collections.abc import Iterable
from pathlib import Path

from workspace import files, git
from workspace.errors import FileError


def left_out(root: Path, paths: Iterable[str]) -> set[str]:
    """The absent, tracked files at or below `paths`. Only a sparse checkout starts a process."""
    checkout = git.find_checkout(root)
    if not (checkout and files.exists(checkout.git_dir / "info/sparse-checkout")):
        return set()
    skipped = git.outside_sparse_checkout(root, paths)
    return {path for path in skipped if not files.exists(root / path)}


def require_state(root: Path) -> None:
    """Raises `FileError` where harness's own folder is left out, whole or in part."""
    if left_out(root, [".harness"]):
        raise FileError(
            root / ".harness",
            "is left out by this sparse checkout, and harness would replace the tracked state. "
            "Run `git sparse-checkout add .harness`",
        )
