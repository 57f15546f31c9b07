"""`update`: pin the presets anew, with a yes for what can run, and converge."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from cli.many_repos import RepoArguments, RepoPaths, RepoResult, for_each_repo
from cli.options import AsJson, ConfigPath
from cli.reconcile import PlanOnly, report
from cli.render import output
from cli.render.health import show_conditions
from cli.render.plan import show_plan, tally
from reconciler.diff import plan_json
from reconciler.presets.consent import Question
from reconciler.presets.update import PresetUpdate, draft_update
from reconciler.reconcile import execute, prepare
from reconciler.request import Request
from workspace.repo import Repo

_STYLES: dict[str, output.Style] = {"+": "green", "-": "red"}


def update(
    repos: RepoArguments = None,
    repo_path: RepoPaths = None,
    config: ConfigPath = None,
    plan: PlanOnly = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Accept new or changed commands, servers and gates.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fetch the presets that the config extends, pin them, and repair."""
    named = [*(repos or []), *(repo_path or [])]
    for_each_repo(named, config, as_json, lambda repo: _update(repo, plan, yes, as_json))


def _update(repo: Repo, plan_only: bool, yes: bool, as_json: bool) -> RepoResult:
    found = draft_update(repo)
    run = prepare(repo, Request(repair_workflow=True), found.draft)
    plan = run.plan
    asked = [] if plan.is_blocked else found.questions
    if not as_json:
        _show_pins(found)
        _show_questions(asked)
    if plan_only:
        if not as_json:
            show_plan(plan, applied=False)
            show_conditions(plan.warnings)
        remark = tally(plan, False) or "no changes"
        remark += f"; {len(asked)} to accept" if asked else ""
        return RepoResult(
            not plan.is_blocked, remark, lambda: plan_json(plan) | _json(found, False)
        )
    if asked and not yes and not (not as_json and _is_accepted()):
        output.error(f"Nothing was written in {repo.root}. To accept the changes, pass --yes.")
        remark = f"{len(asked)} to accept with --yes"
        return RepoResult(False, remark, lambda: plan_json(plan) | _json(found, False))
    # What was shown is what is applied: it is not fetched or planned again.
    result = report(run, [] if plan.is_blocked else execute(run), as_json)
    return result._replace(data=lambda: result.data() | _json(found, not plan.is_blocked))


def _is_accepted() -> bool:
    return sys.stdin.isatty() and typer.confirm("Accept these?", err=True)


def _show_pins(found: PresetUpdate) -> None:
    if not found.pinned:
        output.say("The config extends no preset.")
    for _, preset, before, commit in found.pinned:
        moved = f"{before[:12]} → " if before not in (None, commit) and before else ""
        output.say((preset.git, "bold"), f" ({preset.ref})  {moved}{commit[:12]}")
    output.say()


def _show_questions(questions: Sequence[Question]) -> None:
    """In full, since a yes covers every line."""
    if questions:
        output.say(("These can run commands or change a gate, and need a yes:", "yellow"))
        for preset, subject, lines in questions:
            output.say("  ", (subject, "bold"), (f"  from {preset.rpartition('/')[2]}", "dim"))
            for line in lines:
                output.say("      ", (line, _STYLES.get(line[:1], "dim")))
        output.say()


def _json(found: PresetUpdate, applied: bool) -> dict[str, Any]:
    presets = [
        {"git": preset.git, "ref": preset.ref, "folder": folder, "before": before, "commit": commit}
        for folder, preset, before, commit in found.pinned
    ]
    asked = [question._asdict() for question in found.questions]
    return {"presets": presets, "needs_yes": asked, "applied": applied}
