"""Bring the team's content into a repo's graph, and its faults into the plan."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from desired_state.clients.model import Client
from desired_state.clients.registry import CLIENTS
from desired_state.content import placeholders
from desired_state.content.copies import content_graph, replaced_paths
from desired_state.content.forms import RulesImported
from desired_state.content.limits import within_limits
from desired_state.content.model import Item, ItemKind, finding
from desired_state.graph import Graph
from reconciler.content.entries import real_path
from reconciler.content.reader import SourceItems, read_source
from reconciler.draft import Draft
from reconciler.inventory import Inventory
from reconciler.plan import Plan, blocked
from reconciler.planner import Observation
from reconciler.repo_files import look_at, reader
from resources.kinds.file import CONTENT, as_text
from workspace import files
from workspace.conditions import Condition
from workspace.config.model import Config
from workspace.repo import Repo

SOURCE_CODE = "content.source"
ALL_FORMS = {str(client.name): client.content for client in CLIENTS}


class TeamContent(NamedTuple):
    repo: Repo
    clients: Sequence[Client]
    source: SourceItems
    graph: Graph
    replaced: set[str]  # the paths of harness's own roles that the team's subagents replace

    def added_to(self, graph: Graph) -> Graph:
        kept = [r for r in graph.resources if r.address.path not in self.replaced]
        return graph._replace(
            resources=[*kept, *self.graph.resources],
            warnings=[*graph.warnings, *self.source.notes, *self.graph.warnings],
        )

    def checked(self, plan: Plan, seen: Observation, is_source: Callable[[str], bool]) -> Plan:
        """A bad source file blocks the plan. Its copies only seem unwanted, so they go unsaid."""
        astray = [*self._links_to_source(seen, is_source), *self._imports_astray(plan)]
        plan = plan._replace(warnings=[*plan.warnings, *astray])
        if not self.source.errors:
            return plan
        faults = [blocked(error.path, "source", error, SOURCE_CODE) for error in self.source.errors]
        certain = (
            action
            for action in plan.actions
            if not action.source and action.code != "scaffold.unwanted"
        )
        return plan._replace(actions=[*faults, *certain], writes=[])

    def _links_to_source(
        self, seen: Observation, is_source: Callable[[str], bool]
    ) -> Iterator[Condition]:
        """Where a link stands for a copy, the client reads the source untranslated."""
        for resource in self.graph.resources:
            path = resource.address.path
            if path in seen.actual or not is_source(real_path(self.repo, path)):
                continue
            if as_text(files.read_bytes(self.repo.root / path) or b"") != resource.fields.get(
                CONTENT
            ):
                sentence = (
                    f"{path} leads to the source through a link, so {resource.clients[0]} "
                    "gets it untranslated, without placeholders or limits of its own"
                )
                hint = "Remove the link; harness repair then writes the copies."
                yield finding("linked", resource.source, sentence, hint)

    def _imports_astray(self, plan: Plan) -> Iterator[Condition]:
        """Once the import of the rules is in place: its client must follow it, and no other."""
        read = reader(self.repo.root)
        for owner in self.clients:
            form = owner.content.rules
            if not isinstance(form, RulesImported) or plan.writes or read(form.index_file) is None:
                continue
            for client in self.clients:
                follows = any(
                    file.path == form.index_file for file in client.loaded_instructions(read)
                )
                if client is owner and not follows:
                    sentence = f"{owner.name} does not load this file, so it gets no rules"
                    hint = f"Have it load {form.instructions}, or {form.index_file} itself."
                    yield finding("import_unread", form.instructions, sentence, hint)
                elif client is not owner and follows:
                    sentence = f"{client.name} loads this file too, so it gets each rule twice"
                    hint = f"Make {form.instructions} a file of its own, which nothing imports."
                    yield finding("import_shared", form.instructions, sentence, hint)


def team_content(
    repo: Repo,
    config: Config,
    inventory: Inventory,
    binding_paths: Mapping[str, str],
    unmanaged: Callable[[str], bool],
    draft: Draft,
) -> TeamContent:
    """`binding_paths` has the config file of each bound host, by its id."""
    source = read_source(repo, inventory, unmanaged, draft)
    clients = [client for client in CLIENTS if client.name in config.scaffold.local_clients]
    selected = {str(client.name): client.content for client in clients}
    configs = {str(client.name): binding_paths[client.hosts[0].id] for client in clients}
    imported = {record.path for record in inventory.resources if record.imported}
    items = [within_limits(_as_imported(item, imported), ALL_FORMS) for item in source.items]
    found = look_at(repo.root, inventory)
    found = found._replace(read=draft.reading(found.read))
    # Most clients read AGENTS.md, so any second one would get the rules twice.
    room = clients[0].room_in_shared(found) if len(clients) == 1 else 0
    graph = content_graph(items, selected, configs, partial(draft.has, repo), room)
    return TeamContent(repo, clients, source, graph, replaced_paths(items, selected))


def _as_imported(item: Item, imported: Collection[str]) -> Item:
    """A command that harness 2.1.0 imported goes on giving its first client the same text."""
    commands = (each.commands for each in ALL_FORMS.values())
    forms = (form for form in commands if form and form.first_argument == 0)
    if item.kind is ItemKind.COMMAND and any(form.path_of(item.name) in imported for form in forms):
        return item._replace(body=placeholders.with_every_number(item.body))
    return item
