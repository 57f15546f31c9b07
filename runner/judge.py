"""Whether an attempt holds: the tests, the gates, a reviewer, and the pull request's check."""

import re

from runner.results import Conclusion
from runner.setting import Verify
from runner.state import Failure
from runner.workbench import Workbench, as_trailers
from testing.running import CommandRun
from workflow.actions.update import update_feature
from workflow.backlog.feature import is_sdd
from workflow.backlog.paths import Places
from workflow.gates.evidence import Given, last_verdict
from workflow.gates.required import required_commands
from workflow.gates.run_tests import run_declared
from workflow.gates.spec import read_document
from workflow.gates.transitions import may_become
from workflow.progress.notes import write_markdown
from workspace import text
from workspace.repo import Repo

_AGENT_CAN_MEND = ("testing.", "trail.evidence")  # of the check's codes
_TEST_RUNS = 3
_NOTHING = Failure("execute", "The agent changed nothing.", progress=False)


def judge(bench: Workbench, verify: Verify) -> Conclusion | Failure:
    """The feature is left closed only where its branch fails no check."""
    if not _has_work(bench):
        return _NOTHING
    if failure := _test(bench):
        return failure
    if not _has_work(bench):  # It was all output of the tests.
        return _NOTHING
    backlog, feature, loop = bench.state.read()
    ruling = may_become(backlog, feature, "done", loop, Given(review="Verdict: APPROVED"))
    problems = [each.message for each in ruling.problems]
    if ruling.codes - {"evidence", "test", "receipt"}:
        return _for_a_person("a gate refuses the close", problems)
    if problems:
        return Failure("verify", " ".join(problems))
    if is_sdd(feature) and (objection := _review(bench)):
        return objection
    if bench.history.findings:
        return _for_a_person("an agent went outside its task", [])
    return _close(bench, verify)


def _for_a_person(why: str, findings: list[str]) -> Conclusion:
    return Conclusion("needs_review", f"The tests pass, but {why}.", tuple(findings))


def _has_work(bench: Workbench) -> bool:
    return any(map(bench.state.is_work, bench.tree.staged_since(bench.fork)))


def _test(bench: Workbench) -> Failure | None:
    """A run that changes a tracked file gives no receipt, so it is run again.

    A formatter has nothing to change the second time. A new file that changes again is the
    command's own output, which the agent's own test run had left.
    """
    tree, config, env, cancel = bench.tree, bench.setting.config, bench.env, bench.limits.cancel
    bench.show("testing")
    for number in range(_TEST_RUNS):
        with bench.logging("tests") as log:
            runs: list[CommandRun] = []
            for declared in required_commands(tree.repo, bench.state.feature):
                run = run_declared(
                    tree.repo, config, declared, env=env, on_output=log, cancel=cancel
                )
                runs.append(run)
                if not run.passed:
                    break
        rewritten = tree.note_litter(tracked_too=False)
        bench.limits.check()
        if runs and not runs[-1].passed:
            return Failure("verify", runs[-1].summary, runs[-1].printed)
        if not rewritten:
            break
        if number and (
            output := {*rewritten} & {*tree.staged_since(bench.fork, "--diff-filter=A")}
        ):
            tree.untrack(output)
        tree.stage()
    return None


def _review(bench: Workbench) -> Conclusion | Failure | None:
    """None where a second agent approves."""
    places = Places(bench.tree.repo)
    path = places.progress_file("review", bench.state.feature["name"])
    if bench.history.step != "review":
        earlier = read_document(places, path)
        rounds = len(re.findall(r"(?im)^#+ review\b", earlier))
        opened = f"{earlier.rstrip()}\n\n## Review {rounds + 1}\n".lstrip()
        write_markdown(places, path, opened)  # An earlier round's verdict counts no more.
        bench.commit(f"Ask for a review of {bench.name}", "attempt")
        turn = bench.ask("review", "review")
        written = read_document(places, path)
        if last_verdict(written) is None and turn.said:
            said = text.clean(turn.said[-20_000:], "the review")
            write_markdown(places, path, f"{written.rstrip()}\n\n{said}\n")
        bench.commit(f"Review {bench.name}", "review", as_trailers(turn.taken.left))
    written = read_document(places, path)
    verdict = last_verdict(written)
    if verdict == "not_approved":
        return Failure("review", "The reviewer asked for changes.", written)
    return None if verdict else _for_a_person("the reviewer gave no verdict", [])


def _close(bench: Workbench, verify: Verify) -> Conclusion | Failure:
    tree, state = bench.tree, bench.state
    bench.show("checking the branch")
    stands = False
    try:
        state.advance_to("done", "A second agent approved" if is_sdd(state.feature) else None)
        update_feature(tree.repo, bench.run.id, "done")
        as_committed = Repo(tree.repo.root, tree.repo.config_path)
        report = verify(as_committed, bench.setting.base, bench.limits.cancel, bench.env)
        bench.limits.check()
        stands = report.verdict() != "fails"
    finally:
        bench.end_leftovers()
        tree.note_litter(tracked_too=True)
        if not stands:
            state.roll_back("HEAD")
    own_findings = state.findings_since(bench.fork)
    for each in report.of_kind("fails"):
        if each.code.startswith(_AGENT_CAN_MEND) and not own_findings:
            return Failure("verify", each.message, each.detail or "")
    if report.findings or own_findings:
        why = "a person must look at the change" if stands else "`harness verify` fails"
        return _for_a_person(why, [each.message for each in report.findings])
    return Conclusion("done", "Closed, and its branch passes `harness verify --base --run`.")
