"""Where a repo's memory lives. All worktrees of a repo must arrive at the same file."""

import re
from pathlib import Path

from workspace import files, git, paths
from workspace.git.command import decode
from workspace.repo import Repo

_NAME = "memory.sqlite"
_IN_WORKING_TREE = f".harness/{_NAME}"


def database_path(repo: Repo) -> Path:
    """In git's own folder, which `git clean` leaves alone and a client's sandbox can read."""
    checkout = git.find_checkout(repo.root)
    if checkout is None:
        return paths.confine(repo.root, _IN_WORKING_TREE)
    return checkout.folder_for(repo.root) / _NAME


def files_in_git_folder(repo: Repo) -> list[Path]:
    """The database first, then its side files. A linked worktree has none: it only shares them."""
    checkout = git.find_checkout(repo.root)
    if checkout is None or checkout.git_dir != checkout.common_dir:
        return []
    folder = database_path(repo).parent
    return [folder / name for name in files.list_names(folder) if name.startswith(_NAME)]


def former_paths(repo: Repo) -> list[Path]:
    """Where a memory was kept before the repo had git, by harness 2, and by arufheim-harness."""
    checkout = git.find_checkout(repo.root)
    if checkout is None:
        return []
    own = paths.confine(repo.root, _IN_WORKING_TREE)
    main = None if checkout.git_dir == checkout.common_dir else _main_checkout(checkout.common_dir)
    if main is None:
        return [own]
    return [paths.confine(main, repo.root.relative_to(checkout.top) / _IN_WORKING_TREE), own]


def _main_checkout(common_dir: Path) -> Path | None:
    # Read here and not through `git config`, because status must not wait for a process.
    config = decode(files.read_bytes(common_dir / "config"))
    if re.search(r"(?mi)^\s*bare\s*=\s*true", config):
        return None
    submodule = re.search(r'(?mi)^\s*worktree\s*=\s*"?(.+?)"?\s*$', config)
    if submodule:
        return (common_dir / submodule[1]).resolve()
    return common_dir.parent if common_dir.name == ".git" else None
