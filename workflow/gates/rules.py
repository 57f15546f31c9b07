"""What stands between a feature and its next status. Each problem says how to clear it."""

from typing import Literal

from workflow.backlog.branches import Branches, rival
from workflow.backlog.claims import WorktreeClaim
from workflow.backlog.feature import Feature, label, status_of
from workflow.backlog.lookup import labels_of
from workflow.backlog.store import Backlog
from workflow.gates.spec import Spec
from workflow.loop.advice import budget_refusal
from workflow.loop.store import Loop
from workspace import text

ApprovalState = Literal["valid", "void", "missing"]


def has_approval(feature: Feature) -> bool:
    approval = feature.get("approval")
    return isinstance(approval, dict) and all(map(approval.get, ("by", "at", "spec_digest")))


def approval_state(feature: Feature, spec: Spec) -> ApprovalState:
    if not has_approval(feature):
        return "missing"
    return "valid" if feature["approval"]["spec_digest"] == spec.digest else "void"


def approval_problems(feature: Feature, spec: Spec) -> list[str]:
    state = approval_state(feature, spec)
    if state == "valid":
        return []
    cause = "has changed since it was approved" if state == "void" else "has no approval"
    return [
        f"The spec in {spec.folder}/ {cause}. Stop and ask a person to run "
        f"`harness approve {feature['id']}` in a terminal."
    ]


def dependency_problems(backlog: Backlog, feature: Feature) -> list[str]:
    waiting = backlog.waits_for(feature)
    if not waiting:
        return []
    unknown = [each for each in waiting if type(each) is not int or not backlog.find(each)]
    if unknown:
        named = text.listed(map(repr, unknown))
        return [f"Its depends_on names {named}, which is no feature's id. Correct depends_on."]
    cancelled = cancelled_dependencies(backlog, feature)
    if cancelled:
        return [
            f"It depends on {text.listed(map(label, cancelled))}, which is cancelled. Ask a person "
            f"to reopen that, or run `harness feature set {feature['id']} --depends-on IDS|none`."
        ]
    return [f"It depends on feature {text.listed(labels_of(backlog, waiting))}: finish that first."]


def cancelled_dependencies(backlog: Backlog, feature: Feature) -> list[Feature]:
    waiting = (backlog.find(each) for each in backlog.waits_for(feature) if type(each) is int)
    return [other for other in waiting if other and status_of(other) == "cancelled"]


def claim_problems(claim: WorktreeClaim | None) -> list[str]:
    if claim is None:
        return []
    return [
        f"It is in progress on {claim.branch}, in another worktree, {claim.root}. "
        "Take another feature, or set this one to pending there first."
    ]


def budget_problems(feature: Feature, loop: Loop | None) -> list[str]:
    spent = loop.state.spent_budget if loop else None
    return [budget_refusal(feature, spent)] if spent else []


def branch_problems(backlog: Backlog, feature: Feature, branches: Branches) -> list[str]:
    branch = feature.get("branch")
    started_elsewhere = branch in branches.elsewhere and branch != branches.here
    if feature.get("status") == "in_progress" and started_elsewhere:
        return [f"It is in progress on {branch}, in another worktree. Take another feature."]
    other = rival(backlog, feature, branches)
    if other:
        return [
            f"Feature {label(other)} is in progress here, and a branch has one at a time. "
            "Set that one to done, blocked or pending first, or use another git worktree."
        ]
    return []
