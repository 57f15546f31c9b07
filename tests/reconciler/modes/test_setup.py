import os
import shlex
import shutil
import subprocess

import pytest

from desired_state import prose
from tests.reconciler.scenes import actions, cli, data, edit, parsed, pending, peoples_files
from tests.support import HARNESS, commit_all, git, harness, snapshot, write

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")


def test_plan_writes_nothing_and_setup_does_what_it_showed(root, home):
    git_config = (root / ".git/config").read_bytes()
    planned = pending(root)
    assert snapshot(root) == {}
    assert (root / ".git/config").read_bytes() == git_config

    assert actions(root, "setup") == planned
    made = {name for name in snapshot(root) if not name.startswith(".harness/locks/")}
    assert made == {path for _, path in planned} - {".git/config"}
    assert pending(root) == []
    assert snapshot(home) == {}


def test_a_fresh_clone_verifies_and_nothing_local_is_committed(root, tmp_path):
    harness(root, "setup", "--layout", "full", "--clients", "all")
    commit_all(root)
    assert "locks" not in git(root, "ls-files").stdout
    git(tmp_path, "-c", "core.autocrlf=true", "clone", "--quiet", root, "clone")
    clone = tmp_path / "clone"
    assert b"\r\n" in (clone / "AGENTS.md").read_bytes()
    before = snapshot(clone)
    assert "passed" in harness(clone, "verify").stdout
    harness(clone, "doctor")
    assert snapshot(clone) == before


def test_the_inventory_holds_nothing_of_the_machine_or_the_user(root):
    write(root, {".mcp.json": {"mcpServers": {"db": {"command": "db", "env": {"K": "hush"}}}}})
    cli(root, "setup")
    text = (root / ".harness/inventory.json").read_text()
    assert str(root) not in text and "hush" not in text and '"db"' not in text


def test_commands_find_the_root_from_a_subfolder(root):
    (root / "src/deep").mkdir(parents=True)
    cli(root / "src/deep", "setup")
    assert (root / "harness.config.json").is_file()
    assert data(root / "src/deep", "status", "--brief-minimal")["repo_path"] == str(root)


def test_a_folder_without_git_can_be_set_up(tmp_path):
    cli(tmp_path, "setup")
    cli(tmp_path, "verify")
    assert not (tmp_path / ".git").exists()


def test_a_new_config_holds_the_detected_test_command(root):
    write(root, {"go.mod": "module example\n"})
    cli(root, "setup")
    config = parsed(root / "harness.config.json")
    assert config["testing"]["fastCommand"] == "go test ./..."
    assert "loopPolicy" not in config and "agentRouting" not in config


def test_full_gives_each_client_its_own_format(root):
    cli(root, "setup", "--layout", "full", "--clients", "all")
    for role in prose.ROLES:
        codex = parsed(root / f".codex/agents/{role}.toml")
        assert codex["name"] == role
        assert codex["developer_instructions"].startswith(prose.role_prompt(role))
        assert (root / f".claude/agents/{role}.md").read_text().startswith(f"---\nname: {role}\n")
        assert "\nmode: subagent\n" in (root / f".opencode/agents/{role}.md").read_text()
        assert (root / f".github/agents/{role}.agent.md").is_file()
    assert "{{args}}" in parsed(root / ".gemini/commands/harness.toml")["prompt"]
    assert "$ARGUMENTS" in (root / ".claude/commands/harness.md").read_text()
    assert len(list((root / ".harness-docs").iterdir())) == 17


def test_migrate_round_trip_leaves_no_trace(root):
    cli(root, "setup")
    thin = snapshot(root)
    assert data(root, "migrate", "--to", "full")["from_layout"] == "thin"
    assert (
        "- prune               .harness-docs/ (17 files)"
        in cli(root, "migrate", "--to", "thin").out
    )
    assert snapshot(root) == thin
    assert not (root / ".harness-docs").exists()


def test_migrate_keeps_an_edited_doc(root):
    cli(root, "setup", "--layout", "full")
    write(root, {".harness-docs/specs.md": "# Our way\n"})
    assert ("preserved_override", ".harness-docs/specs.md") in actions(
        root, "migrate", "--to", "thin"
    )
    assert [path.name for path in (root / ".harness-docs").iterdir()] == ["specs.md"]
    cli(root, "verify")


