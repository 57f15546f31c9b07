"""Merge one workflow file, chosen by its name."""

from pathlib import PurePosixPath

from workflow.backlog.list_format import BACKLOG_KEY, HISTORY_KEY
from workflow.backlog.paths import FEATURES_NAME, HISTORY_NAME
from workflow.merge import records
from workflow.progress import note_merges
from workflow.progress.notes import in_style_of
from workspace import files, json_text, text
from workspace.errors import ContentError
from workspace.repo import BACKLOG_NAME

_FEATURE_KEYS = {BACKLOG_NAME: BACKLOG_KEY, HISTORY_NAME: HISTORY_KEY}


def merge_file(path: str, base: bytes, ours: bytes, theirs: bytes, keep_both: bool) -> bytes:
    """Raises `ContentError` where a side is broken, or disputed and `keep_both` is false."""
    name = PurePosixPath(path).name
    sides = [text.with_lf(files.decode(side)) for side in (base, ours, theirs)]
    if name.startswith("head_"):
        return ours  # It is written anew from the merged state.
    if name == "history.md" or PurePosixPath(path).parent.name == "history":
        return in_style_of(ours, note_merges.merge_past(*sides))
    if name.endswith(".md"):
        return in_style_of(ours, note_merges.merge_current(*sides))
    if not name.endswith(".json"):
        raise ContentError("is not a file that harness merges")
    old = json_text.parse(sides[0]) if sides[0].strip() else None
    mine, other = json_text.parse(sides[1]), json_text.parse(sides[2])
    key = _FEATURE_KEYS.get(name)
    if key:
        merged = records.merge_features(old, mine, other, key, keep_both)
    elif PurePosixPath(path).parent.name == FEATURES_NAME:
        merged = records.merge_feature(old, mine, other, keep_both)
    else:
        merged = records.merge_loop(old, mine, other)
    return in_style_of(ours, json_text.pretty(merged))
