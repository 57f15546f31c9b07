"""The files and folders that a commit holds."""

import os
from pathlib import Path

from workspace.git.command import fields, line, output, require


def read_objects(root: Path, names: list[str]) -> list[bytes | None]:
    """The content of each git object, such as `HEAD:./a.py`; None where there is none."""
    if not names:
        return []
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    answer = require(root, "cat-file", "--batch", "--follow-symlinks", stdin=asked)
    contents: list[bytes | None] = []
    position = 0
    for _ in names:
        end = answer.index(b"\n", position)
        kind, _, size = answer[position:end].rpartition(b" ")
        position = end + 1
        if size.isdigit():
            content = answer[position : position + int(size)]
            contents.append(content if kind.endswith(b" blob") else None)
            position += int(size) + 1
        else:
            contents.append(None)
    return contents


def file_at(root: Path, revision: str, path: str) -> bytes | None:
    """The content of `path`, relative to `root`, in a commit. None where it has no such file."""
    return output(root, "cat-file", "blob", f"{revision}:./{path}")


def is_folder(root: Path, name: str) -> bool:
    """Whether an object such as `HEAD:docs` is a folder. A link to one is not."""
    return line(root, "cat-file", "-t", name) == "tree"


def folder_at(root: Path, revision: str, folder: str) -> dict[str, str]:
    """The name and object id of each entry of a folder in a commit. A subfolder's id is empty."""
    listing = output(root, "ls-tree", "-z", "--end-of-options", revision, f"./{folder}/")
    rows = (row.partition("\t") for row in fields(listing))
    entries = ((path.rpartition("/")[2], *about.split()[1:]) for about, _, path in rows)
    return {name: object_id if kind == "blob" else "" for name, kind, object_id in entries}


def files_at(root: Path, revision: str, folder: str = "") -> list[str]:
    """The files at any depth below a folder in a commit, relative to that folder."""
    options = ("-r", "-z", "--name-only", "--full-tree", "--end-of-options")
    return fields(output(root, "ls-tree", *options, f"{revision}:./{folder}"))
