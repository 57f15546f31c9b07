import os
import re
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest

from cli.dashboard.report import print_report
from cli.dashboard.snapshot import take_snapshot
from tests.cli.dashboard.driving import add_waiting_spec, call, set_up
from tests.support import HARNESS, PROJECT, environment, harness, snapshot, write
from workspace.freshness import Fresh


def test_without_a_terminal_it_prints_once_and_writes_nothing(root):
    repo = set_up(root)
    add_waiting_spec(repo)
    call(repo, "mem_save", type="note", title="[red]x[/red] :smile: \x1b[2J", content="x")
    before = snapshot(root)
    printed = harness(root, "tui").stdout
    assert "◆ 1 retries needs you" in printed
    assert "[red]x[/red] :smile: \\x1b[2J" in printed
    assert "\x1b" not in printed
    assert {"Checks", "Inbox", "Pending drift", "Clients", "Policy"} <= set(printed.splitlines())
    assert snapshot(root) == before


@pytest.mark.skipif(os.name == "nt", reason="uses a pseudo-terminal")
@pytest.mark.parametrize("redirection", ["2>/dev/null", "<&-"])
def test_it_prints_once_unless_all_three_streams_are_a_terminal(root, redirection):
    ours, theirs = os.openpty()
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb") as terminal:
        subprocess.run(
            ["sh", "-c", f'exec "$0" tui {redirection}', HARNESS],
            cwd=root,
            env=environment() | {"TERM": "xterm", "NO_COLOR": "1"},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            timeout=30,
            check=True,
        )
        assert b"Checks" in screen.read(4096)


def test_a_long_backlog_and_odd_values_are_shown_within_bounds(root, capsys):
    repo = set_up(root)
    odd = {"id": 1, "name": "odd", "status": "in_progress", "description": [1], "closed_at": 5}
    rest = [{"id": n, "name": "x" * 500, "status": "pending"} for n in range(3, 503)]
    events = [None, {"phase": [], "timestamp": "soon", "outcome": 3}]
    features = [odd, {"id": 2, "name": "lost", "status": ["?"]}, "text", *rest]
    loop = {"feature_name": "odd", "events": events, "budgets": {"max_attempts_total": 10**9}}
    write(repo.harness_dir, {"feature_list.json": features, "metrics/loops/1_odd.json": loop})
    print_report(take_snapshot(repo))
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("and 490 more", "Unknown status 1", "Attempt 1"))
    assert len(printed) < 8000


def test_the_screenshot_script_makes_a_self_contained_picture(tmp_path):
    made = tmp_path / "dashboard.svg"
    subprocess.run([sys.executable, "-m", "scripts.screenshot", made], cwd=PROJECT, check=True)
    for picture in (made, PROJECT / "docs/dashboard.svg"):
        svg = picture.read_text("utf-8")
        assert "webhook_retries" in "".join(ElementTree.fromstring(svg).itertext())
        assert re.findall(r"\w+://[^\"]*", svg) == ["http://www.w3.org/2000/svg"]


def test_cancelled_features_priorities_and_other_forms_of_spec_are_shown(root, capsys):
    repo = set_up(root)
    write(root, {"plans/x/spec.md": "- **FR-001**: It MUST work\n"})
    call(repo, "harness_add", name="dropped")
    call(repo, "harness_update", id="dropped", status="cancelled")
    call(repo, "harness_add", name="later")
    call(repo, "harness_add", name="soon", priority=0)
    call(repo, "harness_add", name="specified", spec="plans/x")
    call(repo, "harness_add", name="now", ticket="[red]T-7", start=True)
    print_report(take_snapshot(repo))
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("Cancelled 1", "specified needs you", "[red]T-7"))
    assert printed.index("soon P0") < printed.index("later") and "Blocked" not in printed
    kept = Fresh(lambda: take_snapshot(repo))
    time.sleep(0.03)  # Younger files are not trusted.
    before = kept.get()
    write(root, {"src/a.py": ""})
    assert kept.get() is before
    write(root, {"plans/x/spec.md": "- **FR-001**: It MUST work well\n"})
    assert kept.get() is not before
