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

    path: Path  # the file or folder to name in a message about the backlog as a whole
    history_path: Path  # the same for the closed features
    merges_without_driver: bool  # Work on different features never touches one file.

    @property
    def error(self) -> FileError | None:
        """Why the features cannot be listed. One broken feature file is no such reason."""

    @property
    def half_closed(self) -> list[tuple[Feature, Feature]]:
        """(left in the backlog, archived), after a merge or a close that was cut short."""

    @property
    def closed_in_place(self) -> list[Feature]:
        """The closed ones that would not be `half_closed` had their close been cut short."""

    @property
    def disputed_files(self) -> list[Path]:
        """Those with a merge's conflict noted outside their features."""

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

    def new_id(self, seed: str | None) -> int:
        """One that no feature has. Where ids are drawn, one seed draws the same in every clone."""

    def mark_start(self, feature: Feature) -> None:
        """Add what the format records of a start."""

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
        normalize(value)
    if content.count('"id"') > (len(value[key]) if key else 1):
        json.loads(content, object_pairs_hook=_refuse_two_ids)
    return value


def as_document(value: object, key: str) -> dict[str, Any]:
    """The object form of a backlog or history, which may also be stored as a bare list."""
    document = {key: value} if isinstance(value, list) else value
    if not isinstance(document, dict) or not isinstance(document.get(key), list):
        raise ContentError(f'should be an object with a list under "{key}"')
    for entry in document[key]:
        normalize(entry)
    return document


def normalize(entry: Any) -> None:
    """Bring a stored feature into today's form."""
    if type(entry) is not dict:
        return
    if type(entry.get("id")) in (str, float):  # A hand edit or an export may write "3" or 3.0.
        whole = re.fullmatch(r"([0-9]{1,15})(?:\.0)?", str(entry["id"]))
        entry["id"] = int(whole[1]) if whole else entry["id"]
    if "cancelled_at" in entry and entry.get("status") == "blocked":  # as 2.1.0 stored it
        entry["status"] = "cancelled"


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
