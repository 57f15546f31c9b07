"""Features, their loops, and the notes on the work."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AliasChoices, Field

from mcp_server.listing import ID_OR_NAME
from mcp_server.tool import Arguments, Call, NonEmpty, Result, tool
from workflow.backlog.feature import Status, label
from workflow.loop.reducer import Actor, Phase, Progress
from workspace import text
from workspace.errors import HarnessError

if TYPE_CHECKING:
    from workflow.actions.approve import ApprovalRequest

Id = Annotated[Annotated[int, Field(ge=1)] | NonEmpty, ID_OR_NAME]
Ids = Annotated[list[Annotated[int | str, ID_OR_NAME]], Field(max_length=1000)]

_ECHOED_CHARS = 300
_SPEC_CHARS_SHOWN = 3000


class Add(Arguments):
    name: NonEmpty
    description: str = ""
    sdd: bool = False
    depends_on: Ids = Field([])
    spec: str | bool | None = None
    priority: int | str | None = None
    ticket: str | None = None
    start: bool = False


class Update(Arguments):
    id: Id
    status: Status | None = None
    name: str | None = None
    description: str | None = None
    depends_on: Ids | None = None
    spec: str | None = None
    priority: int | str | None = None
    ticket: str | None = None
    evidence: str | list[str] | None = None
    review: str | None = None


class LoopStatus(Arguments):
    feature_id: Id | None = None


class LoopEvent(Arguments):
    feature_id: Id
    phase: Phase
    actor: Actor
    outcome: NonEmpty
    summary: NonEmpty
    verification: str | None = None
    error_signature: str | None = None
    progress_delta: Progress | None = None
    strategy_delta: str | None = None
    next_actor: Actor | None = None


class Log(Arguments):
    entry: NonEmpty


class SectionText(Arguments):
    content: NonEmpty


class HistoryEntry(Arguments):
    agent: NonEmpty = Field(validation_alias=AliasChoices("agent", "agente"))
    plan: NonEmpty
    changes: NonEmpty = Field(validation_alias=AliasChoices("changes", "cambios"))
    verification: NonEmpty = Field(validation_alias=AliasChoices("verification", "verificacion"))
    outcome: NonEmpty = Field(validation_alias=AliasChoices("outcome", "cierre"))


def _brief(reply: dict[str, Any], key: str) -> dict[str, Any]:
    """The agent has no need to read its own long description back."""
    description = reply[key].get("description")
    if not isinstance(description, str):
        return reply
    return reply | {key: reply[key] | {"description": text.clip(description, _ECHOED_CHARS)}}


@tool(
    "harness_add",
    "Add a feature. sdd: needs an approved spec. spec: an existing folder. priority: 0 first.",
    Add,
    toolset="workflow",
    risk="R1",
)
def add(call: Call, arguments: Add) -> Result:
    """Adds a feature, and gives `added` and `total_features`.

    For a spec, `or_write` gives the one-file layout and `write` that of four files, or `spec` says
    what its folder holds. `not_started` says why `start` was refused.
    """
    from workflow.actions.add import add_feature
    from workflow.actions.update import start_added

    given = dict(vars(arguments))
    if isinstance(arguments.spec, bool):  # It can only mean that a spec is needed, or is not.
        given |= {"spec": None, "sdd": arguments.sdd or arguments.spec}
    start = given.pop("start")
    reply = add_feature(call.repo, **given)
    return _brief(start_added(call.repo, reply) if start else reply, "added")


@tool(
    "harness_update",
    "Change a feature. done needs `harness test`; "
    "sdd also evidence (`R1 -> FILE::TEST`) and review (`Verdict: APPROVED`).",
    Update,
    toolset="workflow",
    risk="R1",
)
def update(call: Call, arguments: Update) -> Result:
    """Changes a feature through the gates, and gives `updated` and `total_features`.

    Starting a feature that has a spec asks the person to approve it. `depends_on` must keep the
    dependencies that are not done.
    """
    from workflow.actions.approve import approve
    from workflow.actions.update import GateError, update_feature

    changes = dict(vars(arguments))
    if isinstance(arguments.evidence, list):
        changes["evidence"] = "\n".join(arguments.evidence)
    change = partial(update_feature, call.repo, changes.pop("id"), **changes, by_agent=True)
    try:
        return _brief(change(), "updated")
    except GateError as refusal:
        if refusal.request is None or not _person_agrees(call, refusal.request):
            raise
        approve(call.repo, refusal.request.feature["id"], refusal.request.digest, "elicitation")
    return _brief(change(), "updated")


def _person_agrees(call: Call, request: "ApprovalRequest") -> bool:
    """False where the client cannot ask."""
    feature = request.feature
    question = f"{request.question}\n\n{request.details(_SPEC_CHARS_SHOWN)}\n\n({request.digest})"
    if question not in call.answers and any(q.startswith(request.question) for q in call.answers):
        raise HarnessError(
            f"The spec of {label(feature)} changed while the person was reading it, so nothing "
            "was approved. Finish the spec, then ask to start again."
        )
    answer = call.confirm(question)
    if answer is False:
        raise HarnessError(
            f"The person did not approve the spec of {label(feature)}. Stop and ask them what "
            f"should change. They can also approve it with `harness approve {feature['id']}`."
        )
    return bool(answer)


@tool(
    "harness_loop_status",
    "A feature's loop.",
    LoopStatus,
    toolset="workflow",
    if_cut="The file under `path` holds the rest.",
)
def loop_status(call: Call, arguments: LoopStatus) -> Result:
    """Gives the loop of that feature, or of the active one.

    The reply has `exists`, `feature_id?`, `feature_name?`, `path?`, `loop?`, `loop_summary?` and
    `next?`.
    """
    from workflow.views import loop_status as view

    return view.loop_status(call.repo, arguments.feature_id)


@tool(
    "harness_loop_event",
    "Optional. End a phase: success, failed, rejected or blocked.",
    LoopEvent,
    toolset="workflow",
    risk="R1",
)
def loop_event(call: Call, arguments: LoopEvent) -> Result:
    """Records how the current phase ended, and gives the loop's new state. It is optional."""
    from workflow.actions.record_event import ReportedEvent, record_event
    from workflow.backlog.lookup import id_of
    from workflow.backlog.store import read_backlog

    report = ReportedEvent(*(getattr(arguments, field) for field in ReportedEvent._fields))
    given = arguments.feature_id
    feature_id = given if isinstance(given, int) else id_of(read_backlog(call.repo), given)
    return record_event(call.repo, feature_id, report)


