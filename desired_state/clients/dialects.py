"""How a config file spells an MCP server, and the spellings that several clients share.

References such as `${TOKEN}` are translated and never expanded, so no secret reaches a file.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from workspace.config.model import McpServer

Entry = dict[str, Any]
Warn = Callable[[str], None]

REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)(:-[^}]*)?\}")
TEXT = {"type": "string", "minLength": 1}
TEXTS = {"type": "array", "items": {"type": "string"}}
TEXT_MAP = {"type": "object", "additionalProperties": {"type": "string"}}
STRICT_JSON = ("comments", "trailing commas")  # for `Host.rejects`
_TYPE = {"enum": ["stdio", "http", "sse"]}


def command_and_args(command: Sequence[str]) -> Entry:
    return {"command": command[0], "args": list(command[1:])}


@dataclass(eq=False, repr=False)
class Dialect:
    name: str
    schema: Mapping[str, Any]  # what a whole entry must satisfy, with the fields that a user added
    # One of the team's servers; None where the client cannot take it. Each loss is a warning.
    translate: Callable[[McpServer, Warn], Entry | None]
    own_entry: Callable[[Sequence[str]], Entry] = command_and_args  # ours, from its command line
    kind: str = "json_entry"
    takes_any_key: bool = False  # it has the shape in which the config declares servers


def entry_schema(transports: list[str], **properties: Any) -> dict[str, Any]:
    common = {"command": TEXT, "args": TEXTS, "url": TEXT, "headers": TEXT_MAP}
    return {
        "type": "object",
        "properties": {**common, "env": {"type": "object"}, **properties},
        "oneOf": [{"required": [field]} for field in transports],
        "description": f"needs exactly one of {' and '.join(transports)}",
    }


def transport(server: McpServer) -> str:
    return server.type or ("stdio" if server.command else "http")


def plain_entry(server: McpServer) -> Entry:
    if server.command:
        return {"command": server.command, "args": server.args, "env": server.env}
    return {"url": server.url, "headers": server.headers}


def with_references_as(value: Any, syntax: str, warn: Warn) -> Any:
    """Every `${NAME}` in `value`, written as `syntax % NAME`."""

    def reference(match: re.Match[str]) -> str:
        if match[2]:
            warn(f"has no default values, so {match[1]} must be set")
        return syntax % match[1]

    if isinstance(value, dict):
        return {key: with_references_as(item, syntax, warn) for key, item in value.items()}
    if isinstance(value, list):
        return [with_references_as(item, syntax, warn) for item in value]
    return REFERENCE.sub(reference, value)


def _for_mcp_json(server: McpServer, warn: Warn) -> Entry:
    return {"type": transport(server), **plain_entry(server)}


def _for_editor(server: McpServer, warn: Warn) -> Entry:
    return {"type": transport(server), **with_references_as(plain_entry(server), "${env:%s}", warn)}


MCP_JSON = Dialect(
    "mcp_json",
    entry_schema(["command", "url"], type=_TYPE, env=TEXT_MAP),
    _for_mcp_json,
    # Without `alwaysLoad`, Claude Code 2.1 waits 2 s for the server and shows only tools' names.
    lambda command: {"type": "stdio", **command_and_args(command), "alwaysLoad": True},
    takes_any_key=True,
)
EDITOR = Dialect(
    "editor",
    entry_schema(["command", "url"], type=_TYPE),
    _for_editor,
    lambda command: {"type": "stdio", **command_and_args(command)},
)
