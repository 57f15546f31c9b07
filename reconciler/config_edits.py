"""Write the config: its first content, and single keys. Every other byte stays."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_origin

from desired_state.repo import SCHEMA_PATH
from reconciler.json_layout import formatter_layout
from reconciler.repo_files import reader
from resources.editors import jsonc
from resources.kinds.protocol import edit_text
from resources.model import Content
from workspace import files, json_text
from workspace.config.gates import FIRST_GATES
from workspace.config.load import MAX_CONFIG_BYTES, parse_config, pinned_in, suggestion
from workspace.config.model import Config, McpServer
from workspace.config.retired import RETIRED_KEYS
from workspace.config.section import Section
from workspace.errors import ContentError, HarnessError


def first_config(
    root: Path | None, scaffold: dict[str, Any] | None = None, gates: dict[str, Any] | None = None
) -> str:
    """Small on purpose: what was detected or asked for, and no defaults. None: the user's own."""
    if root is None:
        return json_text.pretty({"version": 1})
    from testing.detection.section import detect_testing
    from testing.detection.stacks import detect

    found = detect(root)
    config = {
        "$schema": f"./{SCHEMA_PATH}",
        "version": 1,
        "scaffold": scaffold,
        "gates": FIRST_GATES | (gates or {}),
        "testing": detect_testing(root),
        "allowedCommands": found.allowed_commands,
        "ignored": found.ignored,
    }
    stated = {key: value for key, value in config.items() if value}
    return formatter_layout(reader(root)).whole(json_text.compact(stated))


def get_key(config: Config, dotted: str) -> Any:
    """The value in force; None for a key that is known and not set."""
    value: Any = config.resolved()
    for name in dotted.split("."):
        if not isinstance(value, dict) or name not in value:
            _require_known(dotted)
            return None
        value = value[name]
    return value


def set_key(path: Path, root: Path, dotted: str, typed: str, first_text: Callable[[], str]) -> Any:
    """Store what a person typed as JSON where the key takes that, else as text. Returns it.

    `root` holds the pinned presets and the formatter's settings, wherever `--config` points.
    """
    data = files.read_bytes(path, MAX_CONFIG_BYTES)
    content = Content(first_text().encode() if data is None else data)
    readings: list[Any] = [typed]
    with contextlib.suppress(ContentError):
        readings.insert(0, json_text.parse(typed))
    problems = []
    for value in readings:
        try:
            edited = edit_text(content, partial(_put, dotted, value))
            parse_config(files.decode(edited.data), pinned_in(root))
        except ContentError as error:
            problems.append(error)
        else:
            layout = formatter_layout(reader(root))
            refit = partial(layout.refitted, before=files.decode(content.data))
            files.write_atomic(path, edit_text(edited, refit).data)
            return value
    problems[0].cause += ". Nothing was changed."
    raise problems[0].in_file(path)


def _put(dotted: str, value: Any, text: str) -> str:
    *parents, name = dotted.split(".")
    rest = jsonc.remove(text, tuple(parents), [name], {}) if value is None else text
    if rest != text:
        return rest or "{}\n"  # Also an unknown key, which is how its warning is ended.
    _require_known(dotted)
    if value is None:
        return text
    edited = jsonc.put(text, tuple(parents), {name: value})
    if parents[:2] == ["agentRouting", "models"] and len(parents) == 3:
        # A pair needs both lanes, and they can only be typed one at a time.
        pair = jsonc.parse(edited)["agentRouting"]["models"][parents[2]]
        return jsonc.put(edited, tuple(parents), {"fast": value, "deep": value} | pair)
    return edited


def _require_known(dotted: str) -> None:
    if dotted in RETIRED_KEYS:
        raise HarnessError(f"The config key {dotted} is retired: {RETIRED_KEYS[dotted]}.")
    shape: Any = Config
    for name in dotted.split("."):
        if get_origin(shape) is dict:
            shape = get_args(shape)[1]
            continue
        is_section = isinstance(shape, type) and issubclass(shape, Section)
        known = {f.alias: f.annotation for f in shape.model_fields.values()} if is_section else {}
        if name not in known and shape is McpServer:
            return  # A server's other keys are passed on to clients.
        if name not in known:
            hint = suggestion(name, list(known)) or f" (known here: {', '.join(known) or 'none'})"
            raise HarnessError(f"Unknown config key {dotted}{hint}.")
        shape = known[name]
