"""Edits the one block between two marker lines, keeping every other character.

`remove` undoes an appending `put` exactly. Markers that leave the block in doubt raise
ContentError.
"""

import re
from typing import NamedTuple

from resources.editors.splicing import back_over_line_end, line_end_near
from workspace.errors import ContentError
from workspace.markdown import fences
from workspace.text import with_lf

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CODE_INDENT = re.compile(r" {0,3}\t| {4}")


class Markers(NamedTuple):
    start: str
    end: str
    markdown: bool


def read(text: str, markers: Markers) -> str | None:
    """The text between the marker lines, with LF line ends, or None where there is no block."""
    lines = _LINE.findall(text)
    span = _find(lines, markers)
    return None if span is None else with_lf("".join(lines[span[0] + 1 : span[1]]))


def put(text: str, markers: Markers, body: str) -> str:
    """Replace the body in place, or append the block after a blank line."""
    body = with_lf(body)
    if read(text, markers) == body:
        return text
    lines = _LINE.findall(text)
    span = _find(lines, markers)
    if span:
        first, last = span
        written = body.replace("\n", _line_end(lines[first]))
        edited = "".join([*lines[: first + 1], written, *lines[last:]])
    else:
        unclosed = fences(lines).unclosed if markers.markdown else None
        if unclosed is not None:
            raise ContentError("has a code fence that is never closed; close it", unclosed + 1)
        edited = text + _appendix(text, f"{markers.start}\n{body}{markers.end}")
    if not _reads_back(edited, markers, body):
        raise ContentError("cannot take a block that holds a marker or an unclosed code fence")
    return edited


def remove(text: str, markers: Markers) -> str:
    """Take the block out, and the blank line that set it off."""
    lines = _LINE.findall(text)
    span = _find(lines, markers)
    if span is None:
        return text
    above, below = lines[: span[0]], lines[span[1] + 1 :]
    if above and _is_empty(above[-1]) and (not below or not below[0].strip()):
        above.pop()
    elif not above and below and _is_empty(below[0]):
        below.pop(0)
    rest = "".join(above + below)
    ends_its_line = lines[span[1]].endswith(("\n", "\r"))
    return rest if ends_its_line else rest[: back_over_line_end(rest, len(rest))]


def _is_empty(line: str) -> bool:
    return line in ("\n", "\r\n", "\r")


def _appendix(text: str, block: str) -> str:
    """Text without a final line end still has none, which tells `remove` what to give back."""
    if not text:
        return block + "\n"
    line_end = _line_end(text)
    appendix = f"\n{block}\n" if text.endswith(line_end[-1]) else f"\n\n{block}"
    return appendix.replace("\n", line_end)


def _line_end(text: str) -> str:
    """The one for lines that follow `text`."""
    if "\r" in text and "\n" not in text:
        return "\r"
    # After a stray CR, an LF would join it into one line end.
    return "\r\n" if text.endswith("\r") else line_end_near(text, len(text))


def _reads_back(text: str, markers: Markers, body: str) -> bool:
    try:
        return read(text, markers) == body
    except ContentError:
        return False


def _find(lines: list[str], markers: Markers) -> tuple[int, int] | None:
    """The indexes of the two marker lines."""
    found = [i for i, line in enumerate(lines) if line.strip() in (markers.start, markers.end)]
    if found and markers.markdown:
        code = fences(lines[: found[-1] + 1]).lines
        found = [i for i in found if i not in code and not _CODE_INDENT.match(lines[i])]
    for order, index in enumerate(found):
        is_start = lines[index].strip() == markers.start
        if is_start and order == 1:
            break
        if is_start and order:
            raise ContentError("has a second managed block; delete one of the two", index + 1)
        if not is_start and order != 1:
            cause = f"has an end marker with no `{markers.start}` before it; add or move that line"
            raise ContentError(cause, index + 1)
    if len(found) == 1 or (found and lines[found[1]].strip() == markers.start):
        cause = f"has a start marker with no `{markers.end}` after it; add that line"
        raise ContentError(cause, found[0] + 1)
    return (found[0], found[1]) if found else None
