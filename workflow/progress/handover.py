"""current.md follows the active feature. Notes are moved, never dropped.

Those of a closed feature go to history.md. Those of one that is set aside, or that belongs to
another branch, wait in `notes_<name>.md` until it is active again. The `files` format moves no
notes: see `own_notes`.
"""

from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature, label
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workflow.progress import notes, own_notes
from workflow.progress.note_merges import joined_notes
from workflow.progress.notes import Notes
from workflow.progress.seeds import CURRENT_NOTES
from workflow.progress.shared_notes import (
    other_owner,
    owner_of,
    read_current,
    read_past,
    read_waiting,
)
from workspace import text
from workspace.repo import Repo


def check_readable(places: Places) -> None:
    """Fail before a change of status begins, rather than in the middle of it."""
    if places.format == "files":
        places.inside(places.progress)
        own_notes.read_notes(places, None)
        return
    places.inside(places.current_notes)
    places.inside(places.past_notes)
    read_current(places)
    read_past(places)


def _cleared(current: Notes) -> Notes:
    """Blank sections under the same header, which may hold a person's own lines."""
    cleared = Notes(current.header)
    cleared.name_feature("_none_", notes.EMPTY)
    headings = [section.partition("\n")[0] for section in current.sections]
    cleared.sections = ["\n".join(f"{heading}\n\n{notes.EMPTY}\n" for heading in headings)]
    return Notes(str(cleared))


def follow_active(backlog: Backlog) -> None:
    if backlog.format == "files":
        own_notes.follow_active(backlog)
        return
    places, active = backlog.places, active_feature(backlog)
    current = read_current(places)
    if other := other_owner(backlog, active, current):
        if not current.is_blank:
            aside = joined_notes(read_waiting(places, other), current)
            notes.write_markdown(places, places.progress_file("notes", other["name"]), str(aside))
        current = _cleared(current)
    if active:
        current = joined_notes(read_waiting(places, active), current)
        current.name_feature(label(active), text.one_line(active.get("started_at", ""))[:10])
    elif (owner := owner_of(backlog.open, current)) and owner.get("status") in own_notes.SET_ASIDE:
        current.name_feature(f"{label(owner)} ({owner['status']})", None)
    elif not other:
        return
    notes.write_markdown(places, places.current_notes, str(current))
    if active:
        places.progress_file("notes", active["name"]).unlink(missing_ok=True)


def notes_in_hand(repo: Repo) -> Notes:
    """The notes to write into. After a merge or in a new worktree they may be another feature's."""
    backlog = Backlog(repo)
    places, active = backlog.places, active_feature(backlog)
    waiting = active and read_waiting(places, active)
    current = read_current(places)
    if waiting or other_owner(backlog, active, current):
        follow_active(backlog)
        return read_current(places)
    return current


def is_following(backlog: Backlog, active: Feature) -> bool:
    if backlog.format == "files":
        return True
    named = read_current(backlog.places).feature_lines()[0]
    return (
        named == label(active)
        and not backlog.places.progress_file("notes", active["name"]).exists()
    )


def archive_notes(backlog: Backlog, closed: Feature) -> None:
    """Safe to repeat after a kill. `backlog.open` no longer holds the feature."""
    places = backlog.places
    if backlog.format == "files":
        return
    current = read_current(places)
    owner = owner_of([*backlog.open, closed], current)
    in_hand = owner is closed or (owner is None and active_feature(backlog) is None)
    kept = joined_notes(read_waiting(places, closed), current if in_hand else Notes(CURRENT_NOTES))
    entry = closing_entry(closed, kept)
    if f"{entry}\n" not in read_past(places):
        append_past(places, entry)
    if in_hand:
        notes.write_markdown(places, places.current_notes, str(_cleared(current)))
    places.progress_file("notes", closed["name"]).unlink(missing_ok=True)


def closing_entry(closed: Feature, kept: Notes) -> str:
    """A closed feature's notes as an entry of history.md."""
    heading = f"## {text.one_line(closed.get('closed_at'))[:10]} — Closed {label(closed)}"
    bodies = [(notes.title_of(each), notes.body_of(each)) for each in kept.sections]
    return "\n\n".join([heading, *(f"### {title}\n\n{body}" for title, body in bodies if body)])


def append_past(places: Places, entry: str) -> None:
    past = read_past(places).removesuffix("\n")
    notes.write_markdown(places, places.past_notes, f"{past}\n\n{entry}\n")
