"""Show a plan to a person."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence

from cli.render.output import Style, say
from reconciler.diff import diff, summary
from reconciler.health.drift import reset_command
from reconciler.plan import Action, ActionName, Plan

_MARKS: dict[ActionName, tuple[str, Style]] = {
    "create": ("+", "green"),
    "update": ("~", "yellow"),
    "prune": ("-", "red"),
    "preserved_override": ("!", "cyan"),
    "blocked": ("x", "red"),
}
_DIFF_STYLES: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan", " ": "dim"}
_PLANNED = ("to create", "to update", "to prune", "preserved", "blocked")
_DONE = ("created", "updated", "pruned", "preserved", "blocked")
_FOLD_FROM = 4
_DIFF_LINES = 40


def show_actions(actions: Sequence[Action], with_diffs: bool) -> None:
    for action in _folded(actions):
        mark, style = _MARKS[action.action]
        reason = "" if action.is_self_evident else f"  {action.reason}"
        if action.resettable:
            reason += f" ({reset_command(action.path)})"
        say((f"  {mark} {action.action:<19}", style), " ", action.path, (reason, "dim"))
        # A new file of ours is all template, and would bury the changes to people's files.
        # The first config is not: it shows which test commands were detected.
        is_new_file = action.action == "create" and action.is_whole_file
        if with_diffs and (not is_new_file or action.code == "scaffold.config"):
            _show_diff(diff(action))


def _folded(actions: Sequence[Action]) -> Iterator[Action]:
    def group(action: Action) -> tuple[str, str] | None:
        plain = action.is_whole_file and action.action in ("create", "prune")
        folder = action.path.rpartition("/")[0]
        return (action.action, folder) if plain and folder not in ("", ".harness") else None

    sizes = Counter(map(group, actions))
    shown = set()
    for action in actions:
        key = group(action)
        if key is None or sizes[key] < _FOLD_FROM:
            yield action
        elif key not in shown:
            shown.add(key)
            differ = any(group(a) == key and a.reason != action.reason for a in actions)
            reason = f"{action.reason}, and so on" if differ else action.reason
            yield action._replace(path=f"{key[1]}/ ({sizes[key]} files)", reason=reason)


def _show_diff(text: str) -> None:
    lines = text.splitlines()
    if text.startswith("--- "):
        lines = lines[3:] if lines[2].startswith("@@ -0,0") else lines[2:]
    for line in lines[:_DIFF_LINES]:
        say("      ", (line, _DIFF_STYLES.get(line[:1], "yellow")))
    if len(lines) > _DIFF_LINES:
        say("      ", (f"({len(lines) - _DIFF_LINES} more lines; --json has them all)", "dim"))


def tally(plan: Plan, applied: bool) -> str:
    counts = zip(summary(plan).values(), _DONE if applied else _PLANNED, strict=True)
    return ", ".join(f"{count} {word}" for count, word in counts if count)


def show_plan(plan: Plan, applied: bool, backups: Sequence[str] = ()) -> None:
    if plan.is_blocked:
        show_actions([action for action in plan.actions if action.action == "blocked"], False)
        say("\n", ("Blocked.", "red"), " Nothing was written. Mend the above and run it again.")
        return
    show_actions(plan.actions, with_diffs=not applied)
    gap = "\n" if plan.actions else ""
    if not any(action.is_change for action in plan.actions):
        say(gap, "Nothing to change.")
    elif applied:
        say(gap, ("Done: ", "bold"), tally(plan, applied), ".")
    else:
        say(gap, ("Plan: ", "bold"), tally(plan, applied), ". Nothing was written.")
    if len(backups) >= _FOLD_FROM and all("harness/backups/" in path for path in backups):
        backups = [f"{posixpath.commonpath(backups)}/ ({len(backups)} files)"]
    for backup in backups:
        say(f"Backup: {backup}")
