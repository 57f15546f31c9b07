"""The backlog, one feature with its loop, the next step and the inbox."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group as Stack
from rich.console import RenderableType
from rich.text import Text

from cli.dashboard.pieces import Row, block, counted, dim, fields, line, moment, stacked
from cli.dashboard.snapshot import Card, Snapshot
from workflow.backlog.feature import goal, parse_priority, recorded_messages, status_of
from workflow.loop import reducer
from workflow.loop.advice import next_action
from workflow.loop.store import Loop
from workflow.views.summary import Summary
from workspace.text import listed

# A mark for each, so that nothing is told by colour alone.
_STATUSES = {
    "in_progress": ("In progress", "●", "cyan"),
    "spec_ready": ("Spec ready", "◇", "yellow"),
    "blocked": ("Blocked", "✗", "red"),
    "pending": ("Pending", "○", ""),
    "unknown": ("Unknown status", "?", "red"),
    "done": ("Done", "✓", "green"),
    "cancelled": ("Cancelled", "-", "dim"),
}
_OUTCOMES = {"success": ("✓", "green"), "blocked": ("■", "red")}
_FAILED, _RETRIED = ("✗", "red"), ("↻", "yellow")
_EVENTS_SHOWN = 40


def backlog_rows(snapshot: Snapshot) -> Iterator[tuple[Text, Card | None]]:
    """Headings and notes come without a card."""
    if snapshot.backlog_problem:
        yield line("Cannot be read.", "red"), None
    elif not snapshot.groups:
        yield dim("No features yet."), None
    width = max((len(str(card.feature["id"])) for card in snapshot.cards), default=1)
    for group in snapshot.groups:
        title, mark, colour = _STATUSES[group.status]
        yield Text.assemble((title, "bold"), dim(f" {group.total:,}")), None
        for card in group.cards:
            shown = ("◆", "yellow") if card.needs_person else (mark, colour)
            name = line(card.feature["name"])
            yield Text.assemble(shown, f" {card.feature['id']:>{width}} ", name, _note(card)), card
        rest = group.total - len(group.cards)
        if rest:
            yield dim(f"  and {rest:,} more"), None


def _note(card: Card) -> Text:
    if card.needs_person:
        return Text.assemble((" needs you", "yellow"))
    if card.waits_for:
        return dim(" after ") + line(listed(card.waits_for), "dim")
    if card.claimed_in:
        return dim(" claimed")
    priority = parse_priority(card.feature.get("priority")) if card.is_open else None
    return Text() if priority is None else dim(f" P{priority}")


def feature_title(card: Card) -> Text:
    return line(f"#{card.feature['id']} {card.feature['name']}", limit=80)


def feature_detail(card: Card, approve_with: str) -> RenderableType:
    """`approve_with` tells the reader how to give an approval from where they are."""
    parts: list[RenderableType] = [block(goal(card.feature))]
    if card.needs_person:
        parts.append(Text(f"◆ {_wanted(card)} {approve_with}", "bold yellow"))
    if card.problem:
        parts.append(block(card.problem, "red"))
    parts += ["", fields(_facts(card))]
    if card.loop and card.loop.events:
        parts += ["", *_attempts(card.loop)]
    elif card.spec and card.approval:
        parts += ["", block(card.spec.texts[card.spec.overview])]
    return Stack(*parts)


def _wanted(card: Card) -> str:
    if card.approval == "void":
        return "The spec has changed."
    return "The spec is ready." if card.approval == "missing" else "The budget is spent."


def _facts(card: Card) -> Iterator[Row]:
    feature = card.feature
    status = line(status_of(feature))
    closed = moment(feature.get("closed_at") or feature.get("cancelled_at"))
    if closed:
        status.append(f" on {closed}", "dim")
    elif feature.get("branch"):
        status += dim(" on ") + line(feature["branch"], "dim")
    yield "Status", status
    about = {
        "Priority": feature.get("priority"),
        "Ticket": feature.get("ticket"),
        "Claimed in": card.claimed_in,
    }
    yield from ((title, line(value)) for title, value in about.items() if value is not None)
    for title, found in (
        ("Weakened", feature.get("tests_weakened")),
        ("No test", feature.get("tests_missing")),
    ):
        messages = recorded_messages(found)
        if messages:
            yield title, line(listed(messages, 3), "yellow")
    if card.waits_for:
        yield "Waits for", line(f"feature {listed(card.waits_for)}")
    if card.spec:
        yield "Spec", _spec_state(card, card.spec.requirements, card.spec.problems())
    if card.loop:
        yield from _loop_facts(card.loop)
        if card.is_open and card.loop.state.status != "open" and not card.needs_person:
            yield "Next", line(next_action(feature, card.loop.state))


def _spec_state(card: Card, requirements: list[str], problems: list[str]) -> Text:
    if problems and card.approval != "valid":
        return line(f"incomplete. {problems[0]}")
    size = counted(len(requirements), "requirement")
    if card.approval == "valid":
        return Text.assemble(f"{size}, ", line(f"approved by {card.approved_by}", "green"))
    state = "changed since its approval" if card.approval == "void" else "not approved"
    return Text.assemble(f"{size}, ", (state, "yellow" if card.is_open else "dim"))


def _loop_facts(loop: Loop) -> Iterator[Row]:
    state, budgets = loop.state, loop.budgets
    yield "Phase", _phases(state)
    if state.status == "open":
        yield "Turn", Text(state.next_actor)
    if state.status == "done":
        return
    yield "Attempts", _gauge(state.attempts_used, budgets.max_attempts_total)
    yield "Rejections", _gauge(state.route_backs_used, budgets.max_review_route_backs)
    yield "Stalls", _gauge(state.no_progress_streak, budgets.max_no_progress_rounds)
    if state.last_error_signature:
        yield "Last error", line(state.last_error_signature)
    if state.last_strategy_delta:
        yield "Strategy", line(state.last_strategy_delta)


def _phases(state: reducer.LoopState) -> Text:
    if state.status == "done":
        return Text(f"done in attempt {state.attempt_index}", "green")
    if state.status == "blocked":
        return line(f"blocked: {state.end_reason or 'no reason given'}", "red")
    retrying = ("analyze", "route_back", "execute")
    track = retrying if state.phase in retrying[:2] else ("plan", "execute", "verify", "review")
    steps = (Text(f"[{p}]", "bold cyan") if p == state.phase else dim(p) for p in track)
    return Text(" ").join(steps)


def _gauge(used: int, most: int) -> Text:
    cells = max(0, min(most, 20))
    filled = min(used, cells)
    colour = "red" if used and used >= most else "cyan"
    return Text.assemble(f"{used} of {most} ", ("■" * filled, colour), dim("□" * (cells - filled)))


def _attempts(loop: Loop) -> Iterator[RenderableType]:
    """Newest first, so that a small screen shows what just happened."""
    state, numbered = reducer.LoopState(), []
    for event in (each if isinstance(each, dict) else {} for each in loop.events):
        numbered.append((state.attempt_index, event))
        state = reducer.step(state, loop.budgets, event)
    by_attempt: dict[int, list[Row]] = {}
    for attempt, event in numbered[::-1][:_EVENTS_SHOWN]:
        by_attempt.setdefault(attempt, []).append(_event(event))
    for attempt, rows in by_attempt.items():
        yield Text(f"Attempt {attempt}", "bold")
        yield fields(rows, gap=1)


def _event(event: dict[str, Any]) -> Row:
    kind = reducer.outcome_class(str(event.get("outcome"))) or ""
    retries = event.get("phase") in ("analyze", "route_back") or "control" in event
    phase = line(event.get("phase", "?"), limit=10)
    phase.align("left", 10)
    mark = _OUTCOMES.get(kind, _RETRIED if retries else _FAILED)
    when = dim(f"{moment(event.get('timestamp'), '%H:%M'):<6}")
    return Text.assemble(when, mark, " ", phase), line(event.get("summary", ""))


def next_step(work: Summary) -> Text:
    if work.next_step:
        return block(work.next_step)
    if work.next_ready and not work.active:
        return line(f"#{work.next_ready['id']} {work.next_ready['name']} can be taken up.")
    return dim("None noted.")


def inbox(work: Summary, most: int) -> Text:
    shown = work.inbox if len(work.inbox) <= most else work.inbox[: most - 1]
    rest = len(work.inbox) - len(shown)
    lines = [*map(line, shown), *([dim(f"and {rest:,} more")] if rest else [])]
    return stacked(lines or [dim("Empty.")])
