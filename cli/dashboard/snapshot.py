"""Everything that the dashboard shows, read at one moment. Nothing here writes."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import memory
from reconciler.health.report import Health, examine
from runner.results import FeatureRun
from runner.waiting import waiting_branches
from workflow.backlog.branches import read_branches
from workflow.backlog.feature import STATUSES, Feature, is_sdd
from workflow.backlog.store import Backlog
from workflow.gates.approval import Approvals
from workflow.gates.rules import ApprovalState
from workflow.gates.spec import Spec, spec_of
from workflow.loop.store import Loop, Loops
from workflow.metrics import read_metrics
from workflow.views.listing import Listing
from workspace.errors import HarnessError
from workspace.repo import Repo

_ORDER = ("in_progress", "spec_ready", "blocked", "pending")
_OPEN_SHOWN = 100  # of each status
_DONE_SHOWN = 10
_MEMORIES_SHOWN = 50


class Card(NamedTuple):
    """One feature, with what its other files say about it."""

    feature: Feature
    is_open: bool
    waits_for: list[Any]
    spec: Spec | None = None
    approval: ApprovalState | None = None  # None until the spec is complete
    loop: Loop | None = None
    problem: str | None = None
    approved_by: str | None = None
    claimed_in: str | None = None  # another worktree

    @property
    def needs_person(self) -> bool:
        spent = bool(self.loop and self.loop.state.spent_budget)
        return self.is_open and (spent or self.approval in ("missing", "void"))


class StatusGroup(NamedTuple):
    status: str
    cards: list[Card]
    total: int


class Recall(NamedTuple):
    hits: list[memory.Hit]
    problem: str | None = None


class Snapshot(NamedTuple):
    health: Health
    branch: str | None
    groups: list[StatusGroup]
    backlog_problem: str | None
    recent: Recall
    metrics: dict[str, Any]
    runs: Sequence[FeatureRun] = ()  # of `harness run`, for the features that are still open here

    @property
    def cards(self) -> list[Card]:
        return [card for group in self.groups for card in group.cards]

    @property
    def active(self) -> Card | None:
        return next((card for card in self.cards if card.feature == self.health.work.active), None)


def take_snapshot(repo: Repo) -> Snapshot:
    """A broken file is shown as a problem; it does not raise."""
    backlog = Backlog(repo)
    return Snapshot(
        examine(repo),
        read_branches(repo.root).here,
        _groups(backlog),
        repo.describe(backlog.error) if backlog.error else None,
        recall(repo, ""),
        read_metrics(repo),
        waiting_branches(repo),
    )


def recall(repo: Repo, query: str) -> Recall:
    try:
        return Recall(memory.search(repo, query, limit=_MEMORIES_SHOWN))
    except HarnessError as error:
        return Recall([], repo.describe(error))


def _groups(backlog: Backlog) -> list[StatusGroup]:
    listing = Listing(backlog)
    card = partial(_card, backlog, Loops(backlog), listing)
    by_status = {status: listing.with_status(status) for status in _ORDER}
    by_status["unknown"] = [each for each in backlog.open if each.get("status") not in STATUSES]
    groups = [
        StatusGroup(status, [card(f, True) for f in found[:_OPEN_SHOWN]], len(found))
        for status, found in by_status.items()
    ]
    done = [*backlog.with_status("done"), *backlog.closed]
    for status, ended in (("done", done), ("cancelled", listing.with_status("cancelled"))):
        groups.append(
            StatusGroup(status, [card(f, False) for f in ended[::-1][:_DONE_SHOWN]], len(ended))
        )
    return [group for group in groups if group.total]


def _card(
    backlog: Backlog, loops: Loops, listing: Listing, feature: Feature, is_open: bool
) -> Card:
    card = Card(feature, is_open, backlog.waits_for(feature) if is_open else [])
    try:
        claim = listing.claims.on(feature) if is_open else None
        if claim:
            card = card._replace(claimed_in=str(claim.root))
        # The spec of a closed feature may have been archived by the tool that wrote it.
        spec = spec_of(backlog.places, feature) if is_sdd(feature) else None
        if spec and (spec.texts or is_open):
            card = card._replace(spec=spec)
            approvals = listing.approvals if is_open else Approvals(backlog.repo, mode="local")
            approval = approvals.of(feature, spec)
            if approval.state == "valid" or not spec.problems():
                card = card._replace(approval=approval.state, approved_by=approval.record.get("by"))
        return card._replace(loop=loops.find(feature))
    except HarnessError as error:
        return card._replace(problem=backlog.repo.describe(error))
