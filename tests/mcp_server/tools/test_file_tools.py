import os
import random
import sys

import pytest

from tests.mcp_server.client import in_process
from tests.support import snapshot, write
from workflow.backlog.store import Backlog
from workspace.repo import Repo
from workspace.search import text as text_reader

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links and modes")


@pytest.fixture
def client(root):
    # The probe leaves no metrics or log, so a snapshot shows only what the tool did.
    with in_process(root, name="harness-probe") as client:
        yield client


@pytest.mark.parametrize(
    "saved", [b"a\nb\nc\n", b"a\nb\nc", b"a\r\nb\r\nc\r\n", b"\xef\xbb\xbfa\nb\r\nc\n"]
)
def test_a_file_reads_the_same_however_it_was_saved(root, client, saved):
    write(root, {"f.txt": saved})
    reply = client.data("read_file", path="f.txt")
    assert {key: reply[key] for key in reply.keys() - {"lineEnds", "finalNewline", "bom"}} == {
        "path": "f.txt",
        "sizeBytes": len(saved),
        "totalLines": 3,
        "startLine": 1,
        "endLine": 3,
        "truncatedBySize": False,
        "content": "a\nb\nc",
    }


def test_ranges_are_inclusive_and_clamped(root, client):
    write(root, {"f": "a\nb\nc\n", "empty": ""})
    assert client.data("read_file", path="f", start_line=2, end_line=2)["content"] == "b"
    assert client.data("read_file", path="f", end_line=99)["endLine"] == 3
    assert client.data("read_file", path="f", start_line=9)["content"] == ""
    assert client.data("read_file", path="empty")["totalLines"] == 1
    assert "below start_line" in client.error("read_file", path="f", start_line=2, end_line=1)


def test_what_cannot_be_read_is_named(root, client):
    write(root, {"logo.png": b"\x89PNG\0\0", "src/a": "", "wide.txt": "hi".encode("utf-16")})
    write(root, {"latin.txt": "año".encode("latin-1")})
    assert "binary file (6 bytes)" in client.error("read_file", path="logo.png")
    assert "UTF-16" in client.error("read_file", path="wide.txt")
    assert "is a folder" in client.error("read_file", path="src")
    assert "no such file" in client.error("read_file", path="absent")
    assert "not a valid path" in client.error("read_file", path="a\0b")
    assert "not UTF-8" in client.data("read_file", path="latin.txt")["warning"]


@posix_only
def test_a_pipe_is_refused_and_not_waited_for(root, client):
    os.mkfifo(root / "pipe")
    assert "not a regular file" in client.error("read_file", path="pipe")
    assert "not a regular file" in client.error("write_file", path="pipe", content="x")
    assert client.data("search_repo", query="x")["matches"] == []


def test_a_5_mb_line_gives_a_bounded_reply_that_says_how_to_go_on(root, client):
    write(root, {"one.js": "x" * 5_000_000 + "END"})
    first = client.data("read_file", path="one.js")
    assert first["truncatedBySize"]
    assert f"start_line=1, start_column={len(first['content']) + 1}" in first["note"]
    assert client.data("read_file", path="one.js", start_column=4_999_999)["content"] == "xxEND"


@pytest.mark.parametrize("seed", range(4))
def test_following_the_notes_reads_every_character_once(root, client, monkeypatch, seed):
    monkeypatch.setattr(text_reader, "_BLOCK_CHARACTERS", 9000)
    monkeypatch.setattr(text_reader, "MAX_LINE_CHARACTERS", 500)
    rng = random.Random(seed)
    lengths = rng.choices([0, 3, 80, 900, 25_000], [20, 20, 20, 8, 1], k=200)
    text = "\n".join("".join(rng.choices('ab"\\é漢😀', k=n)) for n in [*lengths, 1])
    write(root, {"f": text})
    read, place = "", {}
    while (reply := client.data("read_file", path="f", **place))["truncatedBySize"]:
        pairs = reply["note"].rpartition("with ")[2].rstrip(".").split(", ")
        place = dict(pair.split("=") for pair in pairs)
        read += reply["content"] + ("" if "start_column" in place else "\n")
    assert read + reply["content"] == text


def test_ignored_binds_reading_except_for_workflow_files(root, client):
    hidden = [".env", "app/.env", "keys/a.pem", "node_modules/a.js", ".harness/inventory.json"]
    shown = [".harness/feature_list.json", ".harness/progress/current.md", ".harness/inbox/a.md"]
    shown += [".harness/metrics/loops/1_a.json", ".env.example"]
    write(root, dict.fromkeys([*hidden, *shown, "sub/.git/config"], "x"))
    ignored = [".env*", "!.env.example", "keys/**/*.{pem,key}", "*.md"]
    write(root, {"harness.config.json": {"ignored": ignored}})
    for path in [*hidden, ".git/config", "sub/.git/config", ".ENV", "keys/../.env"]:
        assert "`ignored`" in client.error("read_file", path=path)
    for path in shown:
        assert client.data("read_file", path=path)["content"] == "x"


@posix_only
def test_a_link_does_not_open_an_ignored_file(root, client):
    write(root, {".env": "x", "harness.config.json": {"ignored": [".env"]}})
    (root / ".harness/inbox").mkdir(parents=True)
    for link in ("notes.txt", ".harness/inbox/a.md"):
        (root / link).symlink_to(root / ".env")
        assert "`ignored`" in client.error("read_file", path=link)


