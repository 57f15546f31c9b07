"""Converge the workflow's state on its format: `migrate --state`, `setup --team` and `repair`."""

from contextlib import nullcontext
from typing import Any

from reconciler.plan import Action, ActionName, Plan, Why, Write, blocked
from reconciler.request import Request
from reconciler.site import RepoSite
from resources.model import Content
from workflow.backlog.paths import Places
from workflow.backlog.strays import CODE as STATE_CODE
from workflow.backlog.strays import configured_format
from workflow.merge.attributes import MERGED_BY_FORMAT
from workflow.migration.changes import FileChange
from workflow.migration.plan import is_pending, plan_migration, present_format
from workflow.progress.keeping import seed_files
from workspace import files, git
from workspace.conditions import Condition
from workspace.config.gates import FIRST_GATES
from workspace.config.model import StateFormat
from workspace.errors import FileError
from workspace.repo import Repo

TEAM_SETTINGS: dict[str, dict[str, Any]] = {
    "scaffold": {"state": "files", "content": True},
    "gates": {"hooks": True},
}


def wanted_format(repo: Repo, request: Request) -> StateFormat:
    if request.team or request.state:
        return request.state or "files"
    return configured_format(Places(repo))


def changed_settings(repo: Repo, request: Request, section: str) -> dict[str, Any]:
    """The keys of one section of the config that the request sets to something new."""
    wanted = dict(TEAM_SETTINGS[section]) if request.team else {}
    if section == "scaffold":
        wanted["state"] = wanted_format(repo, request)
    elif not files.exists(repo.config_path):
        wanted |= FIRST_GATES
    present = repo.config().resolved()[section] if wanted else {}
    return {key: value for key, value in wanted.items() if present[key] != value}


def may_move_state(request: Request) -> bool:
    return request.in_repo and not request.remove and bool(request.repair_workflow or request.state)


def seeds(repo: Repo, request: Request) -> dict[str, str]:
    """None while the state moves: a migration writes all that its format needs."""
    places = Places(repo)
    moves = may_move_state(request) and is_pending(places, wanted_format(repo, request))
    return {} if moves or files.exists(places.migration_flag) else seed_files(repo)


def merged_files(state_format: StateFormat) -> tuple[str, ...]:
    return MERGED_BY_FORMAT[state_format]


def plan_state(repo: Repo, request: Request) -> Plan:
    site, places, target = RepoSite(repo), Places(repo), wanted_format(repo, request)
    try:
        changes = plan_migration(repo, target)
    except FileError as error:
        path = repo.display(repo.root / error.path)
        if error.is_merge_conflict and request.repair_workflow:
            return Plan()  # This run resolves it, and `settle` then does the rest.
        if present_format(repo) != target:
            return Plan([blocked(path, "workflow", error, STATE_CODE)])
        message = f"Nothing was folded in from the other format: {repo.describe(error)}"
        return Plan(warnings=[Condition(STATE_CODE, "warn", message, path=path, line=error.line)])
    flag = places.migration_flag
    raised = files.read_bytes(flag)
    if not changes and raised is None:
        return Plan()
    stopped = git.is_merging(repo.root)  # Then the result goes into git's index.
    writes = [
        Write(
            site.resolve(str(change.path)),
            "file",
            _content(change.before),
            _content(change.after),
            ends_conflict=stopped,
        )
        for change in changes
    ]
    actions = [_action(w.path, change) for w, change in zip(writes, changes, strict=True)]
    # While the flag is up the workflow takes no writes, so the two formats cannot drift apart.
    lower = Write(site.resolve(str(flag)), "file", _content(raised), None)
    if raised is not None:
        actions.append(Action("prune", lower.path, "workflow", "ends the migration", STATE_CODE))
    return Plan(actions, [lower._replace(after=Content(target.encode())), *writes, lower])


def settle(repo: Repo, request: Request, moved: bool) -> None:
    """Fold in what had to wait for a conflict to be resolved, and repair what a move brought."""
    from reconciler.apply import apply
    from workflow.actions.repair import apply_repairs
    from workflow.merge.stopped import staging_changes

    waiting = plan_state(repo, request)
    if waiting.writes:
        apply(RepoSite(repo), waiting)
    if moved or waiting.writes:
        with staging_changes(Places(repo)) if git.is_merging(repo.root) else nullcontext():
            apply_repairs(repo)


def _content(data: bytes | None) -> Content | None:
    return None if data is None else Content(data)


def _action(path: str, change: FileChange) -> Action:
    name: ActionName = "create" if change.before is None else "update"
    name = "prune" if change.after is None else name
    if change.reason:
        return Action(name, path, "workflow", change.reason, STATE_CODE)
    return Action(name, path, "file", "moves to the other format", STATE_CODE, why=Why.PLAIN)
