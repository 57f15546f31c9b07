"""Repos that arufheim-harness set up. Its texts are stood in for by others with listed digests."""

import pytest

from desired_state import legacy
from resources.model import digest
from tests.reconciler.scenes import END, START, actions, cli, data, edit, parsed, pending
from tests.support import git, snapshot, write

OLD = "arufheim-harness"
SCAFFOLD = {
    legacy.LAUNCHER: "// launcher\n",
    "CLAUDE.md": "# Old instructions\n",
    ".harness-docs/specs.md": "# Old specs\n",
    ".harness-docs/budgets.md": "# Old budgets\n",
    ".harness-docs/verification.md": "# V\n## Sugerencia para este repo\n\n- ``\n- ``\n\n`kept`\n",
    ".github/prompts/leader.prompt.md": "Old leader\n",
    ".github/prompts/scoper.prompt.md": "Old scoper\n",
}
FEATURES = [
    {"id": 2, "name": "orders", "status": "in_progress", "scope": "shop"},
    {"id": 3, "name": "Menú", "status": "pending"},
]
CLOSED = [{"id": 1, "name": "vat", "status": "done", "sdd": True}]


@pytest.fixture(autouse=True)
def known_scaffold(monkeypatch):
    digests = {path: [digest(text.strip())] for path, text in SCAFFOLD.items()}
    monkeypatch.setattr(legacy, "_digests", lambda: digests)


@pytest.fixture(params=[["node", legacy.LAUNCHER], ["npx", "--yes", OLD]], ids=["launcher", "npx"])
def old_repo(request, root):
    command, *args = [*request.param, "--repo-path", "."]
    entry = {"command": command, "args": args, "cwd": ".", "env": {}}
    permission = {"*": "ask", f"{OLD}_read_file": "allow", f"{OLD}_run_command": "deny"}
    opencode = {"type": "local", "command": [command, *args], "enabled": True}
    write(root, SCAFFOLD)
    write(
        root,
        {
            "harness.config.json": {"version": 1, "testing": {"fastCommand": "npm test"}},
            "AGENTS.md": f"Ours\n\n{START}\n<!-- harness-agents-v7 -->\nOld block\n{END}\n",
            ".mcp.json": {"mcpServers": {OLD: entry | {"timeout": 90}, "db": {"command": "db"}}},
            ".codex/config.toml": f'[mcp_servers.{OLD}]\ncommand = "{command}"\ncwd = "."\n',
            ".opencode/opencode.json": {"mcp": {OLD: opencode}, "permission": permission},
            ".harness/feature_list.json": {"features": FEATURES},
            ".harness/feature_history.json": {"archived_features": CLOSED},
            ".harness/inbox/idea.md": "An idea\n",
        },
    )
    return root


def test_doctor_says_that_it_is_compatible_and_what_to_run(old_repo):
    shown = cli(old_repo, "doctor", code=1).out
    assert "compatible" in shown and "`harness setup`" in shown


def test_setup_replaces_the_bindings_and_keeps_what_people_added(old_repo):
    cli(old_repo, "setup")
    live = {
        k: v for k, v in snapshot(old_repo).items() if "/backups/" not in k and "docs/" not in k
    }
    assert [name for name, content in live.items() if OLD.encode() in content] == []
    servers = parsed(old_repo / ".mcp.json")["mcpServers"]
    assert set(servers) == {"db", "harness"}
    assert servers["harness"]["timeout"] == 90 and "cwd" not in servers["harness"]
    permission = parsed(old_repo / ".opencode/opencode.json")["permission"]
    assert permission["*"] == "ask" and list(permission.items())[-1] == (
        "harness_run_command",
        "deny",
    )
    assert (old_repo / "AGENTS.md").read_text().startswith("Ours\n")
    assert pending(old_repo) == []


def test_a_read_that_a_person_denied_stays_denied(old_repo):
    path = old_repo / ".opencode/opencode.json"
    edit(path, 'read_file": "allow"', 'read_file": "deny"')
    cli(old_repo, "setup")
    permission = parsed(path)["permission"]
    assert permission["harness_read_file"] == "deny"
    assert "harness_*" not in permission and permission["*"] == "ask"
    assert pending(old_repo) == []


