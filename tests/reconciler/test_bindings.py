"""A binding costs a person no server and no rule, and starts where its client looks for it."""

import pytest

from desired_state.tool_names import CHANGING_TOOLS, READ_ONLY_TOOLS
from mcp_server.tools import all_tools
from tests.reconciler.scenes import alerts, cli, data, edit, parsed, pending
from tests.support import snapshot, write

DB = {"command": "db-mcp"}
OPENCODE = "opencode.json"


def refusal(root, *args):
    before = snapshot(root)
    printed = cli(root, "setup", *args, code=1)
    assert snapshot(root) == before
    return " ".join("".join(printed).split())


@pytest.mark.parametrize("selected", ["copilot", "claude"])
def test_servers_at_the_top_level_of_mcp_json_block_the_plan(root, selected):
    write(root, {".mcp.json": {"db": DB}})
    assert "top level (db)" in refusal(root, "--clients", selected)
    write(root, {".mcp.json": {"mcpServers": {"db": DB}}})
    cli(root, "setup", "--clients", selected)
    assert "bindings.hidden_servers" not in alerts(root)
    write(root, {".mcp.json": parsed(root / ".mcp.json") | {"lost": DB}})
    assert "(lost)" in alerts(root)["bindings.hidden_servers"]["message"]


@pytest.mark.parametrize(
    "files",
    [
        {".mcp.json": {"mcpServers": {"harness": {"command": "harness-mcp", "args": ["stdio"]}}}},
        {".vscode/mcp.json": {"servers": {"harness": {"url": "https://example.com/mcp"}}}},
        {".codex/config.toml": '[mcp_servers.harness]\ncommand = "ci"\nargs = ["mcp"]\n'},
        {OPENCODE: {"mcp": {"servers": {"harness": {"type": "local", "command": ["ci"]}}}}},
    ],
)
def test_another_server_named_harness_blocks_the_plan(root, files):
    write(root, files)
    assert "harness is another server" in refusal(root)


def test_it_blocks_at_the_user_level_too(home):
    write(home, {".claude.json": {"mcpServers": {"harness": DB}}})
    assert "another server" in refusal(home, "--global", "--clients", "claude-code")


def test_our_server_bound_by_hand_is_taken_over(root):
    entry = {"command": "/opt/bin/harness", "args": ["mcp"]}
    write(root, {".mcp.json": {"mcpServers": {"harness": entry}}})
    cli(root, "setup")
    assert parsed(root / ".mcp.json")["mcpServers"]["harness"]["command"] == "harness"


def test_the_lists_of_tools_are_the_servers():
    assert sorted([*READ_ONLY_TOOLS, *CHANGING_TOOLS]) == sorted(all_tools())


def asks(*spared):
    return {f"harness_{tool}": "ask" for tool in CHANGING_TOOLS if tool not in spared}


@pytest.mark.parametrize(
    ("settings", "added"),
    [
        ({"permission": {"*": "deny"}}, {}),
        ({"permission": {"*": "ask"}}, {}),
        ({"permission": {"harness_*": "allow"}}, {}),
        ({}, asks()),
        ({"permission": {"harness_*": "deny"}}, {}),
        ({"tools": {"harness*": False}}, {}),
        ({"permission": {"*_read_file": "deny"}}, asks()),
        ({"permission": {"harness_run_command": {"*": "deny"}}}, asks("run_command")),
    ],
)
def test_our_rules_in_opencode_undo_none_of_the_teams(root, settings, added):
    write(root, {OPENCODE: settings})
    cli(root, "setup")
    assert parsed(root / OPENCODE).get("permission", {}) == settings.get("permission", {}) | added
    assert pending(root) == []


def test_nor_those_in_a_file_that_opencode_reads_earlier(root):
    rule = {"action": "harness_*", "resource": "*", "effect": "deny"}
    write(root, {OPENCODE: {"permissions": [rule]}, ".opencode/opencode.json": {}})
    cli(root, "setup")
    assert "permission" not in parsed(root / ".opencode/opencode.json")


def test_nor_a_deny_for_arufheim_harness(root):
    write(root, {OPENCODE: {"permission": {"arufheim-harness_*": "deny", "*_command": "deny"}}})
    cli(root, "setup")
    assert parsed(root / OPENCODE)["permission"] == {"*_command": "deny", "harness_*": "deny"}
    assert pending(root) == []


def test_a_rule_that_is_tightened_later_stays(root):
    write(root, {OPENCODE: {"permission": {"bash": "deny"}}})
    cli(root, "setup")
    edit(root / OPENCODE, '"harness_write_file": "ask"', '"harness_write_file": "deny"')
    assert pending(root) == []
    edit(root / OPENCODE, '"bash": "deny"', '"harness_*": "deny"')
    cli(root, "repair")
    assert set(parsed(root / OPENCODE)["permission"].values()) == {"deny"}
    assert pending(root) == []


def test_entries_that_opencode_2_moved_stay_where_they_are(root):
    write(root, {"harness.config.json": {"mcpServers": {"db": DB}}, OPENCODE: {}})
    cli(root, "setup")
    config = parsed(root / OPENCODE)
    write(root, {OPENCODE: config | {"mcp": {"servers": config["mcp"]}}})
    assert data(root, "verify")["binding_status"]["repo_scoped"]["opencode"] is True
    cli(root, "repair")
    assert parsed(root / OPENCODE)["mcp"] == {"servers": config["mcp"]}


def test_vs_code_gets_a_command_that_windows_can_start(root, home):
    """There it tries `.exe` and `.cmd` only for a name without a folder."""
    cli(root, "setup", "--clients", "copilot")
    assert parsed(root / ".vscode/mcp.json")["servers"]["harness"]["command"] == "harness"
    cli(root, "setup", "--global", "--clients", "vscode")
    [path] = home.rglob("Code/User/mcp.json")
    arguments = parsed(path)["servers"]["harness"]["args"]
    assert arguments == ["mcp", "--repo-path", str(root), "--client", "vscode"]


def test_the_packaged_claude_desktop_of_windows_is_bound_where_it_exists(root, home):
    path = "AppData/Local/Packages/Claude_a1/LocalCache/Roaming/Claude/claude_desktop_config.json"
    write(home, {path: "{}\n"})
    cli(root, "setup", "--global", "--clients", "claude-desktop", "--repo-path", root)
    assert list(home.rglob("claude_desktop_config.json")) == [home / path]
    assert "harness" in parsed(home / path)["mcpServers"]
    cli(root, "uninstall", "--global")
    assert (home / path).read_text() == "{}\n"


@pytest.mark.parametrize(
    ("host", "variable", "name"),
    [
        ("copilot-cli", "COPILOT_HOME", "mcp-config.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_a_clients_home_variable_moves_its_file(home, tmp_path, monkeypatch, host, variable, name):
    monkeypatch.setenv(variable, str(tmp_path))
    cli(home, "setup", "--global", "--clients", host)
    assert "harness" in parsed(tmp_path / name)["mcpServers"]
