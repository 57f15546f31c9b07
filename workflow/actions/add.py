"""New features, and the rules for their names and dependencies."""

import os
from collections.abc import Sequence
from typing import Any

from workflow.actions.close import transaction
from workflow.actions.details import Details
from workflow.backlog import names
from workflow.backlog.cycles import find_cycle
from workflow.backlog.feature import Feature, dependencies, is_sdd, label, status_of
from workflow.backlog.lookup import Reference, id_of
from workflow.backlog.store import Backlog
from workflow.gates.spec import ONE_FILE, ONE_FILE_SHAPE, SHAPES, spec_folder, spec_of
from workflow.views.listing import unfinished_count
from workspace import text
from workspace.errors import HarnessError
from workspace.repo import Repo

_ASK = "Then set in_progress, which asks a person to approve. If told to wait, set spec_ready."


def add_feature(
    repo: Repo,
    name: str,
    description: str = "",
    sdd: bool = False,
    depends_on: Sequence[Reference] = (),
    *,
    spec: str | None = None,
    priority: int | str | None = None,
    ticket: str | None = None,
    refactor: bool = False,
) -> dict[str, Any]:
    """Append a pending feature, and return the reply of `harness_add`."""
    description = text.clean(description, "description")
    if refactor and os.environ.get("HARNESS_ROLE"):
        raise HarnessError(
            "Only a person declares a refactor, and this is an attempt of `harness run`. "
            "Add the feature without --refactor, and say in its description that it is one."
        )
    with transaction(repo) as backlog:
        feature: Feature = {"id": 0, "name": free_name(backlog, name)}
        feature |= {"description": description, "status": "pending"}
        if sdd:
            feature["sdd"] = True
        if refactor:
            feature["refactor"] = True
        Details(spec or None, priority, ticket).apply(backlog.places, feature)
        set_dependencies(backlog, feature, depends_on)
        # Clones can choose the same id. The uid tells their features apart in a merge.
        feature |= {"id": backlog.new_id(), "uid": os.urandom(4).hex()}
        backlog.add(feature)
    reply = {"added": feature, "total_features": unfinished_count(backlog)}
    return reply | (_spec_advice(backlog, feature) if is_sdd(feature) else {})


def _spec_advice(backlog: Backlog, feature: Feature) -> dict[str, Any]:
    folder = spec_folder(backlog.places, feature)
    if "spec_folder" not in feature:
        return {
            "next": f"Write only {ONE_FILE}, or the four files for a large design. {_ASK}",
            "or_write": {f"{folder}/{ONE_FILE}": ONE_FILE_SHAPE},
            "write": {f"{folder}/{file}": shape for file, shape in SHAPES.items()},
        }
    spec = spec_of(backlog.places, feature)
    found = {"form": spec.form, "requirements": text.listed(spec.requirements)}
    problems = spec.problems()
    first = "Mend the spec's problems." if problems else "Read the spec."
    return {"spec": found | {"problems": problems}, "next": f"{first} {_ASK}"}


def free_name(backlog: Backlog, name: str, owner: Feature | None = None) -> str:
    """A used name is refused: the feature would take over the other's spec and evidence."""
    name = names.checked(name)
    for other in backlog.named(name):
        if other is not owner:
            raise HarnessError(
                f"The name {name!r} belongs to feature {label(other)} ({status_of(other)}). "
                "Use that feature, or choose another name."
            )
    return name


def set_dependencies(backlog: Backlog, feature: Feature, ids: Sequence[Reference]) -> None:
    numbers = list(dict.fromkeys(id_of(backlog, each) for each in ids))
    feature.pop("depends_on", None)
    feature.pop("depends_on_uids", None)
    if not numbers:
        return
    by_id = {other["id"]: other for other in map(backlog.find, numbers) if other}
    unknown = [each for each in numbers if each not in by_id]
    if unknown:
        raise HarnessError(
            f"depends_on names {text.listed(unknown)}, but there is no such feature. Add it first."
        )
    feature["depends_on"] = numbers
    # So that a dependency follows the right feature when a shared id is renumbered.
    uids = [other["uid"] for other in by_id.values() if "uid" in other]
    if uids:
        feature["depends_on_uids"] = uids
    cycle = find_cycle(_reachable(backlog, feature), only_from_first=True)
    if cycle:
        raise HarnessError(
            f"depends_on would lead into a cycle ({text.listed(cycle)}), in which nothing can "
            "start. Leave one of those dependencies out."
        )


def _reachable(backlog: Backlog, feature: Feature) -> list[Feature]:
    """`feature`, then the open features that it depends on, however indirectly."""
    found, seen = [feature], {feature["id"]}
    for each in found:
        for number in dependencies(each):
            if type(number) is int and number not in seen:
                seen.add(number)
                found += [f for f in backlog.with_id(number) if not backlog.is_closed(f)]
    return found
