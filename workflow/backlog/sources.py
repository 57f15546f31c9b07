"""Where stored features are read from: the working tree, or a git revision."""

from pathlib import Path
from typing import Protocol

from workspace import files, git
from workspace.errors import HarnessError


class FileSource(Protocol):
    def exists(self, path: Path) -> bool: ...

    def list_names(self, folder: Path) -> list[str]:
        """Sorted; empty where there is no such folder."""

    def read_bytes(self, path: Path) -> bytes | None:
        """None where the file is absent."""


WORKING_TREE: FileSource = files


class Revision:
    """The files of one commit or tree, under the paths that they have in the checkout at `root`."""

    def __init__(self, root: Path, revision: str) -> None:
        self._root = root
        tree = git.tree_id(root, revision)
        if tree is None:
            raise HarnessError(f"git does not know the revision {revision!r}. Fetch it first.")
        self._tree = tree
        self._folders: dict[Path, dict[str, str]] = {}
        self._contents: dict[str, bytes] = {"": b""}

    def _objects(self, folder: Path) -> dict[str, str]:
        """Name to object id."""
        if folder not in self._folders:
            place = folder.relative_to(self._root).as_posix()
            self._folders[folder] = git.folder_at(self._root, self._tree, place)
        return self._folders[folder]

    def exists(self, path: Path) -> bool:
        return path.name in self._objects(path.parent)

    def list_names(self, folder: Path) -> list[str]:
        """Whoever lists a folder reads it next, so its files are fetched in one go."""
        self._fetch(list(self._objects(folder).values()))
        return sorted(self._objects(folder))

    def read_bytes(self, path: Path) -> bytes | None:
        wanted = self._objects(path.parent).get(path.name)
        if wanted is None:
            return None
        self._fetch([wanted])
        return self._contents[wanted]

    def _fetch(self, object_ids: list[str]) -> None:
        wanted = [each for each in object_ids if each not in self._contents]
        for object_id, content in zip(wanted, git.read_objects(self._root, wanted), strict=True):
            if content is None:
                raise HarnessError(f"This clone lacks git's object {object_id}. Fetch it.")
            self._contents[object_id] = content
