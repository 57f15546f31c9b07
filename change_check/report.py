"""The result of the pull request's check. `docs/schemas/change.schema.json` is its JSON form."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self

from workspace import text
from workspace.conditions import Condition
from workspace.secrets.masking import masked, secrets_at_hand

FindingKind = Literal["fails", "needs_person"]
Verdict = Literal["passed", "accepted", "needs_person", "fails"]
NewTests = Literal["fail_without_change", "pass_without_change", "could_not_tell"]
RequirementStatus = Literal["proved", "unproved", "not_tried", "kept", "manual"]
WithoutChange = Literal["fails", "name_missing", "passes", "not_tried"]
Noticed = Literal["noticed", "unnoticed", "not_tried"]

NO_PROOF = "Nothing needs proof: no behaviour changed, it is a refactor, or gates.proof is off"

# What the proof finds that better tests or code mend. The rest only a person can settle.
MENDABLE = frozenset(
    f"proof.{name}" for name in ("untested", "function", "requirement", "special_case", "not_tried")
)

# The finding that tells the same as a condition of a plain `verify`.
_SAME_FAULT = {
    "workflow.approval": "trail.approval",
    "workflow.evidence": "trail.evidence",
    "workflow.receipts": "trail.receipts",
    "workflow.feature_list.valid": "trail.unreadable",
    "workflow.feature_history.valid": "trail.unreadable",
}


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    code: str
    message: str
    path: str | None = None
    line: int | None = None
    tests: tuple[str, ...] = ()
    fix: str | None = None
    detail: str | None = None
    feature: int | None = None


@dataclass(frozen=True)
class Requirement:
    id: str
    tests: tuple[str, ...]
    status: RequirementStatus = "not_tried"
    seen: str = ""  # what its test was seen to catch, or why nothing was

    @property
    def verdict(self) -> str:
        lead = {"unproved": "not proved", "not_tried": "not tried"}.get(self.status)
        return ": ".join(filter(None, [lead, self.seen]))

    @property
    def line(self) -> str:
        return f"{self.id} → {text.listed(self.tests, 3) or 'no test'}: {self.verdict}"


@dataclass(frozen=True)
class FeatureWork:
    """A feature that the change started or closed."""

    id: int
    name: str
    closed: bool
    spec: str | None = None
    approved_by: str | None = None
    approved_via: str | None = None
    requirements: tuple[Requirement, ...] = ()


@dataclass(frozen=True)
class Runs:
    """What `--run` showed, beyond its findings."""

    passed: tuple[str, ...] = ()  # a sentence for each run that went well
    new_tests: NewTests | None = None  # None where tests and code did not both change


@dataclass(frozen=True)
class TriedFault:
    path: str
    line: int
    function: str  # empty outside any function
    description: str
    outcome: Noticed
    test: str | None = None  # one that noticed it, where the runner names it

    @property
    def place_and_fault(self) -> str:
        return f"{self.path}:{self.line}: {self.description}"


@dataclass(frozen=True)
class TriedFunction:
    path: str
    line: int
    name: str
    outcome: Noticed


@dataclass(frozen=True)
class Proof:
    """Whether the tests notice the change, and how much was tried to learn that."""

    summary: str
    blocks: bool  # If so, its findings are among those of the report too.
    findings: tuple[Finding, ...]
    without_change: WithoutChange
    functions: tuple[TriedFunction, ...]
    faults: tuple[TriedFault, ...]
    runs: int
    seconds: float
    test_seconds: float  # of one run of the tests
    budget_seconds: float

    @property
    def unnoticed(self) -> list[TriedFault]:
        return [fault for fault in self.faults if fault.outcome == "unnoticed"]

    @property
    def other_unnoticed(self) -> list[TriedFault]:
        """Those that no finding lists."""
        told = {line for each in self.findings for line in (each.detail or "").split("\n")}
        return [fault for fault in self.unnoticed if fault.place_and_fault not in told]


@dataclass(frozen=True)
class ChangeReport:
    base: str
    merge_base: str
    changed_files: int
    findings: list[Finding] = field(default_factory=list)
    features: list[FeatureWork] = field(default_factory=list)
    runs: Runs | None = None
    backlog_edits: list[str] = field(default_factory=list)  # allowed, but worth a reviewer's glance
    proof: Proof | None = None

    def of_kind(self, kind: FindingKind) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == kind]

    def verdict(self, accept: bool = False) -> Verdict:
        """`accept` is a maintainer's word for what needs a person. Nothing accepts a failure."""
        if self.of_kind("fails"):
            return "fails"
        if self.of_kind("needs_person"):
            return "accepted" if accept else "needs_person"
        return "passed"

    def masked(self, root: Path) -> Self:
        """Without the secrets that a test printed: a report ends up in logs and pull requests."""
        secrets = secrets_at_hand(root)

        def mask(findings: Iterable[Finding]) -> list[Finding]:
            return [replace(f, detail=f.detail and masked(f.detail, secrets)) for f in findings]

        proof = self.proof and replace(self.proof, findings=tuple(mask(self.proof.findings)))
        return replace(self, findings=mask(self.findings), proof=proof)

    def failing_on(self, conditions: list[Condition]) -> Self:
        """With these conditions of a plain `verify` as failures too, each fault once."""
        told = {(each.code, each.feature or each.path) for each in self.of_kind("fails")}
        more = []
        for each in conditions:
            if (_SAME_FAULT.get(each.code), each.feature or each.path) in told:
                continue
            command = each.fix_command and f"`{each.fix_command}`"
            fix = ". ".join(filter(None, [command, each.fix_hint])) or None
            about = (each.code, each.message, each.path, each.line)
            more.append(Finding("fails", *about, fix=fix, detail=each.detail, feature=each.feature))
        return replace(self, findings=[*self.findings, *more])
