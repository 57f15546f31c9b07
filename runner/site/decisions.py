"""From a feature's branch and its pull request to what that should be. No I/O."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from hosting.model import PullRequest
from runner.clone import BRANCH_PREFIX, short_hash
from runner.history import defused
from runner.items import WorkItem
from runner.next_step import BranchRecord
from runner.results import Conclusion, Result
from runner.site.body import Mark, mark_in, with_page
from runner.site.steering import MayWrite
from workflow.backlog.feature import fields_of, goal
from workspace import text

_READY: tuple[Result, ...] = ("done", "awaiting_approval")
_TITLE_CHARACTERS = 100


class Wanted(NamedTuple):
    """The parts of a pull request that harness keeps."""

    body: str
    target: str
    is_draft: bool


def work_of(item: WorkItem) -> str:
    """Tells a feature from an earlier one of its name, and from itself before it was reopened."""
    earlier = item.feature.get("earlier")
    rounds = len(earlier) if isinstance(earlier, list) else 0
    return f"{short_hash(ascii(item.feature.get('uid', item.branch)))}.{rounds}"


def began_at(item: WorkItem) -> datetime | None:
    """When the feature was added, or last reopened."""
    feature = fields_of(item.feature)
    with contextlib.suppress(LookupError, TypeError, ValueError, OverflowError):
        earlier = feature.get("earlier")
        time = earlier[-1]["reopened_at"] if earlier else feature["created_at"]
        return datetime.fromisoformat(time).astimezone()
    return None


def current_one(
    pulls: Sequence[PullRequest], item: WorkItem, may_write: MayWrite
) -> PullRequest | None:
    """Of those of one branch. Anyone can open and close one, which must stop nothing."""
    newest_first = sorted(pulls, key=lambda each: -each.number)
    still_open = [each for each in newest_first if each.state == "open"]
    if still_open:
        return next((each for each in still_open if mark_in(each.body)), still_open[0])
    began = began_at(item)
    for each in newest_first:
        mark = mark_in(each.body)  # One that a person opened has none.
        is_this_work = mark.work == work_of(item) if mark else not began or each.created_at > began
        if is_this_work and (
            each.state == "merged" or each.author.is_bot or may_write(each.author)
        ):
            return each
    return None


def why_left_alone(
    pull: PullRequest, seen: BranchRecord, *, awaits_a_pull: bool
) -> Conclusion | None:
    """`awaits_a_pull` says that the remote's base has its merge, and HEAD does not."""
    if pull.state == "closed":
        way_out = f"harness feature set {seen.item.feature['id']} cancelled"
        way_out = f"run `{way_out}`" if not seen.item.inbox_file else "delete its inbox file"
        said = f"Its pull request was closed. To go on, reopen {pull.url}. To drop it, {way_out}."
        return Conclusion("waiting", said)
    if pull.state == "merged" and pull.target in (each.branch for each in seen.parents):
        return Conclusion("waiting", f"It was merged into {pull.target}, and comes with that.")
    if pull.state == "merged" and awaits_a_pull:
        return Conclusion("waiting", "Its pull request was merged: run `git pull`.")
    return None


def follows_checks(pull: PullRequest, seen: BranchRecord) -> bool:
    """A draft fails its checks for a reason that a person has been told of."""
    is_ready = seen.verdict is not None and seen.verdict.result in _READY and not seen.requests
    is_outdated = any(each.id == pull.head for each in seen.history.entries[1:])
    return is_ready and seen.progress != "due" and not is_outdated


def target_for(parents: Sequence[str], beneath_them: Collection[str], base: str) -> str:
    """Of several parents, one that no other of them stands on."""
    return next((each for each in reversed(parents) if each not in beneath_them), base)


def title_for(item: WorkItem) -> str:
    first_line = goal(item.feature).strip().partition("\n")[0].removesuffix(".")
    return defused(text.one_line(first_line, _TITLE_CHARACTERS)) or item.name


def issue_line(issue: int | None, seen: BranchRecord, result: Result) -> str:
    """The merge of a spec alone must leave the issue open."""
    if issue is None:
        return ""
    is_spec = seen.needs_spec or result == "awaiting_approval"
    return f"The spec for #{issue}." if is_spec else f"Closes #{issue}."


def how_to_go_on(item: WorkItem, result: Result, approval: str) -> str:
    """For a reviewer who sees only the pull request, where a plain comment reaches no agent."""
    aim = "answer" if result == "blocked" else "ask for changes"
    said = f"To {aim}, start a comment with `/harness`, or request changes in a review."
    said += " The next run takes it up."
    if result != "awaiting_approval":
        return said
    if approval == "merged":
        return f"To approve the spec, merge this pull request. {said}"
    command = f"git fetch && harness approve {item.feature['id']} --push"
    return f"To approve the spec, run `{command}`. Approving or merging here does not. {said}"


def wanted_of(
    pull: PullRequest | None, *, page: str, work: str, result: Result, target: str, base: str
) -> Wanted:
    """Where a person has marked it ready or chosen another target, that stays."""
    is_draft = result not in _READY
    body = with_page(pull.body if pull else "", page, Mark(work, is_draft))
    if pull is None:
        return Wanted(body, target, is_draft)
    last = mark_in(pull.body)
    is_ours = pull.target == base or pull.target.startswith(BRANCH_PREFIX)
    return Wanted(
        body,
        target if is_ours else pull.target,
        pull.is_draft if last and last.is_draft == is_draft else is_draft,
    )


def only_retargeted(pull: PullRequest, by_branch: Mapping[str, PullRequest]) -> Wanted:
    """What is merged into a branch after that was merged itself never reaches the base."""
    merged = {branch: each.target for branch, each in by_branch.items() if each.state == "merged"}
    target = pull.target
    while target in merged:
        target = merged.pop(target)
    return Wanted(pull.body, target, pull.is_draft)


def differs(pull: PullRequest | None, wanted: Wanted) -> bool:
    if pull is None:
        return True
    return Wanted(pull.body.strip(), pull.target, pull.is_draft) != wanted._replace(
        body=wanted.body.strip()
    )
