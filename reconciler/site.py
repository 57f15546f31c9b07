"""The two places that harness reconciles: a repo, and a user's home."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from resources.storage import GIT_CONFIG_PATH
from workspace import backups, files, locks, paths, user_folders
from workspace.errors import FileError
from workspace.repo import Repo


class Target(Protocol):
    root: Path
    own_folder: Path  # holds the inventory

    def resolve(self, path: str) -> str:
        """The name, as plans show it, of the file that `path` really leads to."""

    def locate(self, resolved: str) -> Path: ...

    def lock(self) -> AbstractContextManager[None]: ...

    def back_up(self, relative: str, data: bytes, mode: int) -> str:
        """Keep `data` under that name among the site's backups. Returns its path, to show."""


class RepoSite(Target):
    def __init__(self, repo: Repo) -> None:
        self.repo, self.root, self.own_folder = repo, repo.root, repo.harness_dir

    def resolve(self, path: str) -> str:
        if path == GIT_CONFIG_PATH:
            return path  # Only git itself edits it.
        resolved = paths.display(self.root, paths.confine(self.root, path))
        if ".git" in resolved.lower().split("/"):
            raise FileError(path, "leads into git's own folder")
        return resolved

    def locate(self, resolved: str) -> Path:
        return self.root / resolved

    def lock(self) -> AbstractContextManager[None]:
        return self.repo.lock()

    def back_up(self, relative: str, data: bytes, mode: int) -> str:
        return self.repo.display(backups.save(self.repo, relative, data, mode))


class UserSite(Target):
    """Links may lead anywhere here, as they do under dotfile managers."""

    def __init__(self) -> None:
        self.root, self.own_folder = Path.home().resolve(), user_folders.data_folder()

    def resolve(self, path: str) -> str:
        real = Path(os.path.realpath(self.locate(path)))
        inside = real.is_relative_to(self.root)
        return f"~/{paths.display(self.root, real)}" if inside else real.as_posix()

    def locate(self, resolved: str) -> Path:
        return self.root / resolved.removeprefix("~/")

    def lock(self) -> AbstractContextManager[None]:
        return locks.locked(self.own_folder / "locks/user.lock")

    def back_up(self, relative: str, data: bytes, mode: int) -> str:
        backup = files.make_local_folder(self.own_folder / "backups") / relative
        files.write_atomic(backup, data, mode=mode)
        return self.resolve(str(backup))


def inventory_path(site: Target) -> str:
    return site.resolve(str(site.own_folder / "inventory.json"))
