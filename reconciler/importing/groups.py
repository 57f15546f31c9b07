"""Sort the clients' originals into items of the source, and give each item its name and clients."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count

from desired_state.content import gathering, limits
from desired_state.content.gathering import Gathered
from desired_state.content.links import relinked
from desired_state.content.model import OWN_NAME, SKILL_FILE, Item, ItemKind
from desired_state.content.placement import places
from desired_state.content.source import identity
from reconciler.content.planning import ALL_FORMS
from reconciler.importing.originals import Original, left_in_place
from reconciler.inventory import Inventory
from workspace import files
from workspace.conditions import Condition
from workspace.repo import Repo

_CALLED = (ItemKind.COMMAND, ItemKind.SUBAGENT)  # by a name that people and prompts rely on


@dataclass
class ItemGroup:
    """One item of the source, with all the originals that have its text."""

    gathered: Gathered
    originals: list[Original] = field(default_factory=list)
    present: Item | None = None  # where the source has it already
    was: Gathered | None = None  # and what it was there

    @property
    def clients(self) -> list[str]:
        return list(dict.fromkeys(original.client for original in self.originals))

    @property
    def path(self) -> str:
        return (
            self.present.path.removesuffix(f"/{SKILL_FILE}") if self.present else self.gathered.path
        )


def grouped(
    repo: Repo, inventory: Inventory, present: Iterable[Item], originals: Iterable[Original]
) -> tuple[list[ItemGroup], list[Condition]]:
    """The items that gain an original, and a note on each original that fits into none."""
    groups, notes = [], []
    for item in present:
        gathered = gathering.from_source(item, files.read_bytes(repo.root / item.path) or b"")
        groups.append(ItemGroup(gathered, present=item, was=deepcopy(gathered)))
    # A limited skill can only join another, so those come last.
    for original in sorted(originals, key=lambda original: bool(_skill_limits(original))):
        group = next((group for group in groups if _absorbs(repo, group, original)), None)
        cause = None if group else _why_it_stays(original, groups)
        if group:
            group.originals.append(original)
        elif cause:
            notes.append(left_in_place(original.path, cause))
        else:
            groups.append(ItemGroup(deepcopy(original.gathered), [original]))
    _settle_names(repo, inventory, groups)
    groups = [group for group in groups if group.originals]
    for group in groups:
        _settle_clients(group)
    return groups, notes


def _skill_limits(original: Original) -> list[str]:
    is_skill = original.gathered.kind is ItemKind.SKILL
    return limits.skill_limits(original.gathered.item(), ALL_FORMS) if is_skill else []


def _absorbs(repo: Repo, group: ItemGroup, original: Original) -> bool:
    ours, theirs, client = group.gathered, original.gathered, original.client
    if ours.absorb(theirs, client):
        return True
    if theirs.kind is ItemKind.SKILL:
        if (ours.kind, ours.name) != (theirs.kind, theirs.name):
            return False
        gains_limit = {*limits.skill_limits(ours.item(), ALL_FORMS)} - {*_skill_limits(original)}
        has_copy = limits.has_own_copy(ALL_FORMS[client].skills)
        return not gains_limit and ours.absorb_skill(theirs, client, has_copy)
    if not group.present or "](" not in theirs.body:
        return False
    body = relinked(theirs.body, original.place, group.path, lambda p: files.exists(repo.root / p))
    return ours.absorb(replace(theirs, body=body), client)


def _why_it_stays(original: Original, groups: Iterable[ItemGroup]) -> str | None:
    """Most clients read a skill in the source, so none can be kept from it or given its own."""
    skill = original.gathered
    if skill.kind is not ItemKind.SKILL:
        return None
    found = _skill_limits(original)
    if found:
        return f"in the source, clients that ignore its limit `{found[0]}` would load it"
    namesakes = (group for group in groups if group.present and group.path == skill.path)
    is_folder = original.kind is ItemKind.SKILL
    return f"it differs from {skill.path}" if is_folder and any(namesakes) else None


def _settle_clients(group: ItemGroup) -> None:
    """An item with a limit goes to the clients that had it, and to those that keep the limit."""
    gathered = group.gathered
    if gathered.kind not in _CALLED or "clients" in gathered.keys:
        return
    item = gathered.item()
    if limits.limits_by_client(item, ALL_FORMS):
        keeping = []
    elif item.readonly:
        subagents = {name: forms.subagents for name, forms in ALL_FORMS.items()}
        keeping = [name for name, form in subagents.items() if form and form.enforces_limits]
    else:
        return
    if group.present:
        if group.was and gathered.keys == group.was.keys:
            return
        before = limits.within_limits(group.present, ALL_FORMS)
        keeping = [name for name in ALL_FORMS if before.is_for(name)]
    gathered.keys["clients"] = list(dict.fromkeys([*group.clients, *keeping]))


def _settle_names(repo: Repo, inventory: Inventory, groups: Sequence[ItemGroup]) -> None:
    """The first to want a name keeps it. Each other gets its client's name as a suffix."""
    going = {path.casefold() for g in groups for each in g.originals for path in each.files}
    going |= {record.path.casefold() for record in inventory.resources}
    holders: defaultdict[object, list[ItemGroup]] = defaultdict(list)
    for group in groups:
        if group.present:
            holders[identity(group.present)].append(group)

    def is_free(item: Item, name: str, group: ItemGroup) -> bool:
        """A rule or a skill also gives way to a file that stays where its copy would go."""
        named = item._replace(name=name, clients=None)
        copies = [] if item.kind in _CALLED else [p.path for p in places(named, ALL_FORMS)]
        staying = (path for path in copies if path.casefold() not in going)
        paths = [replace(group.gathered, name=name).path, *staying]
        taken = holders[identity(named)] or name == OWN_NAME
        return not taken and not any(os.path.lexists(repo.root / path) for path in paths)

    waiting = []
    for group, item in ((group, group.gathered.item()) for group in groups if not group.present):
        if is_free(item, item.name, group):
            holders[identity(item)].append(group)
        else:
            waiting.append((group, item))
    for group, item in waiting:
        gathered, rivals = group.gathered, holders[identity(item)]
        stem = f"{item.name}-{group.clients[0]}"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if is_free(item, name, group))
        holders[identity(item._replace(name=name))].append(group)
        rival = rivals[0].path if rivals else "a file that stays"
        if rivals and all(_can_replace(group, each) for each in rivals):
            gathered.name = name
            gathered.keys |= {"replaces": item.name, "clients": group.clients}
            gathered.remarks.append(f"differs from {rival}, and replaces it for its own client")
            rivals.append(group)
        else:
            gathered.rename(name)
            gathered.remarks.append(f"is now called {name}, as {rival} has its name")


def _can_replace(group: ItemGroup, rival: ItemGroup) -> bool:
    """Whether each client can go on calling its own text by the name that it had."""
    is_variant = rival.present and rival.present.is_variant
    theirs = (rival.present.clients or ()) if rival.present and is_variant else rival.clients
    same_kind = group.gathered.kind is rival.gathered.kind
    return same_kind and group.gathered.kind in _CALLED and {*theirs}.isdisjoint(group.clients)
