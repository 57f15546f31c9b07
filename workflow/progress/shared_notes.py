"""The notes in the `list` format, where current.md follows the active feature.

Notes are moved, never dropped. Those of a closed feature go to history.md. Those of one that is set
aside, or that belongs to another branch, wait in `notes_<name>.md` until it is active again.
"""

from pathlib import Path

from workflow.backlog.branches import active_feature, read_branches
from workflow.backlog.feature import SET_ASIDE, Feature, label
from workflow.backlog.list_format import BACKLOG_KEY, HISTORY_KEY
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workflow.progress import notes
from workflow.progress.note_merges import joined_notes
from workflow.progress.notes import NEXT_STEP, Notes, read_markdown, write_markdown
from workflow.progress.seeds import CURRENT_NOTES, PAST_NOTES
from workspace import json_text, text


class SharedNotes:
    def __init__(self, backlog: Backlog) -> None:
        self._backlog, self._places = backlog, backlog.places

    @staticmethod
    def seeds(places: Places) -> dict[Path, str]:
        return {
            places.backlog: json_text.pretty({BACKLOG_KEY: []}),
            places.history: json_text.pretty({HISTORY_KEY: []}),
            places.current_notes: CURRENT_NOTES,
            places.past_notes: PAST_NOTES,
        }

    def paths(self) -> list[Path]:
        return [self._places.current_notes, self._places.past_notes]

    def check_readable(self) -> None:
        for path in self.paths():
            self._places.inside(path)
            read_markdown(path, "")

    def read(self, feature: Feature) -> Notes:
        current = self._current()
        is_current = owner_of(self._backlog.open, current) == feature
        return current if is_current else Notes(self._waiting(feature))

    def next_step(self, active: Feature | None) -> str:
        current = self._current()
        step = "" if self._other_owner(active, current) else current.words(NEXT_STEP)
        return Notes(self._waiting(active)).words(NEXT_STEP) if active and not step else step

    def set_section(self, title: str, body: str) -> Path:
        in_hand = self._in_hand()
        in_hand.set_body(title, body)
        return self._write_current(in_hand)

    def log(self, line: str) -> None:
        in_hand = self._in_hand()
        in_hand.log(line)
        self._write_current(in_hand)

    def add_to_history(self, entry: str) -> Path:
        past = self._past().removesuffix("\n")
        write_markdown(self._places, self._places.past_notes, f"{past}\n\n{entry}\n")
        return self._places.past_notes

    def follow_active(self) -> None:
        active, current = active_feature(self._backlog), self._current()
        other = self._other_owner(active, current)
        if other:
            if not current.is_blank:
                aside = joined_notes(self._waiting(other), current)
                write_markdown(self._places, self._waiting_path(other), str(aside))
            current = _cleared(current)
        owner = owner_of(self._backlog.open, current)
        if active:
            current = joined_notes(self._waiting(active), current)
            current.name_feature(label(active), text.one_line(active.get("started_at", ""))[:10])
        elif owner and owner.get("status") in SET_ASIDE:
            current.name_feature(f"{label(owner)} ({owner['status']})", None)
        elif not other:
            return
        self._write_current(current)
        if active:
            self._waiting_path(active).unlink(missing_ok=True)

    def is_following(self, active: Feature) -> bool:
        named = self._current().feature_lines()[0]
        return named == label(active) and not self._waiting_path(active).exists()

    def archive(self, closed: Feature) -> None:
        current = self._current()
        owner = owner_of([*self._backlog.open, closed], current)
        in_hand = owner is closed or (owner is None and active_feature(self._backlog) is None)
        kept = joined_notes(self._waiting(closed), current if in_hand else Notes(CURRENT_NOTES))
        entry = closing_entry(closed, kept)
        if f"{entry}\n" not in self._past():
            self.add_to_history(entry)
        if in_hand:
            self._write_current(_cleared(current))
        self._waiting_path(closed).unlink(missing_ok=True)

    def _current(self) -> Notes:
        return Notes(read_markdown(self._places.current_notes, CURRENT_NOTES))

    def _write_current(self, current: Notes) -> Path:
        write_markdown(self._places, self._places.current_notes, str(current))
        return self._places.current_notes

    def _past(self) -> str:
        return read_markdown(self._places.past_notes, PAST_NOTES)

    def _waiting_path(self, feature: Feature) -> Path:
        return self._places.progress_file("notes", feature["name"])

    def _waiting(self, feature: Feature) -> str:
        """What was set aside while another feature was active; empty where nothing was."""
        return read_markdown(self._waiting_path(feature), "")

    def _in_hand(self) -> Notes:
        """After a merge or in a new worktree, current.md may be another feature's."""
        active = active_feature(self._backlog)
        if (active and self._waiting(active)) or self._other_owner(active, self._current()):
            self.follow_active()
        return self._current()

    def _other_owner(self, active: Feature | None, current: Notes) -> Feature | None:
        """The feature that these notes are about, where it is not this checkout's work."""
        owner = owner_of(self._backlog.open, current)
        if owner is None or owner is active:
            return None
        if active:
            return owner
        # A new worktree begins with a copy of the notes of the one that it was made from.
        elsewhere = read_branches(self._backlog.repo.root).elsewhere
        return owner if owner.get("branch") in elsewhere else None


def owner_of(features: list[Feature], current: Notes) -> Feature | None:
    """By id, and by name too where an id is shared or has been renumbered."""
    named = current.owner
    if named is None:
        return None
    by_id = [f for f in features if named[0] in (f["id"], f.get("renumbered_from"))]
    by_name = [f for f in by_id if text.one_line(f["name"], 150) == named[1]]
    return next(iter(by_name or by_id), None)


def closing_entry(closed: Feature, kept: Notes) -> str:
    """A closed feature's notes as an entry of history.md."""
    heading = f"## {text.one_line(closed.get('closed_at'))[:10]} — Closed {label(closed)}"
    bodies = [(notes.title_of(each), notes.body_of(each)) for each in kept.sections]
    return "\n\n".join([heading, *(f"### {title}\n\n{body}" for title, body in bodies if body)])


def _cleared(current: Notes) -> Notes:
    """Blank sections under the same header, which may hold a person's own lines."""
    cleared = Notes(current.header)
    cleared.name_feature("_none_", notes.EMPTY)
    headings = [section.partition("\n")[0] for section in current.sections]
    cleared.sections = ["\n".join(f"{heading}\n\n{notes.EMPTY}\n" for heading in headings)]
    return Notes(str(cleared))
