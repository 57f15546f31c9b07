import pytest

from tests.reconciler.scenes import actions, cli, data, edit, parsed, pending, peoples_files
from tests.support import snapshot, write

STDIO = {"command": "demo", "args": ["-v"], "env": {"DEMO_TOKEN": "${DEMO_TOKEN}", "MODE": "ci"}}
HTTP = {
    "url": "https://example.com/mcp",
    "headers": {"Authorization": "Bearer ${DEMO_TOKEN}", "X-Team": "${TEAM}", "X-App": "a"},
}


def declare(
    root, clients=("claude", "codex", "copilot", "opencode", "gemini", "cursor"), **servers
):
    config = {"scaffold": {"localClients": list(clients)}, "mcpServers": servers}
    write(root, {"harness.config.json": config})


def test_each_client_gets_its_own_syntax_and_never_the_value(root, monkeypatch):
    monkeypatch.setenv("DEMO_TOKEN", "hush-hush")
    declare(root, demo=STDIO, web=HTTP)
    plan = cli(root, "setup", "--json").out
    assert "hush-hush" not in plan + str(snapshot(root))

    def entries(path, parent):
        return parsed(root / path)[parent]["demo"], parsed(root / path)[parent]["web"]

    assert entries(".mcp.json", "mcpServers") == (
        {"type": "stdio", **STDIO},
        {"type": "http", **HTTP},
    )
    for path, parent in ((".vscode/mcp.json", "servers"), (".cursor/mcp.json", "mcpServers")):
        demo, web = entries(path, parent)
        assert demo["env"]["DEMO_TOKEN"] == "${env:DEMO_TOKEN}"
        assert web["headers"]["Authorization"] == "Bearer ${env:DEMO_TOKEN}"
    demo, web = entries(".opencode/opencode.json", "mcp")
    assert demo["command"] == ["demo", "-v"] and web["type"] == "remote"
    assert demo["environment"] == {"DEMO_TOKEN": "{env:DEMO_TOKEN}", "MODE": "ci"}
    demo, web = entries(".gemini/settings.json", "mcpServers")
    assert demo == STDIO and web["httpUrl"] == HTTP["url"]
    demo, web = entries(".codex/config.toml", "mcp_servers")
    assert (demo["env"], demo["env_vars"]) == ({"MODE": "ci"}, ["DEMO_TOKEN"])
    assert web == {
        "url": HTTP["url"],
        "bearer_token_env_var": "DEMO_TOKEN",
        "env_http_headers": {"X-Team": "TEAM"},
        "http_headers": {"X-App": "a"},
    }


@pytest.mark.parametrize(
    ("server", "loss"),
    [
        ({"command": "d", "retries": 3}, "Codex does not get the key 'retries'"),
        ({"command": "d", "env": {"TOKEN": "${OTHER}"}}, "set TOKEN itself"),
        ({"command": "d", "args": ["${DIR}"]}, "Codex expands no variable"),
        ({"command": "d", "env": {"A": "${A:-1}"}}, "OpenCode has no default values"),
        ({"type": "sse", "url": "https://example.com"}, "Codex cannot use SSE"),
        ({"url": "https://example.com", "headers": {"K": "a ${B}"}}, "does not get the header K"),
    ],
)
def test_what_a_client_cannot_express_is_a_warning(root, server, loss):
    declare(root, demo=server)
    assert any(loss in warning for warning in data(root, "setup")["warnings"])
    assert server.items() <= parsed(root / ".mcp.json")["mcpServers"]["demo"].items()


def test_a_changed_server_is_updated_and_a_removed_one_pruned(root):
    declare(root)
    cli(root, "setup")
    without = peoples_files(root)
    declare(root, demo=STDIO)
    cli(root, "repair")
    declare(root, demo=HTTP)
    cli(root, "repair")
    assert parsed(root / ".mcp.json")["mcpServers"]["demo"] == {"type": "http", **HTTP}
    declare(root)
    cli(root, "repair")
    assert peoples_files(root) == without


def test_a_users_entry_of_the_same_name_is_taken_only_on_request(root):
    theirs = {"command": "mine", "env": {"DEMO_TOKEN": "hush-hush"}}
    write(root, {".mcp.json": {"mcpServers": {"demo": theirs}}})
    declare(root, ["claude"], demo=STDIO)
    assert "hush-hush" not in cli(root, "setup", "--json").out
    assert pending(root) == [("preserved_override", ".mcp.json")]
    assert parsed(root / ".mcp.json")["mcpServers"]["demo"] == theirs
    assert "hush-hush" not in cli(root, "repair", "--reset", ".mcp.json", "--json").out
    assert parsed(root / ".mcp.json")["mcpServers"]["demo"]["command"] == "demo"


def test_hooks_join_the_users_own_and_survive_an_edit(root):
    theirs = {"hooks": [{"type": "command", "command": "make hello"}]}
    write(root, {".claude/settings.json": {"hooks": {"SessionStart": [theirs]}}})
    cli(root, "config", "set", "gates.hooks", "false")
    cli(root, "setup", "--clients", "all")
    without = peoples_files(root)
    cli(root, "config", "set", "scaffold.hooks", "true")
    assert len({path for _, path in actions(root, "repair")}) == 6
    assert parsed(root / ".claude/settings.json")["hooks"]["SessionStart"][0] == theirs
    cli(root, "config", "set", "scaffold.hooks", "false")
    cli(root, "repair")
    assert peoples_files(root) == without

    cli(root, "config", "set", "scaffold.hooks", "true")
    cli(root, "repair")
    edit(root / ".codex/hooks.json", '"type": "command"', '"timeout": 5, "type": "command"')
    assert pending(root) == []
