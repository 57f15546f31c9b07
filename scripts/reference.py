"""Write the manual's tables, and the config's schema, from the code.

Usage: python -m scripts.reference

A page asks for a table with `<!-- generated: NAME -->`, and the table ends at `<!-- end -->`.
"""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import typer

from change_check.codes import CODES
from cli.app import COMMANDS, build_app
from cli.help import value_name
from desired_state.config_schema import config_schema
from mcp_server.tool import Tool
from mcp_server.tools import all_tools
from workflow.checks.codes import CODES as HEALTH_CODES
from workspace import json_text

PROJECT = Path(__file__).resolve().parents[1]
SCHEMA = PROJECT / "desired_state/templates/config.schema.json"

_BLOCK = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_GLOBAL_FLAGS = ("--global", "--global-runtime", "--force-managed-global")
# One row tells of each of these, for every command that has it with the same help.
_SHARED_FLAGS = ("--repo-path", "--config", "--json", "--plan", "--out", *_GLOBAL_FLAGS)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = ([cell.replace("|", r"\|") for cell in row] for row in (head, *rows))
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|" + "---|" * len(head), *lines[1:]]) + "\n"


def _code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _flags_as_code(help_text: str | None) -> str:
    return re.sub(r"(?<![`\w-])(--[a-z][\w-]*)", r"`\1`", _one_line(help_text))


# Commands


def _parameter_row(parameter: Any) -> tuple[str, str]:
    value = value_name(parameter, typer.Context(typer.core.TyperCommand("harness")))
    if parameter.param_type_name == "argument":
        name = f"`{_argument_name(parameter)}`" + (f": {_code(value.split('|'))}" if value else "")
    else:
        first, *others = parameter.opts
        name = _code([f"{first} {value}".strip(), *others])
    default = getattr(parameter.default, "value", parameter.default)
    return name, _flags_as_code(parameter.help) + (f" Default: `{default}`." if default else "")


def _argument_name(parameter: Any) -> str:
    return str(parameter.metavar or parameter.name).upper().strip("[].")


def _usage(name: str, command: Any) -> str:
    words = [name]
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            word = _argument_name(parameter) + "..." * (parameter.nargs != 1)
            words.append(word if parameter.required else f"[{word}]")
    return " ".join(words)


def _command_sections(name: str, command: Any, shared: Mapping[str, Any]) -> Iterator[str]:
    subcommands = getattr(command, "commands", {})
    for child_name, child in subcommands.items():
        if not child.hidden:
            yield from _command_sections(f"{name} {child_name}", child, shared)
    if subcommands:
        return
    own, also = [], []
    for parameter in command.params:
        flag = parameter.opts[0]
        if flag in shared and parameter.help == shared[flag].help:
            also.append(flag)
        elif parameter.help:
            own.append(_parameter_row(parameter))
    text = f"### `{_usage(name, command)}`\n\n{_flags_as_code(command.help)}\n"
    text += f"Shared flags: {_code(sorted(also, key=_SHARED_FLAGS.index))}.\n" if also else ""
    yield text + ("\n" + _table(("Argument", "Meaning"), own) if own else "")


def command_tables() -> dict[str, str]:
    commands = typer.main.get_command(build_app()).commands  # type: ignore[attr-defined]
    shared = {p.opts[0]: p for p in commands["setup"].params if p.opts[0] in _SHARED_FLAGS}
    panels: dict[str, list[str]] = {}
    for name, (_, panel) in COMMANDS.items():
        sections = _command_sections(f"harness {name}", commands[name], shared)
        panels.setdefault(f"commands, {panel or 'Not listed'}", []).extend(sections)
    rows = (_parameter_row(shared[flag]) for flag in _SHARED_FLAGS)
    tables = {name: "\n".join(sections) for name, sections in panels.items()}
    return {"shared flags": _table(("Flag", "Meaning"), rows), **tables}


# Config keys and tools, both from their JSON Schema


