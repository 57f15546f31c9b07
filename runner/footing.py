"""What a branch is to stand on, and the merge that puts it there."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from runner.clone import Clone
from runner.history import Footing
from runner.next_step import BranchRecord
from workflow.merge.driver import merge_file
from workspace import git
from workspace.errors import ContentError
from workspace.git import branching


class CatchUp(NamedTuple):
    """A branch, merged with its new footing."""

    tree: str  # with markers in the `conflicts`
    conflicts: list[str]
    settled: list[str]  # the workflow's own files, which git could not merge and harness did
    is_clean: bool


def combined(clone: Clone, tips: Iterable[str], *, for_keeps: bool = False) -> str | None:
    """The base with these commits merged in, as `git merge` would do it. None on a conflict."""
    top, commit = clone.top, clone.base
    for tip in tips:
        shared = git.merge_base(top, commit, tip)
        if shared in (commit, tip):
            commit = tip if shared == commit else commit
            continue
        merge = branching.merge_commits(top, commit, tip)
        if not merge.is_clean:
            return None
        words = "Merge the branches that the next feature builds on\n"
        signed = for_keeps and clone.signs
        commit = branching.make_commit(top, merge.tree, [commit, tip], words, signed=signed)
    return commit


def wanted_footing(clone: Clone, seen: BranchRecord) -> Footing | None:
    """None where its parents conflict with each other."""
    tips = {parent.branch: parent.tip for parent in seen.parents if parent.tip}
    onto = combined(clone, tips.values(), for_keeps=True)
    return Footing(clone.base, clone.base_branch, tips, onto) if onto else None


def commit_to_merge(clone: Clone, seen: BranchRecord, footing: Footing) -> str:
    """`footing.onto`, in a form from which git sees that it replaces the branch's old parents.

    After a squash or a rebase the base holds a parent's work but not its commits. Git would take
    that work for new on both sides, and find a conflict wherever the child changed it further.
    """
    old = seen.history.footing
    gone = [
        tip
        for branch, tip in (old.parents.items() if old else ())
        if _is_replaced(clone, tip, footing.parents.get(branch), footing.onto)
    ]
    if not gone:
        return footing.onto
    words = "Take in the branches that were merged by squash or rebase\n"
    return clone.commit(f"{footing.onto}^{{tree}}", [footing.onto, *gone], words)


def _is_replaced(clone: Clone, old_tip: str, new_tip: str | None, onto: str) -> bool:
    top = clone.top
    if git.commit_id(top, old_tip) is None or git.is_ancestor(top, old_tip, onto):
        return False
    if new_tip is None:
        return True
    # A parent that is still open replaces its old self only where it was started over.
    return git.is_ancestor(top, git.merge_base(top, old_tip, new_tip) or onto, clone.base)


def catch_up_with(clone: Clone, tip: str, theirs: str) -> CatchUp:
    merge = branching.merge_commits(clone.top, tip, theirs)
    settled = {}
    for path, stages in merge.conflicts.items():
        if clone.is_state(path) and {2, 3} <= stages.keys():
            blobs = git.read_objects(clone.top, [stages.get(n, "absent") for n in (1, 2, 3)])
            base, ours, other = (each or b"" for each in blobs)
            with contextlib.suppress(ContentError):
                settled[path] = merge_file(path, base, ours, other, keep_both=False)
    conflicts = [path for path in merge.conflicts if path not in settled]
    tree = branching.tree_with(clone.top, merge.tree, settled)
    return CatchUp(tree, conflicts, [*settled], merge.is_clean or (bool(settled) and not conflicts))
