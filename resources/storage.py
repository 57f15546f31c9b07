"""Where content is kept. Kinds edit content and do no I/O; a medium loads and stores it."""

import json
import os
import stat
from pathlib import Path
from typing import Protocol

from resources.model import Content
from workspace import files, git
from workspace.errors import FileError
from workspace.freshness import depends_on

GIT_CONFIG_PATH = ".git/config"


class Medium(Protocol):
    is_folder: bool = False

    def load(self, place: Path) -> Content | None:
        """Raises `FileError` where the place cannot be read."""

    def store(self, place: Path, content: Content | None) -> None:
        """All or nothing. None removes."""


class Disk(Medium):
    def load(self, place: Path, limit: int = files.MAX_FILE_BYTES) -> Content | None:
        if not files.exists(place):
            _require_room(place)
        data = files.read_bytes(place, limit)
        if data is None:
            return None
        try:
            mode = place.stat().st_mode
        except FileNotFoundError:  # A plan is made without the lock, beside other writers.
            return None
        # Windows has no run bit to lose.
        return Content(data, os.name == "nt" or bool(mode & stat.S_IXUSR))

    def store(self, place: Path, content: Content | None) -> None:
        if content is None:
            place.unlink(missing_ok=True)
            return
        mode = None
        if os.name != "nt" and (content.executable or place.exists()):
            mode = stat.S_IMODE(place.stat().st_mode) if place.exists() else 0o644
            if content.executable != bool(mode & stat.S_IXUSR):
                mode = mode | (mode & 0o444) >> 2 if content.executable else mode & ~0o111
        files.write_atomic(place, content.data, mode=mode, only_writer=True)


def _require_room(absent: Path) -> None:
    """Such as a link to a folder, checked out as a file. Windows calls all below it absent."""
    nearest = os.path.dirname(absent)
    while not os.path.exists(nearest) and nearest != os.path.dirname(nearest):
        nearest = os.path.dirname(nearest)
    if os.path.isfile(nearest):
        depends_on(Path(nearest))
        name = os.path.basename(nearest)
        raise FileError(absent, f"needs {name} to be a folder, but that is a file")


class GitSection(Medium):
    """One section of the repo's git config, seen as a JSON object. Git does the editing."""

    def __init__(self, section: str) -> None:
        self.section = section

    def load(self, place: Path) -> Content | None:
        ours = git.local_section(self._root(place), self.section)
        return Content(json.dumps(ours).encode()) if ours else None

    def store(self, place: Path, content: Content | None) -> None:
        try:
            if content is None:
                git.remove_local_section(self._root(place), self.section)
            else:
                for key, value in json.loads(content.data).items():
                    git.set_local(self._root(place), key, value)
        except git.GitError as error:
            advice = "Check whether the disk is full or the folder read-only"
            raise FileError(GIT_CONFIG_PATH, f"cannot be written ({error}). {advice}") from error

    def _root(self, place: Path) -> Path:
        return place.parents[1]


class Folder(Medium):
    """A whole folder, which can be seen and removed."""

    is_folder = True

    def load(self, place: Path) -> Content | None:
        return Content(b"folder") if place.is_dir() else None

    def store(self, place: Path, content: Content | None) -> None:
        import shutil

        if place.exists():
            shutil.rmtree(place)


class InstallationCopy(Folder):
    """A copy of the running harness and its libraries. Its content is a digest of its listing."""

    def load(self, place: Path) -> Content | None:
        from workspace import installation

        return Content(installation.listing_of_copy(place).encode()) if place.is_dir() else None

    def store(self, place: Path, content: Content | None) -> None:
        from workspace import installation

        if content is None:
            super().store(place, None)
        else:
            installation.copy_to(place)
