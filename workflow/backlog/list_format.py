"""The `list` format: open features in one file, closed ones in another."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from workflow.backlog import ids, names
from workflow.backlog.feature import (
    CONFLICTS_KEY,
    Feature,
    closed_by_harness,
    fields_of,
    former_names,
    is_feature,
    note_conflict,
)
from workflow.backlog.format import Flaw, identity, parse_records
from workflow.backlog.paths import Places
from workflow.backlog.sources import WORKING_TREE, FileSource
from workspace import json_text
from workspace.errors import ContentError, FileError

BACKLOG_KEY = "features"
HISTORY_KEY = "archived_features"

# The close has the last word on these.
_KEPT_BY_HARNESS = (
    *("id", "status", "branch", "started_at", "started_in", "started_from"),
    *("resumed", "cancelled_at", "approval", "former_names"),
)


class FeatureFile:
    """One of the two lists. An entry that is no feature is kept, and reported by the checks."""

    def __init__(self, path: Path, key: str, source: FileSource = WORKING_TREE) -> None:
        self.path = path
        self.error: FileError | None = None
        self.document: dict[str, Any] = {key: []}
        try:
            data = source.read_bytes(path)
            if data is not None:
                self.document = parse_records(data, key)
        except ContentError as error:
            self.error = error.in_file(path)
        self.entries: list[Any] = self.document[key]

    def features(self) -> list[Feature]:
        return [entry for entry in self.entries if is_feature(entry)]

    def remove(self, feature: Feature) -> None:
        self.entries[:] = [entry for entry in self.entries if entry is not feature]


class ListFormat:
    """A close writes the history first, so a feature that is in both lists is closed."""

    merges_without_driver = False

    def __init__(self, places: Places, source: FileSource = WORKING_TREE) -> None:
        self._places, self.path, self.history_path = places, places.backlog, places.history
        # In this order, a close that happens between the two reads cannot hide its feature.
        self.backlog = FeatureFile(places.backlog, BACKLOG_KEY, source)
        self.history = FeatureFile(places.history, HISTORY_KEY, source)
        self.error = self.backlog.error or self.history.error
        self.closed = self.history.features()
        self.closed_in_place: list[Feature] = []
        self.open: list[Feature] = []
        self.half_closed: list[tuple[Feature, Feature]] = []
        archived = {identity(each): each for each in self.closed if closed_by_harness(each)}
        for feature in self.backlog.features():
            twin = archived.get(identity(feature)) if archived else None
            if twin:
                self.half_closed.append((feature, twin))
            else:
                self.open.append(feature)

    @property
    def flaws(self) -> list[Flaw]:
        flaws = []
        for file in (self.backlog, self.history):
            whole = Flaw(file.path, file is self.history, file.error)
            flaws += [whole] if file.error else []
            numbered = enumerate(file.entries, 1)
            flaws += [whole._replace(number=n, entry=e) for n, e in numbered if not is_feature(e)]
        return flaws

    @property
    def disputed_files(self) -> list[Path]:
        return [f.path for f in (self.backlog, self.history) if CONFLICTS_KEY in f.document]

    @property
    def open_count(self) -> int:
        return len(self.open)

    @cached_property
    def _by_id(self) -> dict[int, list[Feature]]:
        by_id = defaultdict(list)
        for feature in (*self.open, *self.closed):
            by_id[feature["id"]].append(feature)
        return by_id

    @cached_property
    def _closed_objects(self) -> set[int]:
        return set(map(id, self.closed))

    def with_id(self, feature_id: int) -> list[Feature]:
        return self._by_id.get(feature_id, [])

    def error_of(self, feature_id: int) -> FileError | None:
        return None

    def named(self, folded_name: str) -> list[Feature]:
        return [f for f in (*self.closed, *self.open) if names.folded(f["name"]) == folded_name]

    def with_status(self, status: str) -> list[Feature]:
        return [feature for feature in self.open if feature.get("status") == status]

    def is_closed(self, feature: Feature) -> bool:
        return id(feature) in self._closed_objects

    def path_of(self, feature: Feature) -> Path:
        return self._file_of(feature).path

    def _file_of(self, feature: Feature) -> FeatureFile:
        return self.history if self.is_closed(feature) else self.backlog

    def new_id(self, seed: str | None) -> int:
        return ids.next_in_sequence(self._places, max(self._by_id, default=0))

    def mark_start(self, feature: Feature) -> None:
        """A list records no clone."""

    def add(self, feature: Feature) -> None:
        self.backlog.entries.append(feature)
        self.open.append(feature)
        self._save(self.backlog)

    def put(self, features: Iterable[Feature]) -> None:
        changed = set(map(self._file_of, features))
        for file in (self.history, self.backlog):
            if file in changed:
                self._save(file)

    def archive(self, feature: Feature, archived: Feature) -> None:
        self.history.entries.append(archived)
        self.closed.append(archived)
        self.open = [other for other in self.open if other is not feature]
        self._save(self.history)

    def drop_leftover(self, feature: Feature) -> None:
        self.backlog.remove(feature)
        self._save(self.backlog)

    def reopen(self, feature: Feature) -> None:
        """The backlog comes first: after a kill the feature is in both lists, and never lost."""
        self.add(feature)
        self.history.remove(feature)
        self.closed = [other for other in self.closed if other is not feature]
        self._save(self.history)

    def _save(self, file: FeatureFile) -> None:
        self._places.write(file.path, json_text.pretty(file.document))
        for index in ("_by_id", "_closed_objects"):
            vars(self).pop(index, None)


def take_edits(leftover: Feature, archived: Feature) -> bool:
    """After a merge, the copy in the backlog may hold what another branch wrote meanwhile."""
    before, kept = dict(archived), fields_of(archived)
    if leftover.get("renumbered_from") == archived["id"]:
        archived["id"] = leftover["id"]  # Its loop and its dependents have the new id.
    edits = {k: v for k, v in leftover.items() if k not in _KEPT_BY_HARNESS}
    if leftover["name"] in former_names(archived):
        del edits["name"]
    elif archived["name"] in former_names(leftover):
        archived["name"] = leftover["name"]
    former = [*former_names(archived), *former_names(leftover)]
    if former:
        archived["former_names"] = list(dict.fromkeys(former))
    disputed = {key: value for key, value in edits.items() if kept.setdefault(key, value) != value}
    if disputed:
        note_conflict(kept, disputed)
    return kept != before
