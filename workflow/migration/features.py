"""The features of both formats as one set, and that set in either format."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workflow.backlog.feature import Feature, fields_of, is_feature, label
from workflow.backlog.files_format import FilesFormat, Stored, free_file_name
from workflow.backlog.format import parse_records
from workflow.backlog.list_format import BACKLOG_KEY, HISTORY_KEY, ListFormat, take_edits
from workflow.backlog.paths import Places
from workflow.backlog.store import AdvisedError
from workflow.merge.records import by_identity, merge_fields
from workflow.merge.stopped import unmerged_paths
from workflow.migration.changes import FileChanges
from workspace import files, git, json_text
from workspace.errors import ContentError, FileError

# The keys that the lists had beside their features. Only a migration writes it.
_OTHER_KEYS_NAME = "_lists.json"
_VERSIONS_SEARCHED = 30


@dataclass
class UnitedFeature:
    stored: Stored
    file_name: str | None = None  # where it has a feature file
    changed: bool = False  # against that file
    folded_in: bool = False


@dataclass
class United:
    records: list[UnitedFeature]  # open and closed ones each in their order
    other_keys: dict[str, dict[str, Any]] = field(default_factory=dict)  # by the list's key

    @property
    def features(self) -> list[Feature]:
        return [record.stored.feature for record in self.records]


def unite(places: Places) -> United:
    """The format in force is "ours". What the other holds is merged in, as from a branch."""
    lists, own_files = ListFormat(places), FilesFormat(places)
    for flaw in (*lists.flaws, *own_files.flaws):
        lack = f'entry {flaw.number} lacks a whole number as "id" or a text as "name"'
        raise AdvisedError(flaw.error or FileError(flaw.path, lack))
    for leftover, archived in lists.half_closed:
        take_edits(leftover, archived)
    listed = [UnitedFeature(Stored(feature, closed=True)) for feature in lists.closed]
    listed += [UnitedFeature(Stored(feature, closed=False)) for feature in lists.open]
    by_age = sorted(own_files.stored().items(), key=lambda item: item[1].age)
    filed = [UnitedFeature(stored, name) for name, stored in by_age]
    ours, theirs = (filed, listed) if places.format == "files" else (listed, filed)
    base = _base(places, theirs) if ours and theirs else []
    return United(_merged(base, ours, theirs), _other_keys(places, lists))


def _merged(
    base: list[Any], ours: list[UnitedFeature], theirs: list[UnitedFeature]
) -> list[UnitedFeature]:
    sides = [[record.stored.feature for record in side] for side in (ours, theirs)]
    old, our_keys, their_keys = by_identity([base, *sides])
    merged = dict(zip(our_keys, ours, strict=True))
    # A feature with no uid that an earlier fold renumbered is known by the id that it had.
    former = {(f.get("renumbered_from"), f["name"]): r for f, r in zip(sides[0], ours, strict=True)}
    for key, other in zip(their_keys, theirs, strict=True):
        feature = other.stored.feature
        mine = merged.get(key)
        if mine is None and "uid" not in feature:
            mine = former.get((feature["id"], feature["name"]))
        if mine is None:
            other.folded_in = True
            merged[key] = other
        else:
            _merge_into(mine, old.get(key, {}), other)
    return list(merged.values())


def _merge_into(mine: UnitedFeature, old: dict[str, Any], other: UnitedFeature) -> None:
    ours, theirs = mine.stored, other.stored
    merged = merge_fields(old, fields_of(ours.feature), fields_of(theirs.feature), keep_both=True)
    closed = ours.closed if ours.closed == theirs.closed else merged.get("status") == "done"
    if (merged, closed) != (ours.feature, ours.closed) and is_feature(merged):
        mine.stored = Stored(merged, closed, ours.position if closed == ours.closed else None)
        mine.changed = mine.folded_in = True
    if other.file_name:
        mine.file_name, mine.changed = other.file_name, True


def _base(places: Places, theirs: list[UnitedFeature]) -> list[Any]:
    """The features as the other side last had them from us; empty where git cannot tell."""
    root = places.repo.root
    if git.find_checkout(root) is None:
        return []
    unmerged = {root / path for path in unmerged_paths(root)}
    if places.format == "list":
        stopped = (path for path in sorted(unmerged) if path.parent == places.features)
        return list(filter(is_feature, (_read_at(places, ":1", path) for path in stopped)))
    if unmerged & {places.backlog, places.history}:
        return _lists_at(places, ":1")
    # The merge has been committed. Its base is the past version that theirs differs least from.
    versions = [_lists_at(places, commit) for commit in _commits_before_migration(places)]
    features = [record.stored.feature for record in theirs]
    return min(versions, key=lambda version: _distance(version, features), default=[])


def _commits_before_migration(places: Places) -> Iterator[str]:
    """Those that changed the lists, oldest first."""
    root = places.repo.root
    paths = (places.repo.display(places.backlog), places.repo.display(places.history))
    for removal in git.commits_changing(root, paths, 1, only_removals=True):
        yield from reversed(git.commits_changing(root, paths, _VERSIONS_SEARCHED, f"{removal}^"))


def _read_at(places: Places, revision: str, path: Path, key: str | None = None) -> Any:
    content = git.file_at(places.repo.root, revision, places.repo.display(path))
    try:
        return parse_records(content or b"", key)
    except ContentError:
        return None


def _lists_at(places: Places, revision: str) -> list[Any]:
    entries = []
    for path, key in ((places.history, HISTORY_KEY), (places.backlog, BACKLOG_KEY)):
        entries += (_read_at(places, revision, path, key) or {}).get(key, [])
    return list(filter(is_feature, entries))


def _distance(version: list[Any], features: list[Feature]) -> int:
    old, new = by_identity([version, version, features])[1:]
    pairs = ((old.get(key, {}), feature) for key, feature in new.items())
    return sum(one.get(name) != other.get(name) for one, other in pairs for name in one | other)


def _other_keys(places: Places, lists: ListFormat) -> dict[str, dict[str, Any]]:
    kept = json_text.read_json(places.features / _OTHER_KEYS_NAME)
    found: dict[str, dict[str, Any]] = {}
    for key, file in ((BACKLOG_KEY, lists.backlog), (HISTORY_KEY, lists.history)):
        earlier = kept.get(key) if isinstance(kept, dict) else None
        found[key] = file.document | {key: []}
        if isinstance(earlier, dict):
            found[key] = merge_fields({}, earlier | {key: []}, found[key], keep_both=True)
    return found


def as_files(places: Places, united: United, changes: FileChanges) -> None:
    moving = places.format == "list"
    if moving:
        for closed in (True, False):
            _keep_order([r.stored for r in united.records if r.stored.closed == closed])
    taken = {record.file_name for record in united.records if record.file_name}
    ids = {record.stored.feature["id"] for record in united.records if record.file_name}
    for record in united.records:
        feature = record.stored.feature
        if record.file_name and not record.changed:
            continue
        reason = "" if moving else f"fold in {label(feature)}"
        if record.file_name is None and feature["id"] in ids:
            reason = f"{label(feature)} has another feature's id, and gets a new one"
        name = record.file_name or free_file_name(feature["id"], taken)
        taken.add(name)
        ids.add(feature["id"])
        changes.put(places.features / name, record.stored.to_bytes(), reason)
    others = {key: keys for key, keys in united.other_keys.items() if len(keys) > 1}
    if others:
        reason = "what the lists held beside their features"
        changes.put(places.features / _OTHER_KEYS_NAME, json_text.pretty(others), reason)
    for path in (places.backlog, places.history):
        changes.remove(path, f"its features are in {places.repo.display(places.features)}/")


def _keep_order(listed: list[Stored]) -> None:
    """Positions are stored only where the features' own times and ids give another order."""
    ages = [stored.age for stored in listed]
    if ages != sorted(ages):
        for position, stored in enumerate(listed, 1):
            stored.position = position


def as_lists(places: Places, united: United, changes: FileChanges) -> None:
    for path, key, closed in (
        (places.history, HISTORY_KEY, True),
        (places.backlog, BACKLOG_KEY, False),
    ):
        records = [record for record in united.records if record.stored.closed == closed]
        document = united.other_keys[key] | {key: [record.stored.feature for record in records]}
        reason = "takes in the feature files" if files.exists(path) else ""
        changes.put(path, json_text.pretty(document), reason)
    for name in (*(record.file_name for record in united.records), _OTHER_KEYS_NAME):
        if name:
            changes.remove(places.features / name)
