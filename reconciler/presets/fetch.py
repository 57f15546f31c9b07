"""Get a preset's files with the user's git. They are read as objects: nothing is checked out."""

import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from desired_state.content import model
from desired_state.content.model import LITTER, OWN_NAME, SOURCE_FOLDER, ItemKind
from reconciler.protection import path_key
from resources.model import Content
from workspace import git
from workspace.config.load import CONFIG_NAME
from workspace.config.presets import Preset
from workspace.errors import HarnessError
from workspace.git.fetching import fetch_commit, tree_listing

MAX_FILES = 5000
MAX_BYTES = 32 * 1024 * 1024
FETCH_SECONDS = 300

_MAX_LISTING_BYTES = 4 * 1024 * 1024
_FOLDERS = tuple(kind.folder for kind in ItemKind)
_REFUSED_MODES = {"120000": "a link", "160000": "a submodule"}
# Some system reads each of these as a path or a device, or git's own folder under its short name.
_UNSAFE_NAME = re.compile(
    r'.*[\x00-\x1f\\:*?"<>|\ud800-\udfff].*|.*[. ]|git~\d|(con|prn|aux|nul|com\d|lpt\d)(\..*)?|',
    re.IGNORECASE | re.DOTALL,
)


class Fetched(NamedTuple):
    commit: str
    config: bytes | None
    content: dict[str, Content]  # by path below the source folder, such as `rules/style.md`


class _TreeRow(NamedTuple):
    path: str  # from the preset's folder
    mode: str
    object_id: str
    size: int


class PresetError(HarnessError):
    def __init__(self, preset: Preset, cause: str) -> None:
        super().__init__(f"The preset {preset.git} ({preset.ref}) {cause}. Nothing was changed.")


def fetch(root: Path, preset: Preset) -> Fetched:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        store = Path(name)
        commit = _download(store, root, preset)
        entries = _checked(preset, _chosen(_listing(store, commit, preset)))
        blobs = git.read_objects(store, [entry.object_id for entry in entries])
    content = {
        entry.path.removeprefix(f"{SOURCE_FOLDER}/"): Content(data or b"", entry.mode == "100755")
        for entry, data in zip(entries, blobs, strict=True)
    }
    config = content.pop(CONFIG_NAME, None)
    return Fetched(commit, config.data if config else None, content)


def _download(store: Path, root: Path, preset: Preset) -> str:
    git.init(store)
    nearby = os.path.join(root, os.path.expanduser(preset.git))
    try:
        fetch_commit(
            store, nearby if os.path.exists(nearby) else preset.git, preset.ref, FETCH_SECONDS
        )
    except git.GitError as error:
        raise PresetError(
            preset, f"cannot be fetched (git: {error}); check `git` and `ref`"
        ) from error
    commit = git.commit_id(store, "FETCH_HEAD")
    if not commit:
        raise PresetError(preset, "names no commit; give a branch, a tag or a commit as `ref`")
    return commit


def _listing(store: Path, commit: str, preset: Preset) -> Iterator[_TreeRow]:
    folder = PurePosixPath(preset.path).as_posix()
    tree = f"{commit}:{'' if folder == '.' else folder}"
    if not git.is_folder(store, tree):
        raise PresetError(preset, f"has no folder {preset.path}; a link to one does not count")
    places = (CONFIG_NAME, SOURCE_FOLDER, *_FOLDERS)
    try:
        listing = tree_listing(store, tree, places, _MAX_LISTING_BYTES)
    except git.GitError as error:
        raise PresetError(preset, "has a tree that git cannot read") from error
    if listing is None:
        raise PresetError(preset, f"holds more than the limit of {MAX_FILES:,} files")
    for line in listing.split(b"\0")[:-1]:
        facts, _, path = line.decode(errors="surrogateescape").partition("\t")
        mode, _, object_id, size = facts.split()
        yield _TreeRow(path, mode, object_id, int(size) if size.isdigit() else 0)


def _chosen(listed: Iterable[_TreeRow]) -> list[_TreeRow]:
    """The config and the four folders: those in `.agents/` if it has any, else those beside it."""
    entries = [entry for entry in listed if not _is_left_out(entry.path)]
    for prefix in (f"{SOURCE_FOLDER}/", ""):
        folders = tuple(f"{prefix}{folder}/" for folder in _FOLDERS)
        content = [
            e for e in entries if f"{e.path}/".startswith(folders) or e.path == SOURCE_FOLDER
        ]
        if content:
            break
    return [*(entry for entry in entries if entry.path == CONFIG_NAME), *content]


def _is_left_out(path: str) -> bool:
    own_skill = f"{ItemKind.SKILL.folder}/{OWN_NAME}/"  # The preset's repo may use harness too.
    is_litter = not LITTER.isdisjoint(name for name in path.split("/") if name != ".git")
    return is_litter or path.removeprefix(f"{SOURCE_FOLDER}/").startswith(own_skill)


def _checked(preset: Preset, entries: list[_TreeRow]) -> list[_TreeRow]:
    if not entries:
        places = ", ".join(f"{folder}/" for folder in _FOLDERS)
        cause = f"has no {CONFIG_NAME}, and none of {places} in or beside {SOURCE_FOLDER}/"
        raise PresetError(preset, f"{cause}; is `path` right?")
    if len(entries) > MAX_FILES:
        raise PresetError(preset, f"holds more than the limit of {MAX_FILES:,} files")
    if sum(entry.size for entry in entries) > MAX_BYTES:
        raise PresetError(preset, f"is larger than the limit of {MAX_BYTES:,} bytes")
    seen: dict[str, str] = {}
    for path, mode, _, _ in entries:
        names, key = path.split("/"), path_key(path)
        if mode in _REFUSED_MODES:
            raise PresetError(preset, f"holds {_REFUSED_MODES[mode]}, {path}; only files are taken")
        if "/.git/" in key or any(map(_UNSAFE_NAME.fullmatch, names)):
            raise PresetError(preset, f"holds {path!a}, which on some system leaves its folder")
        if len(names) > model.MAX_DEPTH:
            raise PresetError(preset, f"lies deeper than the limit of {model.MAX_DEPTH} at {path}")
        if seen.setdefault(key, path) != path:
            raise PresetError(preset, f"holds {seen[key]} and {path}, one file on some disks")
    return entries
