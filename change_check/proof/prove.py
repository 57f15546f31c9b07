"""Try the tests against a change: without it, and with small faults in it."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from change_check.base import Change
from change_check.copies import Copies
from change_check.parts import Parts, holds_inline_tests
from change_check.proof import findings, rule
from change_check.proof.claims import Claims, EvidenceLine, with_claims
from change_check.proof.own_tests import OwnTests
from change_check.proof.runs import ProofRuns
from change_check.proof.search import Search
from change_check.proof.unlinted import manifests_without_linters
from change_check.report import ChangeReport, Finding, Proof, TriedFunction, WithoutChange
from testing.changed_code import changed_functions, changes_behaviour
from testing.citations import Citation
from testing.faults import Fault, faults_in
from testing.running import CommandRun
from testing.special_cases import special_cases
from workspace.diff import Edit
from workspace.errors import HarnessError, describe_os_error

RUNS_OF_THE_TESTS = 5  # the budget, unless gates.proofSeconds is more


class Prover:
    def __init__(
        self, change: Change, parts: Parts, copies: Copies, passed: Sequence[CommandRun]
    ) -> None:
        """`passed` are the runs of the declared commands on the change."""
        self._change, self._parts, self._copies = change, parts, copies
        testing = {each.key for each in parts.testing([run.declared for run in passed])}
        self._whole_runs = [run for run in passed if run.declared.key in testing]
        self._test_seconds = sum(run.seconds for run in self._whole_runs)
        self.is_on = change.rules.gates.proof
        least = change.rules.gates.proof_seconds
        self._budget = max(RUNS_OF_THE_TESTS * self._test_seconds, least)
        edits = change.diff.edits(parts.source)
        self._edits = [edit for edit in edits if changes_behaviour(edit.path, *edit.texts())]
        inline = [edit.path for edit in parts.inline]
        self._test_edits = change.diff.edits([*filter(parts.is_test, parts.tests), *inline])

    def only_without_the_change(self) -> WithoutChange:
        """All that is tried with `gates.proof` off."""
        _, _, search = self._prepare({}, [])
        with _noting_trouble(search):
            if self._whole_runs:
                search.try_without_the_change()
        return findings.without_change(search)

    def prove(self, claims: Claims) -> tuple[Proof | None, list[EvidenceLine]]:
        """The proof, and the requirements as judged. No proof where no behaviour changed."""
        if not self._edits:
            return None, list(map(findings.nothing_to_prove, claims.requirements))
        started, cited = time.monotonic(), claims.cited_tests()
        own, runs, search = self._prepare(cited, self._faults())
        if self._whole_runs:
            with _noting_trouble(search):
                self._copies.caller.announce("Running the tests without the change")
                search.try_without_the_change()
                self._copies.caller.announce("Running the tests with faults in the change")
                search.try_faults([key for key, tests in cited.items() if own.new_among(tests)])
        else:
            search.trouble = "no declared command runs tests for it"
        judged = [
            findings.judged(claim, cited[claim.key], search, own) if claim.needs_proof else claim
            for claim in claims.requirements
        ]
        faults = tuple(map(findings.tried_fault, sorted(search.tried, key=_place)))
        unguarded = dict(self._functions(search.tried))
        functions = tuple(unguarded)
        path, without = self._edits[0].path, findings.without_change(search)
        whole = list(
            findings.of_change(search, own, path)
            if self._whole_runs
            else [findings.no_command(path)]
        )
        # Beside code that a test does notice, such a function is too common in real work to block.
        is_unseen = bool(whole) or without == "passes"
        found = (
            *whole,
            *(findings.of_function(f, faults) for f in functions if is_unseen and unguarded[f]),
            *(
                findings.of_requirement(claim)
                for claim in judged
                if claim.requirement.status in ("unproved", "not_tried")
            ),
            *self._special_cases(),
        )
        summary = findings.summary(without, functions, faults)
        times = (time.monotonic() - started, self._test_seconds, self._budget)
        seconds = (round(each, 2) for each in times)
        tried = (without, functions, faults, runs.count)
        return Proof(summary, claims.closes_a_feature, found, *tried, *seconds), judged

    def _prepare(
        self, cited: dict[str, list[Citation]], faults: Sequence[Fault]
    ) -> tuple[OwnTests, ProofRuns, Search]:
        own = OwnTests(self._test_edits, cited, self._whole_runs)
        folders = {run.declared.folder for run in self._whole_runs}
        unlinted = manifests_without_linters(self._change.diff.root, folders)
        runs = ProofRuns(self._copies, self._whole_runs, own, self._budget, unlinted)
        sources = {edit.path: edit.texts()[1] for edit in self._edits}
        return own, runs, Search(runs, self._parts, own, self._whole_runs, faults, sources)

    def _faults(self) -> list[Fault]:
        """The files take turns, so that each gets its share of a short budget."""
        by_file = [faults_in(edit.path, *edit.texts()) for edit in filter(_is_utf8, self._edits)]
        return [fault for turn in zip_longest(*by_file) for fault in turn if fault]

    def _functions(self, tried: Sequence[rule.Tried]) -> Iterator[tuple[TriedFunction, bool]]:
        """Each with whether it is new, and no test guards it."""
        by_function: dict[tuple[str, str], list[rule.Tried]] = {}
        for each in tried:
            by_function.setdefault((each.fault.path, each.fault.function), []).append(each)
        for edit in self._edits:
            for function in changed_functions(edit.path, *edit.texts()):
                own = by_function.get((edit.path, function.name), [])
                if function.name:
                    place = (edit.path, function.line, function.name)
                    unguarded = function.is_new and rule.is_unguarded(own)
                    yield TriedFunction(*place, rule.function_outcome(own)), unguarded

    def _special_cases(self) -> Iterator[Finding]:
        apart = (
            e for e in self._test_edits if not (holds_inline_tests(e.path) and e in self._edits)
        )
        tests = {edit.path: edit.texts()[1] for edit in apart}
        for edit in self._edits:
            cases = special_cases(edit.path, *edit.texts(), tests)
            yield from map(findings.of_special_case, cases)


def with_proof(report: ChangeReport, claims: Claims, prover: Prover) -> ChangeReport:
    """`report` with the proof, whose findings are its own only if it closes a feature."""
    if not prover.is_on or claims.only_refactors:
        return with_claims(report, claims)
    proof, judged = prover.prove(claims)
    blocking = proof.findings if proof and proof.blocks else ()
    report = replace(report, findings=[*report.findings, *blocking], proof=proof)
    return with_claims(report, claims, judged)


@contextlib.contextmanager
def _noting_trouble(search: Search) -> Iterator[None]:
    try:
        yield
    except (HarnessError, OSError) as error:
        cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
        search.trouble = f"no copy of the repo could be made. {cause}"


def _place(tried: rule.Tried) -> tuple[str, int]:
    return tried.fault.path, tried.fault.line


def _is_utf8(edit: Edit) -> bool:
    """We write a fault as UTF-8, and a test would notice any other change of the bytes."""
    content = edit.after or b""
    return content.decode(errors="replace").encode() == content
