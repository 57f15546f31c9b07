"""Live with a formatter: its work is not drift, and what harness adds has its style. Pure."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from desired_state import prose
from desired_state.graph import Graph
from reconciler.inventory import Inventory, Record
from reconciler.json_layout import JsonLayout
from resources.kinds.file import CONTENT, as_text
from resources.kinds.registry import KINDS
from resources.model import Address, Content, Fields, Policy, Resource, digest

_FRONT_MATTER = "---\n"
# Biome 2.6 takes the line that opens front matter for a rule, and sets it off.
_GAPPED_FRONT_MATTER = "---\n\n"


def without_formatting(
    address: Address,
    actual: Fields | None,
    wanted: Fields,
    record: Record | None,
    meanings: Mapping[str, str],
) -> tuple[Fields | None, Record | None]:
    """`actual` and `record`, with each text that was only formatted counting as untouched."""
    kind, recorded = KINDS[address.kind], record.digests if record else {}
    for name, text in dict(actual or {}).items():
        if not isinstance(text, str) or text == wanted.get(name):
            continue
        if name not in wanted and recorded.get(name) in (None, digest(text)):
            continue
        said = kind.meaning(address.path, text)
        if said is None:
            continue
        if name in wanted and said == kind.meaning(address.path, wanted[name]):
            actual = {**(actual or {}), name: wanted[name]}
        elif record and said == _meaning_of(recorded.get(name, ""), meanings):
            record = record.model_copy(update={"digests": record.digests | {name: digest(text)}})
    return actual, record


def _meaning_of(recorded: str, meanings: Mapping[str, str]) -> str | None:
    return meanings.get(recorded) or _released_meanings().get(recorded)


@cache
def _released_meanings() -> dict[str, str]:
    """`Inventory.meanings` for every text of 2.0.0, which recorded none."""
    table: dict[str, str] = json.loads(prose.template("meanings-2.0.0.json"))
    return table


def with_meanings(inventory: Inventory, resources: Iterable[Resource]) -> Inventory:
    """Note what the listed texts mean, so that they are known when formatted and out of date."""
    listed, meanings = inventory.digests(), dict(inventory.meanings)
    for resource in resources:
        path, kind, _ = resource.address
        for text in resource.fields.values():
            if not isinstance(text, str) or digest(text) in meanings or digest(text) not in listed:
                continue
            said = KINDS[kind].meaning(path, text)
            if said:
                meanings[digest(text)] = said
    return inventory.model_copy(update={"meanings": meanings})


class HouseStyle(NamedTuple):
    """What the repo's formatter has done to harness's other files."""

    json_layout: JsonLayout = JsonLayout()
    gapped_front_matter: bool = False

    def applied(self, resource: Resource, before: Content | None, after: Content) -> Content:
        """A file that harness is about to write. One that it shares keeps its own style."""
        path, kind = resource.address.path, KINDS[resource.address.kind]
        is_seed = resource.policy is Policy.SEEDED  # It may be a copy of what a person wrote.
        if self == HouseStyle() or is_seed or b"\r" in after.data:
            return after
        text = as_text(after.data)
        if kind.shares_file and before:
            if path.endswith(".json"):
                text = self.json_layout.refitted(text, as_text(before.data))
            return after._replace(data=text.encode(errors="surrogateescape"))
        if not kind.shares_file and kind.meaning(path, text) is None:
            return after  # Every byte of it counts.
        if path.endswith(".json") and "\n" in text.rstrip():  # One line has no indent.
            text = self.json_layout.whole(text)
        elif self.gapped_front_matter and _opens_plainly(text):
            text = text.replace(_FRONT_MATTER, _GAPPED_FRONT_MATTER, 1)
        return after._replace(data=text.encode(errors="surrogateescape"))


def house_style(graph: Graph, actual: Mapping[str, object]) -> HouseStyle:
    plain = (r for r in graph.resources if _opens_plainly(str(r.fields.get(CONTENT))))
    found = (actual.get(resource.address.path) for resource in plain)
    gap = _GAPPED_FRONT_MATTER.encode()
    gapped = any(isinstance(each, Content) and each.data.startswith(gap) for each in found)
    return HouseStyle(JsonLayout(graph.json_indent, graph.json_width), gapped)


def _opens_plainly(text: str) -> bool:
    return text.startswith(_FRONT_MATTER) and not text.startswith(_GAPPED_FRONT_MATTER)
