"""Carry entries between memories, as a file that a team can commit."""

from pathlib import Path
from typing import BinaryIO

from memory import database, jsonl, rows
from memory.carrying import path_to_read, path_to_write
from memory.entries import Entry
from workspace import files
from workspace.errors import FileError, HarnessError
from workspace.repo import Repo
from workspace.secrets.credentials import familiar_credentials

MAX_IMPORT_BYTES = 256 * 1024 * 1024

_SQLITE_HEADER = b"SQLite format 3\0"


def all_entries(repo: Repo) -> list[Entry]:
    return database.read(path_to_read(repo), rows.select) or []


def entries_to_share(repo: Repo) -> list[Entry]:
    """All of them. An export gets committed, so one that holds a credential stops it."""
    entries = all_entries(repo)
    ids = [str(e.id) for e in entries if any(familiar_credentials("\n".join(e.texts.values())))]
    if ids:
        raise HarnessError(
            f"Nothing was exported: there is a credential in memory #{', #'.join(ids)}. "
            f"Remove it with `harness memory forget {' '.join(ids)}`."
        )
    return entries


def export_to(repo: Repo, target: Path, *, force: bool = False) -> int:
    """Write every entry and return their number. What only `target` holds is not overwritten."""
    entries = entries_to_share(repo)
    existing = files.read_bytes(target, MAX_IMPORT_BYTES) or b""
    if existing.startswith(_SQLITE_HEADER):
        raise FileError(target, "is a database; export to another file, such as memories.jsonl")
    held = jsonl.parse(b"" if force else existing)
    # An export whose lines are damaged, or of a newer format, still opens as one.
    if held.problems and not held.entries and not existing.startswith(b'{"v":'):
        raise FileError(
            target,
            "is not an export of a memory. Export to another file, such as memories.jsonl, "
            "or overwrite it with --force",
        )
    lost = _lines_only_in(held, entries)
    if lost:
        raise FileError(
            target,
            f"has {lost} line(s) that this memory lacks. Keep them with `harness memory import` "
            "first, or drop them with --force",
        )
    files.write_atomic(target, jsonl.render(entries))
    return len(entries)


def _lines_only_in(file: jsonl.Parsed, entries: list[Entry]) -> int:
    hashes = {entry.content_hash for entry in entries}
    topics = {entry.topic_key: entry for entry in entries if entry.topic_key}
    return len(file.problems) + sum(
        line.content_hash not in hashes and line.supersedes(topics.get(line.topic_key or ""))
        for line in file.entries
    )


def read_file(source: Path) -> jsonl.Parsed:
    """An export, a `memory.jsonl`, or another memory's database."""
    data = files.read_bytes(source, MAX_IMPORT_BYTES)
    if data is None:
        raise FileError(source, "no such file; give one that `harness memory export` wrote")
    if data.startswith(_SQLITE_HEADER):
        return jsonl.Parsed(database.read(source.resolve(), rows.select) or [], {})
    return jsonl.parse(data)


def read_stream(stream: BinaryIO) -> jsonl.Parsed:
    data = stream.read(MAX_IMPORT_BYTES + 1)
    if len(data) > MAX_IMPORT_BYTES:
        raise FileError("standard input", f"is larger than the limit of {MAX_IMPORT_BYTES:,} bytes")
    return jsonl.parse(data)


def merge(repo: Repo, entries: list[Entry]) -> dict[str, int]:
    """Add what is new, with its time. An id is kept if this memory has never given it out."""
    if not entries:
        return {"added": 0, "updated": 0, "unchanged": 0}
    with database.writing(path_to_write(repo)) as db:
        return rows.merge(db, entries)
