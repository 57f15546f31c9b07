"""`doctor --probe`: start each binding as its client would, and ask which repo it serves."""

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from desired_state.bindings import WORKSPACE_FOLDER
from mcp_server.session import PROBE_CLIENT
from reconciler.bound_entries import command_line
from reconciler.health.clients import Binding, ClientState
from workspace import processes
from workspace.conditions import Condition
from workspace.repo import Repo
from workspace.version import VERSION

TIMEOUT_SECONDS = 30  # what most clients allow

_MAX_LINE_BYTES = 4 * 1024 * 1024
_HANDSHAKE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": PROBE_CLIENT, "version": VERSION},
}


class _Launch(NamedTuple):
    command: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    cwd: Path


def probe_bindings(repo: Repo, states: Sequence[ClientState]) -> Iterator[Condition]:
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
    with tempfile.TemporaryFile() as stderr:
        try:
            served = _served_repo(launch, stderr)
        except processes.StartError as error:
            return f"cannot be started. {error}"
        except (OSError, ValueError, LookupError, TypeError) as error:
            stderr.seek(0)
            said = " ".join(stderr.read().decode(errors="replace").split())[-300:]
            is_late = isinstance(error, TimeoutError)
            how = f"within {TIMEOUT_SECONDS} s" if is_late else "as harness does"
            return f"did not answer {how}" + (f": {said}" if said else "")
    return None if os.path.realpath(served) == str(repo.root) else f"serves {served}, not this repo"


def _served_repo(launch: _Launch, stderr: IO[bytes]) -> str:
    """In plain JSON-RPC, since the SDK's client would start and end the process by itself."""
    server = processes.start(
        launch.command, launch.cwd, env=dict(launch.env), stdin=subprocess.PIPE, stderr=stderr
    )
    with server, ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(_ask_for_repo, server).result(TIMEOUT_SECONDS)
        finally:
            processes.end_tree(server)


def _ask_for_repo(server: subprocess.Popen[bytes]) -> str:
    _send(server, {"id": 1, "method": "initialize", "params": _HANDSHAKE})
    _result(server, 1)
    _send(server, {"method": "notifications/initialized"})
    # A resource, because `toolsets` can turn every tool off.
    _send(server, {"id": 2, "method": "resources/read", "params": {"uri": "harness://health"}})
    return str(json.loads(_result(server, 2)["contents"][0]["text"])["repo_path"])


def _send(server: subprocess.Popen[bytes], message: dict[str, Any]) -> None:
    assert server.stdin
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


def _result(server: subprocess.Popen[bytes], request_id: int) -> Any:
    """Other lines are passed over, as clients pass over a wrapper's greeting."""
    assert server.stdout
    for line in iter(partial(server.stdout.readline, _MAX_LINE_BYTES), b""):
        message = None
        with contextlib.suppress(ValueError):
            message = json.loads(line)
        if isinstance(message, dict) and message.get("id") == request_id:
            return message["result"]
    raise ConnectionError
