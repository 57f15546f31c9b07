"""What one server process knows: its repo, its client, and what it has yet to write down."""

import contextlib
import os
import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mcp_server.telemetry import Journal
from workspace import files, json_text
from workspace.config.load import MAX_CONFIG_BYTES
from workspace.config.model import Config
from workspace.errors import HarnessError
from workspace.freshness import Fresh
from workspace.repo import Repo
from workspace.stamps import Stamp
from workspace.version import VERSION

if TYPE_CHECKING:
    from mcp_server.client_rules import ClientRules
    from reconciler.health.status import StatusReader

PROBE_CLIENT = "harness-probe"

# Recording a start loads the reconciler. That waits for the first `tools/list`, or this long.
_RECORD_AFTER_SECONDS = 0.5


class Session:
    def __init__(self, repo: Repo, client_flag: str | None = None, *, recording: bool = True):
        self.repo = repo
        self.journal = Journal(repo, enabled=recording)
        self.written: dict[Path, Stamp | None] = {}  # files that hold only what it wrote
        self._client_flag = client_flag
        self._client_name: str | None = None
        self._client_id: str | None = None
        self._greeted = False
        self._start_unrecorded = False
        self._recording_start = threading.Lock()
        self._last_good_config: Config | None = None
        self._client_rules = Fresh(self._read_client_rules)

    def greet(self, client_name: str | None) -> None:
        """Called for each request. The first one tells who the client is."""
        if self._greeted:
            return
        self._greeted, self._client_name = True, client_name
        if client_name == PROBE_CLIENT:
            self.journal.enabled = False
        if self.journal.enabled:
            started = {"version": VERSION, "pid": os.getpid(), "client": client_name}
            self.journal.log("server_started", started)
            self._start_unrecorded = True
            self.record_start_in(_RECORD_AFTER_SECONDS)

    def record_start_in(self, seconds: float) -> None:
        if self._start_unrecorded:
            timer = threading.Timer(seconds, self.client_id)
            timer.daemon = True
            timer.start()

    def client_id(self) -> str | None:
        """The first call also stores that this client has really started the server."""
        with self._recording_start:
            if self._start_unrecorded:
                self._start_unrecorded = False
                self._record_start()
        return self._client_id

    def _record_start(self) -> None:
        try:
            from reconciler.health.client_starts import record_start

            self._client_id = record_start(self.repo, self._client_name, self._client_flag)
            self._carry_memory_over()
        except Exception as error:  # Bookkeeping must not fail the call that set it off.
            self.journal.log("client_verification_failed", {"error": str(error)})

    def _carry_memory_over(self) -> None:
        """Now and not at its first use, since the agent's `git clean` may come before that."""
        if (self.repo.harness_dir / "memory.sqlite").exists():
            from memory.carrying import path_to_read

            path_to_read(self.repo)

    def client_rules(self) -> "ClientRules":
        """What the client's own settings, as they are on disk now, let its model read."""
        return self._client_rules.get()

    def _read_client_rules(self) -> "ClientRules":
        from mcp_server.client_rules import read_client_rules
        from reconciler.health.client_starts import identify

        return read_client_rules(self.repo, identify(self._client_name, self._client_flag))

    def config(self) -> Config:
        """The config for reading tools, which go on working while the file is broken."""
        try:
            self._last_good_config = self.repo.config()
        except HarnessError:
            return self._last_good_config or self._only_ignored()
        return self._last_good_config

    def _only_ignored(self) -> Config:
        """A mistake in another key must not expose the files that `ignored` hides."""
        with contextlib.suppress(HarnessError, ValueError, LookupError, TypeError):
            text = files.read_text(self.repo.config_path, MAX_CONFIG_BYTES) or ""
            return Config.model_validate({"ignored": json_text.parse_jsonc(text)["ignored"]})
        return Config.model_validate({})

    @cached_property
    def status(self) -> "StatusReader":
        from reconciler.health.status import StatusReader

        return StatusReader(self.repo)

    def close(self) -> None:
        if self._greeted:
            self.client_id()
            self.journal.log("server_stopped", {"pid": os.getpid()})
        self.journal.flush()
