"""Show `harness feature import`."""

from collections.abc import Sequence
from typing import Any

from cli.render.output import say
from runner.site.issues import IssueImport

_UNTRUSTED = "left out: its author may not write to the repo"
_HOW_TO_VOUCH = "To take a left-out issue, comment on it with `/harness` and what is to be done."


def as_json(planned: Sequence[IssueImport], *, is_plan: bool) -> dict[str, Any]:
    issues = [
        {"number": each.number, "url": each.url, "action": each.action, "feature": each.name}
        for each in planned
    ]
    return {"applied": not is_plan, "issues": issues}


def show(planned: Sequence[IssueImport], label: str, *, is_plan: bool) -> None:
    if not planned:
        say(f"No open issue has the label {label}.")
        return
    for each in planned:
        if each.action == "add":
            say((f"  + {each.name}", "green"), (f"  {each.url}", "dim"))
        elif each.action == "untrusted":
            say((f"  ! {each.url}", "yellow"), f"  {_UNTRUSTED}")
    actions = [each.action for each in planned]
    added, known = actions.count("add"), actions.count("known")
    if is_plan:
        say(("Plan: ", "bold"), f"{added} to add, {known} in the backlog. Nothing was changed.")
    else:
        advice = " Commit them for `harness run --pr`." * bool(added)
        say(f"{added} added, {known} in the backlog already.{advice}")
    if "untrusted" in actions:
        say((_HOW_TO_VOUCH, "dim"))
