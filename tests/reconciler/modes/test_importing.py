"""`harness import` loses no text and no key, spreads no secret, and has nothing load twice."""

import os

import pytest

from desired_state.clients.registry import CLIENTS
from reconciler.apply import StalePlanError
from reconciler.reconcile import converge, execute, prepare
from reconciler.repo_files import reader
from reconciler.request import Request
from tests.reconciler.content.team import PNG
from tests.reconciler.modes.importing import (
    SKILL,
    TEAM,
    TOKEN,
    WORDS,
    holders,
    imported,
    posix_only,
    source,
)
from tests.support import commit_all, harness, harness_json, snapshot, write
from workspace import front_matter
from workspace.repo import Repo


def test_the_plan_is_what_happens_and_nothing_loads_twice(root, tmp_path):
    write(root, TEAM)
    before = snapshot(root)
    plan = harness_json(root, "import", "--plan", "--out", tmp_path / "plan.json")
    assert snapshot(root) == before
    assert harness_json(root, "apply", tmp_path / "plan.json")["actions"] == plan["actions"]
    harness(root, "verify")
    for name, client in harness_json(root, "context")["clients"].items():
        assert [
            e for e in client["entries"] if e["state"] == "twice" and e["kind"] == "rule"
        ] == [], name
    assert "Nothing to change" in harness(root, "import").stdout


def test_every_text_and_key_reaches_the_source(root):
    imported(root, TEAM)
    for word in WORDS:
        assert sum(path.startswith(".agents/") for path in holders(root, f"{word}_TEXT")) == 1, word
    web = source(root, "rules/web.md").keys
    assert web == {"description": "Use for: the web", "paths": ["*.ts", "*.tsx"]}
    assert holders(root, "# ask Design first") == {".agents/rules/web.md"}
    assert holders(root, "# from the wiki") == {".agents/commands/sum.md"}
    assert source(root, "agents/audit.md").keys["claude"] == {"model": "opus"}
    assert source(root, "commands/plan.md").keys == {"copilot": {"agent": "agent"}}
    assert (root / ".agents/skills/charts/logo.png").read_bytes() == PNG
    assert not (root / ".cursor/skills").exists() and not (root / ".opencode/agent").exists()
    assert (root / ".codex/config.toml").read_text().count("CODEX_TEXT") == 1
    assert ".codex/config.toml" in holders(root, "CLAUDE_TEXT")
    assert "CLAUDE.md" not in holders(root, "CLAUDE_TEXT")
    assert {"cursor", "gemini"} < {*Repo(root).config().scaffold.local_clients}


def test_each_client_gets_its_placeholders_back(root):
    warnings = imported(root, TEAM | {".claude/commands/pids.md": "List.\nps | awk '{print $1}'\n"})
    assert source(root, "commands/git-ship.md").body.strip() == "Ship $1 to $2. SHIP_TEXT"
    assert ".claude/commands/git-ship.md" in holders(root, "Ship $0 to $1.")
    assert source(root, "commands/sum.md").body.strip() == "SUM_TEXT # $ARGUMENTS !`git log`"
    assert holders(root, "# {{args}} !{git log}") == {".gemini/commands/sum.toml"}
    assert holders(root, "print $1") >= {".agents/commands/pids.md", ".claude/commands/pids.md"}
    assert not holders(root, "print $2")
    assert "is now called git-ship" in warnings


def test_uninstall_gives_back_what_each_client_had(root):
    write(root, TEAM)
    before = snapshot(root)
    imported(root, {})
    converge(Repo(root), Request(remove=True, purge=True))
    assert snapshot(root) == before


def test_two_texts_with_one_name_are_both_kept(root):
    always = "---\nalwaysApply: true\n---\n"
    warnings = imported(
        root,
        {
            ".agents/rules/own.md": "SOURCE_TEXT\n",
            ".claude/rules/own.md": "OTHER_TEXT\n",
            ".claude/rules/python.md": "FIRST_TEXT\n",
            ".cursor/rules/python.mdc": f"{always}SECOND_TEXT\n",
            ".claude/commands/charts.md": "COMMAND_TEXT\n",
            ".claude/skills/charts/SKILL.md": SKILL,
            ".cursor/skills/charts/SKILL.md": SKILL + "More.\n",
        },
    )
    for path, word in {
        "rules/own.md": "SOURCE",
        "rules/own-claude.md": "OTHER",
        "rules/python.md": "FIRST",
        "rules/python-cursor.md": "SECOND",
        "commands/charts-claude.md": "COMMAND",
    }.items():
        assert source(root, path).body.strip() == f"{word}_TEXT"
    assert source(root, "skills/charts-cursor/SKILL.md").keys["name"] == "charts-cursor"
    assert "is now called python-cursor" in warnings


