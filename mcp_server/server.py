"""The protocol's methods, on the SDK's low-level server."""

import asyncio
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

import mcp_types as types
from mcp.server import CallNext, HandlerResult, Server, ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from desired_state.prose import ROLES
from mcp_server import dispatch, elicitation, listing
from mcp_server.resources import RESOURCES, instructions, prompt_text
from mcp_server.session import Session
from mcp_server.tool import Call, Unanswered
from mcp_server.tools import tool_named
from mcp_server.workers import Workers, lane_of
from workspace import watcher
from workspace.errors import HarnessError
from workspace.version import VERSION

Context = ServerRequestContext[Any]

_PROGRESS_SECONDS = 1
_STOP_SECONDS = 5
_POLL_SECONDS = 0.02


class HarnessServer:
    def __init__(self, session: Session) -> None:
        watcher.turn_on()
        self._session = session
        self._workers = Workers()
        self._questions = elicitation.OpenQuestions()
        self._in_flight = 0
        self.sdk: Server[Any] = Server(
            "harness",
            version=VERSION,
            instructions=instructions(session),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=_list_resources,
            on_list_resource_templates=_list_resource_templates,
            on_read_resource=self._read_resource,
            on_list_prompts=_list_prompts,
            on_get_prompt=_get_prompt,
        )
        self.sdk.middleware = [self._count, self._greet]

    def close(self) -> None:
        """End the commands that still run, and write down what is pending."""
        self._workers.stop(_STOP_SECONDS)
        self._session.close()

    async def drain(self, seconds: float) -> None:
        """Give the requests that have arrived that long to be answered."""
        deadline, quiet_polls = time.monotonic() + seconds, 0
        # Twice, since a request is on its way just before it is counted and just after.
        while quiet_polls < 2 and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
            quiet_polls = 0 if self._in_flight else quiet_polls + 1

    async def _count(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        self._in_flight += 1
        try:
            return await call_next(ctx)
        finally:
            self._in_flight -= 1

    async def _greet(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS and ctx.request_id is not None:
            client = ctx.session.client_params
            self._session.greet(client.client_info.name if client else None)
        result = await call_next(ctx)
        if ctx.method == "initialize":  # valid, or the line above had raised
            self._session.greet((ctx.params or {})["clientInfo"]["name"])
        elif ctx.method == "tools/list":  # Once the reply is out: some clients then kill us.
            self._session.record_start_in(_POLL_SECONDS / 4)
        return result

    async def _list_tools(self, _context: Context, _params: object) -> types.ListToolsResult:
        tools = dispatch.offered_tools(self._session)
        return types.ListToolsResult.model_validate({"tools": list(map(listing.describe, tools))})

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        call = Call(self._session, elicitation.can_ask(context), self._questions.answers_in(params))
        work = partial(dispatch.run_tool, call, params.name, params.arguments or {})
        lane = lane_of(tool_named(params.name))
        with _reporting_progress(context):
            while True:
                try:
                    reply = await self._workers.run(lane, work, call.cancelled)
                    break
                except Unanswered as unanswered:
                    question = unanswered.question
                if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return self._questions.put(params, question, call.answers)
                answer = await elicitation.ask_now(context, question)
                if answer is None:
                    call.can_ask = False
                else:
                    call.answers[question] = answer
        content = types.TextContent(text=reply.text)
        return types.CallToolResult(content=[content], is_error=reply.is_error)

    async def _read_resource(
        self, _context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        session, uri = self._session, params.uri
        resource = RESOURCES.get(uri)
        if resource is None:
            message = f"No resource {uri[:200]!r}. resources/list names them."
            raise MCPError(types.INVALID_PARAMS, message)
        logged = {"resource": resource.name, "uri": uri}
        try:
            read = partial(resource.read, session)
            text, meta = await self._workers.run("read", read, threading.Event())
        except HarnessError as error:
            session.journal.log("resource_read_finished", logged | {"ok": False})
            raise MCPError(types.INTERNAL_ERROR, session.repo.describe(error)) from error
        session.journal.log("resource_read_finished", logged | {"ok": True})
        content = types.TextResourceContents(
            uri=uri, mime_type=resource.mime_type, text=text, _meta=meta
        )
        return types.ReadResourceResult(contents=[content])


async def _list_resources(_context: Context, _params: object) -> types.ListResourcesResult:
    return types.ListResourcesResult(
        resources=[
            types.Resource(uri=uri, name=resource.name, mime_type=resource.mime_type)
            for uri, resource in RESOURCES.items()
        ]
    )


async def _list_resource_templates(
    _context: Context, _params: object
) -> types.ListResourceTemplatesResult:
    """There are none, but clients that see resources ask, and some report an error as a fault."""
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _list_prompts(_context: Context, _params: object) -> types.ListPromptsResult:
    task = types.PromptArgument(name="task", description="What to work on.", required=False)
    return types.ListPromptsResult(
        prompts=[
            types.Prompt(name=role, description=description, arguments=[task])
            for role, description in ROLES.items()
        ]
    )


async def _get_prompt(
    _context: Context, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    try:
        text = prompt_text(params.name, (params.arguments or {}).get("task"))
    except HarnessError as error:
        raise MCPError(types.INVALID_PARAMS, str(error)) from error
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=ROLES[params.name], messages=[message])


@contextmanager
def _reporting_progress(context: Context) -> Iterator[None]:
    """Tell a client that asked for it that the call is alive, which also resets its timeout."""

    async def report() -> None:
        for seconds in count(_PROGRESS_SECONDS, _PROGRESS_SECONDS):
            await asyncio.sleep(_PROGRESS_SECONDS)
            await context.session.report_progress(seconds, message=f"Running for {seconds} s")

    wanted = "progress_token" in (context.meta or {})
    reporter = asyncio.create_task(report()) if wanted else None
    try:
        yield
    finally:
        if reporter:
            reporter.cancel()
