"""The run's loop: observe, take each feature's next step, and observe again until all rest.

Then the `done` branches are tried together. A clash stacks one on another, and the loop goes on.
"""

import contextlib
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TYPE_CHECKING

from runner.actions.answer import record_asked
from runner.actions.attempt import attempt, recover
from runner.actions.catch_up import catch_up
from runner.actions.judge import judge
from runner.branches import MovedError
from runner.commands import own_port
from runner.context import RunContext
from runner.items import WorkItem
from runner.job import PARENTS_CLASH, Job, Watch
from runner.joint_tests import JointTests
from runner.leftovers import watched
from runner.locks import holding
from runner.merge_order import Clash, find_clash
from runner.next_step import BranchRecord, Step, next_step
from runner.observe import TAKEN, BranchRecords, with_their_parents
from runner.remote import RemoteError
from runner.reports import describe, done_in_order, note_stop, report_of
from runner.results import Conclusion, FeatureRun, PauseError, RunReport, Stop
from runner.worktrees import remove_abandoned
from workspace import error_log, processes
from workspace.errors import HarnessError, describe_os_error

if TYPE_CHECKING:
    from runner.site.pull_requests import PullRequests

_POLL_SECONDS = 0.1
_CATCHES_UP = "The work is on its branches, and the next `harness run --pr` catches up."
_RACES = 5  # with people who push to one branch, before the run leaves it to them
_NOT_TOGETHER = "It has not been tested together with the other branches."


def take_step(job: Job, seen: BranchRecord, step: Step) -> None:
    match step.action:
        case "recover":
            recover(job, seen)
        case "join":
            job.branch(seen).join()
        case "catch_up":
            catch_up(job, seen, may_pay=step.may_pay)
        case "attempt":
            attempt(job, seen)
        case "judge":
            judge(job, seen)
        case "stack":
            words = f"Stack {job.item.name} on {seen.clashes_with}"
            job.branch(seen).note(words, "stack", [("After", seen.clashes_with)])
        case "push":
            assert seen.tip
            job.branch(seen).publish(seen.tip, is_paid_for=True)


