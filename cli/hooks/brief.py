"""The line with which a conversation starts."""

from pathlib import Path

from cli.render import output
from reconciler.health.status import StatusReader
from workspace.repo import Repo


def brief(repo: Repo) -> str:
    line = StatusReader(repo).read("brief_minimal")["startup_brief"]
    return f"harness status: {output.plain(line)}"


def brief_at(root: str) -> str:
    return brief(Repo(Path(root)))
