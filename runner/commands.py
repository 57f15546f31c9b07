"""Running the setup and the tests in a worktree: their environment, their port and their log."""

import contextlib
import socket
import threading
from collections.abc import Iterator, Sequence

from runner.clone import Clone, short_hash
from runner.leftovers import MARK, end_marked
from runner.logs import Logs
from runner.results import PauseError
from runner.worktrees import Worktree
from testing.running import CommandRun
from testing.toolchain import start_problem
from workflow.gates.run_tests import run_declared
from workspace import git, processes, text
from workspace.config.load import CONFIG_NAME
from workspace.config.testing import DeclaredCommand
from workspace.errors import HarnessError

_ports_in_use: set[int] = set()
_ports_lock = threading.Lock()


@contextlib.contextmanager
def own_port() -> Iterator[int]:
    """One that is free now, and that no other job of this run has."""
    with _ports_lock:
        port = 0
        while not port or port in _ports_in_use:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", 0))
                port = probe.getsockname()[1]
        _ports_in_use.add(port)
    try:
        yield port
    finally:
        _ports_in_use.discard(port)


class Commands:
    """Of one job. Whatever a command leaves running is ended with it."""

    def __init__(
        self,
        clone: Clone,
        key: str,
        run_token: str,
        cancel: threading.Event,
        variables: dict[str, str],
    ) -> None:
        self._clone, self._variables, self.cancel = clone, variables, cancel
        self.logs = Logs(clone.repo, key)
        self._mark = short_hash(clone.worktrees_folder / key)
        self._run_token = run_token

    def env(self, tree: Worktree) -> dict[str, str | None]:
        """For every child. None of them may be pointed at the person's checkout."""
        pointers = (f"{a}_{b}" for a in ("HARNESS", "harness") for b in ("REPO_PATH", "CONFIG"))
        env: dict[str, str | None] = dict.fromkeys([*pointers, "PWD"])
        if tree.repo.config_path != tree.repo.root / CONFIG_NAME:
            env["HARNESS_CONFIG"] = str(tree.repo.config_path)
        return {**env, **self._variables, MARK: f"{self._mark}-{self._run_token}"}

    def end_leftovers(self) -> None:
        end_marked(self._mark)

    def check(self) -> None:
        """What a command that was ended has left means nothing."""
        if self.cancel.is_set():
            raise PauseError("The run ended.")

    @contextlib.contextmanager
    def _logging(self, name: str) -> Iterator[processes.OnOutput]:
        with open(self.logs.new_log(f"{name}.log"), "wb", buffering=0) as file:

            def write(_stream: processes.Stream, chunk: bytes) -> None:
                if not file.closed:
                    file.write(chunk)

            try:
                yield write
            finally:
                self.end_leftovers()

    def set_up(self, tree: Worktree) -> None:
        """Give a new worktree what its tests need. Raises `HarnessError` where they cannot run."""
        if tree.is_set_up:
            return
        tree.fill()
        config = self._clone.config
        if config.runner.setup_command:
            self._run_setup(tree, config.runner.setup_command)
        for declared in config.testing.required(()):
            problem = start_problem(tree.repo.root, declared)
            if problem:
                raise HarnessError(
                    f"{problem} A new worktree has only the committed files: "
                    "runner.setupCommand can install the rest."
                )
        tree.is_set_up = True

    def _run_setup(self, tree: Worktree, command: str) -> None:
        seconds, before = self._clone.config.command_timeout_seconds, git.ignored_below(tree.top)
        with self._logging("setup") as log:
            outcome = processes.run_command(
                command, tree.repo.root, seconds, self.cancel, env=self.env(tree), on_output=log
            )
        tree.note_generated(tracked_too=True)
        tree.notes.ignored += [path for path in git.ignored_below(tree.top) if path not in before]
        self.check()
        if outcome.exit_code:
            how = "ran out of time" if outcome.timed_out else f"exited with {outcome.exit_code}"
            said = text.one_line((outcome.stderr or outcome.stdout)[-300:])
            raise HarnessError(
                f"runner.setupCommand {how}. Make it pass in a fresh clone. {said}".strip()
            )

    def first_failure(
        self, tree: Worktree, commands: Sequence[DeclaredCommand], *, keep_receipt: bool = True
    ) -> CommandRun | None:
        with self._logging("tests") as log:
            for declared in commands:
                run = run_declared(
                    tree.repo,
                    self._clone.config,
                    declared,
                    keep_receipt=keep_receipt,
                    env=self.env(tree),
                    on_output=log,
                    cancel=self.cancel,
                )
                self.check()
                if not run.passed:
                    return run
        return None


def what_failed(run: CommandRun) -> str:
    """The command's verdict, with the tests that its report names."""
    report = run.shown
    names = [each.label for each in report.failed] + [each.file for each in report.unloaded]
    named = f" Failed: {text.listed(dict.fromkeys(names), 3)}." if names else ""
    return text.one_line(run.summary + named, 700)
