"""The runner's one decision: from what is observed of a feature to its next step. No I/O."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from runner.history import BranchProgress, ChangeRequest, History
from runner.items import WorkItem
from runner.results import Conclusion
from workspace import text

StepAction = Literal["recover", "join", "catch_up", "attempt", "judge", "stack", "push"]

_REQUESTED = Conclusion("waiting", "Changes are requested. `harness run` works on them.")


class Parent(NamedTuple):
    """An unmerged branch that a feature stands on: a dependency's, or one that it clashed with."""

    name: str
    branch: str
    tip: str | None
    is_done: bool


@dataclass(frozen=True)
class BranchRecord:
    """One feature at one moment. `tip` is None where it has no branch, or only a merged one."""

    item: WorkItem
    tip: str | None = None  # the newest of the draft, the local branch and the remote's
    local: str | None = None
    remote: str | None = None
    draft: str | None = None  # a commit that awaits its verdict before it goes onto the branch
    history: History = field(default_factory=lambda: History({}, None))
    parents: tuple[Parent, ...] = ()

    obstacle: Conclusion | None = None  # why it is no matter for this run at all
    held: str | None = None  # why its branch must not move now
    checked_out_in: Path | None = None  # by a person, which is one such reason
    interrupted: bool = False  # a killed run left an agent's work in the worktree
    parted: bool = False  # the local branch and the remote's each have commits of their own
    superseded: bool = False  # and ours are only work that another runner has taken over
    unpushed: bool = False

    needs_spec: bool = False
    written_spec: Conclusion | None = None
    requests: tuple[ChangeRequest, ...] = ()  # not yet worked on
    behind: bool = False  # the base or a parent has moved
    progress: BranchProgress = "due"
    verdict: Conclusion | None = None  # the last result, also while it is being judged again
    resumed_by_hand: bool = False  # a person changed the feature's record on the ended branch
    clashes_with: str | None = None  # a branch before it in the merge order


class Step(NamedTuple):
    """`conclusion` is what a person is told for as long as the action is not carried out."""

    action: StepAction | None
    conclusion: Conclusion
    may_pay: bool = True  # whether a conflict on the way may go to an agent

    @property
    def is_done(self) -> bool:
        return self.action in (None, "push") and self.conclusion.result == "done"


def next_step(seen: BranchRecord) -> Step:
    if seen.obstacle:
        return Step(None, seen.obstacle)
    step = _wanted(seen)
    if step.action is None:
        return step._replace(action="push") if seen.unpushed and not seen.held else step
    if seen.held:
        is_waiting = step.conclusion.result == "waiting"
        return Step(None, _waiting(seen.held) if is_waiting else step.conclusion)
    if seen.superseded and step.action != "recover":
        return step._replace(action="join")
    return step


def _wanted(seen: BranchRecord) -> Step:
    if seen.interrupted:
        return Step("recover", _waiting("Its runner is gone. `harness run` resumes it."))
    if seen.parted and not seen.superseded:
        return Step("join", _waiting("Its branch and the remote's have parted."))
    verdict = seen.verdict if seen.progress != "due" and not seen.requests else None
    with_a_person = verdict if verdict and verdict.result != "done" else None
    awaited = [parent.name for parent in seen.parents if not parent.is_done]
    if awaited:
        verb = "are" if len(awaited) > 1 else "is"
        said = f"It builds on {text.listed(awaited)}, which {verb} not done."
        return Step(None, with_a_person or _waiting(said))
    if seen.tip is None:
        if seen.written_spec:
            return Step(None, seen.written_spec)
        return Step("attempt", _waiting("It has not been started."))
    if seen.behind:
        said = "Its base has moved. `harness run` merges that in, and judges it again."
        awaits_an_answer = seen.progress == "ended" and with_a_person
        may_pay = not awaits_an_answer or awaits_an_answer.result == "needs_review"
        waiting = _REQUESTED if seen.requests else _waiting(said)
        return Step("catch_up", with_a_person or waiting, may_pay)
    if seen.requests:
        return Step("attempt", _REQUESTED)
    if seen.progress == "due":
        return Step("attempt", _waiting("It is not finished. `harness run` goes on with it."))
    if seen.progress == "unjudged" or verdict is None:
        return Step("judge", _waiting("Its last commit is not judged. `harness run` does that."))
    if verdict.result == "done" and seen.clashes_with:
        return Step("stack", _waiting(f"It does not go with {seen.clashes_with}."))
    return Step(None, verdict)


def _waiting(reason: str) -> Conclusion:
    return Conclusion("waiting", reason)
