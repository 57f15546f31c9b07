"""JSON as harness reads and writes it, with errors that name the line."""

import json
import re
from pathlib import Path
from typing import Any

from workspace import files
from workspace.errors import ContentError, MergeConflictError
from workspace.patterns import deferred

MAX_NESTING = 100

# A possessive group must be atomic too: Python before 3.11.5 keeps part of a failed repeat.
_STRING = r'"[^"\\\n]*+(?>\\.[^"\\\n]*+)*+"'
# Each pattern skips whole runs of ordinary JSON in one match, which keeps large files quick.
_COMMENT = deferred(rf'(?>[^"/]++|{_STRING})*+(?:(//[^\r\n]*+|/\*[\s\S]*?\*/)|[\s\S]*+)')
_TRAILING_COMMA = deferred(rf'(?>[^",]++|{_STRING}|,(?!\s*+[}}\]]))*+(?:(,)|[\s\S]*+)')
_CONFLICT_MARKER = deferred(r"^<{7}(?: |\r?$)", re.MULTILINE)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    pieces, position = [], 0
    for match in pattern.finditer(text):
        if match[1]:
            pieces += [text[position : match.start(1)], re.sub(r"[^\r\n]", " ", match[1])]
            position = match.end(1)
    return "".join([*pieces, text[position:]])


def blank_comments(text: str) -> str:
    """Spaces in place of comments. Every other character keeps its position."""
    return _blank(_COMMENT, text)


def blank_trailing_commas(text: str) -> str:
    """The same for trailing commas, in text whose comments are blank already."""
    return _blank(_TRAILING_COMMA, text)


def _nested_too_deeply(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def parse(text: str) -> Any:
    """Strict JSON."""
    too_deep = ContentError(f"is nested deeper than the limit of {MAX_NESTING} levels")
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        marker = _CONFLICT_MARKER.search(text)
        if marker:
            line = text.count("\n", 0, marker.start()) + 1
            raise MergeConflictError(line) from error
        cause = f"is not valid JSON ({error.msg.removesuffix(' at')})"
        raise ContentError(cause, error.lineno, error.colno) from error
    except RecursionError as error:
        raise too_deep from error
    except ValueError as error:
        raise ContentError("holds a number with too many digits") from error
    if _nested_too_deeply(value):
        raise too_deep
    return value


def parse_jsonc(text: str) -> Any:
    """JSON with comments and trailing commas. Text without a value is an empty object."""
    try:
        return parse(text)
    except ContentError:
        plain = blank_trailing_commas(blank_comments(text))
        return parse(plain) if plain.strip() else {}


def read_json(path: Path) -> Any:
    """A strict JSON file's value, or None where the file is absent."""
    text = files.read_text(path)
    try:
        return None if text is None else parse(text)
    except ContentError as error:
        raise error.in_file(path) from error


def _encodable(text: str) -> str:
    """A lone surrogate is legal in JSON but not in UTF-8, so it goes back to its escape."""
    return text.encode(errors="backslashreplace").decode()


def pretty(value: object) -> str:
    """The form of state files and of `--json` output, with its final newline."""
    return _encodable(json.dumps(value, indent=2, ensure_ascii=False)) + "\n"


def compact(value: object) -> str:
    return _encodable(json.dumps(value, separators=(",", ":"), ensure_ascii=False))
