"""The files that differ between a commit and the working tree, with their content on each side."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workspace import files, git


class Edit(NamedTuple):
    """One changed file. A side on which it does not exist is None; a link holds its target."""

    path: str
    before: bytes | None
    after: bytes | None

    def texts(self) -> tuple[str, str]:
        return as_text(self.before), as_text(self.after)


class Diff:
    """Untracked files count, ignored ones do not. A moved file is one removed and one added."""

    def __init__(self, root: Path, commit: str) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self.root, self.commit = root, commit
        with ThreadPoolExecutor(1) as pool:  # Each of the two walks the whole tree.
            others = pool.submit(git.untracked_files, root)
            differences = git.differences(root, commit)
        self._blobs: dict[str, str] = {}
        self.added: set[str] = set()
        self.removed: set[str] = set()
        for path, old_mode, new_mode, blob in differences:
            if old_mode == git.ABSENT_MODE:
                self.added.add(path)
            elif new_mode == git.ABSENT_MODE:
                self.removed.add(path)
            if old_mode not in (git.ABSENT_MODE, git.SUBMODULE_MODE):
                self._blobs[path] = blob
        untracked = {path for path in others.result() if not path.endswith("/")}
        self.added |= untracked - self.removed
        self.removed -= untracked
        self.paths = sorted({each.path for each in differences} | untracked)

    def edits(self, paths: Iterable[str]) -> list[Edit]:
        """The content of those of `paths` that changed, read with one git process."""
        wanted = sorted(set(paths).intersection(self.paths))
        old = [path for path in wanted if path in self._blobs]
        contents = git.read_objects(self.root, [self._blobs[path] for path in old])
        before = dict(zip(old, contents, strict=True))
        return [Edit(path, before.get(path), self._on_disk(path)) for path in wanted]

    def _on_disk(self, path: str) -> bytes | None:
        file = self.root / path
        if path in self.removed:
            return None
        if file.is_symlink():
            return os.fsencode(os.readlink(file))
        return files.read_bytes(file) if file.is_file() else None


def as_text(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
