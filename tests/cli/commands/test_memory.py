import json

import memory
from memory import exchange
from tests.memory.helpers import DATABASE, FORMER, found, note
from tests.support import harness, harness_json, write
from workspace.repo import Repo


def test_search_show_and_forget(root):
    note(Repo(root), "Use \x1b[31mcents", "[bold]Money\n#9", why="Floats drift")
    listing = harness(root, "memory", "search", "money", "please").stdout
    assert "#1 [note] [bold]Money #9" in listing and "\\x1b[31mcents" in listing
    assert "The closest" in listing
    assert harness_json(root, "memory", "search", "--type", "blocker") == []
    assert "why: Floats drift" in harness(root, "memory", "show", 1).stdout
    assert harness_json(root, "memory", "forget", 1)["forgotten"][0]["why"] == "Floats drift"
    assert "no memory #1" in harness(root, "memory", "show", 1, code=1).stderr


def test_two_clones_converge_on_the_same_export(root, tmp_path):
    ours, theirs, file = Repo(root), Repo(tmp_path / "clone"), root / "team.jsonl"
    note(ours, "floats", topic_key="money")
    note(theirs, "缓存\u2028line")
    note(theirs, "cents", topic_key="money")
    note(ours, "ours")
    assert harness_json(root, "memory", "export", file)["exported"] == 2
    counts = harness_json(theirs.root, "memory", "import", file, "--repo-path", ".")
    assert counts == {"added": 1, "updated": 0, "unchanged": 1, "skipped": []}
    exchange.export_to(theirs, file)
    text = file.read_text("utf-8")
    merged = harness(root, "memory", "import", "-", stdin="\ufeff" + text).stdout
    assert "Added 1 memory; 1 updated, 1 already known" in merged
    assert harness(root, "memory", "export").stdout == text
    times = [json.loads(line)["timestamp"] for line in text.strip().split("\n")]
    assert times == sorted(times) and found(ours, "cents") == [1]


def test_export_does_not_overwrite_what_only_the_file_holds(root):
    repo, file = Repo(root), root / "team.jsonl"
    note(repo, "kept")
    note(repo, "dropped")
    exchange.export_to(repo, file)
    memory.forget(repo, [2])
    assert "--force" in harness(root, "memory", "export", file, code=1).stderr
    assert "dropped" in file.read_text()
    harness(root, "memory", "export", file, "--force")
    assert "dropped" not in file.read_text()
    assert "is a database" in harness(root, "memory", "export", DATABASE, "--force", code=1).stderr


def test_import_names_bad_lines_and_takes_the_good_ones(root):
    repo = Repo(root)
    memory.forget(repo, [note(repo, "forgotten")])
    good = {"id": 1, "timestamp": "2026-01-01T02:00+02:00", "type": "note", "title": "t"}
    good["content"] = "c"
    bad = [[], good | {"title": 5}, good | {"timestamp": "x"}, good | {"v": 2}, good | {"type": ""}]
    write(root, {"in.jsonl": "\n".join(["<<<<<<< HEAD", *map(json.dumps, [good, *bad])])})
    result = harness(root, "memory", "import", "in.jsonl", code=1)
    assert "in.jsonl:1: holds merge conflict markers" in result.stderr
    assert "in.jsonl:4: `title` must be text" in result.stderr and "6 skipped" in result.stdout
    assert memory.get(repo, 2).timestamp == "2026-01-01T00:00:00.000Z"


def test_import_of_another_database(root, tmp_path):
    note(Repo(tmp_path / "old"), "from an old worktree")
    harness(root, "memory", "import", tmp_path / "old" / FORMER)
    assert found(Repo(root), "worktree") == [1]
