"""Where the notes are kept. This is the store's one choice between its two formats for them."""

from pathlib import Path
from typing import Protocol

from workflow.backlog.feature import Feature
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workflow.progress.notes import Notes
from workflow.progress.own_notes import OwnNotes
from workflow.progress.shared_notes import SharedNotes
from workspace.repo import Repo


class Notebook(Protocol):
    """The notes of one snapshot of the backlog. Its writes belong under the lock.

    The notes "in hand" are the active feature's, or those of the work that is to come.
    """

    def __init__(self, backlog: Backlog) -> None: ...

    @staticmethod
    def seeds(places: Places) -> dict[Path, str]:
        """The first content of the files of a new backlog."""

    def paths(self) -> list[Path]:
        """The files that must be readable for work to go on."""

    def check_readable(self) -> None:
        """Fail before a change of status begins, rather than in the middle of it."""

    def read(self, feature: Feature) -> Notes: ...

    def next_step(self, active: Feature | None) -> str:
        """Of the notes in hand."""

    def set_section(self, title: str, body: str) -> Path:
        """Of the notes in hand. Returns their file."""

    def log(self, line: str) -> None: ...

    def add_to_history(self, entry: str) -> Path: ...

    def follow_active(self) -> None:
        """Call after a change of status."""

    def is_following(self, active: Feature) -> bool:
        """Whether `follow_active` would leave things as they are."""

    def archive(self, closed: Feature) -> None:
        """Safe to repeat after a kill. `backlog.open` no longer holds the feature."""


def notebook(backlog: Backlog) -> Notebook:
    return _kind(backlog.places)(backlog)


def seed_files(repo: Repo) -> dict[str, str]:
    places = Places(repo)
    return {repo.display(path): content for path, content in _kind(places).seeds(places).items()}


def _kind(places: Places) -> type[Notebook]:
    return OwnNotes if places.format == "files" else SharedNotes
