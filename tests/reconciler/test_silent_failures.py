"""What used to go wrong without a word: each is now refused, or said."""

import os
import shlex

import pytest

from memory import Entry, save
from tests.reconciler.scenes import actions, alerts, cli, data
from tests.support import commit_all, git, snapshot, write
from workspace.errors import FileError
from workspace.repo import Repo

CONFIG = "harness.config.json"


def lose(path, text):
    path.unlink() if text is None else path.write_text(text)


@pytest.mark.parametrize("text", [None, "", "\ufeff \r\n", "// later\n"])
def test_a_lost_config_is_a_broken_one_until_a_person_starts_anew(root, text):
    cli(root, "setup")
    lose(root / CONFIG, text)
    before = snapshot(root)
    assert "harness config init" in alerts(root)["config.json.valid"]["message"]
    for command in (["setup"], ["repair"], ["config", "show"], ["config", "set", "version", "1"]):
        assert "had settings" in "".join(cli(root, *command, code=1))
    assert snapshot(root) == before
    cli(root, "config", "init")
    cli(root, "verify")
    assert ("// later" in (root / CONFIG).read_text()) == (text == "// later\n")


@pytest.mark.parametrize("text", [None, ""])
def test_a_long_lived_reader_does_not_fall_back_to_the_defaults(root, text):
    repo = Repo(root)
    assert repo.config().testing.fast_command is None
    write(root, {CONFIG: {"ignored": ["secret"]}})
    assert "secret" in repo.config().ignored
    lose(root / CONFIG, text)
    with pytest.raises(FileError, match="had settings"):
        repo.config()
    write(root, {CONFIG: {}})
    assert "secret" not in repo.config().ignored


@pytest.fixture
def sparse(root):
    cli(root, "setup")
    cli(root, "feature", "add", "kept")
    commit_all(root)
    git(root, "sparse-checkout", "set", "--cone", "src")
    return root


def test_a_sparse_checkout_without_the_state_is_refused(sparse):
    for command in (["setup"], ["verify"], ["feature", "add", "other"]):
        assert "git sparse-checkout add .harness" in "".join(cli(sparse, *command, code=1))
    assert git(sparse, "status", "--porcelain").stdout == ""


def test_other_files_that_a_sparse_checkout_leaves_out_are_skipped(sparse):
    git(sparse, "sparse-checkout", "add", ".harness")
    assert actions(sparse, "setup") == []
    cli(sparse, "verify")
    assert "git sparse-checkout add .agents .claude" in cli(sparse, "doctor").out
    assert "kept" in cli(sparse, "feature", "list").out


@pytest.mark.parametrize(
    ("rule", "said"),
    [(".harness/", "files in .harness/"), (".vscode/", "git ignores .vscode/mcp.json")],
)
def test_setup_and_doctor_say_what_git_hides(root, rule, said):
    write(root, {".gitignore": rule})
    assert said in cli(root, "setup").out
    assert said in cli(root, "doctor").out
    write(root, {".gitignore": ""})
    assert "git ignores" not in cli(root, "doctor").out


@pytest.mark.parametrize("start", [0, 4096])
def test_doctor_finds_a_corrupt_memory(root, start):
    cli(root, "setup")
    save(Repo(root), Entry(type="note", title="A title", content="Some words"))
    assert "memory.readable" not in alerts(root)
    database = root / ".git/harness/memory.sqlite"
    whole = database.read_bytes()
    database.write_bytes(whole[:start] + b"x" * 4096 + whole[start + 4096 :])
    assert "memory.sqlite: is damaged" in alerts(root)["memory.readable"]["message"]
    cli(root, "verify")


@pytest.mark.skipif(os.name == "nt", reason="the clone needs run bits")
def test_without_file_modes_setup_gives_the_command_that_makes_a_clone_pass(root, tmp_path):
    def clone_passes(name):
        commit_all(root)
        git(root, "clone", "--quiet", ".", tmp_path / name)
        return data(tmp_path / name, "verify", code=None)["passed"]

    git(root, "config", "core.fileMode", "false")
    told = cli(root, "setup", "--layout", "full").out
    assert not clone_passes("before")
    git(root, *shlex.split(told.partition("`git ")[2].partition("`")[0]))
    assert clone_passes("after")
    assert "--chmod" not in cli(root, "doctor").out


def test_repair_removes_what_killed_writes_left(root):
    cli(root, "setup")
    before = snapshot(root)
    left = [
        ".AGENTS.md.harness-tmp",
        ".harness/progress/.0a1b.harness-tmp",
        "specs/a/.0a1b.harness-tmp",
    ]
    write(root, dict.fromkeys([*left, "mine.harness-tmp"], "half"))
    (root / "AGENTS.md").unlink()
    assert actions(root, "repair") == [*(("prune", path) for path in left), ("create", "AGENTS.md")]
    assert snapshot(root) == before | {"mine.harness-tmp": b"half"}


def test_the_plan_shows_the_first_config_with_its_test_command(root):
    write(root, {"go.mod": "module a\n"})
    assert '"fastCommand": "go test' in cli(root, "setup", "--plan").out


def test_a_healthy_repo_shows_nothing_that_reads_as_a_fault(root):
    write(root, {CONFIG: {"testing": {"fastCommand": "git --version"}}})
    shown = "".join(
        cli(root, name).out for name in ("setup", "repair", "doctor", "verify", "status")
    )
    words = ("missing", "needs_", "invalid", "stale", "degraded", "fail", "fix:", "warn")
    assert [word for word in words if word in shown.replace(str(root), "")] == []
