"""Tools as `tools/list` shows them. Every byte here is paid for in every conversation."""

from functools import cache
from typing import Any

from pydantic import WithJsonSchema

from mcp_server.tool import Tool

# The one union that is listed. Gemini's API takes `anyOf`, but refuses a list of types.
ID_OR_NAME = WithJsonSchema({"listed": {"anyOf": [{"type": "integer"}, {"type": "string"}]}})

# Bounds are left to the error message, and defaults to the reply.
_LISTED_KEYWORDS = ("type", "enum", "items", "description")


@cache
def describe(tool: Tool) -> dict[str, Any]:
    schema = tool.arguments.model_json_schema()
    properties = {
        name: _flatten(field, schema.get("$defs", {}))
        for name, field in schema["properties"].items()
    }
    required = {"required": schema["required"]} if "required" in schema else {}
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": {"type": "object", "properties": properties, **required},
        # A tool without hints is taken to change things, so each client asks before it runs.
        **({"annotations": {"readOnlyHint": True}} if tool.read_only else {}),
    }


def _flatten(field: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """One plain type: no title, reference or union with null."""
    options = [option for option in field.get("anyOf", ()) if option.get("type") != "null"]
    field = options[0] | field if options else field
    if "listed" in field:
        return dict(field["listed"])
    field = definitions.get(field.get("$ref", "").rpartition("/")[2], {}) | field
    if "items" in field:
        field = field | {"items": _flatten(field["items"], definitions)}
    return {keyword: field[keyword] for keyword in _LISTED_KEYWORDS if field.get(keyword)}
