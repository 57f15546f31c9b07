"""The files of a repo: those that neither `.gitignore` nor the config's `ignored` hides."""

import contextlib
import os
import re
import stat
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from workspace import git
from workspace.config.model import ALWAYS_IGNORED
from workspace.search.globs import Ignored

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Git need not even enter these.
SKIPPED_FOLDERS = tuple(pattern.removesuffix("/**") for pattern in ALWAYS_IGNORED)


class Tree(NamedTuple):
    """Sorted paths. Git's index may name links and deleted files: check with `plain_files`."""

    paths: list[str]
    # Where git made the list: those that its own search of untracked files would not reach.
    beyond_git_search: list[str] | None
    # Where a walk made it: the folders that it left out.
    pruned: list[str]


def walk(root: Path, ignored: Ignored) -> Tree:
    listed = _ask_git(root)
    if listed:
        return Tree(ignored.remove_from(sorted(listed[0])), listed[1], [])
    paths, pruned = _walk_folders(root, ignored)
    return Tree(ignored.remove_from(sorted(paths)), None, pruned)


def plain_files(root: Path, paths: list[str]) -> list[str]:
    """Those that are regular files with no link on the way to them."""
    folders = {path.rpartition("/")[0] for path in paths}
    direct = {name for name in folders if os.path.realpath(root / name) == str(root / name)}
    return [p for p in paths if p.rpartition("/")[0] in direct and _is_regular(f"{root}/{p}")]


def _is_regular(path: str) -> bool:
    try:
        return stat.S_ISREG(os.lstat(path).st_mode)
    except OSError:
        return False


def _ask_git(root: Path) -> tuple[list[str], list[str]] | None:
    """None outside git, and in a folder that an enclosing repo ignores whole."""
    paths = git.visible_files(root, skipping=[f"/{folder}/" for folder in SKIPPED_FOLDERS])
    if not paths:
        return None
    unreached = git.tracked_though_ignored(root)
    # Git names a nested checkout with a final slash, and a submodule as if it were a file.
    nested = [path[:-1] for path in paths if path[-1] == "/"] + _submodules(root)
    for folder in nested:
        if (
            os.path.realpath(root / folder) == str(root / folder)
            and (root / folder / ".git").exists()
        ):
            inner = [f"{folder}/{path}" for path in (_ask_git(root / folder) or ([], []))[0]]
            paths += inner
            unreached += inner
    return list(dict.fromkeys(paths)), unreached  # A file in conflict is listed once per stage.


def _submodules(root: Path) -> list[str]:
    if not (root / ".gitmodules").is_file():
        return []
    return [path for path, mode in git.tracked_modes(root).items() if mode == git.SUBMODULE_MODE]


def _walk_folders(root: Path, ignored: Ignored) -> tuple[list[str], list[str]]:
    paths, pruned = [], []
    waiting: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [("", [])]
    while waiting:
        folder, rules = waiting.pop()
        with contextlib.suppress(OSError), os.scandir(f"{root}/{folder}") as scan:
            entries = {entry.name: entry for entry in scan}
            if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
                rules = [(folder, _read_gitignore(root / folder / ".gitignore")), *rules]
            for name, entry in entries.items():
                path = folder + name
                if entry.is_file(follow_symlinks=False):
                    if not (rules and _git_would_ignore(path, rules)):
                        paths.append(path)
                elif entry.is_dir(follow_symlinks=False):
                    hidden = name == ".git" or path in SKIPPED_FOLDERS or f"{path}/" in ignored
                    if hidden or _git_would_ignore(f"{path}/", rules):
                        pruned.append(path)
                    else:
                        waiting.append((f"{path}/", rules))
    return paths, pruned


def _read_gitignore(path: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in path.read_text("utf-8-sig", "replace").splitlines():
        with contextlib.suppress(ValueError, re.error):  # Git passes over a bad line too.
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return GitIgnoreSpec(patterns, backend="simple")


def _git_would_ignore(path: str, rules: "list[tuple[str, GitIgnoreSpec]]") -> bool:
    """The nearest `.gitignore` that has a word on the path decides."""
    verdicts = (spec.check_file(path.removeprefix(folder)).include for folder, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
