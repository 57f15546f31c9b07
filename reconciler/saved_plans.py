"""Save a plan for review, and apply exactly that plan later.

The file holds the request and digests, never file contents. `apply` plans the request again and
goes on only if every write comes out the same, so an edited plan cannot write anything else.
"""

import dataclasses
import hashlib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from reconciler.apply import StalePlanError
from reconciler.diff import FORMAT_VERSION, plan_json
from reconciler.reconcile import PreparedRun, prepare
from reconciler.request import Request
from resources.model import Content
from workspace import files, json_text
from workspace.errors import FileError
from workspace.repo import Repo
from workspace.version import VERSION


class SavedPlan(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format_version: int
    harness_version: str
    request: Request
    files: dict[str, tuple[str | None, str | None]]  # digests before and after


def _digest(content: Content | None) -> str | None:
    return hashlib.sha256(content.data).hexdigest() if content else None


def _digests(run: PreparedRun) -> dict[str, tuple[str | None, str | None]]:
    digests = {
        write.path: (_digest(write.before), _digest(write.after)) for write in run.plan.writes
    }
    for action in run.workflow_actions:
        data = files.read_bytes(run.repo.root / action.path)
        digests.setdefault(action.path, (_digest(None if data is None else Content(data)), None))
    return digests


def save(run: PreparedRun, path: Path) -> None:
    saved = {"harness_version": VERSION, "request": dataclasses.asdict(run.request)}
    files.write_atomic(
        path, json_text.pretty(plan_json(run.plan) | saved | {"files": _digests(run)})
    )


def load(path: Path, repo: Repo) -> PreparedRun:
    """The saved plan, ready to execute. Raises where it would no longer do the same."""
    document = json_text.read_json(path)
    if document is None:
        raise FileError(path, "no such plan; save one with --plan --out FILE")
    try:
        saved = SavedPlan.model_validate(document)
    except ValidationError as error:
        raise FileError(
            path, "is not a plan that --plan --out saved; make the plan again"
        ) from error
    if (saved.format_version, saved.harness_version) != (FORMAT_VERSION, VERSION):
        raise FileError(path, f"was saved by harness {saved.harness_version}; make the plan again")
    run = prepare(repo, saved.request)
    now = _digests(run)
    differing = [name for name in {**saved.files, **now} if saved.files.get(name) != now.get(name)]
    if differing and not run.plan.is_blocked:
        raise StalePlanError(min(differing, key=lambda name: name.endswith("inventory.json")))
    return run
