"""Starting git and reading what it prints. Only this package's named functions call these."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from workspace.errors import HarnessError


class GitError(HarnessError):
    """Git is missing or refused. The message has its own words."""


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
                processes.end_tree(process)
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
        verb = next(word for word in args if not word.startswith("-") and "=" not in word)
        raise GitError(f"`git {verb}` failed: {complaint(result)}")
    return result.stdout


def output(root: Path, *args: str) -> bytes | None:
    """What git printed, or None where it failed."""
    result = run(root, *args)
    return result.stdout if result.returncode == 0 else None


def complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    """Why git failed, in its own words, on one line."""
    said = " ".join(result.stderr.decode(errors="replace").split())
    return said.removeprefix("fatal: ").removeprefix("error: ") or f"exit code {result.returncode}"


def decode(printed: bytes | None) -> str:
    """Git's output as text. On Windows `os.fsdecode` would raise on bytes that are not UTF-8."""
    return (printed or b"").decode(sys.getfilesystemencoding(), "surrogateescape")


def line(root: Path, *args: str) -> str | None:
    """A one-line answer, or None where git failed or gave none."""
    return decode(output(root, *args)).strip() or None


def fields(printed: bytes | None) -> list[str]:
    """The output of a command that was given `-z`."""
    return decode(printed).split("\0")[:-1]


def as_input(paths: Iterable[str]) -> bytes:
    """Paths for a command that was given `-z --stdin`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
