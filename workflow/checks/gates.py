"""The gates once more, for statuses that were reached by hand, by a merge or by another tool.

Everything here is read from committed files, so it holds in a fresh clone.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from workflow.backlog.feature import Feature, closed_by_harness, is_sdd, label, status_of
from workflow.checks.subject import Subject
from workflow.gates.approval import Approvals, Mode
from workflow.gates.rules import has_approval
from workflow.gates.spec import spec_of
from workspace import text
from workspace.conditions import Condition
from workspace.errors import FileError

_LACKING = {
    "workflow.receipts": "a receipt of a passing test run",
    "workflow.approval": "a person's approval of the spec",
    "workflow.evidence": "complete evidence",
}
_REOPEN = "Reopen it with `harness feature reopen`, and close it with harness_update."

_DECLARE_TESTS = 'Declare one: harness config set testing.fastCommand "COMMAND"'


def open_specs(subject: Subject) -> Iterator[Condition]:
    approvals = Approvals(subject.backlog.repo, mode=_approval_mode(subject))
    for feature in subject.backlog.open:
        status = status_of(feature)
        needs_spec = status in ("spec_ready", "in_progress") or "approval" in feature
        if needs_spec and status not in ("done", "cancelled") and is_sdd(feature):
            try:
                yield from _open_spec(subject, feature, approvals)
            except FileError as error:
                yield subject.broken("workflow.specs", error, subject.is_inherited(feature))


def _approval_mode(subject: Subject) -> Mode:
    try:
        return subject.backlog.repo.config().gates.approval
    except FileError:
        return "local"  # The config has a check of its own.


def _open_spec(subject: Subject, feature: Feature, approvals: Approvals) -> Iterator[Condition]:
    spec = spec_of(subject.places, feature)
    approval, approve = approvals.of(feature, spec), f"harness approve {feature['id']}"
    state = approval.state
    if state == "valid":
        return
    problems = spec.problems()
    if problems:
        message = f"is {feature.get('status')}, but its spec is incomplete"
        yield subject.fault("workflow.specs", feature, message, " ".join(problems))
    if approvals.mode == "merged":
        # As spec_ready it is on its way to the review. A clone with no default branch cannot tell.
        if feature.get("status") == "in_progress":
            message, unknown = "is in progress without a merged spec", approvals.base is None
            yield subject.fault(
                "workflow.approval", feature, message, approval.problem, mild=unknown
            )
    elif state == "void":
        message = f"has a spec that changed after it was approved ({spec.folder}/)"
        yield subject.fault("workflow.approval", feature, message, command=approve, mild=False)
    elif feature.get("status") == "in_progress":
        message = "is in progress, but no person has approved its spec"
        yield subject.fault("workflow.approval", feature, message, command=approve)


def closed_features(subject: Subject) -> Iterator[Condition]:
    backlog = subject.backlog
    inherited: dict[str, list[Feature]] = defaultdict(list)
    for feature in (*backlog.closed, *backlog.with_status("done")):
        for code, hint in _closed_faults(subject, feature):
            if subject.is_inherited(feature) and not closed_by_harness(feature):
                inherited[code].append(feature)
            else:
                message = f"is closed without {_LACKING[code]}"
                yield subject.fault(code, feature, message, hint, mild=False)
    # Nobody can mend these, so one line for each kind is enough.
    for code, features in inherited.items():
        named = text.listed(map(label, features), 3)
        message = f"Closed before harness took the repo over, without {_LACKING[code]}: {named}"
        yield Condition(code, "warn", message, path=subject.history_path)


def _closed_faults(subject: Subject, feature: Feature) -> Iterator[tuple[str, str]]:
    if not _has_receipts(feature):
        yield "workflow.receipts", _REOPEN
    if not is_sdd(feature):
        return
    from workflow.gates.evidence import evidence_of

    if not has_approval(feature):
        yield "workflow.approval", _REOPEN
    try:
        proved = feature.get("requirements_proved")
        if not isinstance(proved, list):
            proved = spec_of(subject.places, feature).requirements
        problems = evidence_of(subject.places, feature, list(map(str, proved))).problems()
    except FileError as error:
        problems = [subject.backlog.repo.describe(error)]
    if problems:
        yield "workflow.evidence", " ".join(problems)


def _has_receipts(feature: Feature) -> bool:
    """Whole receipts, all for one content of the tree."""
    receipts: Any = feature.get("receipts")
    if receipts == []:
        return feature.get("closed_without_tests") is True
    return isinstance(receipts, list) and all(
        isinstance(each, dict)
        and all(map(each.get, ("command", "tree", "at")))
        and each["tree"] == receipts[0]["tree"]
        for each in receipts
    )


def testing_declared(subject: Subject) -> Iterator[Condition]:
    repo = subject.backlog.repo
    try:
        testing = repo.config().testing
    except FileError:
        return  # The config has a check of its own.
    if not (testing.closing_commands or testing.suites):
        cause = "testing.requiredToClose is empty" if testing.declared else "No testing command"
        yield Condition(
            "workflow.testing.declared",
            "warn",
            f"{cause}: features can close without a test run",
            fix_hint=_DECLARE_TESTS,
            path=repo.display(repo.config_path),
        )
    elif all(each.only_checks for each in testing.required(None)):
        message = "Closing needs only linters and the like, and no command that is known to test"
        yield Condition("workflow.testing.declared", "info", message, fix_hint=_DECLARE_TESTS)
