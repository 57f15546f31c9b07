"""The feature's record and loop in its worktree. The runner alone keeps them.

An agent may change both, with harness's tools or by hand. That is read, and then undone.
"""

import contextlib
from typing import NamedTuple

from runner.worktrees import Worktree
from workflow.actions.record_event import ReportedEvent, record_event
from workflow.actions.reopen import reopen_feature
from workflow.actions.update import update_feature
from workflow.backlog.feature import Feature, Status, fields_of, status_of
from workflow.backlog.store import Backlog
from workflow.gates.receipts import closed_receipt_problems
from workflow.loop import status_events
from workflow.loop.reducer import NEW_BUDGET, Actor, Phase, remaining
from workflow.loop.store import Loop, Loops, configured_budgets
from workflow.progress import notes
from workflow.progress.keeping import notebook
from workspace import text
from workspace.errors import HarnessError

_TOOLS_MAY_CHANGE = frozenset(
    {"status", "description", "priority", "ticket", "depends_on", "depends_on_uids", "spec_folder"}
    | {"branch", "started_in", "resumed", "cancelled_at", "closed_at", "receipts"}
    | {"closed_without_tests", "requirements_proved", "tests_missing", "tests_weakened"}
)
_FORWARD: dict[str, tuple[Phase, Actor, str]] = {
    "plan": ("plan", "leader", "Taken up by `harness run`"),
    "execute": ("execute", "implementer", "The agent finished"),
    "verify": ("verify", "leader", "The runner ran the tests, and they passed"),
    "review": ("review", "reviewer", "No second agent was asked for"),
}
_NEW_STRATEGY = "A fresh agent, which is told of this failure"


class Setback(NamedTuple):
    """A verdict that another attempt may mend."""

    phase: Phase
    cause: str
    printed: str = ""
    progress: bool = True
    told: str = ""  # the kind of finding, where a later step asks whether an agent has heard it


class Left(NamedTuple):
    """What an agent did to the state."""

    blocked: bool
    last_note: str
    findings: list[str]


