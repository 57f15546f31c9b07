"""The files that differ between a commit and the working tree, with their content on each side."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workspace import files, git

_ABSENT, _SUBMODULE = "000000", "160000"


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
        options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty")
        compare = ("-c", "diff.autoRefreshIndex=true", "diff", *options, "--relative", commit, "--")
        with ThreadPoolExecutor(1) as pool:  # Each of the two walks the whole tree.
            others = pool.submit(git_fields, root, "ls-files", "-zo", "--exclude-standard")
            fields = git_fields(root, *compare)
        self._blobs: dict[str, str] = {}
        self.added: set[str] = set()
        self.removed: set[str] = set()
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, blob = header[1:].split()[:3]
            if old_mode == _ABSENT:
                self.added.add(path)
            elif new_mode == _ABSENT:
                self.removed.add(path)
            if old_mode not in (_ABSENT, _SUBMODULE):
                self._blobs[path] = blob
        untracked = {path for path in others.result() if not path.endswith("/")}
        self.added |= untracked - self.removed
        self.removed -= untracked
        self.paths = sorted({*fields[1::2], *untracked})

    def edits(self, paths: Iterable[str]) -> list[Edit]:
        """The content of those of `paths` that changed, read with one git process."""
        wanted = sorted(set(paths).intersection(self.paths))
        old = [path for path in wanted if path in self._blobs]
        contents = read_objects(self.root, [self._blobs[path] for path in old])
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


def git_fields(root: Path, *args: str) -> list[str]:
    """The output of a git command that was given `-z`."""
    return os.fsdecode(git.require(root, *args)).split("\0")[:-1]


def read_objects(root: Path, names: list[str]) -> list[bytes | None]:
    """The content of each git object, such as `HEAD:./a.py`; None where there is none."""
    if not names:
        return []
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    answer = git.require(root, "cat-file", "--batch", "--follow-symlinks", stdin=asked)
    contents: list[bytes | None] = []
    position = 0
    for _ in names:
        end = answer.index(b"\n", position)
        kind, _, size = answer[position:end].rpartition(b" ")
        position = end + 1
        if size.isdigit():
            content = answer[position : position + int(size)]
            contents.append(content if kind.endswith(b" blob") else None)
            position += int(size) + 1
        else:
            contents.append(None)
    return contents
