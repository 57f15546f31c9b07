"""The `files` format: each feature in `features/<id>.json`, where it is also closed.

No committed file is shared between features, so work on different ones never conflicts.
"""

from collections.abc import Container, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from workflow.backlog import ids, names
from workflow.backlog.feature import Feature, closed_by_harness, is_feature
from workflow.backlog.format import Flaw, parse_records
from workflow.backlog.outlines import FeatureOutline, Outlines, kept_outlines
from workflow.backlog.paths import Places, is_feature_file
from workflow.backlog.sources import WORKING_TREE, FileSource
from workspace import files, json_text
from workspace.errors import ContentError, FileError

# What a list said of a feature by where it stood, in the rare case that its fields do not say it.
FROM_LIST_KEY = "from_list"


class Stored:
    """One feature's file."""

    __slots__ = ("closed", "feature", "position")

    def __init__(self, feature: Feature, closed: bool, position: int | None = None) -> None:
        self.feature, self.closed, self.position = feature, closed, position

    @classmethod
    def parse(cls, data: bytes) -> "Stored":
        record = parse_records(data)
        from_list = record.pop(FROM_LIST_KEY, None) if isinstance(record, dict) else None
        if not is_feature(record):
            raise ContentError('should be an object with a whole number as "id" and a "name"', 1)
        from_list = from_list if isinstance(from_list, dict) else {}
        closed, position = from_list.get("closed"), from_list.get("position")
        return cls(
            record,
            closed if isinstance(closed, bool) else _looks_closed(record),
            position if type(position) is int else None,
        )

    def to_bytes(self) -> bytes:
        from_list: dict[str, Any] = {} if self.position is None else {"position": self.position}
        if self.closed != _looks_closed(self.feature):
            from_list["closed"] = self.closed
        record = {**({FROM_LIST_KEY: from_list} if from_list else {}), **self.feature}
        return json_text.pretty(record).encode()

    @property
    def age(self) -> tuple[bool, int, str, int]:
        """Sorts the oldest first. What came from a list is older than all that was added since."""
        moment = self.feature.get("closed_at") if self.closed else self.feature.get("created_at")
        return self.position is None, self.position or 0, str(moment or ""), self.feature["id"]

    @property
    def outline(self) -> FeatureOutline:
        feature = self.feature
        status = None if self.closed else str(feature.get("status"))
        return FeatureOutline(feature["id"], names.folded(feature["name"]), status)


def _looks_closed(feature: Feature) -> bool:
    """A status that was merely set to done by hand closes nothing, as in a list."""
    has_trail = closed_by_harness(feature) or "closed_at" in feature
    return feature.get("status") == "done" and has_trail


def free_file_name(feature_id: int, taken: Container[str]) -> str:
    """Features that share an id until `repair` has run each get a file."""
    name, number = f"{feature_id}.json", 1
    while name in taken:
        number += 1
        name = f"{feature_id}_{number}.json"
    return name


