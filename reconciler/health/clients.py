"""For each host: how it is bound, and whether it has really started the server that way."""

import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

from desired_state import legacy
from desired_state.bindings import WORKSPACE_FOLDER
from desired_state.clients.model import Host
from desired_state.clients.registry import HOSTS
from desired_state.clients.surroundings import UserFolders, find_user_folders
from reconciler.bound_entries import command_line, read_entry, repo_path_argument
from reconciler.modes.user import user_binding_path
from resources.model import Fields, digest
from workspace import files, json_text
from workspace.errors import ContentError
from workspace.repo import Repo

RECORDS_PATH = ".harness/metrics/client-verifications.json"
SIGNATURE_PREFIX = "sha256:"

UserState = Literal[
    "absent", "shadowed", "invalid", "legacy", "ok", "portable", "assumed", "ambiguous"
]
_WORKING_FOLDER = (None, ".", WORKSPACE_FOLDER, "${PWD}", "${PWD:-.}")


class Binding(NamedTuple):
    scope: Literal["repo_scoped", "global"]
    path: str
    entry: Fields

    @property
    def signature(self) -> str:
        return SIGNATURE_PREFIX + digest(self.entry)


class ClientState(NamedTuple):
    host: Host
    binding: Binding | None  # the one that the host would use in this repo
    user_state: UserState
    user_detail: str
    record: dict[str, Any] | None

    @property
    def verification(self) -> Literal["missing", "configured", "verified", "stale"]:
        if self.record is None:
            return "configured" if self.binding else "missing"
        started_with = (self.record.get("binding_scope"), self.record["binding_signature"])
        same = self.binding and started_with == (self.binding.scope, self.binding.signature)
        return "verified" if same else "stale"


def read_records(repo: Repo) -> dict[str, Any]:
    """A cache of facts about this machine, so a damaged file counts as empty."""
    try:
        document = json_text.read_json(repo.root / RECORDS_PATH)
    except ContentError:
        return {}
    records = document.get("verifications") if isinstance(document, dict) else None
    return records if isinstance(records, dict) else {}


def read_client_states(repo: Repo, hosts: tuple[Host, ...] = HOSTS) -> list[ClientState]:
    folders, records = find_user_folders(), read_records(repo)
    return [_state(repo, host, folders, records.get(host.id)) for host in hosts]


def _state(repo: Repo, host: Host, folders: UserFolders, record: Any) -> ClientState:
    binding = _repo_binding(repo, host)
    path = user_binding_path(host, folders)
    if binding:
        # Not read: `~/.claude.json` can be megabytes, and changes all the time.
        state: UserState = "shadowed" if os.path.exists(path) else "absent"
        detail = f"{binding.path} takes precedence" if state == "shadowed" else ""
    else:
        state, detail, entry = _user_binding(repo, host, path)
        if entry and state in ("ok", "portable", "assumed"):
            binding = Binding("global", path, entry)
    # arufheim-harness wrote records at setup, with no client run. Those prove nothing.
    is_ours = isinstance(record, dict) and record.get("repo_path") == str(repo.root)
    is_ours = is_ours and str(record.get("binding_signature")).startswith(SIGNATURE_PREFIX)
    return ClientState(host, binding, state, detail, record if is_ours else None)


def _repo_binding(repo: Repo, host: Host) -> Binding | None:
    for path in reversed(host.repo_files):
        try:
            entry = read_entry(repo.root / path, host)
            if entry:
                return Binding("repo_scoped", path, entry)
        except ContentError:
            return None  # The plan reports it.
    return None


def _user_binding(repo: Repo, host: Host, path: str) -> tuple[UserState, str, Fields | None]:
    try:
        entry = read_entry(Path(path), host)
        if entry is None and read_entry(Path(path), host, legacy.OLD_NAME):
            return "legacy", f"{path} starts {legacy.OLD_NAME}", None
    except ContentError as error:
        return "invalid", str(error.in_file(path)), None
    if entry is None:
        return "absent", "", None
    for program in command_line(entry)[:1]:
        if os.path.isabs(program) and not files.exists(Path(program)):
            return "invalid", f"{path} starts {program}, which is gone", None
    named = repo_path_argument(entry)
    if named == WORKSPACE_FOLDER and host.is_editor:
        return "portable", "it follows the open folder", entry
    if named in _WORKING_FOLDER:
        return "assumed", "it serves the repo that the client is started in", entry
    if os.path.realpath(named or "") == str(repo.root):
        return "ok", "it names this repo", entry
    return "ambiguous", f"{path} names another repo, {named}", entry
