"""Answer one event of a client. Whatever goes wrong, the client carries on."""

import json
import os
import sys

from cli.hooks import edit
from cli.hooks.checkouts import Checkouts, GatedCheckout
from cli.hooks.messages import Message, worded, working_folder
from workflow.hook_records import BRIEF_OWED, conversation_name, crash_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from desired_state.clients.hook_protocols import Wire

MAX_PAYLOAD_BYTES = 16 * 1024 * 1024
_EVENTS = ("start", "prompt", "edit", "stop", "compact")


def answer_early(arguments: list[str]) -> None:
    """Ends the process where `arguments` are exactly as our hook files have them."""
    match arguments:
        case ["--client", client, "--event", event] if event in _EVENTS:
            answer_stdin(client, event)
            sys.stdout.flush()
            os._exit(0)  # Tidying up would take a tenth of the whole run.


def answer_stdin(client: str, event: str) -> None:
    said = answer(client, event, _read_stdin())
    if said:
        print(said)


def _read_stdin() -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) <= MAX_PAYLOAD_BYTES:
        return data
    while sys.stdin.buffer.read(1 << 20):  # A client may take a closed pipe for a failure.
        pass
    return b""


def answer(client: str, event: str, data: bytes) -> str:
    """What to print. A crash is kept for `doctor` to show."""
    try:
        payload = json.loads(data)
    except (ValueError, RecursionError):
        return ""
    if not isinstance(payload, dict):
        return ""
    checkouts, here = Checkouts(), None
    try:
        here = checkouts.holding(working_folder(payload))
        return _answer(client, event, payload, checkouts, here)
    except Exception as error:
        if here:
            here.records.write(
                crash_name(client), f"{event}: {type(error).__name__}: {error}"[:300]
            )
        return ""


def _answer(
    client: str,
    event: str,
    payload: "dict[str, Any]",
    checkouts: Checkouts,
    here: GatedCheckout | None,
) -> str:
    wires = here.kept_rules["wires"] if here else _wires()
    sender = _sender(client, wires, payload)
    if sender not in wires:
        return ""
    message = Message(sender, wires[sender], payload)
    home = checkouts.holding(message.project) or here
    if home and sender != client and sender in home.rules()["clients"]:
        return message.wire["silence"]  # Its own hook file brings the same event.
    if home and home.is_gated(message.conversation):
        home.records.note_fired(sender, event)
    template, text = message.wire["answers"].get(event), None
    if event == "edit":
        text = edit.denial(message, checkouts, home)
    elif home and event == "start":
        text = _start(message, checkouts, home)
    elif home and home.is_gated(message.conversation):
        text = _follow_turn(event, message, checkouts, home)
    if not text and home and event in message.wire["late_brief"]:
        template, text = message.wire["late_brief"][event], _owed_brief(message, home)
    return worded(template, text) if template and text else message.wire["silence"]


def _wires() -> "dict[str, Wire]":
    from desired_state.clients.registry import CLIENTS

    return {client.name: client.hooks.wire for client in CLIENTS}


def _sender(client: str, wires: "dict[str, Wire]", payload: "dict[str, Any]") -> str:
    """Some clients also run another's hook file."""
    for name, wire in wires.items():
        guest = wire["guest"]
        is_marked = guest and guest["host"] == client and guest["key"] in payload
        if is_marked and ("variable" not in guest or os.environ.get(guest["variable"])):
            return name
    return client


def _start(message: Message, checkouts: Checkouts, home: GatedCheckout) -> str | None:
    is_gated = home.is_gated(message.conversation)
    if is_gated:
        from cli.hooks.turns import Conversation

        home.records.prune()
        home.records.remove(crash_name(message.client))
        Conversation(message, checkouts, home).start()
    return _brief(message, home) if is_gated or home.rules()["gives_brief"] else None


def _follow_turn(
    event: str, message: Message, checkouts: Checkouts, home: GatedCheckout
) -> str | None:
    if event == "compact":
        home.records.write(conversation_name(message.conversation, BRIEF_OWED), True)
        return None
    from cli.hooks.turns import Conversation

    if event == "prompt":
        Conversation(message, checkouts, home).prompt()
        return None
    return Conversation(message, checkouts, home).send_back() if message.is_real_stop else None


def _owed_brief(message: Message, home: GatedCheckout) -> str | None:
    is_owed = home.records.remove(conversation_name(message.conversation, BRIEF_OWED))
    return _brief(message, home) if is_owed else None


def _brief(message: Message, home: GatedCheckout) -> str:
    from cli.hooks.brief import brief_at

    return brief_at(home.root, message.client)
