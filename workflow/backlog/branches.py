"""Branches and worktrees, and which feature a checkout is working on."""

from pathlib import Path
from typing import NamedTuple

from workflow.backlog.feature import Feature
from workflow.backlog.ids import clone_id
from workflow.backlog.store import Backlog
from workspace import git
from workspace.errors import HarnessError

_EVERYONES = ("main", "master", "trunk", "develop")


class Branches(NamedTuple):
    here: str | None  # None outside git
    elsewhere: list[str]  # held by other worktrees
    in_linked_worktree: bool


def _branch_of(checkout: git.Checkout) -> str:
    """On a detached HEAD, the worktree stands for the branch."""
    return git.branch_of(checkout) or f"worktree:{checkout.git_dir.name}"


def read_branches(root: Path) -> Branches:
    checkout = git.find_checkout(root)
    if checkout is None:
        return Branches(None, [], False)
    elsewhere = [_branch_of(other) for other in git.other_checkouts(checkout)]
    return Branches(_branch_of(checkout), elsewhere, checkout.git_dir != checkout.common_dir)


def other_worktrees(root: Path) -> dict[Path, str]:
    """This repo's folder in each of the clone's other worktrees, with the branch there."""
    checkout = git.find_checkout(root)
    if checkout is None:
        return {}
    inner = root.relative_to(checkout.top)
    return {other.top / inner: _branch_of(other) for other in git.other_checkouts(checkout)}


def work_place(feature: Feature) -> tuple[str, str]:
    """Where a feature is in progress: its branch, and its clone where every clone has that name."""
    branch = str(feature.get("branch") or "")
    everyones = branch in _EVERYONES or branch.startswith("worktree:")
    return branch, str(feature.get("started_in") or "") if everyones else ""


def _is_a_teammates(root: Path, feature: Feature, branches: Branches) -> bool:
    """Started in another clone, and not on a topic branch that is now checked out here."""
    if "started_in" not in feature or work_place(feature) == (branches.here, ""):
        return False
    return feature["started_in"] != clone_id(root)


def active_feature(backlog: Backlog) -> Feature | None:
    """This branch's, else the only one in progress whose branch no other worktree holds."""
    started = backlog.with_status("in_progress")
    if not started:
        return None
    branches = read_branches(backlog.repo.root)
    started = [f for f in started if not _is_a_teammates(backlog.repo.root, f, branches)]
    own = [feature for feature in started if feature.get("branch") == branches.here]
    if own:
        return own[0]
    free = [feature for feature in started if feature.get("branch") not in branches.elsewhere]
    return free[0] if len(free) == 1 else None


def rival(backlog: Backlog, feature: Feature, branches: Branches) -> Feature | None:
    """Another feature that was started on this branch, and so takes its one place."""
    for other in backlog.with_status("in_progress"):
        if other is feature or _is_a_teammates(backlog.repo.root, other, branches):
            continue
        if other.get("branch") is None:
            # Started by arufheim-harness, which recorded no branch: it is the main worktree's.
            if not branches.in_linked_worktree:
                return other
        elif other["branch"] == branches.here or _was_carried_here(backlog, other):
            return other
    return None


def _was_carried_here(backlog: Backlog, feature: Feature) -> bool:
    """A start that is not committed comes along with `git switch -c`, and is this branch's."""
    if feature is not active_feature(backlog):
        return False
    try:
        committed = Backlog(backlog.repo, revision="HEAD").named(feature["name"])
    except HarnessError:
        return True  # Nothing has been committed.
    return not any(each.get("status") == "in_progress" for each in committed)
