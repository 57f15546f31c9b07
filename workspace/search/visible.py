"""Which files an agent may see: the same rule for one path and for the whole repo."""

import os
import unicodedata
from enum import Enum
from pathlib import Path

from workspace.config.model import ALWAYS_IGNORED, Config
from workspace.globs import Ignored, ignored_by
from workspace.search.walk import FileListing, files_near, is_git_ignored, walk
from workspace.secrets.names import is_let_through, is_secret_file, secret_files


class Hidden(Enum):
    """Why a file is withheld. The config's `notSecret` lifts the last two."""

    IGNORED = "ignored"
    SECRET_NAME = "secret_name"
    GIT_IGNORED = "git_ignored"


def visible_tree(root: Path, config: Config) -> FileListing:
    ignored = _ignored(config)
    paths, beyond_git_search = walk(root, ignored)
    secret = set(secret_files(paths, config.not_secret))
    if secret:
        paths = [path for path in paths if path not in secret]
    if not config.not_secret:
        return FileListing(paths, beyond_git_search)
    near = set(files_near(root, config.not_secret)).difference(paths)
    added = ignored.remove_from([path for path in near if is_let_through(path, config.not_secret)])
    unreached = None if beyond_git_search is None else beyond_git_search + added
    return FileListing(sorted(paths + added), unreached)


def hidden_by_name(config: Config, path: str, opens: str) -> set[Hidden]:
    """What the path itself says, whether or not there is such a file.

    `opens` is the path in lower case, as some system may take it: `.ENV` opens `.env` on macOS.
    """
    folded = ignored_by(*map(_folded, config.ignored), *ALWAYS_IGNORED, ".git")
    reasons = {
        Hidden.IGNORED: path in _ignored(config) or opens in folded,
        Hidden.SECRET_NAME: is_secret_file(opens) and not is_let_through(path, config.not_secret),
    }
    return {reason for reason, applies in reasons.items() if applies}


def hidden_by_git(root: Path, config: Config, resolved: str) -> bool:
    """Whether git ignores the file at a path without links, and the config leaves it at that."""
    path = _as_on_disk(root, resolved)
    is_exempt = not (root / path).is_file() or is_let_through(path, config.not_secret)
    return not is_exempt and is_git_ignored(root, path)


def _ignored(config: Config) -> Ignored:
    return ignored_by(*config.ignored, *ALWAYS_IGNORED)  # last, so that no `!` undoes them


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _as_on_disk(root: Path, path: str) -> str:
    """In the letter case that the folders list, which is the one that git goes by."""
    parts = path.split("/")
    for depth, part in enumerate(parts):
        try:
            names = os.listdir(root.joinpath(*parts[:depth]))
        except OSError:
            break
        if part not in names:
            parts[depth] = next((name for name in names if _folded(name) == _folded(part)), part)
    return "/".join(parts)
