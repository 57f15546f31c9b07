"""A repo's health: its plan and its workflow checks, as conditions. Nothing here writes."""

from typing import Any, NamedTuple

from desired_state.clients.registry import HOSTS
from reconciler.health import checks, client_instructions, client_reports, hooks  # noqa: F401
from reconciler.health.clients import ClientState
from reconciler.health.survey import take_survey
from reconciler.managed_runtime import RuntimeStatus
from reconciler.plan import Plan
from workflow.checks.registry import check_workflow
from workflow.views.summary import Summary, summarize
from workspace import clock, files
from workspace.checks import run_checks
from workspace.conditions import Condition, Fix
from workspace.config.model import Config
from workspace.repo import Repo

_HOST_BY_CODE = {f"bindings.global.{host.key}.unambiguous": host.id for host in HOSTS}


class Health(NamedTuple):
    repo: Repo
    config: Config  # the defaults while the file is broken
    plan: Plan
    conditions: list[Condition]
    work: Summary
    runtime: RuntimeStatus
    clients: list[ClientState]
    checked_at: str

    @property
    def alerts(self) -> list[Condition]:
        """Errors first."""
        failing = (condition for condition in self.conditions if not condition.ok)
        return sorted(failing, key=lambda condition: condition.severity != "error")

    @property
    def notes(self) -> list[Condition]:
        """No faults, but there is something that a person may want to do."""
        return [c for c in self.conditions if c.ok and (c.fix_command or c.fix_hint)]

    def tally(self, severity: str) -> int:
        return sum(condition.severity == severity for condition in self.conditions)

    @property
    def status(self) -> str:
        return "error" if self.tally("error") else "degraded" if self.tally("warn") else "ok"

    @property
    def headline(self) -> str:
        errors = self.tally("error")
        counts = {
            "error": f" ({errors} error, {errors} blocking)",
            "degraded": f" ({self.tally('warn')} warn)",
        }
        return self.status + counts.get(self.status, "")

    def readiness(self) -> dict[str, dict[str, Any]]:
        selected, alerts = self.config.scaffold.local_clients, self.alerts
        return {s.host.key: client_reports.readiness(s, alerts, selected) for s in self.clients}

    def as_json(self) -> dict[str, Any]:
        alerts, selected = self.alerts, self.config.scaffold.local_clients
        return {
            "repo_path": str(self.repo.root),
            "workflow_layout": self.repo.workflow_layout,
            "scaffold_layout": self.config.scaffold.layout,
            "archived_count": self.work.archived_count,
            "doctor_summary": {
                "status": self.status,
                "healthy": self.status != "error",
                "total": len(self.conditions),
                "passed": self.tally("info"),
                **{severity: self.tally(severity) for severity in ("info", "warn", "error")},
                "active_alerts": len(alerts),
                "blocking": self.tally("error"),
                "fixable": sum(bool(alert.fix_command) for alert in alerts),
            },
            "degraded_mode": self.status == "degraded",
            "last_verified_at": self.checked_at,
            "loop_summary": self.work.loop_summary,
            "alerts": [self._alert(alert) for alert in alerts],
            "runtime_status": self.runtime.as_json(self.checked_at),
            "binding_status": client_reports.binding_status(self.clients, selected),
            "client_verification": {
                s.host.key: client_reports.verification(s) for s in self.clients
            },
            "client_readiness": self.readiness(),
            "diagnostics": [self._diagnostic(condition) for condition in self.conditions],
        }

    def _alert(self, condition: Condition) -> dict[str, Any]:
        stated = {key: value for key, value in condition._asdict().items() if value is not None}
        return stated | {
            "blocking": condition.severity == "error",
            "detected_at": self.checked_at,
            "fix_available": bool(condition.fix_command),
        }

    def _diagnostic(self, condition: Condition) -> dict[str, Any]:
        diagnostic = self._alert(condition) | {"ok": condition.ok}
        host = _HOST_BY_CODE.get(condition.code)
        if host:
            diagnostic["repair_action"] = {"kind": "global_clients", "clients": [host]}
        elif condition.fix_command in (Fix.REPAIR, Fix.SETUP):
            clients = list(self.config.scaffold.local_clients)
            diagnostic["repair_action"] = {"kind": "repo_update", "clients": clients}
        return diagnostic


def examine(
    repo: Repo, *, clients: list[ClientState] | None = None, thorough: bool = False
) -> Health:
    """Never raises for a broken file: that is a condition. For `thorough`, see `Survey`."""
    work, survey = summarize(repo), take_survey(repo, clients, thorough)
    inherited = survey.seen.inventory.inherited_through_id if survey.seen else work.highest_id
    conditions = [*run_checks(repo, survey), *check_workflow(repo, inherited)]
    first_steps = [c for c in conditions if c.code == checks.SETUP_CODE]
    if first_steps:
        conditions = first_steps + [c for c in conditions if not _is_left_to_setup(repo, c)]
    config, now = survey.config or Config(), clock.timestamp()
    return Health(repo, config, survey.plan, conditions, work, survey.runtime, survey.clients, now)


def _is_left_to_setup(repo: Repo, condition: Condition) -> bool:
    """Listing each file that setup would make, or faulting a config that it would, says nothing."""
    about_config = condition.path == repo.display(repo.config_path)
    return condition.fix_command == Fix.SETUP or (
        about_config and not files.exists(repo.config_path)
    )
