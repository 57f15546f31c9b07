"""Whether clients are bound, have started the server, and can."""

import os

import pytest

from tests.mcp_server.client import connect
from tests.reconciler.scenes import cli, data, edit, parsed
from tests.support import harness, harness_json, snapshot, write


def readiness(root):
    return {
        key: entry["state"]
        for key, entry in data(root, "doctor", code=None)["client_readiness"].items()
    }


def test_a_client_is_verified_only_by_a_real_start_with_its_present_binding(root):
    cli(root, "setup")
    report = data(root, "doctor")
    assert report["binding_status"]["state"] == "repo_scoped"
    assert "trust" in report["client_readiness"]["codex"]["next_step"]
    assert readiness(root)["codex"] == "configured_needs_activation"
    assert readiness(root)["gemini"] == "missing"

    with connect(root, name="codex-mcp-client") as client:
        client.tools()
    assert readiness(root)["codex"] == "verified"
    assert readiness(root)["claude_code"] == "configured_needs_activation"

    edit(
        root / ".codex/config.toml",
        'command = "harness"',
        'command = "harness"\ntool_timeout_sec = 9',
    )
    assert readiness(root)["codex"] == "stale_reverification_required"
    write(root, {".codex/config.toml": "oops"})
    assert readiness(root)["codex"] == "invalid_manual_fix_required"


@pytest.mark.parametrize(
    ("entry", "state", "overall"),
    [
        ({"harness": {"command": "h", "args": ["mcp"]}}, "assumed", "global_assumed"),
        ({"harness": {"command": "h", "args": ["--repo-path", "ROOT"]}}, "ok", "global_fallback"),
        (
            {"harness": {"command": "h", "args": ["--repo-path", "/other"]}},
            "ambiguous",
            "ambiguous",
        ),
        ({"arufheim-harness": {"command": "npx"}}, "legacy", "missing"),
        ({}, "absent", "missing"),
        ([], "invalid", "ambiguous"),
    ],
)
def test_user_level_binding_states_never_fail_the_gate(root, home, entry, state, overall):
    write(root, {"harness.config.json": {"scaffold": {"localClients": []}}})
    cli(root, "setup")
    write(home, {".claude.json": {"mcpServers": entry}})
    if state == "ok":
        edit(home / ".claude.json", "ROOT", root.as_posix())
    status = data(root, "verify")["binding_status"]
    assert (status["global"]["claude_code"]["state"], status["state"]) == (state, overall)
    cli(root, "init", "--claude")
    assert data(root, "verify")["binding_status"]["global"]["claude_code"]["state"] == "shadowed"


@pytest.mark.skipif(os.name == "nt", reason="editors find harness.cmd themselves")
def test_probe_starts_every_binding_and_leaves_nothing(root):
    cli(root, "setup")
    before = snapshot(root)
    diagnostics = harness_json(root, "doctor", "--probe")["diagnostics"]
    probed = {d["code"] for d in diagnostics if d["code"].startswith("probe.") and d["ok"]}
    assert probed == {
        f"probe.{k}" for k in ("claude_code", "codex", "copilot_cli", "vscode", "opencode")
    }
    assert snapshot(root) == before


def test_probe_needs_no_tool(root):
    write(root, {"harness.config.json": {"toolsets": ["memory"]}})
    cli(root, "setup", "--clients", "claude")
    diagnostics = harness_json(root, "doctor", "--probe")["diagnostics"]
    assert [d["ok"] for d in diagnostics if d["code"] == "probe.claude_code"] == [True]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"env": {"HARNESS_REPO_PATH": ".."}}, "not this repo"),
        ({"command": "no-such-program"}, "cannot be started"),
        ({"args": ["version"]}, "did not answer"),
    ],
)
def test_probe_fails_for_a_binding_that_does_not_serve_this_repo(root, change, fault):
    cli(root, "setup", "--clients", "claude")
    config = parsed(root / ".mcp.json")
    config["mcpServers"]["harness"] |= change
    write(root, {".mcp.json": config})
    assert fault in harness(root, "doctor", "--probe", code=1).stdout
