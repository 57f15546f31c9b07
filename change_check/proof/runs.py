"""The proof's test runs: in scratch copies, side by side where that pays, and within a budget."""

import queue
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, NamedTuple

import psutil

from change_check.copies import Copies
from change_check.proof.causes import cause_in_output
from change_check.proof.own_tests import OwnTests
from change_check.proof.rule import TrialFailure
from change_check.scratch import Mix, Scratch
from testing.running import CommandRun
from testing.selection import Selection

Selections = Mapping[str, Selection]  # by a command's key; a command that is left out does not run

_MAX_COPIES = 8
_WORTH_SHARING_SECONDS = 5.0
# A run that takes this many times as long as it should, and these seconds more, hangs.
_HANG_FACTOR, _HANG_MARGIN = 3, 5.0


class Trial(NamedTuple):
    ended: Literal["ran", "did_not_load", "not_run"]
    failures: tuple[TrialFailure, ...] = ()
    ran: int | None = None  # how many tests, where the runner says
    printed: str = ""

    @property
    def passed(self) -> bool:
        return self.ended == "ran" and not self.failures


class ProofRuns:
    def __init__(
        self,
        copies: Copies,
        whole_runs: Sequence[CommandRun],
        own: OwnTests,
        budget: float,
        unlinted: Mapping[str, str],
    ) -> None:
        """`whole_runs` are those of the testing commands on the change, which passed.

        `unlinted` are texts that take the place of package manifests in every run.
        """
        self._unlinted = unlinted
        self._copies, self._whole_runs, self._own = copies, whole_runs, own
        self._deadline = time.monotonic() + budget
        self._scratches: list[Scratch] = []
        self.count = 0
        self.everything: Selections = {run.declared.key: Selection() for run in whole_runs}
        self.whole_seconds = sum(run.seconds for run in whole_runs)
        self.own_seconds = 0.0  # of a run of the change's own tests; known after `warm_up`
        self.kept_back = 0.0  # of the budget, for a last control

    @property
    def seconds_left(self) -> float:
        if self._copies.stop.is_set():
            return 0
        return self._deadline - self.kept_back - time.monotonic()

    @property
    def width(self) -> int:
        return len(self._scratches)

    def warm_up(self, selections: Selections) -> Trial:
        """The change itself, in the first copy. This shows how long a run should take."""
        self._scratches = [self._copies.first]
        started = time.monotonic()
        trial = self._run(self._scratches[0], Mix(), selections, False, self.seconds_left)
        self.own_seconds = time.monotonic() - started
        return trial

    def run(self, mix: Mix, selections: Selections, first_failure: bool = False) -> Trial:
        return self.run_each([mix], selections, first_failure)[0]

    def run_each(
        self, mixes: Sequence[Mix], selections: Selections, first_failure: bool = False
    ) -> list[Trial]:
        usual = max(self.own_seconds, self.whole_seconds if selections is self.everything else 0)
        bound = _HANG_FACTOR * usual + _HANG_MARGIN
        if len(mixes) == 1:  # In this thread, where Ctrl+C ends the run at once.
            return [self._run(self._scratches[0], mixes[0], selections, first_failure, bound)]
        free: queue.SimpleQueue[Scratch] = queue.SimpleQueue()
        for scratch in self._scratches:
            free.put(scratch)

        def run(mix: Mix) -> Trial:
            scratch = free.get()
            try:
                return self._run(scratch, mix, selections, first_failure, bound)
            finally:
                free.put(scratch)

        with ThreadPoolExecutor(self.width) as pool:
            try:
                return list(pool.map(run, mixes))
            except BaseException:
                self._copies.stop.set()
                raise

    def use_the_cores(self, runs_to_come: int, selections: Selections) -> None:
        """Add copies where they save more time than they cost."""
        wanted = min(_cores(), _MAX_COPIES, runs_to_come // 2)
        if wanted < 2 or not self._pays(wanted, runs_to_come):
            return
        self._scratches += [self._copies.another() for _ in range(wanted - 1)]
        # Tests that share a port or a database fail side by side, which would pass for a catch.
        if not all(trial.passed for trial in self.run_each([Mix()] * wanted, selections)):
            del self._scratches[1:]

    def _pays(self, copies: int, runs_to_come: int) -> bool:
        cost = (copies - 1) * self._copies.seconds_to_copy + self.own_seconds
        work = min(runs_to_come * self.own_seconds, self.seconds_left)
        return work > max(4 * cost, _WORTH_SHARING_SECONDS)

    def _run(
        self, scratch: Scratch, mix: Mix, selections: Selections, first_failure: bool, bound: float
    ) -> Trial:
        if self.seconds_left <= 0:
            return Trial("not_run")
        self.count += 1
        unlinted = {p: text for p, text in self._unlinted.items() if p not in mix.from_base}
        scratch.show(mix._replace(written={**unlinted, **mix.written}))
        ends = time.monotonic() + bound
        trials = []
        for whole in self._needed(selections):
            only = selections.get(whole.declared.key, Selection())
            left, to_bound = self.seconds_left, ends - time.monotonic()
            only = only._replace(first_failure=first_failure)
            run = self._copies.run(scratch, whole.declared, max(min(left, to_bound), 0), only)
            trials.append(self._read(run, whole, may_hang=to_bound < left))
            if trials[-1].ended != "ran" or (first_failure and trials[-1].failures):
                break
        counts = [trial.ran for trial in trials if trial.ran is not None]
        failures = tuple(failure for trial in trials for failure in trial.failures)
        printed = next((trial.printed for trial in trials if not trial.passed), "")
        return Trial(trials[-1].ended, failures, sum(counts) if counts else None, printed)

    def _needed(self, selections: Selections) -> list[CommandRun]:
        """The selected commands, and a build that comes before one of them."""
        runs = self._whole_runs
        last = max(i for i, run in enumerate(runs) if run.declared.key in selections)
        return [
            run
            for run in runs[: last + 1]
            if run.declared.key in selections or run.declared.name == "build"
        ]

    def _read(self, run: CommandRun, whole: CommandRun, may_hang: bool) -> Trial:
        ran = run.report.ran if run.report else None
        if run.passed:
            return Trial("ran", (), ran)
        if run.reason == "timed_out" and may_hang:
            return Trial("ran", (self._own.nameless("hang"),), ran)
        if run.reason in ("did_not_load", "no_tests") or self._failed_in_no_test(run, whole):
            return Trial("did_not_load", (), ran, run.printed)
        if run.reason == "failed":
            return Trial("ran", tuple(self._own.failures(run)), ran, run.printed)
        return Trial("not_run", printed="" if run.reason == "timed_out" else run.message)

    def _failed_in_no_test(self, run: CommandRun, whole: CommandRun) -> bool:
        """A build, a linter or a coverage threshold objects to a fault whatever the tests check."""
        if run.reason != "failed":
            return False
        if run.declared.name == "build" and len(self._whole_runs) > 1:
            return True
        if run.report is None:
            # A runner that only counts its tests prints no count when one of them crashes it.
            crashed = cause_in_output(run.printed) != "unknown"
            return whole.report is not None and bool(whole.report.tests or not crashed)
        return not (run.report.failed or run.report.unnamed or run.report.gaps)


def _cores() -> int:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # macOS has none.
        return len(process.cpu_affinity())
    return psutil.cpu_count() or 1
