"""What the store asks of a format, and how either format reads a record."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from workflow.backlog.feature import Feature
from workspace import files, json_text, text
from workspace.errors import ContentError, FileError


class Flaw(NamedTuple):
    """A stored file that does not parse, or an entry in one that is no feature."""

    path: Path
    in_history: bool
    error: FileError | None = None
    number: int = 0  # of the entry, from 1
    entry: Any = None


class Format(Protocol):
    """One snapshot. A feature is one object however it was found, so edits to it are seen."""

    @property
    def open(self) -> list[Feature]:
        """Oldest first."""

    @property
    def closed(self) -> list[Feature]:
        """In the order in which they were closed."""

    @property
    def flaws(self) -> list[Flaw]: ...

    @property
    def open_count(self) -> int: ...

    def with_id(self, feature_id: int) -> list[Feature]:
        """The open ones first."""

    def error_of(self, feature_id: int) -> FileError | None:
        """Where the feature has a file of its own, and that does not parse."""

    def named(self, folded_name: str) -> list[Feature]: ...

    def with_status(self, status: str) -> list[Feature]:
        """Of the open ones."""

    def is_closed(self, feature: Feature) -> bool: ...

    def path_of(self, feature: Feature) -> Path: ...

    def add(self, feature: Feature) -> None: ...

    def put(self, features: Iterable[Feature]) -> None: ...

    def archive(self, feature: Feature, archived: Feature) -> None:
        """The one write that decides a close."""

    def drop_leftover(self, feature: Feature) -> None:
        """The last write of a close, where the format needs a second."""

    def reopen(self, feature: Feature) -> None: ...


def parse_records(data: bytes, key: str | None = None) -> Any:
    """A feature file's value or, with `key`, a list's. Raises `ContentError`."""
    content = files.decode(data)
    value = json_text.parse(content)
    if key:
        value = as_document(value, key)
    else:
        _make_id_whole(value)
    if content.count('"id"') > (len(value[key]) if key else 1):
        json.loads(content, object_pairs_hook=_refuse_two_ids)
    return value


def as_document(value: object, key: str) -> dict[str, Any]:
    """The object form of a backlog or history, which may also be stored as a bare list."""
    document = {key: value} if isinstance(value, list) else value
    if not isinstance(document, dict) or not isinstance(document.get(key), list):
        raise ContentError(f'should be an object with a list under "{key}"')
    for entry in document[key]:
        _make_id_whole(entry)
    return document


def _make_id_whole(entry: Any) -> None:
    """A hand edit or an export may write 3 as "3" or 3.0."""
    retyped = type(entry) is dict and type(entry.get("id")) in (str, float)
    if retyped and (whole := re.fullmatch(r"([0-9]{1,15})(?:\.0)?", str(entry["id"]))):
        entry["id"] = int(whole[1])


def _refuse_two_ids(pairs: list[tuple[str, Any]]) -> None:
    """Keeping both sides of a conflict by hand fuses two features, and JSON reads only the last."""
    ids = [value for name, value in pairs if name == "id"]
    if len(ids) > 1:
        raise ContentError(
            f"has the ids {text.listed(ids)} in one object; give each its own braces"
        )


def identity(feature: Feature) -> object:
    """Equal for two copies of one feature."""
    uid = feature.get("uid")
    return uid if isinstance(uid, str) else (feature["id"], feature["name"])
