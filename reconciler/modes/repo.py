"""Turn a request into the graph that a repo should match, and plan it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_snake

from desired_state import legacy
from desired_state.clients.model import Host
from desired_state.clients.registry import CLIENTS, HOSTS
from desired_state.graph import Graph, file
from desired_state.repo import MERGE_DRIVER, SCHEMA_PATH, Layout, repo_graph
from desired_state.retired_keys import retired_keys
from reconciler.content.entries import source_guard, sparing_doubtful_copies
from reconciler.draft import Draft
from reconciler.entry_checks import form_warnings
from reconciler.inventory import Inventory
from reconciler.json_layout import formatter_layout
from reconciler.modes import ci, state
from reconciler.observe import LastApplied, observe, read_inventory
from reconciler.plan import Plan
from reconciler.planner import Observation, PlannerOptions, make_plan
from reconciler.repo_files import binding_path, look_at
from reconciler.request import Request
from reconciler.site import RepoSite
from resources.editors import jsonc
from resources.model import Address, Claim, Policy, Resource
from workflow.merge.attributes import DRIVER_COMMAND
from workflow.views import summary
from workspace import files, git, sparse
from workspace.conditions import Condition
from workspace.config.gates import Gates
from workspace.config.load import unknown_keys
from workspace.config.model import Config
from workspace.errors import FileError, HarnessError
from workspace.repo import BACKLOG_NAME, Repo

MERGE_DRIVER_CODE = "git.merge_driver"


def plan_repo(
    repo: Repo, request: Request, machine_state: bool = True, draft: Draft | None = None
) -> tuple[Plan, Observation]:
    """Raises `FileError` for a broken config or inventory. `machine_state`: git's config too."""
    site, draft = RepoSite(repo), draft or Draft()
    sparse.require_state(repo.root)
    last, content = read_inventory(site), None
    if request.remove:
        from reconciler.modes.uninstall import leaving_the_teams, removal_graph

        config, graph = _config_or_defaults(repo), removal_graph(repo, request.purge)
        graph, last = leaving_the_teams(graph, last)
    else:
        config, graph = _wanted_graph(repo, request, last, draft)
        if config.scaffold.content:
            from reconciler.content.planning import team_content

            paths = {host.id: binding_path(repo, host, last.inventory) for host in _hosts(config)}
            unmanaged = unmanaged_matcher(config.scaffold.unmanaged)
            content = team_content(repo, config, last.inventory, paths, unmanaged, draft)
            graph = content.added_to(graph)
        if machine_state and git.find_checkout(repo.root):
            graph = graph._replace(resources=[*graph.resources, _merge_driver()])
        if last.content is None:
            inherited = summary.summarize(repo).highest_id
            last = last._replace(inventory=Inventory(inherited_through_id=inherited))
    is_source = source_guard(repo, last.inventory, graph, draft)
    is_unmanaged = unmanaged_matcher(config.scaffold.unmanaged)
    graph, left_out = _noting_left_out(repo, _narrowed(graph, request, config), last)
    last = last._replace(inventory=sparing_doubtful_copies(repo, last.inventory, graph))
    seen = observe(site, graph, last, lambda p: p in left_out or is_source(p) or is_unmanaged(p))
    seen = draft.laid_over(seen)
    lost_inventory = last.content is None and files.exists(repo.root / ".harness/.gitignore")
    options = PlannerOptions(
        _reset_matcher(site, request, seen),
        forget_overrides=request.remove,
        marks_entries=not lost_inventory,
    )
    plan = make_plan(seen, options)
    if not request.remove:
        bound = {host: binding_path(repo, host, last.inventory) for host in _hosts(config)}
        plan = plan._replace(warnings=[*plan.warnings, *form_warnings(seen, bound)])
    return content.checked(plan, seen, is_source) if content else plan, seen


