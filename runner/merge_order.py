"""An order in which the `done` branches merge, or the pair that keeps them from it."""

import contextlib
import threading
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from runner.clone import Clone
from runner.footing import combined
from runner.joint_tests import JointTests
from runner.next_step import BranchRecord
from workspace import files, git, json_text
from workspace.errors import HarnessError
from workspace.git import branching

_NOTE_NAME = "merge-order.json"


class Clash(NamedTuple):
    later: BranchRecord
    earlier: BranchRecord | None  # None where it fails with nothing but its own parents


def in_merge_order(done: Sequence[BranchRecord]) -> list[BranchRecord]:
    """As they come, but each after its parents."""
    by_branch, ordered = {each.item.branch: each for each in done}, dict[str, BranchRecord]()

    def place(seen: BranchRecord) -> None:
        if seen.item.branch not in ordered:
            for parent in seen.parents:
                if parent.branch in by_branch:
                    place(by_branch[parent.branch])
            ordered[seen.item.branch] = seen

    for each in done:
        place(each)
    return list(ordered.values())


def find_clash(
    clone: Clone, tests: JointTests, cancel: threading.Event, order: Sequence[BranchRecord]
) -> Clash | None:
    """Branches that go together cost one test run. Else the set is halved to find a pair."""

    def merged(some: Sequence[BranchRecord]) -> str | None:
        return combined(clone, _tips(some))

    def fails(some: Sequence[BranchRecord]) -> bool:
        commit = merged(some)
        if commit is None:
            return True
        is_judged = any(each.tip == commit and _was_judged_fresh(each) for each in some)
        return not is_judged and tests.failure(commit, cancel) is not None

    if not order or tested_tips(clone).issuperset(_tips(order)):
        return None
    together = merged(order)
    if together is None:
        return _find_pair(order, lambda some: merged(some) is None, newest_first=True)
    if fails(order):
        return _find_pair(order, fails, newest_first=False)
    note = {"base": clone.base, "tips": _tips(order), "together": together}
    files.write_atomic(clone.private_folder / _NOTE_NAME, json_text.pretty(note))
    return None


def _tips(some: Sequence[BranchRecord]) -> list[str]:
    return [each.tip for each in some if each.tip]


def _was_judged_fresh(seen: BranchRecord) -> bool:
    """2.1.0 judged the agent's own worktree."""
    return seen.history.latest("Tree") is not None


def _find_pair(
    order: Sequence[BranchRecord],
    fails: Callable[[Sequence[BranchRecord]], bool],
    *,
    newest_first: bool,
) -> Clash:
    """For a conflict, the newest partner is tried first: it may already hold the older ones."""
    last = bisect_left(range(len(order) - 1), True, key=lambda n: fails(order[: n + 1]))
    later, before = order[last], order[:last]
    for each in reversed(before) if newest_first else ():
        if fails([each, later]):
            return Clash(later, each)
    needed = bisect_left(range(len(before)), True, key=lambda n: fails([*before[:n], later]))
    return Clash(later, before[needed - 1] if needed else None)


def tested_tips(clone: Clone, *, also_merged: bool = False) -> set[str]:
    """The branches that this clone last saw pass together, where that still holds for the base.

    `also_merged` takes a base that has since gained nothing but some of those same branches.
    """
    with contextlib.suppress(HarnessError, LookupError, TypeError):
        note = json_text.read_json(clone.private_folder / _NOTE_NAME)
        if note["base"] == clone.base:
            return set(note["tips"])
        if also_merged and git.is_ancestor(clone.top, note["base"], clone.base):
            merge = branching.merge_commits(clone.top, clone.base, note["together"])
            if merge.is_clean and merge.tree == git.tree_id(clone.top, note["together"]):
                return set(note["tips"])
    return set()