class FeatureState:
    def __init__(self, tree: Worktree, feature: Feature) -> None:
        self._tree, self._repo = tree, tree.repo
        self._id, self._name = feature["id"], feature["name"]

    def read(self) -> tuple[Backlog, Feature, Loop | None]:
        backlog = Backlog(self._repo)
        feature = backlog.get(self._id)
        return backlog, feature, Loops(backlog).find(feature)

    @property
    def feature(self) -> Feature:
        return Backlog(self._repo).get(self._id)

    @property
    def is_closed(self) -> bool:
        return status_of(self.feature) == "done"

    @property
    def has_an_attempt_left(self) -> bool:
        loop = self.read()[2]
        if loop is None or loop.budgets.max_no_progress_rounds < 2:
            return False
        return remaining(loop.state, loop.budgets)["attempts"] > 0

    def is_own(self, path: str) -> bool:
        backlog, named = Backlog(self._repo), self._tree.path
        return path.startswith(f"{named(backlog.places.loops)}/{self._id}_") or path in (
            named(backlog.path_of(Feature(id=self._id))),
            named(backlog.places.progress_file("head", self._name)),
        )

    def renew(self, asked_by: str) -> None:
        """Open an ended feature again, with a whole budget."""
        if self.is_closed:
            reopen_feature(self._repo, self._id)
        backlog, feature, loop = self.read()
        if loop:
            status_events.resume(loop)
            if loop.state.phase in _FORWARD:  # So that the next attempt is the budget's first.
                summary = f"{asked_by} sent it back"
                loop.add(loop.state.phase, "human", "retry", summary, progress_delta="partial")
            status_events.grant_budget(loop, configured_budgets(self._repo), asked_by)
            status_events.resume(loop)
            Loops(backlog).save(loop, feature)

    def start(self, branch: str, onto: str) -> None:
        """Raises `GateError`."""
        if status_of(self.feature) != "in_progress":
            update_feature(self._repo, self._id, "in_progress", holds_claim=True)
        self.stand_on(branch, onto)
        self.advance_to("execute")

    def stand_on(self, branch: str, onto: str) -> None:
        """What came in from the base or a parent is not the feature's own work."""
        backlog, feature, _ = self.read()
        if (feature.get("branch"), feature.get("started_from")) != (branch, onto):
            feature["branch"], feature["started_from"] = branch, onto
            backlog.put(feature)

    def set_status(self, status: Status) -> None:
        update_feature(self._repo, self._id, status, holds_claim=True)

    def roll_back(self, commit: str) -> None:
        """Call it with the work staged."""
        self._tree.restore(commit, list(filter(self.is_own, self._tree.staged_since(commit))))

    def take_back(self, checkpoint: str) -> Left:
        """Make the record and the loop as they were before the agent, and say what it had done."""
        theirs, their_loop = None, None
        with contextlib.suppress(HarnessError):
            _, theirs, their_loop = self.read()
        self.roll_back(checkpoint)
        backlog, ours, our_loop = self.read()
        findings = [
            f"The agent {edit}, which was undone."
            for edit in self._edits_by_hand(ours, our_loop, theirs, their_loop)
        ]
        if theirs is None or theirs.get("status") != "blocked":
            return Left(False, "", findings)
        said = (their_loop.events if their_loop else [])[len(our_loop.events if our_loop else []) :]
        reasons = [e.get("summary") for e in said if isinstance(e, dict)][-1:]
        if not reasons or their_loop is None or _ended_by_status(their_loop):
            log = notebook(backlog).read(ours).words(notes.LOG)
            reasons = list(log.splitlines()[-1:])
        return Left(True, text.one_line("".join(map(str, reasons))), findings)

    def _edits_by_hand(
        self, ours: Feature, our_loop: Loop | None, theirs: Feature | None, their_loop: Loop | None
    ) -> list[str]:
        if theirs is None:
            return ["removed or broke the feature's file"]
        old, new, edits = fields_of(ours), fields_of(theirs), []
        keys = sorted({*old, *new} - _TOOLS_MAY_CHANGE)
        changed = [f"`{key}`" for key in keys if old.get(key) != new.get(key)]
        if changed:
            edits.append(f"changed {text.listed(changed)} in the feature's file")
        if theirs.get("status") == "done" and (
            closed_receipt_problems(theirs, self._repo.config().testing)
            or not (their_loop and their_loop.state.status == "done")
        ):
            edits.append("marked the feature done without passing its gates")
        if our_loop and not (their_loop and _only_grew(our_loop, their_loop)):
            edits.append("rewrote the feature's loop")
        return edits

    def findings_since(self, base: str) -> list[str]:
        """Edits to the config and to other features. They stay, for a person to see."""
        tree, places = self._tree, Backlog(self._repo).places
        state = (f"{tree.path(places.features)}/", f"{tree.path(places.loops)}/")
        changed = tree.staged_since(base, "a")
        others = [path for path in changed if path.startswith(state) and not self.is_own(path)]
        findings = []
        if others:
            findings.append(f"The agent changed other features' state: {text.listed(others, 3)}.")
        config = self._repo.config_path
        if config.is_relative_to(tree.top) and tree.path(config) in changed:
            findings.append(
                f"The agent changed {config.name}. The tests ran under the earlier one."
            )
        return findings

    def advance_to(self, phase: Phase, review: str | None = None) -> None:
        """Record that the phases before `phase` went well. An older loop may be past it."""
        order = [*_FORWARD, "done"]
        while True:
            loop = self.read()[2]
            if loop is None or loop.state.status != "open":
                return
            now = loop.state.phase
            if now == "analyze":
                report = ReportedEvent("analyze", "leader", "failed", "The attempt did not hold")
                report = report._replace(progress_delta="partial")
            elif now == "route_back":
                report = ReportedEvent("route_back", "leader", "retry", "Trying again")
                report = report._replace(strategy_delta=_NEW_STRATEGY)
            elif order.index(now) < order.index(phase):
                name, actor, summary = _FORWARD[now]
                report = ReportedEvent(
                    name, actor, "success", review if review and now == "review" else summary
                )
            else:
                return
            record_event(self._repo, self._id, report)

    def record(self, failure: Setback) -> str | None:
        """Record it and the retry. Returns the budget that is spent, if there is to be none."""
        self.advance_to(failure.phase)
        loop = self.read()[2]
        assert loop
        if loop.state.status == "open":
            phase, actor, _ = _FORWARD[loop.state.phase]
            outcome = "changes_requested" if failure.phase == "review" else "failed"
            report = ReportedEvent(
                phase,
                actor,
                outcome,
                text.one_line(failure.cause, 500),
                error_signature=text.one_line(failure.cause, 120),
                progress_delta="partial" if failure.progress else "none",
                strategy_delta=_NEW_STRATEGY,
            )
            record_event(self._repo, self._id, report)
            self.advance_to("execute")
        loop = self.read()[2]
        return loop.state.spent_budget if loop else None


def _only_grew(before: Loop, after: Loop) -> bool:
    added = after.events[len(before.events) :]
    return (
        after.events[: len(before.events)] == before.events
        and after.budgets == before.budgets
        and not any(isinstance(e, dict) and e.get("control") == NEW_BUDGET for e in added)
    )


def _ended_by_status(loop: Loop) -> bool:
    """The event that a change of status adds gives no reason."""
    last = loop.events[-1]
    return isinstance(last, dict) and (last.get("phase"), last.get("actor")) == (
        "blocked",
        "leader",
    )
