"""`--push`: a feature's branch on the remote is the claim on it.

No push is forced, so git accepts one runner's commit and refuses every other's.
"""

import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from runner.clone import BRANCH_PREFIX, Clone
from runner.history import History
from workflow.backlog.feature import Feature
from workflow.backlog.format import identity
from workflow.backlog.ids import clone_id
from workflow.backlog.store import Backlog
from workspace import git
from workspace.errors import HarnessError
from workspace.git import branching
from workspace.git.logins import Login

_TEST_RUNS_IN_A_STEP = 5
_WORKFLOWS = ".github/workflows/"


class RemoteError(HarnessError):
    """The remote cannot be reached, or refuses."""


class WorkflowsRefusedError(HarnessError):
    """The remote takes no change to a workflow file from this login. Other branches can go on."""


class Remote:
    """Without `pushes`, only what was last fetched is read."""

    def __init__(
        self,
        clone: Clone,
        name: str,
        *,
        pushes: bool,
        take_over: bool = False,
        login: Login | None = None,
    ) -> None:
        self._login = login
        self._clone, self._root, self._take_over = clone, clone.repo.root, take_over
        self.name, self.pushes, self.prefix = name, pushes, f"refs/remotes/{name}/"
        self._default = self._default_branch()
        self._default_backlog: Backlog | None = None
        self._lock = threading.RLock()  # A fetch and a push write the same refs.

    def _default_branch(self) -> str | None:
        default = git.default_branch(self._root) or ""
        return default if default.startswith(self.prefix) else None

    def fetch(self) -> None:
        names = [f"{BRANCH_PREFIX}*"]
        # As a pattern, so that a branch that the remote has renamed is pruned, and is no error.
        names += [f"{self._default.removeprefix(self.prefix)}*"] if self._default else []
        self._use(lambda: branching.fetch_branches(self._root, self.name, names, self._login))
        with self._lock:
            self._default, self._default_backlog = self._default_branch(), None

    def fetch_base(self, branch: str) -> str:
        """The commit that the remote has for the branch into which pull requests merge."""
        try:
            self._use(
                lambda: branching.fetch_branches(self._root, self.name, [branch], self._login)
            )
        except RemoteError as error:
            raise RemoteError(
                f"Pull requests are to merge into {branch}, so {self.name} must have it: "
                f"run `git push {self.name} {branch}`. {error}"
            ) from error
        return git.commit_id(self._root, self.prefix + branch) or ""

    def _use(self, call: Callable[[], None]) -> None:
        try:
            with self._lock:
                call()
        except git.GitError as error:
            raise RemoteError(f"Cannot use the remote {self.name}. {error}") from error

    def push(self, commit: str, branch: str) -> str | None:
        """Where the remote's branch has moved on, nothing is pushed, and its tip is returned."""
        try:
            self._use(
                lambda: branching.push_commit(self._root, self.name, commit, branch, self._login)
            )
        except RemoteError as refusal:
            self.fetch()
            theirs = git.commit_id(self._root, self.prefix + branch)
            if theirs and not git.is_ancestor(self._root, theirs, commit):
                return theirs
            if theirs != commit:
                self._tell_of_workflows(refusal, theirs or self._clone.base, commit)
                raise
        return None

    def _tell_of_workflows(self, refusal: RemoteError, old: str, new: str) -> None:
        """Git gives no code for a refusal, but the site's words name the file."""
        for change in branching.tree_changes(self._clone.top, old, new):
            if change.path.startswith(_WORKFLOWS) and change.path in str(refusal):
                raise WorkflowsRefusedError(
                    f"It changes {change.path}, and {self.name} refuses that from this login. "
                    "Pushing it takes a token with the `workflow` permission."
                ) from refusal

    def closed_on(self, feature: Feature) -> str | None:
        """The default branch, where the feature is done there and this clone has not pulled."""
        if self._default is None:
            return None
        with self._lock:
            if self._default_backlog is None:
                self._default_backlog = Backlog(self._clone.repo, revision=self._default)
            twins = self._default_backlog.with_id(feature["id"])
        for twin in twins:
            same_round = twin.get("earlier") == feature.get("earlier")
            if identity(twin) == identity(feature) and twin.get("status") == "done" and same_round:
                return self._default.removeprefix("refs/remotes/")
        return None

    def signature(self, *, holding: bool) -> list[tuple[str, str]]:
        """The trailers that name this clone. A claim lasts for the longest step that can follow."""
        with self._lock:
            trailers = [("Runner", clone_id(self._root, create=True) or "unknown")]
        if holding:
            until = datetime.now(UTC) + self._step(_TEST_RUNS_IN_A_STEP)
            trailers.append(("Until", until.isoformat(timespec="seconds")))
        return trailers

    def _step(self, test_runs: int) -> timedelta:
        config = self._clone.config
        minutes = config.runner.attempt_minutes * (2 if config.runner.reviewer else 1)
        return timedelta(minutes=minutes, seconds=test_runs * config.command_timeout_seconds)

    def _claim(self, history: History) -> tuple[bool, datetime] | None:
        """Whether the claim on a branch is this clone's, and when it runs out."""
        last = next((e for e in history.entries if e.is_runners_work or e.event == "pause"), None)
        if last is None:
            return None
        try:
            until = datetime.fromisoformat(last.get("Until")).astimezone(UTC)
        except ValueError:
            return None
        return last.get("Runner") == clone_id(self._root), until

    def held_until(self, history: History) -> str | None:
        """When another clone's claim runs out. None where the feature is free to take."""
        claim = self._claim(history)
        if claim is None or claim[0] or self._take_over or claim[1] < datetime.now(UTC):
            return None
        return f"{claim[1]:%Y-%m-%d %H:%M} UTC"

    def is_ours(self, history: History, *, for_a_step: bool = False) -> bool:
        """Whether this clone has the claim and, `for_a_step`, with time left for an attempt."""
        claim, needed = self._claim(history), self._step(_TEST_RUNS_IN_A_STEP - 1)
        if claim is None or not claim[0]:
            return False
        return not for_a_step or claim[1] > datetime.now(UTC) + needed


def remote_name(root: Path) -> str | None:
    """`origin`, or the only one."""
    known = git.remotes(root)
    return "origin" if "origin" in known else known[0] if len(known) == 1 else None


def find_remote(
    clone: Clone, *, pushes: bool, take_over: bool = False, login: Login | None = None
) -> Remote | None:
    """Where it is to be pushed to, it is fetched."""
    name = remote_name(clone.top)
    if name is None:
        if pushes:
            raise HarnessError("--push needs a remote: run `git remote add origin URL`.")
        return None
    remote = Remote(clone, name, pushes=pushes, take_over=take_over, login=login)
    if pushes:
        remote.fetch()
    return remote
