"""What to do next in a loop, in one sentence."""

from workflow.backlog.feature import Feature, is_sdd, status_of
from workflow.loop.reducer import BUDGET_STOPS, LoopState

WAY_OUT = "If you cannot finish honestly, say why with progress_next_step and set blocked."

_BY_PHASE = {
    "execute": "Make the change with its tests, then record an execute event.",
    "verify": "Run `harness test`, then record a verify event.",
    "review": "Review the change against its goal, then record a review event.",
    "analyze": "Find the cause, then record an analyze event (progress_delta partial if found).",
    "route_back": "Record a route_back event whose strategy_delta says what will differ.",
}


def next_action(feature: Feature, state: LoopState) -> str:
    if feature.get("status") == "done":
        return "Nothing: the feature is closed."
    if status_of(feature) == "cancelled":
        return "Nothing: the feature is cancelled."
    if state.spent_budget:
        block = "Set the feature to blocked. " if feature.get("status") == "in_progress" else ""
        return block + budget_refusal(feature, state.spent_budget)
    if feature.get("status") != "in_progress":
        return "Set the feature to in_progress with harness_update when work can go on."
    close = "harness_update with status done" + (", evidence and review" if is_sdd(feature) else "")
    if state.phase == "plan":  # No event has been recorded, and none is needed.
        return (
            "Make the change with its tests, run `harness test`, then "
            f"{close}. Loop events are optional, and begin with a plan event."
        )
    if state.phase == "done":
        return f"Close the feature: {close}."
    if state.phase == "blocked":
        return "Set the feature to blocked with harness_update; in_progress resumes the loop."
    return _BY_PHASE[state.phase]


def budget_refusal(feature: Feature, budget: str) -> str:
    return (
        f"{BUDGET_STOPS[budget]} ({budget}). Stop and ask a person to run "
        f"`harness approve {feature['id']}` in a terminal, which grants a new budget."
    )
