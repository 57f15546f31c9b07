"""Merge the moved base, or a moved parent, into a branch. Only a conflict needs an agent."""

from runner.actions.attempt import attempt
from runner.footing import catch_up_with, commit_to_merge
from runner.job import Job
from runner.next_step import BranchRecord
from runner.results import PauseError
from workspace import git, text


def catch_up(job: Job, seen: BranchRecord, *, may_pay: bool) -> None:
    """Without `may_pay`, a conflict waits until a person has answered."""
    job.show("merging its base")
    footing, tip, top = job.footing_for(seen), seen.tip, job.clone.top
    assert tip
    tree, parents = f"{tip}^{{tree}}", [tip]
    theirs = commit_to_merge(job.clone, seen, footing)
    if not git.is_ancestor(top, theirs, tip):
        merge = catch_up_with(job.clone, tip, theirs)
        if not merge.is_clean and not may_pay:
            raise PauseError(f"It conflicts with its base in {text.listed(merge.conflicts, 3)}.")
        if not merge.is_clean:
            attempt(job, seen, moving_to=footing)
            return
        tree, parents = merge.tree, [tip, footing.onto]
    job.tree.is_set_up = False  # The new base may need other packages.
    merged = text.listed(footing.parents, 3) or footing.base_branch or footing.base[:12]
    branch, words = job.branch(seen), f"Merge {merged} into {job.item.branch}"
    branch.draft(branch.commit(tree, parents, words, "merge", footing.as_trailers()), tip)
