"""A feature by its id or by its name."""

import re
from collections.abc import Iterable

from workflow.backlog.feature import label
from workflow.backlog.names import folded
from workflow.backlog.store import Backlog
from workspace import text
from workspace.errors import HarnessError

Reference = int | str


def id_of(backlog: Backlog, reference: Reference) -> int:
    """An id wins over a name. An id that no feature has is left for the caller to refuse."""
    wanted = str(reference).strip()
    number = int(wanted) if re.fullmatch(r"[-+]?[0-9]{1,18}", wanted) else None
    if number is not None and backlog.find(number):
        return number
    named = backlog.named(wanted)
    if len(named) > 1:
        raise HarnessError(
            f"{len(named)} features have the name {wanted!r}: {text.listed(map(label, named))}. "
            "Give the id."
        )
    if named:
        return named[0]["id"]
    if number is not None:
        return number
    labelled = re.fullmatch(r"([0-9]{1,18}):(.+)", wanted)  # as replies write it
    if labelled and any(each["id"] == int(labelled[1]) for each in backlog.named(labelled[2])):
        return int(labelled[1])
    raise HarnessError(f"There is no feature {text.clip(wanted, 60)!r}. {_hint(backlog, wanted)}")


def labels_of(backlog: Backlog, ids: Iterable[object]) -> list[str]:
    """As `id:name`, since a random id tells a reader nothing. What is no id stays as it is."""
    found = ((each, backlog.find(each) if type(each) is int else None) for each in ids)
    return [label(feature) if feature else text.one_line(each, 60) for each, feature in found]


def _hint(backlog: Backlog, wanted: str) -> str:
    from difflib import get_close_matches

    error = next((flaw.error for flaw in backlog.flaws if flaw.error), None)
    if error:
        return f"It may be in a file that cannot be read: {backlog.repo.describe(error)}."
    names = [each["name"] for each in backlog.open]
    holding = [name for name in names if wanted and folded(wanted) in folded(name)]
    close = holding or get_close_matches(wanted[:200], names, n=1, cutoff=0.7)
    if close:
        return f"Did you mean {close[0]!r}?"
    return "harness_status or `harness feature list` shows the names."
