"""Making, changing and removing a linked worktree. No hook of the repo runs here.

`top` is the worktree's own folder, and paths are relative to it.
"""

import os
import shutil
import threading
from collections.abc import Collection
from pathlib import Path

from workspace.git.branching import GIT_SECONDS
from workspace.git.checkouts import Checkout, find_checkout, is_merging
from workspace.git.command import GitError, as_input, decode, fields, output, require, run

_QUIET = ("-c", f"core.hooksPath={os.devnull}", "-c", "gc.auto=0", "-c", "submodule.recurse=false")
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
_registry = threading.Lock()  # git's list of worktrees does not bear two writers


def _git(top: Path, *args: str, stdin: bytes = b"") -> bytes:
    """The ceiling keeps git out of a repo that happens to lie around a broken worktree."""
    env = {"GIT_LITERAL_PATHSPECS": "1", "GIT_CEILING_DIRECTORIES": str(top.parent)}
    return require(top, *_QUIET, *args, stdin=stdin, env=env, timeout=GIT_SECONDS)


def add(main: Checkout, top: Path, commit: str) -> None:
    """Check `commit` out on no branch, also where git still lists a worktree that was there."""
    with _registry:
        options = ("--quiet", "--force", "--force", "--detach", "--no-checkout")
        _git(main.top, "worktree", "add", *options, str(top), commit)
    made, keys = find_checkout(top), main.common_dir / "git-crypt"
    if made and keys.is_dir():  # git-crypt looks for its keys in each worktree's own git folder.
        shutil.copytree(keys, made.git_dir / keys.name, dirs_exist_ok=True)
    discard_edits(top)


def remove(main: Checkout, top: Path) -> None:
    """With all that is in it."""
    shutil.rmtree(top, ignore_errors=True)
    with _registry:
        run(main.top, "worktree", "remove", "--force", "--force", str(top), timeout=GIT_SECONDS)


def fill_submodules(top: Path, main_top: Path) -> None:
    """At any depth. Each comes from the main checkout's copy, and else from its own address."""
    if not (top / ".gitmodules").is_file():
        return
    asked = ("config", "--file", ".gitmodules", "--null", "--get-regexp", r"^submodule\..*\.path$")
    for key, _, path in (row.partition("\n") for row in fields(output(top, *asked))):
        if not _git(top, "ls-files", "--", path):
            continue
        section = key.removesuffix(".path")
        local = ("-c", f"{section}.url={main_top / path}", "-c", f"{section}.active=true")
        update = ("submodule", "update", "--quiet", "--checkout")
        try:
            if not (main_top / path / ".git").exists():
                raise GitError(f"{path} is not checked out")
            _git(top, *local, "-c", "protocol.file.allow=always", *update, "--", path)
        except GitError:
            _git(top, "submodule", "sync", "--quiet", "--", path)
            _git(top, *update, "--init", "--", path)
        fill_submodules(top / path, main_top / path)


def ignored_files_matching(top: Path, patterns: Path) -> list[str]:
    """The untracked files that a file of `.gitignore` patterns names."""
    return fields(_git(top, "ls-files", "-z", "--others", "--ignored", "-X", str(patterns)))


def head_of(top: Path) -> tuple[str, str]:
    """The commit, and the full name of the branch or else `HEAD`."""
    commit, ref = decode(_git(top, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")).split()
    return commit, ref


def attach(top: Path, ref: str) -> None:
    """Put HEAD on a branch, and leave the files and the index as they are."""
    _git(top, "symbolic-ref", "HEAD", ref)


def detach(top: Path, commit: str) -> None:
    """Put HEAD on a commit, and leave the files and the index as they are."""
    _git(top, "update-ref", "--no-deref", "HEAD", commit)


def follow(top: Path, commit: str) -> None:
    """Bring the index and the files to `commit`. Edits of other files stay. Raises on a clash."""
    run(top, "update-index", "-q", "--refresh")
    _git(top, "read-tree", "-m", "-u", commit)


def discard_edits(top: Path) -> None:
    """Of tracked files. It also ends a merge."""
    _git(top, "reset", "--quiet", "--hard")


def start_merge(top: Path, commit: str) -> None:
    """Leave the merge uncommitted, with its conflicts. Raises where git would not start it."""
    options = ("--quiet", "--no-commit", "--no-ff", "--no-verify-signatures", "--no-autostash")
    try:
        _git(top, "-c", "rerere.enabled=false", "merge", *options, commit)
    except GitError:
        if not is_merging(top):
            raise


def forget_merge(top: Path) -> None:
    """Leave the files and the index as they are."""
    _git(top, "merge", "--quit")


def unstaged_files(top: Path) -> dict[str, bool]:
    """Path to whether git tracks it. A repo that lies inside is one entry, ending in `/`."""
    options = ("-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    rows = fields(_git(top, "status", "--porcelain", *options))
    return {row[3:]: row[1] != "?" for row in rows if row[1] != " "}


def stage_files(top: Path, paths: Collection[str]) -> None:
    if paths:
        _git(top, "add", "--all", "--force", *_FROM_STDIN, stdin=as_input(paths))


def staged_tree(top: Path) -> str:
    return decode(_git(top, "write-tree")).strip()


def staged_since(top: Path, old: str, *, kinds: str = "") -> list[str]:
    """The paths in which the index differs from a commit or a tree. `kinds` is a diff filter."""
    options = ("--cached", "--name-only", "--no-renames", "-z", "--ignore-submodules=none")
    only = [f"--diff-filter={kinds}"] if kinds else []
    return fields(_git(top, "diff-index", *options, *only, old, "--"))


def restore(top: Path, source: str, paths: Collection[str], *, on_disk: bool = True) -> None:
    """Make staged paths as they are in a commit or a tree, or absent."""
    if paths:
        where = ("--staged", "--worktree") if on_disk else ("--staged",)
        _git(top, "restore", f"--source={source}", *where, *_FROM_STDIN, stdin=as_input(paths))


def has_unpushed_head(top: Path) -> bool:
    return bool(output(top, "rev-list", "-1", "HEAD", "--not", "--remotes", "--tags"))