def test_a_stray_init_script_neither_turns_the_repo_full_nor_is_touched(root):
    write(root, {"init.sh": "echo mine\n"})
    cli(root, "setup")
    assert not (root / ".harness-docs").exists()
    cli(root, "migrate", "--to", "full")
    cli(root, "migrate", "--to", "thin")
    assert (root / "init.sh").read_text() == "echo mine\n"


def test_dropping_a_client_prunes_it_and_keeps_what_another_shares(root):
    cli(root, "setup")
    cli(root, "setup", "--clients", "Copilot")
    assert parsed(root / "harness.config.json")["scaffold"]["localClients"] == ["copilot"]
    assert "harness" in parsed(root / ".mcp.json")["mcpServers"]
    for gone in (".claude", ".codex", ".opencode", "CLAUDE.md", "CODEX.md"):
        assert not (root / gone).exists()


def test_init_adds_one_client(root):
    cli(root, "init", "--codex")
    assert not (root / ".mcp.json").exists()
    cli(root, "--init", "--gemini")
    assert parsed(root / "harness.config.json")["scaffold"]["localClients"] == ["codex", "gemini"]
    cli(root, "verify")


def test_repair_with_clients_only_narrows_the_run(root):
    cli(root, "setup")
    config = (root / "harness.config.json").read_bytes()
    (root / "CLAUDE.md").unlink()
    (root / "CODEX.md").unlink()
    assert actions(root, "repair", "--clients", "claude") == [("create", "CLAUDE.md")]
    assert pending(root) == [("create", "CODEX.md")]
    assert (root / "harness.config.json").read_bytes() == config
    assert "does not bind gemini" in cli(root, "repair", "--clients", "gemini", code=1).err


