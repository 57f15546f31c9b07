"""Which runs the proof makes, and in which order: first what can block, then the rest.

The change's own tests are few, so they meet each fault first. What they miss goes before all the
tests, one fault of each function in one run: if that passes, every one of them is unnoticed.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby

from change_check.parts import Parts, ruined
from change_check.proof.own_tests import OwnTests
from change_check.proof.rule import TrialFailure, Tried, catches, function_outcome, notices
from change_check.proof.runs import ProofRuns, Selections, Trial
from change_check.scratch import Mix
from testing.faults import Fault
from testing.languages import language_of
from testing.running import CommandRun
from testing.selection import Selection

_MAX_SUSPECTS = 20


class Search:
    def __init__(
        self,
        runs: ProofRuns,
        parts: Parts,
        own: OwnTests,
        whole_runs: Sequence[CommandRun],
        faults: Sequence[Fault],
        sources: dict[str, str],
    ) -> None:
        """`faults` come best first within each function, and `sources` are their files' texts."""
        self._runs, self._parts, self._own, self._whole_runs = runs, parts, own, whole_runs
        self._sources = sources
        self._focus: Selections = own.selections(whole_runs) or runs.everything
        self._focus_count: int | None = None
        self._unsound: set[str | None] = set()  # tests that are flaky, or fail in any copy
        self._sound: set[str | None] = set()
        self._without: tuple[TrialFailure, ...] | None = None
        self._tried = {fault: Tried(fault) for fault in faults}
        self.trouble: str | None = None  # why nothing can be learned from a copy
        self.trouble_detail: str | None = None

    @property
    def without(self) -> tuple[TrialFailure, ...] | None:
        """What failed without the change. None where that was not tried."""
        return self._without and self._trusted(self._without)

    @property
    def tried(self) -> list[Tried]:
        """A fault that only a flaky test seemed to notice counts as not tried."""
        tried = []
        for each in self._tried.values():
            trusted = self._trusted(each.failures)
            misled = trusted != each.failures and not any(map(notices, trusted))
            tried.append(Tried(each.fault, trusted, "not_valid" if misled else each.reach))
        return tried

    @property
    def flaky(self) -> list[str]:
        return sorted(filter(None, self._unsound))

    def try_without_the_change(self) -> None:
        if not self._warm_up():
            return
        mix = self._parts.with_base_code()
        trial = self._confirmed(mix, self._runs.run(mix, self._focus))
        failures = self._failures_without(trial)
        if trial.ended != "not_run" and not failures and self._is_narrow:
            trial = self._with_all_tests(mix)
            failures = self._failures_without(trial)
        if trial.ended != "not_run":
            self._without = failures
        if self._without == () and self._parts.changes_tests:
            self._check_that_the_code_is_loaded()

    def try_faults(self, requirements: Collection[str]) -> None:
        """`requirements` are the keys of those that a new test may prove."""
        if self.trouble or self._without is None:
            return
        self._runs.kept_back = 1.5 * self._runs.own_seconds
        self._runs.use_the_cores(len(self._tried), self._focus)

        def is_open() -> bool:
            found = catches(self.without or (), self.tried)
            proved = {key for each in found for key in each.failure.cited_by}
            return bool(self.without and not found) or not proved.issuperset(requirements)

        self._with_own_tests(self._next("not_yet", self._lacks_a_catch), is_open)
        while is_open() and self._with_own_tests(self._waiting()[: self._runs.width], is_open):
            pass
        for wanted in (self._lacks_a_catch, lambda _: True):
            while self._round(wanted, is_open):
                pass
        self._runs.kept_back = 0
        self._check_that_the_tests_still_pass()

    # The controls

    def _warm_up(self) -> bool:
        trial = self._runs.warm_up(self._focus)
        if trial.ended != "not_run" and not trial.passed and self._is_narrow:
            self._focus = self._runs.everything  # Some tests pass only among the others.
            trial = self._runs.warm_up(self._focus)
        named = all(failure.reported for failure in trial.failures)
        if trial.ended != "ran" or not named or any(f.is_new for f in trial.failures):
            if trial.ended != "not_run" or trial.printed:
                self.trouble = "the tests fail in a copy of the repo, even with the change"
                self.trouble_detail = trial.printed
            return False
        self._unsound |= {failure.test for failure in trial.failures}
        self._focus_count = trial.ran
        counts = [run.report.ran for run in self._whole_runs if run.report]
        all_selected = self._focus.keys() == self._runs.everything.keys()
        if all_selected and (trial.ran or 0) >= sum(counts):
            self._focus = self._runs.everything
        return True

    def _confirmed(self, mix: Mix, trial: Trial) -> Trial:
        """A flaky test is unlikely to fail twice. What decides a verdict is run again."""
        affordable = self._runs.seconds_left > 4 * self._runs.own_seconds
        by_name = [f for f in trial.failures if notices(f) and f.cause != "hang"]
        if not (affordable and by_name):
            return trial
        again = self._runs.run(mix, self._focus)
        if again.ended == "ran":
            self._unsound |= {f.test for f in by_name} - {f.test for f in again.failures}
        return trial

    def _check_that_the_code_is_loaded(self) -> None:
        """Tests that import the code from another checkout pass whatever the copy holds."""
        code = [path for path in self._sources if self._sources[path]]
        if code and self._runs.run(ruined(Mix(), code), self._runs.everything, True).passed:
            self.trouble = (
                "no test loads the changed code, unless from outside the copy that harness made"
            )

    def _check_that_the_tests_still_pass(self) -> None:
        """A test that a fault has left broken would seem to notice every later one."""
        if any(each.failures for each in self._tried.values()):
            self._unsound |= {f.test for f in self._runs.run(Mix(), self._focus).failures}

    def _trusted(self, failures: Iterable[TrialFailure]) -> tuple[TrialFailure, ...]:
        return tuple(each for each in failures if each.test not in self._unsound)

    # Without the change

    def _failures_without(self, trial: Trial) -> tuple[TrialFailure, ...]:
        """Tests that did not load, or vanished with the file that held them, lack a name."""
        failures = self._trusted(trial.failures)
        fewer = (trial.ran or 0) < (self._focus_count or 0)
        vanished = any(edit.before is None for edit in self._parts.inline)
        if not failures and (trial.ended == "did_not_load" or fewer or vanished):
            return (TrialFailure(None, "missing_name"),)
        return failures

    # Faults

    @property
    def _is_narrow(self) -> bool:
        return self._focus is not self._runs.everything

    def _waiting(self) -> list[Fault]:
        return [fault for fault, each in self._tried.items() if each.reach == "not_yet"]

    def _lacks_a_catch(self, faults: Sequence[Tried]) -> bool:
        return bool(faults[0].fault.function) and function_outcome(faults) != "noticed"

    def _next(self, reach: str, wanted: Callable[[Sequence[Tried]], bool]) -> list[Fault]:
        """Of each wanted function, the best fault that has come this far and is not noticed."""
        found = []
        for _, group in groupby(sorted(self.tried, key=_function), _function):
            faults = list(group)
            open_ = [f for f in faults if f.reach == reach and not any(map(notices, f.failures))]
            if open_ and wanted(faults):
                found.append(open_[0].fault)
        return found

    def _round(
        self, wanted: Callable[[Sequence[Tried]], bool], is_open: Callable[[], bool]
    ) -> bool:
        """One more fault of each wanted function. False once there is none, or no time."""
        went_on = self._with_own_tests(self._next("not_yet", wanted), is_open)
        missed = self._apart(self._next("own_tests", wanted))
        affordable = self._runs.seconds_left > self._runs.whole_seconds
        return bool(missed and affordable and self._together(missed)) or went_on

    def _with_own_tests(self, faults: Sequence[Fault], is_open: Callable[[], bool]) -> bool:
        """Whether any could be run."""
        # While a claim is open, or a test may fail without noticing, every failure is of interest.
        first_failure = self._one_failure_tells and not is_open()
        mixes = [self._mix([fault]) for fault in faults]
        trials = self._runs.run_each(mixes, self._focus, first_failure) if faults else []
        for fault, mix, trial in zip(faults, mixes, trials, strict=True):
            before = trial.failures and self._proved()
            self._note(fault, trial, whole=not self._is_narrow)
            if trial.failures and self._proved() != before:
                self._confirmed(mix, trial)
        return any(trial.ended != "not_run" for trial in trials)

    def _proved(self) -> set[str]:
        found = catches(self.without or (), self.tried)
        return {key for each in found for key in ("", *each.failure.cited_by)}

    @property
    def _one_failure_tells(self) -> bool:
        return self._own.all_check_values and not self._unsound

    def _together(self, faults: Sequence[Fault]) -> bool:
        """Put these faults before all the tests at once. False where the time ran out."""
        trial = self._with_all_tests(self._mix(faults))
        if trial.ended == "not_run":
            return False
        noticing = [each for each in self._trusted(trial.failures) if notices(each)]
        if len(faults) == 1 or not (noticing or self._is_invalid(faults[0], trial)):
            for fault in faults:
                self._note(fault, trial, whole=True)
            return True
        left = self._not_noticed_by(noticing, faults)
        if len(left) < len(faults):
            return not left or self._together(left)
        half = len(faults) // 2
        return self._together(faults[:half]) and self._together(faults[half:])

    def _not_noticed_by(
        self, failures: Sequence[TrialFailure], faults: Sequence[Fault]
    ) -> list[Fault]:
        """Ask the tests that failed which of the faults they meant."""
        suspects = self._selections(failures)
        if not suspects:
            return list(faults)
        trials = self._runs.run_each([self._mix([fault]) for fault in faults], suspects, True)
        left = []
        for fault, trial in zip(faults, trials, strict=True):
            if any(map(notices, self._trusted(trial.failures))):
                self._note(fault, trial, whole=False)
            else:
                left.append(fault)
        return left

    def _with_all_tests(self, mix: Mix) -> Trial:
        """A test that fails here counts only if it passes in the copy with the change."""
        first_failure = self._one_failure_tells
        trial = self._runs.run(mix, self._runs.everything, first_failure)
        unknown = [f for f in self._trusted(trial.failures) if f.test not in self._sound]
        if not unknown:
            return trial
        control = self._runs.run(Mix(), self._selections(unknown) or self._runs.everything)
        if control.ended != "ran" or not all(each.test for each in control.failures):
            return Trial("not_run")
        self._unsound |= {each.test for each in control.failures}
        self._sound |= {each.test for each in unknown}
        if first_failure and not self._trusted(trial.failures):
            return self._with_all_tests(mix)  # That test hid the others.
        return trial

    def _selections(self, failures: Sequence[TrialFailure]) -> Selections:
        """These tests, each with a command that ran it. Empty where the runner names none."""
        labels = {each.test for each in failures if each.reported}
        selections = {}
        for run in self._whole_runs if len(labels) <= _MAX_SUSPECTS else ():
            tests = tuple(t for t in (run.report.tests if run.report else ()) if t.label in labels)
            if tests:
                selections[run.declared.key] = Selection(tests=tests)
        return selections

    def _note(self, fault: Fault, trial: Trial, whole: bool) -> None:
        if trial.ended == "not_run":
            return
        if self._is_invalid(fault, trial):
            self._tried[fault] = Tried(fault, (), "not_valid")
        else:
            failures = (*self._tried[fault].failures, *self._trusted(trial.failures))
            self._tried[fault] = Tried(fault, failures, "all_tests" if whole else "own_tests")

    def _is_invalid(self, fault: Fault, trial: Trial) -> bool:
        """It does not compile, or it only took a name away."""
        causes = {each.cause for each in trial.failures}
        if (trial.ended == "did_not_load" and not causes) or causes == {"missing_name"}:
            return True
        language = language_of(fault.path)
        by_report = any(each.reported for each in trial.failures)
        return bool(language and not by_report and language.does_not_compile(trial.printed))

    def _apart(self, faults: Iterable[Fault]) -> list[Fault]:
        """Without those that overlap an earlier one, as a function inside another may."""
        kept: list[Fault] = []
        for fault in faults:
            same_file = (other for other in kept if other.path == fault.path)
            if all(fault.end < other.start or other.end < fault.start for other in same_file):
                kept.append(fault)
        return kept

    def _mix(self, faults: Iterable[Fault]) -> Mix:
        written: dict[str, str] = {}
        for fault in sorted(faults, key=lambda each: -each.start):
            source = written.get(fault.path, self._sources[fault.path])
            written[fault.path] = source[: fault.start] + fault.replacement + source[fault.end :]
        return Mix(written=written)


def _function(tried: Tried) -> tuple[str, str]:
    return tried.fault.path, tried.fault.function