class Controller:
    def __init__(self, context: RunContext, watch: Watch) -> None:
        self._context, self._watch = context, watch
        self._clone, self._limits, self._observer = context.clone, context.limits, context.observer
        self._joint_tests = JointTests(self._clone, self._limits)
        self._runs: dict[str, FeatureRun] = {}
        self._clashes: dict[str, str] = {}  # a branch, and the one that it is to be stacked on
        self._is_machine_checked = False

    def run(self) -> RunReport:
        """`limits.end` stops it from outside. All work is committed when this returns."""
        context = self._context
        items = with_their_parents(self._observer.observe(), context.chosen)
        self._runs = {e.branch: FeatureRun(e.feature["id"], e.feature["name"]) for e in items}
        pulls = context.pull_requests
        for item in (each for each in items if self._observer.asked.get(each.branch)):
            self._check_machine(item)
            record_asked(self._observer, item)
        with watched(self._limits.token), ThreadPoolExecutor(context.options.jobs) as pool:
            self._bring_to_rest(pool, items)
            while self._settle_a_clash(items):
                self._bring_to_rest(pool, items)
        remove_abandoned(self._clone)
        report = report_of(self._clone, self._observer.observe(), context.chosen, self._runs)
        stop = self._limits.stop or self._limits.no_more_agents
        if pulls:
            stop = self._publish(pulls, items, stop)
        note_stop(self._clone, stop)
        return report._replace(stop=stop, seconds=round(self._limits.seconds, 3))

    def _publish(
        self, pulls: "PullRequests", items: list[WorkItem], stop: Stop | None
    ) -> Stop | None:
        """Also after a limit has ended the run. Returns why it ended early, if it did."""
        problems = [] if self._limits.interrupted.is_set() else pulls.publish(items)
        for item in items:
            pulls.note_on(item, self._runs[item.branch])
        if self._limits.interrupted.is_set():
            return self._limits.stop
        if not problems or (stop and stop.is_breakdown):
            return stop
        more = f" So it went with {len(problems) - 1} more." * (len(problems) > 1)
        return Stop("site", f"{problems[0]}{more} {_CATCHES_UP}")

    def _bring_to_rest(self, pool: ThreadPoolExecutor, items: list[WorkItem]) -> None:
        running: dict[Future[None], WorkItem] = {}
        jobs = self._context.options.jobs
        while True:
            now = self._observer.observe()
            idle = (item for item in items if item not in running.values())
            due = [item for item in idle if next_step(self._record(now, item)).action]
            if due:
                self._check_machine(due[0])
            for item in due[: jobs - len(running)]:
                running[pool.submit(self._work_on, item)] = item
            self._limits.seats = max(1, len(running))
            if not running:
                return
            finished: set[Future[None]] = set()
            while not finished:
                finished = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
                self._limits.watch_the_clock()
            for future in finished:
                del running[future]
                future.result()

    def _record(self, now: BranchRecords, item: WorkItem) -> BranchRecord:
        return replace(now.of(item), clashes_with=self._clashes.get(item.branch))

    def _work_on(self, item: WorkItem) -> None:
        run, started = self._runs[item.branch], time.monotonic()
        with holding(self._clone.checkout, item.key) as held, own_port() as port:
            if not held:
                self._observer.set_aside[item.branch] = TAKEN
                return
            job = Job(
                self._context,
                item,
                run,
                port=port,
                joint_tests=self._joint_tests,
                watch=self._watch,
            )
            hindrance = self._take_steps(job)
            with contextlib.suppress(HarnessError, OSError, PauseError, MovedError):
                _let_go(job)
            with contextlib.suppress(HarnessError, OSError):
                _leave_worktree(job)
            if hindrance:
                self._observer.set_aside[item.branch] = hindrance
            if run.stage:
                run.seconds = round(run.seconds + time.monotonic() - started, 3)
                describe(self._clone, job.observe(), run)
                job.show(None)

    def _take_steps(self, job: Job) -> Conclusion | None:
        """Until the feature rests. Returns why it cannot get there in this run."""
        races = 0
        while races < _RACES:
            step = Step(None, TAKEN)
            try:
                seen = replace(job.observe(), clashes_with=self._clashes.pop(job.item.branch, None))
                step = next_step(seen)
                if step.action is None:
                    return None
                if step.action not in ("stack", "push"):
                    self._limits.check()
                take_step(job, seen, step)
            except MovedError:
                races += 1
            except Exception as error:
                return self._hindrance(job, step, error)
        return Conclusion("waiting", f"The remote's {job.item.branch} keeps moving.")

    def _hindrance(self, job: Job, step: Step, error: Exception) -> Conclusion:
        """One feature's trouble is not the night's end."""
        if isinstance(error, RemoteError):
            self._limits.end(Stop("remote", str(error)))
        stop = self._limits.stop  # Ctrl+C also reaches the git that a gate may be reading from.
        if stop or isinstance(error, PauseError):
            if step.conclusion.result in ("blocked", "needs_review", "awaiting_approval"):
                return step.conclusion
            return Conclusion("waiting", stop.message if stop else str(error))
        if isinstance(error, OSError):
            return Conclusion("blocked", describe_os_error(error))
        if isinstance(error, HarnessError):
            return Conclusion("blocked", str(error))
        return Conclusion("blocked", error_log.record(error, f"working on {job.item.name}"))

    def _settle_a_clash(self, items: list[WorkItem]) -> bool:
        """Whether there was one. Only a person's Ctrl+C keeps the branches from being tried."""
        now, set_aside = self._observer.observe(), self._observer.set_aside
        order = done_in_order([now.of(item) for item in items])
        try:
            clash = find_clash(self._clone, self._joint_tests, self._limits.interrupted, order)
        except (PauseError, HarnessError) as error:
            said = _NOT_TOGETHER if isinstance(error, PauseError) else f"{_NOT_TOGETHER} {error}"
            set_aside |= {each.item.branch: Conclusion("waiting", said) for each in order[1:]}
            return False
        if clash is None:
            return False
        self._mend(clash)
        for branch in [branch for branch, why in set_aside.items() if why.reason == PARENTS_CLASH]:
            del set_aside[branch]
        return True

    def _mend(self, clash: Clash) -> None:
        later, earlier = clash.later, clash.earlier
        branch = later.item.branch
        if earlier is None and later.tip and later.tip not in self._observer.doubted:
            self._observer.doubted.add(later.tip)
        elif earlier is None or earlier.item.branch in later.history.stacked_on:
            said = (
                "Its tests passed when it was judged, and fail on a fresh checkout now. See "
                ".harness/logs/runs/together/. They may be flaky, or need files that git ignores."
            )
            self._observer.set_aside[branch] = Conclusion("needs_review", said)
        elif later.held:
            said = f"It does not go with {earlier.item.branch}. {later.held}"
            self._observer.set_aside[branch] = Conclusion("waiting", said)
        else:
            self._clashes[branch] = earlier.item.branch

    def _check_machine(self, item: WorkItem) -> None:
        """Before any branch is made. `--plan` does without, so it also works where no client is."""
        if self._is_machine_checked:
            return
        context, root = self._context, self._clone.repo.root
        self._clone.require_committer()
        for agent in {context.agent, context.reviewer}:
            program = context.launch(agent, item.key, None).words[0]
            if agent.client and not processes.locate(program, root, processes.environment()):
                raise HarnessError(f"Cannot start `{program}`. {processes.start_advice(program)}")
        if context.pull_requests:
            context.pull_requests.require_rights()
        self._is_machine_checked = True


def _let_go(job: Job) -> None:
    """Put a draft that got no verdict onto the branch, and end the claim."""
    seen, remote = job.observe(), job.context.remote
    if seen.interrupted or seen.parted or not seen.tip:
        return
    if seen.draft:
        job.branch(seen).publish(seen.draft, is_paid_for=True)
    elif remote and remote.is_ours(seen.history):
        job.branch(seen).note(f"Let go of {job.item.name}", "pause")


def _leave_worktree(job: Job) -> None:
    if job.tree.exists:
        verdict = job.observe().verdict
        if not (verdict and verdict.result == "done"):
            job.tree.keep_copies(job.tree.new_ignored())
        job.tree.remove_if_saved()
