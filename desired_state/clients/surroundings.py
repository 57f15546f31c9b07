"""Where a client runs: the repo, the user's folders and the administrator's."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import NamedTuple

from workspace import git, user_folders


class UserFolders(NamedTuple):
    """The places in a user's home from which clients find their own settings."""

    home: PurePath
    xdg_config: PurePath  # `~/.config`, which some tools use on every system
    apps: PurePath  # where desktop programs keep their settings on this system
    data: PurePath  # ours
    environment: Mapping[str, str]

    def named_by(self, variable: str, default: PurePath) -> PurePath:
        return type(default)(self.environment.get(variable) or default)


def find_user_folders() -> UserFolders:
    def variable(name: str, default: Path) -> Path:
        return Path(os.environ.get(name) or default)

    home = Path.home()
    xdg_config = variable("XDG_CONFIG_HOME", home / ".config")
    apps = {
        "darwin": home / "Library/Application Support",
        "win32": variable("APPDATA", home / "AppData/Roaming"),
    }.get(sys.platform, xdg_config)
    return UserFolders(home, xdg_config, apps, user_folders.data_folder(), os.environ)


class Surroundings(NamedTuple):
    root: Path
    start: Path  # the folder in which the client was started
    user: UserFolders

    @classmethod
    def at(cls, root: Path) -> "Surroundings":
        """Those of a client that this user starts at a repo's root."""
        return cls(root, root, find_user_folders())

    @property
    def top(self) -> Path:
        checkout = git.find_checkout(self.root)
        return checkout.top if checkout else self.root

    @property
    def project_folders(self) -> list[Path]:
        """From the top of the checkout down to `start`."""
        top = self.top
        return [
            each for each in (*self.start.parents[::-1], self.start) if each.is_relative_to(top)
        ]

    def user_folder(self, variable: str, name: str) -> Path:
        return Path(self.user.named_by(variable, self.user.home / name))


def system_folder(linux: str, macos: str | None, variable: str, windows: str = "") -> Path:
    """Where an administrator puts a client's settings. `variable` names the parent on Windows."""
    if sys.platform == "win32":
        return Path(os.environ.get(variable, "C:/"), windows or macos or linux)
    if sys.platform == "darwin" and macos:
        return Path("/Library/Application Support", macos)
    return Path("/etc", linux)
