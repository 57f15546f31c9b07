"""Merges of the backlog and history by feature, and of a loop by event."""

import json
from collections import Counter
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from workflow.backlog import names
from workflow.backlog.feature import is_feature, note_conflict, times_resumed
from workflow.backlog.format import as_document, normalize
from workflow.loop.store import Loop
from workflow.sequences import merge_items, merge_keys, numbered
from workspace.errors import ContentError

_ABSENT: Any = object()
_FURTHER = ("pending", "spec_ready", "in_progress", "blocked", "cancelled", "done")
# harness wrote both values, and either will do.
_OURS_WILL_DO = (
    "id",
    "renumbered_from",
    "branch",
    "started_at",
    "closed_at",
    "receipts",
    "approval",
    "started_in",
    "started_from",
    "cancelled_at",
    "resumed",
    "from_list",
)
_OF_THE_STATUS = ("status", "branch", "started_in", "started_from", "cancelled_at", "resumed")


class ConflictError(ContentError):
    """Both sides changed one thing in different ways."""


class OtherFeatureError(ConflictError):
    """Two clones gave one id to different features, so their files or loops share a path."""

    def __init__(self, their_uid: object) -> None:
        super().__init__("the two sides are of different features")
        self.their_slug = names.slug(str(their_uid))


def merge_features(base: Any, ours: Any, theirs: Any, key: str, keep_both: bool) -> dict[str, Any]:
    """With `keep_both`, their value of a disputed field goes under `merge_conflicts`."""
    documents = [as_document(side or [], key) for side in (base, ours, theirs)]
    old, mine, other = by_identity([document[key] for document in documents])
    # A feature that one side removed and the other changed stays.
    unchanged = [k for k in old if old[k] == mine.get(k, old[k]) == other.get(k, old[k])]
    entries = []
    for identity in merge_keys(unchanged, mine, other):
        if identity in mine and identity in other and is_feature(mine[identity]):
            sides = old.get(identity, {}), mine[identity], other[identity]
            entries.append(merge_fields(*sides, keep_both))
        else:
            entries.append(mine[identity] if identity in mine else other[identity])
    old_root, our_root, their_root = (document | {key: None} for document in documents)
    return merge_fields(old_root, our_root, their_root, keep_both) | {key: entries}


def merge_feature(base: Any, ours: Any, theirs: Any, keep_both: bool) -> dict[str, Any]:
    """One feature's own file."""
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        raise ContentError("should be an object")
    for side in (base, ours, theirs):
        normalize(side)
    if ours.get("uid") != theirs.get("uid"):
        raise OtherFeatureError(theirs.get("uid"))
    return merge_fields(base if isinstance(base, dict) else {}, ours, theirs, keep_both)


def by_identity(sides: list[list[Any]]) -> list[dict[Hashable, Any]]:
    """Base, ours and theirs, keyed so that the copies of one feature have one key."""
    counts = [Counter(e["id"] for e in side if is_feature(e) and "uid" not in e) for side in sides]

    def identity(entry: Any) -> Hashable:
        if not is_feature(entry):
            return json.dumps(entry)
        if "uid" in entry:
            return "uid", str(entry["uid"])
        # Without a uid, an id that both sides inherited marks one feature even through a rename.
        number = entry["id"]
        inherited = counts[0][number] == 1 and max(count[number] for count in counts) == 1
        return number if inherited else (number, entry["name"])

    return [dict(zip(numbered(map(identity, side)), side, strict=True)) for side in sides]


def merge_fields(
    base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any], keep_both: bool
) -> dict[str, Any]:
    """A three-way merge of two objects, field by field."""
    ours, theirs = _with_status_of_later(ours, theirs), _with_status_of_later(theirs, ours)
    merged, disputed = {}, {}
    for field in ours | theirs:
        old, mine, other = (side.get(field, _ABSENT) for side in (base, ours, theirs))
        if old == mine or (mine is _ABSENT and old != other):
            mine = other
        elif other in (old, mine, _ABSENT):
            pass
        elif field == "status" and mine in _FURTHER and other in _FURTHER:
            mine = max(mine, other, key=_FURTHER.index)
        elif isinstance(mine, list) and isinstance(other, list) and field != "receipts":
            mine = _merge_lists(old if isinstance(old, list) else [], mine, other)
        elif field not in _OURS_WILL_DO:
            disputed[field] = other
        if mine is not _ABSENT:
            merged[field] = mine
    if disputed and not keep_both:
        raise ConflictError(f"both sides changed {', '.join(disputed)} of {ours.get('name', 'it')}")
    if disputed:
        note_conflict(merged, disputed)
    return merged


def _with_status_of_later(side: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    """A squash hides from git that `other` has seen this side's status, and has resumed since."""
    if side.get("status") == "done" or times_resumed(other) <= times_resumed(side):
        return side
    kept = {key: value for key, value in side.items() if key in other or key not in _OF_THE_STATUS}
    return kept | {key: other[key] for key in _OF_THE_STATUS if key in other}


def _merge_lists(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    merged = merge_items(*(map(json.dumps, side) for side in (base, ours, theirs)))
    return [json.loads(item) for item in merged]


def merge_loop(base: Any, ours: Any, theirs: Any) -> dict[str, Any]:
    """Every event of both sides, replayed."""
    old, mine, other = (Loop(Path(), side) for side in (base or {"events": []}, ours, theirs))
    if mine.document.get("feature_uid") != other.document.get("feature_uid"):
        raise OtherFeatureError(other.document.get("feature_uid"))
    # A budget that one side spent must not count against the other side's close.
    first, second = (other, mine) if other.state.status == "done" else (mine, other)
    events = _merge_lists(old.events, first.events, second.events)
    changed_by_them = {k: v for k, v in theirs.items() if old.document.get(k) == ours.get(k)}
    return Loop(Path(), ours | changed_by_them | {"events": events}).as_json()
