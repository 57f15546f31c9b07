"""`harness` alone at a terminal says where the work stands, and the one next step."""

import os
import shlex
import subprocess

import pytest

from cli.commands import next_step
from runner.results import FeatureRun
from tests.support import HARNESS, commit_all, environment, harness, write
from tests.workflow.project import Project


@pytest.fixture
def advice(root, monkeypatch, capsys):
    """The lines shown: the standing, the reason and the command."""
    monkeypatch.chdir(root)

    def ask():
        next_step.next_step()
        return [line.strip() for line in capsys.readouterr().out.splitlines() if line][:3]

    return ask


def follow(root, command):
    harness(root, *shlex.split(command)[1:])


def test_a_terminal_gets_the_next_step_and_a_pipe_gets_the_server(root):
    ours, theirs = pytest.importorskip("pty").openpty()
    shown = subprocess.run(
        [HARNESS], cwd=root, env=environment(), stdin=theirs, capture_output=True, timeout=60
    )
    os.close(ours), os.close(theirs)
    assert shown.returncode == 0 and b"not set up yet.\n\n  harness setup\n" in shown.stdout
    ping = '{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n'
    assert '"id":7' in harness(root, stdin=ping, cold=True).stdout.replace(" ", "")


def test_following_the_advice_leads_from_a_bare_repo_to_work_in_progress(root, advice):
    for expected in ("setup", "feature add", "config set testing", "feature set NAME in_progress"):
        command = advice()[-1]
        assert command.startswith(f"harness {expected}")
        follow(root, command.replace("COMMAND", "git --version"))
    assert advice() == ["repo: 1 in progress", "NAME is in progress.", "harness feature show NAME"]
    harness(root, "feature", "set", "NAME", "blocked")
    assert advice()[1] == "NAME is blocked."

    (root / ".mcp.json").unlink()
    assert ".mcp.json" in advice()[1]
    follow(root, advice()[-1])
    assert advice()[1] == "NAME is blocked."
    write(root, {"harness.config.json": "{"})
    assert "not valid JSON" in advice()[1] and advice()[-1] == "harness doctor"


def test_a_team_is_led_to_the_runner_and_what_needs_a_person_comes_first(root, advice, monkeypatch):
    write(root, {"harness.config.json": {"testing": {"fastCommand": "git --version"}}})
    harness(root, "setup", "--team", "--clients", "cursor,codex")
    write(root, {".harness/inbox/ideas.md": "Ideas\n"})
    assert advice()[-1] == "harness run --client codex --inbox"
    project = Project(root)
    feature_id = project.add("export", sdd=True)
    assert "Commit the backlog" in advice()[1]
    commit_all(root)
    assert advice()[1:] == ["export is ready for an agent.", "harness run --client codex"]
    project.write_spec("export")
    assert advice()[1:] == ["The spec of export is written.", "harness approve export"]
    project.update(feature_id, "spec_ready")
    assert advice()[-1] == "harness approve export"

    run = FeatureRun(feature_id, "export", "harness/export", "done")
    monkeypatch.setattr(next_step, "waiting_branches", lambda repo: [run])
    assert advice()[::2] == ["repo: 1 ready to merge, 1 in the inbox", "harness review"]
    run.result, run.stage = "waiting", "attempt 1"
    assert advice()[-1] == "harness tui"


def test_the_home_folder_is_no_project(home, advice, monkeypatch):
    monkeypatch.chdir(home)
    assert "Go to a project" in advice()[1]
