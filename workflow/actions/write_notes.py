"""What agents write into the notes."""

from pathlib import Path

from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog, refuse_while_migrating
from workflow.progress import notes, own_notes
from workflow.progress.handover import append_past, notes_in_hand
from workflow.progress.notes import Notes
from workspace import clock, text
from workspace.repo import Repo


class _InHand:
    """The notes that a write goes to. Make it under the lock."""

    def __init__(self, repo: Repo) -> None:
        self.places = Places(repo)
        refuse_while_migrating(self.places)
        self.feature: Feature | None = None
        if self.places.format == "files":
            backlog = Backlog(repo, quick=True)
            self.feature = own_notes.feature_in_hand(backlog, active_feature(backlog))
            self.notes: Notes = own_notes.read_notes(self.places, self.feature)
        else:
            self.notes = notes_in_hand(repo)

    @property
    def is_draft(self) -> bool:
        return self.places.format == "files" and self.feature is None

    def save(self) -> Path:
        if self.places.format == "files":
            return own_notes.write_notes(self.places, self.feature, self.notes)
        notes.write_markdown(self.places, self.places.current_notes, str(self.notes))
        return self.places.current_notes


def log(repo: Repo, entry: str) -> str:
    """Add a line to the log, and return it."""
    entry = text.required(entry, "entry")
    with repo.lock():
        hand, now = _InHand(repo), clock.timestamp()
        line = notes.as_list_item(f"{now[:16].replace('T', ' ')} — {entry}")
        if hand.is_draft:  # A draft is not committed, and a log is a record for the team.
            own_notes.add_to_history(hand.places, f"## {now[:10]} — Log\n\n{line}")
        else:
            hand.notes.set_body(notes.LOG, f"{hand.notes.body(notes.LOG)}\n{line}".lstrip("\n"))
            hand.save()
    return line


def set_section(repo: Repo, title: str, content: str) -> str:
    """Replace the plan or the next step, and return the file's path."""
    body = notes.as_text(text.required(content, "content"))
    with repo.lock():
        hand = _InHand(repo)
        hand.notes.set_body(title, body)
        return repo.display(hand.save())


def append_session(repo: Repo, fields: dict[str, str]) -> dict[str, str]:
    """Add a finished session to the history, and return the reply of `history_append`."""
    date = clock.timestamp()[:10]
    items = [
        notes.as_list_item(f"**{name.capitalize()}:** {text.required(value, name)}")
        for name, value in fields.items()
    ]
    entry = "\n".join([f"## {date} — Session closed", *items])
    with repo.lock():
        places = Places(repo)
        refuse_while_migrating(places)
        if places.format == "files":
            path = own_notes.add_to_history(places, entry)
        else:
            append_past(places, entry)
            path = places.past_notes
    return {"appended_to": repo.display(path), "date": date}
