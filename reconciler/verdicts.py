"""The policy table: desired, actual and last-written fields in; what to do out. Pure."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple

from reconciler.inventory import Record
from reconciler.plan import ActionName, Origin, Why
from resources.kinds.registry import KINDS
from resources.model import Claim, Fields, Policy, Resource, digest


class Verdict(NamedTuple):
    digests: Mapping[str, str]  # what the inventory holds afterwards
    action: ActionName | None = None
    why: Why = Why.PLAIN
    origin: Origin = Origin.ACTUAL
    put: Fields = MappingProxyType({})
    remove: Collection[str] = ()
    backup: bool = False


def _digests(fields: Fields | None, names: Collection[str]) -> dict[str, str]:
    return {name: digest(fields[name]) for name in names if fields and name in fields}


def judge_wanted(
    resource: Resource, actual: Fields | None, record: Record | None, reset: bool = False
) -> Verdict:
    """`reset` gives up a person's version of the resource, after a backup."""
    if resource.policy is Policy.SEEDED:
        return Verdict({}, "create", put=resource.fields) if actual is None else Verdict({})
    recorded = record.digests if record else {}
    present = _digests(actual, {*resource.fields, *recorded})
    if resource.claim is Claim.SHARE:
        present_first = present.keys() - recorded.keys()
        resource = _without(resource, () if reset else present_first)
        present = _digests(actual, {*resource.fields, *recorded})
    wanted = _digests(resource.fields, resource.fields)
    incidental = KINDS[resource.address.kind].incidental
    if record and record.found and present:
        # A team's own copy keeps its run bit and line ends until the source's change.
        present |= {name: wanted[name] for name in incidental if recorded.get(name) == wanted[name]}
    edited = {
        name
        for name, found in present.items()
        if found not in (recorded.get(name), wanted.get(name)) and name not in incidental
    }
    if not reset:
        if actual is not None and record is None and resource.claim is Claim.LEAVE:
            return _judge_foreign(resource, present, wanted)
        if edited and resource.policy is Policy.CUSTOMISABLE:
            return _judge_customised(resource, present, recorded)
    if resource.policy is Policy.DEFAULT and not reset:
        kept = {name: recorded[name] for name in edited if name in wanted}
        untouched = {name: found for name, found in present.items() if name not in edited}
        verdict = _converge(_without(resource, edited), untouched, recorded, edited=False)
        return verdict._replace(digests={**verdict.digests, **kept})
    if resource.policy is Policy.UNRECORDED:
        verdict = _converge(resource, present, present, edited=False)
        return verdict._replace(digests={}, why=Why.SET_ANEW if verdict.why else Why.PLAIN)
    return _converge(resource, present, recorded, bool(edited))


def _without(resource: Resource, names: Collection[str]) -> Resource:
    return resource._replace(fields={k: v for k, v in resource.fields.items() if k not in names})


def _converge(
    resource: Resource, present: Mapping[str, str], recorded: Mapping[str, str], edited: bool
) -> Verdict:
    wanted = _digests(resource.fields, resource.fields)
    put = {k: value for k, value in resource.fields.items() if present.get(k) != wanted[k]}
    remove = [name for name in present if name not in wanted]
    if not put and not remove:
        return Verdict(wanted)
    untouched = all(present.get(name) == recorded.get(name) for name in (*put, *remove))
    origin = Origin.DESIRED if untouched else Origin.ACTUAL
    if not present:
        return Verdict(wanted, "create", Why.PLAIN, origin, put)
    if edited:
        why = Why.EDIT_UNDONE if recorded else Why.TAKEN_OVER
    elif set(put) <= set(KINDS[resource.address.kind].incidental) and not remove:
        why = Why.CANNOT_RUN
    else:
        why = Why.OUTDATED if untouched else Why.INCOMPLETE
    return Verdict(wanted, "update", why, origin, put, remove, backup=edited)


def _judge_foreign(resource: Resource, present: dict[str, str], wanted: dict[str, str]) -> Verdict:
    """Something that harness never wrote stands in the resource's place."""
    incidental = KINDS[resource.address.kind].incidental
    if any(present.get(name) != wanted[name] for name in wanted if name not in incidental):
        return Verdict({}, "preserved_override", Why.FOREIGN)
    if KINDS[resource.address.kind].is_exact_copy:
        return Verdict(wanted)  # The team keeps the same file in two places.
    if resource.policy is Policy.CUSTOMISABLE:
        return _converge(resource, present, wanted, edited=False)  # It is our text to the letter.
    return Verdict({})


def _judge_customised(
    resource: Resource, present: dict[str, str], recorded: Mapping[str, str]
) -> Verdict:
    incidental = KINDS[resource.address.kind].incidental
    mechanics = resource._replace(fields={name: resource.fields[name] for name in incidental})
    found = {name: present[name] for name in incidental}
    mend = _converge(mechanics, found, recorded, edited=False)
    if mend.action:
        return mend._replace(digests=recorded)
    return Verdict(recorded, "preserved_override", Why.EDITED)


def judge_unwanted(
    record: Record, actual: Fields | None, has_comments: bool = False, reset: bool = False
) -> Verdict:
    present = _digests(actual, record.digests)
    if actual is None or not present:
        return Verdict({})
    if record.found and not KINDS[record.kind].shares_file and not reset:
        return Verdict({}, "preserved_override", Why.FOUND)
    incidental = KINDS[record.kind].incidental
    edited = {n for n in present if present[n] != record.digests[n] and n not in incidental}
    extended = not record.shared and actual.keys() != present.keys()
    if not (edited or extended or has_comments):
        return Verdict({}, "prune", origin=Origin.DESIRED, remove=list(present))
    if reset:
        names = list(present if record.shared else actual)
        return Verdict({}, "prune", Why.EDIT_UNDONE, remove=names, backup=True)
    if record.shared:
        # What a person changed in a shared container has become their own setting.
        ours = [name for name in present if name not in edited]
        action: ActionName | None = "prune" if ours else None
        return Verdict({}, action, origin=Origin.DESIRED, remove=ours, backup=has_comments)
    return Verdict(record.digests, "preserved_override", Why.EDITED_UNWANTED)
