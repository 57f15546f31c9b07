"""From what is observed to what a person is told. `run`, `--plan` and `review` all use this."""

from collections.abc import Sequence

from runner.clone import Clone
from runner.items import Items, WorkItem
from runner.logs import Logs
from runner.merge_order import in_merge_order, tested_tips
from runner.next_step import BranchRecord, next_step
from runner.observe import TAKEN, BranchRecords, Observer
from runner.remote import find_remote
from runner.results import FeatureRun, RunReport, Stop
from workspace import files

_STOP_NOTE = "last-stop.txt"


def describe(clone: Clone, seen: BranchRecord, run: FeatureRun | None = None) -> FeatureRun:
    """`run` holds what this run spent on the feature. It is filled in, and returned."""
    item = seen.item
    run = run or FeatureRun(item.feature["id"], item.feature["name"])
    run.settle(next_step(seen).conclusion)
    run.branch = item.branch if seen.tip else None
    run.parents = [parent.branch for parent in seen.parents if parent.tip]
    run.attempts = seen.history.attempts
    logs, worktree = Logs(clone.repo, item.key), clone.worktrees_folder / item.key
    run.logs = clone.repo.display(logs.folder) if logs.folder.is_dir() else None
    if seen.obstacle == TAKEN:
        run.stage = logs.stage
    elif worktree.exists():
        run.worktree = str(worktree)
    return run


def done_in_order(records: Sequence[BranchRecord]) -> list[BranchRecord]:
    return in_merge_order([each for each in records if each.tip and next_step(each).is_done])


def report_of(
    clone: Clone, now: BranchRecords, items: Sequence[WorkItem], runs: dict[str, FeatureRun]
) -> RunReport:
    records = [now.of(item) for item in items]
    features = [describe(clone, each, runs.get(each.item.branch)) for each in records]
    order = [each.item.feature["name"] for each in done_in_order(records)]
    refs = {each.item.branch: now.ref_of(each) for each in records}
    return RunReport(features, order, refs)


def note_stop(clone: Clone, stop: Stop | None) -> None:
    """For the morning, when the run's own output may be gone."""
    path = clone.private_folder / _STOP_NOTE
    if stop:
        files.write_atomic(path, f"{clone.base}\n{stop.message}".encode(errors="replace"))
    else:
        path.unlink(missing_ok=True)


def last_stop(clone: Clone) -> str | None:
    """Why this clone's last run ended early, for as long as the base is the same."""
    base, _, message = (files.read_text(clone.private_folder / _STOP_NOTE) or "").partition("\n")
    return message if base == clone.base else None


class Morning:
    """The branches as they stand. It starts no agent, runs no test and fetches nothing."""

    def __init__(self, clone: Clone) -> None:
        self.clone, self.items = clone, Items(clone)
        self._tested = tested_tips(clone, also_merged=True)
        remote = find_remote(clone, pushes=False)
        self.now = Observer(clone, self.items, remote, still_good=self._tested).observe()

    def report(self, items: Sequence[WorkItem] | None = None) -> RunReport:
        """The time, the tokens and the cost are those of all the work on each branch."""
        if items is None:
            plans = [each for each in self.items.plans if self.now.of(each).tip]
            items = [*self.items.ready, *plans]
        report = report_of(self.clone, self.now, items, {})
        records = [self.now.of(item) for item in items]
        for run, seen in zip(report.features, records, strict=True):
            for usage in seen.history.usage:
                run.spend(usage)
            run.seconds = run.agent_seconds
        tips = {each.tip for each in done_in_order(records)}
        return report._replace(tested_together=len(tips) < 2 or tips <= self._tested)
