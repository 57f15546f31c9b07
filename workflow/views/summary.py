"""Where the work stands, for status, the dashboard and agent mode."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from workflow import inbox
from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature
from workflow.backlog.store import Backlog
from workflow.loop.store import Loops
from workflow.progress.keeping import notebook
from workflow.views.listing import Listing, unfinished_count
from workspace.errors import HarnessError
from workspace.repo import Repo

T = TypeVar("T")


class Summary(NamedTuple):
    active: Any
    pending: list[Feature]
    spec_ready: list[Feature]
    blocked: list[Feature]
    next_ready: Any
    total_features: int
    archived_count: int
    highest_id: int
    inbox: list[str]
    next_step: str | None
    loop_summary: dict[str, Any] | None
    awaiting_approval: Sequence[Feature] = ()


def summarize(repo: Repo) -> Summary:
    """Never raises: what cannot be read counts as absent, and the checks report it."""
    backlog = Backlog(repo)
    active = _or_none(lambda: active_feature(backlog))
    loop = _or_none(lambda: Loops(backlog).find(active)) if active else None
    listing = Listing(backlog)
    spec_ready = listing.with_status("spec_ready")
    return Summary(
        active=active,
        pending=listing.with_status("pending"),
        spec_ready=spec_ready,
        blocked=listing.with_status("blocked"),
        next_ready=_next_ready(listing),
        total_features=unfinished_count(backlog),
        archived_count=len(backlog.closed),
        highest_id=backlog.highest_id,
        inbox=_or_none(lambda: inbox.pending_names(backlog.places)) or [],
        next_step=_or_none(lambda: notebook(backlog).next_step(active)) or None,
        loop_summary=loop.summary() if loop else None,
        awaiting_approval=[
            f for f in spec_ready if listing.spec_state(f) in ("waiting", "changed")
        ],
    )


def _or_none(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except (HarnessError, OSError):
        return None


def _next_ready(listing: Listing) -> Feature | None:
    """The first feature that can start, or whose spec can be written."""
    for feature in listing.with_status("spec_ready", "pending"):
        if (
            listing.is_free(feature)
            if feature["status"] == "pending"
            else listing.is_ready(feature)
        ):
            return feature
    return None
