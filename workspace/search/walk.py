"""The files of a repo: those that neither git nor the config's `ignored` hides.

Git says what it ignores. Where it cannot, the `.gitignore` files are read here.
"""

import contextlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from workspace import git
from workspace.config.model import ALWAYS_IGNORED
from workspace.globs import Ignored, expand_braces
from workspace.roots import is_git_top

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Git need not even enter these.
SKIPPED_FOLDERS = tuple(pattern.removesuffix("/**") for pattern in ALWAYS_IGNORED)

# Each folder's `.gitignore` under that folder's path, the nearest first.
_Rules = list[tuple[str, "GitIgnoreSpec"]]


class FileListing(NamedTuple):
    """Sorted paths. Git's index may name links and deleted files: check with `plain_files`."""

    paths: list[str]
    # Where git made the list: those that its own search of untracked files would not reach.
    beyond_git_search: list[str] | None


def walk(root: Path, ignored: Ignored) -> FileListing:
    paths, beyond_git_search = _ask_git(root) or FileListing(_walk_folders(root, ignored), None)
    return FileListing(ignored.remove_from(sorted(paths)), beyond_git_search)


def is_git_ignored(root: Path, path: str) -> bool:
    """Whether git's rules keep an existing file out of `walk`. No link may lie on its way."""
    parts = path.split("/")
    folders = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
    nested = next((folder for folder in folders if is_git_top(root / folder)), None)
    if nested:
        inner = path.removeprefix(f"{nested}/")
        return is_git_ignored(root, nested) or is_git_ignored(root / nested, inner)
    if git.visible_files(root, f":(literal){path}"):
        return False
    if _git_has_a_say(root):
        return True
    rules = _first_rules(root)
    for depth in range(len(parts)):
        folder = "".join(f"{part}/" for part in parts[:depth])
        if folder and _git_would_ignore(folder, rules):
            return True
        rules = _with_gitignore(root, folder, rules)
    return _git_would_ignore(path + "/" * (root / path).is_dir(), rules)


def files_near(root: Path, patterns: Iterable[str]) -> Iterator[str]:
    """Every file, ignored or not, in the folders in which `.gitignore`-like patterns can match."""
    starts = set()
    for pattern in (line for each in patterns for line in expand_braces(each)):
        parts = pattern.removeprefix("./").rstrip("/").split("/")
        plain = takewhile(lambda part: not re.search(r"[*?[\\]|^\.\.$", part), parts)
        if not pattern.startswith("!"):
            starts.add("/".join(plain).lstrip("/") if parts[1:] else "")
    for start in starts:
        if (root / start).is_file():
            yield start
        for folder, subfolders, names in os.walk(root / start):
            subfolders[:] = [name for name in subfolders if name not in (".git", "node_modules")]
            below = Path(folder).relative_to(root)
            yield from ((below / name).as_posix() for name in names)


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


def _git_has_a_say(root: Path) -> bool:
    """False outside git, where git fails, and in a folder that an enclosing repo ignores whole."""
    is_top = is_git_top(root)
    return bool(git.visible_files(root) or (is_top and git.ignored_below(root)))


def _ask_git(root: Path) -> FileListing | None:
    paths = git.visible_files(root, skipping=[f"/{folder}/" for folder in SKIPPED_FOLDERS])
    if not paths and not _git_has_a_say(root):
        return None
    unreached = git.tracked_though_ignored(root)
    # Git names a nested checkout with a final slash, and a submodule as if it were a file.
    nested = [path[:-1] for path in paths if path[-1] == "/"] + _submodules(root)
    for folder in nested:
        inner = _in_nested_checkout(root, folder) or []
        paths += inner
        unreached += inner
    # A file in conflict is listed once per stage.
    return FileListing(list(dict.fromkeys(paths)), unreached)


def _in_nested_checkout(root: Path, folder: str) -> list[str] | None:
    place = root / folder
    is_checkout = is_git_top(place) and os.path.realpath(place) == str(place)
    tree = _ask_git(place) if is_checkout else None
    return None if tree is None else [f"{folder}/{path}" for path in tree.paths]


def _submodules(root: Path) -> list[str]:
    if not (root / ".gitmodules").is_file():
        return []
    return [path for path, mode in git.tracked_modes(root).items() if mode == git.SUBMODULE_MODE]


def _walk_folders(root: Path, ignored: Ignored) -> list[str]:
    paths: list[str] = []
    waiting = [("", _first_rules(root))]
    while waiting:
        folder, rules = waiting.pop()
        inner = _in_nested_checkout(root, folder[:-1]) if folder else None
        if inner is not None:
            paths += inner
            continue
        with contextlib.suppress(OSError), os.scandir(f"{root}/{folder}") as entries:
            rules = _with_gitignore(root, folder, rules)
            for entry in entries:
                path = folder + entry.name
                if entry.is_file(follow_symlinks=False):
                    if not (rules and _git_would_ignore(path, rules)):
                        paths.append(path)
                elif entry.is_dir(follow_symlinks=False):
                    is_skipped = entry.name == ".git" or path in SKIPPED_FOLDERS
                    is_hidden = is_skipped or f"{path}/" in ignored
                    if not (is_hidden or _git_would_ignore(f"{path}/", rules)):
                        waiting.append((f"{path}/", rules))
    return paths


def _first_rules(root: Path) -> _Rules:
    """For a checkout in which git does not run, such as one that another user owns."""
    exclude = root / ".git" / "info" / "exclude"
    return [("", _read_gitignore(exclude))] if exclude.is_file() else []


def _with_gitignore(root: Path, folder: str, rules: _Rules) -> _Rules:
    file = root / folder / ".gitignore"
    return [(folder, _read_gitignore(file)), *rules] if _is_regular(str(file)) else rules


def _read_gitignore(path: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in path.read_text("utf-8-sig", "replace").splitlines():
        with contextlib.suppress(ValueError, re.error):  # Git passes over a bad line too.
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return GitIgnoreSpec(patterns, backend="simple")


def _git_would_ignore(path: str, rules: _Rules) -> bool:
    """The nearest `.gitignore` that has a word on the path decides."""
    verdicts = (spec.check_file(path.removeprefix(folder)).include for folder, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
