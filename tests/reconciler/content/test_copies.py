"""Each client's copy of the team's content, through the commands."""

import os
import tomllib

import pytest

from tests.reconciler.content.team import PNG, SOURCE, add_source, configure
from tests.reconciler.scenes import actions, alerts, cli, data, edit, parsed, pending, peoples_files
from tests.support import snapshot, write
from workspace import front_matter


def set_up(root, contents=None, *arguments, **scaffold):
    """Returns the warnings about content."""
    configure(root, *arguments, **scaffold)
    write(root, contents) if contents else add_source(root)
    warnings = data(root, "setup")["warnings"]
    return [warning for warning in warnings if warning.startswith((".agents", ".harness/pre"))]


def holders(root, word):
    found = {name for name, content in snapshot(root).items() if word.encode() in content}
    return {name for name in found if name not in SOURCE}


def keys(path):
    return front_matter.parse(path.read_text("utf-8")).keys


def test_all_clients_get_the_fewest_copies(root):
    assert set_up(root) == []
    assert holders(root, "ALWAYS_TEXT") == {
        ".claude/rules/style.md",
        ".codex/config.toml",
        ".cursor/rules/style.mdc",
    }
    assert holders(root, "PATH_TEXT") == {".claude/rules/python.md", ".cursor/rules/python.mdc"}
    assert holders(root, "- `src/**/*.py`: `.agents/rules/python.md`") == {
        ".codex/config.toml",
        ".gemini/rules.md",
        ".opencode/rules.md",
    }
    assert holders(root, "SKILL_TEXT") == {".claude/skills/charts/SKILL.md"}
    assert len(holders(root, "COMMAND_TEXT")) == 6
    assert ".github/agents/audit.agent.md" not in holders(root, "AGENT_TEXT")
    assert pending(root) == []
    cli(root, "verify")


def test_without_claude_copilot_gets_files_of_its_own(root):
    set_up(root, None, ["copilot"])
    assert keys(root / ".github/instructions/style.instructions.md") == {"applyTo": "**"}
    assert keys(root / ".github/instructions/python.instructions.md")["applyTo"] == "src/**/*.py"
    assert keys(root / ".github/agents/audit.agent.md")["tools"] == ["read", "search"]
    assert not (root / ".claude").exists()


def test_cursor_gets_its_globs_as_it_writes_them(root):
    set_up(root, {".agents/rules/ts.md": "---\npaths: ['*.{ts,tsx}']\n---\nText\n"}, ["cursor"])
    assert (
        "\nglobs: *.ts,*.tsx\nalwaysApply: false\n" in (root / ".cursor/rules/ts.mdc").read_text()
    )


def test_nothing_is_read_or_copied_while_the_key_is_off(root):
    set_up(root, {**SOURCE, ".agents/rules/bad.md": "---\n"}, content=False)
    assert holders(root, "_TEXT") == set()


def test_a_command_has_each_clients_placeholders(root):
    body = "All $ARGUMENTS {{args}}, one $1, $1.50 $100 ''' \"\"\" \\n !`git log $ARGUMENTS`\n"
    warnings = set_up(root, {".agents/commands/go.md": body})
    tail = ", $1.50 $100 ''' \"\"\" \\n "
    for folder, first in ((".claude", "$0"), (".opencode", "$1")):
        expected = f"All $ARGUMENTS $ARGUMENTS, one {first}{tail}!`git log $ARGUMENTS`\n"
        assert (root / folder / "commands/go.md").read_text().endswith(f"\n\n{expected}")
    prompt = parsed(root / ".gemini/commands/go.toml")["prompt"]
    assert prompt == "All {{args}} {{args}}, one $1" + tail + "!{git log {{args}}}\n"
    skill = front_matter.parse((root / ".codex/skills/go/SKILL.md").read_text())
    assert skill.keys["name"] == "go" and "$ARGUMENTS" not in skill.body
    numbered, shell = sorted(warnings, key=lambda warning: "`$1`" not in warning)
    assert "codex, copilot, gemini, cursor" in numbered and "codex, copilot, cursor" in shell


def test_text_that_only_gemini_would_run_gives_a_warning(root):
    (warning,) = set_up(root, {".agents/commands/go.md": "In Pug, write !{html}.\n"})
    assert "gemini" in warning and "`!{`" in warning


def test_readonly_is_a_limit_in_every_client(root):
    set_up(root)
    assert keys(root / ".claude/agents/audit.md")["tools"] == "Read, Grep, Glob"
    assert parsed(root / ".codex/agents/audit.toml")["sandbox_mode"] == "read-only"
    assert parsed(root / ".codex/agents/audit.toml")["features"] == {"shell_tool": False}
    assert "write_file" not in keys(root / ".gemini/agents/audit.md")["tools"]
    assert keys(root / ".opencode/agents/audit.md")["permission"]["bash"] == "deny"
    assert keys(root / ".cursor/agents/audit.md")["readonly"] is True


