"""`harness run --plan`: what a run would begin with, by the same two functions as the run."""

from typing import NamedTuple

from runner.context import RunContext
from runner.next_step import BranchRecord, next_step
from runner.reports import describe
from runner.results import FeatureRun


class Preview(NamedTuple):
    due: list[BranchRecord]  # those with a step to take now, or a pull request to update
    following: list[BranchRecord]  # those that wait for nothing but these
    skipped: list[FeatureRun]  # all that are not due

    def followers_of(self, seen: BranchRecord) -> list[BranchRecord]:
        """Those that stand on it, at any remove, each after its parents."""
        branches, found = {seen.item.branch}, []
        for each in self.following:
            if any(parent.branch in branches for parent in each.parents):
                branches.add(each.item.branch)
                found.append(each)
        return found

    @property
    def chains(self) -> list[list[int]]:
        """The features' ids in groups that share none, so that each can go to its own machine."""
        groups: list[set[str]] = []
        for seen in self.due:
            joined = {each.item.branch for each in (seen, *self.followers_of(seen))}
            touching = [group for group in groups if group & joined]
            place = groups.index(touching[0]) if touching else len(groups)
            groups = [group for group in groups if group not in touching]
            groups.insert(place, joined.union(*touching))
        items = [each.item for each in (*self.due, *self.following) if not each.item.inbox_file]
        chains = ([item.feature["id"] for item in items if item.branch in each] for each in groups)
        return list(filter(None, chains))


def preview(context: RunContext) -> Preview:
    now = context.observer.observe()
    records = [now.of(item) for item in context.chosen]
    pulls = context.pull_requests
    due = [e for e in records if next_step(e).action or (pulls and pulls.due(now, e.item))]
    resting = [each for each in records if each not in due]
    coming, following = {e.item.branch for e in due if next_step(e).action}, list[BranchRecord]()
    while True:
        more = [each for each in resting if _waits_only_for(each, coming)]
        if not more:
            return Preview(due, following, [_described(context, each) for each in resting])
        following += more
        coming |= {each.item.branch for each in more}


def _described(context: RunContext, seen: BranchRecord) -> FeatureRun:
    run = describe(context.clone, seen)
    if context.pull_requests:
        context.pull_requests.note_on(seen.item, run)
    return run


def _waits_only_for(seen: BranchRecord, coming: set[str]) -> bool:
    awaited = {parent.branch for parent in seen.parents if not parent.is_done}
    is_free = not (seen.obstacle or seen.held or seen.item.branch in coming)
    is_waiting = next_step(seen).conclusion.result == "waiting"
    return is_free and is_waiting and bool(awaited) and awaited <= coming