@tool("harness_log", "Log progress.", Log, toolset="workflow", risk="R1")
def log(call: Call, arguments: Log) -> Result:
    """Adds a dated line to the notes of the feature in hand."""
    from workflow.actions import write_notes

    return {"logged": text.clip(write_notes.log(call.repo, arguments.entry), _ECHOED_CHARS)}


@tool(
    "progress_set_plan",
    "Replace the plan.",
    SectionText,
    toolset="workflow",
    risk="R1",
)
def set_plan(call: Call, arguments: SectionText) -> Result:
    """Replaces the plan in those notes."""
    from workflow.actions import write_notes
    from workflow.progress import notes

    return {"updated": write_notes.set_section(call.repo, notes.PLAN, arguments.content)}


@tool(
    "progress_next_step",
    "Set the next step or blocker.",
    SectionText,
    toolset="workflow",
    risk="R1",
)
def set_next_step(call: Call, arguments: SectionText) -> Result:
    """Replaces the next step in those notes, which status and `harness feature show` give."""
    from workflow.actions import write_notes
    from workflow.progress import notes

    return {"updated": write_notes.set_section(call.repo, notes.NEXT_STEP, arguments.content)}


@tool(
    "history_append",
    "Record a session.",
    HistoryEntry,
    toolset="workflow",
    risk="R1",
)
def append_history(call: Call, arguments: HistoryEntry) -> Result:
    """Adds a session to the history.

    It also accepts the names `agente`, `cambios`, `verificacion` and `cierre`.
    """
    from workflow.actions import write_notes

    return write_notes.append_session(call.repo, dict(vars(arguments)))


TOOLS = (add, update, loop_status, loop_event, log, set_plan, set_next_step, append_history)