def _resolved(field: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """Past a reference, and past a union with null."""
    options = [option for option in field.get("anyOf", ()) if option.get("type") != "null"]
    merged = {**(options[0] if options else {}), **field}
    return {**definitions.get(merged.get("$ref", "").rpartition("/")[2], {}), **merged}


def _allowed(field: Mapping[str, Any], definitions: Mapping[str, Any]) -> str:
    """The values that a field takes, where they can be listed or are bounded on both sides."""
    choices = field.get("enum") or _resolved(field.get("items", {}), definitions).get("enum")
    if choices:
        return ("" if "enum" in field else "any of ") + _code(choices)
    if "maximum" in field:
        low = f"{field['minimum']} to" if "minimum" in field else "at most"
        return f"{low} {field['maximum']:,}"
    return ""


def _default(field: Mapping[str, Any]) -> str:
    default = field.get("default")
    if default in (None, "", [], {}):
        return ""
    if isinstance(default, list):
        return _code(default)
    return _code([default if isinstance(default, str) else json.dumps(default)])


def _key_rows(
    key: str, field: Mapping[str, Any], definitions: Mapping[str, Any]
) -> Iterator[tuple[str, str, str]]:
    allowed = _allowed(field, definitions)
    meaning = _one_line(field.get("description")) + (f" Values: {allowed}." if allowed else "")
    yield f"`{key}`", _default(field), meaning
    for part, prefix in (("items", f"{key}[]"), ("additionalProperties", f"{key}.NAME")):
        entry = _resolved(field.get(part) or {}, definitions)
        for name, inner in entry.get("properties", {}).items():
            yield from _key_rows(f"{prefix}.{name}", _resolved(inner, definitions), definitions)


def key_tables() -> dict[str, str]:
    schema = config_schema()
    definitions = schema["$defs"]
    sections: dict[str, list[tuple[str, str, str]]] = {}
    for key, unresolved in schema["properties"].items():
        field = _resolved(unresolved, definitions)
        if "properties" not in field:
            sections.setdefault("keys", []).extend(_key_rows(key, field, definitions))
        for name, inner in field.get("properties", {}).items():
            rows = _key_rows(f"{key}.{name}", _resolved(inner, definitions), definitions)
            sections.setdefault(f"keys, {key}", []).extend(rows)
    return {name: _table(("Key", "Default", "Meaning"), rows) for name, rows in sections.items()}


def _tool_row(tool: Tool) -> tuple[str, str, str, str]:
    schema = tool.arguments.model_json_schema()
    definitions = schema.get("$defs", {})
    arguments = []
    for name, unresolved in schema["properties"].items():
        field = _resolved(unresolved, definitions)
        default = _default(field) if field.get("default") else ""
        notes = "; ".join(
            filter(None, [_allowed(field, definitions), default and f"default {default}"])
        )
        mark = "" if name in schema.get("required", ()) else "?"
        arguments.append(f"`{name}{mark}`" + (f" ({notes})" if notes else ""))
    # The handler's docstring is for people. The description is cut short for agents.
    does = _one_line(inspect.getdoc(tool.handler)) or tool.description
    return f"`{tool.name}`", tool.risk, ", ".join(arguments), does


def tool_tables() -> dict[str, str]:
    toolsets: dict[str, list[tuple[str, str, str, str]]] = {}
    for tool in all_tools().values():
        toolsets.setdefault(f"tools, {tool.toolset}", []).append(_tool_row(tool))
    head = ("Tool", "Risk", "Arguments", "What it does")
    return {name: _table(head, rows) for name, rows in toolsets.items()}


def finding_tables() -> dict[str, str]:
    families: dict[str, list[tuple[str, str, str]]] = {}
    for code, (kind, meaning) in CODES.items():
        verdict = "Fails" if kind == "fails" else "Needs a person"
        row = (f"`{code}`", verdict, meaning)
        families.setdefault(f"findings, {code.partition('.')[0]}", []).append(row)
    families["health"] = [(f"`{code}`", *about) for code, about in HEALTH_CODES.items()]
    return {name: _table(("Code", "Verdict", "Meaning"), rows) for name, rows in families.items()}


def generated_files() -> dict[Path, str]:
    """Each file that holds something generated, with the text that it should have."""
    tables = command_tables() | key_tables() | tool_tables() | finding_tables()
    files = {SCHEMA: json_text.pretty(config_schema())}
    placed = set()
    for page in sorted((PROJECT / "docs").glob("*.md")):
        text = page.read_text("utf-8")
        asked = {block[2] for block in _BLOCK.finditer(text)}
        if asked - tables.keys():
            raise SystemExit(f"{page.name} asks for {asked - tables.keys()}, which the code lacks.")
        if asked:
            files[page] = _BLOCK.sub(lambda block: block[1] + tables[block[2]] + block[3], text)
        placed |= asked
    for name in tables.keys() - placed:
        raise SystemExit(f"Put `<!-- generated: {name} -->` and `<!-- end -->` on a page in docs/.")
    return files


def main() -> None:
    for path, text in generated_files().items():
        if path.read_bytes() != text.encode():
            path.write_bytes(text.encode())
            print(f"Wrote {path.relative_to(PROJECT)}")


if __name__ == "__main__":
    main()
