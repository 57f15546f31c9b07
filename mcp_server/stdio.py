"""The server as a process: loading the SDK, stdio, and a clean end."""

import gc
import logging
import os
import threading
from functools import partial
from typing import IO, TYPE_CHECKING, NoReturn, cast

import anyio
from pydantic import BaseModel

from mcp_server.opening import Opening
from mcp_server.session import Session
from mcp_server.signals import on_signal
from workspace.errors import FileError
from workspace.repo import Repo

if TYPE_CHECKING:
    from mcp_server.server import HarnessServer

_DRAIN_SECONDS = 1.0

_log = logging.getLogger(__name__)


def serve(repo: Repo, client_flag: str | None, *, opening: Opening | None = None) -> NoReturn:
    """Serve until stdin closes or a signal arrives, then end the process."""
    session = Session(repo, client_flag)
    # In a thread, because the interrupted code may hold a lock that closing needs.
    stop_loading = partial(_exit_unloaded, session, opening)
    on_signal(lambda: threading.Thread(target=stop_loading).start())
    if opening and opening.stop_wanted.is_set():
        stop_loading()
    server = _load(session)
    on_signal(lambda: threading.Thread(target=_exit, args=[server, 0]).start())
    try:
        repo.config()
    except FileError as error:
        _log.warning("harness refuses changes until its config is fixed: %s", error)
    code = 0
    try:
        anyio.run(_run, server, opening)
    except* (OSError, anyio.BrokenResourceError):
        pass  # The client went away in the middle of a reply.
    except* Exception:
        _log.exception("The server failed")
        code = 1
    _exit(server, code)


def import_sdk() -> None:
    """Import the SDK so that each of its hundreds of models is built when it is first used.

    A session uses a few, and building all would hold up the first tool call. The SDK has no such
    option, so pydantic's default is changed, for this import alone.
    """
    defaults = BaseModel.model_config
    BaseModel.model_config = defaults | {"defer_build": True}
    try:
        import mcp.server  # noqa: F401
    finally:
        BaseModel.model_config = defaults


def _load(session: Session) -> "HarnessServer":
    gc.disable()  # Imports make many objects and no garbage.
    import_sdk()
    from mcp_server.server import HarnessServer

    server = HarnessServer(session)
    gc.freeze()
    gc.enable()
    return server


async def _run(server: "HarnessServer", opening: Opening | None) -> None:
    from mcp.server.stdio import stdio_server
    from mcp.shared.message import SessionMessage

    relay, relayed = anyio.create_memory_object_stream[SessionMessage | Exception]()
    wire = anyio.wrap_file(cast("IO[str]", opening)) if opening else None
    async with stdio_server(wire, wire) as (incoming, outgoing), anyio.create_task_group() as tasks:
        options = server.sdk.create_initialization_options()
        tasks.start_soon(server.sdk.run, relayed, outgoing, options)
        async with relay:
            async for message in incoming:
                await relay.send(message)
            # The SDK drops what is unanswered when its input ends, as it does at once in a pipe.
            await server.drain(_DRAIN_SECONDS)


def _exit_unloaded(session: Session, opening: Opening | None) -> NoReturn:
    """A client that only lists its servers leaves before the SDK is there. Its start counts."""
    try:
        if opening and opening.greeted.is_set():
            session.greet(opening.client_name)
            session.close()
    finally:
        os._exit(0)


def _exit(server: "HarnessServer", code: int) -> NoReturn:
    try:
        server.close()
    finally:
        os._exit(code)  # A normal exit would wait for the thread that is blocked reading stdin.
