"""How the repo's formatter lays JSON out, so that its check still passes after harness writes."""

import re
from typing import NamedTuple

from desired_state.clients.loading import Read
from desired_state.clients.repo_files import setting_in
from resources.editors.jsonc.style import TAB_WIDTH, USUAL_WIDTH, JsonStyle
from workspace import json_text

_OXFMT_WIDTH = 100
_OPEN_LIST = r'(?m)^([ \t]*"[^"\r\n]*": \[)\r?\n((?:[ \t]*"[^\r\n]*",?\r?\n)+)[ \t]*(\],?)'


class JsonLayout(NamedTuple):
    indent: str = "  "
    width: int = USUAL_WIDTH

    def whole(self, text: str) -> str:
        """A file that is all ours, laid out anew."""
        return self.refitted(JsonStyle("\n", self.indent).value(json_text.parse(text), "") + "\n")

    def refitted(self, text: str, before: str = "") -> str:
        """Close up the lists that an edit has opened and that a wider line has room for."""

        def closed(found: re.Match[str]) -> str:
            opening, items, closing = found.groups()
            line = opening + " ".join(item.strip() for item in items.split("\n")[:-1]) + closing
            start = text[found.start() : found.start(2)] + items.partition("\n")[0].rstrip(",\r")
            fits = len(line.expandtabs(TAB_WIDTH)) <= self.width
            return line if fits and start not in before else found[0]

        return re.sub(_OPEN_LIST, closed, text) if self.width > USUAL_WIDTH else text


def formatter_layout(read: Read) -> JsonLayout:
    """From the JSON config of oxfmt, Prettier or Biome at the repo's root."""
    for path in (".oxfmtrc.json", ".oxfmtrc.jsonc", ".prettierrc", ".prettierrc.json"):
        if read(path) is not None:
            width = _OXFMT_WIDTH if "oxfmt" in path else USUAL_WIDTH
            tabs = setting_in(read, path, "useTabs") is True
            return _layout(read, path, tabs, ("tabWidth",), ("printWidth",), width)
    for path in ("biome.json", "biome.jsonc"):
        if read(path) is not None:
            tabs = setting_in(read, path, "formatter", "indentStyle") != "space"
            keys = ("formatter", "indentWidth"), ("formatter", "lineWidth")
            return _layout(read, path, tabs, *keys, USUAL_WIDTH)
    needs_no_config = "oxfmt" in (read("package.json") or "")
    return JsonLayout(width=_OXFMT_WIDTH) if needs_no_config else JsonLayout()


def _layout(
    read: Read,
    path: str,
    tabs: bool,
    indent_key: tuple[str, ...],
    width_key: tuple[str, ...],
    usual_width: int,
) -> JsonLayout:
    spaces, width = setting_in(read, path, *indent_key), setting_in(read, path, *width_key)
    indent = "\t" if tabs else " " * (int(spaces) if spaces in range(1, 9) else 2)
    return JsonLayout(indent, int(width) if width in range(1, 1000) else usual_width)
