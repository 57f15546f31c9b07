"""The backlog, the history and the notes as files, and the rules between features."""

from collections import defaultdict
from collections.abc import Iterator

from workflow.backlog import names
from workflow.backlog.branches import work_place
from workflow.backlog.cycles import find_cycle
from workflow.backlog.feature import CONFLICTS_KEY, STATUSES, Feature, label, status_of
from workflow.backlog.lookup import labels_of
from workflow.backlog.strays import format_fault
from workflow.checks.subject import REPAIR, Subject
from workflow.gates.rules import cancelled_dependencies
from workflow.progress.keeping import notebook
from workflow.progress.notes import read_markdown
from workspace import json_text, text
from workspace.conditions import Condition, Severity
from workspace.errors import FileError


def shapes(subject: Subject) -> Iterator[Condition]:
    backlog = subject.backlog
    for stored in backlog.flaws:
        code = f"workflow.feature_{'history' if stored.in_history else 'list'}.valid"
        if stored.error:
            yield subject.broken(code, stored.error)
        else:
            path = backlog.repo.display(stored.path)
            lack = 'lacks a whole number as "id" or a text as "name"'
            hint = f"Correct it by hand: {text.clip(json_text.compact(stored.entry), 80)}"
            message = f"Entry {stored.number} of {path} {lack}"
            yield Condition(code, "error", message, fix_hint=hint, path=path)
    for feature in (*backlog.open, *backlog.closed):
        if CONFLICTS_KEY in feature:
            yield _disputed(f"Feature {label(feature)}", subject.path_of(feature))
    for path in map(backlog.repo.display, backlog.disputed_files):
        yield _disputed(path, path)
    for feature in backlog.open:
        flaw = _flaw(feature)
        if flaw:
            yield subject.fault("workflow.feature_list.valid", feature, flaw, "Correct it by hand.")


def _flaw(feature: Feature) -> str | None:
    if feature.get("status") not in STATUSES:
        status = text.one_line(feature.get("status"), 40)
        return f"has the status {status!r}, which is not one of {', '.join(STATUSES)}"
    if not isinstance(feature.get("sdd"), bool | None):
        return 'has an "sdd" that is neither true nor false'
    return None


def _disputed(what: str, path: str) -> Condition:
    message = f"{what} was changed in different ways on two merged branches"
    hint = f'The other values are under "{CONFLICTS_KEY}". Keep what you want and delete that key.'
    return Condition("workflow.merge_conflicts", "warn", message, fix_hint=hint, path=path)


def one_format(subject: Subject) -> Iterator[Condition]:
    yield from filter(None, [format_fault(subject.places, subject.backlog_path)])


def notes(subject: Subject) -> Iterator[Condition]:
    for path in notebook(subject.backlog).paths():
        try:
            read_markdown(path, "")
        except FileError as error:
            yield subject.broken("workflow.progress.valid", error)


def identities(subject: Subject) -> Iterator[Condition]:
    backlog = subject.backlog
    sharing: dict[int, list[Feature]] = defaultdict(list)
    named: dict[str, Feature] = {}
    for feature in backlog.everything:
        if feature["id"] in backlog.shared_ids:
            sharing[feature["id"]].append(feature)
        first = named.setdefault(names.folded(feature["name"]), feature)
        if first is not feature and feature.get("status") != "done":
            message = f"has the name of feature {first['id']}, and so its spec and evidence files"
            hint = f"Rename it: harness feature set {feature['id']} --name NEW_NAME"
            yield subject.fault("workflow.names.unique", feature, message, hint, mild=True)
    for number, features in sharing.items():
        message = f"The id {number} is used more than once: {text.listed(map(label, features))}"
        severity: Severity = "warn" if all(map(subject.is_inherited, features)) else "error"
        yield Condition("workflow.ids.unique", severity, message, REPAIR, path=subject.backlog_path)
    for leftover, _ in backlog.half_closed:
        message = "is closed, but a merge or an interrupted close left it in the backlog too"
        yield subject.fault(
            "workflow.close.finished", leftover, message, command=REPAIR, mild=False
        )


def one_per_branch(subject: Subject) -> Iterator[Condition]:
    by_branch: dict[tuple[str, str], list[Feature]] = defaultdict(list)
    for feature in subject.backlog.with_status("in_progress"):
        by_branch[work_place(feature)].append(feature)
    # One that was set in progress by hand names no branch, so it could be on any.
    unplaced = [f for f in by_branch.get(("", ""), ()) if not subject.is_inherited(f)]
    for (branch, _), features in by_branch.items():
        features = features + unplaced if branch else features
        if len(features) > 1:
            where = f" on {text.one_line(branch)}" if branch else ""
            message = f"More than one feature is in progress{where}: "
            yield Condition(
                "workflow.single_in_progress",
                "error",
                message + text.listed(map(label, features)),
                fix_hint="Set all but one aside: harness feature set ID --status pending",
                path=subject.backlog_path,
            )


def dependencies(subject: Subject) -> Iterator[Condition]:
    backlog, code = subject.backlog, "workflow.dependencies"
    for feature in backlog.everything:
        status = status_of(feature)
        waiting = backlog.waits_for(feature) if "depends_on" in feature else []
        if not waiting or status == "cancelled":
            continue
        dropped = cancelled_dependencies(backlog, feature)
        unknown = [each for each in waiting if type(each) is not int or not backlog.is_taken(each)]
        if unknown:
            if status != "done":
                message = f"depends on {text.listed(map(repr, unknown))}, which is no feature's id"
                hint = f"Correct it: harness feature set {feature['id']} --depends-on IDS"
                yield subject.fault(code, feature, message, hint)
        elif status == "done" and all("earlier" in (backlog.find(each) or ()) for each in waiting):
            continue  # They were done, and have been reopened since.
        elif status != "done" and dropped:
            message = f"depends on {text.listed(map(label, dropped))}, which is cancelled"
            hint = f"Reopen that, or: harness feature set {feature['id']} --depends-on IDS|none"
            yield subject.fault(code, feature, message, hint, mild=status != "in_progress")
        elif status in ("in_progress", "done"):
            named = text.listed(labels_of(backlog, waiting))
            message = f"is {status}, but depends on {named}, which is not done"
            yield subject.fault(code, feature, message, "Finish that first, or set this one aside.")
    cycle = find_cycle(backlog.open)
    if cycle:
        message = f"Features {text.listed(cycle)} depend on each other, so none can start"
        hint = "Break the cycle: harness feature set ID --depends-on IDS"
        yield Condition(code, "error", message, fix_hint=hint, path=subject.backlog_path)
