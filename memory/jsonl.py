"""Entries as lines of JSON: the export format, and the `memory.jsonl` of arufheim-harness."""

import codecs
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memory.entries import MAX_ID, TEXT_FIELDS, Entry, checked
from workspace import files, json_text
from workspace.errors import ContentError

FORMAT_VERSION = 1


class Parsed(NamedTuple):
    entries: list[Entry]
    problems: dict[int, str]  # by line number


def render(entries: Iterable[Entry]) -> str:
    """Oldest first and without ids, which are local: equal memories give equal bytes anywhere."""
    lines = (
        json_text.compact({"v": FORMAT_VERSION, "timestamp": entry.timestamp, **entry.texts})
        for entry in entries
    )
    return "".join(f"{line}\n" for line in sorted(lines))


def parse(data: bytes) -> Parsed:
    """Line by line, so that one which is cut off, even within a character, spoils no other."""
    parsed = Parsed([], {})
    for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).split(b"\n"), 1):
        try:
            if line.strip():
                parsed.entries.append(_entry(json_text.parse(files.decode(line))))
        except ContentError as error:
            parsed.problems[number] = error.cause
    return parsed


def _entry(value: Any) -> Entry:
    if not isinstance(value, dict):
        raise ContentError("is not a JSON object")
    if value.get("v", FORMAT_VERSION) != FORMAT_VERSION:
        raise ContentError("is in a newer format; upgrade harness")
    texts: dict[str, Any] = {name: value.get(name) for name in TEXT_FIELDS}
    for name, text in texts.items():
        if not isinstance(text, str | None):
            raise ContentError(f"`{name}` must be text")
    entry_id = value.get("id")
    usable = type(entry_id) is int and 0 < entry_id < MAX_ID // 2
    timestamp = _timestamp(value.get("timestamp"))
    return checked(Entry(**texts, timestamp=timestamp, id=value["id"] if usable else 0))


def _timestamp(value: Any) -> str:
    """In one form, since timestamps are compared as text."""
    try:
        moment = datetime.fromisoformat(value)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (TypeError, ValueError, OverflowError) as error:
        raise ContentError("`timestamp` must be a time such as 2026-07-06T12:00:00Z") from error
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
