"""`harness context`: what each client loads as a session starts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from desired_state.clients.registry import CLIENTS, HOSTS
from reconciler.content.context import (
    INSTRUCTIONS,
    ClientContext,
    ContextEntry,
    LoadState,
    read_contexts,
)
from workspace.repo import find_repo

_STYLES: dict[LoadState, output.Style] = {
    LoadState.LOADED: "green",
    LoadState.LISTED: "cyan",
    LoadState.ON_DEMAND: "dim",
    LoadState.TWICE: "yellow",
    LoadState.CUT: "red",
    LoadState.HIDDEN: "yellow",
}
_FOLD_FROM = 4
# A program's name, as `harness mcp --client` takes it, stands for its client.
_NAMES = {host.id: host.client for host in HOSTS if host.client} | {c.name: c.name for c in CLIENTS}
_CHOICES = ", ".join(client.name for client in CLIENTS)


def context(
    client: Annotated[
        str | None,
        typer.Option("--client", help=f"Show every file, for one of: {_CHOICES}."),
    ] = None,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
) -> None:
    """Show what each client loads at the start, and what is hidden, cut or loaded twice."""
    if client is not None and client not in _NAMES:
        raise typer.BadParameter(f"choose from {_CHOICES}", param_hint="--client")
    repo = find_repo(repo_path, config)
    names = [_NAMES[client]] if client else repo.config().scaffold.local_clients
    contexts = read_contexts(repo, [each for each in CLIENTS if each.name in names])
    if as_json:
        output.print_json({"clients": {each.client: each.as_json() for each in contexts}})
        return
    for each in contexts:
        _show(each, every_file=client is not None)
    output.say(("Estimates, of the repo's own files: no user-level files, tools or hooks.", "dim"))


def _show(loaded: ClientContext, every_file: bool) -> None:
    output.say((loaded.client, "bold"), f": about {loaded.tokens:,} tokens at the start")
    entries = sorted(loaded.entries, key=lambda entry: list(LoadState).index(entry.state))
    for group in ([entry] for entry in entries) if every_file else _grouped(entries):
        first, tokens = group[0], sum(entry.tokens for entry in group)
        what, note = first.path, f"  {first.note}" if first.note else ""
        if len(group) > 1:
            what, note = f"{_folder(first)}/ ({len(group)} files)", ""
        state = (f"  {first.state.replace('_', ' '):<10}", _STYLES[first.state])
        output.say(state, f"{f'{tokens:,}' if tokens else '':>7}  {what}", (note, "dim"))
    output.say()


def _folder(entry: ContextEntry) -> str:
    return "/".join(entry.path.split("/")[:-1][:2])


def _grouped(entries: Sequence[ContextEntry]) -> Iterator[list[ContextEntry]]:
    groups: dict[tuple[LoadState, str], list[ContextEntry]] = defaultdict(list)
    for entry in entries:
        is_main_file = entry.kind == INSTRUCTIONS and entry.path.count("/") < 2
        groups[entry.state, entry.path if is_main_file else _folder(entry)].append(entry)
    for group in groups.values():
        is_folded = len(group) >= _FOLD_FROM and _folder(group[0])
        yield from [group] if is_folded else ([entry] for entry in group)
