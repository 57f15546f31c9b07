"""One start of an agent: its log, its deadline, and what it said."""

import contextlib
import json
import re
import shlex
import threading
from pathlib import Path
from typing import IO, NamedTuple

from runner.limits import Limits
from workspace import files, processes, text
from workspace.headless import AgentReply, Headless, Launch

MAX_LOG_BYTES = 64 * 1024 * 1024

_MAX_LINE_BYTES = 8 * 1024 * 1024
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Ended(NamedTuple):
    outcome: processes.Outcome
    reply: AgentReply

    @property
    def well(self) -> bool:
        return not (self.outcome.exit_code or self.reply.error or self.reply.out_of_budget)

    @property
    def cause(self) -> str:
        """In its own words: the last line that names an error, else its last lines."""
        printed = _ESCAPES.sub("", self.outcome.stderr.strip() or self.outcome.stdout)
        lines = [line for line in printed.splitlines() if line.strip()]
        named = [line for line in lines if re.match(r"(?i)\W*\w*error\b", line)]
        return text.one_line(self.reply.error or " ".join(named[-1:] or lines[-2:]), 400)


class _Either(threading.Event):
    """Set once the run has ended, or once this agent alone has to."""

    def __init__(self, run_ended: threading.Event) -> None:
        super().__init__()
        self._run_ended = run_ended

    def is_set(self) -> bool:
        return super().is_set() or self._run_ended.is_set()


class AgentSession:
    def __init__(self, agent: Headless, reply: AgentReply, limits: Limits) -> None:
        self._agent, self._reply, self._limits = agent, reply, limits
        self._cancel = _Either(limits.cancel)
        self._unfinished_lines = {"stdout": b"", "stderr": b""}

    def run(
        self,
        launch: Launch,
        prompt: str,
        *,
        folder: Path,
        env: processes.Variables,
        seconds: float,
        log: Path,
        usage_file: Path,
    ) -> Ended:
        """Raises `StartError`."""
        asked = prompt.encode(errors="replace")
        usage_file.unlink(missing_ok=True)
        with open(log, "wb", buffering=0) as file, contextlib.ExitStack() as written:
            for path, content in launch.files.items():
                files.write_atomic(path, content)
                written.callback(path.unlink, missing_ok=True)
            file.write(f"$ {shlex.join(launch.words)}\n\n".encode() + asked + b"\n---\n")
            outcome = processes.run(
                launch.words,
                folder,
                seconds,
                cancel=self._cancel,
                env={**env, **launch.env},
                stdin=asked,
                on_output=lambda stream, chunk: self._take(file, stream, chunk),
            )
        self._read(self._unfinished_lines["stdout"])
        self._read(files.read_bytes(usage_file) or b"")
        usage_file.unlink(missing_ok=True)
        return Ended(outcome, self._reply)

    def _take(self, log: IO[bytes], stream: processes.Stream, chunk: bytes) -> None:
        *lines, rest = (self._unfinished_lines[stream] + chunk).split(b"\n")
        self._unfinished_lines[stream] = rest if len(rest) < _MAX_LINE_BYTES else b""
        if stream == "stderr":
            for line in lines:
                self._agent.read_log(line.decode(errors="replace"), self._reply)
        else:
            was_spent = self._limits.is_spent
            for line in lines:
                self._read(line)
            if was_spent and lines:  # It goes on working, where it could have ended there.
                self._reply.out_of_budget = True
                self._cancel.set()
        if not log.closed and log.tell() < MAX_LOG_BYTES:
            log.write(chunk)

    def _read(self, line: bytes) -> None:
        # A client's next version may say things in another shape, which must not end the run.
        with contextlib.suppress(
            ValueError, LookupError, TypeError, AttributeError, RecursionError
        ):
            if line.startswith(b"{"):
                self._agent.read(json.loads(line.decode(errors="replace")), self._reply)
