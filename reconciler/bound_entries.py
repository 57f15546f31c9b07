"""Read a server entry as its host would."""

import re
from pathlib import Path

from desired_state.clients.model import ENTRY_NAME, Host
from resources.kinds.registry import KINDS
from resources.model import Fields

_OUR_PROGRAM = re.compile(r"\b(repo[-_])?harness(\.exe|\.cmd|\})?$")


def read_entry(place: Path, host: Host, name: str = ENTRY_NAME) -> Fields | None:
    """Raises `ContentError` where the file is invalid."""
    kind = KINDS[host.dialect.kind]
    content = kind.medium.load(place)
    if content is None:
        return None
    moved = kind.read(content, (*host.other_parent, name)) if host.other_parent else None
    return moved or kind.read(content, (host.parent, name))


def command_line(entry: Fields) -> list[str]:
    """OpenCode keeps the arguments in `command`; the others have `args`."""
    parts = (entry.get("command", []), entry.get("args", []))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def starts_harness(entry: Fields) -> bool:
    """Whether this runs our server by any route, and not another that has the same name."""
    words = command_line(entry)
    is_ours = "mcp" in words and any(map(_OUR_PROGRAM.search, words))
    return is_ours or "--repo-path" in words


def repo_path_argument(entry: Fields) -> str | None:
    words = command_line(entry)
    return words[words.index("--repo-path") + 1] if "--repo-path" in words[:-1] else None