@pytest.mark.parametrize(
    "args",
    [
        ["setup", "--clients", "emacs"],
        ["setup", "--layout", "fat"],
        ["setup", "--out", "plan.json"],
        ["setup", "--force-managed-global"],
        ["migrate"],
        ["repair", "--watch", "--plan"],
        ["uninstall", "--clients", "codex"],
        ["frobnicate"],
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(root, args):
    cli(root, *args, code=2)
    assert snapshot(root) == {}


def test_uninstall_keeps_state_and_purge_asks_first(root):
    write(root, {"specs/login/design.md": "Mine\n"})
    before, git_config = snapshot(root), (root / ".git/config").read_bytes()
    cli(root, "setup", "--layout", "full")
    assert data(root, "uninstall")["kept"] == ["harness.config.json", ".harness"]
    assert peoples_files(root) == before
    assert (root / ".git/config").read_bytes() == git_config
    assert (root / ".harness/feature_list.json").is_file()

    assert "--yes" in cli(root, "uninstall", "--purge", code=1).err
    assert (root / ".harness/feature_list.json").is_file()
    cli(root, "uninstall", "--purge", "--yes")
    assert sorted(path.name for path in root.iterdir()) == [".git", "specs"]


def test_purge_straight_after_setup_leaves_nothing(root):
    cli(root, "setup", "--clients", "all")
    cli(root, "uninstall", "--purge", "--yes")
    assert [path.name for path in root.iterdir()] == [".git"]


def test_purge_leaves_what_others_keep_in_the_same_folder(root):
    write(root, {".harness/pipelines/build.yaml": "pipeline: {}\n", ".harness/notes.md": "Mine\n"})
    before = snapshot(root)
    cli(root, "setup")
    cli(root, "feature", "add", "login")
    cli(root, "feature", "set", "1", "--status", "in_progress")
    cli(root, "uninstall", "--purge", "--yes")
    assert snapshot(root) == before


def test_uninstall_in_a_worktree_leaves_the_merge_driver_to_the_others(root, tmp_path):
    cli(root, "setup")
    commit_all(root)
    git(root, "worktree", "add", "--quiet", tmp_path / "other")
    cli(tmp_path / "other", "uninstall")
    assert pending(root) == []


def test_uninstall_without_an_inventory_says_why_it_removes_nothing(root):
    cli(root, "setup")
    (root / ".harness/inventory.json").unlink()
    assert "run `harness setup` first" in cli(root, "uninstall").err


def test_uninstall_advises_no_command_that_would_set_the_repo_up_again(root):
    cli(root, "setup", "--layout", "full")
    edit(root / "CHECKPOINTS.md", "\n", "\nOurs.\n")
    assert "--reset CHECKPOINTS.md" in cli(root, "migrate", "--to", "thin").out
    shown = cli(root, "uninstall").out
    assert "CHECKPOINTS.md" in shown and "--reset" not in shown


def test_the_home_folder_is_not_set_up_by_accident(home):
    git(home, "init", "--quiet")  # as for dotfiles
    (home / "project").mkdir()
    assert "--global" in cli(home / "project", "setup", code=1).err
    assert snapshot(home) == {}
    cli(home, "config", "init")
    cli(home, "setup")


@pytest.mark.skipif(os.name == "nt", reason="there git converts every line end")
def test_git_adds_a_new_setup_without_a_warning(root):
    cli(root, "setup", "--layout", "full")
    assert git(root, "add", "--all").stderr == ""


def test_the_command_printed_for_a_saved_plan_applies_it_to_that_repo(root, tmp_path):
    printed = cli(tmp_path, "setup", "--repo-path", root, "--plan", "--out", "my plan.json").err
    cli(tmp_path, *shlex.split(printed.partition(": harness ")[2]))
    assert pending(root) == []


def test_a_saved_plan_applies_once(root, tmp_path):
    saved = tmp_path / "plan.json"
    cli(root, "setup", "--layout", "full", "--plan", "--out", saved)
    assert snapshot(root) == {}
    cli(root, "apply", saved)
    assert pending(root) == [] and (root / "CHECKPOINTS.md").is_file()
    cli(root, "apply", saved, code=1)


def test_a_saved_plan_is_refused_once_a_file_has_changed(root, tmp_path):
    write(root, {"AGENTS.md": "Rules\n", ".mcp.json": {"mcpServers": {"db": {"url": "hush"}}}})
    saved = tmp_path / "plan.json"
    cli(root, "setup", "--plan", "--out", saved)
    assert "hush" not in saved.read_text()
    edit(root / "AGENTS.md", "Rules", "New rules")
    before = snapshot(root)
    assert "AGENTS.md has changed" in cli(root, "apply", saved, code=1).err
    assert snapshot(root) == before


@pytest.mark.parametrize("content", ["{}", "[1", '{"format_version": 1, "request": 3}'])
def test_apply_names_a_file_that_is_no_plan(root, content):
    write(root, {"plan.json": content})
    assert "plan.json" in cli(root, "apply", "plan.json", code=1).err


def test_a_repos_own_modules_are_never_imported(root):
    trap = "raise SystemExit('imported the repo')\n"
    write(root, {"cli.py": trap, "workspace/__init__.py": trap, "resources.py": trap})
    harness(root, "setup", env={"PYTHONPATH": "."})
    assert (root / "AGENTS.md").is_file()


@posix_only
def test_the_shim_tries_each_place_in_turn(root, home, tmp_path):
    def shim(**env):
        tools = os.path.dirname(shutil.which("sh"))
        env = {"HOME": str(home), "PATH": f"{root}/.harness/runtime:{tools}", **env}
        command = [root / ".harness/runtime/harness", "--version"]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)

    def fake(path, says):
        write(path.parent, {path.name: f"#!/bin/sh\necho {says}\n"})
        path.chmod(0o755)
        return str(path)

    cli(root, "setup")
    assert shim().returncode == 127 and "pipx install" in shim().stderr
    fake(home / ".local/bin/harness", "local")
    assert shim().stdout == "local\n"
    fake(home / ".local/share/repo-harness/bin/harness", "managed")
    assert shim().stdout == "managed\n"
    assert shim(PATH=os.path.dirname(HARNESS)).stdout[0].isdigit()
    assert shim(HARNESS_ENTRY=fake(tmp_path / "my harness", "chosen")).stdout == "chosen\n"
