"""Read source folders into items, within the limits. Every bad file is reported, not the first."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from desired_state.content import model
from desired_state.content.model import LITTER, SKILL_FILE, SOURCE_FOLDER, Item, ItemKind, finding
from desired_state.content.source import clashes, combined, parse_item, parse_skill
from reconciler.content.entries import generated_entries
from reconciler.draft import Draft
from reconciler.inventory import Inventory
from reconciler.site import RepoSite
from resources.model import Content
from resources.storage import Disk
from workspace import files, git
from workspace.conditions import Condition
from workspace.config.presets import pinned_folders
from workspace.errors import ContentError, FileError
from workspace.freshness import depends_on
from workspace.repo import Repo


class SourceItems(NamedTuple):
    items: list[Item]
    errors: list[FileError]
    notes: list[Condition]  # about files that were passed over


def source_folders(repo: Repo) -> list[str]:
    """The folders that hold `rules/`, `skills/`, `commands/` and `agents/`. The earliest wins."""
    return [SOURCE_FOLDER, *reversed(pinned_folders(repo.config().extends))]


def read_source(
    repo: Repo,
    inventory: Inventory,
    unmanaged: Callable[[str], bool] = lambda path: False,
    draft: Draft | None = None,
) -> SourceItems:
    generated = generated_entries(repo, inventory)

    def is_left_out(path: str) -> bool:
        return path in generated or unmanaged(path)

    draft = draft or Draft()
    readers = [_FolderReader(repo, folder, is_left_out, draft) for folder in source_folders(repo)]
    items = [reader.read() for reader in readers]
    errors = [error for reader in readers for error in reader.errors]
    return SourceItems(
        combined(items), errors, [note for reader in readers for note in reader.notes]
    )


class _SourcePath(NamedTuple):
    path: str  # as a person names it
    real: str  # with links followed; both are from the repo's root

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class _LimitError(FileError):
    """Nothing more of the source folder is read."""


class _FolderReader:
    def __init__(
        self, repo: Repo, folder: str, is_left_out: Callable[[str], bool], draft: Draft
    ) -> None:
        self.site, self.root, self.folder = RepoSite(repo), repo.root, folder
        self.is_left_out, self.draft = is_left_out, draft
        self.errors: list[FileError] = []
        self.notes: list[Condition] = []
        self._bytes_read = 0
        self._entries_seen = 0
        # A pinned preset is taken whole. In the repo's own folder, what git ignores stays private.
        self._asks_git = folder == SOURCE_FOLDER and git.find_checkout(repo.root) is not None
        self._ignored: tuple[str, ...] = ()

    def read(self) -> list[Item]:
        if not (files.exists(self.root / self.folder) or self.draft.fills(self.folder)):
            return []
        items: list[Item] = []
        try:
            top = self._followed(self.folder)
            names = {kind.folder: kind for kind in ItemKind}
            for name in (name for name in self._names(top) if name in names):
                items += self._items(names[name], self._child(top, name))
        except FileError as error:
            self.errors.append(error)
        self.errors += clashes(items)
        return items

    def _items(self, kind: ItemKind, folder: _SourcePath) -> Iterator[Item]:
        entries = self._children(folder) if kind is ItemKind.SKILL else self._walk(folder)
        count = 0
        for entry in entries:
            if entry.name.startswith(".") or entry.name.lower() == "readme.md":
                continue
            count += 1
            if count > model.MAX_ITEMS:
                raise _LimitError(folder.path, f"holds more than the limit of {model.MAX_ITEMS}")
            try:
                is_skill = kind is ItemKind.SKILL
                item = self._skill(entry) if is_skill else self._single_file(kind, folder, entry)
            except _LimitError:
                raise
            except ContentError as error:
                self.errors.append(
                    error if isinstance(error, FileError) else error.in_file(entry.path)
                )
            else:
                yield from [item] if item else []

    def _single_file(self, kind: ItemKind, folder: _SourcePath, entry: _SourcePath) -> Item | None:
        if not entry.name.endswith(".md"):
            self._pass_over(entry.path, f"is no {kind}, as its name does not end in .md")
            return None
        name = entry.path.removeprefix(f"{folder.path}/").removesuffix(".md").replace("/", "-")
        return parse_item(kind, name, entry.path, self._load(entry, model.MAX_TEXT_BYTES).data)

    def _skill(self, folder: _SourcePath) -> Item | None:
        path, contents, size = f"{folder.path}/{SKILL_FILE}", dict[str, Content](), 0
        if self.is_left_out(path):
            return None
        entries = list(self._walk(folder, in_skill=True)) if self._is_folder(folder) else [folder]
        if all(entry.path != path for entry in entries):
            if entries:
                self._pass_over(folder.path, f"is no skill, which is a folder with a {SKILL_FILE}")
            return None
        if len(entries) > model.MAX_SKILL_FILES:
            raise ContentError(f"holds more than the limit of {model.MAX_SKILL_FILES:,} files")
        for entry in entries:
            limit = model.MAX_TEXT_BYTES if entry.path == path else model.MAX_SKILL_BYTES
            content = contents[entry.path.removeprefix(f"{folder.path}/")] = self._load(
                entry, limit
            )
            size += len(content.data)
            if size > model.MAX_SKILL_BYTES:
                raise ContentError(f"is larger than the limit of {model.MAX_SKILL_BYTES:,} bytes")
        try:
            return parse_skill(folder.name, path, contents)
        except ContentError as error:
            raise error.in_file(path) from error

    def _pass_over(self, path: str, sentence: str) -> None:
        hint = "Rename or move it, or list it in scaffold.unmanaged."
        self.notes.append(finding("passed_over", path, sentence, hint))

    def _load(self, entry: _SourcePath, limit: int) -> Content:
        try:
            drafted = self.draft.writes.get(entry.real)
            content = drafted.after if drafted else Disk().load(self.root / entry.real, limit)
            if content and len(content.data) > limit:
                raise ContentError(f"is larger than the limit of {limit:,} bytes")
        except ContentError as error:
            raise error.in_file(entry.path) from error
        if content is None:
            raise FileError(entry.path, "is a link that leads nowhere; mend or remove it")
        self._bytes_read += len(content.data)
        if self._bytes_read > model.MAX_SOURCE_BYTES:
            cause = f"is larger than the limit of {model.MAX_SOURCE_BYTES:,} bytes"
            raise _LimitError(self.folder, cause)
        return content

    def _walk(
        self, folder: _SourcePath, in_skill: bool = False, depth: int = 1
    ) -> Iterator[_SourcePath]:
        if depth > model.MAX_DEPTH:
            cause = f"lies deeper than the limit of {model.MAX_DEPTH} folders; is a link a loop?"
            raise _LimitError(folder.path, cause)
        for entry in self._children(folder, in_skill):
            if not self._is_folder(entry):
                yield entry
            elif in_skill or not entry.name.startswith("."):
                yield from self._walk(entry, in_skill, depth + 1)

    def _children(self, folder: _SourcePath, in_skill: bool = False) -> Iterator[_SourcePath]:
        for name in self._names(folder):
            self._entries_seen += 1
            if self._entries_seen > model.MAX_SOURCE_FILES:
                cause = f"holds more than the limit of {model.MAX_SOURCE_FILES:,} files"
                raise _LimitError(self.folder, cause)
            path = f"{folder.path}/{name}"
            if name in LITTER or self.is_left_out(path):
                continue
            try:
                entry = _SourcePath(path, f"{folder.real}/{name}")
                entry = entry if self._is_ignored(entry) else self._child(folder, name)
            except FileError as error:
                self.errors.append(error)
                continue
            if not self._is_ignored(entry):
                yield entry
            elif not (in_skill or name.startswith(".")):
                sentence = "git ignores it, so it is copied to no client"
                self.notes.append(finding("git_ignored", path, sentence, severity="info"))

    def _names(self, folder: _SourcePath) -> list[str]:
        return self.draft.names_in(self.site.repo, folder.real)

    def _child(self, folder: _SourcePath, name: str) -> _SourcePath:
        entry = _SourcePath(f"{folder.path}/{name}", f"{folder.real}/{name}")
        return self._followed(entry.path) if os.path.islink(f"{self.root}/{entry.real}") else entry

    def _followed(self, path: str) -> _SourcePath:
        """Raises `FileError` where it leads out of the repo."""
        depends_on(self.root / path)
        real = self.site.resolve(path)
        if self._asks_git:
            self._ignored += _ignored_by_git(self.site, real)
        return _SourcePath(path, real)

    def _is_folder(self, entry: _SourcePath) -> bool:
        return os.path.isdir(f"{self.root}/{entry.real}") or self.draft.fills(entry.real)

    def _is_ignored(self, entry: _SourcePath) -> bool:
        return f"{entry.real}/".startswith(self._ignored)


def _ignored_by_git(site: RepoSite, path: str) -> tuple[str, ...]:
    """The files and folders at or below `path` that git ignores, each ending in a slash."""
    return tuple(f"{name.rstrip('/')}/" for name in git.ignored_below(site.root, path))
