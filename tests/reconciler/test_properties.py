"""Seeded properties of the reconciler, over repos whose files people wrote in many styles."""

import json
import random
import subprocess
import sys

import pytest

from reconciler.reconcile import converge, prepare
from reconciler.request import Request
from tests.reconciler.scenes import actions, cli, pending, peoples_files
from tests.support import HARNESS, environment, git, snapshot, write
from workspace import files
from workspace.errors import FileError
from workspace.repo import Repo

CLIENTS = ["claude", "codex", "copilot", "opencode", "gemini", "cursor"]
JSON_FILES = {
    ".mcp.json": "mcpServers",
    ".vscode/mcp.json": "servers",
    ".cursor/mcp.json": "mcpServers",
    ".cursor/hooks.json": "hooks",
    ".gemini/settings.json": "mcpServers",
    ".claude/settings.json": "permissions",
    "opencode.jsonc": "mcp",
}
MARKDOWN_LINES = ["# Team", "", "Run lint first.", "```sh\nmake\n```", "- año 导出", "  "]
TOML_PARTS = ["# note", 'model = "m"', "", '[mcp_servers.db]\ncommand = "db" # ours', "[agents]"]


def as_people_save(rng, text):
    text += rng.choice(["", "\n", "\n\n"])
    return rng.choice(["", "", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n"]))


def some_json(rng, parent):
    value = rng.choice([{}, {parent: {}}, {parent: {"db": {"command": "db"}}, "x": [1, 2.0]}])
    text = json.dumps(value, indent=rng.choice([None, 2, 4, "\t"]))
    return rng.choice(["", text, text, f"// ours\n{text}", text.replace("{", "{ /* c */ ", 1)])


def peoples_repo(rng, root):
    contents = {path: some_json(rng, parent) for path, parent in JSON_FILES.items()}
    for path in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".gitattributes", "CHECKPOINTS.md"):
        contents[path] = "\n".join(rng.choices(MARKDOWN_LINES, k=rng.randint(0, 5)))
    contents[".codex/config.toml"] = "\n".join(p for p in TOML_PARTS if rng.random() < 0.6)
    write(root, {p: as_people_save(rng, t) for p, t in contents.items() if rng.random() < 0.7})


def some_config(rng):
    scaffold = {
        "layout": rng.choice(["thin", "full"]),
        "localClients": rng.sample(CLIENTS, rng.randint(0, 6)),
        "hooks": rng.random() < 0.5,
    }
    servers = {
        "files": {"command": "fs", "args": rng.sample("abc", 2), "env": {"K": "${K}", "L": "1"}},
        "web": {"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${T}"}},
    }
    return {
        "scaffold": scaffold,
        "mcpServers": dict(rng.sample([*servers.items()], rng.randint(0, 2))),
    }


@pytest.mark.parametrize("seed", range(25))
def test_apply_leaves_an_empty_plan_and_uninstall_gives_back_every_byte(root, seed):
    rng = random.Random(seed)
    peoples_repo(rng, root)
    before = snapshot(root)
    for _ in range(3):
        write(root, {"harness.config.json": some_config(rng)})
        converge(Repo(root), Request())
        assert not prepare(Repo(root), Request()).plan.writes
        assert not (root / ".git/harness/backups").exists()
    converge(Repo(root), Request(remove=True))
    assert peoples_files(root) == before


def fail_at(patch, number):
    """Make the `number`th rename from now fail, as a full disk would."""
    real, calls = files.replace, iter(range(10_000))

    def replace(source, target):
        if next(calls) == number:
            raise OSError(28, "No space left on device")
        real(source, target)

    patch.setattr(files, "replace", replace)


@pytest.mark.parametrize("seed", range(2))
def test_a_failure_at_any_write_leaves_a_repo_that_the_next_run_converges(tmp_path, seed):
    def start(name):
        rng, root = random.Random(seed), tmp_path / name
        root.mkdir()
        peoples_repo(rng, root)
        before = snapshot(root)
        if seed:  # A change of config, with updates and prunes, and not a first setup.
            write(root, {"harness.config.json": some_config(rng)})
            converge(Repo(root), Request())
        config = some_config(rng)
        config["scaffold"] |= {"layout": "thin", "localClients": CLIENTS[:4]}
        write(root, {"harness.config.json": config})
        return root, before

    def result(root):
        return {k: v for k, v in snapshot(root).items() if k != ".harness/feature_list.json"}

    clean, _ = start("clean")
    run, _ = converge(Repo(clean), Request())
    for number in range(sum(step.after is not None for step in run.plan.writes)):
        root, before = start(f"failing-{number}")
        with pytest.MonkeyPatch.context() as patch, pytest.raises(FileError, match="No space"):
            fail_at(patch, number)
            converge(Repo(root), Request())
        converge(Repo(root), Request())
        assert result(root) == result(clean)
        converge(Repo(root), Request(remove=True))
        assert peoples_files(root) == before


KILLED_SETUP = """
import os, sys, repo_harness
sys.path.insert(0, repo_harness.code_folder())
real, calls = os.replace, iter(range(1000))
os.replace = lambda *paths: os._exit(9) if next(calls) == int(sys.argv[-1]) else real(*paths)
from cli.app import run
run(["setup"])
"""


@pytest.mark.parametrize("number", [1, 8, 20])
def test_a_kill_leaves_no_litter_after_the_next_run(root, number):
    killed = subprocess.run([sys.executable, "-c", KILLED_SETUP, str(number)], cwd=root)
    assert killed.returncode == 9
    assert any(name.endswith(files.TEMPORARY_SUFFIX) for name in snapshot(root))
    cli(root, "setup")
    assert not any(name.endswith(files.TEMPORARY_SUFFIX) for name in snapshot(root))
    assert pending(root) == []


def test_a_plan_survives_a_write_that_ends_while_it_is_read(root, monkeypatch):
    cli(root, "setup")
    under_way = root / f".AGENTS.md{files.TEMPORARY_SUFFIX}"
    under_way.write_bytes((root / "AGENTS.md").read_bytes())
    read = files.read_bytes

    def read_as_the_write_ends(path, *limit):
        content = read(path, *limit)
        if path == under_way:
            path.replace(root / "AGENTS.md")
        return content

    monkeypatch.setattr(files, "read_bytes", read_as_the_write_ends)
    assert actions(root, "setup") == []
    assert not under_way.exists()


def test_setups_at_the_same_time_agree(root):
    write(root, {"AGENTS.md": "Rules\n"})
    command = [HARNESS, "setup", "--json"]
    runs = [
        subprocess.Popen(command, cwd=root, env=environment(), stdout=subprocess.DEVNULL)
        for _ in range(4)
    ]
    assert [run.wait(120) for run in runs] == [0] * 4
    assert pending(root) == []
    assert git(root, "config", "--get-all", "merge.harness.name").stdout.count("\n") == 1
