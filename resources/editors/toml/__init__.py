"""Edits TOML, keeping every other character.

`remove` undoes `put` exactly, given what `empty_containers` recorded beforehand. What cannot be
edited safely raises ContentError.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from resources.editors import values
from resources.editors.brackets import Brackets, Member, add_last, next_slot, restore, take_out
from resources.editors.splicing import (
    Splice,
    error_at,
    indent_at,
    line_end_near,
    spliced,
)
from resources.editors.toml.lines import (
    LineKind,
    Statement,
    parse,
    scan,
    scan_inline_table,
    value_holds_comment,
)
from resources.editors.toml.sections import add_entries, drop_lines, entries_under
from resources.editors.toml.style import is_section, style_of
from resources.editors.values import KeyPath, within

__all__ = ["empty_containers", "has_comments", "parse", "put", "remove"]


class _Scope(NamedTuple):
    """The innermost section or inline table that holds a path."""

    table: KeyPath
    members: list[Member]
    inline: Brackets | None = None

    def under(self, path: KeyPath) -> list[int]:
        """The indexes of the members that define `path` or something in it."""
        return [i for i, m in enumerate(self.members) if within(self.table + m.key, path)]


def put(text: str, path: KeyPath, fields: Mapping[str, Any]) -> str:
    """Set these members of the table at `path`, creating it and its parents as needed."""
    document = parse(text)
    current = _table_at(text, document, path) or {}
    changes = values.differing(current, fields)
    if not changes:
        return text
    expected = values.replaced(document, path, {**current, **changes})
    return values.checked(_set(text, path, current, changes), parse, expected)


def remove(text: str, path: KeyPath, names: Collection[str], keep: Mapping[str, str]) -> str:
    """Take members out, and each table left empty, unless it is in `keep`.

    Comments need no table around them, so they stay where their table goes: clients reject a
    server's header with nothing under it.
    """
    document = parse(text)
    current = _table_at(text, document, path) or {}
    present = [name for name in current if name in names]
    if not present:
        return text
    left = values.without(current, present)
    while path and not left and not _is_kept(text, path, keep):
        path, present = path[:-1], [path[-1]]
        left = values.without(_table_at(text, document, path) or {}, present)
    expected = values.replaced(document, path, left)
    return values.checked(_unset(text, path, present, keep), parse, expected)


def empty_containers(text: str, path: KeyPath) -> dict[str, str]:
    """The headers on `path` with no entry under them, and its empty inline tables."""
    _table_at(text, parse(text), path)
    lines = scan(text)
    scopes = [_scope(text, lines, path[:depth]) for depth in range(1, len(path) + 1)]
    return {
        values.pointer(scope.table): (
            scope.inline.inside(text) if scope.inline and scope.inline.is_blank(text) else ""
        )
        for scope in scopes
        if scope.table and not scope.members
    }


def has_comments(text: str, path: KeyPath, names: Collection[str]) -> bool:
    """Whether a comment lies inside a value of these members. No other is ever lost."""
    _table_at(text, parse(text), path)
    lines = scan(text)
    scope = _scope(text, lines, path)
    members = [scope.members[index] for name in names for index in scope.under((*path, name))]
    members += [
        line.member for name in names for line in lines if within(line.table, (*path, name))
    ]
    return any(value_holds_comment(text, member) for member in members)


def _table_at(text: str, document: dict[str, Any], path: KeyPath) -> dict[str, Any] | None:
    table = document
    for depth, name in enumerate(path, 1):
        if name not in table:
            return None
        table = table[name]
        if not isinstance(table, dict):
            wrong = path[:depth]
            line = next(
                line
                for line in scan(text)
                if line.path == wrong or (line.kind is LineKind.ENTRY and within(wrong, line.path))
            )
            raise error_at(text, line.member.start, f"{'.'.join(wrong)} must be a table")
    return table


def _scope(text: str, lines: list[Statement], path: KeyPath) -> _Scope:
    table = max((line.table for line in lines if within(path, line.table)), key=len, default=())
    scope = _Scope(table, [line.member for line in entries_under(lines, table)])
    while True:
        holder = next((m for m in scope.members if within(path, scope.table + m.key)), None)
        if holder is None:
            return scope
        inline = scan_inline_table(text, holder.value_start)
        scope = _Scope(scope.table + holder.key, inline.members, inline)


def _is_kept(text: str, path: KeyPath, keep: Mapping[str, str]) -> bool:
    """A table that a client has since rewritten with no header of its own cannot stay empty."""
    return values.pointer(path) in keep and _scope(text, scan(text), path).table == path


def _set(text: str, path: KeyPath, current: Mapping[str, Any], changes: Mapping[str, Any]) -> str:
    new, line_end = {}, line_end_near(text, 0)
    for name, value in changes.items():
        splice = _replace_value(text, path, name, value) if name in current else None
        if name not in current:
            new[name] = value
        elif splice:
            text = spliced(text, [splice])
        elif is_section(value) and isinstance(current[name], dict):
            old, inner = current[name], (*path, name)
            text = _set(text, inner, old, values.differing(old, value))
            text = _unset(text, inner, old.keys() - value.keys(), {})
        else:
            text = _unset(text, path, [name], {values.pointer(path): ""})
            new[name] = value
    if not new:
        return text
    # Where nothing is left of the old text, only `line_end` still knows its kind.
    return _add(text, path, new) if text else _add("", path, new).replace("\n", line_end)


def _replace_value(text: str, path: KeyPath, name: str, value: object) -> Splice | None:
    """None where the old value is spread over dotted keys or sections."""
    lines = scan(text)
    scope = _scope(text, lines, path)
    for member in scope.members:
        if scope.table + member.key == (*path, name):
            style = style_of(text, [line for line in lines if line.start <= member.start])
            written = style.inline(value)
            entry = [] if scope.inline else style.entry(member.key, value)
            if len(entry) > 1:
                written = line_end_near(text, member.start).join(["[", *entry[1:]])
            return Splice(member.value_start, member.end, written)
    return None


def _add(text: str, path: KeyPath, fields: Mapping[str, Any]) -> str:
    lines = scan(text)
    scope = _scope(text, lines, path)
    if scope.inline:
        return spliced(text, _add_inline(text, lines, scope, scope.inline, path, fields))
    sections = {name: value for name, value in fields.items() if is_section(value)}
    entries = values.without(fields, sections)
    if entries:
        text = spliced(text, [add_entries(text, lines, scope.table, path, entries)])
    for name, value in sections.items():
        text = _add(text, (*path, name), value)
    return text


def _add_inline(
    text: str,
    lines: list[Statement],
    scope: _Scope,
    inline: Brackets,
    path: KeyPath,
    fields: Mapping[str, Any],
) -> list[Splice]:
    # A table that dotted keys have made can only grow by dotted keys.
    depth = len(path)
    while depth > len(scope.table) and not scope.under(path[:depth]):
        depth -= 1
    style = style_of(text, [line for line in lines if line.start <= inline.open])
    members = [
        style.member((*path[len(scope.table) : depth], name), value)
        for name, value in values.nested(path[depth:], fields).items()
    ]
    if inline.is_blank(text):
        return [inline.refill(f" {', '.join(members)} ")]
    position, own_line = next_slot(text, inline)
    lead = line_end_near(text, position) + indent_at(text, position) if own_line else " "
    return add_last(inline, position, lead, members)


def _unset(text: str, path: KeyPath, names: Collection[str], keep: Mapping[str, str]) -> str:
    """Take out all that defines these members, and the header that only they stood under."""
    lines = scan(text)
    scope = _scope(text, lines, path)
    indexes = {index for name in names for index in scope.under((*path, name))}
    emptied = bool(indexes) and len(indexes) == len(scope.members)
    if scope.inline:
        if emptied and not scope.inline.has_comment_between_members(text):
            return spliced(text, [restore(text, scope.inline, keep.get(values.pointer(path), ""))])
        return spliced(text, take_out(text, scope.inline, indexes))
    drops_header = emptied and values.pointer(scope.table) not in keep
    gone = {(*path, name) for name in names}
    return drop_lines(
        text,
        lines,
        lambda line: (
            line.path[: len(path) + 1] in gone or (drops_header and line.path == scope.table)
        ),
    )
