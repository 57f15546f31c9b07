"""A feature's loop as agents read it: `harness_loop_status` and `harness://loop/active`."""

from typing import Any

from workflow.backlog.branches import active_feature
from workflow.backlog.lookup import Reference, id_of
from workflow.backlog.store import read_backlog
from workflow.loop.advice import next_action
from workflow.loop.store import Loop, Loops
from workspace import json_text, text
from workspace.repo import Repo

_EVENT_BYTES = 8_000
_TEXT_CHARS = 400


def loop_status(repo: Repo, feature_id: Reference | None = None) -> dict[str, Any]:
    """Of the active feature by default. Raises only where a state file is broken."""
    backlog = read_backlog(repo)
    feature = (
        active_feature(backlog) if feature_id is None else backlog.find(id_of(backlog, feature_id))
    )
    if feature is None:
        return {"exists": False}
    named = {"feature_id": feature["id"], "feature_name": feature["name"]}
    loop = Loops(backlog).find(feature)
    if loop is None:
        return {"exists": False, **named}
    return {
        "exists": True,
        **named,
        "path": repo.display(loop.path),
        "loop": describe_loop(loop, _EVENT_BYTES),
        "loop_summary": loop.summary(),
        "next": next_action(feature, loop.state),
    }


def describe_loop(loop: Loop, event_bytes: int) -> dict[str, Any]:
    """The loop file with long texts cut, and with the newest events that fit: at least one."""
    shown: list[Any] = []
    for event in map(_clipped, reversed(loop.events)):
        event_bytes -= len(json_text.compact(event).encode())
        if shown and event_bytes < 0:
            break
        shown.append(event)
    omitted = len(loop.events) - len(shown)
    described: dict[str, Any] = _clipped(loop.as_json() | {"events": shown[::-1]})
    return described | ({"events_omitted": omitted} if omitted else {})


def _clipped(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(item) for key, item in value.items()}
    return text.clip(value, _TEXT_CHARS) if isinstance(value, str) else value
