"""What a text says, apart from how a formatter has laid it out.

Each function gives a digest that is equal for texts that differ only in layout, or None where it
cannot tell. Callers compare bytes first, so a repo that no formatter touched loads no parser.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from resources.model import digest
from workspace import json_text, markdown
from workspace.errors import ContentError

if TYPE_CHECKING:
    from markdown_it.token import Token

MAX_CHARACTERS = 1_000_000


def of_file(path: str, text: str) -> str | None:
    readers: dict[str, Callable[[str], str | None]] = {
        ".md": of_markdown,
        ".mdc": of_markdown,
        ".json": _of_json,
        ".toml": _of_toml,
    }
    reader = readers.get(PurePosixPath(path).suffix)
    return reader(text) if reader else None


@lru_cache(maxsize=256)  # Clients share texts.
def of_markdown(text: str) -> str | None:
    """Wrapping, blank lines, list and emphasis markers and table padding do not count."""
    if len(text) > MAX_CHARACTERS:
        return None
    header, body = _header_and_body(text)
    # The parser drops some words, such as those in a table's surplus cell.
    letters = sum(map(str.isalpha, body))
    return digest([header, letters, *_blocks(body)])


def _of_json(text: str) -> str | None:
    """Strict JSON only: a comment is somebody's words, not layout."""
    try:
        return digest([json_text.parse(text)])
    except ContentError:
        return None


def _of_toml(text: str) -> str | None:
    """The prompt in a TOML file is Markdown, and follows a source that formatters rewrite."""
    opening, quotes, rest = text.partition("'''" if "'''" in text else '"""')
    prompt, _, closing = rest.rpartition(quotes) if quotes else ("", "", "")
    said = of_markdown(prompt) if prompt else None
    return said and digest([opening, said, closing])


def _header_and_body(text: str) -> tuple[object, str]:
    """What the front matter says, or None, and the Markdown below it."""
    if not text.startswith("---"):
        return None, text
    from workspace import front_matter  # It loads the YAML library.

    try:
        parts = front_matter.split(text)
    except ContentError:
        parts = None
    return (front_matter.said_in(parts.header), parts.body) if parts else (None, text)


def _blocks(text: str, is_example: bool = False) -> Iterator[object]:
    found: dict[str, Any] = {}
    for token in markdown.parser().parse(text, found):
        if token.type == "inline":
            yield list(_inline(token))
        elif token.type == "fence":
            yield [token.info.strip(), _code(token, is_example)]
        else:
            yield [token.type, token.tag, token.attrs, token.content.rstrip()]
    yield {
        name: [link["href"], link["title"]] for name, link in found.get("references", {}).items()
    }


def _code(fence: "Token", is_example: bool) -> object:
    """Formatters also lay out the Markdown and JSON in a fence."""
    language = fence.info.strip()
    if language in ("markdown", "md") and not is_example:
        return list(_blocks(fence.content, is_example=True))
    return (language == "json" and _of_json(fence.content)) or fence.content


def _inline(parent: "Token") -> Iterator[object]:
    words = ""
    for token in parent.children or ():
        if token.type in ("text", "softbreak"):
            words += token.content if token.type == "text" else " "
        else:
            yield [re.sub(" +", " ", words), token.type, token.attrs, token.content]
            words = ""
    yield re.sub(" +", " ", words)
