"""Read what a plan is made from. Nothing here writes."""

import posixpath
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from desired_state.graph import Graph, one_for_each_address
from reconciler.inventory import Inventory, NewerFormatError, Record, parse_inventory
from reconciler.planner import Observation
from reconciler.repo_files import as_spelled
from reconciler.site import Target, inventory_path
from resources.kinds.file import as_text
from resources.kinds.registry import KINDS
from resources.model import Address, Content, Resource
from resources.storage import Disk
from workspace import git
from workspace.errors import ContentError
from workspace.freshness import depends_on

_LONGEST_LINK_TEXT = 200


class LastApplied(NamedTuple):
    inventory: Inventory
    path: str
    content: Content | None
    conflicted: bool = False


def read_inventory(site: Target) -> LastApplied:
    """Raises `FileError`. Where a merge stopped on the file, both sides' records count."""
    path = inventory_path(site)
    try:
        content = Disk().load(site.locate(path))
    except ContentError as error:
        raise error.in_file(path) from error
    try:
        return LastApplied(parse_inventory(content.data) if content else Inventory(), path, content)
    except NewerFormatError as error:
        raise error.in_file(path) from error
    except ContentError as error:
        _, ours, theirs = git.conflict_stages(site.root, path) or (None, None, None)
        if not (ours and theirs):
            error.cause += "; restore it from git, or delete it and run harness setup"
            raise error.in_file(path) from error
    sides = [parse_inventory(ours), parse_inventory(theirs)]
    sides.sort(key=lambda side: (not side.from_newer_harness, side.from_older_harness))
    return LastApplied(sides[0].joined_with(sides[1]), path, content, conflicted=True)


def observe(
    site: Target, graph: Graph, last: LastApplied, unmanaged: Callable[[str], bool] | None = None
) -> Observation:
    """Follow links, so that two names for one file make one resource, and load each file once."""
    reader = _FileLoader(site, {r.address.path for r in graph.resources}, unmanaged)
    wanted = ((r, reader.add(r.address)) for r in one_for_each_address(graph.resources))
    resources = _one_for_each_file(
        resource._replace(address=address, needs=tuple(map(reader.resolve, resource.needs)))
        for resource, address in wanted
        if address
    )
    # Removing a whole file through a link would remove something that a person put there.
    places = ((r, reader.add(r.address, follow_links=bool(r.address.key))) for r in graph.retired)
    retired = [old._replace(address=address) for old, address in places if address]

    scope = graph.only_paths and {reader.resolve(path) for path in graph.only_paths}
    records: dict[Address, Record] = {}
    for record in last.inventory.resources:
        in_scope = record.kind in KINDS and (scope is None or record.path in scope)
        address = (in_scope and reader.add(record.address)) or record.address
        if address not in records or address == record.address:
            moved = address != record.address
            records[address] = record.model_copy(update={"path": address.path}) if moved else record
    inventory = last.inventory.listing(records.values(), last.inventory.found_empty)
    resolved = graph._replace(resources=resources, retired=retired)
    return Observation(resolved, reader.actual, inventory, *last[1:])


def _one_for_each_file(resources: Iterable[Resource]) -> list[Resource]:
    """Where a person has linked two names to one file, the first name says what goes there."""
    by_address: dict[Address, Resource] = {}
    for resource in resources:
        by_address.setdefault(resource.address, resource)
    return list(by_address.values())


class _FileLoader:
    def __init__(
        self, site: Target, wanted_paths: Collection[str], unmanaged: Callable[[str], bool] | None
    ) -> None:
        self.site, self.wanted_paths = site, wanted_paths
        self.unmanaged = unmanaged or (lambda path: False)
        self.actual: dict[str, Content | ContentError | None] = {}
        self._resolved: dict[str, str] = {}
        self._refused: dict[str, ContentError] = {}

    def resolve(self, path: str) -> str:
        if path not in self._resolved:
            try:
                self._resolved[path] = self.site.resolve(path)
            except ContentError as error:
                self._resolved[path], self._refused[path] = path, error
            if self._resolved[path] != path:
                depends_on(self.site.locate(path))
        return self._resolved[path]

    def add(self, address: Address, follow_links: bool = True) -> Address | None:
        """Where the address really is, or None where harness must leave it alone."""
        path = self._load(address.path, address.kind)
        if path and KINDS[address.kind].follows_link_text and path not in self._refused:
            path = self._load(as_spelled(self.site.root, path), address.kind)
        target = self._link_text(path) if path and KINDS[address.kind].follows_link_text else None
        if target:
            path = self._load(target, address.kind)
        if path is None:
            return None
        if (
            path != address.path
            and not follow_links
            and self.site.locate(address.path).is_symlink()
        ):
            return None
        return address._replace(path=path)

    def _load(self, name: str, kind: str) -> str | None:
        if self.unmanaged(name):
            return None
        path = self.resolve(name)
        if self.unmanaged(path):
            return None
        if path in self._refused:
            self.actual[path] = self._refused[path]
        elif path not in self.actual:
            try:
                self.actual[path] = KINDS[kind].medium.load(self.site.locate(path))
            except ContentError as error:
                self.actual[path] = error
        return path

    def _link_text(self, path: str) -> str | None:
        """Without link support, git checks a link out as a file that holds the target's name."""
        content = self.actual[path]
        if not isinstance(content, Content) or len(content.data) > _LONGEST_LINK_TEXT:
            return None
        text = as_text(content.data).strip()
        if not text.lower().endswith(".md") or len(text.split()) != 1 or "\0" in text:
            return None
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
        return target if target in self.wanted_paths or self.site.locate(target).is_file() else None
