import random
import shutil
import sys

import pytest

from tests.mcp_server.client import in_process
from tests.support import commit_all, git, write
from workspace.search import engine
from workspace.search import text as text_reader


@pytest.fixture(params=["committed", "untracked", "without git"])
def tree(request, root, monkeypatch):
    """Writes files, and gives a client. Every kind of checkout must answer alike."""
    monkeypatch.setattr(engine, "_FILES_WORTH_A_PROCESS", 0)
    if request.param == "without git":
        shutil.rmtree(root / ".git")
    with in_process(root, name="harness-probe") as client:

        def make(contents):
            write(root, contents)
            if request.param == "committed":
                commit_all(root)
            return client

        yield make


def places(reply):
    return [(match["path"], match["line"]) for match in reply["matches"]]


def test_globs(tree):
    names = [".dot", "a.py", "app/[id]/page.ts", "src/b.py", "src/deep/c.js", "src/ñ x.py"]
    client = tree(dict.fromkeys(names, ""))
    for pattern, expected in {
        " ": names,
        "*": [".dot", "a.py"],
        "src/*": ["src/b.py", "src/ñ x.py"],
        "./src/**/*.{js,ts}": ["src/deep/c.js"],
        "**/?.py": ["a.py", "src/b.py"],
        "src/deep": ["src/deep/c.js"],
        "app/[id]/*": ["app/[id]/page.ts"],
    }.items():
        assert client.data("list_files", pattern=pattern)["files"] == expected, pattern
    assert "**/*.py" in client.data("list_files", pattern="*.js")["note"]
    for pattern in ("../*", "/abs/*", "{a,..}/x"):
        assert "relative to the repo" in client.error("list_files", pattern=pattern)
    assert "alternatives" in client.error("list_files", pattern="{a,b}" * 30)


def test_gitignore_and_ignored_hide_files_from_both_tools(tree):
    shown = ["a.txt", "pkg/keep.log"]
    hidden = ["x.log", "out/a", "pkg/local", "node_modules/a/b", ".harness/a", "pkg/a.secret"]
    rules = {".gitignore": "*.log\r\nout/\r\n\\\n", "pkg/.gitignore": "!keep.log\n/local\n"}
    config = {"harness.config.json": {"ignored": ["*.secret"]}}
    client = tree(dict.fromkeys(shown + hidden, "needle") | rules | config)
    assert client.data("list_files")["files"] == sorted([*shown, *rules, *config])
    for regex in (False, True):
        found = client.data("search_repo", query="needle", regex=regex)
        assert places(found) == [(name, 1) for name in shown]


def test_a_match_in_file_900_of_1000_is_found_and_lists_are_paged(tree):
    names = [f"src/{'long-name-' * 5}{n:04}.txt" for n in range(1000)]
    client = tree(dict.fromkeys(names, "hay\n") | {names[900]: "hay\nneedle\n"})
    found = client.data("search_repo", query="needle")
    assert places(found) == [(names[900], 2)]
    assert (found["scannedFiles"], found["truncated"]) == (1000, False)
    listed = []
    while (page := client.data("list_files", offset=len(listed)))["truncated"]:
        listed += page["files"]
        assert f"offset={len(listed)}" in page["note"]
    assert listed + page["files"] == names
    more = client.data("search_repo", query="hay", offset=50)
    assert places(more) == [(name, 1) for name in names[50:100]]
    assert more["truncated"] and "offset=100" in more["note"]


def test_options_of_a_search(tree):
    client = tree({"a.py": b"\xef\xbb\xbfone\r\nTwo.\r\nthree\r\n", "b/c.md": "two!\nAÑO -e x"})
    [match] = client.data("search_repo", query="Two.", context_lines=2)["matches"]
    assert match == {
        "path": "a.py",
        "line": 2,
        "preview": "Two.",
        "context_before": ["one"],
        "context_after": ["three"],
    }
    for arguments, expected in [
        ({"query": "two."}, []),
        ({"query": "TWO", "ignore_case": True}, [("a.py", 2), ("b/c.md", 1)]),
        ({"query": "año", "case_insensitive": True}, [("b/c.md", 2)]),
        ({"query": "-e x"}, [("b/c.md", 2)]),
        ({"query": "wo", "include": "**/*.md"}, [("b/c.md", 1)]),
        ({"query": "^one$", "regex": True}, [("a.py", 1)]),
        ({"query": r"one\sTwo", "regex": True}, []),
        ({"query": r"\At(?<rest>\p{L}+)", "regex": True}, [("a.py", 3), ("b/c.md", 1)]),
    ]:
        assert places(client.data("search_repo", **arguments)) == expected, arguments


