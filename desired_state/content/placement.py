"""Decide which files an item needs: the fewest with which each client gets it once."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from desired_state.content.forms import AlsoReads, ContentForms, Files, SkillFolders
from desired_state.content.model import Item, ItemKind

Selected = Mapping[str, ContentForms]  # by the name of each client that the repo binds


class CopyPlace(NamedTuple):
    path: str
    owner: str  # the client in whose form the file is
    guests: tuple[str, ...]  # other clients that get the item from it


def places(item: Item, selected: Selected) -> list[CopyPlace]:
    """Clients that have no folder of rules get no place for a rule."""
    forms = {name: each.files(item.kind) for name, each in selected.items() if item.is_for(name)}
    own = {name: _own_pattern(item, form) for name, form in forms.items() if form}
    readers: dict[str, list[str]] = {}
    for name, path in own.items():
        shared = (
            other.path
            for other in selected[name].also_reads
            if other.kind is item.kind and _can_share(item, name, other, own)
        )
        readers.setdefault(next(shared, path), []).append(name)
    found = []
    for path, names in readers.items():
        owner = next(name for name in names if own[name] == path)
        form = forms[owner]
        assert form, "an owner has a form"
        guests = tuple(name for name in names if name != owner)
        found.append(CopyPlace(path.format(form.name_of(item.name)), owner, guests))
    return found


def _own_pattern(item: Item, form: Files) -> str:
    """A client that would drop a skill from the source gets a copy that it takes."""
    spare = form.spare_path if isinstance(form, SkillFolders) else None
    is_dropped = spare and not form.takes(item.skill_keys.get("description") or "")
    return spare if spare and is_dropped else form.path


def _can_share(item: Item, guest: str, other: AlsoReads, own: Mapping[str, str]) -> bool:
    owners = [name for name, path in own.items() if path == other.path]
    if not owners or not other.suffices:
        return False
    if item.kind is ItemKind.RULE:
        return True  # It loads that file anyway, so one of its own would be a second.
    has_own_keys = any(item.keys_for(name) for name in (guest, *owners))
    return not has_own_keys and (other.keeps_readonly or not item.readonly)


def onlookers(item: Item, paths: list[str], selected: Selected) -> Iterator[tuple[str, str]]:
    """Each client that the item is not for, with the one of `paths` that it reads all the same."""
    for name, forms in selected.items():
        if not item.is_for(name) and name not in item.replaced_for:
            read = [pattern.format(item.name) for pattern in forms.patterns(item.kind)]
            yield from [(name, path) for path in paths if path in read][:1]
