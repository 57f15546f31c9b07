"""Keep what a person wrote before harness replaces it, where `git clean` leaves it alone."""

import contextlib
import re
import shutil
from pathlib import Path

from workspace import clock, files, git, paths
from workspace.errors import FileError
from workspace.repo import Repo

_NAME = "backups"
_ONE_RUN = r"(?:merge-)?\d{4}-\d\d-\d\dT[\d-]+Z"


def moment() -> str:
    """The present time, as the name of one run's backups."""
    return re.sub(r"[:.]", "-", clock.timestamp())


def save(repo: Repo, relative: str, data: bytes, mode: int | None = None) -> Path:
    """In git's folder. Without one, or where a sandbox makes it read-only, in `.harness/`."""
    lasting = _in_git_folder(repo)
    if lasting:
        with contextlib.suppress(FileError):
            files.write_atomic(lasting / relative, data, mode=mode)
            return lasting / relative
    backup = files.make_local_folder(_in_working_tree(repo)) / relative
    files.write_atomic(backup, data, mode=mode)
    return backup


def carry_over(repo: Repo) -> None:
    """Move the backups in `.harness/`, where harness 2 kept them all, to git's folder."""
    lasting = _in_git_folder(repo)
    if lasting is None:
        return
    with contextlib.suppress(FileError, OSError):  # They stay until git's folder can be written.
        former = _in_working_tree(repo)
        for run in _runs_in(former):
            lasting.mkdir(parents=True, exist_ok=True)
            shutil.move(run, lasting)
        if files.list_names(former) == [".gitignore"]:
            shutil.rmtree(former)


def runs_in_git_folder(repo: Repo) -> list[Path]:
    """The folder of each run's backups. A linked worktree has none: it only shares them."""
    checkout, lasting = git.find_checkout(repo.root), _in_git_folder(repo)
    is_main = checkout is not None and checkout.git_dir == checkout.common_dir
    return _runs_in(lasting) if lasting and is_main else []


def _runs_in(folder: Path) -> list[Path]:
    return [folder / name for name in files.list_names(folder) if re.fullmatch(_ONE_RUN, name)]


def _in_git_folder(repo: Repo) -> Path | None:
    checkout = git.find_checkout(repo.root)
    return checkout and checkout.folder_for(repo.root) / _NAME


def _in_working_tree(repo: Repo) -> Path:
    return paths.confine(repo.root, repo.harness_dir / _NAME)
