"""The command-line clients, really run against what `harness setup` writes.

Opt-in, on Linux with `unshare` and `ip`. No login, model or network is used:

    tests/real_clients/install-clients DIR
    HARNESS_CLIENTS_DIR=DIR pytest tests/real_clients
"""

import re

import pytest

from desired_state.prose import ROLES
from tests.real_clients.clients import CLIENTS
from tests.real_clients.rig import connects, drive, needs_clients, prepare_home
from tests.support import SCRIPTS, commit_all, harness, harness_json, write

pytestmark = needs_clients

TEAM_RULE = "Run the linter before lunch."
FEATURE = "zebra_stripes"
TEAM_FILES = {
    "AGENTS.md": f"# Team\n{TEAM_RULE}",
    "CLAUDE.md": f"# Team\r\n{TEAM_RULE}\r\n",
    "GEMINI.md": f"{TEAM_RULE}\n",
    ".mcp.json": '{\n\t"mcpServers": {}\n}\n',
    ".claude/settings.json": '{"permissions": {"allow": ["Bash(make lint)"]}}',
    ".codex/config.toml": "# Team settings\n[mcp_servers.db] # off for now\n"
    'command = "db"\nenabled = false',
    ".gemini/settings.json": '{\n  // Team settings\n  "ui": { "hideTips": true } // quiet\n}\n',
    "opencode.jsonc": '{\n  // Team settings\n  "share": "disabled",\n}\n',
    "src/app.py": "",
}

# Gemini reads a repo's settings only when it starts at the root.
PLACES = [
    (name, place)
    for name in CLIENTS
    for place in (".", "src")
    if (name, place) != ("gemini", "src")
]
SKILL_LISTED = r"Continue this repo.{1,6}s work through harness|/harness/SKILL\.md"


def set_up(root, layout):
    """Sets up a repo that has files of its own."""
    write(root, TEAM_FILES)
    commit_all(root)
    harness(root, "setup", "--clients", "all", "--layout", layout)
    harness(root, "config", "set", "scaffold.hooks", "true")
    harness(root, "repair")
    harness(root, "feature", "add", FEATURE)


@pytest.mark.parametrize("layout", ["thin", "full"])
@pytest.mark.parametrize(("name", "place"), PLACES)
def test_the_client_connects(root, name, place, layout):
    set_up(root, layout)
    assert connects(name, root, cwd=place)
    harness(root, "verify")


@pytest.mark.parametrize(("name", "place"), PLACES)
def test_the_model_can_call_harness_status_on_its_first_turn_unasked(root, name, place):
    set_up(root, "thin")
    if (name, place) == ("claude", "src"):
        # There it skips the root's settings.json and asks. A person's "always" is stored here.
        allowed = {"permissions": {"allow": ["mcp__harness__harness_status"]}}
        write(root, {".claude/settings.local.json": allowed})
    step = ("mcp", "harness_status", {"mode": "brief_minimal"})
    [result] = drive(name, root, [step], cwd=place, flags=()).results
    assert "startup_brief" in result and FEATURE in result
    states = harness_json(root, "status")["client_verification"]
    assert [key for key in states if states[key]["state"] == "verified"] == [CLIENTS[name].key]


@pytest.mark.parametrize("name", CLIENTS)
def test_instructions_brief_roles_and_skill_reach_the_model(root, name):
    set_up(root, "full")
    # Codex lists the roles at once only for a model that does not search for its tools.
    sent = drive(name, root, model="mock" if name == "codex" else None).first_turn
    assert TEAM_RULE in sent and "Working with harness" in sent
    assert len(re.findall(f'harness status: [^"]*?{FEATURE}', sent)) == 1
    assert [role for role in ROLES if role not in sent] == []
    assert re.search(SKILL_LISTED, sent)


@pytest.mark.parametrize("name", CLIENTS)
def test_a_user_level_binding_connects_without_harness_on_the_path(root, home, name):
    prepare_home(name, root, home)
    harness(home, "setup", "--global")
    assert connects(name, root, home=home, path=())


@pytest.mark.parametrize(
    ("name", "variable", "folder"),
    [("copilot", "COPILOT_HOME", ".copilot"), ("gemini", "GEMINI_CLI_HOME", ".")],
)
def test_it_connects_where_a_variable_moves_the_clients_home(
    root, tmp_path, name, variable, folder
):
    prepare_home(name, root, tmp_path / "moved")
    moved = {variable: str((tmp_path / "moved" / folder).resolve())}
    assert not connects(name, root, env=moved)
    harness(tmp_path, "setup", "--global", "--clients", name, env=moved)
    assert connects(name, root, env=moved)


DENIALS = {
    "claude": {".claude/settings.json": {"permissions": {"deny": ["mcp__harness__read_file"]}}},
    "gemini": {".gemini/settings.json": {"tools": {"exclude": ["mcp_harness_read_file"]}}},
    "opencode": {
        "opencode.json": {"permission": {"harness_read_*": "deny", "harness_write_*": "deny"}}
    },
    "opencode2": {"opencode.json": {"permission": {"harness_read_*": "deny"}}},
}


@pytest.mark.parametrize("name", DENIALS)
def test_a_tool_that_the_team_denies_stays_denied(root, name):
    write(root, {"notes.txt": "quartz\n", **DENIALS[name]})
    harness(root, "setup", "--clients", CLIENTS[name].name)
    steps = [("mcp", "list_files", {}), ("mcp", "read_file", {"path": "notes.txt"})]
    run = drive(name, root, steps, flags=())
    assert "notes.txt" in run.results[0] and "quartz" not in run.sent


def test_a_tool_that_the_user_denies_in_opencode_gives_nothing(root, tmp_path):
    own = {"permission": {"harness_read_*": "deny", "harness_write_*": "deny"}}
    write(tmp_path / "user", {".config/opencode/opencode.jsonc": own})
    write(root, {"notes.txt": "quartz\n"})
    harness(root, "setup", "--clients", "opencode")
    steps = [("mcp", "list_files", {}), ("mcp", "read_file", {"path": "notes.txt"})]
    steps.append(("mcp", "write_file", {"path": "new.txt", "content": "x"}))  # We say `ask`.
    run = drive("opencode", root, steps, home=tmp_path / "user")
    assert "notes.txt" in run.results[0] and "quartz" not in run.sent
    assert "denied by this client's rule" in run.results[2]


def test_codex_earns_a_receipt_in_its_shell_for_tests_that_need_a_variable(root, home):
    write(home, {".profile": f'PATH="{SCRIPTS}:$PATH"\n'})  # Its shell is a login shell.
    script = "import os, sys\nsys.exit('DATABASE_URL' not in os.environ)\n"
    config = {"testing": {"fastCommand": "python check.py"}}
    write(root, {"check.py": script, "harness.config.json": config})
    harness(root, "setup")
    harness(root, "feature", "add", FEATURE)
    start = ("mcp", "harness_update", {"id": 1, "status": "in_progress"})
    close = ("mcp", "harness_update", {"id": 1, "status": "done"})
    for step, is_done in (
        (("mcp", "run_command", {"command": "python check.py"}), False),
        (("shell", "harness test"), True),
    ):
        run = drive(
            "codex", root, [start, step, close], home=home, env={"DATABASE_URL": "sqlite://"}
        )
        assert harness_json(root, "doctor", code=None)["archived_count"] == is_done, run.results
