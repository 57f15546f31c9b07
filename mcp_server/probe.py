"""`doctor --probe`: start each binding as its client would, and ask which repo it serves."""

import json
import logging
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

import anyio
from mcp import Client, StdioServerParameters, stdio_client
from mcp_types import Implementation, TextResourceContents

from desired_state.bindings import WORKSPACE_FOLDER
from reconciler.bound_entries import command_line
from reconciler.health.clients import Binding, ClientState
from workspace.conditions import Condition
from workspace.repo import Repo
from workspace.version import VERSION

PROBE_NAME = "harness-probe"
TIMEOUT_SECONDS = 30  # what most clients allow


class _Launch(NamedTuple):
    command: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    cwd: Path


def probe_bindings(repo: Repo, states: Sequence[ClientState]) -> Iterator[Condition]:
    # The SDK logs a traceback for each line that is not JSON-RPC. The condition says enough.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    faults: dict[_Launch, str | None] = {}
    for state in states:
        if state.binding is None:
            continue
        launch = _launch(repo, state, state.binding)
        if launch not in faults:
            faults[launch] = _fault(repo, launch)
        code, subject = f"probe.{state.host.key}", f"{state.host.title} ({state.binding.path})"
        if faults[launch]:
            repair = "harness repair"
            if state.binding.scope == "global":
                repair += f" --global --clients {state.host.id}"
            hint = f"Check that this command runs here; `{repair}` restores the binding."
            message = f"{subject}: `{' '.join(launch.command)}` {faults[launch]}"
            yield Condition(code, "error", message, fix_hint=hint)
        else:
            yield Condition(code, "info", f"{subject} starts, and serves this repo")


def _launch(repo: Repo, state: ClientState, binding: Binding) -> _Launch:
    def expanded(text: object) -> str:
        folder = str(repo.root) if state.host.is_editor else WORKSPACE_FOLDER
        return str(text).replace(WORKSPACE_FOLDER, folder)

    entry = binding.entry
    env = entry.get("env") or entry.get("environment")
    variables = tuple((k, expanded(v)) for k, v in env.items()) if isinstance(env, dict) else ()
    start = repo.root if state.host.has_working_folder else Path(repo.root.anchor)
    cwd = start / expanded(entry.get("cwd", "."))
    return _Launch(tuple(map(expanded, command_line(entry))), variables, cwd)


def _fault(repo: Repo, launch: _Launch) -> str | None:
    if not launch.command:
        return "has no command"
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr:
        try:
            served = anyio.run(_served_repo, launch, stderr)
        except Exception as error:  # Whatever the program is, and however it fails.
            stderr.seek(0)
            said = " ".join(stderr.read().split())[-300:]
            return _describe(error) + (f": {said}" if said else "")
    return None if os.path.realpath(served) == str(repo.root) else f"serves {served}, not this repo"


async def _served_repo(launch: _Launch, stderr: TextIO) -> str:
    server = StdioServerParameters(
        command=launch.command[0],
        args=list(launch.command[1:]),
        env={**os.environ, **dict(launch.env)},
        cwd=launch.cwd,
    )
    transport = stdio_client(server, errlog=stderr)
    identity = Implementation(name=PROBE_NAME, version=VERSION)
    with anyio.fail_after(TIMEOUT_SECONDS):
        async with Client(transport, mode="legacy", client_info=identity) as client:
            # A resource, because `toolsets` can turn every tool off.
            [health] = (await client.read_resource("harness://health")).contents
    text = health.text if isinstance(health, TextResourceContents) else ""
    return str(json.loads(text)["repo_path"])


def _describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"did not answer within {TIMEOUT_SECONDS} s"
    if isinstance(error, OSError):
        return f"cannot be started ({error.strerror})"
    return "did not answer as harness does"
