"""Change a feature. Every change of status, from any caller, passes its gates here."""

import contextlib
from collections.abc import Collection, Sequence
from typing import Any

from workflow.actions.add import free_name, set_dependencies
from workflow.actions.approve import ApprovalRequest
from workflow.actions.close import close, transaction
from workflow.actions.details import Details
from workflow.actions.rename import planned_moves, rename
from workflow.actions.reopen import end_round
from workflow.backlog.claims import deciding_claims, note_start
from workflow.backlog.feature import (
    Feature,
    Status,
    count_resume,
    label,
    recorded_messages,
    status_of,
)
from workflow.backlog.lookup import Reference, id_of, labels_of
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workflow.gates.approval import Approvals
from workflow.gates.evidence import Given, documents_with
from workflow.gates.spec import Spec, spec_of
from workflow.gates.transitions import Code, Ruling, may_become
from workflow.loop import status_events
from workflow.loop.advice import WAY_OUT, next_action
from workflow.loop.store import Loop, Loops
from workflow.progress import head
from workflow.progress.keeping import notebook
from workflow.progress.notes import write_markdown
from workflow.views.listing import unfinished_count
from workspace import clock, text
from workspace.errors import FileError, HarnessError
from workspace.repo import Repo

_NAMED = 10


class GateError(HarnessError):
    """`request` is set where a person's approval of the spec is all that a start lacks."""

    def __init__(
        self,
        feature: Feature,
        status: str,
        problems: list[str],
        request: ApprovalRequest | None = None,
        codes: Collection[Code] = (),
    ) -> None:
        opening = f"Feature {label(feature)} cannot become {status}."
        message = ("\n- " if len(problems) > 1 else " ").join([opening, *problems])
        if status == "done" and {"receipt", "test"} & set(codes):
            message += f"\n{WAY_OUT}"
        elif set(codes) == {"approval"} and feature.get("status") == "pending":
            message += " Before you stop, set spec_ready, so that it shows as waiting."
        super().__init__(message)
        self.problems, self.request, self.codes = problems, request, codes


def update_feature(
    repo: Repo,
    feature_id: Reference,
    status: Status | None = None,
    name: str | None = None,
    description: str | None = None,
    depends_on: Sequence[Reference] | None = None,
    *,
    by_agent: bool = False,
    holds_claim: bool = False,
    spec: str | None = None,
    priority: int | str | None = None,
    ticket: str | None = None,
    evidence: str | None = None,
    review: str | None = None,
) -> dict[str, Any]:
    """Apply the whole change or none of it, and return the reply of `harness_update`.

    `holds_claim` is for the runner, which closes a feature in another worktree than its agent's.
    """
    details = Details(spec or None, priority, ticket)
    given = Given(text.clean(evidence or "", "evidence"), text.clean(review or "", "review"))
    if any(given) and status != "done":
        raise HarnessError("Give evidence and review with the status done.")
    with transaction(repo) as backlog, deciding_claims(repo):
        feature = backlog.get_open(id_of(backlog, feature_id))
        loop, old_name = Loops(backlog).find(feature), feature["name"]
        renamed = name is not None and name != old_name
        new_name = free_name(backlog, name or "", feature) if renamed else old_name
        edited = renamed or description is not None or depends_on is not None or details.are_given
        if status is None and not edited:
            raise HarnessError("Nothing to change. Give a status, name, description or depends_on.")
        if status == status_of(feature) and (
            status == "cancelled" or (edited and status != "done")
        ):
            status = None  # Callers repeat the status when they only edit.
        if by_agent:
            _check_left_to_agents(backlog, feature, status, depends_on)
        _edit(backlog, feature, description, depends_on, details)
        moves = planned_moves(backlog, feature, new_name)
        if not moves:
            feature["name"] = new_name  # The gates read the files under the name that has them.
        if status and status_of(feature) == "cancelled":
            end_round(feature)
        ruling = Ruling()
        if status:
            ruling = _pass_gates(backlog, feature, status, loop, given, holds_claim)
        notebook(backlog).check_readable()
        if renamed:
            rename(backlog, feature, old_name, new_name, moves)
        if status != "done":
            return _store(backlog, feature, status, ruling, loop)
        if edited or "earlier" in feature:
            backlog.put(feature)  # The two copies of a half-closed feature must agree.
        return _close(backlog, feature, ruling.gained, given)


def start_added(repo: Repo, reply: dict[str, Any]) -> dict[str, Any]:
    """Start the feature of a reply of `add_feature`. Where a gate refuses, it stays pending."""
    try:
        started = update_feature(repo, reply["added"]["id"], "in_progress")
    except GateError as refusal:
        return reply | {"not_started": _why_not_started(repo, reply, refusal)}
    return reply | {"added": started["updated"], "next": started["next"]}


def _why_not_started(repo: Repo, reply: dict[str, Any], refusal: GateError) -> str:
    """Without the layouts of a spec, where the reply holds them already."""
    spec = spec_of(Places(repo), reply["added"]) if "write" in reply else None
    if spec is None or not spec.is_unwritten:
        return str(refusal)
    others = [each for each in refusal.problems if each not in spec.problems()]
    return str(GateError(reply["added"], "in_progress", [*others, "Write its spec first."]))


