"""A resource is a set of named fields at one place in one file."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

Fields = Mapping[str, Any]
Key = tuple[str, ...]


class Address(NamedTuple):
    path: str
    kind: str
    key: Key = ()  # where in the file, for kinds that share it


class Content(NamedTuple):
    """What a file holds. None stands for an absent file."""

    data: bytes
    executable: bool = False


class Policy(Enum):
    """What happens to a resource that a person has edited."""

    ENFORCED = auto()  # it is put back, after a backup
    CUSTOMISABLE = auto()  # it stays, and is reported as an override
    DEFAULT = auto()  # it stays, and is nobody's concern
    SEEDED = auto()  # made once; from then on it is the user's
    UNRECORDED = auto()  # set by this run and kept out of the inventory: settings, machine state


class Claim(Enum):
    """What happens to something in a resource's place that harness has no record of."""

    TAKE = auto()  # the name is ours: it counts as edited
    LEAVE = auto()  # it is the user's, and is reported as an override
    SHARE = auto()  # the container is shared, and fields that were there first are the user's


class Resource(NamedTuple):
    address: Address
    fields: Fields
    policy: Policy
    code: str  # of the health condition that reports on it
    claim: Claim = Claim.LEAVE
    needs: tuple[str, ...] = ()  # the paths that must be written before it
    clients: tuple[str, ...] = ()  # empty: wanted whatever the clients
    schema: Mapping[str, Any] | None = None  # what the whole entry must satisfy to be written
    source: str = ""  # the file in the repo that it is made from, where an edit belongs

    def after(self, *paths: str) -> "Resource":
        """The same resource, needing these files too."""
        return self._replace(needs=(*self.needs, *paths))


class Retired(NamedTuple):
    """Something to take out that the inventory does not list, such as another tool's leftovers."""

    address: Address
    reason: str
    select: Callable[[Fields], Collection[str]] = list  # the fields to take out
    kept_reason: str | None = None  # reported where `select` finds nothing
    heir: Key | None = None  # the resource that takes over...
    carried_over: Callable[[Fields], Fields] | None = None  # ...these fields that a user added
    backup: bool = False
    code: str = "scaffold.leftover"  # of the health condition that reports on it
    keeps_file: bool = False  # the JSON file stays, even with nothing left in it


def digest(value: object) -> str:
    """Equal for equal parsed values, so `30.0` is `30` and key order does not count."""
    text = value if isinstance(value, str) else "\0" + _canonical(value)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _canonical(value: object) -> str:
    if isinstance(value, Mapping):
        members = (f"{json.dumps(name)}:{_canonical(value[name])}" for name in sorted(value))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_canonical, value)) + "]"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, default=str)
