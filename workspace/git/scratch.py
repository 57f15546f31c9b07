"""The repo inside a scratch copy, which is there for tests that ask git."""

import os
from collections.abc import Iterable
from pathlib import Path

from workspace.git.command import as_input, require

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def clone_without_files(top: Path, folder: Path) -> None:
    """A repo that borrows the objects of `top`, and has its index but no remote. Raises."""
    options = ("--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin")
    require(top, "clone", *options, "--", str(top), str(folder))
    require(folder, "config", "--remove-section", "remote.origin")
    require(folder, *_NO_HOOKS, "read-tree", "HEAD")


def restore(folder: Path, commit: str, paths: Iterable[str]) -> None:
    """Write these files as `commit` has them. Raises."""
    options = (f"--source={commit}", "--pathspec-from-file=-", "--pathspec-file-nul")
    require(folder, *_NO_HOOKS, "--literal-pathspecs", "restore", *options, stdin=as_input(paths))
