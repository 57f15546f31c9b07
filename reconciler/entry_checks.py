"""Check what clients will read: each entry against its schema, each file against its dialect."""

import codecs
from collections.abc import Iterator, Mapping
from typing import Any

from desired_state.clients.loading import Read
from desired_state.clients.model import Host
from desired_state.clients.registry import CLIENTS
from reconciler.bound_entries import starts_harness
from reconciler.plan import Action, Plan
from reconciler.planner import Observation
from resources.editors import jsonc
from resources.kinds.file import as_text
from resources.kinds.registry import KINDS
from resources.model import Claim, Content, Fields, Resource
from workspace import files
from workspace.conditions import Condition
from workspace.errors import ContentError


def with_entries_checked(plan: Plan, seen: Observation) -> Plan:
    """Block a write that would leave an entry which its client cannot start, or cost it another."""
    written = {write.path: write.after for write in plan.writes}
    changed = {(a.path, a.key) for a in plan.actions if a.action in ("create", "update")}
    obstacles = dict(_obstacles(seen))
    refusals = {}
    for resource in seen.graph.resources:
        path, kind, key = resource.address
        content = written.get(path)
        if resource.schema and (path, key) in changed and content:
            problem = _schema_problem(KINDS[kind].read(content, key) or {}, resource.schema)
            name, reason = ".".join(key), obstacles.get(path)
            if _is_someone_elses(resource, seen):
                reason = f"{name} is another server, and harness needs that name; rename yours"
            elif problem:
                reason = f"{name} would not be valid ({problem}); mend or rename that entry"
            if reason:
                refusals[path, reason] = Action(
                    "blocked", path, kind, reason, resource.code, key=key
                )
    refused = {path for path, _ in refusals}
    return plan._replace(
        actions=[*(a for a in plan.actions if a.path not in refused), *refusals.values()]
    )


def _reader(seen: Observation) -> Read:
    def read(path: str) -> str | None:
        content = seen.actual.get(path)
        return as_text(content.data) if isinstance(content, Content) else None

    return read


def _obstacles(seen: Observation) -> Iterator[tuple[str, str]]:
    """Of every client, because one that is not selected may still be in use."""
    return filter(None, (client.binding_obstacle(_reader(seen)) for client in CLIENTS))


def _is_someone_elses(resource: Resource, seen: Observation) -> bool:
    path, kind, key = resource.address
    content = seen.actual[path]
    is_recorded = any(record.address == resource.address for record in seen.inventory.resources)
    if resource.claim is not Claim.TAKE or is_recorded or not isinstance(content, Content):
        return False
    try:
        entry = KINDS[kind].read(content, key) or {}
    except ContentError:
        return False  # The plan mends the file first.
    return bool({"command", "url", "httpUrl"} & {*entry}) and not starts_harness(entry)


def _schema_problem(entry: Fields, schema: Mapping[str, Any]) -> str | None:
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(schema).iter_errors(dict(entry)):
        # jsonschema's own messages quote the value, which may be a secret.
        if error.validator == "oneOf":
            return f"it {schema['description']}"
        return f"{error.json_path[2:]} must have {error.validator} {error.validator_value}"
    return None


def form_warnings(seen: Observation, bound: Mapping[Host, str]) -> Iterator[Condition]:
    """harness edits a file in its own style, but some clients read only strict JSON."""
    recorded = {record.path for record in seen.inventory.resources}
    for path, reason in _obstacles(seen):
        if path in recorded:  # Too late to block: our entry is there.
            yield Condition("bindings.hidden_servers", "warn", f"{path} {reason}", path=path)
    for host, path in bound.items():
        content = seen.actual.get(path)
        if not host.rejects or not isinstance(content, Content):
            continue
        try:
            forms = jsonc.dialect(files.decode(content.data))
        except ContentError:
            continue  # The plan reports it.
        if content.data.startswith(codecs.BOM_UTF8):
            forms |= {"a BOM"}
        found = [form for form in host.rejects if form in forms]
        if found:
            message = f"{path} has {' and '.join(found)}, so {host.title} will not read it"
            code = f"bindings.{host.key}.form"
            yield Condition(code, "warn", message, fix_hint="Save it as plain JSON.", path=path)
