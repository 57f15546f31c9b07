"""What the commands that change things share: their flags, and plan-or-apply."""

import dataclasses
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from cli.many_repos import RepoResult
from cli.render import output
from cli.render.health import folded, show_conditions
from cli.render.plan import show_plan, tally
from desired_state.clients.registry import HOSTS
from reconciler import saved_plans
from reconciler.diff import plan_json
from reconciler.health.report import examine
from reconciler.reconcile import PreparedRun, converge, prepare
from reconciler.request import Request
from workspace import files
from workspace.conditions import Condition
from workspace.config.load import CONFIG_NAME
from workspace.config.model import ScaffoldLayout
from workspace.repo import Repo

_IMPORT_LOG = ".harness/logs/import.txt"

PlanOnly = Annotated[
    bool, typer.Option("--plan", "--dry-run", help="Show what would change; write nothing.")
]
PlanFile = Annotated[
    Path | None, typer.Option("--out", help="With --plan: save it for `harness apply`.")
]
Layout = Annotated[
    ScaffoldLayout | None,
    typer.Option("--layout", help="full adds docs, roles and commands as files."),
]
Global = Annotated[
    bool, typer.Option("--global", help="User-level bindings, and the managed runtime.")
]
GlobalRuntime = Annotated[bool, typer.Option("--global-runtime", help="Only the managed runtime.")]
Force = Annotated[
    bool,
    typer.Option("--force-managed-global", help="With --global: back up and mend invalid files."),
]


class PlanOptions(NamedTuple):
    plan_only: bool
    out: Path | None
    as_json: bool


def check_usage(options: PlanOptions, is_global: bool = False, force: bool = False) -> None:
    if options.out and not options.plan_only:
        raise typer.BadParameter("needs --plan", param_hint="--out")
    if force and not is_global:
        raise typer.BadParameter("needs --global", param_hint="--force-managed-global")


def for_user(request: Request, repo: Repo, named: bool, hosts: tuple[str, ...]) -> Request:
    """`--global`. In a harness repo, or a named one, some hosts are bound there too."""
    in_repo = named or repo.config_path.is_file()
    clients = [h.client for h in HOSTS if h.id in hosts and h.client and h.global_binds_repo]
    return dataclasses.replace(
        request,
        runtime=True,
        hosts=hosts,
        bind_repo=in_repo,
        in_repo=in_repo and bool(clients),
        add_clients=tuple(clients),
    )


def carry_out(repo: Repo, request: Request, options: PlanOptions) -> RepoResult:
    if not options.plan_only:
        run, backups = converge(repo, request)
        return report(run, backups, options.as_json)
    run = prepare(repo, request)
    plan = run.plan
    if not options.as_json:
        _show_run(run, applied=False)
        show_conditions(folded(plan.warnings, "--json lists them"))
    if options.out and not plan.is_blocked:
        saved_plans.save(run, options.out)
        output.say(f"Saved. To apply it: {_apply_command(repo, options.out)}", stream=sys.stderr)
    return RepoResult(
        not plan.is_blocked, tally(plan, False) or "no changes", lambda: plan_json(plan)
    )


def _apply_command(repo: Repo, saved: Path) -> str:
    """A saved plan names no repo, so that it can be applied in another clone."""
    words = ["harness", "apply", str(saved)]
    if repo.root != Path.cwd().resolve():
        words += ["--repo-path", str(repo.root)]
    if repo.config_path != repo.root / CONFIG_NAME:
        words += ["--config", str(repo.config_path)]
    return shlex.join(words)


def _show_run(run: PreparedRun, applied: bool, backups: Sequence[str] = ()) -> None:
    show_plan(run.plan, applied, backups)
    at_home = any(a.action == "blocked" and ".global." in a.code for a in run.plan.actions)
    if at_home and not run.request.salvage:
        output.say("Or add --force-managed-global, which saves an invalid file and mends it.")


def report(run: PreparedRun, backups: list[str], as_json: bool) -> RepoResult:
    """After `setup` and `repair`, what is still wrong with the repo decides the exit code."""
    plan, request = run.plan, run.request
    judged = request.in_repo and request.repair_workflow and request.only_clients is None
    changed = any(action.is_change for action in plan.actions)
    health = examine(run.repo, thorough=changed) if judged and not plan.is_blocked else None
    errors = [c for c in health.alerts if c.severity == "error"] if health else []
    if as_json:
        for condition in errors:
            output.error(condition.message)
    else:
        _show_run(run, applied=True, backups=backups)
        told = {action.code for action in plan.actions if action.action == "preserved_override"}
        others = [c for c in health.alerts if c.code not in told] if health else []
        notes = health.notes if health and changed else []
        _show_findings(run, list(dict.fromkeys([*others, *plan.warnings, *notes])))
    remark = tally(plan, applied=not plan.is_blocked) or "no changes"
    remark += f"; {len(errors)} left to mend by hand" if errors else ""
    extra = {"backups": backups} if backups else {}
    return RepoResult(not (plan.is_blocked or errors), remark, lambda: plan_json(plan) | extra)


def _show_findings(run: PreparedRun, conditions: list[Condition]) -> None:
    """What an import says of its moves cannot be asked for again, so that list is kept."""
    is_kept = run.request.importing and bool(run.plan.writes) and not run.plan.is_blocked
    shown = folded(conditions, f"see {_IMPORT_LOG}" if is_kept else "--json lists them")
    if is_kept and len(shown) < len(conditions):
        lines = "".join(f"{each.message}  [{each.code}]\n" for each in conditions)
        files.write_atomic(run.repo.root / _IMPORT_LOG, lines.encode(errors="replace"))
    show_conditions(shown)


def finish(result: RepoResult, as_json: bool) -> None:
    if as_json:
        output.print_json(result.data())
    if not result.passed:
        raise typer.Exit(1)
