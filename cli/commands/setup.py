"""`setup`, `init`, `migrate` and `apply`."""

import dataclasses
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cli import ci_offer, client_options
from cli.client_options import Clients
from cli.options import AsJson, ConfigPath, RepoPath
from cli.reconcile import (
    Force,
    Global,
    GlobalRuntime,
    Layout,
    PlanFile,
    PlanOnly,
    PlanOptions,
    carry_out,
    check_usage,
    finish,
    for_user,
    report,
)
from cli.render import output
from cli.render.health import show_clients
from reconciler import saved_plans
from reconciler.health.report import examine
from reconciler.modes.repo import is_from_node_tool
from reconciler.observe import read_inventory
from reconciler.reconcile import execute
from reconciler.request import Request
from reconciler.site import RepoSite
from workflow.backlog.store import Backlog
from workflow.migration.plan import present_format
from workspace import git, installation
from workspace.config.model import CiService, ScaffoldLayout, StateFormat
from workspace.repo import Repo, find_repo


def setup(
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    clients: Clients = None,
    layout: Layout = None,
    plan: PlanOnly = False,
    out: PlanFile = None,
    as_json: AsJson = False,
    is_global: Global = False,
    global_runtime: GlobalRuntime = False,
    force: Force = False,
    _update: Annotated[
        bool, typer.Option("--update", help="Has no effect: setup always updates.")
    ] = False,
    team: Annotated[
        bool,
        typer.Option("--team", help="A backlog that merges, and rules shared by all clients."),
    ] = False,
    ci: Annotated[
        CiService | None,
        typer.Option("--ci", help="Write a workflow that checks each pull request, or remove it."),
    ] = None,
) -> None:
    """Make the repo ready for coding agents. Safe to run again."""
    options = PlanOptions(plan, out, as_json)
    check_usage(options, is_global, force)
    repo = find_repo(repo_path, config, user_config=False)
    if (team or ci) and (is_global or global_runtime):
        hint = "--team" if team else "--ci"
        raise typer.BadParameter("is for a repo, so not with --global", param_hint=hint)
    request = Request(layout=layout, repair_workflow=True, salvage=force, team=team)
    if is_global:
        request = for_user(request, repo, bool(repo_path), client_options.user_hosts(clients))
    elif global_runtime:
        request = Request(in_repo=False, runtime=True)
    elif clients is not None:
        request = dataclasses.replace(request, set_clients=client_options.repo_clients(clients))
    elif not as_json and client_options.has_person() and _has_no_clients_yet(repo):
        request = dataclasses.replace(request, set_clients=client_options.ask_for_clients(repo))
    offers_ci = team and ci is None and not (plan or as_json) and ci_offer.is_worth_offering(repo)
    if offers_ci and client_options.has_person() and ci_offer.is_wanted():
        ci = "github"
    if ci:
        request = dataclasses.replace(request, ci=ci, ci_source=installation.git_source())
    result = carry_out(repo, request, options)
    if result.passed and request.in_repo and not (plan or as_json):
        _show_next_steps(repo)
        if ci == "github":
            ci_offer.show_next_steps(repo)
        elif offers_ci:
            ci_offer.show_offer()
    finish(result, as_json)


def _has_no_clients_yet(repo: Repo) -> bool:
    is_stated = "local_clients" in repo.config().scaffold.model_fields_set
    return not (is_stated or read_inventory(RepoSite(repo)).content or is_from_node_tool(repo))


def _show_next_steps(repo: Repo) -> None:
    output.say("\n", ("Clients", "bold"))
    show_clients(examine(repo))
    _show_what_closing_needs(repo)
    if shutil.which("harness") is None:
        output.warning(
            "harness is not on PATH, where command-line clients look for it. "
            f"Link {Path(sys.argv[0]).absolute()} into a folder that is, or install with pipx."
        )
    if not Backlog(repo).merges_without_driver and _has_remote(repo):
        output.say(
            "\nWorking through pull requests? ",
            ("harness setup --team", "bold"),
            " makes the backlog merge without conflicts, and turns on the team's gates.",
        )


def _show_what_closing_needs(repo: Repo) -> None:
    """Detection runs nothing, so a person should see its result and try it once."""
    required = repo.config().testing.required(None)
    if required:
        output.say("\n", ("Closing a feature needs", "bold"), " (try it with `harness test`)")
    width = max((len(each.name) for each in required), default=0)
    for each in required:
        place = "" if each.folder == "." else f"  in {each.folder}/"
        output.say(f"  {each.name:<{width}}  {each.command}", (place, "dim"))


def _has_remote(repo: Repo) -> bool:
    return bool(git.find_checkout(repo.root) and git.remotes(repo.root))


@client_options.with_client_flags
def init(
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    layout: Layout = None,
    update: Annotated[
        bool, typer.Option("--update", help="Also copy root-legacy state into .harness/.")
    ] = False,
    flagged: Sequence[str] = (),
    clients: Clients = None,
    plan: PlanOnly = False,
    out: PlanFile = None,
    as_json: AsJson = False,
    is_global: Global = False,
    force: Force = False,
) -> None:
    """Like setup, but adds clients and leaves the workflow's state as it is."""
    options = PlanOptions(plan, out, as_json)
    check_usage(options, is_global, force)
    repo = find_repo(repo_path, config, user_config=False)
    named = ",".join([*flagged, clients or ""]).strip(",")
    request = Request(layout=layout, copy_legacy_state=update, salvage=force)
    if is_global:
        hosts = client_options.user_hosts(named) if named else client_options.ask_for_hosts()
        request = for_user(request, repo, bool(repo_path), hosts)
    elif named:
        request = dataclasses.replace(request, add_clients=client_options.repo_clients(named))
    finish(carry_out(repo, request, options), as_json)


def migrate(
    to: Annotated[
        ScaffoldLayout | None, typer.Option("--to", help="The layout to move to.")
    ] = None,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    plan: PlanOnly = False,
    out: PlanFile = None,
    as_json: AsJson = False,
    state: Annotated[
        StateFormat | None, typer.Option("--state", help="The format to keep the backlog in.")
    ] = None,
) -> None:
    """Move to another layout, or the backlog to another format. Nothing is lost."""
    options = PlanOptions(plan, out, as_json)
    check_usage(options)
    if not (to or state):
        raise typer.BadParameter("give --to thin|full, --state list|files, or both")
    repo = find_repo(repo_path, config, user_config=False)
    layout = repo.config().scaffold.layout
    move: dict[str, object] = {"from_layout": layout, "to_layout": to or layout, "dry_run": plan}
    if state:
        move |= {"from_state": present_format(repo), "to_state": state}
    result = carry_out(repo, Request(layout=to, state=state), options)
    finish(result._replace(data=lambda: result.data() | move), as_json)


def apply(
    file: Annotated[Path, typer.Argument(help="A plan that --plan --out saved.")],
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
) -> None:
    """Apply a saved plan, unless a file has changed since."""
    run = saved_plans.load(file, find_repo(repo_path, config, user_config=False))
    finish(report(run, [] if run.plan.is_blocked else execute(run), as_json), as_json)
