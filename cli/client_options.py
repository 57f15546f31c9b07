"""Read `--clients`, and ask in its place: at the first `setup`, and in `init --global`."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import typer

from cli.render import output
from desired_state.clients.registry import CLIENTS, HOSTS
from reconciler.client_traces import clients_in_use
from workspace.config.model import ClientName
from workspace.repo import Repo

T = TypeVar("T")

_ALL_HOSTS = tuple(host.id for host in HOSTS)
_CLIENT_NAMES = [client.name for client in CLIENTS]
_REPO_NAMES: dict[str, tuple[ClientName, ...]] = {name: (name,) for name in _CLIENT_NAMES}
_REPO_NAMES["all"] = tuple(_CLIENT_NAMES)
_HOST_NAMES = (
    {host: (host,) for host in _ALL_HOSTS}
    | {client.name: tuple(host.id for host in client.hosts) for client in CLIENTS}
    | {"all": _ALL_HOSTS}
)
_ALL_IN_MENU = 5  # as scripts for arufheim-harness pipe it in

Clients = Annotated[
    str | None,
    typer.Option(
        "--clients",
        help=f"A comma list of {', '.join(_CLIENT_NAMES)}, or all. With --global also "
        f"{', '.join(host for host in _ALL_HOSTS if host not in _CLIENT_NAMES)}.",
    ),
]


def with_client_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one flag for each client, in place of its parameter `flagged`."""
    signature = inspect.signature(command)
    parameters = []
    for parameter in signature.parameters.values():
        if parameter.name != "flagged":
            parameters.append(parameter)
            continue
        for name in _CLIENT_NAMES:
            flag = Annotated[bool, typer.Option(f"--{name}", help=f"Add {name}.")]
            parameters.append(parameter.replace(name=name, default=False, annotation=flag))
    signature = signature.replace(parameters=parameters)

    @functools.wraps(command, assigned=("__module__", "__name__", "__doc__"))
    def with_flags(*args: Any, **keywords: Any) -> None:
        given = signature.bind(*args, **keywords).arguments
        flagged = [name for name in _CLIENT_NAMES if given.pop(name, False)]
        command(flagged=flagged, **given)

    with_flags.__signature__ = signature  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags


def _chosen(text: str, names: Mapping[str, tuple[T, ...]], hint: str) -> tuple[T, ...]:
    words = text.lower().replace(",", " ").split()
    for word in words or [""]:
        if word not in names:
            raise typer.BadParameter(f"{word!r} is not one of {', '.join(names)}", param_hint=hint)
    return tuple(dict.fromkeys(item for word in words for item in names[word]))


def repo_clients(text: str) -> tuple[ClientName, ...]:
    return _chosen(text, _REPO_NAMES, "--clients")


def has_person() -> bool:
    """Some CI services give a job a terminal."""
    at_terminal = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    return at_terminal and sys.stdout.isatty() and not os.environ.get("CI")


def ask_for_clients(repo: Repo) -> tuple[ClientName, ...]:
    """Those in use are ticked. Where there is no sign of any, the default ones are."""
    in_use = clients_in_use(repo.root)
    ticked = tuple(in_use or repo.config().scaffold.local_clients)
    output.say("Which clients does your team use?", stream=sys.stderr)
    for number, client in enumerate(CLIENTS, start=1):
        row = f"  {number} [{'x' if client.name in ticked else ' '}] {client.name:<10}"
        output.say(row, (in_use.get(client.name, ""), "dim"), stream=sys.stderr)
    numbers = {str(number): (name,) for number, name in enumerate(_CLIENT_NAMES, start=1)}
    while True:
        question = "Press Enter for those ticked, or type all that you want, by number or name: "
        print(question, end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline().strip()
        try:
            return _chosen(answer, {**numbers, **_REPO_NAMES}, "") if answer else ticked
        except typer.BadParameter as error:
            output.warning(error.message)


def user_hosts(text: str | None) -> tuple[str, ...]:
    return _ALL_HOSTS if text is None else _chosen(text, _HOST_NAMES, "--clients")


def ask_for_hosts() -> tuple[str, ...]:
    hosts = sorted(HOSTS, key=lambda host: host.menu_number or len(HOSTS) + 1)
    menu = [(host.id, host.title) for host in hosts]
    menu.insert(_ALL_IN_MENU - 1, ("all", "All of them"))
    for number, (_, title) in enumerate(menu, start=1):
        output.say(f"  {number}  {title}", stream=sys.stderr)
    print("Bind which? (numbers, comma-separated) ", end="", file=sys.stderr, flush=True)
    numbers = {str(number): _HOST_NAMES[name] for number, (name, _) in enumerate(menu, start=1)}
    return _chosen(sys.stdin.readline(), numbers, "the menu (or pass --clients)")
