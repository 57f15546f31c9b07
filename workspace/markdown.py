"""The one Markdown parser, and which lines of a text are prose and which are code."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;:]*+[A-Za-z]")
_HTML_COLOUR = re.compile(r"</?(?:span|font|mark)\b[^<>\n]*+>", re.IGNORECASE)


@cache
def parser(inline: bool = True) -> "MarkdownIt":
    """Loaded at its first use. Without `inline` it finds only the blocks, and is quicker."""
    from markdown_it import MarkdownIt

    made = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return made if inline else made.disable("inline")


def may_hold_fences(markdown: str) -> bool:
    return "```" in markdown or "~~~" in markdown


@lru_cache(maxsize=32)
def fenced_lines(markdown: str, strict: bool = False) -> frozenset[int]:
    """The indexes of the lines of code fences, marks included.

    A fence that is never closed is a slip, and does not hide the rest of the text. With `strict` it
    does, as it would for another program's parser.
    """
    if not may_hold_fences(markdown):
        return frozenset()
    lines: set[int] = set()
    for token in parser(inline=False).parse(f"{markdown}\n"):
        if token.type == "fence" and token.map:
            span = range(*token.map)
            if strict or len(span) == token.content.count("\n") + 2:
                lines.update(span)
    return frozenset(lines)


def without_colours(markdown: str) -> str:
    """Text pasted from a terminal or a rich editor, as a reader sees it."""
    return _HTML_COLOUR.sub("", _TERMINAL_COLOUR.sub("", markdown))


def without_comments(markdown: str) -> str:
    """A `<!--` in inline code is text: as a comment, it would hide all the lines after it."""
    return re.sub(r"(`[^`\n]*+`)|<!--.*?(?:-->|\Z)", r"\1", markdown, flags=re.DOTALL)


def without_inline_code(markdown: str) -> str:
    return re.sub(r"`[^`\n]*+`", "", markdown)


def prose(markdown: str) -> list[str]:
    """The lines without code fences, comments and colours."""
    plain = without_colours(markdown)
    code = fenced_lines(plain)
    kept = (line for index, line in enumerate(plain.split("\n")) if index not in code)
    return without_comments("\n".join(kept)).split("\n")
