"""`harness doctor`: say what is wrong, and how to mend it."""

from typing import Annotated

import typer

from cli.many_repos import RepoArguments, RepoPaths, RepoResult, for_each_repo
from cli.options import AsJson, ConfigPath
from cli.render import output
from cli.render.health import show_clients, show_conditions
from reconciler.health.report import Health, examine
from workspace.repo import Repo

_ALWAYS_SHOWN = ("probe.", "hooks.")


def doctor(
    repos: RepoArguments = None,
    repo_path: RepoPaths = None,
    config: ConfigPath = None,
    probe: Annotated[
        bool, typer.Option("--probe", help="Start each binding as written, and talk to it.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Say what is wrong, and how to fix each thing. Writes nothing."""

    def work(repo: Repo) -> RepoResult:
        health = examine(repo, thorough=True)
        if probe:
            from mcp_server.probe import probe_bindings

            health.conditions.extend(probe_bindings(repo, health.clients))
        if not as_json:
            _show(health)
        return RepoResult(health.status != "error", health.headline, health.as_json)

    for_each_repo([*(repos or []), *(repo_path or [])], config, as_json, work)


def _show(health: Health) -> None:
    scaffold = health.config.scaffold
    output.say((str(health.repo.root), "bold"), f" ({scaffold.layout}): {health.headline}")
    passing = [condition for condition in health.conditions if condition.ok]
    notes = [c for c in passing if c in health.notes or c.code.startswith(_ALWAYS_SHOWN)]
    show_conditions([*health.alerts, *notes])
    output.say(("  ✓ ", "green"), f"{len(passing)} checks passed")
    output.say("\n", ("Clients", "bold"))
    show_clients(health)
