"""Find damage in the memory before a search runs into it."""

from typing import TYPE_CHECKING

from memory import database
from memory.carrying import path_to_read
from workspace.errors import FileError
from workspace.repo import Repo

if TYPE_CHECKING:
    from sqlite3 import Connection


def require_whole(repo: Repo) -> None:
    """Reads every table, and raises `FileError` for a damaged one."""
    path = path_to_read(repo)
    if database.read(path, _is_damaged):
        advice = "Restore it from a backup, or move it away to start an empty memory"
        raise FileError(path, f"is damaged and was left as it is. {advice}")


def _is_damaged(db: "Connection") -> bool:
    # Table by table: some versions of SQLite can check a virtual table only by writing to it.
    found = db.execute(
        "SELECT 1 FROM sqlite_master, pragma_quick_check(name) "
        "WHERE type = 'table' AND rootpage > 0 AND quick_check != 'ok'"
    )
    return found.fetchone() is not None
