"""A skill that only a person may start stays so in the clients that ignore its front matter."""

import pytest

from tests.reconciler.content.team import configure
from tests.reconciler.modes.teams import team_files
from tests.reconciler.scenes import cli, data, edit
from tests.support import read_json, write

LOCK = "disable-model-invocation: true\n"
POLICY = ".agents/skills/a/agents/openai.yaml"


def add_skills(root):
    for name, lock in (("a", LOCK), ("b", LOCK), ("free", "")):
        text = f"---\nname: {name}\ndescription: d\n{lock}---\nText\n"
        write(root, {f".agents/skills/{name}/SKILL.md": text})


def offered(root):
    return {
        client: {e["name"] for e in context["entries"] if e["state"] == "listed"} - {"harness"}
        for client, context in data(root, "context")["clients"].items()
    }


def test_no_model_is_offered_it_until_the_lock_is_lifted(root):
    add_skills(root)
    configure(root)
    cli(root, "setup")
    assert list(offered(root).values()) == [{"free"}] * 6
    for path in (".gemini/commands/a.toml", ".opencode/commands/a.md"):
        assert ".agents/skills/a/SKILL.md" in (root / path).read_text()
    cli(root, "verify")
    edit(root / ".agents/skills/a/SKILL.md", LOCK, "")
    cli(root, "repair")
    assert list(offered(root).values()) == [{"a", "free"}] * 6


@pytest.mark.parametrize("opencode", [{}, {"permission": {"skill": "ask"}}])
def test_the_teams_own_settings_stay_and_uninstall_leaves_no_trace(root, opencode):
    add_skills(root)
    write(
        root, {"opencode.json": opencode, ".gemini/settings.json": {"skills": {"disabled": ["b"]}}}
    )
    before = team_files(root)
    cli(root, "setup", "--team", "--clients", "all")
    permission = read_json(root / "opencode.json")["permission"]
    assert permission["skill*"] == {"a": "deny", "b": "deny"}
    assert opencode.get("permission", {}).items() <= permission.items()
    cli(root, "uninstall")
    assert team_files(root) == before


def test_a_policy_file_of_the_teams_that_leaves_it_open_is_named(root):
    add_skills(root)
    write(root, {POLICY: "interface: {}\n"})
    configure(root, ["codex"])
    assert "openai.yaml lets the model" in str(data(root, "setup"))
    assert (root / POLICY).read_text() == "interface: {}\n"
