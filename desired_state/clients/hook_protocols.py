"""How a client runs a hook: its file, its events, what it sends and what it takes as an answer.

The forms that several share are here. They were seen in Claude Code 2.1, Codex 0.177, Gemini CLI
0.72, Copilot CLI 1.0 and OpenCode 1.19 and 2.2. Cursor's and VS Code's rest on their documentation.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from desired_state.clients.surroundings import Surroundings
from resources.editors import jsonc
from resources.editors.toml import lines as toml
from resources.kinds.entry import item_name
from resources.model import Address, Claim, Policy, Resource
from workspace import files
from workspace.errors import HarnessError

Event = Literal["start", "prompt", "edit", "stop", "compact"]

WORDS = "$TEXT"  # `cli.hooks.messages` puts the words there
TIMEOUT_SECONDS = 30


class Wire(TypedDict):
    """What the hook needs at run time, as plain JSON. Of several keys, the first present counts."""

    conversation_keys: list[str]  # a dot leads into an object
    tool_keys: list[str]
    argument_keys: list[str]
    edit_tools: list[str]
    own_write_tools: list[str]  # its names for our `write_file`, whose paths start at the root
    path_keys: list[str]  # at any depth of the arguments
    patch_keys: list[str]
    project_variable: str  # names the folder in which it started, where a hook may run elsewhere
    no_stop: dict[str, str]  # a stop is not held where one of these keys matches its pattern
    answers: dict[str, str]  # by event: the denial, the send-back or the brief
    late_brief: dict[str, str]  # by event: the brief, where one is owed after a compaction
    silence: str  # no objection, and no permission either
    # It also runs the hooks of `host`, and is then known by this payload key and this variable.
    guest: dict[str, str]
    # Where it ignores a subagent's limit: the payload's `key` that names the subagent, that one's
    # `file`, and the `pattern` by which the file says that it is read-only.
    readonly: dict[str, str]


class HookProtocol(NamedTuple):
    wire: Wire
    events: Mapping[Event, str]  # its names for those that it has
    resources: Callable[[str, "HookProtocol"], Iterable[Resource]]  # given the client's name
    activation: str  # what a person does so that they fire
    obstacle: Callable[[Surroundings], str | None] = lambda around: None


def bare_command(client: str, event: Event) -> str:
    """One simple command, which any shell runs and to which a client may append its input."""
    return f"harness hook --client {client} --event {event}"


def gate_command(client: str, event: Event) -> str:
    """Ends well even without harness: else Copilot and Gemini refuse every tool.

    For a POSIX shell or PowerShell, in which `|| true` would not parse. Not for `cmd`.
    """
    return f"{bare_command(client, event)}; exit 0"


def gate_code(client: str) -> str:
    return f"client.{client}.gates"


def listed_gate(client: str, path: str, event: str, item: dict[str, Any]) -> Resource:
    address, fields = Address(path, "json_items", ("hooks", event)), {item_name(item): item}
    return Resource(
        address, fields, Policy.ENFORCED, gate_code(client), Claim.SHARE, clients=(client,)
    )


def edit_matcher(wire: Wire) -> str:
    return "|".join([*wire["edit_tools"], *wire["own_write_tools"]])


def in_groups(
    path: str, timeout: int, windows_key: str | None = None
) -> Callable[[str, HookProtocol], Iterator[Resource]]:
    """The form that Claude Code began and others took up. `windows_key` is for `cmd`'s command."""

    def resources(client: str, protocol: HookProtocol) -> Iterator[Resource]:
        for event, name in protocol.events.items():
            matcher = {"matcher": edit_matcher(protocol.wire)} if event == "edit" else {}
            hook = {"type": "command", "command": gate_command(client, event), "timeout": timeout}
            hook |= {windows_key: bare_command(client, event)} if windows_key else {}
            yield listed_gate(client, path, name, {**matcher, "hooks": [hook]})

    return resources


def nested_answer(event: str, **fields: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def answer_templates(**answers: object) -> dict[str, str]:
    return {event: json.dumps(answer) for event, answer in answers.items()}


def setting_at(path: Path, *key: str) -> Any:
    """None where the file does not say, or cannot be read."""
    try:
        text = files.read_text(path) or ""
        value: Any = toml.parse(text) if path.suffix == ".toml" else jsonc.parse(text)
        for name in key:
            value = value[name]
    except (HarnessError, ValueError, LookupError, TypeError):
        return None
    return value


def switched_off(paths: Iterable[Path], key: tuple[str, ...], off: bool) -> str | None:
    """The first of `paths` that has the setting decides."""
    for path in paths:
        value = setting_at(path, *key)
        if value is not None:
            return f"Take {'.'.join(key)} out of {path}." if value is off else None
    return None


BLOCK = {"decision": "block", "reason": WORDS}
DENY = {"permissionDecision": "deny", "permissionDecisionReason": WORDS}
BRIEF = nested_answer("SessionStart", additionalContext=WORDS)
USUAL_EVENTS: dict[Event, str] = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "edit": "PreToolUse",
    "stop": "Stop",
}
USUAL_WIRE: Wire = {
    "conversation_keys": ["session_id"],
    "tool_keys": ["tool_name"],
    "argument_keys": ["tool_input"],
    "edit_tools": [],
    "own_write_tools": ["mcp__harness__write_file"],
    "path_keys": ["file_path", "path"],
    "patch_keys": [],
    "project_variable": "",
    "no_stop": {},
    "answers": answer_templates(start=BRIEF, edit=nested_answer("PreToolUse", **DENY), stop=BLOCK),
    "late_brief": {},
    "silence": "",
    "guest": {},
    "readonly": {},
}
NO_HOOKS = HookProtocol(USUAL_WIRE, {}, lambda client, protocol: (), activation="")
