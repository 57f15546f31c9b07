"""The team's content reaches the model behind each real client, once, and `context` says so."""

import hashlib

import pytest

from tests.real_clients.rig import drive, needs_clients
from tests.real_clients.scripted_model import offered_tools, text_of
from tests.reconciler.content.team import add_source, configure
from tests.support import harness, harness_json, write

pytestmark = needs_clients

CLIENTS = ["claude", "codex", "copilot", "gemini", "opencode"]
each_client = pytest.mark.parametrize("client", CLIENTS)

USE_SKILL = {
    "claude": ("tool", "Skill", {"skill": "charts"}),
    "codex": ("read", ".agents/skills/charts/SKILL.md"),
    "copilot": ("tool", "skill", {"skill": "charts"}),
    "gemini": ("tool", "activate_skill", {"name": "charts"}),
    "opencode": ("read", ".agents/skills/charts/SKILL.md"),  # Its skill tool downloads ripgrep.
}
_TASK = {"description": "Audit", "prompt": "Go."}
CALL_SUBAGENT = {
    "claude": ("tool", "Agent", {**_TASK, "subagent_type": "audit", "run_in_background": False}),
    "codex": ("tool", "spawn_agent", {"agent_type": "audit", "message": "Go."}, "multi_agent_v1"),
    "copilot": ("tool", "task", {**_TASK, "agent_type": "audit", "name": "a", "mode": "sync"}),
    "gemini": ("tool", "invoke_agent", {"agent_name": "audit", "prompt": "Go."}),
    "opencode": ("tool", "task", {**_TASK, "subagent_type": "audit"}),
}
WRITING_TOOLS = {
    *("Bash", "Edit", "Write", "bash", "create", "edit", "write", "apply_patch"),
    *("write_file", "replace", "run_shell_command"),
}


@pytest.fixture
def team(root):
    """Set up for all clients, so that each one meets the others' copies."""
    configure(root)
    add_source(root)
    write(root, {"src/app/main.py": "print()\n"})
    harness(root, "setup")
    return root


@each_client
def test_a_rule_a_rule_by_path_and_a_skill_arrive(team, client):
    run = drive(client, team, [("read", "src/app/main.py"), USE_SKILL[client]])
    first, last = run.first_turn, text_of(run.turns[-1])
    assert (first.count("ALWAYS_TEXT"), last.count("ALWAYS_TEXT")) == (1, 1)
    assert "PATH_TEXT" not in first and "SKILL_TEXT" not in first
    if client in ("claude", "copilot"):
        assert last.count("PATH_TEXT") == 1
    else:
        assert first.count("- `src/**/*.py`: `.agents/rules/python.md`") == 1
    assert first.count("charts/SKILL.md" if client == "codex" else "SKILL_ABOUT") == 1
    assert "SKILL_TEXT" in last


@pytest.mark.parametrize("client", [*CLIENTS, "opencode2"])
def test_a_locked_skill_is_left_to_a_person(team, client):
    header = "name: deploy\ndescription: LOCKED_ABOUT\ndisable-model-invocation: true"
    write(team, {".agents/skills/deploy/SKILL.md": f"---\n{header}\n---\nLOCKED_TEXT\n"})
    harness(team, "repair")
    sent = drive(client, team).first_turn
    free, locked = ("- charts:", "- deploy:") if client == "codex" else ("SKILL_ABOUT", "LOCKED_")
    assert free in sent and locked not in sent
    starts = {
        "codex": ({"prompt": "$deploy"}, "LOCKED_TEXT"),
        "gemini": ({"prompt": "/deploy"}, "deploy/SKILL.md"),
        "opencode": ({"command": ["opencode", "run", "--command", "deploy"]}, "deploy/SKILL.md"),
    }
    if client in starts:
        options, expected = starts[client]
        assert expected in drive(client, team, **options).first_turn


def test_copilot_loads_a_skill_with_a_long_description_only_from_our_copy(root):
    skill = f"---\nname: long\ndescription: LONG_ABOUT {'word ' * 220}\n---\nText\n"
    write(root, {".agents/skills/long/SKILL.md": skill})
    for has_copies in (False, True):
        configure(root, ["copilot"], content=has_copies)
        harness(root, "setup")
        assert drive("copilot", root).first_turn.count("LONG_ABOUT") == has_copies


def test_claude_gets_the_rules_and_our_block_once_after_an_import(root):
    write(root, {"CLAUDE.md": "TEAM_TEXT\n"})
    harness(root, "import")
    sent = drive("claude", root).first_turn
    assert (sent.count("TEAM_TEXT"), sent.count("## Working with harness")) == (1, 1)


def test_claude_still_loads_a_teams_agents_file_beside_the_rules(root):
    configure(root, ["claude"])
    add_source(root)
    write(root, {"AGENTS.md": "SHARED_TEXT\n"})
    harness(root, "setup")
    sent = drive("claude", root).first_turn
    assert (sent.count("SHARED_TEXT"), sent.count("ALWAYS_TEXT")) == (1, 1)


def test_copilot_alone_gets_the_rules_from_its_own_files(root):
    configure(root, ["copilot"])
    add_source(root)
    write(root, {"src/app/main.py": "print()\n"})
    harness(root, "setup")
    run = drive("copilot", root, [("read", "src/app/main.py"), CALL_SUBAGENT["copilot"]])
    assert run.first_turn.count("ALWAYS_TEXT") == 1 and "PATH_TEXT" not in run.first_turn
    assert "PATH_TEXT" in run.sent
    tools = offered_tools(next(turn for turn in run.turns if "AGENT_TEXT" in text_of(turn)))
    assert "view" in tools and not WRITING_TOOLS & {*tools}


