import hashlib
import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

import memory
from memory import Entry, exchange
from tests.memory.helpers import DATABASE, FORMER, found, note, save_as_arufheim_harness
from tests.support import PROJECT, commit_all, git, harness, snapshot, write
from workspace.errors import HarnessError
from workspace.freshness import Fresh
from workspace.repo import Repo

SAVER = """
import pathlib, sys
import memory
from workspace.repo import Repo
repo = Repo(pathlib.Path(sys.argv[1]))
print("ready", flush=True)
input()
for number in range(int(sys.argv[3])):
    print(memory.save(repo, memory.Entry("note", sys.argv[2], str(number))).entry.id, flush=True)
"""


def start_savers(root, processes, saves):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": PROJECT}
    savers = [
        subprocess.Popen([sys.executable, "-c", SAVER, root, f"saver{n}", str(saves)], **pipes)
        for n in range(processes)
    ]
    for saver in savers:
        assert saver.stdout.readline() == "ready\n"
    for saver in savers:
        print(file=saver.stdin, flush=True)
    return savers


def test_known_content_changes_nothing_and_a_known_topic_is_replaced(repo):
    first = memory.save(repo, Entry("note", "T", "floats", topic_key="money", why="quick"))
    again = memory.save(repo, Entry("note", "T", "floats", "", "money", "quick"))
    assert again == (first.entry, "unchanged")
    note(repo, "other")
    second = memory.save(repo, Entry("decision", "T", "cents", topic_key="money"))
    assert (second.entry.id, second.outcome, memory.get(repo, 1).why) == (1, "updated", None)
    assert (found(repo, "floats"), found(repo, "cents"), found(repo)) == ([], [1], [1, 2])


def test_the_hash_is_that_of_arufheim_harness():
    text = (
        '{"type":"note","title":"Ñ","content":"a\\nb","feature":null,"topic_key":null,"why":null,'
        '"where":"w","learned":null,"session_key":null}'
    )
    digest = hashlib.sha256(text.encode()).hexdigest()
    assert Entry("note", "Ñ", "a\nb", where="w").content_hash == digest


def test_text_is_stored_as_it_is(repo):
    text = " '); DROP TABLE memories; --\r\n\0\x1b "
    assert memory.get(repo, note(repo, text)).content == text
    assert memory.get(repo, note(repo, "half \ud83d")).content == "half ?"


@pytest.mark.parametrize(
    ("content", "cause"), [(" \n", "blank"), ("x" * 100_001, "at most")], ids="ab"
)
def test_a_refused_entry_creates_nothing(repo, content, cause):
    with pytest.raises(HarnessError, match=cause):
        note(repo, content)
    assert not (repo.root / DATABASE).exists()


def test_forgetting_leaves_no_trace_and_frees_no_id(repo):
    note(repo, "kept")
    note(repo, "the password is zebraquux", feature="zebraquux")
    with pytest.raises(HarnessError, match="#9"):
        memory.forget(repo, [2, 9])
    memory.forget(repo, [2, 2])
    assert not any(b"braquux" in data for data in snapshot(repo.root / ".git/harness").values())
    assert (found(repo, "password"), note(repo, "next")) == ([], 3)


def test_reads_create_nothing(repo):
    assert (found(repo), found(repo, "a"), memory.recent_blockers(repo)) == ([], [], [])
    with pytest.raises(HarnessError, match="no memory #1"):
        memory.forget(repo, [1])
    assert not repo.harness_dir.exists() and not (repo.root / DATABASE).parent.exists()


@pytest.mark.parametrize("has_git", [True, False])
def test_the_database_of_arufheim_harness_is_read_untouched_and_saved_to(repo, has_git):
    if not has_git:
        shutil.rmtree(repo.root / ".git")
    entries = [Entry("blocker", f"B{n}", f"缓存失效 {n}") for n in range(1, 5)]
    for number, entry in enumerate(entries, 1):
        save_as_arufheim_harness(repo, number * 10, entry)
    before = snapshot(repo.root), repo.harness_dir.stat().st_mtime_ns
    assert [blocker["id"] for blocker in memory.recent_blockers(repo)] == [40, 30, 20]
    assert found(repo, "缓存") == found(repo) == [40, 30, 20, 10]
    assert (snapshot(repo.root), repo.harness_dir.stat().st_mtime_ns) == before
    assert memory.save(repo, entries[0]).outcome == "unchanged"
    assert note(repo, "new") == 41
    save_as_arufheim_harness(repo, 42, Entry("note", "Back", "旧工具"))
    assert found(repo, "工具") == [42]
    assert (note(repo, "newer"), found(repo, "工具")) == (43, [42])


