"""A feature's trail as `harness feature show` prints it."""

from collections.abc import Iterator
from typing import Any

from workflow.backlog.feature import recorded_messages
from workspace import text


def trail_lines(trail: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each line with its title, which is empty where it goes on from the line before."""
    for part in (_facts, _spec_lines, _test_lines, _proof_lines):
        yield from part(trail)


def _when(timestamp: object) -> str:
    return str(timestamp)[:16].replace("T", " ")


def _facts(trail: dict[str, Any]) -> Iterator[tuple[str, str]]:
    feature = trail["feature"]
    for title, value in (
        ("Priority", feature.get("priority")),
        ("Kind", "refactor" if feature.get("refactor") else None),
        ("Ticket", feature.get("ticket")),
        ("Claimed in", trail["claimed_in"]),
        ("Next step", trail["next_step"]),
    ):
        if value is not None:
            yield title, text.one_line(value, 500)
    earlier = feature.get("earlier")
    for ended in earlier if isinstance(earlier, list) else ():
        if isinstance(ended, dict):
            when = _when(ended.get("closed_at") or ended.get("cancelled_at"))
            yield (
                "Reopened",
                f"{_when(ended.get('reopened_at'))} UTC; was {ended.get('status')} since {when}",
            )
            yield from (("", each) for each in recorded_messages(ended.get("tests_weakened")))
    if trail["waits_for"]:
        yield "Waits for", text.listed(trail["waits_for_labels"])
    if "started_at" in feature:
        branch = f" on {feature['branch']}" if "branch" in feature else ""
        yield "Started", f"{_when(feature['started_at'])} UTC{branch}"
    if "closed_at" in feature:
        yield "Closed", f"{_when(feature['closed_at'])} UTC"
    if feature.get("status") == "cancelled":
        yield "Cancelled", f"{_when(feature.get('cancelled_at'))} UTC"


def _test_lines(trail: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for title, key in (("No test", "tests_missing"), ("Weakened", "tests_weakened")):
        for index, message in enumerate(recorded_messages(trail[key])):
            yield "" if index else title, message


def _spec_lines(trail: dict[str, Any]) -> Iterator[tuple[str, str]]:
    spec, approval, evidence = trail["spec"], trail["approval"], trail["evidence"]
    if not spec:
        return
    yield "Spec", f"{spec['folder']}/  {text.listed(spec['requirements'])}".rstrip()
    yield from (("", problem) for problem in spec["problems"])
    if approval["state"] == "missing":
        yield "Approval", "none"
    else:
        void = "void, the spec has changed; was " if approval["state"] == "void" else ""
        given = f"by {approval['by']}, {_when(approval['at'])} UTC ({approval.get('via')})"
        yield "Approval", void + given
    if spec["requirements"]:
        unmapped = text.listed(evidence["unmapped"])
        has = "cites" if trail["tests_missing"] else "has"
        mapping = f"no test for {unmapped}" if unmapped else f"every requirement {has} a test"
        yield "Evidence", f"{evidence['impl_path']}: {mapping}"
        yield "", f"{evidence['review_path']}: {evidence['verdict'] or 'no verdict'}"


def _proof_lines(trail: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for receipt in trail["receipts"]:
        passed = f"passed {_when(receipt.get('at'))} UTC on {str(receipt.get('tree'))[:19]}"
        state = passed if receipt["valid"] else "has not passed on the present content"
        yield "Receipt", f"`{receipt.get('command')}` {state}"
    if not trail["receipts"]:
        yield "Receipt", "none"
    loop = trail["loop_summary"]
    if loop:
        reason = f" ({loop['blocked_reason']})" if "blocked_reason" in loop else ""
        more = f", {loop['budget_remaining']['attempts']} more allowed" if loop["can_retry"] else ""
        yield (
            "Loop",
            f"{loop['phase']}{reason}, attempt {loop['attempt_index']}{more}",
        )
    for event in trail["events"]:
        step = (
            f"{_when(event.get('timestamp'))}  {event.get('phase')!s:<10}  {event.get('outcome')}"
        )
        strategy = f" → {event['strategy_delta']}" if event.get("strategy_delta") else ""
        yield "", f"{step}: {text.one_line(str(event.get('summary')) + strategy, 200)}"
