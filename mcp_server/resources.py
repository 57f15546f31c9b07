"""What the server offers to read: resources, prompts and its instructions. No MCP SDK here."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from desired_state import prose
from mcp_server import guards
from mcp_server.session import Session
from mcp_server.telemetry import LOG_PATH
from workspace import files, paths
from workspace.config.load import MAX_CONFIG_BYTES, suggestion
from workspace.errors import HarnessError
from workspace.json_text import compact
from workspace.secrets.masking import masked, secret_values

if TYPE_CHECKING:
    from reconciler.docs import Doc

LOG_TAIL_BYTES = 128 * 1024

_JSON = "application/json"

# Codex shows about 250 characters of these, and repeats them for every tool.
_INSTRUCTIONS = {
    "workflow": "Resume work: harness_status(mode=brief_minimal). New work: harness_add(start). "
    "Edit, run `harness test`, then harness_update(done), or blocked if stuck.",
    "repo": "run_command takes `harness test`.",
    "memory": "mem_context recalls; mem_save keeps decisions.",
}


class ResourceText(NamedTuple):
    text: str
    meta: dict[str, Any] | None = None


class McpResource(NamedTuple):
    name: str
    mime_type: str
    read: Callable[[Session], ResourceText]


def instructions(session: Session) -> str | None:
    toolsets = session.config().toolsets
    return " ".join(text for toolset, text in _INSTRUCTIONS.items() if toolset in toolsets) or None


def prompt_text(role: str, task: str | None) -> str:
    if role not in prose.ROLES:
        hint = suggestion(role[:80], list(prose.ROLES))
        raise HarnessError(f"No prompt {role[:80]!r}{hint}. There are: {', '.join(prose.ROLES)}.")
    return prose.role_prompt(role) + (f"\n## Task\n\n{task}\n" if task else "")


def _raw_config(session: Session) -> ResourceText:
    repo = session.repo
    session.client_rules().require(repo.config_path)
    text = files.read_text(repo.config_path, MAX_CONFIG_BYTES)
    place = {"scope": repo.config_scope, "relativePath": repo.display(repo.config_path)}
    return ResourceText(_masked_config(session, text or ""), {"exists": text is not None, **place})


def _resolved_config(session: Session) -> ResourceText:
    repo, config = session.repo, session.repo.config()
    session.client_rules().require(repo.config_path)
    resolved = config.resolved() | {
        "configPath": repo.display(repo.config_path),
        "repoPath": ".",
        "configScope": repo.config_scope,
        "ignored": config.all_ignored,
        "clientId": session.client_id(),
    }
    return ResourceText(_masked_config(session, compact(resolved)))


def _masked_config(session: Session, text: str) -> str:
    """A config that stays out of git may hold the tokens of the team's other servers."""
    settings = [
        setting
        for server in session.config().mcp_servers.values()
        for setting in (*server.env.items(), *server.headers.items(), ("url", server.url or ""))
    ]
    return masked(text, secret_values(settings))


def _health(session: Session) -> ResourceText:
    from reconciler.health.report import examine

    guards.require_record(session, "harness_status")
    session.client_id()  # so that this very client is shown as verified
    return ResourceText(compact(examine(session.repo).as_json()))


def _active_loop(session: Session) -> ResourceText:
    from workflow.views.loop_status import loop_status

    guards.require_record(session, "harness_loop_status")
    return ResourceText(compact(loop_status(session.repo)))


def _log_tail(session: Session) -> ResourceText:
    session.journal.flush()
    path, tail = paths.confine(session.repo.root, LOG_PATH), b""
    session.client_rules().require_record(path)
    _require_target(session, LOG_PATH)
    exists = path.is_file()
    if exists:
        with open(path, "rb") as log:
            cut = log.seek(max(0, os.path.getsize(path) - LOG_TAIL_BYTES))
            if cut:
                log.readline()
            tail = log.read(LOG_TAIL_BYTES)
    meta = {"exists": exists, "truncatedToBytes": LOG_TAIL_BYTES, "relativePath": LOG_PATH}
    return ResourceText(tail.decode(errors="replace"), meta)


def _docs_index(session: Session) -> ResourceText:
    from reconciler.docs import list_docs

    docs = [
        {"topic": doc.topic, "title": _title(session, doc), "relative_path": doc.relative_path}
        for doc in list_docs(session.repo)
    ]
    return ResourceText(compact({"docs": docs}))


def _title(session: Session, doc: "Doc") -> str:
    try:
        _require_readable(session, doc)
    except HarnessError:
        return doc.topic
    return doc.title


def _require_readable(session: Session, doc: "Doc") -> None:
    """The built-in text is no file of the repo's."""
    path = session.repo.root / doc.relative_path
    if path.exists():
        _require_target(session, doc.relative_path)
        session.client_rules().require(path)


def _require_target(session: Session, name: str) -> None:
    """One of our own files that is a link gives no more than `read_file` would of its target."""
    repo = session.repo
    target = (repo.root / name).resolve()
    if target != repo.root / name and not target.is_relative_to(repo.harness_dir.resolve()):
        guards.readable(repo, session.config(), repo.display(target))
        session.client_rules().require(target)


def _doc(topic: str, session: Session) -> ResourceText:
    from reconciler.docs import read_doc

    doc = read_doc(session.repo, topic)
    _require_readable(session, doc)
    return ResourceText(
        doc.text, {"topic": topic, "title": doc.title, "relativePath": doc.relative_path}
    )


RESOURCES = {
    "harness://config/raw": McpResource("raw_config", _JSON, _raw_config),
    "harness://config/resolved": McpResource("resolved_config", _JSON, _resolved_config),
    "harness://health": McpResource("health", _JSON, _health),
    "harness://loop/active": McpResource("active_loop", _JSON, _active_loop),
    "harness://logs/main": McpResource("main_log", "application/x-ndjson", _log_tail),
    "harness://docs/index": McpResource("shared_docs_index", _JSON, _docs_index),
} | {
    f"harness://docs/{topic}": McpResource(
        f"shared_doc_{topic}", "text/markdown", partial(_doc, topic)
    )
    for topic in prose.TOPICS
}
