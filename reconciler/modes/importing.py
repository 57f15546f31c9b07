"""Draft `harness import`: the clients' content goes to the source, their servers to the config."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

from desired_state.clients.registry import CLIENTS
from desired_state.content import gathering
from desired_state.content.gathering import Gathered
from desired_state.content.model import OWN_NAME, SKILL_FILE, SOURCE_FOLDER, Item, ItemKind
from desired_state.content.placement import places
from desired_state.content.source import identity
from desired_state.graph import Graph
from reconciler.config_edits import first_config
from reconciler.content.entries import source_guard
from reconciler.content.reader import read_source
from reconciler.draft import Draft
from reconciler.importing.originals import Finder, Original, left_in_place
from reconciler.importing.servers import gather_servers
from reconciler.inventory import Inventory
from reconciler.modes.repo import is_from_node_tool, unmanaged_matcher
from reconciler.observe import read_inventory
from reconciler.plan import Action, ActionName, Backup, Why
from reconciler.site import RepoSite
from resources.editors import jsonc
from resources.kinds.protocol import edit_text
from resources.model import Content
from resources.storage import Disk
from workspace import files, git
from workspace.conditions import Condition
from workspace.config.load import parse_config, pinned_in
from workspace.config.model import Config
from workspace.errors import HarnessError
from workspace.repo import Repo

IMPORT_CODE = "import.moved"
_ALL_FORMS = {str(client.name): client.content for client in CLIENTS}
_CALLED = (ItemKind.COMMAND, ItemKind.SUBAGENT)  # by a name that people and prompts rely on
_MOST_MENTIONS = 10


@dataclass
class _Group:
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


def draft_import(repo: Repo) -> Draft:
    """Its `config` is None where there is nothing to import."""
    config, last = repo.config(), read_inventory(RepoSite(repo))
    if last.content is None and is_from_node_tool(repo):
        raise HarnessError("Run harness setup first, which sorts out what an earlier tool wrote.")
    inventory, draft = last.inventory, Draft()
    unmanaged = unmanaged_matcher(config.scaffold.unmanaged)
    is_source = source_guard(repo, inventory, Graph(), draft)
    finder = Finder(repo, inventory, lambda path: is_source(path) or unmanaged(path))
    originals = list(finder.originals())
    targets = {path for original in originals for path in original.gathered.source_files()}
    barred = git.ignored(repo.root, _resolved(repo, targets).values()) | set(
        filter(unmanaged, targets)
    )
    originals = list(_with_a_place(repo, originals, barred, finder.notes))

    own = read_source(repo, inventory, unmanaged).items
    groups = _grouped(repo, [i for i in own if i.path.startswith(f"{SOURCE_FOLDER}/")], originals)
    _settle_names(repo, inventory, groups)
    groups = [group for group in groups if group.originals]
    for group in groups:
        _draft_source(repo, draft, group)
    for group in groups:
        _draft_removal(draft, group)

    servers = gather_servers(repo, config, inventory, unmanaged)
    draft.adopted += servers.adopted
    draft.warnings += [*finder.notes, *servers.notes]
    if groups or servers.adopted:
        clients = [*(original.client for original in originals), *servers.clients]
        draft.config = _draft_config(repo, draft, clients, bool(groups), servers.declared)
        draft.warnings += _mentions(repo, groups, draft.config)
    return draft


def _resolved(repo: Repo, paths: Iterable[str]) -> dict[str, str]:
    return {path: RepoSite(repo).resolve(path) for path in paths}


def _with_a_place(
    repo: Repo, originals: Iterable[Original], barred: set[str], notes: list[Condition]
) -> Iterator[Original]:
    """A committed text must not move to where git or harness would not see it."""
    for original in originals:
        targets = _resolved(repo, original.gathered.source_files()) if barred else {}
        if hidden := next((p for p, real in targets.items() if {p, real} & barred), None):
            cause = f"git ignores {hidden}, or scaffold.unmanaged lists it"
            notes.append(left_in_place(original.path, cause))
        else:
            yield original


def _grouped(repo: Repo, present: Iterable[Item], originals: Iterable[Original]) -> list[_Group]:
    groups = []
    for item in present:
        gathered = gathering.from_source(item, files.read_bytes(repo.root / item.path) or b"")
        groups.append(_Group(gathered, present=item, was=deepcopy(gathered)))
    for original in originals:
        same = (g for g in groups if g.gathered.absorb(original.gathered, original.client))
        if group := next(same, None):
            group.originals.append(original)
        else:
            groups.append(_Group(deepcopy(original.gathered), [original]))
    return groups


def _settle_names(repo: Repo, inventory: Inventory, groups: Sequence[_Group]) -> None:
    """The first to want a name keeps it. Each other gets its client's name as a suffix."""
    going = {path.casefold() for g in groups for each in g.originals for path in each.files}
    going |= {record.path.casefold() for record in inventory.resources}
    holders: defaultdict[object, list[_Group]] = defaultdict(list)
    for group in groups:
        if group.present:
            holders[identity(group.present)].append(group)

    def is_free(item: Item, name: str, group: _Group) -> bool:
        """A rule or a skill also gives way to a file that stays where its copy would go."""
        named = item._replace(name=name, clients=None)
        copies = [] if item.kind in _CALLED else [p.path for p in places(named, _ALL_FORMS)]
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


