"""Read and write one value of a JSON or TOML file as a person spelled it. Pure.

The editors keep every byte around a value that they set. So a marker in the value's place shows
where its literal starts and ends, in either language.
"""

import re

from resources.kinds.file import as_text
from resources.kinds.registry import KINDS
from resources.model import Address, Content

_MARKER = "harness-literal-marker"
_QUOTED_MARKER = re.compile(rf"""("{{3}}|'{{3}}|["'])\s*{_MARKER}\1""")


def literal_of(content: Content, address: Address, name: str) -> str | None:
    """With LF line ends. None where the field is absent, or is not written in one place."""
    if name not in (KINDS[address.kind].read(content, address.key) or {}):
        return None
    text, (before, after) = as_text(content.data), _around(content, address, name)
    if not (text.startswith(before) and text.endswith(after)):
        return None
    return text[len(before) : len(text) - len(after)].replace("\r\n", "\n")


def with_literal(content: Content, address: Address, name: str, literal: str) -> Content:
    before, after = _around(content, address, name)
    literal = literal.replace("\n", "\r\n") if "\r\n" in before + after else literal
    return content._replace(data=(before + literal + after).encode())


def _around(content: Content, address: Address, name: str) -> tuple[str, str]:
    marked = KINDS[address.kind].put(content, address.key, {name: _MARKER})
    before, _, after = _QUOTED_MARKER.split(as_text(marked.data), maxsplit=1)
    return before, after
