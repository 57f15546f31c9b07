"""Paths that must stay inside a root."""

import os
from pathlib import Path

from workspace.errors import FileError


def confine(root: Path, relative: str | Path) -> Path:
    """Where `relative` really leads, links followed. `root` must be resolved already."""
    try:
        resolved = os.path.realpath(os.path.join(root, relative))
    except ValueError as error:
        raise FileError(ascii(str(relative)), "is not a valid path") from error
    if _below(root, resolved) is None:
        raise FileError(relative, "leads outside the repo; use a path or a link that stays in it")
    return Path(resolved)


def display(root: Path, path: Path) -> str:
    """Relative with forward slashes inside `root`, else absolute."""
    below = _below(root, str(path))
    return str(path) if below is None else below.replace(os.sep, "/") or "."


def _below(root: Path, path: str) -> str | None:
    """As `Path.relative_to`, which is too slow to ask for every file of a plan."""
    folder = os.path.join(root, "")
    is_inside = os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(folder))
    return path[len(folder) :] if is_inside else None