def _can_replace(group: _Group, rival: _Group) -> bool:
    """Whether each client can go on calling its own text by the name that it had."""
    is_variant = rival.present and rival.present.is_variant
    theirs = (rival.present.clients or ()) if rival.present and is_variant else rival.clients
    same_kind = group.gathered.kind is rival.gathered.kind
    return same_kind and group.gathered.kind in _CALLED and {*theirs}.isdisjoint(group.clients)


def _draft_source(repo: Repo, draft: Draft, group: _Group) -> None:
    gathered, first = group.gathered, group.originals[0]
    draft.origins[group.path] = group.clients
    for remark in dict.fromkeys(gathered.remarks):
        draft.warnings.append(Condition("import.changed", "warn", f"{first.path} {remark}"))
    if group.was and (gathered.keys, gathered.comments) == (group.was.keys, group.was.comments):
        return
    for path, content in gathered.source_files().items():
        path = RepoSite(repo).resolve(group.path if group.present else path)
        before = Disk().load(repo.root / path)
        draft.change(path, before, content)
    name: ActionName = "update" if group.present else "create"
    reason = f"from {', '.join(original.path for original in group.originals)}"
    draft.actions.append(Action(name, group.path, "source", reason, IMPORT_CODE))


def _draft_removal(draft: Draft, group: _Group) -> None:
    """What does not move byte for byte is backed up."""
    moved = {content.data for content in group.gathered.source_files().values()}
    for original in group.originals:
        draft.adopted += [original.setting] if original.setting else []
        for path, content in original.files.items():
            is_kept = content.data in moved and not original.rest
            draft.change(
                path, content, original.rest, Backup.NONE if is_kept else Backup.IN_OWN_FOLDER
            )
            name: ActionName = "update" if original.rest else "prune"
            reason = f"its text moves to {group.path}"
            draft.actions.append(Action(name, path, "file", reason, IMPORT_CODE, why=Why.MOVED))


def _draft_config(
    repo: Repo, draft: Draft, clients: Iterable[str], has_content: bool, servers: dict[str, Any]
) -> Config:
    """A client that loses its originals must be bound, or it would get no copies."""
    present, path = repo.config().scaffold, RepoSite(repo).resolve(str(repo.config_path))
    bound = list(dict.fromkeys([*present.local_clients, *clients]))
    scaffold: dict[str, Any] = {"localClients": bound} if bound != present.local_clients else {}
    scaffold |= {"content": True} if has_content and not present.content else {}
    before = Disk().load(repo.root / path)
    first = {"layout": present.layout, "localClients": bound}
    after = before or Content(first_config(repo.root, first).encode())
    for key, fields in (("scaffold", scaffold), ("mcpServers", servers)):
        if fields:
            after = edit_text(after, partial(_put, key, fields))
            if before:
                old = {name: present.local_clients for name in fields if name == "localClients"}
                action = Action("update", path, "json_entry", key, "scaffold.config", key=(key,))
                draft.actions.append(action._replace(before=old, after=fields))
    text = files.decode(after.data)
    if not before:
        action = Action("create", path, "file", "absent", "scaffold.config", why=Why.PLAIN)
        draft.actions.append(action._replace(after={"content": text}))
    if after != before:
        draft.change(path, before, after)
    return parse_config(text, pinned_in(repo.root))


def _put(key: str, fields: dict[str, Any], text: str) -> str:
    return jsonc.put(text, (key,), fields)


def _mentions(repo: Repo, groups: Iterable[_Group], config: Config) -> Iterator[Condition]:
    """Committed files that name an original which gets no copy in its place."""
    selected = {str(name): _ALL_FORMS[name] for name in config.scaffold.local_clients}
    gone: dict[str, str] = {}
    for group in groups:
        copies = [place.path for place in places(group.gathered.item(), selected)]
        kept = {path.removesuffix(f"/{SKILL_FILE}") for path in copies}
        gone |= {
            o.path: group.path for o in group.originals if "/" in o.path and o.path not in kept
        }
    if not gone:
        return
    pairs = git.mentions(repo.root, gone)
    lines = [f"{file}: {path} is now {gone[path]}" for file, path in pairs if path in gone]
    if lines:
        message = f"{len(lines)} mentions of a moved file need a new path"
        more = [f"and {len(lines) - _MOST_MENTIONS} more"] if len(lines) > _MOST_MENTIONS else []
        detail = "\n".join([*lines[:_MOST_MENTIONS], *more])
        yield Condition("import.mentioned", "warn", message, detail=detail)