def test_each_client_goes_on_calling_its_own_command_by_its_name(root):
    originals = {
        ".claude/commands/review.md": "CLAUDE_TEXT\n",
        ".gemini/commands/review.toml": 'prompt = "GEMINI_TEXT"\n',
        ".github/prompts/review.prompt.md": "COPILOT_TEXT\n",
    }
    for contents in (originals, {}):
        assert "loaded too" not in imported(root, contents)
        assert len(list(root.glob(".agents/commands/*"))) == 3
        gemini = {".agents/commands/review-gemini.md", ".gemini/commands/review.toml"}
        assert holders(root, "GEMINI_TEXT") == gemini
        assert ".github/skills/review/SKILL.md" in holders(root, "COPILOT_TEXT")
        assert ".opencode/commands/review.md" in holders(root, "CLAUDE_TEXT")
        converge(Repo(root), Request(remove=True))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("replaces: go", "needs `clients`"),
        ("replaces: ../go\nclients: [codex]", "must be the name"),
        ("replaces: go\nclients: [codex, gemini]", "same name"),
    ],
)
def test_a_bad_variant_in_the_source_blocks_the_import(root, keys, cause):
    write(root, {".claude/rules/a.md": "A.\n", ".agents/commands/b.md": f"---\n{keys}\n---\nB.\n"})
    write(root, {".agents/commands/a.md": "---\nreplaces: go\nclients: [gemini]\n---\nA.\n"})
    actions = prepare(Repo(root), Request(importing=True)).plan.actions
    assert any(cause in action.reason for action in actions if action.action == "blocked")


def test_a_command_keeps_the_dots_in_its_name(root):
    assert not imported(root, {".claude/commands/kit.plan.md": "PLAN_TEXT\n"})
    assert ".claude/commands/kit.plan.md" in holders(root, "PLAN_TEXT")
    assert ".codex/skills/kit-plan/SKILL.md" in holders(root, "name: kit-plan")
    assert "hidden" not in str(harness_json(root, "context"))


def test_one_text_in_several_clients_becomes_one_file(root):
    imported(
        root,
        {
            ".cursor/rules/py.mdc": "---\nglobs: *.py\n---\nONE_TEXT\n",
            ".github/instructions/python.instructions.md": (
                "---\napplyTo: '*.pyi'\n---\nONE_TEXT\r\n"
            ),
            ".agents/commands/fix.md": "FIX_TEXT\n",
            ".claude/commands/fix.md": "---\nmodel: haiku\n---\nFIX_TEXT\n",
            ".opencode/commands/fix.md": "---\nagent: build\n---\nFIX_TEXT\n",
        },
    )
    assert [path.name for path in (root / ".agents/rules").iterdir()] == ["python.md"]
    assert source(root, "rules/python.md").keys == {"paths": ["*.pyi", "*.py"]}
    keys = {"claude": {"model": "haiku"}, "opencode": {"agent": "build"}}
    assert source(root, "commands/fix.md").keys == keys


def test_what_did_not_always_apply_still_does_not(root):
    imported(
        root,
        {
            ".cursor/rules/on_request.mdc": "---\ndescription: Tags\nglobs:\n---\nPICKED_TEXT\n",
            ".cursor/rules/manual.mdc": "NAMED_TEXT\n",
            ".opencode/agents/boss.md": "---\ndescription: Leads.\nmode: primary\n---\nBOSS_TEXT\n",
        },
    )
    skills = {f"{folder}/skills/on-request/SKILL.md" for folder in (".agents", ".claude")}
    assert holders(root, "PICKED_TEXT") == skills
    assert holders(root, "NAMED_TEXT") == {".agents/rules/manual.md", ".cursor/rules/manual.mdc"}
    assert ".cursor/rules/manual.mdc" in holders(root, "alwaysApply: false")
    assert holders(root, "mode: primary") == {".agents/agents/boss.md", ".opencode/agents/boss.md"}


def test_secrets_ignored_and_broken_files_stay_where_they_are(root):
    staying = {
        ".claude/rules/mine.md": "PRIVATE_TEXT\n",
        ".claude/rules/deploy.md": f"Use\n{TOKEN}\n",
        ".claude/rules/broken.md": "---\npaths: [a\n---\nBROKEN_TEXT\n",
        ".claude/skills/charts/.env": "IGNORED_TEXT\n",
        ".claude/skills/keys/SKILL.md": SKILL.replace("charts", "keys"),
        ".claude/skills/keys/server.pem": "PEM_TEXT\n",
    }
    moving = {
        ".claude/skills/charts/SKILL.md": SKILL,
        ".cursor/rules/mine.mdc": "---\nalwaysApply: true\n---\nOURS_TEXT\n",
    }
    warnings = imported(root, {".gitignore": "/.claude/rules/mine.md\n.env\n", **staying, **moving})
    for word in ("PRIVATE_TEXT", TOKEN, "BROKEN_TEXT", "IGNORED_TEXT", "PEM_TEXT"):
        assert len(holders(root, word)) == 1 and holders(root, word) < staying.keys()
    assert "deploy.md stays: it seems to hold a secret (line 2)" in warnings
    assert TOKEN not in warnings
    assert (root / ".agents/skills/charts/SKILL.md").exists()
    assert ".claude/rules/mine-cursor.md" in holders(root, "OURS_TEXT")


