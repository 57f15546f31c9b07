"""What harness last wrote: digests only, so the file can be committed."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from desired_state.content.model import SOURCE_FOLDER
from resources.kinds.registry import KINDS
from resources.model import Address
from resources.storage import Disk
from workspace import files, json_text
from workspace.errors import ContentError
from workspace.version import VERSION

FORMAT_VERSION = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    path: str
    kind: str
    key: tuple[str, ...] = ()
    shared: bool = False  # others' fields belong in this container too
    found: bool | None = (
        None  # the team had it first. 2.1.0 did not say, not even of a skill's copy
    )
    imported: bool = False  # 2.1.0 made it in place of an original, which it did not save
    digests: dict[str, str]  # by field

    @field_validator("kind")
    @classmethod
    def _is_in_a_file(cls, kind: str) -> str:
        """No digest vouches for a folder's content, so a record of one must not get it pruned."""
        if kind in KINDS and not isinstance(KINDS[kind].medium, Disk):
            raise ValueError("is never recorded")
        return kind

    @property
    def address(self) -> Address:
        return Address(self.path, self.kind, self.key)

    @property
    def may_be_the_teams(self) -> bool:
        """2.1.0 listed a skill's file alike whether it had copied it or found it there."""
        is_copy = self.kind in KINDS and KINDS[self.kind].is_exact_copy
        return self.found is None and is_copy and not self.path.startswith(f"{SOURCE_FOLDER}/")

    @property
    def outlives_harness(self) -> bool:
        return bool(self.found or self.imported or self.may_be_the_teams)


class Inventory(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    format_version: int = FORMAT_VERSION
    harness_version: str = VERSION
    inputs: str = ""  # see `Graph.inputs`
    own_config: bool | None = None  # false where `--config` named another file; 2.0.0 did not say
    inherited_through_id: int = 0  # features up to this id are older than harness's gates
    resources: list[Record] = []
    # By file: containers that were there, empty, before harness used them, with their whitespace.
    found_empty: dict[str, dict[str, str]] = {}
    # For the digest of a text: a second one, which formatting does not change.
    meanings: dict[str, str] = {}

    def digests(self) -> set[str]:
        return {digest for record in self.resources for digest in record.digests.values()}

    def says_the_same(self, other: "Inventory") -> bool:
        """Whether the two list the same, but for how texts are formatted."""
        meanings = self.meanings | other.meanings

        def said(inventory: Inventory) -> list[object]:
            return [
                (
                    r.address,
                    r.shared,
                    r.found,
                    r.imported,
                    {n: meanings.get(d, d) for n, d in r.digests.items()},
                )
                for r in inventory.resources
            ]

        return self.found_empty == other.found_empty and said(self) == said(other)

    def listing(
        self, records: Iterable[Record], found_empty: Mapping[str, Mapping[str, str]]
    ) -> Self:
        resources = sorted(records, key=lambda record: record.address)
        paths = sorted({record.path for record in resources if found_empty.get(record.path)})
        kept = {path: dict(sorted(found_empty[path].items())) for path in paths}
        return self.model_copy(update={"resources": resources, "found_empty": kept})

    def joined_with(self, other: "Inventory") -> Self:
        """Everything that either lists. Where both list a field, this one's digest counts."""
        records = {record.address: record for record in other.resources}
        for record in self.resources:
            theirs = records.get(record.address, record).digests
            records[record.address] = record.model_copy(update={"digests": theirs | record.digests})
        joined = self.listing(records.values(), other.found_empty | self.found_empty)
        return joined.model_copy(update={"meanings": other.meanings | self.meanings})

    def to_bytes(self) -> bytes:
        document = {name: getattr(self, name) for name in Inventory.model_fields}
        document["resources"] = [
            {"path": record.path, "kind": record.kind}
            | ({"key": record.key} if record.key else {})
            | ({"shared": True} if record.shared else {})
            | ({} if record.found is None else {"found": record.found})
            | ({"imported": True} if record.imported else {})
            | {"digests": dict(sorted(record.digests.items()))}
            for record in self.resources
        ]
        listed = self.digests()
        document["meanings"] = {d: self.meanings[d] for d in sorted(listed & self.meanings.keys())}
        return _laid_out(document).encode()

    @property
    def from_newer_harness(self) -> bool:
        return _numbers(self.harness_version) > _numbers(VERSION)

    @property
    def from_older_harness(self) -> bool:
        return _numbers(self.harness_version) < _numbers(VERSION)


def _laid_out(document: Mapping[str, Any]) -> str:
    """Short, since people review it. A line between any two digests lets git merge their edits."""

    def record(fields: dict[str, Any]) -> str:
        place = {name: value for name, value in fields.items() if name != "digests"}
        opening = json.dumps(place).removesuffix("}")
        return f'    {opening},\n      "digests": {json.dumps(fields["digests"])}}}'

    records = ",\n".join(map(record, document["resources"]))
    text = json_text.pretty({**document, "resources": []})
    return text.replace('\n  "resources": []', f'\n  "resources": [\n{records}\n  ]', 1)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]


def parse_inventory(data: bytes) -> Inventory:
    document = json_text.parse(files.decode(data))
    version = document.get("format_version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NewerFormatError(f"has format {version}, from a newer harness; upgrade harness")
    try:
        return Inventory.model_validate(document)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
        raise ContentError(f"is not an inventory (at {where})") from error


class NewerFormatError(ContentError):
    pass
