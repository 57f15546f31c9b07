"""The whole way with Claude Code and a real Gitea: issue, pull request, review, fix and merge."""

import os
import shutil
import sys

import pytest

from tests.hosting.gitea_server import PROGRAM
from tests.real_clients.rig import drive, needs_clients
from tests.support import PROJECT, git, harness, write

pytestmark = needs_clients


def _turn(path, content, last_words):
    return [
        ("tool", "Read", {"file_path": path}),
        ("tool", "Write", {"file_path": path, "content": content}),
        ("shell", "harness test"),
        ("say", last_words),
    ]


def test_two_issues_become_merged_pull_requests(root):
    if not PROGRAM or os.geteuid():
        pytest.skip("it needs HARNESS_GITEA, and root to give Gitea a user in the namespace")
    settings = {"testing": {"fastCommand": "sh check.sh"}, "hosting": {"kind": "gitea"}}
    write(root, {"harness.config.json": settings, "check.sh": "true\n"})
    harness(root, "setup", "--team", "--clients", "claude")
    git(root, "config", "user.name", "Test")
    git(root, "config", "user.email", "test@example.com")
    steps = [
        *_turn("hello.md", "hello\n", "It greets."),
        *_turn("goodbye.md", "goodbye\n", "It takes its leave."),
        *_turn("hello.md", "HELLO\n", "Now it is loud."),
    ]
    people = ["env", "-C", PROJECT, sys.executable, "-m", "tests.real_clients.whole_way", root]
    env = {"HARNESS_GITEA": shutil.which(PROGRAM)}
    run = drive("claude", root, steps, command=people, env=env, timeout=600)
    assert (run.exit_code, run.unplayed) == (0, []), run.stdout + run.stderr
    assert "Say hello" in run.first_turn and "hello.md, line 1: In capitals." in run.sent
    merged = [(root / name).read_text() for name in ("hello.md", "goodbye.md")]
    assert merged == ["HELLO\n", "goodbye\n"]
