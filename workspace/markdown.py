"""The one Markdown parser, and which lines of a text are prose and which are code."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;:]*+[A-Za-z]")
_HTML_COLOUR = re.compile(r"</?(?:span|font|mark)\b[^<>\n]*+>", re.IGNORECASE)


class Fences(NamedTuple):
    lines: set[int]  # The indexes of the lines in a fence.
    unclosed: int | None  # The line of a fence that would swallow appended text.


class _Fence(NamedTuple):
    lines: range  # The indexes of its lines, marks included.
    is_closed: bool
    is_nested: bool  # It is in a list or a quote, and ends with that.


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
    found = _fences_in(f"{markdown}\n", html=True)
    return frozenset(line for each in found if strict or each.is_closed for line in each.lines)


def fences(lines: Sequence[str]) -> Fences:
    """The code of an instruction file. A model takes a fence for one inside an HTML tag too."""
    found = _fences_in("".join(f"{line.rstrip()}\n" for line in lines), html=False)
    unclosed = (each.lines.start for each in found if not (each.is_closed or each.is_nested))
    return Fences({line for each in found for line in each.lines}, next(unclosed, None))


def _fences_in(markdown: str, *, html: bool) -> list[_Fence]:
    tokens = parser(inline=False, html=html).parse(markdown) if may_hold_fences(markdown) else ()
    found = []
    for token in tokens:
        if token.type == "fence" and token.map:
            lines = range(*token.map)
            found.append(
                _Fence(lines, len(lines) == token.content.count("\n") + 2, token.level > 0)
            )
    return found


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