def test_writing_makes_folders_and_appends(root, client):
    reply = client.data("write_file", path="specs/a/design.md", content="ñ\n")
    assert reply == {"path": "specs/a/design.md", "bytesWritten": 3, "append": False}
    client.data("write_file", path="specs/a/design.md", content="b", append=True)
    assert (root / "specs/a/design.md").read_bytes() == "ñ\nb".encode()
    assert "limit" in client.error("write_file", path="big", content="é" * 600_000)
    assert "is a folder" in client.error("write_file", path="specs", content="")
    assert "cannot be written" in client.error("write_file", path="specs/a/design.md/x", content="")


def test_pipelined_appends_all_land_in_order(root, client):
    calls = [client.start("write_file", path="f", content=f"{n}\n", append=True) for n in range(60)]
    assert not any(call.result().is_error for call in calls)
    assert (root / "f").read_text().split() == list(map(str, range(60)))


@posix_only
def test_overwriting_keeps_the_mode_and_writes_the_exact_bytes(root, client):
    write(root, {"run.sh": "old"})
    (root / "run.sh").chmod(0o755)
    client.data("write_file", path="run.sh", content="a\r\nb\n")
    assert (root / "run.sh").read_bytes() == b"a\r\nb\n"
    assert (root / "run.sh").stat().st_mode & 0o777 == 0o755


@posix_only
def test_paths_stay_inside_the_repo(root, client):
    sibling = root.with_name("repo-old")
    write(sibling, {"f": "theirs"})
    write(root, {"real": "ours"})
    (root / "link").symlink_to(sibling)
    (root / "alias").symlink_to("real")
    for path in ("link/a/b/c", "link/f", "../repo-old/f", sibling / "f", "C:/f"):
        for tool in ("read_file", "write_file"):
            message = client.error(tool, path=str(path), content="x")
            assert "outside the repo" in message or "must be relative" in message
    assert os.listdir(sibling) == ["f"]
    assert "write to real instead" in client.error("write_file", path="alias", content="x")


@posix_only
def test_a_root_that_is_reached_through_a_link_works(root):
    (link := root.with_name("shortcut")).symlink_to(root)
    with in_process(link) as client:
        client.data("write_file", path="a/b", content="x")
        assert client.data("list_files")["files"] == ["a/b"]


PROTECTED = """
    harness.config.json HARNESS.Config.json harness.config.json. harness.config.json::$DATA
    src/../harness.config.json harness.config.json/x pkg/harness.config.json feature_list.json
    .git/config .GIT/hooks/pre-commit vendor/lib/.git vendor/lib/.git/config .g\u200cit/config
    .harness .harness/inventory.json .harness/runtime/harness .harness/feature_list.json
    .harness/progress/current.md .harness/progress/head_a.md .harness/progress/impl_a/x
    .harness/metrics/loops/1_a.json .harness/memory.sqlite .harness/inbox/processed/a.md
    .harness/inbox/README.md .Harness/.gitignore .worktrees/a/.harness/feature_list.json
    .mcp.json app/.mcp.json .github/mcp.json .github/hooks/a.json .claude/settings.json
    .claude/settings.local.json .claude/settings-ci.json .codex/config.toml .codex/hooks.json
    opencode.json opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc .vscode/mcp.json
    .VSCode/Settings.json .gemini/settings.json .cursor/mcp.json .cursor/hooks.json
    .opencode/plugins/a.js
""".split()  # noqa: SIM905

WRITABLE = """
    .harness/progress/impl_a.md .harness/progress/review_a.md .harness/progress/spec_a.md
    .harness/progress/explore_a.md .harness/inbox/idea.md specs/a/tasks.md progress/current.md
    .gitignore .github/workflows/ci.yml .harness-docs/specs.md .vscode/launch.json AGENTS.md
""".split()  # noqa: SIM905


def test_config_git_bindings_and_state_are_protected(root, client):
    for path in PROTECTED:
        assert "is protected" in client.error("write_file", path=path, content="x"), path
    assert snapshot(root) == {}
    for path in WRITABLE:
        client.data("write_file", path=path, content="x")
        assert (root / path).read_text() == "x"


def test_root_legacy_state_is_protected(root, client):
    write(root, {"feature_list.json": []})
    for path in ("feature_history.json", "progress/current.md", "inbox/processed/a.md"):
        assert "is protected" in client.error("write_file", path=path, content="x")
    for path in ("progress/impl_a.md", "inbox/idea.md"):
        assert client.data("write_file", path=path, content="x")["bytesWritten"] == 1


@posix_only
def test_protection_follows_links_both_ways(root, client):
    write(root, {"shared/servers.json": {}, "shared/harness.json": {}, "editor/a": ""})
    (root / ".mcp.json").symlink_to("shared/servers.json")
    (root / "harness.config.json").symlink_to("shared/harness.json")
    (root / ".vscode").symlink_to("editor")
    (root / "door").symlink_to(".git")
    for path in ("shared/servers.json", "shared/harness.json", "editor/mcp.json", "door/config"):
        assert "is protected" in client.error("write_file", path=path, content="x")


@pytest.mark.parametrize("state", ["list", "files"])
def test_the_backlog_is_read_and_not_written_in_either_format(root, client, state):
    write(root, {"harness.config.json": {"scaffold": {"state": state}}})
    feature = client.data("harness_add", name="export")["added"]
    path = Backlog(Repo(root)).path_of(feature).relative_to(root).as_posix()
    assert path.startswith(".harness/features/") == (state == "files")
    assert '"export"' in client.data("read_file", path=path)["content"]
    assert "is protected" in client.error("write_file", path=path, content="x")
