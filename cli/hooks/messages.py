"""Read what a client sends to a hook, and word the answer, by that client's `Wire`."""

import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from desired_state.clients.hook_protocols import Wire

_PATCHED_FILE = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)"


class Message:
    """One event of one conversation."""

    def __init__(self, client: str, wire: "Wire", payload: "dict[str, Any]") -> None:
        self.client, self.wire, self._payload = client, wire, payload
        self.conversation = str(self._first(wire["conversation_keys"]) or "")
        self.cwd = working_folder(payload)
        self.project = os.environ.get(wire["project_variable"]) or self.cwd
        self.tool = self._first(wire["tool_keys"])

    def _first(self, keys: list[str]) -> "Any":
        for key in keys:
            value: Any = self._payload
            for name in key.split("."):
                value = value.get(name) if isinstance(value, dict) else None
            if value:
                return value
        return None

    @property
    def is_real_stop(self) -> bool:
        """False for a subagent's stop, and where the person broke the turn off."""
        found = ((self._first([key]), pattern) for key, pattern in self.wire["no_stop"].items())
        return not any(value and re.match(pattern, str(value)) for value, pattern in found)

    def is_from_readonly_subagent(self, root: str) -> bool:
        form = self.wire["readonly"]
        name = self._first([form["key"]]) if form else None
        path = os.path.join(root, form["file"].format(name)) if name else ""
        if not os.path.isfile(path):
            return False
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return re.search(form["pattern"], file.read()) is not None

    def edited_paths(self) -> list[str]:
        """As the tool was given them. None for a tool that edits nothing."""
        if self.tool not in (*self.wire["edit_tools"], *self.wire["own_write_tools"]):
            return []
        arguments = self._first(self.wire["argument_keys"])
        if isinstance(arguments, str):
            is_json = arguments.lstrip().startswith("{")
            found = self._paths_in(json.loads(arguments)) if is_json else _patched(arguments)
        else:
            found = self._paths_in(arguments)
        return [path for path in dict.fromkeys(found) if path and "\0" not in path]

    def _paths_in(self, value: object, key: str = "") -> "Iterator[str]":
        if isinstance(value, dict):
            for name, member in value.items():
                yield from self._paths_in(member, name)
        elif isinstance(value, list):
            for item in value:
                yield from self._paths_in(item, key)
        elif isinstance(value, str) and key in self.wire["path_keys"]:
            yield value
        elif isinstance(value, str) and key in self.wire["patch_keys"]:
            yield from _patched(value)


def _patched(patch: str) -> "Iterator[str]":
    return map(str.strip, re.findall(_PATCHED_FILE, patch))


def working_folder(payload: "dict[str, Any]") -> str:
    named = payload.get("cwd")
    return named if isinstance(named, str) and os.path.isabs(named) else os.getcwd()


def worded(template: str, text: str) -> str:
    return template.replace('"$TEXT"', json.dumps(text))
