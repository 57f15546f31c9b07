"""New JSON text, written the way the file around it is."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from resources.editors.brackets import Brackets
from resources.editors.splicing import indent_at, starts_line
from workspace import json_text

USUAL_WIDTH, TAB_WIDTH = 80, 2
_COLON = re.compile(r'"( ?: ?)\Z')

# A member to write. An array's items have no name.
Pair = tuple[str | None, object]


def pairs_of(value: object) -> list[Pair]:
    if isinstance(value, Mapping):
        return list(value.items())
    return [(None, item) for item in value] if isinstance(value, list | tuple) else []


class JsonStyle(NamedTuple):
    """Where a method takes an `indent`, None means that everything stays on one line."""

    line_end: str
    step: str = "  "
    colon: str = ": "

    def lead(self, indent: str | None) -> str:
        """The whitespace between a comma and the next member."""
        if indent is None:
            return " " if self.colon.endswith(" ") else ""
        return self.line_end + indent

    def member(self, pair: Pair, indent: str | None, is_last: bool = False) -> str:
        name, value = pair
        label = "" if name is None else json_text.compact(name) + self.colon
        return label + self.value(value, indent, len(label), is_last)

    def value(
        self, value: object, indent: str | None, label_width: int = 0, is_last: bool = False
    ) -> str:
        """A flat list takes one line where Prettier and Biome would give it one."""
        if not isinstance(value, Mapping | list | tuple):
            return json_text.compact(value)
        pairs = pairs_of(value)
        if isinstance(value, Mapping):
            return "{" + self.inside(pairs, indent) + "}"
        if indent is not None and not any(pairs_of(item) for item in value):
            one_line = self.value(value, None)
            line = indent.expandtabs(TAB_WIDTH) + one_line + ("" if is_last else ",")
            if label_width + len(line) <= USUAL_WIDTH:
                return one_line
        return "[" + self.inside(pairs, indent) + "]"

    def inside(self, pairs: Sequence[Pair], indent: str | None) -> str:
        """What stands between two brackets, the first on a line that has `indent`."""
        if indent is None or not pairs:
            return ("," + self.lead(None)).join(self.member(pair, None) for pair in pairs)
        inner = indent + self.step
        lines = (self.lead(inner) + member for member in self.members(pairs, inner))
        return ",".join(lines) + self.lead(indent)

    def members(self, pairs: Sequence[Pair], indent: str | None) -> list[str]:
        """The last members of a container."""
        return [self.member(pair, indent, n == len(pairs)) for n, pair in enumerate(pairs, 1)]


def style_of(text: str, chain: Sequence[Brackets], line_end: str) -> JsonStyle:
    """The colon is the root's; the indent step is that of the innermost container to show one."""
    style = JsonStyle(line_end)
    for first in chain[0].members[:1]:
        colon = _COLON.search(text, first.start, first.value_start)
        if colon:
            style = style._replace(colon=colon[1])
    for brackets in chain:
        if brackets.members and starts_line(text, brackets.members[-1].start):
            outer = indent_at(text, brackets.open)
            inner = indent_at(text, brackets.members[-1].start)
            if inner.startswith(outer) and inner != outer:
                style = style._replace(step=inner.removeprefix(outer))
    return style
