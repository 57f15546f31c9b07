"""User-level bindings and the managed runtime."""

import os
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from desired_state.clients.registry import HOSTS
from desired_state.clients.surroundings import find_user_folders
from desired_state.user import Installation, runtime
from reconciler.managed_runtime import read_runtime_status
from reconciler.modes.user import user_binding_path
from tests.reconciler.scenes import actions, cli, data, edit, parsed
from tests.support import harness, snapshot, write
from workspace import installation
from workspace.version import VERSION

DAMAGED_CODEX = """\
model = "m"

[mcp_servers.arufheim-harness]
command = "old"
args = ["--repo-path", "."]
command = "old"
args = ["--repo-path", "."]

[mcp_servers.db]
command = "db"
"""


@pytest.fixture(autouse=True)
def small_installation(monkeypatch, tmp_path):
    """Copying every library takes seconds, so only the last test does that."""
    write(tmp_path, {"source/repo_harness.py": "# stands in for the code\n"})
    sources = {"repo_harness/__init__.py": tmp_path / "source/repo_harness.py"}
    monkeypatch.setattr(installation, "_sources", lambda: sources)


@pytest.fixture
def nowhere(tmp_path):
    (tmp_path / "nowhere").mkdir()
    return tmp_path / "nowhere"


def place(host_id):
    [host] = [host for host in HOSTS if host.id == host_id]
    return Path(user_binding_path(host, find_user_folders()))


def test_every_host_is_bound_to_the_shim_by_absolute_path(nowhere, home):
    write(home, {".claude.json": '{"projects":{"/a":{"history":[1]}},"numStartups":3}'})
    before = snapshot(home)
    assert actions(nowhere, "setup", "--global", "--plan")
    assert snapshot(home) == before

    cli(nowhere, "setup", "--global")
    shim = str(read_runtime_status().shim)
    for host in HOSTS:
        command = parsed(place(host.id))[host.parent]["harness"]["command"]
        assert shim == (command[0] if host.id == "opencode" else command)
    assert actions(nowhere, "repair", "--global") == []
    assert snapshot(nowhere) == {}

    cli(nowhere, "uninstall", "--global")
    assert {k: v for k, v in snapshot(home).items() if "/locks/" not in k} == before


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_desktop_programs_have_their_files_where_each_system_keeps_them(
    home, monkeypatch, platform, folder
):
    find_user_folders()  # platformdirs picks its system as it is imported
    monkeypatch.setattr(sys, "platform", platform)
    assert place("vscode") == home / folder / "Code/User/mcp.json"
    assert place("claude-desktop") == home / folder / "Claude/claude_desktop_config.json"
    assert place("opencode") == home / ".config/opencode/opencode.json"


def test_hosts_are_bound_and_unbound_one_at_a_time(nowhere, home):
    cli(nowhere, "init", "--global", stdin="4\n")
    cli(nowhere, "setup", "--global", "--clients", "gemini")
    assert place("codex").exists() and not place("claude-code").exists()
    cli(nowhere, "uninstall", "--global", "--clients", "codex")
    assert place("gemini").exists() and not place("codex").exists()
    assert read_runtime_status().state == "ok"
    cli(nowhere, "init", "--global", stdin="", code=2)


def test_a_named_repo_gets_its_claude_and_codex_bindings_and_claude_desktop(nowhere, root):
    cli(nowhere, "setup", "--global", "--repo-path", root)
    assert (root / ".mcp.json").exists() and (root / ".codex/config.toml").exists()
    assert not (root / ".vscode").exists()
    cli(nowhere, "repair", "--global")
    assert str(root) in parsed(place("claude-desktop"))["mcpServers"]["harness"]["args"]
    states = data(root, "doctor")["binding_status"]["global"]
    assert (states["claude_desktop"]["state"], states["vscode"]["state"]) == ("ok", "ok")


