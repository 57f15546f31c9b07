"""Which lines of a Markdown text are prose, and which are code."""

import re
from functools import lru_cache

from workspace import text

_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;:]*+[A-Za-z]")
_HTML_COLOUR = re.compile(r"</?(?:span|font|mark)\b[^<>\n]*+>", re.IGNORECASE)


def may_hold_fences(markdown: str) -> bool:
    return "```" in markdown or "~~~" in markdown


@lru_cache(maxsize=32)
def fenced_lines(markdown: str) -> frozenset[int]:
    """The indexes of the lines of code fences, marks included.

    A fence that is never closed is a slip, and does not hide the rest of the text.
    """
    if not may_hold_fences(markdown):
        return frozenset()
    from markdown_it import MarkdownIt

    lines: set[int] = set()
    for token in MarkdownIt("commonmark").disable("inline").parse(f"{markdown}\n"):
        if token.type == "fence" and token.map:
            span = range(*token.map)
            if len(span) == token.content.count("\n") + 2:
                lines.update(span)
    return frozenset(lines)


def without_colours(markdown: str) -> str:
    """Text pasted from a terminal or a rich editor, as a reader sees it."""
    return _HTML_COLOUR.sub("", _TERMINAL_COLOUR.sub("", markdown))


def prose(markdown: str) -> list[str]:
    """The lines without code fences, comments and colours."""
    plain = without_colours(markdown)
    code = fenced_lines(plain)
    kept = (line for index, line in enumerate(plain.split("\n")) if index not in code)
    return text.without_comments("\n".join(kept)).split("\n")
