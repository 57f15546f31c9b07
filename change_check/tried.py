"""All that `--run` adds to the report: the trials, and then the proof."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from change_check.base import Change
from change_check.copies import Caller, Copies
from change_check.parts import Parts
from change_check.proof.claims import with_claims, with_trail
from change_check.proof.prove import Prover, with_proof
from change_check.report import ChangeReport, NewTests, Runs, WithoutChange
from change_check.trials import Trials

_NEW_TESTS: dict[WithoutChange, NewTests] = {
    "fails": "fail_without_change",
    "name_missing": "fail_without_change",
    "passes": "pass_without_change",
    "not_tried": "could_not_tell",
}


def with_runs(
    report: ChangeReport,
    change: Change,
    scripts: Collection[str],
    managed: Sequence[str],
    caller: Caller,
) -> ChangeReport:
    parts, without = Parts(change, scripts, managed), None
    with Copies(change.diff, caller) as copies:
        trials = Trials(change, parts, copies)
        report = replace(report, findings=[*report.findings, *trials.run()])
        report, claims = with_trail(report, change, managed, trials.reported)
        if trials.own_tests_pass:
            prover = Prover(change, parts, copies, trials.own_runs)
            report = with_proof(report, claims, prover)
            if parts.changes_tests and report.proof:
                without = report.proof.without_change
            elif parts.changes_tests and parts.source and not prover.is_on:
                without = prover.only_without_the_change()
        else:
            report = with_claims(report, claims)
    runs = Runs(tuple(trials.passed), without and _NEW_TESTS[without])
    return replace(report, runs=runs).masked(change.repo.root)
