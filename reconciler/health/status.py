"""Status in its three modes, for the CLI, the server, the start hook and the dashboard."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

from desired_state.clients.registry import HOSTS
from reconciler.health.clients import ClientState, read_client_states
from reconciler.health.report import Health, examine
from workflow.backlog.paths import Places
from workspace.freshness import Fresh
from workspace.json_text import compact
from workspace.repo import Repo

Mode = Literal["full", "brief_only", "brief_minimal"]

_MINIMAL_BYTES = 500
_LEAST_ROOM = 20  # for the next step; only then is the blocked feature left out
_NAMED_IN_BRIEF = 5
_LISTED = 10
_NO_PLAN = "(no plan yet)"


class StatusReader:
    """Keep one: while no file that it read has changed, a read costs a few `stat` calls."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._clients = [Fresh(partial(read_client_states, repo, (host,))) for host in HOSTS]
        self._health: tuple[list[ClientState], Fresh[Health]] | None = None
        self._minimal: tuple[Health, dict[str, Any]] | None = None

    def health(self) -> Health:
        # Claude Code rewrites its user file as it works, which seldom changes our binding there.
        clients, kept = [state for each in self._clients for state in each.get()], self._health
        if kept is None or kept[0] != clients:
            health = Fresh(lambda: examine(self.repo, clients=clients))
            kept = self._health = clients, health
        return kept[1].get()

    def read(self, mode: Mode) -> dict[str, Any]:
        health = self.health()
        if mode == "brief_minimal":
            if self._minimal is None or self._minimal[0] is not health:
                self._minimal = health, _minimal(health)
            return dict(self._minimal[1])
        return _brief(health) if mode == "brief_only" else _full(health)


def _clipped(text: str, size: int) -> str:
    """One line of at most `size` bytes."""
    data = " ".join(text.split()).encode(errors="replace")
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "..."


def _label(feature: Mapping[str, Any]) -> str:
    return f"{feature['id']}:{_clipped(str(feature['name']), 48)}"


def _names(labels: Sequence[str], total: int) -> str:
    more = f",+{total - len(labels)}" if total > len(labels) else ""
    return ",".join(labels) + more or "none"


def _usual_step(health: Health) -> str:
    """Where no agent has left a next step."""
    if not (active := health.work.active):
        return _NO_PLAN
    head = Places(health.repo).progress_file("head", active["name"])
    return f"read {health.repo.display(head)}"


def _brief_line(health: Health, minimal: bool, room_for_step: int = 200) -> str:
    repo, work = health.repo, health.work
    parts = {
        "repo": _clipped(repo.root.name, 32),
        "config_scope": repo.config_scope,
        "layout": repo.workflow_layout,
        "scaffold": health.config.scaffold.layout,
        "runtime": health.runtime.state,
        "health": health.headline,
        "active": f"{_label(work.active)}:{work.active['status']}" if work.active else "none",
        "next": _clipped(work.next_step or _usual_step(health), room_for_step),
    }
    if health.runtime.state == "missing":  # The managed runtime is optional, so that is no fault.
        del parts["runtime"]
    if work.next_ready and not (minimal and work.active):
        parts["ready"] = _label(work.next_ready)
    if work.awaiting_approval:
        parts["awaits_approval"] = _names(
            [_label(work.awaiting_approval[0])], len(work.awaiting_approval)
        )
    if minimal and work.blocked and not work.active and room_for_step > _LEAST_ROOM:
        parts["blocked"] = _names([_label(work.blocked[0])], len(work.blocked))
    if not minimal:
        for name in ("spec_ready", "pending", "blocked"):
            features = getattr(work, name)
            parts[name] = _names([_label(f) for f in features[:_NAMED_IN_BRIEF]], len(features))
        inbox = [_clipped(name, 48) for name in work.inbox[:_NAMED_IN_BRIEF]]
        parts["inbox"] = _names(inbox, len(work.inbox))
    if work.loop_summary:
        parts["loop"] = f"{work.loop_summary['phase']}:a{work.loop_summary['attempt_index']}"
    return " | ".join(f"{key}={value}" for key, value in parts.items())


def _minimal(health: Health) -> dict[str, Any]:
    status: dict[str, Any] = {
        "startup_brief": "",
        "repo_path": str(health.repo.root),
        "config_scope": health.repo.config_scope,
        "scaffold_layout": health.config.scaffold.layout,
        "runtime_status": {"state": health.runtime.state},
        "doctor_summary": {"status": health.status},
    }
    for room in range(200, _LEAST_ROOM - 1, -20):
        status["startup_brief"] = _brief_line(health, minimal=True, room_for_step=room)
        if len(compact(status).encode()) <= _MINIMAL_BYTES:
            break
    return status


def _short(feature: Mapping[str, Any] | None, size: int = 160) -> dict[str, Any] | None:
    """A feature without its trail, and with a bounded description. `feature show` has it all."""
    if feature is None:
        return None
    kept = (
        "id",
        "name",
        "title",
        "description",
        "status",
        "sdd",
        "scope",
        "depends_on",
        "branch",
        "priority",
        "ticket",
        "spec_folder",
    )
    fields = {key: feature[key] for key in kept if key in feature}
    return {k: _clipped(v, size) if isinstance(v, str) else v for k, v in fields.items()}


def _common(health: Health) -> dict[str, Any]:
    status, work = health.as_json(), health.work
    del status["diagnostics"], status["archived_count"]
    return {
        "startup_brief": _brief_line(health, minimal=False),
        "repo_path": status.pop("repo_path"),
        "config_path": str(health.repo.config_path),
        "config_scope": health.repo.config_scope,
        "active_feature": _short(work.active, 1000),
        "next_step": (work.next_step or _NO_PLAN)[:1000],
        "next_ready_feature": _short(work.next_ready),
        **status,
        "alerts": status["alerts"][:_NAMED_IN_BRIEF],
    }


def _counts(health: Health) -> dict[str, int]:
    work = health.work
    lists = ("pending", "spec_ready", "blocked", "inbox")
    return {f"{name}_count": len(getattr(work, name)) for name in lists}


def _brief(health: Health) -> dict[str, Any]:
    return _common(health) | _counts(health) | {"archived_count": health.work.archived_count}


def _full(health: Health) -> dict[str, Any]:
    from memory import recent_blockers
    from workflow.metrics import read_metrics

    repo, work = health.repo, health.work
    status = _common(health)
    status["initialized"] = bool(work.total_features or work.archived_count or work.inbox)
    for name in ("pending", "spec_ready", "blocked"):
        status[f"{name}_features"] = [_short(f) for f in getattr(work, name)[:_LISTED]]
    status |= {
        "inbox_pending": work.inbox[:_LISTED],
        "total_features": work.total_features,
        "archived_features_count": work.archived_count,
        "recent_memory_blockers": [
            blocker | {"content": _clipped(blocker["content"], 300)}
            for blocker in recent_blockers(repo)
        ],
        "session_metrics": read_metrics(repo),
        "permission_policy": health.config.resolved()["permissionPolicy"],
    }
    if max(_counts(health).values()) > _LISTED:
        note = f"Lists show their first {_LISTED}. `harness feature list` and inbox_list have all."
        status["truncated"] = _counts(health) | {"note": note}
    return status
