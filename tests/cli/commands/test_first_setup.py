"""The first `setup` at a terminal asks which clients."""

import contextlib
import os
import shutil
import subprocess

import pytest

from tests.support import HARNESS, environment, harness, read_json, write

pty = pytest.importorskip("pty")
DEFAULT = ["claude", "codex", "copilot", "opencode"]


@pytest.fixture
def programs(tmp_path):
    """A PATH with git alone, whatever clients this machine has."""
    folder = tmp_path / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    return folder


def at_terminal(root, programs, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    env = environment(PATH=str(programs), CI="", NO_COLOR="1")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([HARNESS, "setup"], cwd=root, env=env, **streams) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
            for chunk in iter(lambda: os.read(ours, 4096), b""):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


def clients(root):
    return read_json(root / "harness.config.json")["scaffold"]["localClients"]


def test_those_that_the_repo_or_the_machine_shows_are_ticked_and_it_asks_once(root, home, programs):
    write(root, {"CLAUDE.md": "Rules\n"})
    write(home, {".cursor/cli-config.json": {}})
    (programs / "gemini").symlink_to(shutil.which("true"))
    shown = at_terminal(root, programs, "\n")
    assert "[x] claude" in shown and "CLAUDE.md in this repo" in shown and "[ ] codex" in shown
    assert clients(root) == ["claude", "gemini", "cursor"]
    assert "Which clients" not in at_terminal(root, programs, "\n")


def test_an_answer_replaces_the_ticks_and_a_wrong_one_is_asked_again(root, programs):
    shown = at_terminal(root, programs, "clod\n2, cursor\n")
    assert shown.count("[x]") == len(DEFAULT) and "'clod' is not one of" in shown
    assert clients(root) == ["codex", "cursor"]


def test_without_a_terminal_it_takes_the_default_four(root):
    write(root, {"GEMINI.md": "Rules\n"})
    harness(root, "setup", stdin="gemini\n")
    assert clients(root) == DEFAULT
