"""The notes and the history in either format. Every text is moved, and none is dropped."""

import hashlib
import re
from pathlib import Path

from workflow.backlog.branches import read_branches
from workflow.backlog.feature import Feature
from workflow.backlog.paths import Places
from workflow.backlog.strays import history_entries
from workflow.migration.changes import FileChanges
from workflow.migration.features import United
from workflow.progress import own_notes
from workflow.progress.draft import read_draft
from workflow.progress.note_merges import joined_notes
from workflow.progress.notes import Notes, read_markdown
from workflow.progress.seeds import CURRENT_NOTES, PAST_NOTES
from workflow.progress.shared_notes import closing_entry, owner_of
from workspace import files

_DATE = re.compile(r"## ([0-9]{4}-[0-9]{2}-[0-9]{2})")
# They sort before every dated entry: the whole of history.md, and notes that were nobody's.
_EARLIER, _UNASSIGNED = "0-earlier", "0-unassigned"


def _entry_path(places: Places, prefix: str, content: str) -> Path:
    """Named by its content, so that two clones that fold in one text make one file."""
    digest = hashlib.sha256(content.encode(errors="replace")).hexdigest()
    return places.past_entries / f"{prefix}-{digest[:8]}.md"


def _started_here(places: Places, united: United) -> Feature | None:
    here = read_branches(places.repo.root).here
    started = [f for f in united.features if f.get("status") == "in_progress"]
    return next((feature for feature in started if feature.get("branch") in (here, None)), None)


def _join(changes: FileChanges, path: Path, content: str, reason: str) -> None:
    present = changes.read_text(path)
    if present != content:
        joined = joined_notes(present, Notes(content))
        joined.header = Notes(present or content).header
        changes.put(path, str(joined), reason)


def as_files(places: Places, united: United, changes: FileChanges) -> None:
    _split_past(places, changes)
    current = read_markdown(places.current_notes, CURRENT_NOTES)
    moving = places.format == "list"
    owner = owner_of(united.features, Notes(current))
    owner = owner or (_started_here(places, united) if moving else None)
    if current != CURRENT_NOTES and (moving or not Notes(current).is_blank):
        _join(changes, own_notes.path_of(places, owner), current, "takes in current.md")
        if owner is None:
            changes.put(places.draft_notes.with_name(".gitignore"), "*\n")
            changes.put(_entry_path(places, _UNASSIGNED, current), current, "a copy of current.md")
    for path in (places.current_notes, places.past_notes):
        changes.remove(path, "each feature and each entry has a file of its own")


def _split_past(places: Places, changes: FileChanges) -> None:
    past = read_markdown(places.past_notes, PAST_NOTES)
    if past == PAST_NOTES:
        return
    known = "\n".join([PAST_NOTES, *(read_markdown(path, "") for path in history_entries(places))])
    parts = Notes(past)
    if places.format == "list" or parts.header.strip() not in known:
        changes.put(_entry_path(places, _EARLIER, past), past, "history.md, as it is")
        return
    for entry in (f"{section.rstrip()}\n" for section in parts.sections):
        if entry not in known:
            date = _DATE.match(entry)
            path = _entry_path(places, date[1] if date else "1", entry)
            changes.put(path, entry, "fold in an entry of history.md")


def as_lists(places: Places, united: United, changes: FileChanges) -> None:
    current = read_markdown(places.current_notes, "")
    draft = (
        read_draft(places) if places.format == "files" else read_markdown(places.draft_notes, "")
    )
    waiting = [places.draft_notes]
    active = _started_here(places, united) if places.format == "files" else None
    if active:
        waiting.insert(0, own_notes.path_of(places, active))
    for path in waiting:
        content = draft if path == places.draft_notes else read_markdown(path, "")
        if content:
            if not current and not content.startswith(own_notes.HEADING):
                current = content  # It was current.md before.
            elif content != current:
                current = str(joined_notes(content, Notes(current or CURRENT_NOTES)))
        changes.remove(path)
    changes.remove(places.draft_notes.with_name(".gitignore"))
    _put_text(changes, places.current_notes, current or CURRENT_NOTES)
    _join_past(places, united, changes, skipped=_entry_path(places, _UNASSIGNED, draft))


def _join_past(places: Places, united: United, changes: FileChanges, skipped: Path) -> None:
    past, entries = read_markdown(places.past_notes, ""), []
    for path in history_entries(places):
        content = read_markdown(path, "")
        if path.name.startswith(_EARLIER) and not past:
            past = content
        elif path != skipped:
            entries.append((path.name, content.rstrip()))
        changes.remove(path)
    still_open = {r.stored.feature["name"] for r in united.records if not r.stored.closed}
    for feature in (f for f in united.features if f["name"] not in still_open):
        path = own_notes.path_of(places, feature)
        content = read_markdown(path, "")
        if content:
            moment = str(feature.get("closed_at")).replace(":", "-").replace(".", "-")
            entries.append((moment, closing_entry(feature, Notes(content))))
            changes.remove(path)
    # Only against what is there already, after a kill: two entries may well say the same.
    whole = past = past or PAST_NOTES
    for _, entry in sorted(entries):
        if f"{entry}\n" not in past:
            whole = "{}\n\n{}\n".format(whole.removesuffix("\n"), entry)
    _put_text(changes, places.past_notes, whole)


def _put_text(changes: FileChanges, path: Path, content: str) -> None:
    if content != changes.read_text(path):
        changes.put(path, content, "takes in the notes" if files.exists(path) else "")
