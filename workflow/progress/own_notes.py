"""The notes in the `files` format, where no committed file is shared between features.

A feature's notes are `notes_<name>.md` from its start on, and stay there when it closes. Each
entry of the history is a file. A plan that is written before any feature starts waits in a draft,
which git ignores, and goes to the feature that starts next.
"""

import os
from pathlib import Path

from workflow.backlog.branches import active_feature, read_branches
from workflow.backlog.feature import Feature, label
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workflow.progress import notes
from workflow.progress.note_merges import joined_notes
from workflow.progress.notes import Notes, read_markdown, write_markdown
from workspace import clock, files

SET_ASIDE = ("pending", "spec_ready", "blocked")
HEADING = "# Notes on "
_SECTIONS = "".join(
    f"\n## {title}\n\n{notes.EMPTY}\n" for title in (notes.PLAN, notes.LOG, notes.NEXT_STEP)
)


def blank_notes(feature: Feature | None) -> str:
    return f"{HEADING}{label(feature) if feature else 'the next feature'}\n{_SECTIONS}"


def path_of(places: Places, feature: Feature | None) -> Path:
    return places.progress_file("notes", feature["name"]) if feature else places.draft_notes


def read_notes(places: Places, feature: Feature | None) -> Notes:
    return Notes(read_markdown(path_of(places, feature), blank_notes(feature)))


def write_notes(places: Places, feature: Feature | None, written: Notes) -> Path:
    path = path_of(places, feature)
    if feature is None:
        files.make_local_folder(places.inside(path.parent))
    write_markdown(places, path, str(written))
    return path


def feature_in_hand(backlog: Backlog, active: Feature | None) -> Feature | None:
    """The active feature, else the one that was last set aside on this branch."""
    if active:
        return active
    number, _, branch = (files.read_text(_last_active(backlog.places)) or "").partition(" ")
    if not number.isdecimal() or branch != str(read_branches(backlog.repo.root).here):
        return None
    last = backlog.find(int(number))
    return last if last and last.get("status") in SET_ASIDE else None


def _last_active(places: Places) -> Path:
    return places.cache / "last-active"


def follow_active(backlog: Backlog) -> None:
    places, active = backlog.places, active_feature(backlog)
    if active is None:
        return
    line = f"{active['id']} {read_branches(backlog.repo.root).here}"
    if files.read_text(_last_active(places)) != line:
        files.make_local_folder(places.inside(places.cache))
        places.write(_last_active(places), line)
    if draft := read_markdown(places.draft_notes, ""):
        if not Notes(draft).is_blank:
            own = read_notes(places, active)
            joined = joined_notes(str(own), Notes(draft))
            joined.header = own.header
            write_notes(places, active, joined)
        places.draft_notes.unlink()


def add_to_history(places: Places, entry: str) -> Path:
    """The names sort by time, and no two clones choose the same."""
    moment = clock.timestamp().replace(":", "-").replace(".", "-").removesuffix("Z")
    path = places.past_entries / f"{moment}-{os.urandom(4).hex()}.md"
    places.write(path, f"{entry}\n")
    return path
