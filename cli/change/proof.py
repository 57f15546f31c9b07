"""`harness test --proof`, once the tests have passed."""

from change_check.copies import Caller
from change_check.proof.early import EarlyProof
from change_check.report import ChangeReport
from cli.change import render
from cli.signals import orderly_exit
from testing.running import CommandRun


def prove_early(early: EarlyProof, runs: list[CommandRun], *, show: bool) -> ChangeReport:
    with orderly_exit():
        report = early.prove(runs, Caller(render.announce))
    if show:
        render.show_proof(report)
    return report
