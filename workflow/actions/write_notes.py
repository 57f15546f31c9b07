"""What agents write into the notes."""

from collections.abc import Iterator
from contextlib import contextmanager

from workflow.backlog.store import Backlog, refuse_while_migrating
from workflow.progress import notes
from workflow.progress.keeping import Notebook, notebook
from workspace import clock, text
from workspace.repo import Repo


@contextmanager
def _writing(repo: Repo) -> Iterator[Notebook]:
    """Notes can be written while the backlog is broken."""
    with repo.lock():
        backlog = Backlog(repo, quick=True)
        refuse_while_migrating(backlog.places)
        yield notebook(backlog)


def log(repo: Repo, entry: str) -> str:
    """Add a line to the log, and return it."""
    entry = text.required(entry, "entry")
    with _writing(repo) as kept:
        line = notes.as_list_item(f"{clock.timestamp()[:16].replace('T', ' ')} — {entry}")
        kept.log(line)
    return line


def set_section(repo: Repo, title: str, content: str) -> str:
    """Replace the plan or the next step, and return the file's path."""
    body = notes.as_text(text.required(content, "content"))
    with _writing(repo) as kept:
        return repo.display(kept.set_section(title, body))


def append_session(repo: Repo, fields: dict[str, str]) -> dict[str, str]:
    """Add a finished session to the history, and return the reply of `history_append`."""
    date = clock.timestamp()[:10]
    items = [
        notes.as_list_item(f"**{name.capitalize()}:** {text.required(value, name)}")
        for name, value in fields.items()
    ]
    with _writing(repo) as kept:
        path = kept.add_to_history("\n".join([f"## {date} — Session closed", *items]))
    return {"appended_to": repo.display(path), "date": date}
