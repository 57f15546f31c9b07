"""Plan one file: fold the edits of all its resources into one new content. Pure."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from reconciler.formatting import HouseStyle, without_formatting
from reconciler.inventory import Record
from reconciler.plan import Action, Backup, Origin, Why, Write
from reconciler.verdicts import Verdict, judge_unwanted, judge_wanted
from resources.kinds.entry import WrongShapeError
from resources.kinds.registry import KINDS
from resources.model import Address, Claim, Content, Fields, Policy, Resource, Retired
from workspace.errors import ContentError

_EMPTY_FILE = "(file)"
# How a reason reads where a path stands in for its subject.
_AFTER_A_PATH = {
    Why.OUTDATED: "out of date",
    Why.INCOMPLETE: "incomplete",
    Why.SET_ANEW: "set anew",
    Why.EDIT_UNDONE: "edited; a backup is kept",
    Why.EDITED: "edited here",
    Why.EDITED_UNWANTED: "no longer wanted, but was edited",
    Why.FOREIGN: "not written by harness",
    Why.FOUND: "no longer wanted, but was there before harness",
}


class FileJob(NamedTuple):
    path: str
    wanted: Sequence[Resource]
    retired: Sequence[Retired]
    records: Sequence[Record]
    found_empty: Mapping[str, str]
    reset: bool
    marks_entries: bool  # see `PlannerOptions`
    meanings: Mapping[str, str] = MappingProxyType({})  # see `Inventory.meanings`
    style: HouseStyle = HouseStyle()


class FilePlan:
    """Raises `ContentError` where the file cannot be edited safely."""

    def __init__(self, job: FileJob, actual: Content | None) -> None:
        self.job, self.actual, self.content = job, actual, actual
        self.actions: list[Action] = []
        self.records: list[Record] = []
        self.found_empty = dict(job.found_empty)
        self.backup = Backup.NONE

        recorded = {record.address: record for record in job.records}
        for retired in job.retired:
            if not retired.heir:
                self._retire(retired)
        for resource in job.wanted:
            self._converge(resource, recorded.pop(resource.address, None))
        for retired in job.retired:
            if retired.heir:  # Only now, so that the container they share keeps its place.
                self._retire(retired)
        for record in recorded.values():
            self._prune(record)

    @property
    def write(self) -> Write | None:
        if self.content == self.actual:
            return None
        needs = {path for resource in self.job.wanted for path in resource.needs}
        kind = next(action.kind for action in self.actions if action.is_change)
        after = self.content
        if after and self.job.wanted:
            after = self.job.style.applied(self.job.wanted[0], self.actual, after)
        return Write(self.job.path, kind, self.actual, after, needs, self.backup)

    def _read(self, address: Address) -> Fields | None:
        return KINDS[address.kind].read(self.content, address.key) if self.content else None

    def _has_comments(self, address: Address, names: Collection[str]) -> bool:
        kind = KINDS[address.kind]
        return bool(self.content and names and kind.has_comments(self.content, address.key, names))

    def _put(self, address: Address, fields: Fields) -> None:
        kind = KINDS[address.kind]
        if self.content and kind.shares_file:
            self.found_empty |= kind.empty_containers(self.content, address.key)
            self.found_empty |= {} if self.content.data else {_EMPTY_FILE: ""}
        self.content = kind.put(self.content, address.key, fields)

    def _remove(self, address: Address, names: Collection[str]) -> None:
        if self.content:
            keep = {key: text for key, text in self.found_empty.items() if key != _EMPTY_FILE}
            rest = KINDS[address.kind].remove(self.content, address.key, names, keep)
            self.content = rest if rest.data or _EMPTY_FILE in self.found_empty else None

    def _carry_out(self, verdict: Verdict, record: Record) -> None:
        """`record` is what the inventory says afterwards, but for the digests."""
        address = record.address
        if verdict.backup or self._has_comments(address, [*verdict.put, *verdict.remove]):
            self.backup = Backup.IN_OWN_FOLDER
        if verdict.put:
            self._put(address, verdict.put)
        if verdict.remove:
            self._remove(address, verdict.remove)
        if verdict.digests:
            self.records.append(record.model_copy(update={"digests": dict(verdict.digests)}))

    def _retire(self, retired: Retired) -> None:
        path, kind, key = retired.address
        try:
            actual = self._read(retired.address)
        except ContentError:
            return  # If anything is wanted in this file, that reports it.
        if actual is None:
            return
        names = retired.select(actual)
        if names:
            if retired.heir and retired.carried_over:
                self._carry_over(
                    retired.address._replace(key=retired.heir), retired.carried_over(actual)
                )
            verdict = Verdict({}, remove=names, backup=retired.backup)
            self._carry_out(verdict, _record_of(retired.address))
            if self.content is None and retired.keeps_file:
                self.content = Content(b"{}\n")
            action = Action("prune", path, kind, retired.reason, retired.code, key=key)
            self.actions.append(action)
        elif retired.kept_reason and not self.job.wanted:
            kept = Action("preserved_override", path, kind, retired.kept_reason, retired.code)
            self.actions.append(kept)

    def _converge(self, resource: Resource, record: Record | None) -> None:
        address, shared = resource.address, resource.claim is Claim.SHARE
        try:
            actual = self._read(address)
        except WrongShapeError as error:
            if not shared:
                raise
            # Such as OpenCode's `"permission": "ask"`, which is valid and has no room for us.
            reason = f"{error.cause} to take harness's settings"
            self.actions.append(Action("preserved_override", *address[:2], reason, resource.code))
            return
        if resource.policy is not Policy.SEEDED:
            actual, record = without_formatting(
                address, actual, resource.fields, record, self.job.meanings
            )
        verdict = judge_wanted(resource, actual, record, self.job.reset)
        replaces = self.content is None and self.actual is not None
        found = _was_found(resource, actual, record, self.job.marks_entries)
        marks = {"shared": shared, "found": found, "imported": bool(record and record.imported)}
        self._carry_out(verdict, _record_of(address, **marks))
        if verdict.action is None:
            return
        names = [*verdict.put, *verdict.remove] or list(resource.fields)
        action = Action(
            verdict.action,
            address.path,
            address.kind,
            _reason(address, verdict, names),
            resource.code,
            verdict.origin,
            address.key,
            before={name: actual[name] for name in names if actual and name in actual},
            after=verdict.put if verdict.action != "preserved_override" else resource.fields,
            resettable=verdict.action == "preserved_override",
            why=verdict.why,
            source=resource.source,
        )
        if resource.source and verdict.why in (Why.EDITED, Why.EDIT_UNDONE, Why.FOREIGN):
            action = action._replace(reason=f"{action.reason}; its source is {resource.source}")
        if replaces:
            reason = f"replaces the file {self.actions.pop().reason}"
            action = action._replace(action="update", reason=reason, origin=Origin.ACTUAL, why=None)
        if record is None and address.key and verdict.action == "preserved_override":
            action = action._replace(before=None, after=None)  # Their entry may hold a secret.
        self.actions.append(action)

    def _carry_over(self, heir: Address, fields: Fields) -> None:
        """In a shared container a person's value replaces ours, and is theirs from then on."""
        if any(resource.address == heir for resource in self.job.wanted):
            shared = (r.digests for r in self.records if r.address == heir and r.shared)
            present, ours = self._read(heir) or {}, next(shared, {})
            theirs = {
                name: value
                for name, value in fields.items()
                if name not in present or (name in ours and value != present[name])
            }
            for name in theirs:
                ours.pop(name, None)
            if theirs:
                self._put(heir, theirs)

    def _prune(self, record: Record) -> None:
        address = record.address
        if record.found and address.key and not any(r.schema for r in self.job.wanted):
            self.records.append(record)  # Its client is no longer bound, and keeps what it had.
            return
        actual, known = without_formatting(
            address, self._read(address), {}, record, self.job.meanings
        )
        record = known or record
        ours = [name for name in record.digests if actual and name in actual]
        verdict = judge_unwanted(record, actual, self._has_comments(address, ours), self.job.reset)
        self._carry_out(verdict, record)
        if verdict.action:
            reason = _reason(address, verdict, ours)
            action = Action(
                verdict.action, *address[:2], reason, origin=verdict.origin, why=verdict.why
            )
            removed = {name: actual[name] for name in verdict.remove if actual}
            shown = removed if KINDS[address.kind].shares_file else None
            edited = verdict.why is Why.EDITED_UNWANTED
            self.actions.append(action._replace(key=address.key, before=shown, resettable=edited))


def _record_of(address: Address, **marks: Any) -> Record:
    return Record.model_construct(**address._asdict(), **marks, digests={})


def _was_found(
    resource: Resource, actual: Fields | None, record: Record | None, marks_entries: bool
) -> bool | None:
    """See `Record.found`. Other generated files say so themselves, or are harness's templates."""
    if record:
        return record.found
    if marks_entries and resource.schema and actual:
        return True
    if not (resource.source and KINDS[resource.address.kind].is_exact_copy):
        return None
    return actual is not None


def _reason(address: Address, verdict: Verdict, names: Collection[str]) -> str:
    subject = KINDS[address.kind].subject(address.key, names)
    if subject:
        return f"{subject} {verdict.why}".strip()
    if verdict.why is Why.PLAIN:
        return "no longer wanted" if verdict.action == "prune" else "absent"
    return _AFTER_A_PATH.get(verdict.why, verdict.why.value)
