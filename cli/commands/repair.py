"""`harness repair`: bring the repo back to its config."""

import contextlib
import dataclasses
import os
from pathlib import Path
from typing import Annotated

import typer

from cli import client_options
from cli.client_options import Clients
from cli.many_repos import RepoArguments, RepoPaths, RepoResult, for_each_repo
from cli.options import AsJson, ConfigPath
from cli.reconcile import (
    Force,
    Global,
    GlobalRuntime,
    PlanFile,
    PlanOnly,
    PlanOptions,
    carry_out,
    check_usage,
    for_user,
    report,
)
from cli.render import output
from reconciler.request import Request
from reconciler.watch import keep_converging
from workspace import paths
from workspace.repo import Repo, find_repo


def repair(
    repos: RepoArguments = None,
    repo_path: RepoPaths = None,
    config: ConfigPath = None,
    clients: Clients = None,
    reset: Annotated[
        list[Path] | None,
        typer.Option(help="Take the template back for this file or folder, after a backup."),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Repair whenever the config or a managed file changes.")
    ] = False,
    plan: PlanOnly = False,
    out: PlanFile = None,
    as_json: AsJson = False,
    is_global: Global = False,
    global_runtime: GlobalRuntime = False,
    force: Force = False,
) -> None:
    """Bring the repo back in line with its config."""
    options, named = PlanOptions(plan, out, as_json), [*(repos or []), *(repo_path or [])]
    check_usage(options, is_global, force)
    if len(named) > 1 and (out or watch or is_global or global_runtime):
        raise typer.BadParameter("--out, --watch and --global take one repo")
    if watch and (plan or as_json or reset or is_global or global_runtime):
        raise typer.BadParameter("goes only with --clients and a repo", param_hint="--watch")

    def request_for(repo: Repo) -> Request:
        targets = tuple(_in_repo(repo, path) for path in reset or ())
        request = Request(reset=targets, repair_workflow=True, salvage=force)
        if is_global:
            return for_user(request, repo, bool(named), client_options.user_hosts(clients))
        if global_runtime:
            return Request(in_repo=False, runtime=True)
        only = None if clients is None else client_options.repo_clients(clients)
        return dataclasses.replace(request, only_clients=only)

    def work(repo: Repo) -> RepoResult:
        return carry_out(repo, request_for(repo), options)

    if watch:
        repo = find_repo(next(iter(named), None), config, user_config=False)
        _watch(repo, request_for(repo))
    else:
        for_each_repo(named, config, as_json, work)


def _in_repo(repo: Repo, path: Path) -> str:
    """As a shell completes it, or else as plans print it."""
    here = Path(os.path.abspath(path))
    typed_here = here.exists() and here.is_relative_to(repo.root)
    return paths.display(repo.root, here) if typed_here else path.as_posix()


def _watch(repo: Repo, request: Request) -> None:
    print(f"Watching {output.plain(str(repo.root))}. Ctrl-C stops.", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        for event in keep_converging(repo, request):
            if isinstance(event, str):
                output.error(event)
            else:
                report(*event, as_json=False)
            print(flush=True)
