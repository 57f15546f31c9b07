"""TOML text as a list of statements with their positions. `tomllib` vouches for it first."""

import enum
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from resources.editors.brackets import Brackets, Member
from resources.editors.splicing import LINE_END, SPACES, Splice, error_at, skip, spliced
from resources.editors.values import KeyPath
from workspace import toml_text
from workspace.errors import ContentError
from workspace.json_text import MAX_NESTING
from workspace.patterns import deferred
from workspace.toml_text import NAME, ONE_LINE_STRING, TOO_DEEP

_STRING = (
    rf""""{{3}}(?:[^"\\]|\\[\s\S]|"(?!""))*"{{3,5}}|'{{3}}[\s\S]*?'{{3,5}}|{ONE_LINE_STRING}"""
)
_KEY_PART = deferred(rf"[ \t]*({NAME})[ \t]*(\.?)")
_SCALAR = deferred(rf"{_STRING}|[^\s,\]}}#]+(?: \d[^\s,\]}}#]*)?")
_TOKEN = deferred(rf"{_STRING}|#[^\r\n]*|[\[\]{{}}]")
_TABLE_TOKEN = deferred(rf"{_STRING}|(?P<filler>(?>[ \t\n]|\r\n|#[^\r\n]*+)++)|[\[\]{{}},]")
_FILLER = deferred(r"(?:[ \t\r\n]|#[^\r\n]*)*")
_REST_OF_LINE = deferred(r"[^\r\n]*")
_CONFLICT_MARKER = deferred(r"^<{7}(?: |\r?$)", re.MULTILINE)
_PLACE = deferred(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


class LineKind(enum.Enum):
    BLANK = enum.auto()
    COMMENT = enum.auto()
    DIRECTIVE = enum.auto()  # `#:schema`, which describes the file and must stay at its top.
    HEADER = enum.auto()
    ENTRY = enum.auto()


class Statement(NamedTuple):
    """One statement. An entry's value may run over several lines of text."""

    kind: LineKind
    table: KeyPath  # The header that it stands under, or is.
    start: int
    end: int  # After any comment, before the line end.
    member: Member  # The statement without its indent and comment.

    @property
    def path(self) -> KeyPath:
        return self.table + self.member.key


def parse(text: str) -> dict[str, Any]:
    flat = _with_flat_tables(text)
    try:
        document = toml_text.loads(flat)
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(text, flat, str(error)) from error
    except ValueError as error:
        raise ContentError("holds a number with too many digits") from error
    if _deeper_than(document, MAX_NESTING):
        raise ContentError(TOO_DEEP)
    return document


def _with_flat_tables(text: str) -> str:
    """TOML 1.1 allows line breaks, comments and a last comma in an inline table, and Codex reads
    it. `tomllib` does not, so they become spaces. Every other character keeps its position.
    """
    if "{" not in text:
        return text
    blanks, opened = [], list[str]()
    for token in _TABLE_TOKEN.finditer(text):
        start, end = token.span()
        if token[0] in ("[", "{"):
            opened.append(token[0])
        elif token[0] in ("]", "}"):
            del opened[-1:]
        elif opened[-1:] == ["{"]:
            between_members = text[start - 1] in "{," or text[end : end + 1] in ",}"
            is_last_comma = token[0] == "," and text.startswith("}", skip(_FILLER, text, end))
            if is_last_comma:
                is_last_comma = not text[max(start - 80, 0) : start].rstrip().endswith("{")
            if is_last_comma or (token["filler"] and between_members and text[start - 1] != "="):
                blanks.append(Splice(start, end, " " * (end - start)))
    return spliced(text, blanks)


def _deeper_than(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels < 0 or any(_deeper_than(child, levels - 1) for child in children)


def _syntax_error(text: str, flat: str, message: str) -> ContentError:
    marker = _CONFLICT_MARKER.search(text)
    if marker:
        return error_at(text, marker.start(), "holds merge conflict markers")
    cause = f"is not valid TOML ({_PLACE.sub('', message)})"
    place = _PLACE.search(message)
    if place and place[1]:
        above = flat.split("\n")[: int(place[1]) - 1]
        return error_at(text, sum(len(line) + 1 for line in above) + int(place[2]) - 1, cause)
    return error_at(text, len(text.rstrip()), cause)


def scan(text: str) -> list[Statement]:
    lines, position = [], 0
    table: KeyPath = ()
    while position < len(text):
        start = skip(SPACES, text, position)
        member = Member((), start, start, start, None)
        if start == len(text) or text[start] in "\r\n":
            kind = LineKind.BLANK
        elif text[start] == "#":
            kind = LineKind.DIRECTIVE if text.startswith("#:", start) else LineKind.COMMENT
        elif text[start] == "[":
            width = 2 if text.startswith("[[", start) else 1
            table, closing = _scan_key(text, start + width)
            kind, member = LineKind.HEADER, member._replace(end=closing + width)
        else:
            kind, member = LineKind.ENTRY, _scan_member(text, start)
        end = skip(_REST_OF_LINE, text, member.end)
        lines.append(Statement(kind, table, position, end, member))
        position = skip(LINE_END, text, end)
    return lines


def scan_inline_table(text: str, opening: int) -> Brackets:
    members = []
    position = skip(_FILLER, text, opening + 1)
    while text[position] != "}":
        member = _scan_member(text, position)
        position = skip(_FILLER, text, member.end)
        if text[position] == ",":
            member = member._replace(comma=position)
            position = skip(_FILLER, text, position + 1)
        members.append(member)
    return Brackets(opening, position, members)


def value_holds_comment(text: str, member: Member) -> bool:
    tokens = _TOKEN.finditer(text, member.value_start, member.end)
    return any(token[0].startswith("#") for token in tokens)


def _scan_key(text: str, position: int) -> tuple[KeyPath, int]:
    names = []
    while True:
        part = _KEY_PART.match(text, position)
        if not part:
            break
        name, position = part[1], part.end()
        names.append(_unquoted(name))
        if not part[2]:
            break
    return tuple(names), position


def _unquoted(name: str) -> str:
    if "\\" in name:
        return str(tomllib.loads(f"name = {name}")["name"])
    return name[1:-1] if name[0] in "\"'" else name


def _scan_member(text: str, start: int) -> Member:
    key, equals = _scan_key(text, start)
    value_start = skip(SPACES, text, equals + 1)
    if text[value_start] in "[{":
        end = next(_balanced_ends(text, value_start))
    else:
        end = skip(_SCALAR, text, value_start)
    return Member(key, start, value_start, end, None)


def _balanced_ends(text: str, opening: int) -> Iterator[int]:
    depth = 0
    for token in _TOKEN.finditer(text, opening):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth:
            yield token.end()
