"""`--push`: a feature's branch on the remote is the claim on it.

No push is forced, so git accepts one runner's commit and refuses every other's.
"""

import os
import threading
from datetime import UTC, datetime, timedelta

from runner.history import Commit, Trailers, commit_of
from runner.limits import PauseError
from runner.setting import BRANCH_PREFIX, Setting
from runner.worktree import GIT_SECONDS
from workflow.backlog.feature import Feature
from workflow.backlog.format import identity
from workflow.backlog.ids import clone_id
from workflow.backlog.store import Backlog
from workspace import git
from workspace.errors import HarnessError

_TEST_RUNS_IN_A_STEP = 5
_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0"}


class RemoteError(HarnessError):
    """The remote cannot be reached, or refuses."""


class Remote:
    def __init__(self, setting: Setting) -> None:
        self._setting, self._root = setting, setting.repo.root
        known = os.fsdecode(git.require(self._root, "remote")).split()
        if "origin" not in known and len(known) != 1:
            raise HarnessError("--push needs a remote: run `git remote add origin URL`.")
        self.name = "origin" if "origin" in known else known[0]
        self._tracking = f"refs/remotes/{self.name}/"
        default = git.default_branch(self._root) or ""
        self._default = default if default.startswith(self._tracking) else None
        self._lock = threading.RLock()  # A fetch and a push write the same refs.

    def fetch(self) -> None:
        names = [f"{BRANCH_PREFIX}*"]
        names += [self._default.removeprefix(self._tracking)] if self._default else []
        specs = [f"+refs/heads/{name}:{self._tracking}{name}" for name in names]
        options = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head")
        self._git("fetch", *options, self.name, *specs)

    def _git(self, *args: str) -> None:
        try:
            with self._lock:
                git.require(self._root, *args, env=_NO_PROMPT, timeout=GIT_SECONDS)
        except git.GitError as error:
            raise RemoteError(f"Cannot use the remote {self.name}. {error}") from error

    def tip(self, branch: str) -> str | None:
        return commit_of(self._root, self._tracking + branch)

    def closed_on(self, feature: Feature) -> str | None:
        """The default branch, where the feature is done there and this clone has not pulled."""
        if self._default is None:
            return None
        for twin in Backlog(self._setting.repo, revision=self._default).with_id(feature["id"]):
            same_round = twin.get("earlier") == feature.get("earlier")
            if identity(twin) == identity(feature) and twin.get("status") == "done" and same_round:
                return self._default.removeprefix("refs/remotes/")
        return None

    def push(self, commit: str, branch: str) -> None:
        """Raises `PauseError` where another runner got there first."""
        try:
            self._git("push", "--quiet", self.name, f"{commit}:refs/heads/{branch}")
        except RemoteError:
            self.fetch()
            theirs = self.tip(branch)
            if theirs and git.output(self._root, "rev-list", "-1", f"{commit}..{theirs}"):
                raise LostClaimError(f"Another runner has it: see {self.name}/{branch}.") from None
            if theirs != commit:
                raise

    def lease(self) -> Trailers:
        """Goes into each commit, and lasts for the longest step that can follow it."""
        config = self._setting.config
        step = timedelta(
            minutes=config.runner.attempt_minutes,
            seconds=_TEST_RUNS_IN_A_STEP * config.command_timeout_seconds,
        )
        until = (datetime.now(UTC) + step).isoformat(timespec="seconds")
        with self._lock:
            return [("Runner", clone_id(self._root, create=True)), ("Until", until)]

    def held_until(self, last: Commit) -> str | None:
        """When another clone's claim runs out. None where the feature is free to take."""
        if last.get("Runner") == clone_id(self._root) or self._setting.options.take_over:
            return None
        try:
            until = datetime.fromisoformat(last.get("Until")).astimezone(UTC)
        except ValueError:
            return None
        return f"{until:%Y-%m-%d %H:%M} UTC" if until > datetime.now(UTC) else None


class LostClaimError(PauseError):
    """The remote's branch has commits that are not ours."""