def test_a_backlog_that_harness_made_before_setup_is_not_the_old_tools(root):
    cli(root, "feature", "add", "login")
    assert OLD not in cli(root, "doctor", code=1).out


def test_untouched_scaffold_files_go_and_edited_ones_stay(old_repo):
    edited = {".harness-docs/specs.md": b"Ours\n", ".github/prompts/scoper.prompt.md": b"Ours\n"}
    write(old_repo, edited)
    with_commands = SCAFFOLD[".harness-docs/verification.md"].replace("``", "`npm test`")
    write(old_repo, {".harness-docs/verification.md": with_commands.replace("\n", "\r\n")})
    done = actions(old_repo, "setup")
    for path in ("CLAUDE.md", ".harness-docs/budgets.md", ".harness-docs/verification.md"):
        assert ("update", path) in done
    for path in (legacy.LAUNCHER, ".github/prompts/leader.prompt.md"):
        assert ("prune", path) in done
    assert {path for action, path in done if action == "preserved_override"} == set(edited)
    assert edited.items() <= snapshot(old_repo).items()
    assert (old_repo / "CLAUDE.md").read_text().startswith(START)
    assert parsed(old_repo / "harness.config.json")["scaffold"] == {"layout": "full"}


def test_old_features_get_warnings_and_new_ones_get_errors(old_repo):
    state = {k: v for k, v in snapshot(old_repo).items() if "feature_" in k or "inbox" in k}
    cli(old_repo, "setup")
    assert state.items() <= snapshot(old_repo).items()
    assert data(old_repo, "verify")["doctor_summary"]["warn"] > 0
    forged = {"id": 4, "name": "later", "status": "done", "sdd": True}
    write(old_repo, {".harness/feature_history.json": {"archived_features": [*CLOSED, forged]}})
    cli(old_repo, "verify", code=1)


def test_root_legacy_is_read_in_place_until_init_update_copies_it(root):
    legacy = {
        "feature_list.json": FEATURES,
        "feature_history.json": CLOSED,
        "progress/impl_vat.md": "- R1 -> test\r\n",
        "inbox/processed/sketch.png": b"\x89PNG\0\xff",
        "docs/specs.md": "# Our specs\n",
        "docs/deploy.md": "# Deploy\n",
    }
    write(root, legacy)
    cli(root, "setup")
    assert not (root / ".harness/feature_list.json").exists()
    assert data(root, "status")["active_feature"]["name"] == "orders"
    assert "merge: harness" in git(root, "check-attr", "merge", "feature_list.json").stdout
    originals = {name: (root / name).read_bytes() for name in legacy}

    cli(root, "init", "--update")
    assert originals.items() <= snapshot(root).items()
    assert parsed(root / ".harness/feature_list.json") == {"features": FEATURES}
    for name in ("progress/impl_vat.md", "inbox/processed/sketch.png"):
        assert (root / ".harness" / name).read_bytes() == originals[name]
    assert [path.name for path in (root / ".harness-docs").iterdir()] == ["specs.md"]
    assert data(root, "verify")["workflow_layout"] == "hidden"
    assert pending(root) == []


def test_the_old_variables_still_choose_the_repo(old_repo, tmp_path, monkeypatch):
    monkeypatch.setenv("harness_REPO_PATH", str(old_repo))
    assert data(tmp_path, "status")["repo_path"] == str(old_repo)
    monkeypatch.delenv("harness_REPO_PATH")
    write(tmp_path, {"elsewhere/c.json": {"repoPath": "../repo"}})
    monkeypatch.setenv("harness_CONFIG", str(tmp_path / "elsewhere/c.json"))
    status = data(tmp_path, "status")
    assert (status["repo_path"], status["config_scope"]) == (str(old_repo), "external")


@pytest.mark.parametrize("theirs", [[{"description": "Log in", "passes": False}], {"todo": []}])
def test_another_tools_feature_list_is_not_a_root_legacy_backlog(root, theirs):
    write(root, {"feature_list.json": theirs})
    cli(root, "setup")
    cli(root, "feature", "add", "ours")
    cli(root, "verify")
    assert parsed(root / "feature_list.json") == theirs
    assert parsed(root / ".harness/feature_list.json")["features"][0]["name"] == "ours"
    assert not (root / "progress").exists()
