"""A person takes a closed or cancelled feature up again. Its trail stays."""

import re
from typing import Any

from workflow.actions.close import transaction
from workflow.backlog.feature import Feature, dependencies, fields_of, label, status_of
from workflow.backlog.lookup import Reference, id_of
from workflow.backlog.store import Backlog
from workflow.gates.spec import read_document
from workflow.progress.notes import write_markdown
from workspace import clock, text
from workspace.errors import HarnessError
from workspace.repo import Repo

_OF_ONE_ROUND = (
    *("branch", "started_at", "started_in", "started_from", "closed_at", "cancelled_at"),
    *("receipts", "closed_without_tests", "requirements_proved", "tests_missing", "tests_weakened"),
)


def reopen_feature(repo: Repo, reference: Reference) -> dict[str, Any]:
    """Make it pending. To close again it needs new receipts and a new verdict."""
    with transaction(repo) as backlog:
        feature = backlog.get(id_of(backlog, reference))
        closed = backlog.is_closed(feature)
        if not closed and status_of(feature) not in ("done", "cancelled"):
            raise HarnessError(
                f"Feature {label(feature)} is open: it is {status_of(feature)}. "
                f"`harness feature set {feature['id']} STATUS` changes that."
            )
        for other in backlog.with_status("in_progress"):
            if feature["id"] in dependencies(other):
                raise HarnessError(
                    f"Feature {label(other)} is in progress and depends on {label(feature)}. "
                    "Close that one or set it to blocked first."
                )
        _ask_for_new_review(backlog, feature)
        end_round(feature)
        feature["status"] = "pending"
        if closed:
            backlog.reopen(feature)
        else:
            backlog.put(feature)
        return {"updated": feature}


def end_round(feature: Feature) -> None:
    """Move what its close or its cancelling recorded to `earlier`."""
    fields, earlier = fields_of(feature), feature.get("earlier")
    ended: dict[str, Any] = {"status": text.one_line(status_of(feature), 20)}
    ended |= {key: fields.pop(key) for key in _OF_ONE_ROUND if key in fields}
    ended["reopened_at"] = clock.timestamp()
    feature["earlier"] = [*(earlier if isinstance(earlier, list) else []), ended]


def _ask_for_new_review(backlog: Backlog, feature: Feature) -> None:
    """A round without a verdict approves nothing."""
    path = backlog.places.progress_file("review", feature["name"])
    written = read_document(backlog.places, path).rstrip()
    if written:
        number = max(1, len(re.findall(r"(?im)^#+ (?:review|revisi[oó]n)\b", written))) + 1
        heading = f"## Review {number}\n\nReopened on {clock.timestamp()[:10]}."
        write_markdown(backlog.places, path, f"{written}\n\n{heading}\n")
