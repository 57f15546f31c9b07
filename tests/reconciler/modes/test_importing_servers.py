"""`import` turns the clients' other MCP servers into declarations."""

import pytest

from reconciler.reconcile import converge, prepare
from reconciler.request import Request
from tests.reconciler.modes.importing import imported, servers
from tests.support import git, harness, read_json, write
from workspace.repo import Repo


def test_servers_in_every_dialect_become_declarations(root):
    bearer = {"url": "https://x.test/mcp", "headers": {"Authorization": "Bearer ${T}"}}
    local = {"command": "run", "args": ["-v"], "env": {"K": "${K}"}}
    warnings = imported(
        root,
        {
            ".vscode/mcp.json": {"servers": {"a": local | {"env": {"K": "${env:K}"}, "cwd": "x"}}},
            "opencode.json": {
                "mcp": {
                    "a": {
                        "type": "local",
                        "command": ["run", "-v"],
                        "environment": {"K": "{env:K}"},
                    }
                }
            },
            ".codex/config.toml": (
                '[mcp_servers.b]\nurl = "https://x.test/mcp"\nbearer_token_env_var = "T"\n'
            ),
            ".gemini/settings.json": {
                "mcpServers": {"c": {"type": "sse", "url": "https://x.test/events"}}
            },
        },
    )
    assert servers(root) == {
        "a": local,
        "b": bearer,
        "c": {"type": "sse", "url": "https://x.test/events"},
    }
    assert read_json(root / ".vscode/mcp.json")["servers"]["a"]["cwd"] == "x"
    assert read_json(root / ".gemini/settings.json")["mcpServers"]["c"]["type"] == "sse"
    assert "servers.a keeps cwd" in warnings
    harness(root, "config", "set", "mcpServers.a.command", "walk")
    converge(Repo(root), Request())
    assert read_json(root / "opencode.json")["mcp"]["a"]["command"] == ["walk", "-v"]


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "x", "env": {"API_KEY": "HIDDEN"}},
        {"command": "x", "env": {"DB": "postgres://me:HIDDEN@db/app"}},
        {"command": "x", "env": {"GITHUB_PAT": "${PAT:-HIDDEN}"}},
        {"command": "x", "args": ["--token", "HIDDEN"]},
        {"command": "x", "args": ["--api-key=HIDDEN"]},
        {"command": "x", "args": ["--header", "Authorization: Bearer HIDDEN"]},
        {"type": "http", "url": "https://x.test/mcp?apiKey=HIDDEN"},
        {"type": "http", "url": "https://x.test/HIDDEN1234567890abcdefghij/mcp"},
        {"type": "http", "url": "https://x.test", "headers": {"Authorization": "Bearer HIDDEN"}},
        {"command": "x", "args": ["${input:HIDDEN}"]},
        {"command": "HIDDEN", "disabled": True},
        {"command": "HIDDEN", "tools": ["read"]},
        {"command": "HIDDEN", "env": ["odd"]},
    ],
)
def test_a_server_that_must_not_spread_stays(root, entry):
    write(root, {".mcp.json": {"mcpServers": {"odd": entry, "plain": {"command": "x"}}}})
    plan = prepare(Repo(root), Request(importing=True)).plan
    holding = [w.path for w in plan.writes if w.after and b"HIDDEN" in w.after.data]
    assert holding == [".mcp.json"]
    assert "HIDDEN" not in repr((plan.actions, plan.warnings))
    assert any(b'"plain"' in w.after.data for w in plan.writes if w.path == "harness.config.json")


def test_the_servers_of_an_ignored_file_and_a_namesake_stay(root):
    imported(
        root,
        {
            ".gitignore": ".vscode/\n",
            ".vscode/mcp.json": {"servers": {"mine": {"command": "mine"}}},
            ".mcp.json": {"mcpServers": {"db": {"command": "one"}}},
            "opencode.json": {"mcp": {"db": {"type": "local", "command": ["two"]}}},
        },
    )
    assert servers(root) == {"db": {"command": "one"}}
    assert read_json(root / "opencode.json")["mcp"]["db"]["command"] == ["two"]
    assert ".vscode" not in git(root, "status", "--short").stdout
