"""Read a repo's manifests. One that is absent or broken is empty: it is not ours to complain."""

import contextlib
from pathlib import Path
from typing import Any

import yaml

from testing.scripts import read_script
from workspace import json_text, toml_text
from workspace.errors import ContentError

_MAX_VALUES = 100_000


def table_at(value: object, *keys: str) -> dict[str, Any]:
    """The object under `keys`, or an empty one where the manifest has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def listed_at(value: object, key: str) -> list[Any]:
    """The list under `key`. A lone text is a list of one."""
    found = table_at(value).get(key)
    return found if isinstance(found, list) else [found] if isinstance(found, str) else []


def read_package(folder: Path) -> dict[str, Any]:
    with contextlib.suppress(ContentError):
        return table_at(json_text.parse_jsonc(read_script(folder / "package.json")))
    return {}


def toml_of(path: Path) -> dict[str, Any]:
    with contextlib.suppress(ValueError, ContentError):
        return toml_text.loads(read_script(path))
    return {}


def yaml_of(path: Path) -> dict[str, Any]:
    """Every scalar is text, so a workflow's `on` stays a word and `3.10` keeps its zero."""
    with contextlib.suppress(yaml.YAMLError, RecursionError, ValueError):
        document = yaml.load(read_script(path), yaml.BaseLoader)
        return table_at(document) if _is_small(document) else {}
    return {}


def _is_small(document: object) -> bool:
    """Aliases can make a few lines stand for billions of values."""
    waiting, seen = [document], 0
    while waiting and seen < _MAX_VALUES:
        value, seen = waiting.pop(), seen + 1
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return not waiting
