"""Make an invalid client file valid again, keeping as much as can be kept.

Only `--force-managed-global` comes here, and it saves the original first.
"""

import contextlib
import re

from resources.editors import jsonc, toml
from resources.kinds.entry import EntryKind, WrongShapeError
from resources.kinds.protocol import edit_text
from resources.kinds.registry import KINDS
from resources.model import Content
from workspace import json_text
from workspace.errors import ContentError

_MOST_MENDS = 50
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\],]')
_TABLE_HEADER = re.compile(r"\s*\[")


def salvage(content: Content, kind: str, error: ContentError) -> Content:
    owner = KINDS[kind]
    editor = owner.editor if isinstance(owner, EntryKind) else jsonc
    if isinstance(error, WrongShapeError):
        key = error.key
        return edit_text(content, lambda text: editor.remove(text, key[:-1], key[-1:], {}))
    text = content.data.decode("utf-8-sig", errors="replace").replace("\0", "")
    mended = _mend_toml(text) if editor is toml else _mend_json(text)
    return content._replace(data=mended.encode())


def _mend_toml(text: str) -> str:
    """Turn the lines that do not parse into comments."""
    lines = text.splitlines(keepends=True)
    for _ in range(_MOST_MENDS):
        try:
            toml.parse("".join(lines))
        except ContentError as error:
            _comment_out_statement(lines, min(error.line or len(lines), len(lines)))
        else:
            return "".join(lines)
    return ""


def _comment_out_statement(lines: list[str], failing_line: int) -> None:
    start = failing_line - 1
    while start and not (_is_toml("".join(lines[:start])) and lines[start].strip()[:1] not in "#"):
        start -= 1
    end = start + 1
    if _TABLE_HEADER.match(lines[start]):
        # Without their header, its keys would land in the table above.
        while end < len(lines) and not _TABLE_HEADER.match(lines[end]):
            end += 1
    lines[start:end] = [f"# {line}" for line in lines[start:end]]


def _is_toml(text: str) -> bool:
    with contextlib.suppress(ContentError):
        return toml.parse(text) is not None
    return False


def _mend_json(text: str) -> str:
    """Add a missing comma or drop a bad line; failing that, keep all that precedes the fault."""
    for _ in range(_MOST_MENDS):
        fault = _json_fault(text)
        if fault is None:
            return text if isinstance(json_text.parse_jsonc(text), dict) else ""
        line_start, line_end = text.rfind("\n", 0, fault) + 1, text.find("\n", fault) + 1
        with_comma = f"{text[:fault]},{text[fault:]}"
        without_line = text[:line_start] + text[line_end:]
        if fault < len(text.rstrip()) and _gets_past(with_comma, fault + 1):
            text = with_comma
        elif line_start and line_end and _json_fault(without_line) is None:
            text = without_line
        else:
            return _closed(json_text.blank_comments(text)[:fault])
    return ""


def _json_fault(text: str) -> int | None:
    try:
        json_text.parse_jsonc(text)
    except ContentError as error:
        lines_before = text.split("\n")[: (error.line or 1) - 1]
        return sum(len(line) + 1 for line in lines_before) + (error.column or 1) - 1
    return None


def _gets_past(text: str, position: int) -> bool:
    fault = _json_fault(text)
    return fault is None or fault > position + 1


def _closed(prefix: str) -> str:
    """`prefix` up to its last whole value, with the brackets that are open there closed."""
    closers, cuts = "", [(0, "")]
    for token in _STRING_OR_BRACKET.finditer(prefix):
        if token[0] in "{[":
            closers = {"{": "}", "[": "]"}[token[0]] + closers
        elif token[0] in "}]":
            closers = closers[1:]
        if not token[0].startswith('"'):
            cuts = [cuts[-1], (token.end(), closers)]
    for end, closing in [(len(prefix), closers), *reversed(cuts)]:
        candidate = prefix[:end].rstrip().removesuffix(",") + closing + "\n"
        if candidate.lstrip().startswith("{") and _json_fault(candidate) is None:
            return candidate
    return ""
