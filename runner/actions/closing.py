"""Whether the work holds: the tests, the gates, a reviewer and the pull request's check."""

from change_check.check import ClientFiles, check_change
from change_check.report import MENDABLE, ChangeReport
from desired_state.clients.registry import managed_paths, settings_paths
from runner import repairs
from runner.actions.second_opinion import second_opinion
from runner.commands import what_failed
from runner.history import DONE
from runner.job import Job
from runner.joint_tests import health_errors
from runner.next_step import BranchRecord
from runner.results import Conclusion
from runner.screening import quoted_safely
from runner.state import FeatureState, Setback
from runner.worktrees import Worktree
from workflow.backlog.feature import is_sdd
from workflow.gates.evidence import Given
from workflow.gates.required import required_commands
from workflow.gates.transitions import may_become
from workspace.errors import HarnessError
from workspace.repo import Repo

_AGENT_CAN_MEND = ("testing.", "trail.evidence")  # of the check's codes
_TEST_RUNS = 3
_NOTHING = Setback("execute", "The agent changed nothing.", progress=False)


class Closing:
    """The feature is left closed only where its branch fails no check.

    What else the verdict's commit is to record is added to `trailers`.
    """

    def __init__(
        self, job: Job, seen: BranchRecord, tree: Worktree, trailers: list[tuple[str, str]]
    ) -> None:
        assert seen.tip and seen.history.footing
        self._job, self._seen, self._tree, self._trailers = job, seen, tree, trailers
        self._history, self._tip, self._onto = seen.history, seen.tip, seen.history.footing.onto
        self._state = FeatureState(tree, job.item.feature)

    def weigh(self) -> Conclusion | Setback:
        job, is_closed = self._job, self._state.is_closed
        if not (is_closed or self._has_work()):
            return self._without_work()
        job.show("setting up")
        try:
            job.commands.set_up(self._tree)
        except HarnessError as error:
            if self._history.unjudged_attempt is None:
                raise
            return Setback("verify", f"A fresh checkout cannot be set up. {error}", told="setup")
        if not is_closed:
            return self._close()
        report = self._check()
        if not any(each.code == "trail.receipts" for each in report.findings):
            return self._verdict_of(report)
        self._state.renew("A change of the base's testing commands")
        self._state.start(job.item.branch, self._onto)
        return self._close(is_reopened=True)

    def _has_work(self) -> bool:
        return any(map(self._job.clone.is_work, self._tree.staged_since(self._onto)))

    def _without_work(self) -> Conclusion | Setback:
        attempt = self._history.latest("Attempt")
        if attempt and attempt.get("Withheld"):
            return Conclusion("needs_review", "None of the agent's work could be committed.")
        return _NOTHING

    def _close(self, *, is_reopened: bool = False) -> Conclusion | Setback:
        state = self._state
        objection = self._test() or (None if self._has_work() else self._without_work())
        objection = objection or self._gates() or self._lost_work()
        is_reviewed = is_sdd(state.feature) or bool(self._job.clone.config.runner.reviewer)
        if is_reviewed and not objection:
            objection = second_opinion(
                self._job, self._seen, self._tree, self._trailers, anew=is_reopened
            )
        if objection:
            return objection
        if self._history.concerns or any(key == "Concern" for key, _ in self._trailers):
            why = "not all of the work could be committed"
            is_withheld = any(each.get("Withheld") for each in self._history.entries[:1])
            return _for_a_person(why if is_withheld else "an agent went outside its task")
        before = self._tree.staged_tree()
        state.stand_on(self._job.item.branch, self._onto)
        state.advance_to("done", "A second agent approved" if is_reviewed else None)
        state.set_status("done")
        self._tree.stage()
        report = self._check()
        found = self._verdict_of(report, before)
        if report.verdict() == "fails":
            state.roll_back(before)
        return found

    def _test(self) -> Setback | None:
        """A run that changes a tracked file gives no receipt, so it is run again.

        A formatter has nothing to change the second time. A new file that changes again is the
        command's own output, which the agent's own test run had left.
        """
        tree = self._tree
        self._job.show("testing")
        for number in range(_TEST_RUNS):
            commands = required_commands(tree.repo, self._state.feature)
            failure = self._job.commands.first_failure(tree, commands)
            rewritten = tree.note_generated(tracked_too=failure is not None)
            if failure:
                return Setback("verify", what_failed(failure), failure.printed)
            if not rewritten:
                break
            output = {*rewritten} & {*tree.staged_since(self._onto, "A")} if number else set()
            tree.restore(self._onto, output, on_disk=False)
            tree.note_generated(tracked_too=False)
            tree.stage()
        return None

    def _gates(self) -> Conclusion | Setback | None:
        backlog, feature, loop = self._state.read()
        ruling = may_become(backlog, feature, "done", loop, Given(review="Verdict: APPROVED"))
        problems = [each for each in ruling.problems if each.code != "claimed"]  # by our own agent
        messages = [each.message for each in problems]
        if any(each.code not in ("evidence", "test", "receipt") for each in problems):
            return _for_a_person("a gate refuses the close", messages)
        return Setback("verify", " ".join(messages)) if problems else None

    def _lost_work(self) -> Conclusion | Setback | None:
        sides = repairs.sides_of(self._history)
        if sides is None:
            return None
        dropped = repairs.dropped_work(self._job.clone, self._tree.repo, sides, self._tip)
        if dropped and self._may_tell("repair"):
            return Setback("verify", " ".join(dropped), told="repair")
        self._trailers += [("Concern", each) for each in dropped]
        return _for_a_person("the repair dropped work") if dropped else None

    def _may_tell(self, kind: str) -> bool:
        """Whether an agent is still to hear of this kind of finding, before a person does."""
        has_budget = self._state.is_closed or self._state.has_an_attempt_left
        return has_budget and kind not in self._history.noted("Told")

    def _check(self) -> ChangeReport:
        """`harness verify --base --run`, under the config that the branch itself holds."""
        job, tree = self._job, self._tree
        job.show("checking the branch")
        repo, env = Repo(tree.repo.root, tree.repo.config_path), job.commands.env(tree)
        client_files = ClientFiles(settings_paths(), managed_paths())
        try:
            errors = health_errors(tree)
            cancel = job.commands.cancel
            report = check_change(repo, self._onto, client_files, run=True, cancel=cancel, env=env)
        finally:
            job.commands.end_leftovers()
        job.commands.check()
        tree.note_generated(tracked_too=True)
        return report.failing_on(errors)

    def _verdict_of(self, report: ChangeReport, before: str | None = None) -> Conclusion | Setback:
        """`before` is the content before the close, which a setback takes back."""
        if before:
            closed = self._tree.staged_tree()
            self._state.roll_back(before)  # The budget is that of the open feature.
        strayed = self._state.findings_since(self._onto)
        setback = None if strayed else self._setback_in(report)
        if setback:
            return setback
        if before:
            self._state.roll_back(closed)
        self._note_proof(report)
        if report.findings or strayed:
            stands = report.verdict() != "fails"
            why = "a person must look at the change" if stands else "`harness verify` fails"
            return _for_a_person(why, [each.message for each in report.findings])
        return Conclusion("done", DONE)

    def _setback_in(self, report: ChangeReport) -> Setback | None:
        for each in report.of_kind("fails"):
            if each.code.startswith(_AGENT_CAN_MEND):
                return Setback("verify", each.message, each.detail or "")
        unproved = [each for each in report.findings if each.code in MENDABLE]
        if not (unproved and self._may_tell("proof")):
            return None
        cause = " ".join(f"{each.message.removesuffix('.')}." for each in unproved)
        advice = ("\n".join(filter(None, [each.detail, each.fix])) for each in unproved)
        printed = "\n\n".join([*advice, "`harness test --proof` shows whether this is mended."])
        return Setback("verify", cause, printed, told="proof")

    def _note_proof(self, report: ChangeReport) -> None:
        own = (each for each in report.features if each.id == self._job.item.feature["id"])
        for each in (requirement for feature in own for requirement in feature.requirements):
            said = f"{each.id} | {each.status} | {', '.join(each.tests)} | {each.seen}"
            self._trailers.append(("Requirement", quoted_safely(self._job.clone, said)))
        if report.proof and (report.proof.runs or report.proof.findings):
            self._trailers.append(("Proof", report.proof.summary))


def _for_a_person(why: str, findings: list[str] | None = None) -> Conclusion:
    return Conclusion("needs_review", f"The tests pass, but {why}.", tuple(findings or ()))