def test_big_files_are_searched_and_binary_ones_are_counted(tree):
    client = tree({"min.js": "x" * 5_000_000 + "needle" + "y" * 999, "a.bin": b"\0needle"})
    found = client.data("search_repo", query="needle")
    [match] = found["matches"]
    assert "needle" in match["preview"] and len(match["preview"]) == 240
    assert found["skipped"] == {"binary": {"count": 1, "files": ["a.bin"]}}


def test_a_match_across_two_pieces_of_a_long_line_is_found_once(root, monkeypatch):
    monkeypatch.setattr(text_reader, "_BLOCK_CHARACTERS", 8)
    monkeypatch.setattr(text_reader, "MAX_LINE_CHARACTERS", 8)
    write(root, {"f": "".join("x" * n + "needle" + "y" * 40 + "\n" for n in range(30))})
    with in_process(root) as client:
        found = client.data("search_repo", query="needle")
    assert places(found) == [("f", line) for line in range(1, 31)]


def test_tracked_files_count_even_if_ignored_and_so_do_nested_checkouts(root):
    write(root, {".gitignore": "*.gen", "a.gen": "needle", "gone": "needle", "module/b": "needle"})
    git(root / "module", "init", "--quiet")
    commit_all(root / "module")
    write(root, {".gitmodules": '[submodule "module"]\npath = module\nurl = ./module\n'})
    git(root, "add", "--force", "a.gen")
    commit_all(root)
    (root / "gone").unlink()
    write(root, {"nested/c": "needle"})
    git(root / "nested", "init", "--quiet")
    expected = ["a.gen", "module/b", "nested/c"]
    with in_process(root) as client:
        assert client.data("list_files")["files"] == [".gitignore", ".gitmodules", *expected]
        assert places(client.data("search_repo", query="needle")) == [(p, 1) for p in expected]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_links_are_not_followed(root, tree):
    write(root.parent, {"outside/f": "needle"})
    client = tree({"was-a-folder/f": "needle"})
    shutil.rmtree(root / "was-a-folder")
    (root / "was-a-folder").symlink_to(root.parent / "outside")
    (root / "link").symlink_to(root.parent / "outside/f")
    assert client.data("list_files")["files"] == []
    for regex in (False, True):
        assert client.data("search_repo", query="needle", regex=regex)["matches"] == []


def test_a_runaway_regex_stops_at_the_deadline_while_other_calls_go_on(root, monkeypatch):
    monkeypatch.setattr(engine, "REGEX_SECONDS", 1.5)
    write(root, {"0.txt": "aa\n", "a.txt": "a" * 60 + "!\n", "z.txt": "aa\n"})
    with in_process(root, generation="initialize") as client:
        slow = client.start("search_repo", query="(a|aa)+$", regex=True)
        for _ in range(5):
            assert client.data("read_file", path="z.txt")["content"] == "aa"
        assert not slow.done()
        found = slow.result().data
    assert found["timedOut"] and found["truncated"] and places(found) == [("0.txt", 1)]
    assert "deadline" in found["note"] and "a.txt" in found["note"]


def test_bad_queries_say_what_to_do(root):
    with in_process(root) as client:
        assert "Bad regex" in client.error("search_repo", query="(", regex=True)
        assert "repeats" in client.error("search_repo", query="(a{9999}){9999}", regex=True)
        assert "Recursive" in client.error("search_repo", query="(?R)", regex=True)
        assert "line by line" in client.error("search_repo", query="a\nb")


@pytest.mark.parametrize("seed", range(3))
def test_a_regex_finds_exactly_the_lines_that_match_by_themselves(root, monkeypatch, seed):
    import regex

    monkeypatch.setattr(text_reader, "_BLOCK_CHARACTERS", 16)
    rng = random.Random(seed)
    lines = ["".join(rng.choices("ab ", k=rng.randrange(5))) for _ in range(40)]
    write(root, {"f": "\n".join(lines) + "\n"})
    atoms = ["a", "b", "^", "$", r"\s", r"\s*", "[^a]", "(?!b)", r"(?<!\s)", r"\b", "a*", r"\W"]
    with in_process(root) as client:
        for _ in range(25):
            query = "".join(rng.choices(atoms, k=rng.randint(1, 3)))
            expected = [("f", n) for n, line in enumerate(lines, 1) if regex.search(query, line)]
            assert places(client.data("search_repo", query=query, regex=True)) == expected, query
