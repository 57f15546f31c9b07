"""What the features of a change claim: their requirements, and that they are refactors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from change_check.base import Change
from change_check.report import ChangeReport, FeatureWork, Finding, Requirement
from change_check.trail import read_trail
from testing.citations import Citation, cited_tests
from testing.paths import matcher
from testing.reports import Report
from workflow.backlog.feature import Feature, is_sdd, label
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workflow.gates.evidence import evidence_of
from workflow.gates.source import source_pattern
from workflow.gates.spec import spec_of
from workflow.gates.tree import state_paths
from workspace import text
from workspace.errors import FileError


class EvidenceLine(NamedTuple):
    """One requirement, as the evidence has it."""

    feature: Feature
    requirement: Requirement
    evidence_path: str

    @property
    def key(self) -> str:
        return f"{self.feature['id']}:{self.requirement.id}"

    @property
    def needs_proof(self) -> bool:
        return self.requirement.status not in ("kept", "manual")

    @property
    def subject(self) -> str:
        return f"{text.one_line(self.requirement.id, 100)} of {label(self.feature)}"


class Claims:
    def __init__(self, change: Change, closing: Sequence[FeatureWork]) -> None:
        self._change, self.closes_a_feature = change, bool(closing)
        self._closing = closing

    @cached_property
    def only_refactors(self) -> bool:
        return bool(self._features) and all(map(self._stands_as_refactor, self._features))

    @cached_property
    def requirements(self) -> list[EvidenceLine]:
        if not any(work.spec for work in self._closing):
            return []
        return [claim for each in self._features if is_sdd(each) for claim in self._claims(each)]

    def cited_tests(self) -> dict[str, list[Citation]]:
        return {
            claim.key: cited_tests(self._change.repo, list(claim.requirement.tests))
            for claim in self.requirements
            if claim.needs_proof
        }

    def by_hand(self) -> Iterator[Finding]:
        for claim in self.requirements if self._change.rules.gates.proof else ():
            if claim.requirement.status == "manual":
                yield Finding(
                    "needs_person",
                    "proof.manual",
                    f"No test shows {claim.subject}. It was {claim.requirement.seen}",
                    claim.evidence_path,
                    fix="Check it yourself.",
                    feature=claim.feature["id"],
                )

    def new_refactors(self) -> list[Feature]:
        """The open features that this change declares to be refactors."""
        diff, state = self._change.diff, state_paths(Places(self._change.repo))
        edited = (diff.root / path for path in diff.paths if f"{path}/".startswith(state))
        texts = (path.read_bytes() for path in edited if path.suffix == ".json" and path.is_file())
        if not any(b'"refactor"' in each for each in texts) or self._now.error:
            return []
        declared = [each for each in self._now.open if each.get("refactor")]
        began = Backlog(self._change.repo, revision=self._change.merge_base)
        return [each for each in declared if not _is_open_refactor(began, each)]

    @cached_property
    def _now(self) -> Backlog:
        return Backlog(self._change.repo)

    @cached_property
    def _features(self) -> list[Feature]:
        return [
            feature
            for work in self._closing
            for feature in self._now.with_id(work.id)
            if feature["name"] == work.name
        ]

    def _stands_as_refactor(self, feature: Feature) -> bool:
        """Only the base can say so: the change is the work of whoever would gain by it."""
        if not feature.get("refactor"):
            return False
        return _is_open_refactor(Backlog(self._change.repo, revision=self._change.tip), feature)

    def _claims(self, feature: Feature) -> Iterator[EvidenceLine]:
        try:
            spec = spec_of(self._now.places, feature)
            evidence = evidence_of(self._now.places, feature, spec.requirements, spec)
        except FileError:
            return  # The trail fails on it.
        is_refactor = self._stands_as_refactor(feature)
        for name in spec.requirements:
            requirement = Requirement(name, tuple(evidence.tests.get(name, ())))
            if name in evidence.manual:
                how = text.one_line(evidence.manual[name])
                requirement = replace(requirement, status="manual", seen=f"checked by hand: {how}")
            elif is_refactor or name in evidence.unchanged:
                requirement = replace(requirement, status="kept", seen="keeps existing behaviour")
            yield EvidenceLine(feature, requirement, evidence.impl_path)


def _is_open_refactor(backlog: Backlog, feature: Feature) -> bool:
    """A refactor that was closed, and is then reopened, exempts no second change."""
    return not backlog.error and any(
        other.get("refactor")
        and other.get("uid", other["name"]) == feature.get("uid", feature["name"])
        for other in backlog.open
    )


def with_trail(
    report: ChangeReport, change: Change, managed: Sequence[str], reported: Report | None
) -> tuple[ChangeReport, Claims]:
    """`report` with what the change did to the backlog, and what its closed features claim."""
    features, edits, faults = read_trail(change, managed, reported)
    claims, findings = Claims(change, [work for work in features if work.closed]), []
    is_source = matcher(source_pattern(change.rules, managed))
    for feature in claims.new_refactors():
        edits.append(f"Declared {label(feature)} a refactor")
        # Merged along with an agent's work, or below a branch in a stack, it would count.
        if change.rules.gates.proof and (features or any(map(is_source, change.diff.paths))):
            findings.append(_refactor_declared(feature))
    findings = [*faults, *report.findings, *findings]
    return replace(report, findings=findings, features=features, backlog_edits=edits), claims


def with_claims(
    report: ChangeReport, claims: Claims, judged: Sequence[EvidenceLine] | None = None
) -> ChangeReport:
    """`report` with what is known of each requirement. One checked by hand needs a person."""
    known: dict[int, list[Requirement]] = {}
    for claim in claims.requirements if judged is None else judged:
        known.setdefault(claim.feature["id"], []).append(claim.requirement)
    features = [
        replace(work, requirements=tuple(known.get(work.id, work.requirements)))
        for work in report.features
    ]
    return replace(report, features=features, findings=[*report.findings, *claims.by_hand()])


def _refactor_declared(feature: Feature) -> Finding:
    return Finding(
        "needs_person",
        "proof.refactor_declared",
        f"Along with other work, this change declares {label(feature)} a refactor, "
        "whose tests then need not notice it",
        fix="Accept if it is one.",
        feature=feature["id"],
    )
