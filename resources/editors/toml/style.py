"""New TOML text, written the way the file around it is."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from resources.editors.toml.lines import LineKind, Statement
from resources.editors.values import KeyPath
from workspace.errors import ContentError
from workspace.patterns import deferred

_WIDTH = 80
_BARE_NAME = deferred(r"[A-Za-z0-9_-]+")
_SURROGATE = deferred("[\ud800-\udfff]")


def _scalar(value: Any) -> str:
    import tomlkit

    if value is None or (isinstance(value, str) and _SURROGATE.search(value)):
        unfit = "null" if value is None else "text that is not valid Unicode"
        raise ContentError(f"cannot take {unfit}, which TOML has no way to write")
    if isinstance(value, str) and "\x1b" in value:
        # tomlkit writes this character as `\e`, which readers of TOML 1.0 reject.
        parts = (tomlkit.string(part).as_string()[1:-1] for part in value.split("\x1b"))
        return '"' + "\\u001b".join(parts) + '"'
    return str((string_item(value) if isinstance(value, str) else tomlkit.item(value)).as_string())


def string_item(text: str) -> Any:
    """A tomlkit string. Prose, which ends in a line break, keeps its lines."""
    import tomlkit

    return tomlkit.string(text, multiline=text.endswith("\n") and "\r" not in text)


def _key(path: KeyPath) -> str:
    return ".".join(name if _BARE_NAME.fullmatch(name) else _scalar(name) for name in path)


def is_section(value: object) -> bool:
    return isinstance(value, Mapping) and bool(value)


class TomlStyle(NamedTuple):
    header_indent: str = ""
    indent: str = ""
    equals: str = " = "

    def inline(self, value: object) -> str:
        if isinstance(value, Mapping):
            members = ", ".join(self.member((name,), item) for name, item in value.items())
            return "{ " + members + " }" if members else "{}"
        if isinstance(value, list | tuple):
            return "[" + ", ".join(map(self.inline, value)) + "]"
        return _scalar(value)

    def member(self, key: KeyPath, value: object) -> str:
        return _key(key) + self.equals + self.inline(value)

    def entry(self, key: KeyPath, value: object) -> list[str]:
        """The lines of `key = value`. A long array gets one for each item."""
        line = self.indent + self.member(key, value)
        if len(line) <= _WIDTH or not isinstance(value, list | tuple) or len(value) < 2:
            return [line]
        items = [f"{self.indent}{self.indent or '  '}{self.inline(item)}," for item in value]
        return [f"{self.indent}{_key(key)}{self.equals}[", *items, f"{self.indent}]"]

    def header(self, table: KeyPath) -> str:
        return f"{self.header_indent}[{_key(table)}]"


def style_of(text: str, lines: Sequence[Statement]) -> TomlStyle:
    """The style of the last header and the last entry among these lines."""
    style = TomlStyle()
    header = next((line for line in reversed(lines) if line.kind is LineKind.HEADER), None)
    if header:
        style = style._replace(header_indent=text[header.start : header.member.start])
    entry = next((line for line in reversed(lines) if line.kind is LineKind.ENTRY), None)
    if entry:
        equals = "=" if text[entry.member.value_start - 1] == "=" else " = "
        style = style._replace(indent=text[entry.start : entry.member.start], equals=equals)
    return style
