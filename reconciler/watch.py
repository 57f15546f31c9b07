"""Converge again whenever something that the last plan was made from changes."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from reconciler.reconcile import PreparedRun, converge, prepare
from reconciler.request import Request
from workspace import files, git
from workspace.errors import HarnessError
from workspace.freshness import Fresh
from workspace.repo import Repo

_POLL_SECONDS = 0.25


class _Outlook(NamedTuple):
    has_work: bool = False
    obstacle: str | None = None


def keep_converging(repo: Repo, request: Request) -> Iterator[tuple[PreparedRun, list[str]] | str]:
    """Yields each run, with its backups, and each new obstacle. Never ends.

    A plan knows its few dozen inputs, so polling them is cheap and cannot miss a change.
    """
    outlooks = Fresh(lambda: _look(repo, request))
    previous = handled = _Outlook()
    while True:
        outlook = outlooks.get()
        # Seen twice, so that an editor or git is not caught half way through a change.
        if outlook is previous and outlook is not handled:
            if outlook.obstacle and outlook.obstacle != handled.obstacle:
                yield outlook.obstacle
            if outlook.has_work:
                try:
                    yield converge(repo, request)
                except HarnessError as error:
                    yield repo.describe(error)
            handled = outlook
        previous = outlook
        time.sleep(_POLL_SECONDS)


def _look(repo: Repo, request: Request) -> _Outlook:
    checkout = git.find_checkout(repo.root)
    if checkout and files.exists(checkout.git_dir / "index.lock"):
        return _Outlook()
    if not files.exists(repo.config_path):  # Such as on a branch that does not use harness.
        return _Outlook(obstacle=f"{repo.display(repo.config_path)} is absent; waiting for it.")
    try:
        actions = prepare(repo, request).plan.actions
    except HarnessError as error:
        return _Outlook(obstacle=repo.describe(error))
    blocked = [f"{a.path}: {a.reason}" for a in actions if a.action == "blocked"]
    if blocked:
        return _Outlook(obstacle="; ".join(blocked))
    return _Outlook(has_work=any(action.is_change for action in actions))
