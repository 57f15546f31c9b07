"""A memory that lies in the working tree gets to where `git clean` cannot reach it."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

import memory
from memory import Entry, database, exchange, rows
from tests.mcp_server.client import in_process
from tests.memory.helpers import DATABASE, FORMER, found, note, save_as_arufheim_harness
from tests.support import HARNESS, PROJECT, commit_all, git, harness, snapshot, write
from workspace.errors import HarnessError
from workspace.repo import Repo


def stored_by(release, root):
    (root / ".harness").mkdir(exist_ok=True)
    shutil.copy(PROJECT / "tests/stored" / release / "memory.sqlite", root / FORMER)
    return database.read(root / FORMER, rows.select)


def leave_in_the_log(path):
    """As a killed server does: the last save is only in the write-ahead log."""
    with closing(sqlite3.connect(path)) as db:
        with db:
            entry = rows.put(db, Entry("note", "Logged", "zebra", timestamp="2026"))
        left = {suffix: path.with_name(path.name + suffix) for suffix in ("", "-wal", "-shm")}
        contents = {file: file.read_bytes() for file in left.values()}
    for file, data in contents.items():
        file.write_bytes(data)
    return entry


@pytest.mark.parametrize("release", ["2.0.0", "2.1.0"])
def test_one_search_carries_over_what_a_release_stored(repo, release):
    entries = [*stored_by(release, repo.root), leave_in_the_log(repo.root / FORMER)]
    assert found(repo, "zebra") == [entries[-1].id]
    git(repo.root, "clean", "-fdx")
    assert not repo.harness_dir.exists()
    assert len(entries) > 1 and exchange.all_entries(repo) == entries
    assert found(repo, entries[0].title)[0] == entries[0].id


@pytest.mark.parametrize("command", ["setup", "status", "mcp"])
def test_the_first_command_after_an_upgrade_carries_it_over(repo, command):
    entries = stored_by("2.1.0", repo.root)
    if command == "mcp":
        with in_process(repo.root) as client:
            client.tools()
    else:
        harness(repo.root, command)
    git(repo.root, "clean", "-fdx")
    assert exchange.all_entries(repo) == entries


def test_a_memory_from_before_git_init_keeps_its_ids_and_its_index_by_meaning(repo):
    shutil.rmtree(repo.root / ".git")
    memory.forget(repo, [note(repo, text) for text in "abc"][1:])
    write(repo.root, {f"{FORMER}-meaning": "vectors"})
    git(repo.root, "init")
    assert (found(repo), note(repo, "d")) == ([1], 4)
    assert (repo.root / f"{DATABASE}-meaning").read_text() == "vectors"


def test_an_older_release_may_go_on_saving_and_nothing_forgotten_comes_back(repo):
    save_as_arufheim_harness(repo, 1, Entry("note", "Old", "zebraquux"))
    assert note(repo, "ours") == 2
    before = snapshot(repo.root)
    memory.forget(repo, [1])
    assert not any(b"braquux" in data for data in snapshot(repo.root).values())
    write(repo.root, before)  # as a checkout does where the file is committed
    save_as_arufheim_harness(repo, 2, Entry("note", "Later", "theirs"))
    assert [entry.content for entry in exchange.all_entries(repo)] == ["ours", "theirs"]


def test_a_worktree_brings_the_main_checkouts_memory_and_its_own(repo):
    write(repo.root, {"a": ""})
    commit_all(repo.root)
    other = Repo(repo.root.with_name("other"))
    git(repo.root, "worktree", "add", other.root)
    save_as_arufheim_harness(repo, 1, Entry("note", "A", "main"))
    save_as_arufheim_harness(other, 1, Entry("note", "B", "other"))
    assert (found(other, "main"), found(repo, "other")) == ([1], [2])


def test_a_damaged_former_file_is_named_and_left_alone(repo):
    write(repo.root, {FORMER: "no database\n" * 50})
    for use in (lambda: found(repo), lambda: note(repo, "a")):
        with pytest.raises(HarnessError, match=r"\.harness.memory\.sqlite: is damaged"):
            use()
    assert not (repo.root / DATABASE).exists()


def test_uninstall_keeps_the_memory_unless_it_purges(repo):
    harness(repo.root, "setup")
    note(repo, "kept")
    assert DATABASE in "".join(harness(repo.root, "uninstall").stdout.split())
    assert "deletes the memory" in harness(repo.root, "uninstall", "--purge", "--plan").stdout
    commit_all(repo.root)
    git(repo.root, "worktree", "add", "../other")
    harness(repo.root.with_name("other"), "uninstall", "--purge", "--yes")
    assert found(repo) == [1]
    harness(repo.root, "uninstall", "--purge", "--yes")
    assert found(repo) == []


def test_an_export_holds_no_credential(repo):
    note(repo, "ghp_" + "a1B2c3" * 6)
    for target in ("-", "out.jsonl"):
        result = harness(repo.root, "memory", "export", target, code=1)
        assert "memory forget 1" in " ".join(result.stderr.split()) and not result.stdout
    assert snapshot(repo.root) == {}


@pytest.mark.parametrize("state", ["carried", "in the log", "not yet carried"])
def test_a_sandbox_reads_it_with_git_and_home_read_only(repo, home, state):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs user namespaces")
    if state == "not yet carried":
        save_as_arufheim_harness(repo, 1, Entry("note", "Old", "zebra"))
    else:
        note(repo, "zebra" if state == "carried" else "other")
    if state == "in the log":
        leave_in_the_log(repo.root / DATABASE)
    mounts = 'for each in .git "$HOME"; do mount --bind -o ro "$each" "$each" || exit 9; done'
    script = f'{mounts}; ! touch .git/x 2>/dev/null && "$0" memory search zebra'
    command = ["unshare", "-rm", "sh", "-c", script, HARNESS]
    result = subprocess.run(command, cwd=repo.root, env=os.environ, capture_output=True, text=True)
    assert result.returncode == 0 and "zebra" in result.stdout, result.stderr
