"""What should be there, and what should be gone."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from resources.editors.jsonc.style import USUAL_WIDTH
from resources.kinds.file import CONTENT, copy_fields
from resources.kinds.registry import KINDS
from resources.model import Address, Claim, Policy, Resource, Retired
from workspace.conditions import Condition
from workspace.errors import HarnessError


class Graph(NamedTuple):
    """Whatever the inventory lists and `resources` does not is pruned."""

    resources: Sequence[Resource] = ()
    retired: Sequence[Retired] = ()
    warnings: Sequence[Condition] = ()
    only_paths: frozenset[str] | None = None  # where set, records of other files are left alone
    inputs: str = ""  # a digest of the settings that shaped it
    json_indent: str = "  "  # of the JSON files that are made
    json_width: int = USUAL_WIDTH  # the longest line that the repo's formatter leaves
    config_path: str = ""


def one_for_each_address(resources: Iterable[Resource]) -> list[Resource]:
    """Several clients may want one resource. Two that differ cannot both be there: an error."""
    by_address: dict[Address, Resource] = {}
    by_path: dict[str, Resource] = {}
    for resource in resources:
        neighbour = by_path.setdefault(resource.address.path, resource)
        kinds = {neighbour.address.kind, resource.address.kind}
        if len(kinds) > 1 and not all(KINDS[kind].shares_file for kind in kinds):
            raise _clash(neighbour, resource)
        first = by_address.setdefault(resource.address, resource)
        if first is resource:
            continue
        if first.claim is resource.claim is Claim.SHARE:  # Each may add fields of its own.
            resource = resource._replace(fields={**first.fields, **resource.fields})
            first = first._replace(fields={**resource.fields, **first.fields})
        if (first.fields, first.policy) != (resource.fields, resource.policy):
            raise _clash(first, resource)
        clients = first.clients and resource.clients and (*first.clients, *resource.clients)
        by_address[resource.address] = first.after(*resource.needs)._replace(clients=clients)
    return list(by_address.values())


def _clash(first: Resource, second: Resource) -> HarnessError:
    place = f"{second.address.path} {'.'.join(second.address.key)}".strip()
    return HarnessError(f"{first.code} and {second.code} want different content at {place}.")


def file(
    path: str,
    text: str,
    policy: Policy,
    code: str,
    needs: tuple[str, ...] = (),
    clients: tuple[str, ...] = (),
) -> Resource:
    claim = Claim.TAKE if policy in (Policy.ENFORCED, Policy.UNRECORDED) else Claim.LEAVE
    return Resource(Address(path, "file"), {CONTENT: text}, policy, code, claim, needs, clients)


def copy(
    path: str,
    data: bytes,
    policy: Policy,
    code: str,
    *,
    executable: bool = False,
    clients: tuple[str, ...] = (),
) -> Resource:
    """A file of exactly these bytes and this run bit. `file` is for text, with any line ends."""
    resource = file(path, "", policy, code, clients=clients)
    return resource._replace(address=Address(path, "copy"), fields=copy_fields(data, executable))


def block(
    path: str, kind: str, body: str, code: str, clients: tuple[str, ...] = (), *, name: str = ""
) -> Resource:
    """Lines between markers. Each further block in one file needs a `name` of its own."""
    address = Address(path, kind, (name,) if name else ())
    fields = {CONTENT: KINDS[kind].laid_out(body)}
    return Resource(address, fields, Policy.ENFORCED, code, Claim.TAKE, clients=clients)
