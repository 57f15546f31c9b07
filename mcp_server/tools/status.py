"""Where the work stands, and what the session has cost."""

from typing import Literal

from mcp_server.tool import Arguments, Call, Result, tool
from workflow.metrics import read_metrics
from workspace.errors import FileError


class Status(Arguments):
    mode: Literal["full", "brief_only", "brief_minimal"] = "full"


@tool(
    "harness_status",
    "Where work stands. Prefer brief_minimal.",
    Status,
    toolset="workflow",
    if_cut="Use mode brief_only, or `harness feature list` in a shell.",
)
def status(call: Call, arguments: Status) -> Result:
    """Says where the work stands, with the object of `harness status --json`."""
    call.variant = arguments.mode
    if arguments.mode != "brief_minimal":
        call.session.client_id()  # so that this very client is shown as verified
    if arguments.mode == "full":
        call.session.journal.flush()
    report = call.session.status.read(arguments.mode)
    if arguments.mode != "brief_minimal":
        return report
    from reconciler.health import briefs

    return briefs.fitted(report, briefs.MINIMAL_BYTES)


@tool(
    "harness_metrics",
    "Token use and policy.",
    Arguments,
    toolset="workflow",
)
def metrics(call: Call, _: Arguments) -> Result:
    """Gives `metrics`, `permission_policy` and `note`."""
    call.session.journal.flush()
    note = "Tokens are estimated as bytes / 4. `harness metrics --reset` starts again."
    try:
        policy = call.repo.config().permission_policy.model_dump(by_alias=True)
    except FileError as error:
        policy = None
        note = f"Changes are refused while the config is broken: {call.repo.describe(error)}"
    return {"metrics": read_metrics(call.repo), "permission_policy": policy, "note": note}


TOOLS = (status, metrics)
