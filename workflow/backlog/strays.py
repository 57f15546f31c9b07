"""State that lies in the format which is not in force, where nothing reads it."""

import re
from pathlib import Path

from workflow.backlog.paths import Places, is_feature_file
from workspace import files

_ENTRY_NAME = re.compile(r"[0-9].*-[0-9a-f]{8}\.md")


def history_entries(places: Places) -> list[Path]:
    """The history of the `files` format, oldest first."""
    names = filter(_ENTRY_NAME.fullmatch, files.list_names(places.past_entries))
    return [places.past_entries / name for name in names]


def strays(places: Places) -> list[Path]:
    """An older harness writes them, and so does a branch from before a migration."""
    if places.format == "files":
        of_lists = (places.backlog, places.history, places.current_notes, places.past_notes)
        return [path for path in of_lists if files.exists(path)]
    names = filter(is_feature_file, files.list_names(places.features))
    return [*(places.features / name for name in names), *history_entries(places)]
