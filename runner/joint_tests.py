"""Whether the tests pass on a commit that is no feature's own: the base, or branches together."""

import contextlib
import threading
from collections.abc import Iterator

from reconciler.health.report import examine
from runner.clone import Clone
from runner.commands import Commands, own_port
from runner.limits import Limits
from runner.locks import holding
from runner.results import PauseError
from runner.worktrees import Worktree, fresh_worktree
from testing.running import CommandRun, found_no_test
from workspace import files, git
from workspace.conditions import Condition
from workspace.config.testing import distinct
from workspace.repo import Repo

JOINT_KEY = "together"  # names the worktree, the lock and the logs

_REMEMBERED = 500


class JointTests:
    """A content that has passed is not tried again. One that failed is, by the next run."""

    def __init__(self, clone: Clone, limits: Limits) -> None:
        self._clone, self._limits = clone, limits
        self._passed_path = clone.private_folder / "passed-trees"
        self._failed: dict[str, CommandRun] = {}
        self._base_errors: list[Condition] | None = None
        self._lock = threading.Lock()

    @property
    def has_seen_the_base(self) -> bool:
        return self._base_errors is not None

    def base_errors(self, cancel: threading.Event) -> list[Condition]:
        """What `harness verify` fails on, which every branch would inherit."""
        with self._lock:
            if self._base_errors is None:
                with self._checkout(self._clone.base, cancel) as (tree, commands):
                    errors = health_errors(tree)
                    if errors:  # The setup may provide what is missing.
                        commands.set_up(tree)
                        errors = health_errors(tree)
                self._base_errors = errors
            return self._base_errors

    def failure(self, commit: str, cancel: threading.Event) -> CommandRun | None:
        """Raises `PauseError` once `cancel` is set, and `HarnessError` where the setup fails."""
        tree_id = git.tree_id(self._clone.top, commit) or commit
        with self._lock:
            if tree_id not in self._failed and tree_id not in self._passed():
                failure = self._run(commit, cancel)
                if failure:
                    self._failed[tree_id] = failure
                else:
                    self._note_pass(tree_id)
            return self._failed.get(tree_id)

    def _passed(self) -> list[str]:
        return (files.read_text(self._passed_path) or "").split()

    def _note_pass(self, tree_id: str) -> None:
        files.write_atomic(self._passed_path, "\n".join([*self._passed()[-_REMEMBERED:], tree_id]))

    def _run(self, commit: str, cancel: threading.Event) -> CommandRun | None:
        with self._checkout(commit, cancel) as (tree, commands):
            commands.set_up(tree)
            for declared in distinct(self._clone.config.testing.commands):
                failure = commands.first_failure(tree, [declared], keep_receipt=False)
                if failure and not _has_no_test_yet(failure):
                    return failure
        return None

    @contextlib.contextmanager
    def _checkout(
        self, commit: str, cancel: threading.Event
    ) -> Iterator[tuple[Worktree, Commands]]:
        clone = self._clone
        if cancel.is_set():
            raise PauseError("The run ended.")
        with contextlib.ExitStack() as stack:
            stack.enter_context(holding(clone.checkout, JOINT_KEY, wait=-1))
            tree = stack.enter_context(fresh_worktree(clone, JOINT_KEY, commit))
            variables = {"HARNESS_PORT": str(stack.enter_context(own_port()))}
            yield tree, Commands(clone, JOINT_KEY, self._limits.token, cancel, variables)


def health_errors(tree: Worktree) -> list[Condition]:
    """Those of a plain `harness verify`, under the config that the worktree itself holds."""
    health = examine(Repo(tree.repo.root, tree.repo.config_path))
    return [each for each in health.alerts if each.severity == "error"]


def _has_no_test_yet(run: CommandRun) -> bool:
    """As in a new project, which is no fault of its base."""
    return run.reason == "no_tests" or (run.reason == "failed" and found_no_test(run, run.printed))
