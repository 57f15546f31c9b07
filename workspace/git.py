"""What harness asks of git. Where git's own files answer, no process is started."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from workspace import files
from workspace.errors import HarnessError
from workspace.freshness import depends_on


class GitError(HarnessError):
    """Git is missing or refused. The message has its own words."""


class Checkout(NamedTuple):
    top: Path
    git_dir: Path
    common_dir: Path  # shared by all worktrees


def run(
    root: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str | None] | None = None,
    timeout: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Git's whole output. Never raises: without git the exit code is 127, past `timeout` 124.

    Give a `timeout` to what uses the network. Git then has no terminal to ask for a password on.
    """
    from workspace import processes

    try:
        process = processes.start(
            ["git", *args],
            root,
            env={"GIT_OPTIONAL_LOCKS": "0", **(env or {})},
            stdin=subprocess.PIPE,
            own_group=timeout is not None,
        )
    except processes.StartError as error:
        return subprocess.CompletedProcess(args, 127, b"", str(error).encode())
    with process:
        try:
            out, err = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(args, 124, b"", b"No answer in time.")
        finally:
            if timeout is not None:
                processes.end_group(process)
            process.terminate()  # Does nothing once it has ended.
    return subprocess.CompletedProcess(args, process.returncode, out, err)


def require(
    root: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str | None] | None = None,
    timeout: float | None = None,
) -> bytes:
    """What git printed. Raises `GitError` where it failed."""
    result = run(root, *args, stdin=stdin, env=env, timeout=timeout)
    if result.returncode:
        said = " ".join(result.stderr.decode(errors="replace").split()).removeprefix("fatal: ")
        raise GitError(f"`git {args[0]}` failed: {said or f'exit code {result.returncode}'}")
    return result.stdout


def output(root: Path, *args: str) -> bytes | None:
    """What git printed, or None where it failed."""
    result = run(root, *args)
    return result.stdout if result.returncode == 0 else None


def read_line(path: Path) -> str:
    """One of git's one-line files; empty where it is absent."""
    return os.fsdecode(files.read_bytes(path) or b"").strip()


def find_checkout(root: Path) -> Checkout | None:
    """The git checkout that holds `root`. In a linked worktree `.git` is a file."""
    for top in (root, *root.parents):
        git_dir = top / ".git"
        if git_dir.is_file():
            git_dir = (top / read_line(git_dir).removeprefix("gitdir: ")).resolve()
        if (git_dir / "HEAD").is_file():
            shared = git_dir / "commondir"
            common_dir = (git_dir / read_line(shared)).resolve() if shared.is_file() else git_dir
            return Checkout(top, git_dir, common_dir)
    depends_on(root / ".git")
    return None


def ignored(root: Path, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that git ignores and does not track."""
    depends_on(root / ".gitignore")
    asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
    answer = run(root, "check-ignore", "-z", "--stdin", stdin=asked).stdout if asked else b""
    return {os.fsdecode(path) for path in answer.split(b"\0") if path}


def conflict_stages(
    root: Path, path: str
) -> tuple[bytes | None, bytes | None, bytes | None] | None:
    """Base, ours and theirs of a file on which a merge has stopped, else None."""
    if not output(root, "ls-files", "--unmerged", "--", path):
        return None
    base, ours, theirs = (output(root, "show", f":{stage}:./{path}") for stage in (1, 2, 3))
    return base, ours, theirs