def is_from_node_tool(repo: Repo) -> bool:
    """Whether arufheim-harness left its launcher, a binding or its state here."""
    if (repo.config().schema_path or "").endswith(SCHEMA_PATH):
        return False
    marks = [legacy.LAUNCHER]
    if files.exists(repo.config_path):  # harness too can make a backlog before its setup.
        marks.append(f".harness/{BACKLOG_NAME}")
    if repo.workflow_layout == "root-legacy" or any(files.exists(repo.root / m) for m in marks):
        return True
    paths = {repo.root / path for host in HOSTS for path in host.repo_files}
    return any(legacy.OLD_NAME.encode() in _bytes_if_readable(path) for path in paths)


def _bytes_if_readable(path: Path) -> bytes:
    try:
        return files.read_bytes(path) or b""
    except FileError:
        return b""


def _hosts(config: Config) -> list[Host]:
    return [host for host in HOSTS if host.client in config.scaffold.local_clients]


def _wanted_graph(
    repo: Repo, request: Request, last: LastApplied, draft: Draft
) -> tuple[Config, Graph]:
    taking_over = last.content is None and is_from_node_tool(repo)
    config = repo.config()
    settings = _scaffold_settings(repo, request, config, taking_over)
    fields = {to_snake(key): value for key, value in settings.items()}
    config = config.model_copy(update={"scaffold": config.scaffold.model_copy(update=fields)})
    gates = state.changed_settings(repo, request, "gates")
    if gates:
        turned_on = Gates.model_validate(config.resolved()["gates"] | gates)
        config = config.model_copy(update={"gates": turned_on})

    state_files, merged = state.seeds(repo, request), state.merged_files(config.scaffold.state)
    prefix = ".harness/" if repo.workflow_layout == "hidden" else ""
    copies: list[Resource] = []
    if request.copy_legacy_state and not prefix:
        from reconciler.modes import legacy_state

        prefix, copies = ".harness/", list(legacy_state.copies(repo))
        state_files = {prefix + path: text for path, text in state_files.items()}
    paths = {host.id: binding_path(repo, host, last.inventory) for host in _hosts(config)}
    layout = Layout(prefix, paths, state_files, merged, taking_over)
    found = look_at(repo.root, last.inventory)
    found = found._replace(read=draft.reading(found.read))
    graph = repo_graph(config, layout._replace(files=found))
    copied = {copy.address for copy in copies}
    resources = [*copies, *(r for r in graph.resources if r.address not in copied)]
    resources = [r.after(repo.display(repo.config_path)) for r in _backlog_last(resources, prefix)]
    config_text, json_layout = files.read_text(repo.config_path), formatter_layout(found.read)
    return config, graph._replace(
        resources=[*_config_resources(repo, settings, gates), *resources],
        retired=[*graph.retired, *retired_keys(repo.display(repo.config_path))],
        warnings=[*graph.warnings, *_warnings(repo, config)],
        config_path=repo.display(repo.config_path),
        json_indent=jsonc.indent_step(config_text) if config_text else json_layout.indent,
        json_width=json_layout.width,
    )


def _backlog_last(resources: list[Resource], state_prefix: str) -> list[Resource]:
    """The backlog's arrival switches the workflow's layout, so all else must be in place."""
    paths = {resource.address.path for resource in resources}
    backlog = state_prefix + BACKLOG_NAME
    return [r.after(*paths) if r.address.path == backlog else r for r in resources]


def _scaffold_settings(
    repo: Repo, request: Request, config: Config, taking_over: bool
) -> dict[str, Any]:
    """The keys of `scaffold` that this run changes."""
    scaffold = config.scaffold
    layout = request.layout
    if taking_over and layout is None and "layout" not in scaffold.model_fields_set:
        layout = "full" if files.exists(repo.root / ".harness-docs") else None
    clients = request.set_clients
    if request.add_clients:
        present = scaffold.local_clients if files.exists(repo.config_path) else []
        clients = tuple(dict.fromkeys([*present, *request.add_clients]))
    settings = state.changed_settings(repo, request, "scaffold")
    if layout and (layout != scaffold.layout or not files.exists(repo.config_path)):
        settings["layout"] = layout
    if clients is not None and set(clients) != set(scaffold.local_clients):
        settings["localClients"] = list(clients)
    return settings | ci.changed_settings(repo, request, scaffold)


