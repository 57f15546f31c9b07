"""`harness mcp`: serve the workflow over stdio."""

from typing import Annotated

import typer

from cli.options import ConfigPath, RepoPath
from workspace.repo import find_repo


def mcp(
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    client: Annotated[
        str | None, typer.Option(help="The client's id, for one that does not name itself.")
    ] = None,
) -> None:
    """Serve MCP on stdio. Clients start this themselves."""
    from mcp_server.stdio import serve

    serve(find_repo(repo_path, config), client)
