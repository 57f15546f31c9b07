"""The optional facts of a feature, checked alike when it is added and when it changes."""

import re
from pathlib import Path
from typing import NamedTuple

from workflow.backlog.feature import PRIORITY_WORDS, Feature, parse_priority
from workflow.backlog.paths import Places
from workflow.gates.spec import spec_of
from workspace import text
from workspace.errors import HarnessError

_MAX_TICKET_CHARS = 500


class Details(NamedTuple):
    """None leaves a fact as it is. An empty text or `none` clears a priority or a ticket."""

    spec: str | None = None
    priority: int | str | None = None
    ticket: str | None = None

    @property
    def are_given(self) -> bool:
        return any(value is not None for value in self)

    def apply(self, places: Places, feature: Feature) -> None:
        if self.spec is not None:
            feature |= {"sdd": True, "spec_folder": _spec_folder(places, self.spec)}
            spec_of(places, feature)  # What cannot be read is refused now.
        if self.priority is not None:
            feature.pop("priority", None)
            if not _clears(self.priority):
                feature["priority"] = _priority(self.priority)
        if self.ticket is not None:
            feature.pop("ticket", None)
            if not _clears(self.ticket):
                feature["ticket"] = _ticket(self.ticket)


def _clears(value: object) -> bool:
    return str(value).strip().lower() in ("", "none")


def _spec_folder(places: Places, given: str) -> str:
    """A Markdown file stands for the folder that holds it."""
    repo = places.repo
    path = places.inside(Path(given.strip().replace("\\", "/")))
    if path.suffix == ".md" and path.is_file():
        path = path.parent
    if not path.is_dir():
        raise HarnessError(
            f"The spec cannot be in {text.one_line(given)}: there is no such folder in the repo. "
            "To write a new spec, use sdd."
        )
    folder = repo.display(path)
    if path == repo.root or {".git", ".harness"}.intersection(folder.split("/")):
        raise HarnessError(
            f"{folder}/ is not the folder of one spec. Give one such as .kiro/specs/NAME, "
            "specs/001-NAME or openspec/changes/NAME."
        )
    return folder


def _priority(given: int | str) -> int:
    number = parse_priority(given)
    if number is None:
        raise HarnessError(
            f"The priority {text.one_line(given, 40)!r} is not a number from 0 (first) to 4, "
            f"nor one of {', '.join(PRIORITY_WORDS)}."
        )
    return number


def _ticket(given: str) -> str:
    ticket = text.clean(given, "ticket")
    if len(ticket) > _MAX_TICKET_CHARS or re.search(r"[\x00-\x1f\x7f-\x9f]", ticket):
        raise HarnessError(
            f"A ticket is a link or a key, on one line of at most {_MAX_TICKET_CHARS} characters."
        )
    return ticket
