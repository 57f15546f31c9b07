"""What stands behind a feature's status: approval, attempts, receipts and evidence."""

import contextlib
from typing import Any

from workflow.backlog.branches import active_feature
from workflow.backlog.claims import WorktreeClaims
from workflow.backlog.feature import Feature, is_sdd, status_of
from workflow.backlog.lookup import Reference, id_of, labels_of
from workflow.backlog.store import Backlog, read_backlog
from workflow.gates.approval import approval_of
from workflow.gates.evidence import evidence_of
from workflow.gates.receipts import receipt_statuses
from workflow.gates.rules import has_approval
from workflow.gates.spec import spec_of
from workflow.gates.transitions import unproved, weakened_since_start
from workflow.loop.store import Loops
from workflow.progress.keeping import notebook
from workflow.progress.notes import NEXT_STEP
from workspace.errors import HarnessError
from workspace.repo import Repo


def read_trail(repo: Repo, feature_id: Reference) -> dict[str, Any]:
    """The object of `harness feature show --json`. What does not apply is null."""
    backlog = read_backlog(repo)
    feature = backlog.get(id_of(backlog, feature_id))
    loop = Loops(backlog).find(feature)
    events = [event for event in loop.events if isinstance(event, dict)] if loop else []
    receipts, status = _receipts(repo, feature), feature.get("status")
    claim = None if status == "done" else WorktreeClaims(repo).on(feature)
    trail = {
        "feature": feature,
        "waits_for": backlog.waits_for(feature),
        "waits_for_labels": labels_of(backlog, backlog.waits_for(feature)),
        **dict.fromkeys(("spec", "approval", "evidence")),
        "loop_summary": loop.summary() if loop else None,
        "events": events,
        "receipts": receipts,
        "next_step": None if status == "done" else _next_step(backlog, feature),
        "claimed_in": str(claim.root) if claim else None,
        "tests_missing": _records(feature.get("tests_missing")),
        "tests_weakened": _records(feature.get("tests_weakened")),
    }
    if status == "in_progress" and feature == active_feature(backlog):
        trail["tests_weakened"] = weakened_since_start(repo, feature)
    if is_sdd(feature):
        trail |= _specified(
            backlog, feature, bool(receipts) and all(each["valid"] for each in receipts)
        )
    return trail


def _next_step(backlog: Backlog, feature: Feature) -> str | None:
    """Where an agent that blocked the feature has said why."""
    with contextlib.suppress(HarnessError):  # The checks report notes that cannot be read.
        return notebook(backlog).read(feature).words(NEXT_STEP) or None
    return None


def _records(stored: object) -> list[dict[str, Any]]:
    return [each for each in stored if isinstance(each, dict)] if isinstance(stored, list) else []


def _specified(backlog: Backlog, feature: Feature, tested: bool) -> dict[str, Any]:
    """A closed feature is shown as it was closed: its spec and its tests may have moved on."""
    spec, closed = spec_of(backlog.places, feature), feature.get("status") == "done"
    proved = feature.get("requirements_proved")
    requirements = list(map(str, proved)) if isinstance(proved, list) else spec.requirements
    evidence = evidence_of(backlog.places, feature, requirements, None if closed else spec)
    problems = [] if closed and proved else spec.problems()
    described = {"folder": spec.folder, "requirements": requirements, "problems": problems}
    found = {"spec": described | {"form": spec.form}, "evidence": evidence._asdict()}
    if closed and has_approval(feature):
        return found | {"approval": {**feature["approval"], "state": "valid"}}
    approval = approval_of(backlog.repo, feature, spec)
    missing = [each.as_json() for each in unproved(backlog.repo, evidence, tested)]
    return {
        **found,
        "approval": {**approval.record, "state": approval.state},
        "tests_missing": missing,
    }


def _receipts(repo: Repo, feature: Feature) -> list[dict[str, Any]]:
    if status_of(feature) in ("done", "cancelled"):
        return [each | {"valid": True} for each in _records(feature.get("receipts"))]
    return [
        {"command": each.command, **(each.receipt or {}), "valid": each.receipt is not None}
        for each in receipt_statuses(repo, feature)
    ]
