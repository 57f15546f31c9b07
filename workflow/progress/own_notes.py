"""The notes in the `files` format, where no committed file is shared between features.

A feature's notes are `notes_<name>.md` from its start on, and stay there when it closes. Each
entry of the history is a file. A plan that is written before any feature starts waits in a draft,
which git ignores, and goes to the feature that starts next.
"""

import os
from pathlib import Path

from workflow.backlog.branches import active_feature, read_branches
from workflow.backlog.feature import SET_ASIDE, Feature, label
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workflow.progress import notes
from workflow.progress.draft import read_draft, remove_draft, write_draft
from workflow.progress.note_merges import joined_notes
from workflow.progress.notes import Notes, read_markdown, write_markdown
from workflow.progress.seeds import FEATURES_README
from workspace import clock, files

HEADING = "# Notes on "
_SECTIONS = "".join(
    f"\n## {title}\n\n{notes.EMPTY}\n" for title in (notes.PLAN, notes.LOG, notes.NEXT_STEP)
)


def path_of(places: Places, feature: Feature | None) -> Path:
    return places.progress_file("notes", feature["name"]) if feature else places.draft_notes


class OwnNotes:
    """In place of a feature, None stands for the draft."""

    def __init__(self, backlog: Backlog) -> None:
        self._backlog, self._places = backlog, backlog.places
        self._last_active = backlog.places.cache / "last-active"

    @staticmethod
    def seeds(places: Places) -> dict[Path, str]:
        return {places.features_readme: FEATURES_README}

    def paths(self) -> list[Path]:
        started = (feature for feature in self._backlog.open if "started_at" in feature)
        unmigrated = [self._places.current_notes, self._places.past_notes]
        return [*unmigrated, *(path_of(self._places, feature) for feature in (None, *started))]

    def check_readable(self) -> None:
        self._places.inside(self._places.progress)
        self.read(None)

    def read(self, feature: Feature | None) -> Notes:
        blank = f"{HEADING}{label(feature) if feature else 'the next feature'}\n{_SECTIONS}"
        if feature is None:
            return Notes(read_draft(self._places) or blank)
        return Notes(read_markdown(path_of(self._places, feature), blank))

    def next_step(self, active: Feature | None) -> str:
        return self.read(active or self._last_set_aside()).words(notes.NEXT_STEP)

    def set_section(self, title: str, body: str) -> Path:
        feature = self._in_hand()
        written = self.read(feature)
        written.set_body(title, body)
        return self._write(feature, written)

    def log(self, line: str) -> None:
        feature = self._in_hand()
        if feature is None:  # A draft is not committed, and a log is a record for the team.
            self.add_to_history(f"## {clock.timestamp()[:10]} — Log\n\n{line}")
        else:
            written = self.read(feature)
            written.log(line)
            self._write(feature, written)

    def add_to_history(self, entry: str) -> Path:
        """The names sort by time, and no two clones choose the same."""
        moment = clock.timestamp().replace(":", "-").replace(".", "-").removesuffix("Z")
        path = self._places.past_entries / f"{moment}-{os.urandom(4).hex()}.md"
        self._places.write(path, f"{entry}\n")
        return path

    def follow_active(self) -> None:
        places, active = self._places, active_feature(self._backlog)
        if active is None:
            return
        line = f"{active['id']} {read_branches(places.repo.root).here}"
        if files.read_text(self._last_active) != line:
            files.make_local_folder(places.inside(places.cache))
            places.write(self._last_active, line)
        draft = read_draft(places)
        if not Notes(draft).is_blank:
            own = self.read(active)
            joined = joined_notes(str(own), Notes(draft))
            joined.header = own.header
            self._write(active, joined)
        if draft:
            remove_draft(places)

    def is_following(self, active: Feature) -> bool:
        return True

    def archive(self, closed: Feature) -> None:
        """They stay where they are."""

    def _write(self, feature: Feature | None, written: Notes) -> Path:
        path = path_of(self._places, feature)
        if feature is None:
            write_draft(self._places, str(written))
        else:
            write_markdown(self._places, path, str(written))
        return path

    def _in_hand(self) -> Feature | None:
        return active_feature(self._backlog) or self._last_set_aside()

    def _last_set_aside(self) -> Feature | None:
        """On this branch."""
        number, _, branch = (files.read_text(self._last_active) or "").partition(" ")
        if not number.isdecimal() or branch != str(read_branches(self._places.repo.root).here):
            return None
        last = self._backlog.find(int(number))
        return last if last and last.get("status") in SET_ASIDE else None
