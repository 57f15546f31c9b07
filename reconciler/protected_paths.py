"""The files that an agent may not write. A path counts as named and as resolved."""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from desired_state.clients.registry import settings_paths
from reconciler.protection import STATE, why_protected
from reconciler.protection import path_key as path_key
from workflow.backlog.paths import FEATURES_NAME, LIST_NAMES
from workspace import git, paths
from workspace.config.load import CONFIG_NAME
from workspace.errors import FileError
from workspace.freshness import depends_on
from workspace.repo import Repo

if TYPE_CHECKING:
    from reconciler.protection import Protection

# Clients read these in whatever folder they are started, so they are guarded at every depth.
_CLIENT_FILES = settings_paths()
_CLIENT_FILE = "|".join(f"/{re.escape(name)}/".replace(r"\*", "[^/]*") for name in _CLIENT_FILES)
WORKFLOW_FILES = (*LIST_NAMES, FEATURES_NAME, "progress", "inbox", "metrics/loops")

_GIT = "belongs to git; use git's own commands"
_CONFIG = "is the config of harness; ask the person to change it (`harness config set`)"
_CLIENT = "is a binding or a client's settings; ask the person to change it"
_NAMES = [(r"/\.git/", _GIT), (f"/{re.escape(CONFIG_NAME)}/", _CONFIG), (_CLIENT_FILE, _CLIENT)]


def writable(repo: Repo, name: str) -> Path:
    path = inside(repo, name)
    if os.path.islink(repo.root / name):
        raise FileError(name, f"is a link; write to {repo.display(path)} instead")
    reason = why_protected(protection_of(repo), spellings(repo, name, path), path)
    if reason:
        raise FileError(name, f"is protected: it {reason}")
    return path


def inside(repo: Repo, name: str) -> Path:
    if PureWindowsPath(name).anchor:
        raise FileError(name, "must be relative to the repo's root")
    return paths.confine(repo.root, name)


def spellings(repo: Repo, name: str, resolved: Path) -> list[str]:
    return [Path(os.path.normpath(name)).as_posix(), repo.display(resolved)]


def protection_of(repo: Repo) -> "Protection":
    """What is guarded in this checkout, with its links as they lead now."""
    root, state = repo.root, repo.state_dir
    checkout = git.find_checkout(root)
    git_folders = [checkout.git_dir, checkout.common_dir] if checkout else []
    state_paths = [root / name for name in LIST_NAMES] + [state / name for name in LIST_NAMES]
    places = {
        _CONFIG: [repo.config_path, root / CONFIG_NAME],
        _CLIENT: [root / name for name in _CLIENT_FILES],
        STATE: [repo.harness_dir, *repo.harness_dir.glob("*"), *state_paths],
        # The worktrees of a bare repo often lie inside its git folder.
        _GIT: [folder for folder in git_folders if folder.is_relative_to(root)],
    }
    for path in places[_CLIENT]:
        depends_on(path)
    return {
        "names": _NAMES,
        "shared": [(resolved_key(state / folder), folder) for folder in ("progress", "inbox")],
        "places": [(resolved_key(path), why) for why, each in places.items() for path in each],
    }


def resolved_key(path: Path) -> str:
    return path_key(os.path.realpath(path))