def test_a_readonly_subagent_of_codexs_own_keeps_its_shell_and_says_so(root):
    agent = {".agents/agents/a.md": "---\nreadonly: true\nclients: [codex]\n---\nText\n"}
    (warning,) = set_up(root, agent, ["codex"])
    assert "shell can do all" in warning and "features" not in parsed(root / ".codex/agents/a.toml")


def test_a_clients_keys_go_to_it_alone_and_a_limit_is_never_dropped_in_silence(root):
    agent = "---\nclaude: {tools: Read, model: opus}\ncodex: {model: m, a: {b: 1}}\n---\nText\n"
    note, warning = set_up(root, {".agents/agents/a.md": agent}, ["claude", "codex", "copilot"])
    assert "only claude, codex gets it" in note and "in codex" in warning and "`tools`" in warning
    assert keys(root / ".claude/agents/a.md")["model"] == "opus"
    assert not (root / ".github/agents").exists()
    codex = parsed(root / ".codex/agents/a.toml")
    assert (codex["model"], codex["a"], codex["developer_instructions"]) == (
        "m",
        {"b": 1},
        "Text\n",
    )


def test_an_item_goes_only_where_its_limit_does(root):
    skill = {
        ".agents/skills/s/SKILL.md": "---\nname: s\ndescription: d\n---\nText\n",
        ".agents/skills/s/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
    }
    items = {
        ".agents/commands/a.md": "---\nclaude: {disable-model-invocation: true}\n---\nLOCKED\n",
        ".agents/commands/b.md": "---\nclaude: {disable-model-invocation: false}\n---\nFREE\n",
        ".agents/agents/c.md": "---\ntools: Read\n---\nSTRAY\n",
    }
    set_up(root, skill | items)
    assert holders(root, "LOCKED") - items.keys() == {".claude/commands/a.md"}
    assert len(holders(root, "FREE") - items.keys()) == 6
    assert holders(root, "STRAY") == {".agents/agents/c.md"}
    assert keys(root / ".claude/skills/s/SKILL.md")["disable-model-invocation"] is True


def test_copilot_gets_a_description_that_it_takes(root):
    def described(name, length):
        return f"---\nname: {name}\ndescription: {'x' * length}\n---\nText\n"

    skills = {f".agents/skills/{n}/SKILL.md": described(n, 1024 + len(n) - 1) for n in ("a", "bb")}
    set_up(root, skills | {".agents/commands/c.md": described("c", 2000)}, ["claude", "copilot"])
    copies = root.glob(".github/skills/*/SKILL.md")
    assert {p.parent.name: len(keys(p)["description"]) for p in copies} == {"bb": 1024, "c": 1024}
    assert len(keys(root / ".claude/skills/bb/SKILL.md")["description"]) == 1025


def test_a_link_leads_to_the_same_file_from_each_copy(root):
    link = "[s]({}docs/style.md)\n"
    skill = "---\nname: s\ndescription: d\n---\n[r](../../rules/web/a.md) [o](../t/SKILL.md)\n"
    source = {
        ".agents/rules/web/a.md": link.format("../../../"),
        ".agents/commands/b.md": link.format("../../"),
        ".agents/skills/s/SKILL.md": skill,
    }
    set_up(root, source, ["claude", "codex"])
    assert link.format("../../") in (root / ".claude/rules/web-a.md").read_text()
    assert link.format("../../../") in (root / ".codex/skills/b/SKILL.md").read_text()
    assert holders(root, "[s](docs/style.md)") == {".codex/config.toml"}
    copied = (root / ".claude/skills/s/SKILL.md").read_text()
    assert "[r](../../../.agents/rules/web/a.md) [o](../t/SKILL.md)" in copied


def test_keys_that_undo_readonly_give_a_warning_and_keys_that_add_to_it_none(root):
    header = "readonly: true\nclaude: {tools: Bash}\nopencode: {permission: {webfetch: deny}}"
    agent = {".agents/agents/a.md": f"---\n{header}\n---\nText\n"}
    (warning,) = set_up(root, agent, ["claude", "opencode"])
    assert "claude" in warning and "`readonly`" in warning
    assert {"edit", "webfetch"} <= keys(root / ".opencode/agents/a.md")["permission"].keys()


def test_a_rule_for_some_clients_says_who_else_reads_it(root):
    rule = {".agents/rules/a.md": "---\nclients: [claude]\n---\nALWAYS_TEXT\n"}
    (warning,) = set_up(root, rule)
    assert "copilot" in warning and ".claude/rules/a.md" in warning
    assert holders(root, "ALWAYS_TEXT") == {*rule, ".claude/rules/a.md"}
    assert holders(root, ".agents/rules/a.md") == {".claude/rules/a.md"}


