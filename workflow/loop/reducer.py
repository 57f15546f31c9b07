"""The loop's state is a pure function of its budgets and its events."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, get_args

Phase = Literal["plan", "execute", "verify", "review", "analyze", "route_back", "done", "blocked"]
Actor = Literal["leader", "implementer", "reviewer", "human"]
Progress = Literal["none", "partial", "meaningful"]
Event = Mapping[str, Any]

PHASES, ACTORS = get_args(Phase), get_args(Actor)

# Values of an event's `control` key. Only harness writes it; no agent's event has one.
RESUME, NEW_BUDGET = "resume", "new_budget"

OUTCOMES = {
    "success": ("success", "approved", "aprobado", "passed", "verified", "done", "completed"),
    "rejected": ("changes_requested", "review_rejected", "rejected", "verification_failed"),
    "blocked": ("blocked", "external_blocker", "needs_human", "human_input_required"),
    "failed": ("failed", "tool_failure", "context_gap", "error", "route_back", "retry"),
}
BUDGET_STOPS = {
    "max_attempts_total": "Every attempt has been used",
    "max_review_route_backs": "Every retry after a rejected review has been used",
    "max_no_progress_rounds": "Too many events in a row made no progress",
    "repeated_error_signature": "The same error kept coming back",
}

_CLASS_OF = {outcome: kind for kind, outcomes in OUTCOMES.items() for outcome in outcomes}
_AFTER_SUCCESS = {"plan": "execute", "execute": "verify", "verify": "review", "review": "done"}
_ACTOR_OF = {"execute": "implementer", "review": "reviewer", "blocked": "human"}


class Budgets(NamedTuple):
    max_attempts_total: int = 3
    max_review_route_backs: int = 2
    max_no_progress_rounds: int = 2
    require_strategy_delta: bool = True
    auto_route_back: bool = True


class LoopState(NamedTuple):
    phase: str = "plan"
    attempt_index: int = 1
    review_round: int = 0
    next_actor: str = "leader"
    last_outcome: str | None = None
    last_error_signature: str | None = None
    last_strategy_delta: str | None = None
    no_progress_streak: int = 0
    repeated_failure_streak: int = 0
    review_pending: bool = False
    attempts_used: int = 1  # of the present budget
    route_backs_used: int = 0
    spent_budget: str | None = None  # a key of BUDGET_STOPS
    end_reason: str | None = None
    ended_at: str | None = None
    resume_phase: str = "plan"

    @property
    def status(self) -> str:
        return self.phase if self.phase in ("done", "blocked") else "open"

    @property
    def blocked_reason(self) -> str | None:
        return (self.spent_budget or self.end_reason) if self.phase == "blocked" else None


def outcome_class(outcome: str) -> str | None:
    return _CLASS_OF.get(outcome.strip().lower())


def progress_of(phase: str, outcome: str, stated: str | None, strategy_delta: str | None) -> str:
    """The progress that a new event is stored with."""
    if phase == "route_back":
        return "meaningful" if strategy_delta else stated or "meaningful"
    by_class = {"success": "meaningful", "rejected": "partial", "blocked": "partial"}
    return stated or by_class.get(outcome_class(outcome) or "", "none")


def replay(budgets: Budgets, events: Iterable[object]) -> LoopState:
    state = LoopState()
    for event in events:
        state = step(state, budgets, event if isinstance(event, dict) else {})
    return state


def step(state: LoopState, budgets: Budgets, event: Event) -> LoopState:
    control = event.get("control")
    if control:
        return _controlled(state, control, event)
    if state.status != "open":
        return state
    state = _moved(_counted(state, event), budgets, event)
    budget = _budget_reached(state, budgets) if state.status == "open" else None
    if budget:
        return _stopped(state, budget, event)
    return state


def _text(event: Event, key: str) -> str | None:
    value = event.get(key)
    return (value.strip() or None) if isinstance(value, str) else None


def _counted(state: LoopState, event: Event) -> LoopState:
    progress = event.get("progress_delta")
    signature = _text(event, "error_signature")
    repeats = 0 if progress == "meaningful" else state.repeated_failure_streak
    if signature:
        repeats = repeats + 1 if signature == state.last_error_signature else 1
    stalled = progress not in ("partial", "meaningful")
    return state._replace(
        last_outcome=_text(event, "outcome") or "unknown",
        last_strategy_delta=_text(event, "strategy_delta") or state.last_strategy_delta,
        last_error_signature=signature or state.last_error_signature,
        repeated_failure_streak=repeats,
        no_progress_streak=state.no_progress_streak + 1 if stalled else 0,
    )


def _moved(state: LoopState, budgets: Budgets, event: Event) -> LoopState:
    phase = event["phase"] if event.get("phase") in PHASES else "analyze"
    kind = outcome_class(state.last_outcome or "")
    if phase == "review":
        state = state._replace(
            review_round=state.review_round + 1, review_pending=kind != "success"
        )
    if phase in _AFTER_SUCCESS:
        if kind != "success":
            return state._replace(phase="analyze", next_actor="leader")
        return _entered(state, _AFTER_SUCCESS[phase], event)
    if phase == "analyze":
        return _entered(state, "blocked" if kind == "blocked" else "route_back", event)
    if phase == "route_back":
        return _routed_back(state, budgets, event)
    return _entered(state, phase, event)


def _routed_back(state: LoopState, budgets: Budgets, event: Event) -> LoopState:
    if state.review_pending and state.route_backs_used >= budgets.max_review_route_backs:
        return _stopped(state, "max_review_route_backs", event)
    if state.attempts_used >= budgets.max_attempts_total:
        return _stopped(state, "max_attempts_total", event)
    retried = state._replace(
        attempt_index=state.attempt_index + 1,
        attempts_used=state.attempts_used + 1,
        route_backs_used=state.route_backs_used + state.review_pending,
        review_pending=False,
    )
    return _entered(retried, "execute", event)


def _entered(state: LoopState, phase: str, event: Event) -> LoopState:
    actor = _ACTOR_OF.get(phase, "leader")
    if phase in ("done", "blocked"):
        return state._replace(
            phase=phase,
            next_actor=actor,
            resume_phase=state.phase,
            end_reason=_text(event, "summary"),
            ended_at=_text(event, "timestamp"),
        )
    named = event.get("next_actor")
    return state._replace(phase=phase, next_actor=str(named) if named in ACTORS else actor)


def _budget_reached(state: LoopState, budgets: Budgets) -> str | None:
    if state.phase == "analyze":
        if state.attempts_used >= budgets.max_attempts_total:
            return "max_attempts_total"
        if state.review_pending and state.route_backs_used >= budgets.max_review_route_backs:
            return "max_review_route_backs"
    if state.no_progress_streak >= budgets.max_no_progress_rounds:
        return "max_no_progress_rounds"
    if state.repeated_failure_streak >= budgets.max_no_progress_rounds:
        return "repeated_error_signature"
    return None


def _stopped(state: LoopState, budget: str, event: Event) -> LoopState:
    blocked = _entered(state, "blocked", event)
    return blocked._replace(spent_budget=budget, end_reason=BUDGET_STOPS[budget])


def _controlled(state: LoopState, control: object, event: Event) -> LoopState:
    if control == NEW_BUDGET:
        return state._replace(
            spent_budget=None,
            attempts_used=0,
            route_backs_used=0,
            review_pending=False,
            no_progress_streak=0,
            repeated_failure_streak=0,
            next_actor="leader",
            end_reason=state.end_reason and _text(event, "summary"),
        )
    if control == RESUME and state.status != "open" and not state.spent_budget:
        return _entered(state._replace(end_reason=None, ended_at=None), state.resume_phase, {})
    return state


def remaining(state: LoopState, budgets: Budgets) -> dict[str, int]:
    return {
        "attempts": max(0, budgets.max_attempts_total - state.attempts_used),
        "review_route_backs": max(0, budgets.max_review_route_backs - state.route_backs_used),
        "no_progress_rounds": max(0, budgets.max_no_progress_rounds - state.no_progress_streak),
    }
