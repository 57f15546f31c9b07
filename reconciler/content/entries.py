"""Tell what in `.agents/` a person wrote from what harness generated there."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from desired_state.content.model import OWN_NAME, SKILL_FILE, SOURCE_FOLDER, ItemKind
from desired_state.graph import Graph
from reconciler.draft import Draft
from reconciler.inventory import Inventory, Record
from resources.kinds.file import CONTENT, copy_fields
from resources.kinds.registry import KINDS
from resources.meaning import of_markdown
from resources.model import digest
from workspace import files, paths
from workspace.config.presets import PRESETS_FOLDER
from workspace.repo import Repo


def generated_entries(repo: Repo, inventory: Inventory) -> set[str]:
    """The files and skill folders in the source folder that harness made."""
    recorded = {record.path for record in inventory.resources}
    inside = (path for path in recorded if path.startswith(f"{SOURCE_FOLDER}/"))
    generated = {path.removesuffix(f"/{SKILL_FILE}") for path in inside}
    own = tuple(f"{folder}/" for folder in _overridden_skills(repo, inventory))
    if own:
        generated = {path for path in generated if not f"{path}/".startswith(own)}
    generated.add(f"{SOURCE_FOLDER}/{ItemKind.SKILL.folder}/{OWN_NAME}")
    # The folder of commands may be a link to a client's, which holds our own command.
    own_command = f"{SOURCE_FOLDER}/{ItemKind.COMMAND.folder}/{OWN_NAME}.md"
    return generated | ({own_command} if real_path(repo, own_command) in recorded else set())


def _overridden_skills(repo: Repo, inventory: Inventory) -> Iterator[str]:
    """The copy of a preset's skill lies where the repo's own would, so an edit makes it that."""
    for record in inventory.resources:
        inside = record.path.removeprefix(f"{SOURCE_FOLDER}/")
        is_copy = record.kind in KINDS and KINDS[record.kind].is_exact_copy
        if not is_copy or inside == record.path or not inside.endswith(f"/{SKILL_FILE}"):
            continue
        text = _text(repo, record.path)
        if not text or digest(text) == record.digests.get(CONTENT):
            continue
        presets = files.list_names(repo.root / PRESETS_FOLDER)
        pinned = (_text(repo, f"{PRESETS_FOLDER}/{preset}/{inside}") for preset in presets)
        if of_markdown(text) not in map(of_markdown, pinned):  # A formatter overrides nothing.
            yield record.path.removesuffix(f"/{SKILL_FILE}")


def _text(repo: Repo, path: str) -> str:
    data = files.read_bytes(repo.root / path) if (repo.root / path).is_file() else None
    return str(copy_fields(data or b"", executable=False)[CONTENT])


def source_guard(
    repo: Repo, inventory: Inventory, graph: Graph, draft: Draft
) -> Callable[[str], bool]:
    """Whether a resolved path is source, which no plan may write or prune.

    People link `.claude/skills` to `.agents/skills`, or back. Through such a link the source
    stands where a copy was or should be, whether or not `scaffold.content` is still on.
    """
    sources = tuple(f"{real_path(repo, entry)}/" for entry in _entries(repo, inventory, draft))
    if not sources:
        return lambda path: False
    # A block may stand in a source file, as where AGENTS.md is a link to one: it replaces nothing.
    addresses = {r.address for r in graph.resources} | {r.address for r in inventory.resources}
    shared = {
        real_path(repo, address.path)
        for address in addresses
        if address.kind in KINDS and KINDS[address.kind].shares_file
    }
    return lambda path: f"{path}/".startswith(sources) and path not in shared


def _entries(repo: Repo, inventory: Inventory, draft: Draft) -> Iterator[str]:
    generated = generated_entries(repo, inventory)
    for kind in ItemKind:
        folder = f"{SOURCE_FOLDER}/{kind.folder}"
        entries = (f"{folder}/{name}" for name in draft.names_in(repo, real_path(repo, folder)))
        yield from (entry for entry in entries if entry not in generated)


def sparing_doubtful_copies(repo: Repo, inventory: Inventory, graph: Graph) -> Inventory:
    """A skill's copy that may be the team's goes with its source, and for no other reason."""
    wanted = {resource.address.path for resource in graph.resources}

    def is_spared(record: Record) -> bool:
        if graph.only_paths or record.path in wanted or not record.may_be_the_teams:
            return False
        return files.exists(repo.root / SOURCE_FOLDER / record.path.partition("/")[2])

    mark = {"found": True}
    records = [r.model_copy(update=mark) if is_spared(r) else r for r in inventory.resources]
    return inventory.model_copy(update={"resources": records})


def real_path(repo: Repo, path: str) -> str:
    """Where it leads: from the repo's root, or absolute where that is outside."""
    return paths.display(repo.root, Path(os.path.realpath(repo.root / path)))
