"""The one planner: a graph, the files as they are and the inventory in; a plan out. Pure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, TypeVar

from desired_state.graph import Graph
from reconciler.file_planner import FileJob, FilePlan
from reconciler.formatting import house_style, with_meanings
from reconciler.inventory import Inventory, Record
from reconciler.plan import Action, ActionName, Backup, Plan, Write, blocked
from resources.kinds.registry import KINDS
from resources.model import Content, Policy, Resource, Retired
from workspace.config.load import CONFIG_NAME
from workspace.errors import ContentError, HarnessError
from workspace.version import VERSION

INVENTORY_CODE = "scaffold.inventory"
_MOST_SALVAGES = 5

Located = TypeVar("Located", Resource, Retired, Record)


class Observation(NamedTuple):
    """Everything that a plan is made from. Paths are resolved."""

    graph: Graph
    actual: Mapping[str, Content | ContentError | None]  # for each file in scope
    inventory: Inventory
    inventory_path: str
    inventory_content: Content | None
    inventory_conflicted: bool = False


class PlannerOptions(NamedTuple):
    reset: Callable[[str], bool] = lambda path: False
    salvage: bool = False  # mend an invalid file instead of stopping at it
    forget_overrides: bool = False  # what is preserved leaves the inventory
    marks_entries: bool = False  # a server's entry that the inventory lacks was the team's first


def make_plan(seen: Observation, options: PlannerOptions) -> Plan:
    actions: list[Action] = []
    writes: list[Write] = []
    # A newer harness may have recorded kinds that this one does not know.
    records = [
        r for r in seen.inventory.resources if r.path not in seen.actual or r.kind not in KINDS
    ]
    found_empty = dict(seen.inventory.found_empty)
    for job in _jobs(seen, options):
        try:
            planned = _plan_file(job, seen.actual[job.path], options.salvage)
        except ContentError as error:
            actions += _blocked(job, error)
            records += job.records
            continue
        actions += planned.actions
        writes += [planned.write] if planned.write else []
        records += [] if options.forget_overrides else planned.records
        found_empty[job.path] = planned.found_empty
    if options.forget_overrides:
        actions = [action._replace(resettable=False) for action in actions]
        records = [] if seen.graph.only_paths is None else records
    plan = Plan(actions, _in_order(writes, seen.graph), seen.graph.warnings)
    return _with_inventory(plan, seen, seen.inventory.listing(records, found_empty))


def _in_order(writes: list[Write], graph: Graph) -> list[Write]:
    """Each file after those that it needs. Files that only lose something come last."""
    wanted = {resource.address.path for resource in graph.resources}
    by_path = {write.path: write for write in writes if write.path in wanted}
    needs = {
        path: sorted((by_path.keys() & write.needs) - {path}) for path, write in by_path.items()
    }
    try:
        ordered = [by_path[path] for path in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise HarnessError(
            f"These files each need the next: {', '.join(error.args[1])}."
        ) from error
    return ordered + [write for write in writes if write.path not in wanted]


def _by_path(items: Iterable[Located]) -> defaultdict[str, list[Located]]:
    grouped = defaultdict(list)
    for item in items:
        grouped[item.address.path].append(item)
    return grouped


def _jobs(seen: Observation, options: PlannerOptions) -> Iterator[FileJob]:
    wanted, retired = _by_path(seen.graph.resources), _by_path(seen.graph.retired)
    records = _by_path(record for record in seen.inventory.resources if record.kind in KINDS)
    meanings, style = seen.inventory.meanings, house_style(seen.graph, seen.actual)
    for path in sorted(seen.actual):
        found_empty = seen.inventory.found_empty.get(path, {})
        reset = options.reset(path)
        yield FileJob(
            path,
            wanted[path],
            retired[path],
            records[path],
            found_empty,
            reset,
            options.marks_entries,
            meanings,
            style,
        )


def _plan_file(job: FileJob, actual: Content | ContentError | None, salvage: bool) -> FilePlan:
    if isinstance(actual, ContentError):
        raise actual
    content, causes = actual, list[str]()
    while True:
        try:
            planned = FilePlan(job, content)
            break
        except ContentError as error:
            if not (salvage and content and job.wanted) or len(causes) == _MOST_SALVAGES:
                raise
            from resources.salvage import salvage as mend

            content = mend(content, job.wanted[0].address.kind, error)
            causes.append(error.cause)
    if causes:
        planned.actual, planned.backup = actual, Backup.BESIDE
        reason = f"{causes[0]}; saved beside itself, then mended"
        first = job.wanted[0]
        planned.actions.insert(
            0, Action("update", job.path, first.address.kind, reason, first.code)
        )
    return planned


def _blocked(job: FileJob, error: ContentError) -> list[Action]:
    """A file in which harness only looked for leftovers is no reason to stop."""
    if job.wanted:
        return [blocked(job.path, job.wanted[0].address.kind, error, job.wanted[0].code)]
    return [blocked(job.path, r.kind, error, "scaffold.unwanted") for r in job.records[:1]]


def _with_inventory(plan: Plan, seen: Observation, listing: Inventory) -> Plan:
    old, path, before = seen.inventory, seen.inventory_path, seen.inventory_content
    unchanged = listing.says_the_same(old) and not seen.inventory_conflicted
    if not unchanged:
        listing = with_meanings(listing, seen.graph.resources)
        unchanged = listing.says_the_same(old) and not seen.inventory_conflicted
    if old.from_newer_harness:
        unrecorded = {r.address.path for r in seen.graph.resources if r.policy is Policy.UNRECORDED}
        if unchanged and all(write.path in unrecorded for write in plan.writes):
            return plan
        reason = f"written by harness {old.harness_version}; upgrade this one ({VERSION}) first"
        refusal = Action("blocked", path, "inventory", reason, INVENTORY_CODE)
        return plan._replace(actions=[*plan.actions, refusal])
    if unchanged:
        return plan

    stamp = {"harness_version": VERSION, "inputs": seen.graph.inputs}
    new = listing.model_copy(update=stamp | {"own_config": seen.graph.config_path == CONFIG_NAME})
    after = Content(new.to_bytes()) if new.resources else None
    first: list[Write] = []
    # What is about to be made is listed first, so that it is known as ours even after a kill.
    intent = old.joined_with(new)
    if plan.writes and intent.to_bytes() != old.to_bytes():
        intent = intent.model_copy(update=stamp | {"own_config": new.own_config})
        first = [Write(path, "file", before, Content(intent.to_bytes()))]
    last = Write(path, "file", before, after, ends_conflict=seen.inventory_conflicted)
    actions = [*plan.actions, *_inventory_actions(plan, seen, after)]
    # A repo with an inventory and no config has lost it, so a kill must not leave one.
    config = [w for w in plan.writes if w.path == seen.graph.config_path and w.before is None]
    others = [write for write in plan.writes if write not in config]
    return Plan(actions, [*config, *first, *others, last], plan.warnings)


def _inventory_actions(plan: Plan, seen: Observation, after: Content | None) -> Iterator[Action]:
    """That the inventory follows other changes goes without saying."""
    name: ActionName
    if seen.inventory_conflicted:
        name, reason = "update", "holds a merge conflict"
    elif seen.inventory_content is None or after is None:
        name, reason = "create" if after else "prune", "the list of what harness wrote"
    elif not plan.writes:
        name, reason = "update", "catches up with the files"
    else:
        return
    yield Action(name, seen.inventory_path, "inventory", reason, INVENTORY_CODE)
