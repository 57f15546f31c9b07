"""The files of a migration as data, so that the reconciler can show them and then write them."""

from pathlib import Path
from typing import NamedTuple

from workspace import files, text
from workspace.errors import ContentError


class FileChange(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes | None  # None: removed
    reason: str


class FileChanges:
    """Collects writes and removals. A read sees the writes that came before it."""

    def __init__(self) -> None:
        self._by_path: dict[Path, FileChange] = {}

    def put(self, path: Path, content: bytes | str | None, reason: str = "") -> None:
        earlier = self._by_path.get(path)
        after = content.encode(errors="replace") if isinstance(content, str) else content
        before = earlier.before if earlier else files.read_bytes(path)
        self._by_path[path] = FileChange(path, before, after, reason)

    def remove(self, path: Path, reason: str = "") -> None:
        self.put(path, None, reason)

    def read_text(self, path: Path) -> str:
        change = self._by_path.get(path)
        try:
            data = change.after if change else files.read_bytes(path)
            return text.with_lf(files.decode(data or b""))
        except ContentError as error:
            raise error.in_file(path) from error

    def in_order(self, switch: Path) -> list[FileChange]:
        """Writes, then the file that switches the format, then removals: no reader sees a gap."""
        changes = [change for change in self._by_path.values() if change.before != change.after]
        return sorted(changes, key=lambda c: 1 if c.path == switch else 2 * (c.after is None))
