"""A plan as JSON, and the diff of an action.

A diff covers only what harness owns, so nobody else's settings or secrets appear in a plan.
"""

import difflib
import json
import re
from collections.abc import Iterator
from typing import Any

from reconciler.plan import ACTION_NAMES, Action, Plan
from resources.kinds.file import CONTENT
from resources.kinds.protocol import DiffForm
from resources.kinds.registry import KINDS
from resources.model import Fields

FORMAT_VERSION = 1

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
# A person may have pasted a secret where the config has a reference.
_SECRET_FIELDS = ("env", "environment", "headers", "http_headers")


def summary(plan: Plan) -> dict[str, int]:
    return {name: sum(action.action == name for action in plan.actions) for name in ACTION_NAMES}


def plan_json(plan: Plan) -> dict[str, Any]:
    actions = []
    for action in plan.actions:
        shown = {key: getattr(action, key) for key in ("action", "path", "kind", "reason")}
        optional = {"line": action.line, "diff": diff(action)}
        actions.append(shown | {key: value for key, value in optional.items() if value})
    return {
        "format_version": FORMAT_VERSION,
        "actions": actions,
        "summary": summary(plan),
        "warnings": [warning.message for warning in plan.warnings],
    }


def diff(action: Action) -> str:
    before, after = action.before or {}, action.after or {}
    form = KINDS[action.kind].form if before or after else DiffForm.OPAQUE
    if form is DiffForm.OPAQUE:
        return ""
    if form is DiffForm.TEXT:
        return _text_diff(action.path, before.get(CONTENT, ""), after.get(CONTENT, ""))
    if form is DiffForm.ITEMS:
        lines = [f"-{_shown(item)}" for item in before.values()]
        lines += [f"+{_shown(item)}" for item in after.values()]
    else:
        lines = list(_field_drift(before, after))
    return "".join(f"{line}\n" for line in lines)


def _text_diff(path: str, before: str, after: str) -> str:
    if _NOT_TEXT.search(before + after):
        return "(binary content)\n"
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), f"a/{path}", f"b/{path}", lineterm="", n=2
    )
    return "".join(f"{line}\n" for line in lines)


def _field_drift(before: Fields, after: Fields) -> Iterator[str]:
    for name in dict.fromkeys([*after, *before]):
        if name not in before:
            yield f"+{name}: {_shown(after[name])}"
        elif name not in after:
            yield f"-{name}: {_old(name, before[name])}"
        else:
            yield from _changes(name, before[name], after[name])


def _changes(name: str, before: object, after: object) -> Iterator[str]:
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    tree = DeepDiff(
        before, after, view="tree", threshold_to_diff_deeper=0, zip_ordered_iterables=True
    )
    for change in (change for group in tree.values() for change in group):
        steps = change.path(output_format="list")
        place = name + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps)
        old = _old(name, change.t1)
        if change.t1 is notpresent:
            yield f"+{place}: {_shown(change.t2)}"
        elif change.t2 is notpresent:
            yield f"-{place}: {old}"
        else:
            yield f"{place}: {old} → {_shown(change.t2)}"


def _old(field: str, value: object) -> str:
    return "(hidden)" if field in _SECRET_FIELDS else _shown(value)


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
