import json
import threading

import pytest

from tests.mcp_server.client import GENERATIONS, connect, in_process
from tests.mcp_server.programs import PYTHON, STUBBORN, child_has_ended, wait_until_started
from tests.support import write
from workflow.gates.receipts import missing_receipts
from workspace.repo import Repo

COMMAND = f"{PYTHON} job.py"


def allow(root, program, **config):
    write(root, {"job.py": program, "harness.config.json": {"allowedCommands": [COMMAND]} | config})


def test_only_listed_commands_run(root):
    allow(root, "print('hi', end='')")
    with in_process(root) as client:
        reply = client.data("run_command", command=f" {PYTHON}   'job.py' ")
        assert reply == {"command": COMMAND, "exitCode": 0, "stdout": "hi", "stderr": ""}
        for command in (f"{COMMAND} --more", f"{COMMAND}; git status", "git status"):
            message = client.error("run_command", command=command)
            assert "not allowed" in message and f"`{COMMAND}`" in message
            assert "harness test" not in message  # It would be refused too.


def test_a_declared_test_command_is_allowed_and_leaves_a_receipt(root):
    allow(root, "", allowedCommands=[], testing={"fastCommand": COMMAND})
    with in_process(root) as client:
        assert "receipt" in client.data("run_command", command=COMMAND)["receipt"].lower()


def test_an_entry_that_ends_in_a_star_takes_arguments_and_earns_no_receipt(root):
    program = "import sys; print(sys.argv[1:], end='')"
    allow(root, program, allowedCommands=[f"{COMMAND} *"], testing={"fastCommand": COMMAND})
    with in_process(root) as client:
        reply = client.data("run_command", command=f"{COMMAND} -k 'a or b'")
        assert reply["stdout"] == "['-k', 'a or b']"
        assert reply["receipt"].startswith("No receipt") and f"`{COMMAND}`" in reply["receipt"]
        assert missing_receipts(Repo(root))
        assert "not allowed" in client.error("run_command", command=f"{COMMAND}x a")
        assert "written: `harness test`, " in client.error("run_command", command=PYTHON)
        assert "without a shell" in client.error("run_command", command=f"{COMMAND} a;git log")
        assert client.data("run_command", command=COMMAND)["checkout"] == str(root)
        assert not missing_receipts(Repo(root))


def test_another_way_to_run_the_tests_names_the_one_that_earns_a_receipt(root):
    bare = f"{COMMAND} pytest"
    allow(root, "", allowedCommands=[bare, "git status"], testing={"fastCommand": COMMAND})
    with in_process(root) as client:
        assert f"`{COMMAND}` earns one" in client.data("run_command", command=bare)["receipt"]
        assert "receipt" not in client.data("run_command", command="git status")


def test_harness_test_runs_the_suites_in_their_folders_until_one_fails(root):
    suites = {name: {"command": COMMAND, "folder": name} for name in "abc"}
    allow(root, "", allowedCommands=[], testing={"suites": suites})
    write(root, {"a/job.py": "", "b/job.py": "raise SystemExit(3)", "c/job.py": "print('c')"})
    with in_process(root) as client:
        reply = client.call("run_command", command="harness test").data
        assert (reply["passedBefore"], reply["folder"], reply["notRun"]) == (["a"], "b", ["c"])
        assert client.data("run_command", command="harness test c")["stdout"].strip() == "c"
    assert [each.name for each in missing_receipts(Repo(root))] == ["b"]


def test_a_noisy_failure_gives_head_tail_and_its_real_exit_code(root):
    allow(
        root,
        "import sys\n"
        "sys.stdin.read()\n"
        "for out in sys.stdout, sys.stderr:\n"
        "    out.buffer.write(b'first \\xff\\n' + (b'\\x1b' * 499 + b'\\n') * 10_000 + b'last')\n"
        "sys.exit(7)",
    )
    with in_process(root) as client:
        answer = client.call("run_command", command=COMMAND)
    reply = answer.data
    assert answer.is_error and (reply["exitCode"], reply["timedOut"]) == (7, False)
    for stream in ("stdout", "stderr"):
        assert reply[stream].startswith("first \ufffd\n") and reply[stream].endswith("\nlast")
        assert 9_900 < reply[f"{stream}Omitted"] < 10_000


def test_a_missing_program_and_a_timeout_are_errors(root):
    commands = ["no-such-program", COMMAND]
    allow(root, "import time; time.sleep(60)", allowedCommands=commands, commandTimeoutSeconds=0.2)
    with in_process(root) as client:
        missing, slow = (client.call("run_command", command=command) for command in commands)
    assert missing.is_error and missing.data["exitCode"] == -1
    assert slow.is_error and slow.data["timedOut"] and "commandTimeoutSeconds" in slow.text


@pytest.mark.parametrize("generation", GENERATIONS)
def test_a_long_command_reports_progress_blocks_nothing_and_can_be_cancelled(root, generation):
    allow(root, STUBBORN)
    progressed = threading.Event()

    async def on_progress(*_):
        progressed.set()

    with connect(root, generation=generation) as client:
        running = client.portal.start_task_soon(
            client.sdk.call_tool, "run_command", {"command": COMMAND}, None, on_progress
        )
        wait_until_started(root)
        assert progressed.wait(30)
        assert client.data("write_file", path="meanwhile", content="x")["bytesWritten"] == 1
        running.cancel()
        assert child_has_ended(root)
        assert client.data("read_file", path="meanwhile")["content"] == "x"


def test_a_part_of_the_tests_comes_back_as_its_failures_without_secrets(root):
    allow(root, "", testing={"fastCommand": f"{PYTHON} -m pytest"})
    tests = "def test_a(): pass\ndef test_b(): assert 0, open('.env').read()\n"
    write(root, {"tests/test_a.py": tests, ".env": "API_TOKEN=s3cr3t-value-1\n"})
    with in_process(root) as client:
        failed = json.loads(client.call("run_command", command="harness test -- tests").text)
        [failure] = failed["failures"]
        assert failure["test"] == "tests/test_a.py::test_b" and failed["stdout"] == ""
        assert "API_TOKEN=[secret]" in failure["message"]
        passed = client.data(
            "run_command", command="harness test -- tests/test_a.py::test_a", max_lines=50
        )
        assert "1 passed" in passed["stdout"] and passed["receipt"].startswith("No receipt")
        assert "names no test file" in client.error("run_command", command="harness test -- job.py")
    assert missing_receipts(Repo(root))
