"""Turn a request into the graph that the user's home should match, and plan it."""

import glob
import os
from pathlib import Path

from desired_state.clients.model import Host
from desired_state.clients.registry import HOSTS
from desired_state.clients.repo_files import RepoFiles
from desired_state.clients.surroundings import UserFolders, find_user_folders
from desired_state.graph import Graph
from desired_state.user import (
    Installation,
    copies_folder,
    metadata_path,
    retired_for_user,
    runtime,
    shim_path,
    user_binding,
)
from reconciler.bound_entries import read_entry, repo_path_argument
from reconciler.entry_checks import form_warnings
from reconciler.inventory import Inventory
from reconciler.managed_runtime import source_of
from reconciler.observe import observe, read_inventory
from reconciler.plan import Plan
from reconciler.planner import Observation, PlannerOptions, make_plan
from reconciler.repo_files import written_at
from reconciler.request import Request
from reconciler.site import UserSite
from resources.model import Address, Retired
from workspace import files
from workspace.conditions import Condition
from workspace.errors import ContentError
from workspace.repo import Repo
from workspace.version import VERSION


def _user_paths(host: Host, folders: UserFolders) -> list[str]:
    redirected = (
        Path(found).as_posix()
        for pattern in host.redirected_user_files(folders)
        for found in sorted(glob.glob(glob.escape(str(pattern)).replace("[*]", "*")))
    )
    return [*host.user_paths(folders), *redirected]


def user_binding_path(host: Host, folders: UserFolders) -> str:
    paths = _user_paths(host, folders)
    return next((path for path in reversed(paths) if os.path.exists(path)), paths[0])


def plan_user(request: Request, repo: Repo | None) -> tuple[Plan, Observation]:
    site, folders = UserSite(), find_user_folders()
    hosts = [host for host in HOSTS if host.id in request.hosts]
    scope = frozenset(path for host in hosts for path in _user_paths(host, folders))
    last = read_inventory(site)
    bound = {host: user_binding_path(host, folders) for host in hosts}
    if request.remove:
        graph = Graph(retired=_runtime_removal(Path(folders.data)) if request.runtime else ())
    else:
        graph = _wanted_graph(bound, folders, repo, _home_files(site, last.inventory))
    seen = observe(site, graph._replace(only_paths=scope), last)
    plan = make_plan(seen, PlannerOptions(salvage=request.salvage, forget_overrides=request.remove))
    if not request.remove:
        forms = form_warnings(seen, {host: site.resolve(path) for host, path in bound.items()})
        plan = plan._replace(warnings=[*plan.warnings, *forms])
    return plan, seen


def _home_files(site: UserSite, inventory: Inventory) -> RepoFiles:
    def read(path: str) -> str | None:
        try:
            return files.read_text(Path(path))
        except ContentError:
            return None  # The plan reports it.

    return RepoFiles(
        read,
        lambda address: written_at(inventory, address._replace(path=site.resolve(address.path))),
    )


def _wanted_graph(
    bound: dict[Host, str], folders: UserFolders, repo: Repo | None, found: RepoFiles
) -> Graph:
    resources = list(runtime(folders.data, _installation()))
    copy = Path(resources[0].address.path)
    retired = [*_superseded_copies(copy), *retired_for_user(list(bound), folders)]
    warnings = []
    for host, path in bound.items():
        repo_path = None
        if not host.has_working_folder:
            repo_path = str(repo.root) if repo else _repo_bound_before(host, path)
            warnings += [] if repo_path else [_needs_a_repo(host)]
        resources += user_binding(host, path, folders.data, repo_path, found)
    return Graph(resources, retired, warnings)


def _needs_a_repo(host: Host) -> Condition:
    return Condition(
        f"bindings.global.{host.key}.unambiguous",
        "warn",
        f"{host.title} has no working folder, so it needs to be given a repo",
        fix_command=f"harness setup --global --clients {host.id} --repo-path REPO",
    )


def _repo_bound_before(host: Host, path: str) -> str | None:
    try:
        named = repo_path_argument(read_entry(Path(path), host) or {})
    except ContentError:
        return None
    return named if named and os.path.isabs(named) else None


def _installation() -> Installation:
    from workspace import installation

    source = source_of(installation.CODE_FOLDER)
    fingerprint, listing = installation.fingerprint(), installation.listing()
    return Installation(VERSION, fingerprint, listing, installation.base_python(), source)


def _superseded_copies(current: Path) -> list[Retired]:
    """The newest other copy stays, because running servers still import from it."""
    others = [current.parent / name for name in files.list_names(current.parent)]
    others = [path for path in others if path != current and not path.name.startswith(".")]
    others.sort(key=lambda path: path.stat().st_mtime)
    return [Retired(Address(path.as_posix(), "folder"), "an old runtime") for path in others[:-1]]


def _runtime_removal(data: Path) -> list[Retired]:
    places = {
        shim_path(data): "file",
        metadata_path(data): "file",
        copies_folder(data): "folder",
    }
    return [
        Retired(Address(p.as_posix(), kind), "the managed runtime") for p, kind in places.items()
    ]
