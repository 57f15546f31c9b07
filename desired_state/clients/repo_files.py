"""What clients may ask about the files that a repo already has, so as to fit in with them."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from desired_state.clients.loading import Read
from resources.editors.toml import lines as toml
from resources.model import Address
from workspace import json_text
from workspace.errors import ContentError

_OUR_BLOCK = re.compile(
    r"(?<![^\r\n])<!-- (harness-agents-managed(?::\S+)?):start -->.*?[\r\n]<!-- \1:end -->",
    re.DOTALL,
)
_STRAY_MARKER = re.compile(r"<!-- harness-agents-managed:\S+ -->")


class RepoFiles(NamedTuple):
    """The defaults describe an empty repo."""

    read: Read = lambda path: None
    # The names of the fields that harness has written at an address.
    written: Callable[[Address], Collection[str]] = lambda address: ()
    is_in_subfolder: Callable[[str], bool] = lambda name: False  # asks git, so ask last
    is_ignored: Callable[[str], bool] = lambda path: False  # the same
    is_settled: bool = False  # this version of harness has set the repo up before

    def team_text(self, path: str) -> str:
        """What people wrote in a Markdown file: all but our blocks."""
        return _STRAY_MARKER.sub("", _OUR_BLOCK.sub("", self.read(path) or "")).strip()

    def is_begun_by_team(self, path: str) -> bool:
        """harness appends its block, so text above it means that the file was there first."""
        return bool(_OUR_BLOCK.split(self.read(path) or "")[0].strip())

    def our_text(self, path: str) -> str:
        return "\n".join(block[0] for block in _OUR_BLOCK.finditer(self.read(path) or ""))


def setting_in(read: Read, path: str, *key: str) -> Any:
    """A value in a JSON or TOML file. None where it is absent; the plan reports a broken file."""
    text = read(path) or ""
    try:
        value = toml.parse(text) if path.endswith(".toml") else json_text.parse_jsonc(text)
    except ContentError:
        return None
    for name in key:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def names_in(value: object) -> list[str]:
    """The file names in a setting that takes one or several."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]