class FilesFormat:
    """Reads a file when its feature is asked for. A broken file hides no other feature."""

    merges_without_driver = True
    error = None

    def __init__(
        self, places: Places, source: FileSource = WORKING_TREE, quick: bool = False
    ) -> None:
        self._quick = quick and source is WORKING_TREE
        self._places, self._source, self._folder = places, source, places.features
        self.path = self.history_path = places.features
        self.half_closed: list[tuple[Feature, Feature]] = []
        self.disputed_files: list[Path] = []
        self._loaded: dict[str, Stored | None] = {}
        self._file_names: dict[int, str] = {}  # by the identity of the object
        self._flaws: dict[str, Flaw] = {}

    def _load(self, name: str) -> Stored | None:
        if name not in self._loaded:
            path, self._loaded[name] = self._folder / name, None
            try:
                data = self._source.read_bytes(path)
                if data is not None:
                    self._hold(name, Stored.parse(data))
            except ContentError as error:
                self._flaws[name] = Flaw(path, False, error.in_file(path))
        return self._loaded[name]

    def _hold(self, name: str, stored: Stored) -> None:
        self._loaded[name], self._file_names[id(stored.feature)] = stored, name

    def _outline(self, name: str) -> FeatureOutline | None:
        stored = self._load(name)
        return stored.outline if stored else None

    def _outline_now(self, name: str) -> FeatureOutline | None:
        """Of the file as it is, and not as this snapshot may have read it before."""
        return FilesFormat(self._places)._outline(name)

    @cached_property
    def _listed(self) -> list[str]:
        return list(filter(is_feature_file, self._source.list_names(self._folder)))

    @cached_property
    def _outlines(self) -> Outlines:
        if self._quick:
            return kept_outlines(self._folder, self._outline_now)
        return Outlines({name: self._outline(name) for name in self._listed})

    def stored(self) -> dict[str, Stored]:
        """Every file that parses, by its name."""
        found = {name: self._load(name) for name in (*self._listed, *self._loaded)}
        return {name: stored for name, stored in found.items() if stored}

    def _among(self, file_names: Iterable[str]) -> list[Stored]:
        return sorted(filter(None, map(self._load, sorted(file_names))), key=lambda each: each.age)

    @cached_property
    def open(self) -> list[Feature]:
        return [each.feature for each in self._among(self.stored()) if not each.closed]

    @cached_property
    def closed(self) -> list[Feature]:
        return [each.feature for each in self._among(self.stored()) if each.closed]

    @property
    def closed_in_place(self) -> list[Feature]:
        return self.closed

    @property
    def flaws(self) -> list[Flaw]:
        self.stored()
        return [self._flaws[name] for name in sorted(self._flaws)]

    @property
    def open_count(self) -> int:
        return self._outlines.open_count

    def with_id(self, feature_id: int) -> list[Feature]:
        held = {*self._outlines.where("id", feature_id), free_file_name(feature_id, ())}
        found = sorted(self._among(held), key=lambda each: each.closed)
        return [each.feature for each in found if each.feature["id"] == feature_id]

    def error_of(self, feature_id: int) -> FileError | None:
        name = free_file_name(feature_id, ())
        self._load(name)
        return self._flaws[name].error if name in self._flaws else None

    def named(self, folded_name: str) -> list[Feature]:
        found = self._among(self._outlines.where("folded_name", folded_name))
        return [each.feature for each in found if each.outline.folded_name == folded_name]

    def with_status(self, status: str) -> list[Feature]:
        found = self._among(self._outlines.where("status", status))
        return [s.feature for s in found if not s.closed and s.feature.get("status") == status]

    def _stored_as(self, feature: Feature) -> Stored:
        stored = self._loaded[self._file_names[id(feature)]]
        assert stored
        return stored

    def is_closed(self, feature: Feature) -> bool:
        return id(feature) in self._file_names and self._stored_as(feature).closed

    def path_of(self, feature: Feature) -> Path:
        return self._folder / self._file_names.get(id(feature), free_file_name(feature["id"], ()))

    def new_id(self, seed: str | None) -> int:
        return ids.random_id(lambda each: bool(self.with_id(each) or self.error_of(each)), seed)

    def mark_start(self, feature: Feature) -> None:
        clone = ids.clone_id(self._places.repo.root, create=True)
        if clone:
            feature["started_in"] = clone

    def add(self, feature: Feature) -> None:
        self._write(self._free_name(feature), Stored(feature, closed=False))

    def _free_name(self, feature: Feature) -> str:
        taken: list[str] = []
        while True:
            name = free_file_name(feature["id"], taken)
            if not files.exists(self._folder / name):
                return name
            taken.append(name)

    def put(self, features: Iterable[Feature]) -> None:
        for feature in features:
            name, stored = self._file_names[id(feature)], self._stored_as(feature)
            self._write(name, stored)
            if "renumbered_from" in feature and not name.startswith(
                (f"{feature['id']}.", f"{feature['id']}_")
            ):
                self._move(name, self._free_name(feature), stored)

    def archive(self, feature: Feature, archived: Feature) -> None:
        self._write(self._file_names.pop(id(feature)), Stored(archived, closed=True))

    def drop_leftover(self, feature: Feature) -> None:
        """A feature is closed in place, so nothing is left over."""

    def reopen(self, feature: Feature) -> None:
        self._write(self._file_names[id(feature)], Stored(feature, closed=False))

    def _write(self, name: str, stored: Stored) -> None:
        self._places.write(self._folder / name, stored.to_bytes())
        self._hold(name, stored)
        self._outlines.update({name: stored.outline})
        for derived in ("open", "closed"):
            vars(self).pop(derived, None)

    def _move(self, old: str, new: str, stored: Stored) -> None:
        files.replace(self._folder / old, self._places.inside(self._folder / new))
        self._loaded[old] = None
        self._hold(new, stored)
        self._outlines.update({old: None, new: stored.outline})
