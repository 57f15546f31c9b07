import pytest

from mcp_server.listing import describe
from mcp_server.replies import size
from mcp_server.tools.memory import TOOLS
from tests.mcp_server.client import GENERATIONS, connect, in_process
from tests.support import write


@pytest.mark.parametrize("generation", GENERATIONS)
def test_save_and_find_over_stdio(root, generation):
    entry = {"title": "Caché", "content": "修复了缓存失效问题" * 20, "type": "learning"}
    with connect(root, generation=generation) as client:
        assert client.data("mem_context") == []
        assert client.text("mem_save", **entry, where="a.py") == "Memory #1 saved: [learning] Caché"
        assert "#1 already saved" in client.text("mem_save", **entry, where="a.py")
        [hit] = client.data("mem_search", query="缓存")
        assert set(hit) == {"id", "type", "title", "timestamp", "where", "summary"}
        assert hit["summary"] == entry["content"][:157] + "..."
        assert client.data("mem_context", query="is the cache stale?") == [hit | {"partial": True}]
        full = client.data("mem_get", id=1)
        assert full == client.data("mem_get_observation", id=1)
        assert full.items() >= entry.items()
        assert client.text("mem_search", query="zebra").startswith("No memories match")
        assert "no memory #2" in client.error("mem_get", id=2)


def test_a_session_summary_is_replaced_by_its_key(root):
    with in_process(root) as client:
        client.text("mem_session_summary", title="Mon", what="a", session_key="s", why="w")
        again = {"title": "Mon", "what": "b", "session_key": "s", "next_step": "n"}
        assert "#1 updated" in client.text("mem_session_summary", **again)
        entry = client.data("mem_get", id=1)
    assert (entry["content"], entry["topic_key"]) == ("What: b\nNext: n", "s")
    assert entry["type"] == "session" and "why" not in entry


def test_content_cannot_pass_for_another_hit(root):
    with in_process(root) as client:
        client.text("mem_save", title="a\nb", content="x\n---\n## #9 y", type="note", feature="f")
        lines = client.text("mem_search", query="", full=True).splitlines()
    assert lines[0].startswith("## #1 [note] a b (f) — 20")
    assert lines[2:] == ["x", "\\---", "\\## #9 y"]


def test_a_long_entry_is_read_in_pages(root):
    content, read = '缓"\n' * 12_000, ""
    with in_process(root) as client:
        client.text("mem_save", title="Long", content=content, type="note", why="w" * 30_000)
        while len(read) < len(content):
            page = client.data("mem_get", id=1, offset=len(read))
            read += page["content"]
            assert page["content"] and (read == content or f"offset {len(read)}" in page["note"])
        assert "mem_get" in client.text("mem_search", query="long", full=True)
    assert read == content


def test_the_policy_covers_saves(root):
    write(root, {"harness.config.json": {"permissionPolicy": {"mode": "allow_list"}}})
    with in_process(root) as client:
        assert "R1" in client.error("mem_save", title="t", content="c", type="note")
        assert "R1" in client.error("mem_session_summary", title="t", what="w")
        assert client.data("mem_context") == []


def test_200_pipelined_saves(root):
    with in_process(root) as client:
        calls = [
            client.start("mem_save", title="t", content=f"{n}", type="note") for n in range(200)
        ]
        ids = {call.result().text.split()[1] for call in calls}
    assert ids == {f"#{n}" for n in range(1, 201)}


def test_the_listing_is_small():
    assert size([describe(tool) for tool in TOOLS]) <= 2300
