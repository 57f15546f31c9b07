"""The backlog as a list: in what order, what can start, and what each feature waits for."""

from typing import Any, Literal

from workflow.backlog.claims import WorktreeClaims
from workflow.backlog.feature import Feature, in_order, is_sdd, status_of
from workflow.backlog.store import Backlog
from workflow.gates.approval import Approvals
from workflow.gates.rules import budget_problems, has_approval
from workflow.gates.spec import spec_of
from workflow.loop.store import Loops
from workspace.errors import HarnessError

SpecState = Literal["draft", "waiting", "changed", "approved", "unreadable"]


class Listing:
    """Made for one operation. What cannot be read is not ready, and the checks report it."""

    def __init__(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self._loops = Loops(backlog)
        self.approvals = Approvals(backlog.repo)
        self.claims = WorktreeClaims(backlog.repo)

    def with_status(self, *statuses: str) -> list[Feature]:
        """Of the open ones, by priority, then in the order of `statuses`, then by age."""
        return in_order(each for status in statuses for each in self._backlog.with_status(status))

    def spec_state(self, feature: Feature) -> SpecState | None:
        """None for a feature that needs no spec, or no longer does."""
        status = status_of(feature)
        if not is_sdd(feature) or status in ("done", "cancelled"):
            return None
        unapproved: SpecState = "waiting" if status in ("spec_ready", "in_progress") else "draft"
        try:
            if self.approvals.mode == "local" and not has_approval(feature):
                return unapproved
            state = self.approvals.of(feature, spec_of(self._backlog.places, feature)).state
        except (HarnessError, OSError):
            return "unreadable"
        return "approved" if state == "valid" else "changed" if state == "void" else unapproved

    def is_free(self, feature: Feature) -> bool:
        """It waits for no feature, budget or worktree."""
        try:
            waits = self._backlog.waits_for(feature) or self.claims.on(feature)
            return not (waits or budget_problems(feature, self._loops.find(feature)))
        except (HarnessError, OSError):
            return False

    def is_ready(self, feature: Feature) -> bool:
        """It can start now, on a branch with no feature in progress."""
        return (
            feature.get("status") in ("spec_ready", "pending")
            and self.spec_state(feature) in (None, "approved")
            and self.is_free(feature)
        )

    def ready(self) -> list[Feature]:
        return list(filter(self.is_ready, self.with_status("spec_ready", "pending")))

    def row(self, feature: Feature) -> dict[str, Any]:
        """The feature, and what only other files know of it."""
        is_open = status_of(feature) not in ("done", "cancelled")
        claim = self.claims.on(feature) if is_open else None
        known = {"spec_state": self.spec_state(feature), "claimed_in": claim and str(claim.root)}
        return {**feature, **{key: value for key, value in known.items() if value}}


def unfinished_count(backlog: Backlog) -> int:
    """The open features, less the cancelled ones."""
    return backlog.open_count - len(backlog.with_status("cancelled"))
