"""Git as a fast finder of plain text."""

import os
from collections.abc import Iterable
from pathlib import Path

from workspace.git.command import fields, run


def is_held_by(top: Path, revision: str, text: str) -> bool:
    """Whether any file of a commit holds `text`, which stays off the command line."""
    return (
        run(top, "grep", "-qF", "-f", "-", revision, "--", stdin=os.fsencode(text)).returncode == 0
    )


def files_holding(
    root: Path, text: str, *, ignore_case: bool, skipping: Iterable[str]
) -> set[str] | None:
    """The files that hold `text`, less ignored ones and those in the folders of `skipping`.

    None where git cannot vouch for all the others.
    """
    options = ["--no-index", "--exclude-standard", "--no-color", "--no-full-name", "--text", "-lzF"]
    if ignore_case:
        options.append("--ignore-case")
    excluded = [f":(exclude,literal){name}" for name in skipping if (root / name).is_dir()]
    result = run(root, "grep", *options, "-f", "-", "--", *excluded, stdin=text.encode())
    return None if result.returncode > 1 or result.stderr else set(fields(result.stdout))
