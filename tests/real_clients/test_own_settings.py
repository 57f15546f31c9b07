"""What a person has set for their own client still holds in a repo that harness set up."""

import shlex

import pytest

from desired_state.clients.registry import client_named
from tests.real_clients.rig import drive, needs_clients, prepare_home
from tests.support import harness, read_json, write
from workspace.headless import Task

pytestmark = needs_clients

FILES = {"kept.txt": "word: zanzibar\n", "open.txt": "word: timbuktu\n"}
OPENCODE = ".config/opencode/opencode.json"
OPENCODE_RULES = {"bash": {"cat kept*": "deny"}, "read": {"*kept.txt": "ask"}}
GEMINI_POLICY = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = "cat kept.txt"
decision = "deny"
priority = 1
"""
CODEX_PROFILE = """
[permissions.mine]
extends = ":workspace"
filesystem = { ":workspace_roots" = { "kept.txt" = "deny" } }
"""


def with_own(client, root, home, path, settings):
    """Add to a settings file: keys of a JSON file, or the first and last text of another."""
    prepare_home(client, root, home)
    if isinstance(settings, dict):
        write(home, {path: read_json(home / path) | settings})
    else:
        write(home, {path: ((home / path).read_text() if settings[1] else "").join(settings)})


@pytest.mark.parametrize("own", [{}, {"harness_read_file": "ask"}, {"read": "ask"}, "ask"])
def test_opencode_still_asks_before_a_read(root, home, own):
    write(root, FILES)
    harness(root, "setup", "--clients", "opencode")
    with_own("opencode", root, home, OPENCODE, {"permission": own})
    steps = [("mcp", "read_file", {"path": "kept.txt"})]
    assert ("zanzibar" in drive("opencode", root, steps, flags=(), home=home).sent) == (not own)


@pytest.mark.parametrize(("clients", "trust_hooks"), [("codex", False), ("claude,codex", True)])
def test_codex_gets_the_teams_rules_and_the_persons_own(root, home, clients, trust_hooks):
    write(root, {".agents/rules/team.md": "Say zanzibar.\n"})
    harness(root, "setup", "--team", "--clients", clients)
    own = ('developer_instructions = "Say timbuktu."\n', "\n")
    with_own("codex", root, home, ".codex/config.toml", own)
    sent = drive("codex", root, home=home, trust_hooks=trust_hooks).first_turn
    assert (sent.count("zanzibar"), sent.count("timbuktu")) == (1, 1)


@pytest.mark.parametrize(
    ("client", "path", "own"),
    [
        ("claude", ".claude/settings.json", {"permissions": {"deny": ["Bash(cat kept.txt)"]}}),
        ("codex", ".codex/config.toml", ('default_permissions = "mine"\n', CODEX_PROFILE)),
        ("gemini", ".gemini/policies/own.toml", (GEMINI_POLICY, "")),
        ("opencode", OPENCODE, {"permission": OPENCODE_RULES}),
    ],
    ids=["claude", "codex", "gemini", "opencode"],
)
def test_a_run_allows_nothing_that_the_person_denied(root, home, tmp_path, client, path, own):
    write(root, FILES)
    harness(root, "setup", "--clients", client)
    with_own(client, root, home, path, own)
    launch = client_named(client).headless.launch(Task(root, ["cat"], tmp_path / "usage"))
    write(root, launch.files)
    command = ["sh", "-c", f"echo Go. | {shlex.join(launch.words)}"]
    steps = [*(("shell", f"cat {name}") for name in FILES), ("mcp", "harness_add", {"name": "a"})]
    steps += [("read", "kept.txt")] if client == "opencode" else []
    run = drive(client, root, steps, command=command, env=launch.env, home=home)
    assert "timbuktu" in run.sent and "zanzibar" not in run.sent
    assert '"name": "a"' in (root / ".harness/feature_list.json").read_text()
    assert "-c" not in launch.words and "deprecated" not in (run.stdout + run.stderr).lower()
