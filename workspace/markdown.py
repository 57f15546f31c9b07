"""The one Markdown parser, and which lines of a text are prose and which are code."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;:]*+[A-Za-z]")
_HTML_COLOUR = re.compile(r"</?(?:span|font|mark)\b[^<>\n]*+>", re.IGNORECASE)


class Fences(NamedTuple):
    lines: set[int]  # The indexes of the lines in a fence.
    unclosed: int | None  # The line of a fence that would swallow appended text.


@cache
def parser(inline: bool = True, html: bool = True) -> "MarkdownIt":
    """Loaded at its first use. Without `inline` it finds only the blocks, and is quicker."""
    from markdown_it import MarkdownIt

    made = MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])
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
        if token.type == "fence" and token.map and (strict or _is_closed(token)):
            lines.update(range(*token.map))
    return frozenset(lines)


def fences(lines: Sequence[str]) -> Fences:
    """The code of an instruction file. A model takes a fence for one inside an HTML tag too."""
    markdown = "".join(f"{line.rstrip()}\n" for line in lines)
    code: set[int] = set()
    unclosed = None
    if may_hold_fences(markdown):
        for token in parser(inline=False, html=False).parse(markdown):
            if token.type == "fence" and token.map:
                code.update(range(*token.map))
                if token.level == 0 and not _is_closed(token):
                    unclosed = token.map[0]
    return Fences(code, unclosed)


def _is_closed(fence: "Token") -> bool:
    first, end = fence.map or (0, 0)
    return end - first == fence.content.count("\n") + 2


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