def test_nothing_moves_to_where_git_would_ignore_it(root):
    warnings = imported(root, {".gitignore": ".agents/\n", ".claude/rules/a.md": "A_TEXT\n"})
    assert holders(root, "A_TEXT") == {".claude/rules/a.md"}
    assert "git ignores .agents/rules/a.md" in warnings


def test_instruction_files_that_may_overlap_stay(root):
    files = {"CLAUDE.md": "ONE_TEXT\n", "AGENTS.md": "TWO_TEXT\n"}
    assert "CLAUDE.md stays" in imported(root, files)
    assert snapshot(root).keys() == files.keys()


@posix_only
def test_links_stay_and_run_bits_move(root):
    write(root, {".cursor/commands/go.md": "GO_TEXT\n", ".agents/skills/old/SKILL.md": SKILL})
    write(root, {".cursor/skills/charts/SKILL.md": SKILL, ".cursor/skills/charts/run.sh": "ls\n"})
    (root / ".cursor/skills/charts/run.sh").chmod(0o755)
    (root / ".claude/commands").mkdir(parents=True)
    (root / ".claude/commands/go.md").symlink_to("../../.cursor/commands/go.md")
    (root / ".claude/skills").symlink_to("../.agents/skills")
    assert "shared through the link" in imported(root, {})
    assert holders(root, "GO_TEXT") == {".cursor/commands/go.md", ".claude/commands/go.md"}
    assert os.access(root / ".agents/skills/charts/run.sh", os.X_OK)
    converge(Repo(root), Request(remove=True))
    assert os.access(root / ".cursor/skills/charts/run.sh", os.X_OK)


def test_a_path_that_a_file_names_goes_on_leading_to_its_skill(root):
    needed = SKILL.replace("charts", "build")
    write(
        root,
        {
            ".cursor/skills/charts/SKILL.md": f"{SKILL}Run ./.cursor/skills/charts/x\n",
            ".cursor/skills/build/SKILL.md": needed,
            "Makefile": "sh .cursor/skills/build/x\n",
            "README.md": "See .cursor/skills/charts.\n",
        },
    )
    commit_all(root)
    shown = harness(root, "import").stdout
    assert "README.md: .cursor/skills/charts is now .agents/skills/charts" in shown
    assert ".cursor/skills/build stays: Makefile names it" in shown
    assert holders(root, needed) == {".cursor/skills/build/SKILL.md"}
    assert ".agents/skills/charts/SKILL.md" in holders(root, "Run ./.agents/skills/charts/x")


def test_a_relative_link_leads_to_the_same_file(root):
    links = "[s](../docs/style.md) [p](instructions/py.instructions.md)\n"
    imported(
        root,
        {
            ".github/copilot-instructions.md": links,
            ".github/instructions/py.instructions.md": "Python.\n",
            "docs/style.md": "Style.\n",
        },
    )
    assert holders(root, "[s](../../docs/style.md) [p](py.md)") == {".agents/rules/project.md"}
    assert holders(root, "[p](../../.agents/rules/py.md)") == {".claude/rules/project.md"}
    assert holders(root, "[s](docs/style.md) [p](.agents/rules/py.md)") == {".codex/config.toml"}


@pytest.mark.parametrize("first", [[], [Request(team=True)]])
def test_a_lock_on_claudes_copy_of_a_skill_stays_claudes(root, first):
    locked = SKILL.replace("Draws.\n", "Draws.\ndisable-model-invocation: true\n")
    write(root, {".agents/skills/charts/SKILL.md": SKILL, ".claude/skills/charts/SKILL.md": locked})
    for request in first:
        converge(Repo(root), request)
    imported(root, {})
    copy = front_matter.parse((root / ".claude/skills/charts/SKILL.md").read_text())
    assert copy.keys["disable-model-invocation"] is True
    assert "disable-model-invocation" not in source(root, "skills/charts/SKILL.md").keys
    assert not list(root.glob("*/skills/charts-*"))
    assert not prepare(Repo(root), Request()).plan.actions


