"""Judge a plan: each pending action becomes a condition with its fix."""

import shlex
from collections.abc import Iterator

from desired_state.instructions import follows_team_files
from desired_state.retired_keys import RETIRED_KEY_CODE
from reconciler.plan import Action, Origin, Plan
from reconciler.planner import INVENTORY_CODE, Observation
from workspace import git
from workspace.conditions import Condition, Fix
from workspace.repo import Repo
from workspace.version import VERSION


def reset_command(path: str) -> str:
    return f"harness repair --reset {shlex.quote(path)}"


def drift_conditions(repo: Repo, plan: Plan, seen: Observation) -> Iterator[Condition]:
    absent = {write.path for write in plan.writes if write.before is None}
    ignored = git.ignored(repo.root, sorted(absent))
    found = []
    for action in plan.actions:
        if action.path in ignored:
            message = f"{action.path} is absent, and git ignores it"
            found.append(Condition(action.code, "info", message, Fix.SETUP, path=action.path))
        else:
            found.append(_condition(action, seen, action.path in absent))
    yield from dict.fromkeys(found)  # An absent file is named once, however much it should hold.
    failing = {action.code for action in plan.actions}
    in_place: dict[str, list[str]] = {}
    for resource in seen.graph.resources:
        if resource.code not in failing:
            in_place.setdefault(resource.code, []).append(resource.address.path)
    for code, paths in in_place.items():
        yield Condition(code, "info", f"In place: {', '.join(dict.fromkeys(paths))}")


def _condition(action: Action, seen: Observation, file_is_absent: bool) -> Condition:
    inventory = seen.inventory
    message = f"{action.path} is absent" if file_is_absent else f"{action.path}: {action.reason}"
    if action.action == "create" and not file_is_absent:
        message += " is absent"
    elif action.action == "prune" and not action.is_self_evident:
        message += ", no longer wanted"
    found = Condition(action.code, "error", message, path=action.path, line=action.line)
    upgrade = f"Upgrade harness to {inventory.harness_version} or later."

    if action.action == "preserved_override":
        fix = reset_command(action.path) if action.resettable else None
        hint = f"{'Or' if fix else 'Change it by hand, or'} list it in scaffold.unmanaged."
        if action.source:
            hint = f"First move what you want to keep to {action.source}."
        return found._replace(severity="warn", fix_command=fix, fix_hint=hint)
    if action.code == RETIRED_KEY_CODE:  # It does no harm, so it must not fail a team's CI.
        message = f"{action.path}: {action.reason}"
        return found._replace(severity="info", message=message, fix_command=Fix.REPAIR)
    if action.code == INVENTORY_CODE and action.action == "blocked":
        return found._replace(severity="warn", fix_hint=upgrade)
    if action.action == "blocked":
        return found._replace(fix_hint="Mend it by hand, or list it in scaffold.unmanaged.")
    if (
        action.code == INVENTORY_CODE
        and action.action == "update"
        and not seen.inventory_conflicted
    ):
        return found._replace(severity="info")

    only_the_version = action.origin is Origin.DESIRED and inventory.inputs == seen.graph.inputs
    only_the_version = only_the_version and not action.source  # Its source may have changed.
    if inventory.from_newer_harness:
        return found._replace(severity="warn" if only_the_version else "error", fix_hint=upgrade)
    fix = Fix.REPAIR if seen.inventory_content else Fix.SETUP
    if inventory.from_older_harness and only_the_version:
        detail = f"harness {VERSION} writes this differently than {inventory.harness_version} did"
        return found._replace(severity="warn", fix_command=fix, detail=detail)
    if only_the_version and follows_team_files(action.code):  # A person's edit has moved it.
        return found._replace(severity="warn", fix_command=fix)
    return found._replace(fix_command=fix)
