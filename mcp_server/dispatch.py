"""From a tool's name and raw arguments to its reply. Blocking code that needs no MCP SDK."""

import time
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from mcp_server import guards, leaks, policy
from mcp_server.replies import Reply, render
from mcp_server.session import Session
from mcp_server.tool import Arguments, Call, Result, Tool, ToolError
from mcp_server.tools import all_tools, tool_named
from workflow import metrics
from workspace.config.load import suggestion
from workspace.errors import HarnessError, describe_os_error
from workspace.repo import Repo

# The arguments that the log may hold. Any other can carry a file's content or a secret.
_LOGGED_ARGUMENTS = frozenset({"path", "filename", "mode", "id", "feature_id", "status", "phase"})
# Gemini CLI 0.72 adds this to every tool, acts on it itself, and sends it on.
_CLIENTS_OWN_ARGUMENTS = ("wait_for_previous",)
_NAMED_ARGUMENTS = 5


def reply_to(repo: Repo, name: str, arguments: Mapping[str, Any] | None = None) -> Reply:
    """What the server would answer, without a trace in the metrics or the log."""
    return run_tool(Call(Session(repo, recording=False)), name, arguments or {})


def offered_tools(session: Session) -> list[Tool]:
    toolsets = session.config().toolsets
    return [tool for tool in all_tools().values() if tool.toolset in toolsets]


def run_tool(call: Call, name: str, given: Mapping[str, Any]) -> Reply:
    """Every failure becomes a reply. Only `Unanswered` gets out."""
    tool = tool_named(name)
    if tool is None:
        hint = suggestion(name[:80], [tool.name for tool in offered_tools(call.session)])
        return Reply(f"Unknown tool {name[:80]!r}{hint}. tools/list names the tools.", True)
    ignored = _ignored_arguments(tool, given)
    try:
        arguments = _validate(tool, given)
    except HarnessError as error:
        return _failure(call, tool, error, ignored)
    started = time.perf_counter()
    try:
        _require_offered(call.session, tool)
        if tool.risk == "R1":
            leaks.require_no_credential(vars(arguments))
        policy.authorize(call, tool, arguments)
        guards.require_record(call.session, tool.name, call.confirm)
        reply = Reply(render(_noting(ignored, tool.handler(call, arguments)), tool.if_cut))
    except Exception as error:
        reply = _failure(call, tool, error, ignored)
    _record(call, tool, arguments, reply, time.perf_counter() - started)
    return reply


def _require_offered(session: Session, tool: Tool) -> None:
    if tool.toolset not in session.config().toolsets:
        raise HarnessError(
            f"{tool.name} is turned off. Ask the person to add {tool.toolset!r} to `toolsets` "
            "in the config."
        )


def _validate(tool: Tool, given: Mapping[str, Any]) -> Arguments:
    try:
        return tool.arguments.model_validate({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")
            for problem in error.errors()
        )
        raise HarnessError(
            f"Invalid arguments for {tool.name} (-32602): {'; '.join(problems)}. "
            "Correct them and call again."
        ) from error


def _ignored_arguments(tool: Tool, given: Mapping[str, Any]) -> str | None:
    """Names what had no effect, with what may have been meant."""
    names = [name for name, value in given.items() if value is not None]
    accepted = tool.arguments.accepted_names()
    used = {next((name for name in choices if name in names), None) for choices in accepted}
    known = [choices[0] for choices in accepted]
    ignored = [name for name in names if name not in used and name not in _CLIENTS_OWN_ARGUMENTS]
    if not ignored:
        return None
    named = ", ".join(
        name[:40] + suggestion(name[:40], known) for name in ignored[:_NAMED_ARGUMENTS]
    )
    more = " and more" if len(ignored) > _NAMED_ARGUMENTS else ""
    return f"{named}{more}. {tool.name} takes: {', '.join(known) or 'nothing'}."


def _noting(ignored: str | None, result: Result) -> Result:
    if ignored is None:
        return result
    if isinstance(result, str):
        return f"[Ignored arguments: {ignored}]\n{result}"
    note = {"ignoredArguments": ignored}
    return [*result, note] if isinstance(result, list) else {**result, **note}


def _failure(call: Call, tool: Tool, error: Exception, ignored: str | None) -> Reply:
    if isinstance(error, OSError):
        error = HarnessError(describe_os_error(error))
    if not isinstance(error, HarnessError):
        from workspace import error_log

        error = HarnessError(error_log.record(error, f"the tool {tool.name}"))
    message = call.repo.describe(error)
    result: Result = {"error": message}
    if isinstance(error, ToolError):
        result = {"error": message, **error.details}
    elif tool.toolset in ("inbox", "memory"):
        result = message  # as in arufheim-harness
    return Reply(render(_noting(ignored, result), tool.if_cut), True)


def _record(call: Call, tool: Tool, arguments: Arguments, reply: Reply, seconds: float) -> None:
    journal, values = call.session.journal, vars(arguments)
    logged = {
        name: value[:200] if isinstance(value, str) else value
        for name, value in values.items()
        if name in _LOGGED_ARGUMENTS and value is not None
    }
    outcome = {"ok": not reply.is_error, "durationMs": round(seconds * 1000)}
    journal.log("tool_call_finished", {"tool": tool.name, "input": logged, **outcome})
    if tool.name == "harness_metrics":
        return
    reply_bytes = len(reply.text.encode())
    surface = ":".join(filter(None, ("tool", tool.name, call.variant)))
    journal.count(metrics.tool_call(tool.name) | metrics.response(surface, reply_bytes))
    # A command that fails has run all the same.
    kind = _activity(tool)
    if kind and (not reply.is_error or call.counted_bytes is not None):
        written = sum(len(value.encode()) for value in values.values() if isinstance(value, str))
        default = reply_bytes if tool.read_only else written
        amount = default if call.counted_bytes is None else call.counted_bytes
        journal.count(metrics.activity(kind, amount))


def _activity(tool: Tool) -> metrics.Activity | None:
    if tool.risk == "R3":
        return "command"
    if tool.toolset == "memory":
        return "memory_read" if tool.read_only else "memory_write"
    if tool.read_only:
        return None if tool.toolset == "workflow" else "repo_read"
    return "repo_write"
