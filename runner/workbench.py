"""All that the work on one feature does to the world: start an agent, run a command, commit."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn

from runner import history, prompts
from runner.history import History, Step, Trailers
from runner.leftovers import MARK, end_marked
from runner.limits import Limits, PauseError
from runner.plan import Item, RunPlan
from runner.records import Records
from runner.results import FeatureRun, Role, Stop
from runner.session import Ended, Session
from runner.setting import OwnCommand, key_of, short_hash
from runner.state import Failure, Left, State
from runner.worktree import Worktree
from testing.toolchain import project_variables
from workflow.backlog.paths import Places
from workflow.gates.spec import spec_folder
from workspace import processes, text
from workspace.config.load import CONFIG_NAME
from workspace.headless import Reply

Watch = Callable[[FeatureRun], None]  # Called from the jobs' threads.

_WRITERS: dict[Role, str] = {"spec": "spec's author", "implement": "agent", "review": "reviewer"}


class Taken(NamedTuple):
    """An agent's work, staged, with the state as it was before."""

    left: Left
    changed: bool  # anything but the workflow's files


class Turn(NamedTuple):
    taken: Taken
    said: str  # its last message
    failure: Failure | None  # it ran out of time or crashed


class Workbench:
    def __init__(self, plan: RunPlan, item: Item, limits: Limits, watch: Watch, path: str) -> None:
        self.setting, self.remote, self.limits = plan.setting, plan.remote, limits
        self.item, self.run, self.name = item, item.run, text.one_line(item.feature["name"], 150)
        self.tree = Worktree(self.setting, item.feature, item.branch)
        self.state = State(self.tree, item.feature)
        self.records = Records(self.setting.repo, key_of(item.feature))
        self.claimed = False  # on the remote
        self._watch, self._first_on_path = watch, path
        self._mark = short_hash(self.tree.top)

    def show(self, stage: str | None) -> None:
        self.run.stage = stage
        if self.records.folder.is_dir():
            self.run.logs = self.setting.repo.display(self.records.folder)
        self.records.save(self.run)
        self._watch(self.run)

    @property
    def history(self) -> History:
        return history.read_history(self.tree.top, self.setting.base, "HEAD")

    @property
    def fork(self) -> str:
        return self.tree.git("merge-base", self.setting.base, "HEAD").strip()

    @property
    def env(self) -> dict[str, str | None]:
        """For every child. None of them may be pointed at the user's checkout."""
        repo = self.tree.repo
        pointers = (f"{a}_{b}" for a in ("HARNESS", "harness") for b in ("REPO_PATH", "CONFIG"))
        env: dict[str, str | None] = dict.fromkeys(pointers)
        if repo.config_path != repo.root / CONFIG_NAME:
            env["HARNESS_CONFIG"] = str(repo.config_path)
        return env | {MARK: f"{self._mark}-{self.limits.token}", "PWD": None}

    def end_leftovers(self) -> None:
        end_marked(self._mark)

    @contextlib.contextmanager
    def logging(self, name: str) -> Iterator[processes.OnOutput]:
        with open(self.records.new_log(f"{name}.log"), "wb", buffering=0) as file:

            def write(_stream: processes.Stream, chunk: bytes) -> None:
                if not file.closed:
                    file.write(chunk)

            try:
                yield write
            finally:
                self.end_leftovers()

    def commit(self, subject: str, step: Step, trailers: Trailers = (), body: str = "") -> None:
        """With `--push`, each commit renews the claim, or ends it."""
        lease = self.remote.lease() if self.remote and step not in ("pause", "end") else ()
        self.tree.commit(history.message(subject, step, [*trailers, *lease], body))
        self.tree.forget_agent()
        if self.remote and self.claimed:
            self.claimed = False
            self.remote.push(self.tree.head, self.item.branch)
            self.claimed = bool(lease)

    def ask(self, role: Role, stage: str, failure: str = "") -> Turn:
        """Start a fresh agent, and take its work in. Raises `PauseError`, with that work kept."""
        self.limits.check_before_agent()
        self.show(stage)
        journal = self.tree.journal
        resumed = role != "review" and self.history.step in ("unfinished", "retry")
        resumed = resumed and any(map(self.state.is_work, self.tree.staged_since(self.fork)))
        facts = {"base": self.fork, "failure": failure}
        prompt = prompts.prompt(self.tree.repo, self.state.feature, role, resumed=resumed, **facts)
        reply = Reply()
        with self.limits.share(reply) as share:
            journal.role, journal.checkpoint, journal.finished = role, self.tree.head, False
            self.tree.save()
            ended = self._start(role, prompt, reply, share)
        if ended.well:
            journal.finished = True
            self.tree.save()
        taken = self.take_in()
        outcome, failed = ended.outcome, None
        if reply.out_of_budget:
            self.pause(taken, str(self.limits.out_of_money()))
        if outcome.cancelled:
            self.pause(taken, self.limits.stop.message if self.limits.stop else "It was ended.")
        if outcome.timed_out and not reply.error:
            minutes = self.setting.config.runner.attempt_minutes
            cause = f"The agent was ended after {minutes:g} min (runner.attemptMinutes)."
            failed = Failure("execute", cause, progress=taken.changed)
        elif reply.error or not (ended.well or taken.changed or taken.left.blocked):
            cause = ended.cause or "it printed nothing"
            agent = self.setting.client or "runner.command"
            how = "" if outcome.timed_out else f" (exit code {outcome.exit_code})"
            self.limits.end(Stop("client", f"{agent} cannot work{how}: {cause}"))
            self.pause(taken, f"{agent} cannot work{how}: {cause}")
        elif not ended.well:
            failed = Failure("execute", f"The agent exited with {outcome.exit_code}.", ended.cause)
        plain = isinstance(self.setting.agent, OwnCommand)
        return Turn(taken, (outcome.stdout if plain else reply.text).strip(), failed)

    def _start(self, role: Role, prompt: str, reply: Reply, share: float | None) -> Ended:
        root, feature = self.tree.repo.root, self.item.feature
        words = [w for each in self.setting.config.testing.commands for w in each.command.split()]
        project = project_variables(root, words=words)
        path = project.get("PATH") or os.pathsep.join(os.get_exec_path())
        env = self.env | {
            **project,
            "PATH": os.pathsep.join([self._first_on_path, path]),
            "PWD": str(root),
            "HARNESS_FEATURE": feature["name"],
            "HARNESS_ROLE": role,
            "HARNESS_ATTEMPT": str(self.run.attempts + (role != "review")),
        }
        started = time.monotonic()
        try:
            return Session(self.setting.agent, reply, self.limits).run(
                self.setting.launch(feature, share),
                prompt,
                folder=root,
                env=env,
                seconds=60 * self.setting.config.runner.attempt_minutes,
                log=self.records.new_log(f"{role}.log"),
                usage_file=self.setting.usage_file(feature),
            )
        except processes.StartError as error:
            self.tree.forget_agent()
            self.limits.end(Stop("client", str(error)))
            raise PauseError(str(error)) from error
        finally:
            self.end_leftovers()
            self._add_up(reply, time.monotonic() - started)

    def _add_up(self, reply: Reply, seconds: float) -> None:
        run = self.run
        run.agent_seconds = round(run.agent_seconds + seconds, 3)
        if reply.input_tokens is not None:
            run.input_tokens = (run.input_tokens or 0) + reply.input_tokens
            run.output_tokens = (run.output_tokens or 0) + (reply.output_tokens or 0)
        if reply.cost is not None:
            run.cost_usd = round((run.cost_usd or 0) + reply.cost, 6)

    def take_in(self) -> Taken:
        """Stage what the journal's agent did, less what was not its to change."""
        tree, role, checkpoint = self.tree, self.tree.journal.role, self.tree.journal.checkpoint
        assert role
        tree.return_to_branch(checkpoint)
        left = self.state.take_back(checkpoint)
        changed = tree.staged_since(checkpoint)
        places, feature = Places(tree.repo), self.state.feature
        spec = f"{tree.path(tree.repo.root / spec_folder(places, feature))}/"
        review = tree.path(places.progress_file("review", feature["name"]))
        work = [path for path in changed if self.state.is_work(path) or path.startswith(spec)]
        if role == "implement":
            tree.restore(checkpoint, {review} & {*changed})  # Nobody approves their own work.
        elif strayed := [path for path in work if role == "review" or not path.startswith(spec)]:
            patch = self.records.new_log(f"{role}-undone.patch")
            patch.write_bytes(os.fsencode(tree.git("diff", "--cached", "--binary", checkpoint)))
            tree.restore(checkpoint, strayed)
            if edits := [path for path in strayed if path not in tree.journal.litter]:
                said = f"The {_WRITERS[role]} changed {text.listed(edits, 3)}, which was undone."
                left.findings.append(said)
        return Taken(left, bool(work) or (role == "review" and review in changed))

    def keep_unfinished(self, taken: Taken) -> None:
        """An unfinished review counts for nothing, so the tests and the review come again."""
        tree = self.tree
        if tree.staged_since(tree.journal.checkpoint) or taken.left.findings:
            step: Step = "attempt" if tree.journal.role == "review" else "unfinished"
            self.commit(f"Keep unfinished work on {self.name}", step, as_trailers(taken.left))
        else:
            tree.forget_agent()

    def pause(self, taken: Taken, reason: str) -> NoReturn:
        self.keep_unfinished(taken)
        raise PauseError(reason)


def as_trailers(left: Left) -> list[tuple[str, object]]:
    return [("Finding", each) for each in left.findings]
