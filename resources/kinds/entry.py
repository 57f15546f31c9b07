"""Kinds for our fields in a JSON, JSONC or TOML file that people own."""

from collections.abc import Collection, Hashable, Mapping
from functools import lru_cache
from typing import Any, Protocol

from resources.editors import jsonc
from resources.kinds.protocol import DiffForm, Kind, edit_text
from resources.model import Content, Fields, Key, digest
from resources.storage import Disk, Medium
from workspace import files
from workspace.errors import ContentError


class Editor(Hashable, Protocol):
    def parse(self, text: str, /) -> dict[str, Any]: ...
    def put(self, text: str, path: Key, fields: Fields, /) -> str: ...
    def empty_containers(self, text: str, path: Key, /) -> dict[str, str]: ...
    def has_comments(self, text: str, path: Key, names: Collection[str], /) -> bool: ...
    def remove(
        self, text: str, path: Key, names: Collection[str], keep: Mapping[str, str], /
    ) -> str: ...


class WrongShapeError(ContentError):
    """The file parses, but `key` holds another type than the client expects there."""

    def __init__(self, key: Key, expected: str) -> None:
        super().__init__(f"{'.'.join(key)} should be {expected}")
        self.key = key


@lru_cache(maxsize=1)  # The planner reads one file's resources in a row.
def _document(editor: Editor, data: bytes) -> dict[str, Any]:
    return editor.parse(files.decode(data))


def _value_at(editor: Editor, content: Content, key: Key, container: type) -> Any:
    value: Any = _document(editor, content.data)
    for depth, name in enumerate(key, start=1):
        if name not in value:
            return None
        value, expected = value[name], container if depth == len(key) else dict
        if not isinstance(value, expected):
            raise WrongShapeError(key[:depth], "a list" if expected is list else "an object")
    return value


class EntryKind(Kind):
    """The members of one object or table."""

    def __init__(self, editor: Editor, medium: Medium) -> None:
        self.editor, self.medium = editor, medium

    def read(self, content: Content, key: Key) -> Fields | None:
        fields: Fields | None = _value_at(self.editor, content, key, dict)
        return fields

    def put(self, content: Content | None, key: Key, fields: Fields) -> Content:
        return edit_text(content, lambda text: self.editor.put(text, key, fields))

    def remove(
        self, content: Content, key: Key, names: Collection[str], keep: Mapping[str, str]
    ) -> Content:
        return edit_text(content, lambda text: self.editor.remove(text, key, names, keep))

    def empty_containers(self, content: Content, key: Key) -> dict[str, str]:
        return self.editor.empty_containers(files.decode(content.data), key)

    def has_comments(self, content: Content, key: Key, names: Collection[str]) -> bool:
        return self.editor.has_comments(files.decode(content.data), key, names)


class ListItems(Kind):
    """The items of one JSON list, each under the name that `item_name` gives it."""

    medium = Disk()
    form = DiffForm.ITEMS

    def read(self, content: Content, key: Key) -> Fields | None:
        items = _value_at(jsonc, content, key, list)
        return None if items is None else {item_name(item): item for item in items}

    def put(self, content: Content | None, key: Key, fields: Fields) -> Content:
        if content:
            content = self.remove(content, key, fields, self.empty_containers(content, key))
        return edit_text(content, lambda text: jsonc.append_items(text, key, [*fields.values()]))

    def remove(
        self, content: Content, key: Key, names: Collection[str], keep: Mapping[str, str]
    ) -> Content:
        items = _value_at(jsonc, content, key, list) or []
        indexes = [index for index, item in enumerate(items) if item_name(item) in names]
        if not indexes:
            return content
        return edit_text(content, lambda text: jsonc.remove_items(text, key, indexes, keep))

    def empty_containers(self, content: Content, key: Key) -> dict[str, str]:
        return jsonc.empty_containers(files.decode(content.data), key)


def item_name(item: object) -> str:
    """A string is its own name. A hook goes by its command, so it is known after an edit."""
    if isinstance(item, dict):
        hooks = item.get("hooks")
        first = hooks[0] if isinstance(hooks, list) and hooks else item
        item = first.get("command", item) if isinstance(first, dict) else item
    return item if isinstance(item, str) else digest(item)
