"""What arufheim-harness left behind, and how to tell it from what a person wrote."""

import json
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from desired_state import prose
from desired_state.clients.model import Host
from desired_state.clients.registry import HOSTS, client_of
from resources.kinds.file import CONTENT
from resources.model import Address, Fields, Retired, digest

OLD_NAME = "arufheim-harness"
LAUNCHER = ".harness/runtime/launch-global-runtime.mjs"

_VERIFICATION_DOC = ".harness-docs/verification.md"
_COMMANDS_HEADING = "## Sugerencia para este repo"
_SHARED_WITH_PEOPLE = ("AGENTS.md", "CLAUDE.md", "CODEX.md", "copilot-instructions.md", "README.md")


@cache
def _digests() -> dict[str, list[str]]:
    """For each scaffold file, the digests of every text that some version wrote there."""
    digests: dict[str, list[str]] = json.loads(prose.template("arufheim-harness-digests.json"))
    return digests


def retired_in_repo(taking_over: bool) -> list[Retired]:
    retired = []
    for path in _digests():
        # Once the repo is ours, a file at one of these paths is simply the user's.
        reported = taking_over and not path.endswith(_SHARED_WITH_PEOPLE)
        retired.append(
            Retired(
                Address(path, "file"),
                f"written by {OLD_NAME}",
                select=partial(_if_untouched, path),
                kept_reason=f"not as {OLD_NAME} wrote it" if reported else None,
            )
        )
    bound = {path: host for host in HOSTS for path in host.repo_files}
    return retired + [old for path, host in bound.items() for old in retired_binding(host, path)]


def retired_binding(host: Host, path: str) -> Iterator[Retired]:
    entry = host.entry(path, OLD_NAME)
    reason = f"{host.parent}.{OLD_NAME}"
    yield Retired(entry, reason, heir=host.entry(path).key, carried_over=_added_fields, backup=True)
    yield from client_of(host).retired_settings(entry)


def _if_untouched(path: str, fields: Fields) -> list[str]:
    text = fields[CONTENT].strip()
    if path == _VERIFICATION_DOC:
        texts = [text, _without_commands(text)]
        return [CONTENT] if any(digest(t) in _digests()[path] for t in texts) else []
    return [CONTENT] if digest(text) in _digests()[path] else []


def _without_commands(text: str) -> str:
    """This doc named the repo's test commands, on the 2nd to 4th line below a heading."""
    lines = text.split("\n")
    if _COMMANDS_HEADING in lines:
        first = lines.index(_COMMANDS_HEADING) + 2
        named = slice(first, first + 3)
        lines[named] = [re.sub("`[^`]*`", "``", line) for line in lines[named]]
    return "\n".join(lines)


def _added_fields(entry: Fields) -> dict[str, Any]:
    stock = [("env", {}), ("enabled", True)]
    return {
        name: value
        for name, value in entry.items()
        if name not in ("type", "command", "args", "cwd") and (name, value) not in stock
    }
