"""Each client's hook command works in the way that the client runs it."""

import json
import subprocess

import pytest

from tests.cli.hooks.conversation import Conversation, gated
from tests.reconciler.scenes import cli, parsed
from tests.support import environment, read_json, write


def test_cursors_command_gets_the_here_document_that_cursor_appends(root):
    cli(root, "setup", "--clients", "cursor")
    [hook] = read_json(root / ".cursor/hooks.json")["hooks"]["preToolUse"]
    event = {"tool_name": "Write", "tool_input": {"file_path": ".cursor/hooks.json"}}
    line = f"{hook['command']} <<'CURSOR_HOOK_EOF'\n{json.dumps(event)}\nCURSOR_HOOK_EOF"
    said = subprocess.check_output(["sh", "-c", line], cwd=root, env=environment(), input=b"")
    assert json.loads(said)["permission"] == "deny"


def test_codex_gets_a_command_for_cmd_which_knows_no_semicolon(root):
    cli(root, "setup", "--clients", "codex")
    [group] = read_json(root / ".codex/hooks.json")["hooks"]["Stop"]
    assert group["hooks"][0]["commandWindows"] == "harness hook --client codex --event stop"


@pytest.mark.parametrize("tool", ["harness-write_file", "mcp_harness_write_file"])
def test_the_lock_on_source_knows_our_tool_in_copilot_and_vs_code(root, tool):
    gated(root, clients=["copilot"], requireFeature=True)
    said = Conversation(root).send("edit", "copilot", tool_name=tool, tool_input={"path": "a.py"})
    assert said["permissionDecision"] == "deny"


@pytest.mark.parametrize("clients", ["codex", "claude,codex"])
def test_the_teams_rules_do_not_cost_a_person_their_own_in_codex(root, home, clients):
    write(root, {".agents/rules/team.md": "Say zanzibar.\n"})
    write(home, {".codex/config.toml": 'developer_instructions = "Say timbuktu."\n'})
    cli(root, "setup", "--team", "--clients", clients)
    setting = parsed(root / ".codex/config.toml").get("developer_instructions", "")
    assert (setting + (root / "AGENTS.md").read_text()).count("zanzibar") == 1
    assert bool(setting) == (clients != "codex")
    assert ("timbuktu" in str(Conversation(root).send("start", "codex"))) == bool(setting)
