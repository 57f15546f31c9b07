import json
import time

import pytest

from reconciler.health.status import StatusReader
from tests.reconciler.scenes import cli, data
from tests.support import write
from workspace.json_text import compact
from workspace.repo import Repo


def backlog(root, features):
    write(root, {".harness/feature_list.json": {"features": features}})


def test_the_minimal_brief_stays_within_500_bytes(root):
    cli(root, "setup")
    backlog(root, [{"id": 1, "name": "导出" * 100, "status": "in_progress"}])
    write(root, {".harness/progress/current.md": "## Next step\n\n" + 'Añadir "x"\n' * 500})
    status = data(root, "status", "--brief-minimal")
    assert len(compact(status).encode()) <= 500
    assert "active=1:导出" in status["startup_brief"] and "next=Añadir" in status["startup_brief"]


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
