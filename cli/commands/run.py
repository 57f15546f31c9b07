"""`harness run`: work through the backlog with nobody watching."""

import math
import threading
from typing import Annotated

import typer

from change_check.report import ChangeReport
from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.render import run as render
from cli.signals import on_stop
from desired_state.clients.registry import CLIENTS
from runner.limits import Limits
from runner.plan import make_plan
from runner.results import Stop
from runner.setting import Options, read_setting
from workspace.headless import Headless
from workspace.processes import Variables
from workspace.repo import Repo, find_repo

_HEADLESS = {client.name: client.headless for client in CLIENTS if client.headless}
_INTERRUPTED = Stop("interrupted", "The run was interrupted.")


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("must be a number above 0")
    return value


def run(
    features: Annotated[
        list[str] | None,
        typer.Argument(help="Ids or names. Default: all that are ready, by priority."),
    ] = None,
    client: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"{', '.join(_HEADLESS)}. Default: runner.command."),
    ] = None,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, max=64, help="Features at once.")] = 1,
    max_minutes: Annotated[
        float | None, typer.Option(callback=_positive, help="End the run after this long.")
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(callback=_positive, help="Spend at most so many US dollars.")
    ] = None,
    push: Annotated[
        bool, typer.Option("--push", help="Claim each feature on the remote, and push its work.")
    ] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Take the named features from a dead runner.")
    ] = False,
    plan: Annotated[
        bool, typer.Option("--plan", "--dry-run", help="Show what would run, and start nothing.")
    ] = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
) -> None:
    """Have agents work through the ready features, each on its own branch."""
    if take_over and not (push and features):
        raise typer.BadParameter("needs --push and a feature's name", param_hint="--take-over")
    name, agent = _client_named(client) if client is not None else (None, None)
    options = Options(jobs, max_minutes, max_cost, push, take_over)
    repo = find_repo(repo_path, config, user_config=False)
    planned = make_plan(read_setting(repo, options, name, agent), features or [])
    for warning in planned.warnings:
        output.warning(warning)
    if plan:
        if as_json:
            output.print_json(render.plan_as_json(planned))
        else:
            render.show_plan(planned)
        return
    from runner.controller import carry_out

    limits = Limits(max_cost)
    with on_stop(lambda: limits.end(_INTERRUPTED)), render.progress(planned) as watch:
        report = carry_out(planned, limits, _verify, watch)
    if as_json:
        output.print_json(render.report_as_json(planned, report))
    else:
        render.show_report(planned, report)
    if report.stop and report.stop.is_breakdown:
        output.error(report.stop.message)
    raise typer.Exit(130 if report.stop == _INTERRUPTED else 0 if report.passed else 1)


def _client_named(word: str) -> tuple[str, Headless]:
    """Also by the name of its program, as `harness mcp --client` takes it."""
    for client in CLIENTS:
        if client.headless and word.lower() in (client.name, client.hosts[0].id):
            return client.name, client.headless
    raise typer.BadParameter(
        f"{word!r} is not one of {', '.join(_HEADLESS)}. For another agent, set runner.command.",
        param_hint="--client",
    )


def _verify(repo: Repo, base: str, cancel: threading.Event, env: Variables) -> ChangeReport:
    from change_check.check import check_change
    from cli.change.verify import client_files
    from reconciler.health.report import examine

    errors = [each for each in examine(repo).alerts if each.severity == "error"]
    report = check_change(repo, base, client_files(), run=True, cancel=cancel, env=env)
    return report.failing_on(errors)
