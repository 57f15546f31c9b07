"""Read a text file of any size in bounded memory. Lines end in LF here, whatever the file has."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_BLOCK_CHARACTERS = 64 * 1024
MAX_LINE_CHARACTERS = 256 * 1024  # A longer line comes in pieces.


class BinaryFileError(Exception):
    """The file starts with a block that holds NUL, as no UTF-8 text does."""


def blocks(path: Path | str) -> Iterator[tuple[int, str]]:
    """Runs of whole lines, each with the number of its first line."""
    line = 1
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        block = file.read(_BLOCK_CHARACTERS)
        if "\0" in block[:8000]:  # git's rule
            raise BinaryFileError
        while block:
            if not block.endswith("\n"):
                block += file.readline(MAX_LINE_CHARACTERS)
            yield line, block
            line += block.count("\n")
            block = file.read(_BLOCK_CHARACTERS)


class Form(NamedTuple):
    line_ends: str  # LF, CRLF, CR, mixed or none
    final_newline: bool
    has_bom: bool


def read_form(path: Path) -> Form:
    """How a file is saved, which the text from the other functions here does not show."""
    with open(path, encoding="latin-1") as file:  # one character for each byte
        last = block = file.read(_BLOCK_CHARACTERS)
        has_bom = block.startswith(codecs.BOM_UTF8.decode("latin-1"))
        while block:
            last, block = block, file.read(_BLOCK_CHARACTERS)
        names = {None: "none", "\n": "LF", "\r\n": "CRLF", "\r": "CR"}
        line_ends = "mixed" if isinstance(file.newlines, tuple) else names[file.newlines]
    return Form(line_ends, last.endswith("\n"), has_bom)


class Window(NamedTuple):
    text: str
    total_lines: int


def read_window(path: Path, line: int, column: int, characters: int) -> Window:
    """That many characters from a position on. A column past the line's end means its end."""
    text, skip, total_lines = "", column - 1, 1
    for first, block in blocks(path):
        line_ends = block.count("\n")
        total_lines = first + line_ends - block.endswith("\n")
        if first + line_ends < line or len(text) >= characters:
            continue
        rest = block.split("\n", line - first)[-1] if first < line else block
        end_of_line = rest.find("\n")
        start = min(skip, len(rest) if end_of_line < 0 else end_of_line)
        skip = skip - start if end_of_line < 0 else 0
        text += rest[start : start + characters - len(text)]
    return Window(text, total_lines)


def read_lines(path: Path | str, numbers: set[int], width: int) -> dict[int, str]:
    """The first `width` characters of those of the numbered lines that exist."""
    found: dict[int, str] = {}
    for first, block in blocks(path):
        if first > max(numbers):
            break
        lines = block.removesuffix("\n").split("\n")
        for number in numbers:
            if first <= number < first + len(lines):
                found.setdefault(number, lines[number - first][:width])
    return found
