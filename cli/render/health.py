"""Show a repo's health to a person, or to GitHub Actions."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from cli.render.output import Style, plain, say
from reconciler.health.report import Health
from workspace import paths
from workspace.conditions import Condition

_MARKS: dict[str, tuple[str, Style]] = {
    "error": ("✗", "red"),
    "warn": ("!", "yellow"),
    "info": ("·", "dim"),
}
# JSON has the codes. Most of them would read as a fault where there is none.
_STATES: dict[str, tuple[str, Style]] = {
    "verified": ("verified", "green"),
    "configured_needs_activation": ("ready", "cyan"),
    "stale_reverification_required": ("restart it", "yellow"),
    "invalid_manual_fix_required": ("cannot start", "yellow"),
    "missing": ("not bound", "yellow"),
}
_FOLD_FROM = 6


def folded(conditions: Sequence[Condition], where_all_are: str) -> list[Condition]:
    """Many warnings of one kind become one line. `where_all_are` says how to list them."""
    sizes = Counter(condition.code for condition in conditions if condition.severity != "error")
    shown, kinds = [], set()
    for condition in conditions:
        size = sizes[condition.code]
        if size < _FOLD_FROM or condition.severity == "error":
            shown.append(condition)
        elif condition.code not in kinds:
            kinds.add(condition.code)
            message = f"{condition.message} (and {size - 1} more of this kind; {where_all_are})"
            shown.append(condition._replace(message=message))
    return shown


def show_conditions(conditions: Sequence[Condition]) -> None:
    """Conditions in a row that share a fix name it once."""
    fixes = [_fix(condition) for condition in conditions]
    for condition, fix, next_fix in zip(conditions, fixes, [*fixes[1:], None], strict=False):
        mark, style = _MARKS[condition.severity]
        say((f"  {mark} ", style), condition.message, (f"  [{condition.code}]", "dim"))
        for line in (condition.detail or "").splitlines():
            say(f"    | {line}")
        if fix and fix != next_fix:
            say(("    next: " if condition.ok else "    fix: ", "dim"), fix)


def _fix(condition: Condition) -> str:
    command = condition.fix_command and f"`{condition.fix_command}`"
    return ". ".join(filter(None, [command, condition.fix_hint]))


def show_clients(health: Health) -> None:
    readiness = health.readiness()
    selected = health.config.scaffold.local_clients
    for state in health.clients:
        entry = readiness[state.host.key]
        # Two clients share `.mcp.json`, which does not make the other one this repo's.
        is_users_own = state.binding is not None and state.binding.scope == "global"
        is_notable = entry["state"] not in ("missing", "configured_needs_activation")
        if state.host.client in selected or is_users_own or is_notable:
            step = "" if entry["state"] == "verified" else f"  {entry['next_step']}"
            say(f"  {state.host.title:<15}", _STATES[entry["state"]], (step, "dim"))


def show_annotations(conditions: Sequence[Condition], root: Path) -> None:
    """Paths are relative to the job's workspace, which may hold several repos."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
    for condition in conditions:
        place = {
            "file": condition.path and paths.display(workspace, root / condition.path),
            "line": condition.line,
            "title": condition.code,
        }
        properties = ",".join(f"{k}={_escaped(str(v), ':,')}" for k, v in place.items() if v)
        fix = _fix(condition)
        message = "\n".join(
            filter(None, [condition.message, condition.detail, fix and f"Fix: {fix}"])
        )
        level = "error" if condition.severity == "error" else "warning"
        print(f"::{level} {properties}::{_escaped(message)}")


def _escaped(text: str, also: str = "") -> str:
    return "".join(f"%{ord(c):02X}" if c in f"%\n{also}" else c for c in plain(text))
