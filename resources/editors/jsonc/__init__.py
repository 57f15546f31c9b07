"""Edits JSON with comments and trailing commas, keeping every other character.

`remove` undoes `put` exactly, and `remove_items` undoes `append_items`, given what
`empty_containers` recorded beforehand. What cannot be edited safely raises ContentError.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from resources.editors import values
from resources.editors.brackets import Brackets, Member, add_last, next_slot, restore, take_out
from resources.editors.jsonc.spans import Container, containers_on, index_of, parse
from resources.editors.jsonc.style import JsonStyle, Pair, pairs_of, style_of
from resources.editors.splicing import (
    LINE_END,
    Splice,
    back_over_line_end,
    indent_at,
    insertion,
    line_end_near,
    skip,
    spliced,
    starts_line,
)
from resources.editors.values import KeyPath
from workspace import json_text

__all__ = [
    "append_items",
    "dialect",
    "empty_containers",
    "has_comments",
    "indent_step",
    "parse",
    "put",
    "remove",
    "remove_items",
]

_SCHEMA = "$schema"
_REST_OF_LINE = re.compile(r"(?:[ \t]|//[^\r\n]*|/\*[\s\S]*?\*/)*")


def dialect(text: str) -> set[str]:
    """What the text uses beyond strict JSON: "comments", "trailing commas"."""
    uncommented = json_text.blank_comments(text)
    used = {
        "comments": uncommented != text,
        "trailing commas": json_text.blank_trailing_commas(uncommented) != uncommented,
    }
    return {name for name, found in used.items() if found}


def indent_step(text: str) -> str:
    """What the text indents its top-level members by."""
    chain = containers_on(text, (), "{")
    return (_style(text, chain, 0) if chain else JsonStyle("\n")).step


def put(text: str, path: KeyPath, fields: Mapping[str, Any]) -> str:
    """Set these members of the object at `path`, creating it and its parents as needed."""
    chain = containers_on(text, path, "{")
    exists = len(chain) > len(path)
    current = chain[-1].value if exists else {}
    indexes = _indexes(text, chain[-1], fields) if exists else {}
    changes = values.differing(current, fields)
    if not changes:
        return text
    if exists:
        members = chain[-1].brackets.members
        splices = [
            _replace(text, chain, members[indexes[name]], changes[name])
            for name in changes.keys() & indexes
        ]
        splices += _add(text, chain, pairs_of(values.without(changes, indexes)))
    else:
        splices = _create(text, chain, path, changes)
    return _apply(text, splices, chain, path, {**current, **changes})


def append_items(text: str, path: KeyPath, items: Sequence[Any]) -> str:
    """Add to the end of the array at `path`, creating it and its parents as needed."""
    chain = containers_on(text, path, "[")
    if not items:
        return text
    if len(chain) > len(path):
        splices = _add(text, chain, pairs_of(list(items)))
        return _apply(text, splices, chain, path, [*chain[-1].value, *items])
    return _apply(text, _create(text, chain, path, list(items)), chain, path, list(items))


def remove(text: str, path: KeyPath, names: Collection[str], keep: Mapping[str, str]) -> str:
    """Take members out, and each container left without members or comments, unless in `keep`."""
    chain = containers_on(text, path, "{")
    if len(chain) <= len(path):
        return text
    return _remove(text, chain, path, set(_indexes(text, chain[-1], names).values()), keep)


def remove_items(
    text: str, path: KeyPath, indexes: Collection[int], keep: Mapping[str, str]
) -> str:
    """`remove`, for the array at `path`."""
    chain = containers_on(text, path, "[")
    if len(chain) <= len(path):
        return text
    return _remove(text, chain, path, set(indexes) & set(range(len(chain[-1].value))), keep)


def empty_containers(text: str, path: KeyPath) -> dict[str, str]:
    """The empty containers on `path`, each with the whitespace between its brackets."""
    return {
        values.pointer(path[:depth]): container.brackets.inside(text)
        for depth, container in enumerate(containers_on(text, path, "{["))
        if container.brackets.is_blank(text)
    }


def has_comments(text: str, path: KeyPath, names: Collection[str]) -> bool:
    """Whether a comment lies inside one of these members. Those beside a member are never lost."""
    chain = containers_on(text, path, "{")
    if len(chain) <= len(path):
        return False
    members = [chain[-1].brackets.members[i] for i in _indexes(text, chain[-1], names).values()]
    return any(_commented(text[member.start : member.end]) for member in members)


def _commented(fragment: str) -> bool:
    return json_text.blank_comments(fragment) != fragment


def _indexes(text: str, container: Container, names: Collection[str]) -> dict[str, int]:
    found = {name: index_of(text, container.brackets.members, name) for name in names}
    return {name: index for name, index in found.items() if index is not None}


def _apply(
    text: str, splices: list[Splice], chain: list[Container], path: KeyPath, value: object
) -> str:
    expected = values.replaced(chain[0].value if chain else {}, path, value)
    return values.checked(spliced(text, splices), parse, expected)


def _style(text: str, chain: list[Container], position: int) -> JsonStyle:
    return style_of(text, [link.brackets for link in chain], line_end_near(text, position))


def _own_indent(text: str, position: int) -> str | None:
    return indent_at(text, position) if starts_line(text, position) else None


def _replace(text: str, chain: list[Container], member: Member, value: object) -> Splice:
    label_width = member.value_start - member.start
    style = _style(text, chain, member.start)
    written = style.value(value, _own_indent(text, member.start), label_width, member.comma is None)
    return Splice(member.value_start, member.end, written)


def _create(text: str, chain: list[Container], path: KeyPath, value: object) -> list[Splice]:
    if chain:
        return _add(text, chain, pairs_of(values.nested(path[len(chain) - 1 :], value)))
    style = JsonStyle("\r\n" if text.endswith("\r") else line_end_near(text, len(text)))
    root = "{" + style.inside(_schema_first(pairs_of(values.nested(path, value))), "") + "}"
    # Text without a final line end still has none, which tells `remove` what to give back.
    ends_line = not text or text.endswith("\n")
    return [insertion(len(text), root + style.line_end if ends_line else style.line_end + root)]


def _schema_first(pairs: list[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: pair[0] != _SCHEMA)


def _add(text: str, chain: list[Container], pairs: list[Pair]) -> list[Splice]:
    brackets = chain[-1].brackets
    splices = []
    if len(chain) == 1:
        pairs = _schema_first(pairs)
        if pairs and pairs[0][0] == _SCHEMA and brackets.members:
            splices.append(_add_first(text, chain, pairs.pop(0)))
    if not pairs:
        return splices
    if brackets.is_blank(text):
        return [_fill(text, chain, pairs)]
    position, own_line = next_slot(text, brackets)
    style = _style(text, chain, position)
    indent = _member_indent(text, brackets, style) if own_line else None
    members = style.members(pairs, indent)
    return splices + add_last(brackets, position, style.lead(indent), members)


def _member_indent(text: str, brackets: Brackets, style: JsonStyle) -> str:
    if brackets.members and starts_line(text, brackets.members[-1].start):
        return indent_at(text, brackets.members[-1].start)
    return indent_at(text, brackets.open) + style.step


def _add_first(text: str, chain: list[Container], pair: Pair) -> Splice:
    """Above the comments that describe the old first member."""
    brackets = chain[-1].brackets
    position = skip(_REST_OF_LINE, text, brackets.open + 1)
    style = _style(text, chain, position)
    if position == brackets.members[0].start:
        return insertion(position, style.member(pair, None) + "," + style.lead(None))
    indent = _member_indent(text, brackets, style)
    return insertion(position, style.lead(indent) + style.member(pair, indent) + ",")


def _fill(text: str, chain: list[Container], pairs: list[Pair]) -> Splice:
    """Empty brackets open out into lines, unless they sit in a one-line parent."""
    brackets = chain[-1].brackets
    siblings = chain[-2].brackets.members if len(chain) > 1 else []
    crowded = "\n" not in brackets.inside(text) and any(
        member.value_start == brackets.open and not starts_line(text, member.start)
        for member in siblings
    )
    indent = None if crowded else indent_at(text, brackets.open)
    return brackets.refill(_style(text, chain, brackets.open).inside(pairs, indent))


def _remove(
    text: str, chain: list[Container], path: KeyPath, indexes: set[int], keep: Mapping[str, str]
) -> str:
    if not indexes:
        return text
    brackets, value = chain[-1]
    if isinstance(value, list):
        left: object = [item for index, item in enumerate(value) if index not in indexes]
    else:
        left = values.without(value, {brackets.members[index].key[0] for index in indexes})
    if left or brackets.has_comment_between_members(text):
        splices = take_out(text, brackets, indexes)
    elif values.pointer(path) in keep:
        splices = [restore(text, brackets, keep[values.pointer(path)])]
    elif not path:
        splices = [_drop_root(text, brackets)]
    else:
        index = _indexes(text, chain[-2], path[-1:])[path[-1]]
        holder = chain[-2].brackets.members[index]
        if not _commented(text[holder.start : holder.value_start]):
            return _remove(text, chain[:-1], path[:-1], {index}, keep)
        splices = [brackets.refill("")]
    return _apply(text, splices, chain, path, left)


def _drop_root(text: str, brackets: Brackets) -> Splice:
    end = brackets.close + 1
    if end == len(text):
        return Splice(back_over_line_end(text, brackets.open), end)
    return Splice(brackets.open, skip(LINE_END, text, end))
