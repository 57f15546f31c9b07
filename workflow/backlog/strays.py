"""State that is not in the format which the config names, or lies where nothing reads it."""

import re
from pathlib import Path

from workflow.backlog.paths import Places, is_feature_file
from workspace import files, text
from workspace.conditions import Condition, Fix
from workspace.config.model import StateFormat
from workspace.errors import FileError

CODE = "workflow.state.format"

_ENTRY_NAME = re.compile(r"[0-9].*-[0-9a-f]{8}\.md")


def history_entries(places: Places) -> list[Path]:
    """The history of the `files` format, oldest first."""
    names = filter(_ENTRY_NAME.fullmatch, files.list_names(places.past_entries))
    return [places.past_entries / name for name in names]


def strays(places: Places) -> list[Path]:
    """An older harness writes them, and so does a branch from before a migration."""
    if places.format == "files":
        return list(filter(files.exists, _of_lists(places)))
    names = filter(is_feature_file, files.list_names(places.features))
    return [*(places.features / name for name in names), *history_entries(places)]


def is_stray(places: Places, path: Path) -> bool:
    if places.format == "files":
        return path in _of_lists(places)
    return path.parent in (places.features, places.past_entries)


def _of_lists(places: Places) -> tuple[Path, ...]:
    return places.backlog, places.history, places.current_notes, places.past_notes


def configured_format(places: Places) -> StateFormat:
    """With no config to say otherwise, the one that the state is in."""
    repo = places.repo
    return repo.config().scaffold.state if files.exists(repo.config_path) else places.format


def format_fault(places: Places, backlog_path: str) -> Condition | None:
    repo, repair = places.repo, Fix.REPAIR.value
    if files.exists(places.migration_flag):
        message = "A migration of the backlog was cut short, and no feature can change"
        return Condition(CODE, "error", message, repair, path=backlog_path)
    try:
        wanted = configured_format(places)
    except FileError:
        wanted = places.format  # The config has a check of its own.
    if wanted != places.format:
        message = f"scaffold.state is {wanted}, but the backlog is still kept as {places.format}"
        command = f"harness migrate --state {wanted}"
        return Condition(CODE, "warn", message, command, path=repo.display(repo.config_path))
    found = [repo.display(path) for path in strays(places)]
    message = (
        f"Not read, since the backlog is kept as {places.format}: {text.listed(found, 4)}. "
        "An older harness or a branch from before the migration wrote there"
    )
    return Condition(CODE, "warn", message, repair, path=found[0]) if found else None
