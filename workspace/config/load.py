"""Read a config file, and say what is wrong with it."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from workspace import files, json_text
from workspace.config.model import Config
from workspace.config.presets import DEFAULTS_FILE, OWN_KEYS, Preset, layered, pinned_folders
from workspace.config.retired import RETIRED_KEYS
from workspace.config.section import Section
from workspace.config.testing import Testing
from workspace.errors import ContentError, FileError
from workspace.roots import CONFIG_NAME as CONFIG_NAME

MAX_CONFIG_BYTES = 1024 * 1024

_JSON_WORDS = {
    "model_type": "should be an object",
    "dict_type": "should be an object",
    "list_type": 'should be a list, such as ["a", "b"]',
    "bool_type": "should be true or false",
    "string_too_short": "should not be empty",
    "string_pattern_mismatch": "should not be empty",
    "missing": "is required",
}


ReadPinned = Callable[[str], str | None]  # a file's text, by its path from the repo's root


class _PinnedFileError(FileError):
    """The fault is in a preset's pinned defaults, and not in the config that extends it."""


def load_config(path: Path, root: Path | None = None) -> Config:
    """The defaults where the file is absent. `root` holds the pinned presets: else its folder."""
    try:
        text = files.read_text(path, MAX_CONFIG_BYTES) or ""
        return parse_config(text, pinned_in(root or path.parent))
    except _PinnedFileError:
        raise
    except ContentError as error:
        located = error.in_file(path)
        located.cause += ". Correct the file, or restore it from git"
        raise located from error


def pinned_in(root: Path) -> ReadPinned:
    return lambda path: files.read_text(root / path, MAX_CONFIG_BYTES)


def is_blank(path: Path) -> bool:
    """Whether the file is absent or states nothing, not even `{}`."""
    return not json_text.blank_comments(files.read_text(path, MAX_CONFIG_BYTES) or "").strip()


def parse_config(text: str, read_pinned: ReadPinned | None = None) -> Config:
    """With `read_pinned`, the defaults of the presets that it extends lie below its own keys."""
    document = json_text.parse_jsonc(text)
    presets = extended_presets(document) if read_pinned else None
    if read_pinned and presets:
        defaults = [_pinned_defaults(folder, read_pinned) for folder in pinned_folders(presets)]
        document = layered([*defaults, document])
    return _validated(document)


def extended_presets(document: object) -> list[Preset]:
    """`extends` alone, since the other keys may be valid only with the presets' defaults."""
    if not isinstance(document, dict) or "extends" not in document:
        return []
    return _validated({"extends": document["extends"]}).extends


def _pinned_defaults(folder: str, read_pinned: ReadPinned) -> dict[str, Any]:
    path = f"{folder}/{DEFAULTS_FILE}"
    try:
        defaults = json_text.parse_jsonc(read_pinned(path) or "")
        if not isinstance(defaults, dict):
            raise ContentError("is not an object")
    except ContentError as error:
        cause = f"{error.cause}; restore it from git, or run harness update"
        raise _PinnedFileError(path, cause, error.line, error.column) from error
    return {key: value for key, value in defaults.items() if key not in OWN_KEYS}


def _validated(document: object) -> Config:
    try:
        return Config.model_validate(document)
    except ValidationError as error:
        raise ContentError("; ".join(map(_explain, error.errors()))) from error


def _explain(problem: Mapping[str, Any]) -> str:
    steps = (f"[{s}]" if isinstance(s, int) else f".{s}" for s in problem["loc"] if s != "[key]")
    key = "".join(steps).lstrip(".")
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    rule = _JSON_WORDS.get(problem["type"]) or problem["msg"].removeprefix("Input ")
    found = "" if problem["type"] == "missing" else f", not {_preview(problem['input'])}"
    return f"{key or 'the top level'} {rule}{found}"


def _preview(value: object) -> str:
    text = json_text.compact(value)
    return text if len(text) <= 40 else f"{text[:37]}..."


def unknown_keys(section: Section, prefix: str = "") -> Iterator[str]:
    """A sentence for each key that harness does not know, with the nearest one that it does."""
    fields = type(section).model_fields
    for key in section.model_extra or ():
        if prefix + key not in RETIRED_KEYS:
            known = [field.alias or name for name, field in fields.items()]
            yield f"unknown key {prefix}{key}{suggestion(key, known)}"
    for name, field in fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from unknown_keys(value, f"{prefix}{field.alias}.")
    for name, suite in section.suites.items() if isinstance(section, Testing) else ():
        yield from unknown_keys(suite, f"{prefix}suites.{name}.")


def suggestion(word: str, known: list[str]) -> str:
    from difflib import get_close_matches

    by_lowercase = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lowercase, n=1)
    return f" (did you mean {by_lowercase[close[0]]}?)" if close else ""
