"""Where a repo's memory lives. All worktrees of a repo must arrive at the same file."""

import os
import re
from pathlib import Path

from workspace import files, git, paths
from workspace.repo import Repo

_DATABASE = ".harness/memory.sqlite"


def database_path(repo: Repo) -> Path:
    """In the main checkout; in git's own folder where worktrees have no way to find one."""
    checkout = git.find_checkout(repo.root)
    if checkout is None or checkout.common_dir == checkout.top / ".git":
        return paths.confine(repo.root, _DATABASE)
    below_top = repo.root.relative_to(checkout.top)
    if main := _main_checkout(checkout.common_dir):
        return paths.confine(main, below_top / _DATABASE)
    if checkout.git_dir == checkout.common_dir and files.exists(repo.root / _DATABASE):
        return paths.confine(repo.root, _DATABASE)  # --separate-git-dir, with a memory already
    return checkout.common_dir / "harness" / below_top / "memory.sqlite"


def _main_checkout(common_dir: Path) -> Path | None:
    # Read here and not through `git config`, because status must not wait for a process.
    config = os.fsdecode(files.read_bytes(common_dir / "config") or b"")
    if re.search(r"(?mi)^\s*bare\s*=\s*true", config):
        return None
    if submodule := re.search(r'(?mi)^\s*worktree\s*=\s*"?(.+?)"?\s*$', config):
        return (common_dir / submodule[1]).resolve()
    return common_dir.parent if common_dir.name == ".git" else None