def _check_left_to_agents(
    backlog: Backlog, feature: Feature, status: str | None, depends_on: Sequence[Reference] | None
) -> None:
    """Or an agent could undo a cancelling, or pass the dependency gate by taking it away."""
    if status and status_of(feature) == "cancelled":
        raise HarnessError(
            f"Feature {label(feature)} is cancelled. Take another, or ask a person to run "
            f"`harness feature reopen {feature['id']}`."
        )
    if depends_on is None:
        return
    kept = [id_of(backlog, each) for each in depends_on]
    unfinished = [d for d in backlog.waits_for(feature) if type(d) is int and backlog.find(d)]
    dropped = [d for d in unfinished if d not in kept]
    if dropped:
        named = text.listed(labels_of(backlog, dropped))
        raise HarnessError(
            f"Feature {label(feature)} waits for {named}: keep that in depends_on "
            "and finish it first. To drop it, stop and ask a person to run "
            f"`harness feature set {feature['id']} --depends-on IDS|none`."
        )


def _edit(
    backlog: Backlog,
    feature: Feature,
    description: str | None,
    depends_on: Sequence[Reference] | None,
    details: Details,
) -> None:
    if description is not None:
        feature["description"] = text.clean(description, "description")
    details.apply(backlog.places, feature)
    if depends_on is not None:
        set_dependencies(backlog, feature, depends_on)
        waiting = backlog.waits_for(feature) if feature.get("status") == "in_progress" else None
        if waiting:
            raise HarnessError(
                f"Feature {label(feature)} is in progress, so it cannot wait for "
                f"{text.listed(labels_of(backlog, waiting))}. Set it to blocked or pending first."
            )


def _pass_gates(
    backlog: Backlog,
    feature: Feature,
    status: str,
    loop: Loop | None,
    given: Given,
    holds_claim: bool,
) -> Ruling:
    ruling = may_become(backlog, feature, status, loop, given)
    if holds_claim:
        ruling.problems = [each for each in ruling.problems if each.code != "claimed"]
    if not ruling.problems:
        return ruling
    lacks_only_a_yes = status == "in_progress" and ruling.codes == {"approval"}
    can_ask = lacks_only_a_yes and Approvals(backlog.repo).mode == "local"
    request = ApprovalRequest(feature, ruling.spec, None) if can_ask else None
    raise GateError(
        feature, status, [each.message for each in ruling.problems], request, ruling.codes
    )


def _store(
    backlog: Backlog, feature: Feature, status: str | None, ruling: Ruling, loop: Loop | None
) -> dict[str, Any]:
    loops = Loops(backlog)
    if status == "in_progress":
        loop = loop or loops.find_or_start(feature)
    if status:
        _enter(feature, status, ruling.gained, loop)
    advice = None
    if status == "spec_ready" and ruling.spec:
        advice = _approval_advice(backlog, feature, ruling.spec)
    if status == "in_progress" and loop:
        advice = _start_advice(backlog, feature, ruling.spec, loop)
        note_start(backlog, feature)
    backlog.put(feature)
    if loop:
        loops.save(loop, feature)
        head.write_head(backlog, feature, loop)
    notebook(backlog).follow_active()
    reply: dict[str, Any] = {"updated": feature, "total_features": unfinished_count(backlog)}
    return reply | ({"next": advice} if advice else {})


def _enter(feature: Feature, status: str, gained: Feature, loop: Loop | None) -> None:
    if status == "cancelled":
        gained = {"cancelled_at": clock.timestamp()}
    else:
        count_resume(feature, status)
        feature.pop("cancelled_at", None)  # With it, a blocked feature would be read as cancelled.
    if loop and status in ("blocked", "cancelled"):
        status_events.end(loop, "blocked")
    restarted = feature.get("status") != status
    if loop and status == "in_progress" and (restarted or loop.state.status == "blocked"):
        status_events.resume(loop)
    feature.pop("branch", None)
    feature.pop("started_in", None)
    feature |= {"status": status, **gained}


def _approval_advice(backlog: Backlog, feature: Feature, spec: Spec) -> str:
    approvals = Approvals(backlog.repo)
    if approvals.of(feature, spec).state == "valid":
        return "The spec is approved. Set the status in_progress to start."
    if approvals.mode == "merged":
        return "Commit the spec and this status for people to merge. Write no code until then."
    return (
        f"A person must approve the spec, with `harness approve {feature['id']}` or when you "
        "set the status in_progress and the client asks them. Write no code until then."
    )


def _start_advice(backlog: Backlog, feature: Feature, spec: Spec | None, loop: Loop) -> str:
    """The whole way to the close, now that any file can still change without a new test run."""
    steps = ["Make the change with its tests, and whatever else the repo's rules ask for."]
    with contextlib.suppress(FileError):  # The close reports a broken config.
        if backlog.repo.config().testing.commands:
            steps.append("Then run `harness test`.")
    if spec and spec.requirements:
        steps.append(
            f"Have it reviewed. Set done, with evidence (`{spec.requirements[0]} -> FILE::TEST` "
            "for each requirement) and review."
        )
    else:
        steps.append("Set done.")
    if loop.state.attempt_index > 1 or loop.state.phase != "plan":
        steps.append(f"In its loop: {next_action(feature, loop.state)}")
    return " ".join([*steps, WAY_OUT])


def _close(backlog: Backlog, feature: Feature, gained: Feature, given: Given) -> dict[str, Any]:
    for path, markdown in documents_with(backlog.places, feature, given).items():
        write_markdown(backlog.places, path, markdown)
    archived = feature | {"status": "done", "closed_at": clock.timestamp(), **gained}
    close(backlog, feature, archived)
    notebook(backlog).follow_active()
    advice = ["Commit the work together with the workflow's files."]
    if not archived["receipts"]:
        advice.append("No test was required: no testing command of harness.config.json applies.")
    weakened = recorded_messages(archived.get("tests_weakened"))
    if weakened:
        advice.append(f"Tell the person of weakened tests: {text.listed(weakened, _NAMED)}.")
    total = unfinished_count(backlog)
    return {"updated": archived, "total_features": total, "next": " ".join(advice)}
