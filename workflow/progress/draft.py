"""The notes that wait for a feature to start, in the `files` format.

Git ignores their file, so `git clean` would erase it unseen. A copy lies in git's own folder.
"""

from contextlib import suppress
from pathlib import Path

from workflow.backlog.paths import Places
from workflow.progress.notes import read_markdown, write_markdown
from workspace import files, git
from workspace.errors import FileError


def read_draft(places: Places) -> str:
    spare = _spare(places)
    if spare and not files.exists(places.draft_notes):
        return read_markdown(spare, "")
    return read_markdown(places.draft_notes, "")


def write_draft(places: Places, markdown: str) -> None:
    files.make_local_folder(places.inside(places.draft_notes.parent))
    write_markdown(places, places.draft_notes, markdown)
    spare = _spare(places)
    if spare:
        with suppress(FileError):  # In a sandbox git's folder is read-only.
            files.write_atomic(spare, markdown.encode(errors="replace"))


def remove_draft(places: Places) -> None:
    spare = _spare(places)
    try:
        if spare and spare.exists():
            spare.unlink()
    except OSError:
        write_draft(places, "")  # An empty draft outranks the copy that cannot be removed.
    else:
        places.draft_notes.unlink(missing_ok=True)


def _spare(places: Places) -> Path | None:
    """Each worktree has its own."""
    root = places.repo.root
    checkout = git.find_checkout(root)
    if checkout is None:
        return None
    return checkout.git_dir / "harness" / root.relative_to(checkout.top) / places.draft_notes.name
