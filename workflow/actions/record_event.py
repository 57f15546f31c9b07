"""The events that an agent reports."""

from typing import Any, NamedTuple

from workflow.actions.close import transaction
from workflow.backlog.feature import Feature, label
from workflow.loop import reducer
from workflow.loop.advice import next_action
from workflow.loop.reducer import Actor, Phase, Progress
from workflow.loop.store import Loop, Loops, configured_budgets
from workflow.progress import head
from workflow.views.loop_status import describe_loop
from workspace import text
from workspace.errors import HarnessError
from workspace.repo import Repo

_MEANS_SUCCESS = ("ok", "pass")


class ReportedEvent(NamedTuple):
    phase: Phase
    actor: Actor
    outcome: str
    summary: str
    verification: str | None = None
    error_signature: str | None = None
    progress_delta: Progress | None = None
    strategy_delta: str | None = None
    next_actor: Actor | None = None


def record_event(repo: Repo, feature_id: int, report: ReportedEvent) -> dict[str, Any]:
    """Store one event, and return the reply of `harness_loop_event`."""
    outcome, summary = _known_outcome(report.outcome), text.required(report.summary, "summary")
    optional = ("verification", "error_signature", "strategy_delta", "next_actor")
    cleaned = {key: text.clean(getattr(report, key) or "", key) for key in optional}
    details = {key: value for key, value in cleaned.items() if value}
    details["progress_delta"] = reducer.progress_of(
        report.phase, outcome, report.progress_delta, details.get("strategy_delta")
    )
    with transaction(repo) as backlog:
        feature, loops = backlog.get_open(feature_id), Loops(backlog)
        loop = loops.find_or_start(feature)
        loop.adopt(configured_budgets(repo))
        _check_turn(feature, loop, report.phase)
        _check_strategy(loop, report.phase, details)
        loop.add(report.phase, report.actor, outcome, summary, **details)
        loops.save(loop, feature)
        head.write_head(backlog, feature, loop)
    ended = loop.state.status != "open"
    return {
        "feature_id": feature["id"],
        "feature_name": feature["name"],
        "loop": describe_loop(loop, event_bytes=0),
        "loop_summary": loop.summary(),
        **({"recommended_feature_status": loop.state.status} if ended else {}),
        "next": next_action(feature, loop.state),
    }


def _known_outcome(outcome: str) -> str:
    outcome = outcome.strip()
    if outcome.lower() in _MEANS_SUCCESS:
        return "success"
    if reducer.outcome_class(outcome):
        return outcome
    known = ", ".join(word for words in reducer.OUTCOMES.values() for word in words)
    raise HarnessError(f"Unknown outcome {text.clip(outcome, 40)!r}. Use one of: {known}.")


def _check_turn(feature: Feature, loop: Loop, phase: str) -> None:
    state = loop.state
    if feature.get("status") != "in_progress":
        cause = f"Feature {label(feature)} is {feature.get('status')}, not in_progress."
    elif state.status != "open":
        cause = f"The loop of {label(feature)} has ended as {state.status}."
    elif phase not in (state.phase, "blocked"):
        cause = f"The loop is in phase {state.phase}, so a {phase} event is out of turn."
    else:
        return
    raise HarnessError(f"{cause} {next_action(feature, state)}")


def _check_strategy(loop: Loop, phase: str, details: dict[str, str]) -> None:
    if not loop.budgets.require_strategy_delta or "strategy_delta" in details or phase == "blocked":
        return
    if phase == "route_back":
        raise HarnessError("A route_back needs a strategy_delta: say what the retry will change.")
    same_error = details.get("error_signature", "") == loop.state.last_error_signature
    if same_error and details["progress_delta"] == "none":
        raise HarnessError(
            "The same error_signature again, with no progress, needs a strategy_delta: "
            "say what you will change."
        )