@each_client
def test_a_command_arrives_with_its_arguments(team, client):
    write(team, {".agents/commands/ship.md": "COMMAND_TEXT <$ARGUMENTS> first=$1 '''\n"})
    harness(team, "repair")
    options, expected = {
        "claude": ({"prompt": "/ship red blue"}, "<red blue> first=red '''"),
        "gemini": ({"prompt": "/ship red blue"}, "<red blue> first=$1 '''"),
        "opencode": (
            {"command": ["opencode", "run", "--command", "ship", "red", "blue"]},
            "<red blue> first=red",
        ),
        "codex": ({"prompt": "$ship red blue"}, "<(what the user wrote"),
        "copilot": ({"steps": [("tool", "skill", {"skill": "ship"})]}, "<(what the user wrote"),
    }[client]
    assert f"COMMAND_TEXT {expected}" in drive(client, team, **options).sent


@each_client
@pytest.mark.parametrize("readonly", [True, False])
def test_a_subagent_arrives_and_readonly_takes_its_means_to_write(team, home, client, readonly):
    header = f"description: Audits.\nreadonly: {readonly}"
    write(team, {".agents/agents/audit.md": f"---\n{header}\n---\nAGENT_TEXT\n"})
    harness(team, "repair")
    # Gemini uses a repo's subagent only once the user has acknowledged that very file.
    digest = hashlib.sha256((team / ".gemini/agents/audit.md").read_bytes()).hexdigest()
    write(home, {".gemini/acknowledgments/agents.json": {str(team): {"audit": digest}}})
    steps, options = [CALL_SUBAGENT[client]], {}
    if client == "codex":  # Its subagents run in the background.
        steps += [("shell", "sleep 2")] * 2
        options = {"flags": ("--sandbox", "workspace-write")}
    run = drive(client, team, steps, home=home, **options)
    assert "AGENT_TEXT" not in run.first_turn
    turn = next(turn for turn in run.turns if "AGENT_TEXT" in text_of(turn))
    if client == "codex":
        # Once this fails, Codex enforces the limit, and harness need not stand in for it.
        assert "`sandbox_mode` is `workspace-write`" in text_of(turn)
        assert ("You are read-only" in text_of(turn)) == readonly
        assert ("exec_command" in offered_tools(turn)) != readonly
    else:
        writing = [
            name for name in offered_tools(turn) if name in WRITING_TOOLS or "write_file" in name
        ]
        assert bool(writing) != readonly, writing


def test_the_hook_refuses_the_patch_of_a_readonly_subagent_in_codex(team):
    harness(team, "config", "set", "gates.hooks", "true")
    harness(team, "repair")
    # The subagent and its parent take turns at these steps.
    steps = [("write", f"{number}.txt", "text") for number in range(12)]
    run = drive("codex", team, [CALL_SUBAGENT["codex"], *steps])
    refused = [turn for turn in run.turns if "read-only subagent" in text_of(turn)]
    assert refused and all("AGENT_TEXT" in text_of(turn) for turn in refused)
    assert 0 < len(list(team.glob("*.txt"))) < len(steps)


@each_client
def test_context_agrees_with_what_the_model_was_sent(team, client):
    """Each file holds a word of its own, which must arrive as often as `context` says."""
    words = {
        "AGENTS.md": "word_in_agents",
        "CLAUDE.md": "word_in_claude",
        "GEMINI.md": "word_in_gemini",
        "CODEX.md": "word_in_codex",
        ".github/copilot-instructions.md": "word_in_copilot",
        ".github/instructions/own.instructions.md": "word_in_github_rule",
        ".claude/rules/own.md": "word_in_claude_rule",
        ".cursor/rules/own.mdc": "word_in_cursor_rule",
    }
    for path, word in words.items():
        present = (team / path).read_text("utf-8") if (team / path).exists() else ""
        write(team, {path: f"{present}\nThe team says <{word}>.\n"})
    loaded = harness_json(team, "context", "--client", client)["clients"][client]["entries"]
    sent = drive(client, team).first_turn
    arriving = [entry["path"] for entry in loaded if entry["state"] in ("loaded", "twice")]
    assert {path: sent.count(f"<{word}>") for path, word in words.items()} == {
        path: arriving.count(path) for path in words
    }
    listed = {e.get("name") for e in loaded if e["state"] == "listed" and "note" not in e}
    marks = {"charts": "SKILL_ABOUT", "ship": "COMMAND_ABOUT", "audit": "AGENT_ABOUT"}
    if client == "codex":
        marks = {name: f"- {name}:" for name in marks}
    assert {name for name, mark in marks.items() if mark in sent} == listed & {*marks}


def test_context_says_where_codex_cuts(team):
    lines = [f"line-{number:05}" for number in range(4000)]
    write(team, {"AGENTS.md": "\n".join(lines)})
    first = harness_json(team, "context")["clients"]["codex"]["entries"][0]
    sent = drive("codex", team).first_turn
    sent_bytes = sum(len(line) + 1 for line in lines if line in sent)
    assert first["state"] == "cut" and abs(first["tokens"] - sent_bytes / 4) < 10
