"""`harness hook`: what a client's hooks run."""

from typing import Annotated

import typer

from cli.hooks.brief import brief
from cli.hooks.dispatch import answer_stdin
from cli.hooks.messages import worded
from cli.options import RepoPath
from desired_state.clients.hook_protocols import Event
from desired_state.clients.registry import client_named
from workspace.config.model import ClientName
from workspace.repo import find_repo


def hook(
    client: Annotated[ClientName, typer.Option(help="Whose output form to use.")],
    repo_path: RepoPath = None,
    event: Annotated[Event | None, typer.Option(help="Answer this event, read from stdin.")] = None,
) -> None:
    """Answer a client's hook. Without --event, print the minimal brief."""
    if event is None:
        template = client_named(client).hooks.wire["answers"].get("start")
        line = brief(find_repo(repo_path))
        print(worded(template, line) if template else line)
    elif repo_path is not None:
        raise typer.BadParameter(
            "cannot go with --event, which names its own folder", param_hint="--repo-path"
        )
    else:
        answer_stdin(client, event)