def _config_resources(
    repo: Repo, settings: dict[str, Any], gates: dict[str, Any]
) -> Iterator[Resource]:
    path, code = repo.display(repo.config_path), "scaffold.config"
    if not files.exists(repo.config_path):
        from reconciler.config_edits import first_config

        scaffold = repo.config().resolved()["scaffold"]
        stated = {key: scaffold[key] for key in ("layout", "localClients")} | settings
        yield file(path, first_config(repo.root, stated, gates), Policy.SEEDED, code)
        return
    for section, keys in (("scaffold", settings), ("gates", gates)):
        if keys:
            address = Address(path, "json_entry", (section,))
            yield Resource(address, keys, Policy.UNRECORDED, code, Claim.TAKE)


def _warnings(repo: Repo, config: Config) -> Iterator[Condition]:
    path = repo.display(repo.config_path)
    for sentence in unknown_keys(config):
        yield Condition("config.unknown_key", "warn", f"{path}: {sentence}", path=path)
    for client in CLIENTS:
        if client.name in config.scaffold.local_clients:
            yield from client.warnings(lambda name: files.exists(repo.root / name))


def _merge_driver() -> Resource:
    fields = {
        "merge.harness.name": "harness workflow state",
        "merge.harness.driver": DRIVER_COMMAND,
    }
    return Resource(MERGE_DRIVER, fields, Policy.UNRECORDED, MERGE_DRIVER_CODE, Claim.TAKE)


def _config_or_defaults(repo: Repo) -> Config:
    """A broken config must not stand in the way of leaving."""
    try:
        return repo.config()
    except FileError:
        return Config()


def _narrowed(graph: Graph, request: Request, config: Config) -> Graph:
    if request.only_clients is None:
        return graph
    if set(request.only_clients).isdisjoint(config.scaffold.local_clients):
        wanted = ",".join(request.only_clients)
        raise HarnessError(f"This repo does not bind {wanted}. See harness setup --clients.")
    chosen = {*request.only_clients}
    paths = {r.address.path for r in graph.resources if not r.clients or chosen & {*r.clients}}
    return graph._replace(
        resources=[r for r in graph.resources if r.address.path in paths],
        retired=[r for r in graph.retired if r.address.path in paths],
        only_paths=frozenset(paths),
    )


def _noting_left_out(repo: Repo, graph: Graph, last: LastApplied) -> tuple[Graph, set[str]]:
    """What a sparse checkout leaves out is neither written nor checked here."""
    paths = {r.address.path for r in graph.resources} | {r.path for r in last.inventory.resources}
    absent = paths & sparse.left_out(repo.root, sorted({p.partition("/")[0] for p in paths}))
    if not absent:
        return graph, absent
    places = " ".join(sorted({path.partition("/")[0] for path in absent}))
    message = f"This sparse checkout leaves out {len(absent)} of harness's files; they are skipped"
    note = Condition("git.sparse", "info", message, f"git sparse-checkout add {places}")
    return graph._replace(warnings=[*graph.warnings, note]), absent


def unmanaged_matcher(patterns: list[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(p.removeprefix("./") for p in patterns).match_file
    except ValueError as error:
        raise FileError(
            "harness.config.json", f"scaffold.unmanaged: {error}. Correct the pattern"
        ) from error


def _reset_matcher(site: RepoSite, request: Request, seen: Observation) -> Callable[[str], bool]:
    def is_below(path: str, target: str) -> bool:
        return target == "." or f"{path}/".startswith(f"{target}/")

    targets = [site.resolve(path) for path in request.reset]
    managed = [r.address.path for r in seen.graph.resources if r.policy is not Policy.SEEDED]
    managed += [record.path for record in seen.inventory.resources if record.path in seen.actual]
    for target in targets:
        if not any(is_below(path, target) for path in managed):
            raise HarnessError(
                f"harness has no template for {target}, so it cannot be reset. "
                "Name a file that `harness doctor` lists as edited."
            )
    return lambda path: any(is_below(path, target) for target in targets)
