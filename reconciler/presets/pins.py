"""A preset's pinned copy: its files, the record of where they came from, and doctor's check."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from desired_state.content.model import LITTER
from resources.model import Content, digest
from resources.storage import Disk
from workspace import files, json_text
from workspace.conditions import Condition
from workspace.config.model import Config
from workspace.config.presets import PRESETS_FOLDER, Preset, pinned_folders
from workspace.errors import ContentError, FileError
from workspace.repo import Repo

PIN_FILE = "pin.json"
PRESET_CODE = "presets.pinned"
_UPDATE = "harness update"


def pin_for(preset: Preset, commit: str, copy: Mapping[str, Content]) -> Content:
    pin = {**_source(preset), "commit": commit, "files": _digest(copy)}
    return Content(json_text.pretty(pin).encode())


def parse_pin(copy: Mapping[str, Content]) -> dict[str, Any]:
    """Empty where the record is absent or broken."""
    try:
        pin = json_text.parse(files.decode(copy[PIN_FILE].data))
    except (KeyError, ContentError):
        return {}
    return pin if isinstance(pin, dict) else {}


def _source(preset: Preset) -> dict[str, str]:
    return {"git": preset.git, "ref": preset.ref, "path": preset.path}


def without_crlf(content: Content) -> bytes:
    """Git may change line ends as it checks the copy out."""
    return content.data.replace(b"\r\n", b"\n")


def _digest(copy: Mapping[str, Content]) -> str:
    names = copy.keys() - {PIN_FILE}
    return digest({name: hashlib.sha256(without_crlf(copy[name])).hexdigest() for name in names})


def folders_on_disk(repo: Repo) -> list[str]:
    names = files.list_names(repo.root / PRESETS_FOLDER)
    folders = (f"{PRESETS_FOLDER}/{name}" for name in names)
    return [folder for folder in folders if (repo.root / folder).is_dir()]


def read_copy(repo: Repo, folder: str, below: str = "") -> dict[str, Content]:
    """The files of a pinned copy, by their path within it. Raises `FileError` at a link."""
    copy: dict[str, Content] = {}
    place = repo.root / folder / below
    if os.path.islink(place):
        raise FileError(repo.display(place), "is a link, which a pinned preset never is; remove it")
    if not place.is_dir():
        content = Disk().load(place)
        return {below: content} if content else {}
    for name in files.list_names(place):
        if name not in LITTER and not name.endswith(files.TEMPORARY_SUFFIX):
            copy |= read_copy(repo, folder, f"{below}/{name}".lstrip("/"))
    return copy


def pin_conditions(repo: Repo, config: Config) -> Iterator[Condition]:
    """Whether the pinned copies are those that `extends` names, unedited. Uses no network."""
    wanted = pinned_folders(config.extends)
    for folder, preset in wanted.items():
        try:
            copy = read_copy(repo, folder)
        except FileError as error:
            yield Condition(PRESET_CODE, "error", repo.describe(error), path=folder)
            continue
        pin, hint = parse_pin(copy), None
        if not pin:
            fault = f"The preset {preset.git} is not pinned yet"
        elif any(pin.get(key) != value for key, value in _source(preset).items()):
            fault = f"{folder} was pinned for another `git`, `ref` or `path` than `extends` names"
        elif pin.get("files") != _digest(copy):
            fault = f"{folder} is not as it was pinned: a file was edited, added or not committed"
            hint = "Restore it from git. To differ from a preset, use .agents/ or the config."
        else:
            message = f"{preset.git} ({preset.ref}) is pinned at {str(pin.get('commit'))[:12]}"
            yield Condition(PRESET_CODE, "info", message)
            continue
        yield Condition(PRESET_CODE, "error", fault, _UPDATE, hint, folder)
    for folder in folders_on_disk(repo):
        if folder not in wanted:
            message = f"{folder} has no effect, since `extends` does not name it"
            yield Condition("presets.unused", "warn", message, _UPDATE, path=folder)
