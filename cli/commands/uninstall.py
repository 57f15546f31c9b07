"""`harness uninstall`: take out what harness put in."""

import sys
from typing import Annotated

import typer

from cli import client_options
from cli.client_options import Clients
from cli.options import AsJson, ConfigPath, RepoPath
from cli.reconcile import (
    Global,
    GlobalRuntime,
    PlanFile,
    PlanOnly,
    PlanOptions,
    carry_out,
    check_usage,
    finish,
)
from cli.render import output
from memory import location
from reconciler.modes.uninstall import state_paths
from reconciler.request import Request
from reconciler.site import RepoSite, inventory_path
from workspace.errors import HarnessError
from workspace.repo import Repo, find_repo


def uninstall(
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    purge: Annotated[
        bool, typer.Option("--purge", help="Remove the config, backlog, history and memory too.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before purging.")] = False,
    plan: PlanOnly = False,
    out: PlanFile = None,
    as_json: AsJson = False,
    is_global: Global = False,
    global_runtime: GlobalRuntime = False,
    clients: Clients = None,
) -> None:
    """Remove what harness wrote. Shared files get their old bytes back; state stays."""
    options = PlanOptions(plan, out, as_json)
    check_usage(options)
    for_user = is_global or global_runtime
    if clients is not None and not is_global:
        raise typer.BadParameter("needs --global; see setup --clients", param_hint="--clients")
    if purge and for_user:
        raise typer.BadParameter(
            "is for a repo, so leave out --global and --global-runtime", param_hint="--purge"
        )
    repo = find_repo(repo_path, config, user_config=False)
    if for_user:
        hosts = client_options.user_hosts(clients) if is_global else ()
        runtime = global_runtime or hosts == client_options.user_hosts(None)
        request = Request(remove=True, in_repo=False, hosts=hosts, runtime=runtime)
        finish(carry_out(repo, request, options), as_json)
        return
    if purge and not (yes or plan):
        _confirm_purge(repo)
    inventory = inventory_path(RepoSite(repo))
    if not purge and repo.config_path.exists() and not (repo.root / inventory).exists():
        output.warning(
            f"{inventory} is absent, so nothing here is known as harness's. "
            "If its files are still in place, run `harness setup` first."
        )
    result = carry_out(repo, Request(remove=True, purge=purge), options)
    if purge and result.passed:
        _purge_memory(repo, options)
    kept = [] if purge else _stored(repo)
    if kept and result.passed and not as_json:
        output.say(f"Kept: {', '.join(kept)}")
        output.say("`harness uninstall --purge` removes the config, backlog, history and memory.")
    finish(result._replace(data=lambda: result.data() | {"kept": kept}), as_json)


def _stored(repo: Repo) -> list[str]:
    return [*state_paths(repo), *map(repo.display, location.files_in_git_folder(repo)[:1])]


def _purge_memory(repo: Repo, options: PlanOptions) -> None:
    """Apart from the plan, since the applier touches nothing in git's folder."""
    doomed = location.files_in_git_folder(repo)
    for file in () if options.plan_only else doomed:
        file.unlink(missing_ok=True)
    if doomed and not options.as_json:
        verb = "Without --plan, this also deletes" if options.plan_only else "Deleted"
        output.say(f"{verb} the memory, {repo.display(doomed[0])}.")


def _confirm_purge(repo: Repo) -> None:
    doomed = ", ".join(_stored(repo))
    if not doomed:
        return
    question = f"Delete {doomed}, with the backlog, history, memory and backups?"
    if not sys.stdin.isatty():
        raise HarnessError(f"{question} There is no terminal to ask at; pass --yes.")
    if not typer.confirm(output.plain(question), err=True):
        raise HarnessError("Nothing was removed.")
