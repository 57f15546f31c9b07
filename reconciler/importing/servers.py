"""Read the clients' own MCP servers back into the shape that the config declares them in."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from pydantic import ValidationError

from desired_state.clients.dialects import REFERENCE, plain_entry, transport
from desired_state.clients.model import ENTRY_NAME, OLD_ENTRY_NAME, Host
from desired_state.clients.registry import HOSTS
from desired_state.clients.repo_files import setting_in
from reconciler.content.entries import real_path
from reconciler.importing.credentials import fields_with_secrets
from reconciler.importing.originals import left_in_place
from reconciler.inventory import Inventory, Record
from reconciler.repo_files import binding_path, reader
from resources.model import Address, Fields, digest
from workspace import git, json_text
from workspace.conditions import Condition
from workspace.config.model import Config, McpServer
from workspace.errors import ContentError
from workspace.repo import Repo

# The fields that a declaration covers, in all the dialects. Any other stays in its own entry.
_COVERED = (
    *("type", "command", "args", "env", "environment", "env_vars", "url", "httpUrl"),
    *("headers", "http_headers", "env_http_headers", "bearer_token_env_var"),
)
_TOOL_LIMITS = ("tools", "includeTools", "excludeTools", "enabled_tools", "disabled_tools")
_OTHER_REFERENCE = re.compile(r"\$?\{env:([A-Za-z_]\w*)\}")
_CLIENTS_OWN_VARIABLE = re.compile(r"\$\{[^}]*\}|\$[A-Za-z_]\w*|\{file:")


class Servers(NamedTuple):
    declared: dict[str, dict[str, Any]]  # what the config gains
    adopted: list[Record]  # the entries that harness keeps up from now on
    clients: list[str]  # those that had them
    notes: list[Condition]


def gather_servers(
    repo: Repo, config: Config, inventory: Inventory, unmanaged: Callable[[str], bool]
) -> Servers:
    found = Servers({}, [], [], [])
    known = {name: _declaration(server) for name, server in config.mcp_servers.items()}
    entries = list(_entries(repo, config, inventory, unmanaged))
    ignored = git.ignored(repo.root, {address.path for _, address, _ in entries})
    for host, address, entry in entries:
        name = address.key[-1]
        place = f"{address.path} {'.'.join(address.key)}"
        try:
            if address.path in ignored:
                raise ContentError("git ignores the file")
            server = _read_entry(host, entry)
            declaration = _declaration(server)
            if known.setdefault(name, declaration) != declaration:
                raise ContentError("it differs from the server of that name that the config gets")
        except ContentError as error:
            found.notes.append(left_in_place(place, error.cause))
            continue
        if name not in config.mcp_servers:
            found.declared[name] = declaration
        # What the dialect does not write, such as a needless `type`, stays as the team has it.
        written = host.dialect.translate(server, lambda loss: None) or {}
        digests = {
            key: digest(entry[key]) for key in written if entry.get(key) not in (None, [], {})
        }
        found.adopted.append(Record(**address._asdict(), found=True, digests=digests))
        found.clients.append(str(host.client))
        others = [key for key in entry if key not in (*_COVERED, "enabled")]
        if others:
            message = f"{place} keeps {', '.join(others)}, which the other clients do not get"
            found.notes.append(Condition("import.own_keys", "warn", message, path=address.path))
    return found


def _entries(
    repo: Repo, config: Config, inventory: Inventory, unmanaged: Callable[[str], bool]
) -> Iterator[tuple[Host, Address, Fields]]:
    """Bound clients first, so that a file which two clients read binds no new one."""
    read, seen = reader(repo.root), {record.address for record in inventory.resources}
    hosts = sorted(HOSTS, key=lambda host: host.client not in config.scaffold.local_clients)
    for host in (host for host in hosts if host.client):
        named = binding_path(repo, host, inventory)
        for parent in () if unmanaged(named) else filter(None, ((host.parent,), host.other_parent)):
            listed = setting_in(read, named, *parent)
            for name, entry in listed.items() if isinstance(listed, dict) else ():
                address = Address(real_path(repo, named), host.dialect.kind, (*parent, name))
                is_ours = name in (ENTRY_NAME, OLD_ENTRY_NAME) or address in seen
                if isinstance(entry, dict) and not is_ours and address.key != host.other_parent:
                    seen.add(address)
                    yield host, address, entry


def _read_entry(host: Host, entry: Fields) -> McpServer:
    """Raises `ContentError` unless the declaration gives this client the same entry again."""
    if entry.get("enabled") is False or entry.get("disabled") is True:
        raise ContentError("it is switched off")
    for key in (key for key in _TOOL_LIMITS if entry.get(key) not in (None, ["*"])):
        raise ContentError(f"the other clients would get it without its limit `{key}`")
    try:
        text = _OTHER_REFERENCE.sub(r"${\1}", json_text.compact(_common_fields(entry)))
        readings = [McpServer.model_validate(json_text.parse(text) | t) for t in _types(entry)]
    except (ValidationError, TypeError, AttributeError):
        raise ContentError("it has neither a plain command nor a plain URL") from None
    fields = list(fields_with_secrets(readings[0]))
    if fields:
        cause = f"{', '.join(fields)} may hold a secret"
        raise ContentError(f"{cause}; refer to a variable there, and import again")
    covered = {k: entry[k] for k in _COVERED if k != "type" and entry.get(k) not in (None, [], {})}
    if not _CLIENTS_OWN_VARIABLE.search(REFERENCE.sub("", text)):
        for server in readings:
            written = host.dialect.translate(server, lambda loss: None) or {}
            if all(written.get(key) == value for key, value in covered.items()):
                return server
    raise ContentError(f"it uses a variable or a form that only {host.title} knows")


def _common_fields(entry: Fields) -> dict[str, Any]:
    command, args = entry.get("command"), entry.get("args", [])
    if isinstance(command, list):
        command, *args = command or [None]
    env = {**entry.get("env", {}), **entry.get("environment", {})}
    env |= {name: f"${{{name}}}" for name in entry.get("env_vars", [])}
    headers = {**entry.get("headers", {}), **entry.get("http_headers", {})}
    headers |= {name: f"${{{var}}}" for name, var in entry.get("env_http_headers", {}).items()}
    variable = entry.get("bearer_token_env_var")
    if variable:
        headers["Authorization"] = f"Bearer ${{{variable}}}"
    url = entry.get("httpUrl") or entry.get("url")
    return {"command": command, "args": args, "env": env, "url": url, "headers": headers}


def _types(entry: Fields) -> list[Mapping[str, str]]:
    """The transports that the entry may mean, the likelier first."""
    stated = str(entry.get("type", "")).lower()
    if entry.get("command") or "http" in stated:
        return [{}]
    if stated == "sse":
        return [{"type": "sse"}]
    if stated not in ("", "remote"):
        raise ContentError("its transport is none of stdio, HTTP and SSE")
    says_sse = str(entry.get("url")).rstrip("/").endswith("/sse")
    return [{"type": "sse"}, {}] if says_sse else [{}, {"type": "sse"}]


def _declaration(server: McpServer) -> dict[str, Any]:
    stated = {"type": "sse"} if transport(server) == "sse" else {}
    return stated | {key: value for key, value in plain_entry(server).items() if value}
