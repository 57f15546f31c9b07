"""What agents have learned about a repo, kept in SQLite and shared by the repo's worktrees.

Status imports this package, so SQLite and `regex` are loaded only when they are first used.
"""

from memory.entries import Entry, EntryType, session_summary
from memory.hits import Hit, search
from memory.store import Saved, forget, get, recent_blockers, save

__all__ = [
    "Entry",
    "EntryType",
    "Hit",
    "Saved",
    "forget",
    "get",
    "recent_blockers",
    "save",
    "search",
    "session_summary",
]
