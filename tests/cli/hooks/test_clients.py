"""The hooks as clients meet them: their files, the payloads that they really sent, the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cli.hooks import edit
from cli.hooks.dispatch import answer
from tests.cli.hooks.conversation import Conversation, gated, tick
from tests.support import HARNESS, environment, harness, harness_json, read_json, snapshot, write
from workflow.hook_records import HookRecords

PAYLOADS = Path(__file__).with_name("payloads")
HOOK_FILES = (
    *(".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"),
    *(".github/hooks/harness.json", ".cursor/hooks.json"),
)
# Where each client was seen to look in an answer.
DENIAL = {
    "claude": "hookSpecificOutput.permissionDecisionReason",
    "codex": "hookSpecificOutput.permissionDecisionReason",
    "copilot": "permissionDecisionReason",
    "gemini": "reason",
    "opencode": "reason",
}


def recorded(*patterns):
    found = sorted(path.name for pattern in patterns for path in PAYLOADS.glob(pattern))
    assert found
    return found


def replay(root, name, event, client=None, **changed):
    payload = json.loads((PAYLOADS / name).read_text().replace("/repo", root.as_posix()))
    client = client or name.partition("-")[0].removesuffix("_compat")
    tick()
    said = answer(client, event, json.dumps({"cwd": str(root), **payload, **changed}).encode())
    return client, json.loads(said or "{}")


def at(said, key):
    for name in key.split("."):
        said = said[name]
    return said


@pytest.mark.parametrize("name", recorded("*[pP]reToolUse*", "*BeforeTool*", "*.before-*"))
def test_a_recorded_edit_is_denied_or_passed_in_silence(root, name):
    project = gated(root, requireFeature=True)
    client, said = replay(root, name, "edit")
    if "bash" in name.lower() or "shell" in name:
        assert said == {}
    else:
        assert "needs a feature" in at(said, DENIAL[client])
    project.start("export")
    assert replay(root, name, "edit")[1] == {}


@pytest.mark.parametrize("name", recorded("*Stop-none.json", "*AfterAgent*"))
def test_a_recorded_start_gets_the_brief_and_a_stop_is_sent_back(root, name):
    project = gated(root)
    [start] = recorded(f"{name.partition('-')[0]}-?essionStart*")
    said = replay(root, start, "start")[1]
    assert said["hookSpecificOutput"]["additionalContext"].startswith("harness status: ")
    project.write({"app.py": "changed\n"})
    assert replay(root, "copilot_compat-Stop-none_subagent.json", "stop")[1] == {}
    said = replay(root, name, "stop")[1]
    assert said["decision"] == "block" and "harness test" in said["reason"]


def test_a_subagent_of_copilot_belongs_to_its_parents_conversation(root):
    project, parent = gated(root), Conversation(root)
    project.add("export", sdd=True)
    parent.write({"specs/export/spec.md": "- R1: It works.\n"})
    name = "copilot_compat-PreToolUse-Write.json"
    assert replay(root, name, "edit", parent_agent_id=parent.name)[1]
    assert not replay(root, name, "edit")[1]


@pytest.mark.parametrize(("clients", "handled"), [(["claude", "copilot"], 0), (["claude"], 1)])
def test_an_event_that_copilot_sends_to_claudes_hook_counts_once(
    root, clients, handled, monkeypatch
):
    gated(root, clients=clients, requireFeature=True)
    monkeypatch.setenv("COPILOT_CLI", "1")
    replay(root, "copilot_compat-PreToolUse-Write.json", "edit", "claude")
    # Claude itself, started from Copilot's shell, has inherited the variable.
    replay(root, "claude-PreToolUse-Write.json", "edit")
    counts = HookRecords(str(root)).counts()["hook_denials_by_client"]
    assert (counts["claude"], counts.get("copilot", 0)) == (1, handled)


def test_cursor_as_its_documentation_has_it(root):
    project, agent = gated(root, clients=["claude", "cursor"]), Conversation(root)

    def send(event, client="cursor", **fields):
        return agent.send(event, client, conversation_id="c", cursor_version="2", **fields)

    assert send("start")["additional_context"].startswith("harness status: ")
    call = {"tool_name": "Delete", "tool_input": {"file_path": ".cursor/hooks.json"}}
    assert send("edit", **call)["permission"] == "deny" and send("edit", "claude", **call) == {}
    project.write({"app.py": "changed\n"})
    assert send("stop", status="aborted") == {}
    assert "harness test" in send("stop", status="completed")["followup_message"]


@pytest.mark.parametrize(
    ("tool", "arguments", "denied"),
    [
        ("editFiles", {"files": ["app.py", ".mcp.json"]}, True),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": ".mcp.json"}]}, True),
        ("apply_patch", {"input": "*** Update File: .mcp.json\n"}, True),
        ("read_file", {"filePath": ".mcp.json"}, False),
    ],
)
def test_vs_code_as_its_documentation_has_it(root, tool, arguments, denied):
    gated(root)
    said = Conversation(root).send("edit", "copilot", tool_name=tool, tool_input=arguments)
    assert (said.get("hookSpecificOutput", {}).get("permissionDecision") == "deny") == denied


@pytest.mark.parametrize(("client", "event"), [("copilot", "edit"), ("gemini", "prompt")])
def test_the_brief_comes_once_more_after_a_compaction(root, client, event):
    gated(root)
    agent = Conversation(root)
    assert agent.send(event, client) == agent.send("compact", client) == {}
    said = agent.send(event, client)
    assert "harness status" in said["hookSpecificOutput"]["additionalContext"]
    assert "permissionDecision" not in json.dumps(said) and agent.send(event, client) == {}


def commands_in(node):
    if isinstance(node, dict):
        return [node["command"]] if "command" in node else commands_in(list(node.values()))
    return [c for child in node for c in commands_in(child)] if isinstance(node, list) else []


def test_hooks_go_beside_the_users_own_and_out_again(root):
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "./mine"}]}]}}
    write(
        root, {".claude/settings.json": own, "harness.config.json": {"scaffold": {"hooks": True}}}
    )
    before = snapshot(root)[".claude/settings.json"]
    harness(root, "setup", "--clients", "all")
    plain = {name: read_json(root / name) for name in HOOK_FILES}
    harness(root, "config", "set", "gates.hooks", "true")
    harness(root, "repair")
    harness(root, "verify")
    commands = [c for name in HOOK_FILES for c in commands_in(read_json(root / name)["hooks"])]
    commands.remove("./mine")
    assert len(commands) == 22 and all("--event" in command for command in commands)
    # Cursor's end in the event that it appends, and it carries on after a hook that fails.
    must_end_well = [command for command in commands if "--client cursor" not in command]
    for command in must_end_well if os.name == "posix" else ():  # Here harness is not on PATH.
        missing = subprocess.run(["/bin/sh", "-c", command], env={"PATH": ""}, capture_output=True)
        assert (missing.returncode, missing.stdout) == (0, b"")
    harness(root, "config", "set", "gates.hooks", "false")
    harness(root, "repair")
    assert {name: read_json(root / name) for name in HOOK_FILES} == plain
    harness(root, "setup", "--team")
    harness(root, "uninstall")
    assert not [name for name, data in snapshot(root).items() if b"--event" in data]
    assert snapshot(root)[".claude/settings.json"] == before


def test_a_hook_that_was_taken_out_or_narrowed_fails_verify(root):
    harness(root, "setup", "--team", "--clients", "claude")
    settings = read_json(root / ".claude/settings.json")
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Nothing"
    write(root, {".claude/settings.json": settings})
    assert ".claude/settings.json" in harness(root, "verify", code=1).stdout
    harness(root, "repair")
    assert "Nothing" not in (root / ".claude/settings.json").read_text()


@pytest.mark.parametrize(
    "stdin",
    ["", "not json", "[]", "[" * 100_000, '{"cwd": 3, "tool_name": [], "tool_input": 1}', "50 MB"],
    ids=lambda text: text[:8],
)
def test_input_that_is_no_event_lets_the_edit_through(root, stdin):
    gated(root)
    if stdin == "50 MB":
        arguments = {"file_path": ".mcp.json", "content": "x" * 50_000_000}
        stdin = json.dumps({"tool_name": "Write", "tool_input": arguments})
    result = harness(root, "hook", "--client", "claude", "--event", "edit", stdin=stdin)
    assert result.stdout + result.stderr == ""


@pytest.mark.parametrize("path", ["app.py", ".mcp.json"])
def test_the_hook_before_an_edit_loads_nothing_slow(root, path):
    gated(root)
    Conversation(root).denial(path)
    result = subprocess.run(
        [
            sys.executable,
            "-X",
            "importtime",
            HARNESS,
            "hook",
            "--client",
            "claude",
            "--event",
            "edit",
        ],
        input=json.dumps({"tool_name": "Write", "tool_input": {"file_path": path}}),
        cwd=root,
        env=environment(),
        capture_output=True,
        encoding="utf-8",
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert ("deny" in result.stdout) == (path == ".mcp.json") and "cli.hooks.edit" in loaded
    assert not loaded & {"typing", "pathlib", "subprocess", "pydantic", "typer"}


def notes(root):
    found = harness_json(root, "doctor", code=None)["diagnostics"]
    return {each["code"]: each for each in found if each["code"].startswith("hooks.")}


def test_doctor_says_whose_hooks_have_fired_and_what_is_in_the_way(root, home):
    gated(root, clients=["claude", "codex", "gemini"])
    harness(root, "setup")
    write(home, {".gemini/settings.json": {"hooksConfig": {"enabled": False}}})
    write(root, {".harness/cache/hooks/fired-codex-start": '["/another/clone", 1]\n'})
    Conversation(root).begin().denial("app.py")
    found = notes(root)
    assert "(start, edit;" in found["hooks.claude.fired"]["message"]
    assert "trust SessionStart" in found["hooks.codex.not_fired"]["fix_hint"]
    assert "hooksConfig.enabled" in found["hooks.gemini.not_fired"]["fix_hint"]
    write(root, {".claude/settings.local.json": {"disableAllHooks": True}})
    assert "disableAllHooks" in notes(root)["hooks.claude.fired"]["fix_hint"]
    harness(root, "verify", "--strict")


def test_a_crash_blocks_nothing_and_doctor_shows_it(root, monkeypatch):
    gated(root)
    monkeypatch.setattr(edit, "why_protected", lambda *_: 1 / 0)
    assert replay(root, "claude-PreToolUse-Write.json", "edit")[1] == {}
    assert "ZeroDivisionError" in notes(root)["hooks.claude.failed"]["detail"]


def test_metrics_count_denials_and_send_backs(root):
    project, agent = gated(root), Conversation(root).begin()
    agent.denial(".mcp.json"), agent.patch_denial("Add File: .mcp.json"), agent.denial("app.py")
    project.write({"app.py": "changed\n"})
    agent.send_back()
    counted = harness_json(root, "metrics")
    assert counted["hook_denials_by_client"] == {"claude": 1, "codex": 1}
    assert counted["hook_send_backs_by_reason"] == {"receipt": 1}
    assert "Edits denied: 2 (claude 1, codex 1)" in harness(root, "metrics").stdout
    assert harness_json(root, "metrics", "--reset")["hook_denials"] == 0


def test_the_brief_alone_is_the_start_event_and_gates_nothing(root):
    config = {"scaffold": {"hooks": True}, "gates": {"hooks": False}}
    write(root, {"harness.config.json": config})
    harness(root, "setup", "--clients", "all")
    commands = [c for name in HOOK_FILES for c in commands_in(read_json(root / name)["hooks"])]
    assert len(commands) == len(HOOK_FILES) and all("--event start" in each for each in commands)
    assert [path.name for path in (root / ".opencode/plugins").glob("*.js")] == ["harness.js"]
    agent = Conversation(root)
    assert "harness status: " in str(agent.send("start"))
    assert agent.denial("harness.config.json") is None
    write(root, {"harness.config.json": {"gates": {"hooks": False}}})
    assert agent.send("start") == {}
