"""Loops that agree with the statuses of their features."""

from collections.abc import Iterator
from itertools import pairwise

from workflow.backlog.feature import Feature
from workflow.checks.subject import REPAIR, Subject
from workflow.loop.advice import next_action
from workflow.loop.store import Loop, Loops
from workspace.conditions import Condition
from workspace.errors import FileError


def loops(subject: Subject) -> Iterator[Condition]:
    found = Loops(subject.backlog)
    for feature in subject.backlog.everything:
        try:
            loop = found.find(feature)
        except FileError as error:
            yield subject.broken("loop.file.valid", error)
            continue
        if loop:
            path = subject.backlog.repo.display(loop.path)
            for code, message, hint, mild in _faults(feature, loop):
                yield subject.fault(code, feature, message, hint, path=path, mild=mild or None)
        elif feature.get("status") == "in_progress":
            message = "is in progress, but has no loop"
            yield subject.fault("loop.active.missing", feature, message, command=REPAIR)


def _faults(feature: Feature, loop: Loop) -> Iterator[tuple[str, str, str, bool]]:
    """Code, message, hint, and whether it is only a warning even for a new feature."""
    state, status = loop.state, feature.get("status")
    mismatch = f"is {status}, but its loop"
    if state.status == "open" and status in ("done", "blocked"):
        hint = f"harness feature set {feature['id']} --status blocked ends the loop."
        hint = hint if status == "blocked" else "It was closed without harness."
        yield "loop.feature.terminal_open", f"{mismatch} is still open", hint, True
    elif state.status != "open" and status == "in_progress":
        message = f"{mismatch} has ended as {state.status}"
        yield "loop.feature.inconsistent_terminal", message, next_action(feature, state), False
    elif state.spent_budget and status == "done":
        message = f"{mismatch} ran out of budget ({state.spent_budget})"
        hint = "No person granted a new budget before it was closed; review the work."
        yield "loop.feature.inconsistent_terminal", message, hint, False
    if state.status != "open" or status != "in_progress":
        return
    if not loop.summary()["can_retry"] and state.next_actor != "reviewer":
        hint = "If it fails, the loop stops until a person grants a new budget."
        yield "loop.budget.exhausted", "is on its last attempt", hint, True
    if any(_is_blind_retry(*pair) for pair in pairwise(loop.events)):
        hint = "Give the next route_back a strategy_delta."
        message = "retried the same error with no new strategy"
        yield "loop.retry.strategy_delta_missing", message, hint, True


def _is_blind_retry(previous: object, event: object) -> bool:
    return (
        isinstance(previous, dict)
        and isinstance(event, dict)
        and event.get("phase") == "route_back"
        and bool(event.get("error_signature"))
        and event["error_signature"] == previous.get("error_signature")
        and event.get("progress_delta") == "none"
        and not event.get("strategy_delta")
    )
