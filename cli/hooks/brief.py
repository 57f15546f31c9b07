"""The line with which a conversation starts."""

from pathlib import Path

from cli.render import output
from desired_state.clients.registry import client_named
from desired_state.clients.surroundings import Surroundings
from reconciler.health.status import StatusReader
from workspace.repo import Repo


def brief(repo: Repo) -> str:
    line = StatusReader(repo).read("brief_minimal")["startup_brief"]
    return f"harness status: {output.plain(line)}"


def brief_at(root: str, client: str) -> str:
    """With the person's own instructions, where the repo's settings hide them from the client."""
    own = client_named(client).displaced_instructions(Surroundings.at(Path(root)))
    line = brief(Repo(Path(root)))
    return f"{line}\n\nThe user's own instructions:\n\n{own}" if own else line
