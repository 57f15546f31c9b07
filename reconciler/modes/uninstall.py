"""What `uninstall` takes out besides what the inventory lists, and what it keeps."""

from fnmatch import fnmatch

from desired_state.graph import Graph
from desired_state.repo import FORMATTER_SKIPS, MERGE_DRIVER
from reconciler.modes import legacy_state
from reconciler.observe import LastApplied
from resources.model import Address, Retired
from workflow.backlog.paths import FEATURES_NAME
from workspace import files, git
from workspace.conditions import Condition
from workspace.repo import Repo

# The names in `.harness/`. Any other is somebody else's: Harness CI keeps its pipelines there.
_STATE = (
    *legacy_state.STATE,
    *("backups", "cache", FEATURES_NAME, "locks", "logs", "metrics", "presets"),
    *("memory.sqlite*", "memory.jsonl", f"*{files.TEMPORARY_SUFFIX}"),
)
_MANAGED = (
    "inventory.json",
    "originals",
    "config.schema.json",
    "runtime",
    ".gitignore",
    ".gitattributes",
)


def removal_graph(repo: Repo, purge: bool) -> Graph:
    checkout = git.find_checkout(repo.root)
    # A linked worktree shares git's config with checkouts that still need the driver.
    is_main = checkout and checkout.git_dir == checkout.common_dir
    retired = [Retired(MERGE_DRIVER, "merge.harness")] if is_main else []
    for path in state_paths(repo) if purge else ():
        kind = "folder" if (repo.root / path).is_dir() else "file"
        retired.append(Retired(Address(path, kind), "state"))
    return Graph(retired=retired)


def leaving_the_teams(graph: Graph, last: LastApplied) -> tuple[Graph, LastApplied]:
    """What was there first, or may have been, stays, and its clients go on loading it."""
    ours = [record for record in last.inventory.resources if not record.outlives_harness]
    count = len(last.inventory.resources) - len(ours)
    if not count:
        return graph, last
    message = f"Files and entries that stay, as they were yours first or may have been: {count}"
    inventory = last.inventory.listing(ours, last.inventory.found_empty)
    note = Condition("import.kept", "info", message)
    return graph._replace(warnings=[note]), last._replace(inventory=inventory)


def state_paths(repo: Repo) -> list[str]:
    """What `uninstall` keeps and `--purge` removes. Specs are documents, and always stay."""
    paths = [repo.display(repo.config_path)] if repo.config_scope == "repo" else []
    paths += legacy_state.STATE if repo.workflow_layout == "root-legacy" else ()
    names = files.list_names(repo.harness_dir)
    state = [name for name in names if any(fnmatch(name, pattern) for pattern in _STATE)]
    all_ours = set(names) <= {*state, *_MANAGED, *FORMATTER_SKIPS}
    paths += [".harness"] if all_ours else [f".harness/{name}" for name in state]
    return [path for path in paths if (repo.root / path).exists()]
