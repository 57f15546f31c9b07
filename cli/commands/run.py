"""`harness run`: work through the backlog with nobody watching."""

import math
from typing import Annotated

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.render import run as render
from cli.signals import on_stop
from runner.context import CLIENT_NAMES, Agent, Options, client_agent, prepare_run
from runner.preview import preview
from runner.results import Stop
from workspace.repo import find_repo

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
        typer.Option(metavar="NAME", help=f"{', '.join(CLIENT_NAMES)}. Default: runner.command."),
    ] = None,
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", min=1, max=64, help="How many features at once.")
    ] = 1,
    max_minutes: Annotated[
        float | None, typer.Option(callback=_positive, help="End the run after this long.")
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(callback=_positive, help="Spend at most so many US dollars.")
    ] = None,
    push: Annotated[
        bool, typer.Option("--push", help="Claim each feature on the remote, and push its work.")
    ] = False,
    pr: Annotated[
        bool, typer.Option("--pr", help="Also open a pull request for each, and follow it up.")
    ] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Take the named features from a dead runner.")
    ] = False,
    inbox: Annotated[
        bool, typer.Option("--inbox", help="Also have each file in the inbox planned as features.")
    ] = False,
    plan: Annotated[
        bool, typer.Option("--plan", "--dry-run", help="Show what would run, and start nothing.")
    ] = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
) -> None:
    """Have agents work through the ready features, each on its own branch."""
    push = push or pr
    if take_over and not (push and features):
        raise typer.BadParameter("needs --push and a feature's name", param_hint="--take-over")
    agent = None if client is None else _client_named(client)
    options = Options(features or (), jobs, max_minutes, max_cost, push, take_over, inbox, pr)
    context = prepare_run(find_repo(repo_path, config, user_config=False), options, agent)
    for warning in context.warnings:
        output.warning(warning)
    if plan:
        if as_json:
            output.print_json(render.plan_as_json(context, preview(context)))
        else:
            render.show_plan(context, preview(context))
        return
    from runner.controller import Controller

    stopping = on_stop(lambda: context.limits.end(_INTERRUPTED))
    with stopping, render.progress(len(context.chosen)) as watch:
        report = Controller(context, watch).run()
    if as_json:
        output.print_json(render.report_as_json(context, report))
    else:
        render.show_report(context, report)
    if report.stop and report.stop.is_breakdown:
        output.error(report.stop.message)
    raise typer.Exit(130 if report.stop == _INTERRUPTED else 0 if report.passed else 1)


def _client_named(word: str) -> Agent:
    agent = client_agent(word)
    if agent is None:
        names = ", ".join(CLIENT_NAMES)
        raise typer.BadParameter(
            f"{word!r} is not one of {names}. For another agent, set runner.command.",
            param_hint="--client",
        )
    return agent