def test_an_invalid_file_fails_closed_until_forced(nowhere, root, home):
    write(home, {".codex/config.toml": DAMAGED_CODEX})
    before = snapshot(home)
    shown = cli(nowhere, "setup", "--global", "--repo-path", root, code=1).out
    assert "line 6" in shown and "--force-managed-global" in shown
    assert snapshot(home) == before and snapshot(root) == {}

    cli(nowhere, "setup", "--global", "--force-managed-global")
    [backup] = (home / ".codex").glob("config.toml.harness-backup.*")
    assert backup.read_bytes() == DAMAGED_CODEX.encode()
    config = parsed(home / ".codex/config.toml")
    assert config["model"] == "m" and set(config["mcp_servers"]) == {"db", "harness"}


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_dotfile_managers_link_stays(nowhere, home, tmp_path):
    write(tmp_path, {"dotfiles/claude.json": "{}\n"})
    (home / ".claude.json").symlink_to(tmp_path / "dotfiles/claude.json")
    cli(nowhere, "setup", "--global", "--clients", "claude-code")
    assert (home / ".claude.json").is_symlink()
    assert "harness" in parsed(tmp_path / "dotfiles/claude.json")["mcpServers"]


def test_the_runtime_is_reported_and_repaired_in_each_state(nowhere):
    assert read_runtime_status().state == "missing"
    cli(nowhere, "setup", "--global-runtime")
    status = read_runtime_status()
    metadata, copy = status.shim.parents[1] / "runtime.json", Path(status.facts["artifact_path"])
    harms = [
        ("stale", lambda: edit(metadata, f'"{VERSION}"', '"1.0.0"')),
        ("stale", lambda: shutil.rmtree(copy)),
        ("stale", (copy / "repo_harness/__init__.py").unlink),
        ("stale", status.shim.unlink),
        ("invalid", lambda: metadata.write_text("{")),
    ]
    for state, harm in harms:
        harm()
        assert read_runtime_status().state == state
        cli(nowhere, "repair", "--global-runtime")
        assert read_runtime_status().state == "ok"
    assert snapshot(nowhere) == {}


def test_a_user_level_binding_counts_until_its_program_is_gone(nowhere, root):
    def codex():
        return data(root, "doctor", code=None)["client_readiness"]["codex"]

    cli(root, "setup")
    (root / ".codex/config.toml").unlink()
    cli(nowhere, "setup", "--global", "--clients", "codex")
    assert codex()["state"] == "configured_needs_activation"
    cli(nowhere, "uninstall", "--global-runtime")
    cli(root, "config", "set", "scaffold.localClients", "[]")
    cli(root, "repair")
    assert codex()["state"] == "invalid_manual_fix_required" and "is gone" in codex()["detail"]
    cli(nowhere, *codex()["fix_command"].split()[1:])
    assert codex()["state"] == "configured_needs_activation"


@pytest.mark.parametrize(("user", "first_word"), [("ana", '@"C:'), ("José", "@chcp 65001")])
def test_the_windows_shim_has_its_paths_read_as_utf8(user, first_word):
    running = Installation(VERSION, "f", "", PureWindowsPath("C:/py/python.exe"), {})
    _, shim, _ = runtime(PureWindowsPath("C:/Users", user), running)
    assert shim.fields["content"].startswith(first_word)


def test_a_new_build_gets_its_own_folder_and_one_old_one_stays(nowhere, monkeypatch):
    for build in ("first", "second", "third"):
        monkeypatch.setattr(installation, "fingerprint", lambda build=build: build)
        cli(nowhere, "repair", "--global-runtime")
    status = read_runtime_status()
    assert f"{VERSION}-third" in status.shim.read_text()
    copies = Path(status.facts["artifact_path"]).parent.iterdir()
    assert sorted(copy.name for copy in copies) == [f"{VERSION}-second", f"{VERSION}-third"]


def test_the_real_runtime_runs_on_its_own(root, home):
    harness(root, "setup", "--global-runtime")
    shim = read_runtime_status().shim
    env = {**os.environ, "PATH": os.path.dirname(shutil.which("git")), "PYTHONPATH": "."}

    def run(*args):
        return subprocess.run([shim, *args], cwd=root, env=env, capture_output=True, text=True)

    assert run("setup").returncode == 0
    assert "Nothing to change" in run("repair", "--global-runtime").stdout
    shutil.rmtree(shim.parents[1])
