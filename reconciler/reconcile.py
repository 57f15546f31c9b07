"""One run of a command: a plan for each site that it touches, and the workflow's repairs."""

import shutil
from typing import NamedTuple

from reconciler.apply import StalePlanError, apply
from reconciler.draft import Draft
from reconciler.entry_checks import with_entries_checked
from reconciler.importing.restoring import Restoration
from reconciler.importing.saved import SavedMove
from reconciler.importing.saving import with_originals_saved
from reconciler.modes import state
from reconciler.modes.importing import draft_import
from reconciler.modes.leftovers import plan_leftovers
from reconciler.modes.repo import plan_repo
from reconciler.modes.user import plan_user
from reconciler.observe import read_inventory
from reconciler.plan import Action, Plan
from reconciler.request import Request
from reconciler.site import RepoSite, Target, UserSite
from workflow.actions.repair import apply_repairs, pending_repairs
from workspace import backups, files
from workspace.errors import HarnessError
from workspace.repo import Repo

_ATTEMPTS = 3


class PreparedRun(NamedTuple):
    request: Request
    repo: Repo
    parts: list[tuple[Target, Plan]]
    workflow_actions: list[Action]

    @property
    def plan(self) -> Plan:
        """All parts as one, to show."""
        plans = [plan for _, plan in self.parts]
        return Plan(
            [action for plan in plans for action in plan.actions] + self.workflow_actions,
            [write for plan in plans for write in plan.writes],
            [warning for plan in plans for warning in plan.warnings],
        )


def prepare(repo: Repo, request: Request, draft: Draft | None = None) -> PreparedRun:
    """Plan everything before anything is written, so that one blocked file stops it all."""
    moves: list[SavedMove] = []
    restoration = Restoration(repo) if request.remove and request.in_repo else None
    draft = restoration.draft() if restoration else draft
    if request.importing:
        _refuse_home(repo)
        draft, moves = draft_import(repo)
        if draft.config is None:
            return PreparedRun(request, repo, [(RepoSite(repo), Plan(warnings=draft.warnings))], [])
    on_disk, repo = repo, draft.configured(repo) if draft else repo
    parts: list[tuple[Target, Plan]] = []
    if request.runtime or request.hosts:
        planned = plan_user(request, repo if request.bind_repo else None)
        parts.append((UserSite(), with_entries_checked(*planned)))
    if request.in_repo:
        if not request.remove:
            _refuse_home(repo)
        site, (plan, seen) = RepoSite(repo), plan_repo(repo, request, draft=draft)
        if request.repair_workflow:
            parts.append((site, plan_leftovers(site, seen)))
        plan = with_entries_checked(plan, seen)
        plan = draft.joined_with(plan) if draft else plan
        if restoration:
            plan = restoration.joined_with(plan)
        else:
            plan = with_originals_saved(repo, plan, seen, read_inventory(site).inventory, moves)
        parts.append((site, plan))
    if state.may_move_state(request):
        parts.append((RepoSite(repo), state.plan_state(repo, request)))
    pending = pending_repairs(repo) if request.in_repo and request.repair_workflow else []
    pending = [repair for repair in pending if not repair[0].endswith(files.TEMPORARY_SUFFIX)]
    actions = [
        Action("update" if (repo.root / path).exists() else "create", path, "workflow", reason)
        for path, reason in pending
    ]
    return PreparedRun(request, on_disk, parts, actions)


def _refuse_home(repo: Repo) -> None:
    """There a repo's `.codex/` and `.claude/` are the user's own, and apply to every folder."""
    if repo.root == UserSite().root and not repo.config_path.exists():
        raise HarnessError(
            f"The repo would be your home folder, {repo.root}. Name a project with --repo-path, "
            "or use --global for user-level bindings."
        )


def execute(run: PreparedRun) -> list[str]:
    """Returns the backups that were made."""
    purged = backups.runs_in_git_folder(run.repo) if run.request.purge else []
    made = [backup for site, plan in run.parts for backup in apply(site, plan)]
    if run.workflow_actions:
        apply_repairs(run.repo)
    if state.may_move_state(run.request):
        state.settle(run.repo, run.request, moved=bool(run.parts[-1][1].writes))
    for folder in purged:
        shutil.rmtree(folder)
    if run.request.in_repo:
        backups.carry_over(run.repo)
    return made


def converge(repo: Repo, request: Request) -> tuple[PreparedRun, list[str]]:
    """Plan and apply, planning anew where another writer came between. Blocked: no writes."""
    attempts_left = _ATTEMPTS
    while True:
        run = prepare(repo, request)
        try:
            return run, [] if run.plan.is_blocked else execute(run)
        except StalePlanError:
            attempts_left -= 1
            if not attempts_left:
                raise
