"""Draft `harness import`: the clients' content goes to the source, their servers to the config."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from desired_state.content.model import SKILL_FILE, SOURCE_FOLDER, Item, ItemKind
from desired_state.graph import Graph
from reconciler.config_edits import first_config
from reconciler.content.entries import source_guard
from reconciler.content.reader import read_source
from reconciler.draft import Draft
from reconciler.importing import references
from reconciler.importing.edits import header_digest
from reconciler.importing.groups import ItemGroup, grouped
from reconciler.importing.originals import Finder, Original, left_in_place
from reconciler.importing.saved import SavedFile, SavedMove, SavedOriginal, digest_of
from reconciler.importing.servers import gather_servers
from reconciler.inventory import Inventory, Record
from reconciler.modes.repo import is_from_node_tool, unmanaged_matcher
from reconciler.observe import read_inventory
from reconciler.plan import Action, ActionName, Why
from reconciler.site import RepoSite
from resources.editors import jsonc
from resources.kinds.file import CONTENT
from resources.kinds.protocol import edit_text
from resources.model import Content, digest
from resources.storage import Disk
from workspace import files, git
from workspace.conditions import Condition
from workspace.config.load import parse_config, pinned_in
from workspace.config.model import Config
from workspace.errors import HarnessError
from workspace.repo import Repo

IMPORT_CODE = "import.moved"


def draft_import(repo: Repo) -> tuple[Draft, list[SavedMove]]:
    """The draft's `config` is None where there is nothing to import."""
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
    present = [item for item in own if item.path.startswith(f"{SOURCE_FOLDER}/")]
    groups = _groups_that_can_move(repo, inventory, present, originals, finder.notes)
    moves = [_draft_move(repo, draft, group) for group in groups]
    for group in groups:
        _draft_removal(draft, group)

    servers = gather_servers(repo, config, inventory, unmanaged)
    draft.adopted += servers.adopted
    draft.warnings += [*finder.notes, *servers.notes]
    if groups or servers.adopted:
        clients = [*(client for group in groups for client in group.clients), *servers.clients]
        draft.config = _draft_config(repo, draft, clients, bool(groups), servers.declared)
    return draft, moves


def _resolved(repo: Repo, paths: Iterable[str]) -> dict[str, str]:
    return {path: RepoSite(repo).resolve(path) for path in paths}


def _with_a_place(
    repo: Repo, originals: Iterable[Original], barred: set[str], notes: list[Condition]
) -> Iterator[Original]:
    """A committed text must not move to where git or harness would not see it."""
    for original in originals:
        targets = _resolved(repo, original.gathered.source_files()) if barred else {}
        hidden = next((p for p, real in targets.items() if {p, real} & barred), None)
        if hidden:
            cause = f"git ignores {hidden}, or scaffold.unmanaged lists it"
            notes.append(left_in_place(original.path, cause))
        else:
            yield original


def _groups_that_can_move(
    repo: Repo,
    inventory: Inventory,
    present: Sequence[Item],
    originals: Sequence[Original],
    notes: list[Condition],
) -> list[ItemGroup]:
    """An original stays where a script or an agent would miss it, and then so may what it names."""
    while True:
        groups, misfits = grouped(repo, inventory, present, originals)
        clients = {*repo.config().scaffold.local_clients, *(c for g in groups for c in g.clients)}
        relocation = references.relocation_of(
            groups, sorted(clients), lambda path: files.exists(repo.root / path)
        )
        found = references.mentions(repo, groups, relocation)
        needed = {path: file for file, path in found if references.is_acted_on(file)}
        if not needed:
            break
        for path, file in needed.items():
            hint = f"Name {relocation.moved[path]} there instead, and import again."
            notes.append(left_in_place(path, f"{file} names it", hint))
        originals = [original for original in originals if original.path not in needed]
    for group in groups:
        if not group.present:
            references.rewrite_references(group, relocation)
    notes += [*misfits, *references.outdated_prose(found, relocation)]
    return groups


def _draft_move(repo: Repo, draft: Draft, group: ItemGroup) -> SavedMove:
    """Write the group's item to the source, and say how to undo that."""
    gathered, first = group.gathered, group.originals[0]
    for remark in dict.fromkeys(gathered.remarks):
        draft.warnings.append(Condition("import.changed", "warn", f"{first.path} {remark}"))
    was = group.was.source_files() if group.was else {}
    after, replaced = dict[str, Content](), dict[str, SavedFile]()
    for written, content in gathered.source_files().items():
        path = group.path + written.removeprefix(gathered.path)
        resolved = RepoSite(repo).resolve(path)
        before = Disk().load(repo.root / resolved)
        if before and content == was.get(written):
            after[path] = before
            continue
        after[path] = content._replace(executable=before.executable) if before else content
        replaced |= {path: SavedFile.of(before, after[path])} if before else {}
        draft.change(resolved, before, after[path])
    if replaced or not group.present:
        name: ActionName = "update" if group.present else "create"
        reason = f"from {', '.join(original.path for original in group.originals)}"
        draft.actions.append(Action(name, group.path, "source", reason, IMPORT_CODE))
    main = after.get(group.path) or after[f"{group.path}/{SKILL_FILE}"]
    return SavedMove(
        source=group.path,
        digests={path: digest_of(content.data) for path, content in after.items()},
        header_digest=header_digest(main.data),
        is_new=not group.present,
        replaced=replaced,
        originals=[_saved(original, group.path, after) for original in group.originals],
    )


def _saved(original: Original, source: str, source_files: dict[str, Content]) -> SavedOriginal:
    """A skill's file that moves unchanged is not saved a second time."""
    saved = {}
    for path, content in original.files.items():
        twin = source + path.removeprefix(original.path)
        in_source = source_files.get(twin) if original.kind is ItemKind.SKILL else None
        content = original.without_blocks or content
        if not in_source and os.name == "nt":
            content = content._replace(executable=False)  # There every file seems to be.
        saved[path] = SavedFile.of(content, in_source)
    about = {"client": original.client, "kind": original.kind, "path": original.path}
    return SavedOriginal.model_validate(about | {"files": saved, "setting": original.setting})


def _draft_removal(draft: Draft, group: ItemGroup) -> None:
    for original in group.originals:
        if original.setting:
            digests = {CONTENT: digest(original.setting.fields[CONTENT].value)}
            address = original.setting.address._asdict()
            draft.adopted.append(Record(**address, found=True, digests=digests))
        for path, content in original.files.items():
            draft.give_up(path, content)
            reason = f"its text moves to {group.path}"
            draft.actions.append(Action("prune", path, "file", reason, IMPORT_CODE, why=Why.MOVED))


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
