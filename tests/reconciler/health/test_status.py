import json
import time

import pytest

from mcp_server.dispatch import reply_to
from reconciler.health.status import StatusReader
from tests.reconciler.scenes import cli, data
from tests.support import write
from workspace.json_text import compact
from workspace.repo import Repo


def backlog(root, features):
    write(root, {".harness/feature_list.json": {"features": features}})


@pytest.mark.parametrize("is_active", [True, False])
@pytest.mark.parametrize("text", ["csv_export", "导出" * 100, '\x01"' * 70], ids="abc")
def test_the_briefs_stay_within_their_sizes_for_any_backlog(root, text, is_active):
    states = ["in_progress"] * is_active + ["pending", "blocked", "spec_ready"] * 20
    fields = {"description": text * 20, "depends_on": [*range(900, 999)], "ticket": text}
    backlog(
        root,
        [{"id": n, "name": f"{n}{text}", "status": s, **fields} for n, s in enumerate(states, 1)],
    )
    write(root, {f".harness/inbox/{n}{'é' * 90}.md": "" for n in range(7)})
    write(root, {".harness/progress/current.md": "## Next step\n\n" + 'Añadir "x"\n' * 500})
    for mode, limit in (("brief_minimal", 300), ("brief_only", 1500)):
        reply = reply_to(Repo(root), "harness_status", {"mode": mode}).text
        assert len(reply.encode()) <= limit
        line = json.loads(reply)["startup_brief"]
        assert ("active=1:1" if is_active else "active=none") in line and "next=Añadir" in line
        assert ("inbox=7" if limit == 300 else "inbox=0é") in line
    assert StatusReader(Repo(root)).read("brief_minimal")["repo_path"] == str(root)


def test_a_large_backlog_gives_a_bounded_status_that_says_how_to_go_on(root):
    cli(root, "setup")
    states = ["pending", "blocked", "spec_ready"]
    fields = {"description": "x" * 2000}
    backlog(
        root, [{"id": n, "name": f"f{n}", "status": states[n % 3], **fields} for n in range(1, 501)]
    )
    status = data(root, "status")
    assert len(compact(status)) < 20_000
    assert status["total_features"] == 500 and "feature list" in status["truncated"]["note"]
    assert "and 156 more" in cli(root, "status").out


def test_a_reader_keeps_its_answer_until_an_input_changes(root):
    def settled():
        time.sleep(0.05)  # Stamps younger than a clock tick are not trusted.
        return reader.health()

    cli(root, "setup")
    reader = StatusReader(Repo(root))
    assert settled() is reader.health()
    changes = {
        ".harness/inbox/idea.md": ("An idea", "inbox=idea.md"),
        ".harness/feature_list.json": ([{"id": 7, "name": "a", "status": "pending"}], "7:a"),
        ".mcp.json": ("{}", "health=error"),
        "harness.config.json": ({"scaffold": {"layout": "full"}}, "scaffold=full"),
    }
    for path, (content, expected) in changes.items():
        settled()
        write(root, {path: content})
        assert expected in reader.read("brief_only")["startup_brief"]


def test_escape_codes_in_a_name_are_shown_and_not_run(root):
    cli(root, "setup")
    backlog(root, [{"id": 1, "name": "\x1b[2J[red]x", "status": "pending"}])
    for flags in ([], ["--brief"]):
        assert "\\x1b[2J[red]x" in cli(root, "status", *flags).out


@pytest.mark.parametrize(
    ("client", "keys"),
    [
        ("claude", {"hookSpecificOutput"}),
        ("codex", {"hookSpecificOutput"}),
        ("gemini", {"hookSpecificOutput"}),
        ("copilot", {"additionalContext", "hookSpecificOutput"}),
        ("cursor", {"additional_context"}),
    ],
)
def test_the_start_hook_speaks_each_clients_form(root, client, keys):
    printed = cli(root, "hook", "--client", client).out
    assert set(json.loads(printed)) == keys and "active=none" in printed