def test_memory_jsonl_is_imported_once(repo):
    def line(entry_id, title, **more):
        fields = {"timestamp": "2026-01-01T00:00:00.000Z", "type": "blocker", "content": "old"}
        return json.dumps({"id": entry_id, "title": title, **fields, **more}, ensure_ascii=False)

    lines = [line(7, "a\u2028b"), "", '{"id":8}', line(7, "clash"), line(3, "c"), line(9, "ñ")]
    data = "\ufeff" + "\r\n".join(lines)
    write(repo.root, {".harness/memory.jsonl": data.encode().rpartition(b"\xb1")[0]})
    assert (sorted(found(repo, "old")), len(memory.recent_blockers(repo))) == ([3, 7], 2)
    assert not (repo.root / FORMER).exists()
    assert note(repo, "new") == 8
    assert memory.get(repo, 7)[1:3] == ("a\u2028b", "old")
    memory.forget(repo, [3, 7, 8])
    assert (found(repo), note(repo, "after"), found(repo)) == ([], 9, [9])


def make_newer(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (make_newer, "upgrade harness"),
        (lambda path: path.write_text("<<<<<<< not a database\n" * 50), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:6000]), "damaged"),
    ],
)
def test_an_unusable_database_is_reported_and_left_alone(repo, spoil, cause):
    note(repo, "first", type="blocker")
    spoil(repo.root / DATABASE)
    before = snapshot(repo.root / ".git/harness")
    for use in (lambda: note(repo, "second"), lambda: found(repo, "first"), lambda: found(repo)):
        with pytest.raises(HarnessError, match=f"memory.sqlite: .*{cause}"):
            use()
    assert memory.recent_blockers(repo) == []
    assert snapshot(repo.root / ".git/harness") == before


def test_cached_status_sees_a_new_blocker_even_while_the_database_is_held_open(repo):
    blockers = Fresh(lambda: [each["content"] for each in memory.recent_blockers(repo)])
    assert blockers.get() == []
    note(repo, "one", type="blocker")
    with closing(sqlite3.connect(repo.root / DATABASE)) as other:
        other.execute("SELECT * FROM memories").fetchall()
        assert blockers.get() == ["one"]
        note(repo, "two", type="blocker")
        assert blockers.get() == ["two", "one"]


def test_six_processes_start_at_once_with_no_database(repo):
    savers = start_savers(repo.root, 6, 20)
    seen = 0
    while any(saver.poll() is None for saver in savers):
        before, seen = seen, len(found(repo, "saver*", limit=200))
        assert seen >= before
    ids = [int(line) for saver in savers for line in saver.communicate()[0].split()]
    assert sorted(ids) == list(range(1, 121))


def test_threads_that_save_and_search(repo):
    def work(number):
        return [note(repo, f"word{number}")] == found(repo, f"word{number}")

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(80)))


def test_what_was_acknowledged_survives_a_kill(repo):
    [saver] = start_savers(repo.root, 1, 100_000)
    acknowledged = {int(saver.stdout.readline()) for _ in range(15)}
    saver.kill()
    saver.communicate()
    assert acknowledged <= {entry.id for entry in exchange.all_entries(repo)}
    assert note(repo, "after") > 15


@pytest.mark.parametrize("below", [".", "apps/web"])
@pytest.mark.parametrize("kind", ["plain", "bare", "separate", "submodule"])
def test_worktrees_share_one_memory(root, kind, below):
    write(root, {f"{below}/harness.config.json": {}})
    commit_all(root)
    base = root.parent / "a b#%é"
    base.mkdir()
    first, second = base / "first", base / "second"
    if kind == "bare":
        git(base, "clone", "--bare", root, ".git")
        git(base, "worktree", "add", first)
    elif kind == "submodule":
        git(base, "init")
        git(base, "-c", "protocol.file.allow=always", "submodule", "add", root, "first")
    else:
        git(base, "clone", *["--separate-git-dir=store"] * (kind == "separate"), root, first)
    git(first, "worktree", "add", second)
    note(Repo(second / below), "from the second")
    note(Repo(first / below), "from the first")
    for checkout in (first, second):
        git(checkout, "clean", "-ffdx")
    assert found(Repo(first / below)) == found(Repo(second / below)) == [2, 1]
    assert not (second / below / ".harness").exists() and not (base / ".harness").exists()


def test_a_correction_outlasts_an_entry_from_a_clock_that_is_ahead(repo):
    ahead = (datetime.now(UTC) + timedelta(minutes=10)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    theirs = Entry("decision", "Money", "Floats", topic_key="money", timestamp=ahead)
    exchange.merge(repo, [theirs])
    corrected = note(repo, "Cents", topic_key="money")
    assert exchange.merge(repo, [theirs]) == {"added": 0, "updated": 0, "unchanged": 1}
    assert memory.get(repo, corrected).content == "Cents"


def test_export_says_that_another_kind_of_file_is_no_export(repo):
    note(repo, "a")
    target = repo.root / "README.md"
    target.write_text("# Mine\n")
    said = " ".join(harness(repo.root, "memory", "export", "README.md", code=1).stderr.split())
    assert "is not an export" in said and "import" not in said
    assert target.read_text() == "# Mine\n"
    harness(repo.root, "memory", "export", "README.md", "--force")
    assert exchange.read_file(target).entries[0].content == "a"
