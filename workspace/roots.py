"""Which folder is a repo's root. The paths that start early use this, so it imports only `os`."""

import os

CONFIG_NAME = "harness.config.json"


def is_git_top(folder: str | os.PathLike[str]) -> bool:
    """An empty `.git` makes no repo. Sandboxes leave them behind, as mount points."""
    marker = os.path.join(folder, ".git")
    if os.path.isfile(marker):  # as in a linked worktree or a submodule
        return os.path.getsize(marker) > 0
    return os.path.lexists(os.path.join(marker, "HEAD"))


def enclosing(folder: str) -> str | None:
    """The nearest folder from `folder` up that has a config, or is the top of a git checkout."""
    while not (os.path.exists(os.path.join(folder, CONFIG_NAME)) or is_git_top(folder)):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder
