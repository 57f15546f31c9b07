"""Status in its three modes, for the CLI, the server, the start hook and the dashboard."""

from functools import partial
from typing import Any, Literal

from desired_state.clients.registry import HOSTS
from reconciler.health import briefs
from reconciler.health.clients import ClientState, read_client_states
from reconciler.health.report import Health, examine
from workspace.freshness import Fresh
from workspace.repo import Repo

Mode = Literal["full", "brief_only", "brief_minimal"]

_LISTED = 10
_ACTIVE_BYTES = 1000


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
                self._minimal = health, briefs.minimal(health)
            return dict(self._minimal[1])
        return briefs.brief(health) if mode == "brief_only" else _full(health)


def _full(health: Health) -> dict[str, Any]:
    from memory import recent_blockers
    from workflow.metrics import read_metrics

    repo, work = health.repo, health.work
    status = briefs.overview(health, health.as_json(), briefs.Detail(), _ACTIVE_BYTES)
    status["next_step"] = (work.next_step or briefs.NO_PLAN)[:_ACTIVE_BYTES]  # with its lines
    status["initialized"] = bool(work.total_features or work.archived_count or work.inbox)
    for name in ("pending", "spec_ready", "blocked"):
        status[f"{name}_features"] = [
            briefs.short_feature(f) for f in getattr(work, name)[:_LISTED]
        ]
    status |= {
        "inbox_pending": work.inbox[:_LISTED],
        "total_features": work.total_features,
        "archived_features_count": work.archived_count,
        "recent_memory_blockers": [
            blocker | {"content": briefs.clipped(blocker["content"], 300)}
            for blocker in recent_blockers(repo)
        ],
        "session_metrics": read_metrics(repo),
        "permission_policy": health.config.resolved()["permissionPolicy"],
    }
    if max(briefs.counts(health).values()) > _LISTED:
        note = f"Lists show their first {_LISTED}. `harness feature list` and inbox_list have all."
        status["truncated"] = briefs.counts(health) | {"note": note}
    return status
