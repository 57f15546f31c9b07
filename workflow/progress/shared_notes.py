"""The notes as they are on disk, and whose they are."""

from workflow.backlog.branches import read_branches
from workflow.backlog.feature import Feature
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workflow.progress import own_notes
from workflow.progress.notes import NEXT_STEP, Notes, read_markdown
from workflow.progress.seeds import CURRENT_NOTES, PAST_NOTES
from workspace import text


def read_current(places: Places) -> Notes:
    return Notes(read_markdown(places.current_notes, CURRENT_NOTES))


def read_past(places: Places) -> str:
    return read_markdown(places.past_notes, PAST_NOTES)


def read_waiting(places: Places, feature: Feature) -> str:
    """What was set aside while another feature was active; empty where nothing was."""
    return read_markdown(places.progress_file("notes", feature["name"]), "")


def owner_of(features: list[Feature], current: Notes) -> Feature | None:
    """By id, and by name too where an id is shared or has been renumbered."""
    if (named := current.owner) is None:
        return None
    by_id = [f for f in features if named[0] in (f["id"], f.get("renumbered_from"))]
    by_name = [f for f in by_id if text.one_line(f["name"], 150) == named[1]]
    return next(iter(by_name or by_id), None)


def other_owner(backlog: Backlog, active: Feature | None, current: Notes) -> Feature | None:
    """The feature that these notes are about, where it is not this checkout's work."""
    owner = owner_of(backlog.open, current)
    if owner is None or owner is active:
        return None
    if active:
        return owner
    # A new worktree begins with a copy of the notes of the one that it was made from.
    return owner if owner.get("branch") in read_branches(backlog.repo.root).elsewhere else None


def next_step(backlog: Backlog, active: Feature | None) -> str:
    if backlog.format == "files":
        in_hand = own_notes.feature_in_hand(backlog, active)
        return own_notes.read_notes(backlog.places, in_hand).words(NEXT_STEP)
    current = read_current(backlog.places)
    step = "" if other_owner(backlog, active, current) else current.words(NEXT_STEP)
    if active and not step:
        return Notes(read_waiting(backlog.places, active)).words(NEXT_STEP)
    return step
