import json
import os
import subprocess

import pytest

from tests.support import HARNESS, environment, harness, harness_json
from tests.workflow.project import Project


@pytest.fixture
def project(root):
    return Project.seeded(root)


def approve_at_a_terminal(project, answer, meanwhile=lambda: None):
    """The exit code, what the person saw, and stdout."""
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [HARNESS, "approve", "1", "--json"],
        cwd=project.root,
        env=environment(),
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        seen = b""
        while b"[y/N]" not in seen and (chunk := process.stderr.read1()):
            seen += chunk
        meanwhile()
        os.write(keyboard, answer)
        printed, rest = process.communicate(timeout=60)
    os.close(keyboard)
    os.close(terminal)
    return process.returncode, (seen + rest).decode(), printed


def test_add_list_set_and_show(project):
    root = project.root
    added = harness(root, "feature", "add", "export", "--sdd", "-d", "[red]CSV\x1b[2J").stdout
    assert "specs/export/tasks.md" in added
    assert harness_json(root, "feature", "add", "b", "--depends-on", "1")["added"]["id"] == 2
    assert harness(root, "feature", "list").stdout.splitlines() == [
        "1  pending      export  [sdd]  [red]CSV\\x1b[2J",
        "2  pending      b  [waits for 1:export]",
    ]
    project.write_spec("export")
    refused = harness(root, "feature", "set", 1, "--status", "in_progress", code=1)
    assert "harness approve 1" in refused.stderr
    harness(root, "feature", "set", 2, code=2)
    changed = harness_json(root, "feature", "set", 2, "in_progress", "--depends-on", "none")
    assert changed["updated"]["status"] == "in_progress"
    project.approve(1)
    project.write_evidence("export")
    project.close(1)
    shown = harness(root, "feature", "show", 1).stdout
    assert all(words in shown for words in ("by ", "`make test` passed", "export.md: approved"))
    assert len(harness_json(root, "feature", "list", "--all")["features"]) == 2


def test_approval_needs_a_terminal(project):
    project.add("a", sdd=True)
    project.write_spec("a")
    assert "not a terminal" in harness(project.root, "approve", 1, stdin="y\n", code=1).stderr
    assert "approval" not in project.backlog[0]


def test_only_a_yes_to_the_spec_that_was_shown_approves(project):
    project.add("a", sdd=True)
    project.write_spec("a", design="Decision: \x1b[8mhidden")
    code, seen, _ = approve_at_a_terminal(project, b"\n")
    assert code == 1
    assert "Goal: export the rows" in seen
    assert "\\x1b[8mhidden" in seen
    code, seen, _ = approve_at_a_terminal(
        project, b"y\n", meanwhile=lambda: project.write_spec("a")
    )
    assert (code, "changed after it was shown" in seen) == (1, True)
    assert "approval" not in project.backlog[0]
    code, _, printed = approve_at_a_terminal(project, b"y\n")
    assert (code, json.loads(printed)["approved"]["approval"]["via"]) == (0, "terminal")
    assert harness_json(project.root, "approve", 1) == {"approved": None}


def test_approve_grants_a_new_budget(project):
    project.spend_budget(project.start("a"))
    code, seen, _ = approve_at_a_terminal(project, b"yes\n")
    assert (code, "a new loop budget" in seen) == (0, True)
    assert project.summary.loop_summary["can_retry"] is True


def test_no_hand_written_entry_goes_missing_in_silence(project):
    typed = [{"id": number, "name": str(number), "status": "pending"} for number in ("3", 4.0, 4.5)]
    project.write({".harness/feature_list.json": typed})
    listed = harness(project.root, "feature", "list")
    assert [line.split()[0] for line in listed.stdout.splitlines()] == ["3", "4"]
    assert "without an id or name: 1" in listed.stderr
    assert project.add("next") == 5


def test_names_priorities_cancelling_and_reopening(project):
    root = project.root
    project.write({"plans/x/spec.md": "### Requirement: Export rows\n"})
    project.add("old one")
    added = harness(root / "plans", "feature", "add", "x", "--spec", "x", "--priority", "1").stdout
    assert "Its spec asks for Export rows." in added
    harness(root, "feature", "add", "last", "--depends-on", "old one,x", "--ticket", "T-7")
    project.update("x", "spec_ready")
    listed = harness(root, "feature", "list").stdout.splitlines()
    assert "x  [P1, sdd, awaits approval]" in listed[0] and "T-7]" in listed[2]
    assert "is cancelled" in harness(root, "feature", "set", "old one", "cancelled").stdout
    assert harness_json(root, "feature", "list", "--ready")["features"] == []
    (cancelled,) = harness_json(root, "feature", "list", "--status", "cancelled")["features"]
    assert cancelled["status"] == "cancelled"
    assert "is pending again" in harness(root, "feature", "reopen", "old one").stdout
    assert "was cancelled since" in harness(root, "feature", "show", "old one").stdout


def test_show_names_missing_and_weakened_tests(project):
    project.write({"tests/test_a.py": "def test_gone():\n    assert 1\n"})
    project.commit()
    project.start("a", sdd=True)
    project.write({"tests/test_a.py": "X = 1\n"})
    project.write_evidence("a", impl="R1 -> test_x\nR2 -> test_x\n")
    assert "R2 cites test_x" in harness(project.root, "feature", "show", "a").stdout
    project.write({"tests/test_a.py": "def test_x():\n    assert X\n"})
    project.run_tests()
    proof = "--evidence", "R1 -> test_x", "--evidence", "R2 -> test_x", "--review", "APPROVED"
    closed = harness(project.root, "feature", "set", "a", "done", *proof).stdout
    for printed in (closed, harness(project.root, "feature", "show", "a").stdout):
        assert "test_gone was removed" in printed
