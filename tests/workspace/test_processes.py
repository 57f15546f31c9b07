import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.mcp_server.programs import PYTHON, STUBBORN, child_has_ended, wait_until_started
from tests.support import write
from workspace import processes
from workspace.errors import HarnessError
from workspace.processes import Output, run_command


def test_arguments_are_quoted_and_nothing_is_expanded(tmp_path):
    write(tmp_path, {"a.py": "import sys; print(sys.argv[1:], end='')"})
    outcome = run_command(f"""{PYTHON} a.py "a b" '&&' $HOME * #x""", tmp_path, 60)
    assert (outcome.exit_code, outcome.stdout) == (0, "['a b', '&&', '$HOME', '*', '#x']")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program", "Is it installed"),
        ("CI=1 pytest", "env CI=1 pytest"),
        ("git status && git log", "without a shell"),
        ('git "status', "No closing quotation"),
        (" ", "empty"),
    ],
)
def test_a_command_that_cannot_start_says_why(tmp_path, command, cause):
    with pytest.raises(HarnessError, match=cause):
        run_command(command, tmp_path, 60)


def test_on_windows_a_program_is_found_by_its_extension(tmp_path, monkeypatch):
    script = "@echo %1" if sys.platform == "win32" else '#!/bin/sh\nprintf %s "$1"'
    write(tmp_path, {"bin/npm.cmd": script, "bin/npm": "the one for Git Bash"})
    (tmp_path / "bin/npm.cmd").chmod(0o755)
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("PATHEXT", ".exe;.cmd")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    for program in ("npm", "npm.cmd", "./bin/npm"):
        assert run_command(rf"{program} tests\unit", tmp_path, 60).stdout.strip() == r"tests\unit"


def test_cancelling_ends_the_whole_group(tmp_path):
    write(tmp_path, {"a.py": STUBBORN})
    cancel = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_command, f"{PYTHON} a.py", tmp_path, 60, cancel)
        wait_until_started(tmp_path)
        cancel.set()
    outcome = running.result()
    assert (outcome.exit_code, outcome.cancelled, outcome.timed_out) == (-1, True, False)
    assert outcome.stdout.strip() == "working"
    assert child_has_ended(tmp_path)


def test_cancelling_ends_a_child_that_left_the_group(tmp_path):
    write(tmp_path, {"a.py": STUBBORN.replace('"child"])', '"child"], start_new_session=True)')})
    cancel = threading.Event()
    with ThreadPoolExecutor() as pool:
        pool.submit(run_command, f"{PYTHON} a.py", tmp_path, 60, cancel)
        wait_until_started(tmp_path)
        cancel.set()
    assert child_has_ended(tmp_path)


def test_a_timeout_is_no_success_even_if_the_command_then_exits_0(tmp_path):
    polite = "import signal, sys, time; signal.signal(15, lambda *_: sys.exit(0)); time.sleep(60)"
    outcome = run_command(f'{PYTHON} -c "{polite}"', tmp_path, 0.5)
    assert (outcome.exit_code, outcome.timed_out) == (-1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_children_do_not_outlive_a_command_that_passed(tmp_path):
    write(tmp_path, {"a.py": STUBBORN})
    assert run_command(f"{PYTHON} a.py leave", tmp_path, 60).exit_code == 0
    assert child_has_ended(tmp_path)


def test_a_pasted_no_break_space_separates_words():
    assert processes.split_command("npm\u00a0test 'a\u00a0b'") == ["npm", "test", "a\u00a0b"]


@pytest.mark.parametrize(
    ("text", "max_lines", "characters", "expected"),
    [
        ("1\n2\n3\n", 3, 99, ("1\n2\n3\n", 0)),
        ("1\n2\n3\n4\n5", 3, 99, ("1\n[… 2 lines omitted …]\n4\n5", 2)),
        ("1\n2\n3\n", 1, 99, ("[… 2 lines omitted …]\n3\n", 2)),
        ("abcdefghijkl", 9, 6, ("ab\n[… cut …]\nijkl", 0)),
    ],
)
def test_an_excerpt_keeps_both_ends(text, max_lines, characters, expected):
    output = Output(text, "", len(text), len(text.splitlines()))
    assert output.excerpt(max_lines, characters) == expected
