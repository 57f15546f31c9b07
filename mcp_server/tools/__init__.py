"""The table of tools. Each module lists its own in `TOOLS`.

These modules load before the first `tools/list`, so they import what does the work on first use.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from mcp_server.tool import Tool

_MODULES = (
    "mcp_server.tools.status",
    "mcp_server.tools.workflow",
    "mcp_server.tools.inbox",
    "mcp_server.tools.finding",
    "mcp_server.tools.files",
    "mcp_server.tools.commands",
    "mcp_server.tools.memory",
)  # fmt: skip


@cache
def all_tools() -> dict[str, Tool]:
    return {tool.name: tool for tool in _each_tool()}


def tool_named(name: str) -> Tool | None:
    """Loads no module past the tool's own, which a first call would wait for."""
    return next((tool for tool in _each_tool() if tool.name == name), None)


def _each_tool() -> Iterator[Tool]:
    return (tool for module in _MODULES for tool in import_module(module).TOOLS)
