"""Where new TOML lines go, and how lines come out.

A line is added with the line end before it, and taken out with the same. So a missing final line
end stays missing, and the order of removal does not matter.
"""

from collections.abc import Callable, Mapping
from typing import Any

from resources.editors.splicing import (
    LINE_END,
    SPACES,
    Splice,
    back_over_line_end,
    insertion,
    line_end_near,
    skip,
    spliced,
)
from resources.editors.toml.lines import LineKind, Statement
from resources.editors.toml.style import style_of
from resources.editors.values import KeyPath, within


def entries_under(lines: list[Statement], header: KeyPath) -> list[Statement]:
    return [line for line in lines if line.kind is LineKind.ENTRY and line.table == header]


def add_entries(
    text: str, lines: list[Statement], header: KeyPath, path: KeyPath, entries: Mapping[str, Any]
) -> Splice:
    """Add to the table at `path`, whose innermost existing section is `header`."""
    siblings = [line for line in entries_under(lines, header) if within(line.path, path)]
    neighbours = siblings or [
        line for line in lines if line.kind is LineKind.HEADER and line.table == path
    ]
    after = neighbours[-1] if neighbours else _end_of_section(lines, _last_relative(lines, path))
    style = style_of(text, [line for line in lines if after and line.start <= after.start])
    prefix = path[len(header) :] if siblings else ()
    rows = [row for name, value in entries.items() for row in style.entry((*prefix, name), value)]
    if path and not neighbours:
        rows.insert(0, style.header(path))
    if after is None:
        return insertion(0, line_end_near(text, 0).join([*rows, "", ""] if text else [*rows, ""]))
    spacing = [""] if neighbours else ["", ""]
    return insertion(after.end, line_end_near(text, after.end).join(spacing + rows))


def _last_relative(lines: list[Statement], path: KeyPath) -> int:
    """The index of the last line that shares most of `path`. Root keys precede every line."""
    for depth in range(len(path), -1, -1) if path else ():
        related = [index for index, line in enumerate(lines) if within(line.table, path[:depth])]
        if related:
            return related[-1]
    return -1


def _end_of_section(lines: list[Statement], index: int) -> Statement | None:
    """The last line with text before the next header and the comments that describe that header."""
    end = index + 1
    while end < len(lines) and lines[end].kind is not LineKind.HEADER:
        end += 1
    if end < len(lines):
        while end and lines[end - 1].kind is LineKind.COMMENT:
            end -= 1
    while end and lines[end - 1].kind is LineKind.BLANK:
        end -= 1
    return lines[end - 1] if end else None


def drop_lines(text: str, lines: list[Statement], is_unwanted: Callable[[Statement], bool]) -> str:
    """Take out headers and entries. A comment at the end of one keeps the line."""
    lines = list(lines)
    root_entries = len(entries_under(lines, ()))
    # From the end, so that the positions of the lines still to come hold.
    for index in reversed(range(len(lines))):
        line = lines[index]
        if line.kind not in (LineKind.HEADER, LineKind.ENTRY) or not is_unwanted(line):
            continue
        root_entries -= not line.table
        comment = skip(SPACES, text, line.member.end)
        if comment < line.end:
            text = spliced(text, [Splice(line.member.start, comment)])
            lines[index] = line._replace(kind=LineKind.COMMENT)
            continue
        opens_section = line.kind is LineKind.HEADER or not (line.table or root_entries)
        is_alone = opens_section and _end_of_section(lines, index) == line
        text = spliced(text, [_with_line_ends(text, line, 2 if is_alone else 1)])
        del lines[index]
    return text


def _with_line_ends(text: str, line: Statement, count: int) -> Splice:
    """A second line end is the blank line that set a section off."""
    start, end = line.start, line.end
    for _ in range(count):
        if line.start:
            start = back_over_line_end(text, start)
        else:
            end = skip(LINE_END, text, end)
    return Splice(start, end)