def test_a_skill_says_what_the_clients_that_read_it_in_place_miss(root):
    header = "name: s\ndescription: d\ndisable-model-invocation: true\n"
    header += "claude: {model: opus}\ngemini: {x: 1}"
    skill = {".agents/skills/s/SKILL.md": f"---\n{header}\n---\nText\n"}
    (own_keys,) = set_up(root, skill, ["claude", "gemini"])
    assert "gemini" in own_keys and "`x`" in own_keys
    copied = keys(root / ".claude/skills/s/SKILL.md")
    assert copied["model"] == "opus" and "gemini" not in copied


@pytest.mark.skipif(os.name == "nt", reason="Windows has no run bit")
def test_a_skills_files_keep_their_bytes_and_modes(root):
    set_up(root)
    source, copy = root / ".agents/skills/charts", root / ".claude/skills/charts"
    assert snapshot(copy) == snapshot(source) and (copy / "logo.png").read_bytes() == PNG
    assert os.access(copy / "scripts/draw.sh", os.X_OK)
    assert not os.access(copy / "logo.png", os.X_OK)
    (source / "scripts/draw.sh").chmod(0o644)
    cli(root, "repair")
    assert not os.access(copy / "scripts/draw.sh", os.X_OK)


def test_a_change_of_the_source_fails_verify_until_it_is_repaired(root):
    set_up(root)
    edit(root / ".agents/rules/style.md", "ALWAYS_TEXT", "NEW_TEXT")
    cli(root, "verify", code=1)
    cli(root, "repair")
    assert holders(root, "ALWAYS_TEXT") == set() and len(holders(root, "NEW_TEXT")) == 3
    cli(root, "verify")


@pytest.mark.parametrize(
    ("copy", "word", "source"),
    [
        (".claude/rules/style.md", "ALWAYS_TEXT", ".agents/rules/style.md"),
        (".codex/config.toml", "ALWAYS_TEXT", ".agents/rules/"),
        (".claude/skills/charts/scripts/draw.sh", "drawn", ".agents/skills/charts/scripts/draw.sh"),
    ],
)
def test_an_edited_copy_is_kept_and_the_message_names_its_source(root, copy, word, source):
    set_up(root)
    edit(root / copy, word, "MY_WORDS")
    assert f"its source is {source}" in cli(root, "repair").out
    assert holders(root, "MY_WORDS") == {copy}
    cli(root, "repair", "--reset", copy)
    assert word in (root / copy).read_text()


def test_a_teams_own_file_or_setting_in_a_copys_place_is_kept(root):
    theirs = {
        ".claude/rules/style.md": "Theirs\n",
        ".codex/config.toml": 'developer_instructions = "Theirs"\n',
    }
    set_up(root, {**SOURCE, **theirs})
    assert holders(root, "Theirs") == set(theirs)
    assert set(pending(root)) == {("preserved_override", path) for path in theirs}


def test_a_removed_source_or_a_key_turned_off_prunes_the_copies(root):
    set_up(root)
    (root / ".agents/commands/ship.md").unlink()
    assert [action for action, _ in actions(root, "repair")] == ["prune"] * 6
    assert not (root / ".codex/skills").exists()
    configure(root, content=False)
    cli(root, "repair")
    assert holders(root, "_TEXT") | holders(root, "rules.md") == set()


def test_uninstall_gives_back_the_source_and_peoples_files(root):
    add_source(root)
    theirs = {
        ".codex/config.toml": '# Ours\nmodel = "m"\n\n[tui]\nx = 1\n',
        "opencode.json": {"instructions": ["docs/a.md"]},
        "GEMINI.md": "# Notes\n",
    }
    write(root, theirs)
    before = peoples_files(root)
    set_up(root, theirs)
    assert (
        "ALWAYS_TEXT"
        in tomllib.loads((root / ".codex/config.toml").read_text())["developer_instructions"]
    )
    assert parsed(root / "opencode.json")["instructions"][:2] == [
        "docs/a.md",
        ".agents/rules/style.md",
    ]
    cli(root, "uninstall")
    assert peoples_files(root) == before


def test_a_teams_subagent_replaces_the_role_of_that_name(root):
    set_up(
        root, {".agents/agents/reviewer.md": "AGENT_TEXT\n"}, ["claude", "copilot"], layout="full"
    )
    assert "AGENT_TEXT" in (root / ".claude/agents/reviewer.md").read_text()
    assert not (root / ".github/agents/reviewer.agent.md").exists()
    assert (root / ".github/agents/leader.agent.md").exists()


@pytest.mark.parametrize(("tool", "mark"), [("rulesync", "rulesync.jsonc"), ("ruler", ".ruler/a")])
def test_doctor_says_that_another_generator_and_harness_overwrite_each_other(root, tool, mark):
    set_up(root)
    assert "content.other_generator" not in alerts(root)
    write(root, {mark: "{}"})
    message = alerts(root)["content.other_generator"]["message"]
    assert message.startswith(tool) and "overwrite each other" in message
