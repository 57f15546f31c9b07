"""Requests that people drop into `inbox/` as files."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from workflow.backlog import names
from workflow.backlog.paths import Places
from workspace import files, text
from workspace.errors import FileError, HarnessError
from workspace.repo import Repo

MAX_ITEM_BYTES = 5 * 1024 * 1024


class Consumed(NamedTuple):
    content: str
    moved_to: str


def pending_names(places: Places) -> list[str]:
    return [
        name
        for name in files.list_names(places.inbox)
        if not name.startswith(".")
        and name.lower() != "readme.md"
        and os.path.isfile(places.inbox / name)
    ]


def list_items(repo: Repo) -> list[dict[str, Any]]:
    places, items = Places(repo), []
    for name in pending_names(places):
        try:
            status = (places.inbox / name).stat()
        except FileNotFoundError:
            continue  # Another agent has just consumed it.
        modified = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="milliseconds")
        items.append({"name": name, "size": status.st_size, "modified": f"{modified[:-6]}Z"})
    return items


def consume(repo: Repo, filename: str, *, check: Callable[[Path], None] | None = None) -> Consumed:
    """Read an item and move it to `processed/`. One that cannot be read stays where it is.

    So does one for which `check` raises.
    """
    with repo.lock():
        places = Places(repo)
        source = places.inbox / _pending_name(places, filename)
        try:
            path = places.inside(source)
            if check:
                check(source)
            content = files.read_text(path, MAX_ITEM_BYTES) or ""
        except FileError as error:
            raise HarnessError(f"{error}. It stays in the inbox: tell the person.") from error
        target = _free_path(places.inbox / "processed", source)
        places.inside(target.parent).mkdir(exist_ok=True)
        files.replace(source, target)
    return Consumed(text.with_lf(content), repo.display(target))


def _pending_name(places: Places, filename: str) -> str:
    pending = pending_names(places)
    # macOS may store an accented name in another form than the one that is typed.
    alike = [name for name in pending if names.folded(name) == names.folded(filename)]
    if filename in alike or len(alike) == 1:
        return filename if filename in alike else alike[0]
    waiting = f"Pending: {text.listed(pending)}." if pending else "The inbox is empty."
    raise HarnessError(f"{text.clip(filename, 100)!r} is not a pending inbox item. {waiting}")


def _free_path(folder: Path, source: Path) -> Path:
    path, number = folder / source.name, 1
    while os.path.lexists(path):
        number += 1
        path = folder / f"{source.stem}-{number}{source.suffix}"
    return path
