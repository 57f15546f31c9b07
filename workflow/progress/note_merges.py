"""Merges of the notes. Where both sides wrote, both texts stay."""

import re

from workflow.progress import notes
from workflow.progress.notes import Notes
from workflow.progress.seeds import CURRENT_NOTES
from workflow.sequences import merge_items, merge_keys, numbered

_NEXT_ITEM = re.compile(r"\n(?=\S)")


def _items(body: str) -> list[str]:
    """Lines, each with the indented and blank lines under it."""
    return _NEXT_ITEM.split(body) if body else []


def _merge_text(base: str, ours: str, theirs: str) -> str:
    if base in (ours, theirs):
        return theirs if base == ours else ours
    return "\n".join(merge_items(_items(base), _items(ours), _items(theirs)))


def _merge_header(base: Notes, ours: Notes, theirs: Notes) -> str:
    """It names our feature, or theirs where we have none."""
    named = ours if ours.owner or base.owner == theirs.owner else theirs
    feature, started = named.feature_lines()
    headers = [Notes(side.header) for side in (base, ours, theirs)]
    if feature:
        for header in headers:
            header.name_feature(feature, started)
    return _merge_text(*(header.header.rstrip() for header in headers))


def merge_current(base: str, ours: str, theirs: str) -> str:
    sides = [Notes(base), Notes(ours), Notes(theirs)]
    old, mine, other = (
        dict(zip(numbered(map(notes.title_of, side.sections)), side.sections, strict=True))
        for side in sides
    )
    parts = [_merge_header(*sides)]
    for key in merge_keys([], mine, other):
        body = _merge_text(*(notes.body_of(side.get(key, "")) for side in (old, mine, other)))
        if body or key not in old or (key in mine and key in other):
            heading = (mine.get(key) or other[key]).partition("\n")[0]
            parts.append(f"{heading}\n\n{body or notes.EMPTY}")
    return "\n\n".join(parts).lstrip("\n") + "\n"


def joined_notes(earlier: str, later: Notes) -> Notes:
    """The sections of both, under the header of `later`."""
    joined = Notes(merge_current(CURRENT_NOTES, earlier, str(later))) if earlier else later
    joined.header = later.header
    return joined


def merge_past(base: str, ours: str, theirs: str) -> str:
    sides = [Notes(base), Notes(ours), Notes(theirs)]
    header = _merge_text(*(side.header.rstrip() for side in sides))
    entries = merge_items(*([entry.rstrip() for entry in side.sections] for side in sides))
    return "\n\n".join([header, *entries]).lstrip("\n") + "\n"