def test_a_limited_item_reaches_no_client_without_its_limit(root):
    staying = {
        ".claude/skills/a/SKILL.md": "---\nname: a\ndisable-model-invocation: true\n---\nA_TEXT\n",
        ".codex/skills/b/SKILL.md": "---\nname: b\n---\nB_TEXT\n",
        ".github/prompts/c.prompt.md": "---\ntools: [search]\n---\nC_TEXT\n",
    }
    moving = {
        ".claude/commands/d.md": "---\ndisable-model-invocation: true\n---\nD_TEXT\n",
        ".claude/agents/e.md": "---\ndescription: E\ntools: Read, Bash\n---\nE_TEXT\n",
        ".opencode/commands/f.md": "---\nagent: plan\n---\nF_TEXT\n",
    }
    others = {
        ".codex/skills/b/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
        ".claude/agents/g.md": "---\ndescription: G\ntools: Read, Grep, Glob\n---\nG_TEXT\n",
        ".claude/agents/h.md": "---\ndescription: H\n---\nH_TEXT\n",
    }
    imported(root, staying | moving | others)
    for path, text in (staying | moving).items():
        found = holders(root, text.split()[-1]) - {path}
        assert [each.split("/")[0] for each in found] == [".agents"] * (path in moving), path
    assert ".opencode/agents/g.md" in holders(root, "G_TEXT")
    assert [path.name for path in root.glob(".codex/agents/*")] == ["h.toml"]


def test_copies_of_a_skill_that_only_lack_its_metadata_are_that_skill(root):
    full = SKILL.replace("Draws.\n", "Draws.\nmetadata: {short: D}\n")
    copies = {f"{top}/skills/charts/SKILL.md": SKILL for top in (".claude", ".github")}
    assert not imported(root, copies | {".agents/skills/charts/SKILL.md": full})
    assert holders(root, full) == {
        f"{top}/skills/charts/SKILL.md" for top in (".agents", ".claude")
    }
    assert not (root / ".github/skills").exists()


def test_a_skill_that_differs_from_the_sources_stays(root):
    skills = {
        ".agents/skills/charts/SKILL.md": SKILL,
        ".claude/skills/charts/SKILL.md": f"{SKILL}More.\n",
    }
    assert "it differs from .agents/skills/charts" in imported(root, skills)
    assert snapshot(root).keys() == skills.keys()


def test_a_client_folder_below_the_root_is_named(root):
    nested = ("packages/web/.claude/rules/a.md", "packages/web/.claude/settings.json")
    warnings = imported(root, dict.fromkeys([*nested, "lib/.github/workflows/ci.yml"], "{}"))
    assert warnings == "packages/web/.claude/ stays: it applies only below packages/web/"


def test_many_warnings_of_one_kind_are_one_line(root):
    write(root, {f".claude/rules/r{n}.md": "---\n" for n in range(63)} | {"CLAUDE.md": "Ours.\n"})
    shown = harness(root, "import", "--plan").stdout
    assert shown.count("[import.left]") == 1 and "and 62 more" in shown and "--json" in shown
    assert len(harness_json(root, "import", "--plan")["warnings"]) == 63
    shown = harness(root, "import").stdout
    assert shown.count("[import.left]") == 1 and "see .harness/logs/import.txt" in shown
    assert (root / ".harness/logs/import.txt").read_text().count("[import.left]") == 63


@pytest.mark.parametrize(
    "texts",
    [
        {"CLAUDE.md": "Ours.\n"},
        {"CLAUDE.md": "@AGENTS.md\n\nOurs.\n", "AGENTS.md": "Shared.\n"},
        {"CLAUDE.md": "Ours.\n", "AGENTS.md": "Shared.\n"},
    ],
)
@pytest.mark.parametrize("first", [[], [Request()]])
def test_each_client_gets_our_block_once(root, texts, first):
    write(root, texts | {".gemini/commands/a.toml": 'prompt = "A"\n'})
    for request in first:
        converge(Repo(root), request)
    imported(root, {})
    is_apart = "AGENTS.md" in texts and "@" not in texts["CLAUDE.md"]
    for client in CLIENTS:
        loaded = {file.path: file.text for file in client.loaded_instructions(reader(root))}
        # A client that loads both of two separate files gets Claude's short block too.
        expected = 2 if is_apart and {*texts} <= {*loaded} else 1
        assert "".join(loaded.values()).count("## Working with harness") == expected, client.name


def test_an_original_edited_after_the_plan_is_not_lost(root):
    write(root, {".opencode/command/go.md": "Old.\n"})
    run = prepare(Repo(root), Request(importing=True))
    write(root, {".opencode/command/go.md": "NEW_TEXT\n"})
    with pytest.raises(StalePlanError):
        execute(run)
    assert holders(root, "NEW_TEXT") == {".opencode/command/go.md"}
