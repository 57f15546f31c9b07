"""Which features the clone's other worktrees are working on.

Their own state says so, and a claim therefore ends when its feature is closed or set aside, or
its worktree is removed.
"""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from workflow.backlog.branches import other_worktrees, read_branches
from workflow.backlog.feature import Feature
from workflow.backlog.format import identity
from workflow.backlog.store import Backlog
from workspace import files, git
from workspace.errors import HarnessError
from workspace.locks import locked
from workspace.repo import Repo

_STARTED_HERE = "started-here"


class WorktreeClaim(NamedTuple):
    root: Path
    branch: str


class WorktreeClaims:
    """Made for one operation."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def on(self, feature: Feature) -> WorktreeClaim | None:
        """Where another worktree has this feature in progress."""
        claim = self._held.get(identity(feature))
        if claim is None:
            return None
        here = read_branches(self._repo.root).here
        ours = feature.get("status") == "in_progress" and feature.get("branch") == here
        return None if ours else claim

    @cached_property
    def _held(self) -> dict[object, WorktreeClaim]:
        held = {}
        for root, branch in other_worktrees(self._repo.root).items():
            with contextlib.suppress(HarnessError, OSError):  # Its own checks report that.
                theirs = Backlog(Repo(root))
                started = files.read_text(theirs.places.cache / _STARTED_HERE)
                for feature in theirs.with_status("in_progress"):
                    if feature.get("branch") == branch or _mark(feature) == started:
                        held[identity(feature)] = WorktreeClaim(root, branch)
        return held


def _mark(feature: Feature) -> str:
    return f"{identity(feature)!a} {feature.get('branch')!a}"


def note_start(backlog: Backlog, feature: Feature) -> None:
    """Before the started feature is stored. The claim must outlast a `git switch -c`."""
    places = backlog.places
    backlog.mark_start(feature)
    files.make_local_folder(places.inside(places.cache))
    places.write(places.cache / _STARTED_HERE, _mark(feature))


@contextlib.contextmanager
def deciding_claims(repo: Repo) -> Iterator[None]:
    """Around a check of the claims and the write that follows. Take the repo's own lock first."""
    checkout = git.find_checkout(repo.root)
    if checkout and other_worktrees(repo.root):
        with locked(checkout.common_dir / "harness" / "claims.lock"):
            yield
    else:
        yield
