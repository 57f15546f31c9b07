"""The short forms of status. Each says less, step by step, until it is within its size."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from reconciler.health.report import Health
from workflow.backlog.paths import Places
from workspace.json_text import compact

MINIMAL_BYTES = 300
BRIEF_BYTES = 1500
NO_PLAN = "(no plan yet)"

_FEATURE_FIELDS = (
    *("id", "name", "status", "title", "description", "sdd", "scope", "depends_on", "branch"),
    *("priority", "ticket", "spec_folder"),
)
# What is the same in every call, in the order in which it gives way to the work itself.
_CONTEXT = (
    *("config_path", "last_verified_at", "binding_status", "workflow_layout", "scaffold_layout"),
    *("runtime_status", "config_scope", "repo_path"),
)


class Detail(NamedTuple):
    """How much a brief says."""

    text_bytes: int = 200
    name_bytes: int = 48
    names: int = 5  # of each list
    alerts: int = 5
    feature_fields: int = len(_FEATURE_FIELDS)


_STEPS_DOWN = (
    Detail(alerts=2),
    Detail(160, 48, 3, 1),
    Detail(120, 48, 2, 1, 3),
    Detail(80, 32, 1, 1, 3),
    Detail(40, 20, 1, 0, 3),
    Detail(20, 8, 1, 0, 1),
)


def minimal(health: Health) -> dict[str, Any]:
    """With all its keys. The line is short enough for `fitted` to reach `MINIMAL_BYTES`."""
    summary = {"doctor_summary": {"status": health.status}}
    for detail in _STEPS_DOWN:
        line = {"startup_brief": _minimal_line(health, detail)}
        if _size(line | summary) <= MINIMAL_BYTES:
            break
    return {
        **line,
        "repo_path": str(health.repo.root),
        "config_scope": health.repo.config_scope,
        "scaffold_layout": health.config.scaffold.layout,
        "runtime_status": {"state": health.runtime.state},
        **summary,
    }


def brief(health: Health) -> dict[str, Any]:
    report = health.as_json()
    states = {key: {"state": report[key]["state"]} for key in ("runtime_status", "binding_status")}
    for detail in _STEPS_DOWN:
        status = overview(health, report, detail, detail.text_bytes)
        status |= {**states, **counts(health)}
        del status["client_verification"], status["client_readiness"]
        status["archived_count"] = health.work.archived_count
        status["alerts"] = [_short_alert(alert, detail) for alert in status["alerts"]]
        if detail.feature_fields < len(_FEATURE_FIELDS):  # Only now does the context give way.
            status = fitted(status, BRIEF_BYTES)
        if _size(status) <= BRIEF_BYTES:
            return status
    return fitted(status, BRIEF_BYTES, ("loop_summary", "next_ready_feature", "active_feature"))


def fitted(status: dict[str, Any], limit: int, spare: Sequence[str] = _CONTEXT) -> dict[str, Any]:
    """Without as many of the `spare` keys as it takes to be within `limit`."""
    kept = dict(status)
    for key in spare:
        if _size(kept) <= limit:
            break
        kept.pop(key, None)
    return kept


def overview(
    health: Health, report: dict[str, Any], detail: Detail, active_bytes: int
) -> dict[str, Any]:
    """What the brief and the full status share. `report` is the health as JSON."""
    work, left_out = health.work, ("diagnostics", "archived_count")
    return {
        "startup_brief": _whole_line(health, detail),
        "repo_path": report["repo_path"],
        "config_path": str(health.repo.config_path),
        "config_scope": health.repo.config_scope,
        "active_feature": short_feature(work.active, active_bytes, detail.feature_fields),
        "next_step": clipped(work.next_step or NO_PLAN, active_bytes),
        "next_ready_feature": short_feature(
            work.next_ready, min(160, detail.text_bytes), detail.feature_fields
        ),
        **{key: value for key, value in report.items() if key not in left_out},
        "alerts": report["alerts"][: detail.alerts],
    }


def counts(health: Health) -> dict[str, int]:
    lists = ("pending", "spec_ready", "blocked", "inbox")
    return {f"{name}_count": len(getattr(health.work, name)) for name in lists}


def short_feature(
    feature: Mapping[str, Any] | None, size: int = 160, fields: int = len(_FEATURE_FIELDS)
) -> dict[str, Any] | None:
    """A feature without its trail, and with bounded texts. `feature show` has it all."""
    if feature is None:
        return None
    kept = {key: feature[key] for key in _FEATURE_FIELDS[:fields] if key in feature}
    return {k: clipped(v, size) if isinstance(v, str) else v for k, v in kept.items()}


def clipped(text: str, size: int) -> str:
    """One line of at most `size` bytes."""
    data = " ".join(text.split()).encode(errors="replace")
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "..."


def _size(status: dict[str, Any]) -> int:
    return len(compact(status).encode(errors="replace"))


def _short_alert(alert: dict[str, Any], detail: Detail) -> dict[str, Any]:
    kept = {key: alert[key] for key in ("code", "severity", "fix_command") if key in alert}
    return kept | {"message": clipped(alert["message"], detail.text_bytes)}


def _minimal_line(health: Health, detail: Detail) -> str:
    """Only what is news: nothing on a healthy repo, an empty inbox or a loop that has not begun."""
    work, first_only = health.work, detail._replace(names=1)
    parts = {"health": health.headline} if health.status != "ok" else {}
    parts |= _work_in_hand(health, detail)
    if work.active:
        parts.pop("ready", None)
    elif work.blocked:
        parts["blocked"] = _features(work.blocked, first_only)
    if work.inbox:
        parts["inbox"] = f"{len(work.inbox)} (inbox_list)"
    if parts.get("loop") == "plan:a1":
        del parts["loop"]
    return _joined(parts)


def _whole_line(health: Health, detail: Detail) -> str:
    repo, work = health.repo, health.work
    parts = {
        "repo": clipped(repo.root.name, min(32, detail.name_bytes)),
        "config_scope": repo.config_scope,
        "layout": repo.workflow_layout,
        "scaffold": health.config.scaffold.layout,
    }
    if health.runtime.state != "missing":  # The managed runtime is optional, so that is no fault.
        parts["runtime"] = health.runtime.state
    parts |= {"health": health.headline} | _work_in_hand(health, detail)
    for name in ("spec_ready", "pending", "blocked"):
        parts[name] = _features(getattr(work, name), detail)
    inbox = [clipped(name, detail.name_bytes) for name in work.inbox[: detail.names]]
    return _joined(parts | {"inbox": _listed(inbox, len(work.inbox))})


def _work_in_hand(health: Health, detail: Detail) -> dict[str, str]:
    work = health.work
    active = f"{_label(work.active, detail)}:{work.active['status']}" if work.active else "none"
    parts = {"active": active, "next": _next_step(health, detail.text_bytes)}
    if work.next_ready:
        parts["ready"] = _label(work.next_ready, detail)
    if work.awaiting_approval:
        parts["awaits_approval"] = _features(work.awaiting_approval, detail._replace(names=1))
    if work.loop_summary:
        parts["loop"] = f"{work.loop_summary['phase']}:a{work.loop_summary['attempt_index']}"
    return parts


def _next_step(health: Health, size: int) -> str:
    """The one that an agent left, else where to read on. A path is never cut."""
    work = health.work
    if work.next_step or not work.active:
        return clipped(work.next_step or NO_PLAN, size)
    head = health.repo.display(Places(health.repo).progress_file("head", work.active["name"]))
    fits = len(head.encode(errors="replace")) <= size
    return f"read {head}" if fits else f"harness feature show {work.active['id']}"


def _label(feature: Mapping[str, Any], detail: Detail) -> str:
    return f"{feature['id']}:{clipped(str(feature['name']), detail.name_bytes)}"


def _features(features: Sequence[Mapping[str, Any]], detail: Detail) -> str:
    return _listed([_label(each, detail) for each in features[: detail.names]], len(features))


def _listed(labels: Sequence[str], total: int) -> str:
    more = f",+{total - len(labels)}" if total > len(labels) else ""
    return ",".join(labels) + more or "none"


def _joined(parts: Mapping[str, str]) -> str:
    return " | ".join(f"{key}={value}" for key, value in parts.items())
