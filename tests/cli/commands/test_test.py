"""`harness test`, through the installed command."""

import json
import subprocess

from tests.mcp_server.programs import PYTHON, STUBBORN, child_has_ended, wait_until_started
from tests.support import HARNESS, commit_all, git, harness, harness_json, write
from tests.workflow.project import Project
from workflow.gates.receipts import missing_receipts

COMMAND = f"{PYTHON} job.py"


def declare(root, program, **testing):
    project = Project.seeded(root, testing={"fastCommand": COMMAND, **testing})
    project.write({"job.py": program})
    return project


def test_a_pass_lets_the_feature_close_and_names_the_checkout(root):
    project = declare(root, "print('3 passed')", lintCommand="no-such-linter")
    feature_id = project.start("a")
    assert "harness test" in project.refusal(feature_id, "done")
    said = harness(root / ".harness", "test").stdout
    assert said.startswith("3 passed") and f"Tested {root}" in said and "Receipt kept" in said
    assert project.update(feature_id, "done")["updated"]["receipts"][0]["command"] == COMMAND


def test_every_command_runs_after_a_failure_and_json_stays_apart(root):
    declare(root, "print('noise')", lintCommand="no-such-linter", requiredToClose=["lint", "fast"])
    result = harness_json(root, "test", code=1)
    assert [(run["name"], run["result"]) for run in result["runs"]] == [
        ("lint", "cannot_start"),
        ("fast", "passed"),
    ]
    assert (result["passed"], result["missing"]) == (False, ["lint"])
    assert "Closing still needs: harness test lint" in harness(root, "test", "fast").stdout
    assert "declared: lint, fast" in harness(root, "test", "slow", code=1).stderr


def test_a_command_that_voids_an_earlier_receipt_fails_the_run(root):
    formatter = f"""{PYTHON} -c "open('app.py', 'w').write('formatted')" """
    declare(root, "", buildCommand=formatter)
    commit_all(root)
    assert "app.py changed during the run" in harness(root, "test", "--all", code=1).stdout


def test_nothing_declared_is_an_error_and_a_timeout_names_its_cure(root):
    assert "testing.fastCommand" in harness(root, "test", code=1).stderr
    declare(root, "import time; time.sleep(60)")
    assert "--timeout" in harness(root, "test", "--timeout", 1, code=1).stdout


def test_output_arrives_during_the_run_and_a_stop_ends_the_children(root):
    declare(root, STUBBORN)
    with subprocess.Popen([HARNESS, "test"], cwd=root, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"working"
        wait_until_started(root)
        assert process.poll() is None
        process.terminate()
    assert child_has_ended(root)


def test_a_hook_in_a_linked_worktree_does_not_lend_its_repo_to_the_tests(root, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    steps = [["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "from a test"]]
    program = (
        f"import subprocess\nfor s in {steps}: subprocess.run(['git', *s], cwd={str(scratch)!r})"
    )
    declare(root, program)
    commit_all(root)
    linked = tmp_path / "linked"
    git(root, "worktree", "add", "--quiet", linked)
    write(root, {".git/hooks/pre-commit": "#!/bin/sh\nexec harness test\n"})
    (root / ".git/hooks/pre-commit").chmod(0o755)
    commit_all(linked, "mine")
    assert git(linked, "log", "--format=%s").stdout.split() == ["mine", "work"]
    assert git(root, "config", "core.bare").stdout.strip() == "false"
    assert "from a test" in git(scratch, "log").stdout


def test_the_plan_shows_what_was_detected_and_doctor_what_cannot_start(root):
    write(root, {"backend/go.mod": ""})
    assert '"command": "go test ./..."' in harness(root, "setup", "--plan").stdout
    write(root, {"harness.config.json": {"testing": {"fastCommand": "git status"}}})
    harness(root, "setup")
    assert "cannot start" not in harness(root, "doctor").stdout
    harness(root, "config", "set", "testing.lintCommand", "no-such-linter .")
    assert "cannot start: no `no-such-linter`" in harness(root, "doctor").stdout
    harness(root, "verify", "--strict")


TESTS = "def test_adds(): print('noise')\ndef test_wrong(): assert 1 == 2, 'one is not two'\n"


def test_a_part_runs_with_no_config_and_leaves_the_receipts_alone(root):
    project = Project.seeded(root, testing={"fastCommand": f"{PYTHON} -m pytest -k 'not wrong'"})
    project.write({"tests/test_a.py": TESTS})
    passed = json.loads(
        harness(root / "tests", "test", "--json", "--", "test_a.py::test_adds", "-q").stdout
    )
    assert (passed["passed"], passed["missing"], passed["runs"][0]["tests"]) == (True, ["fast"], 1)
    assert harness_json(root, "test")["runs"][0]["receipt"]["tests"] == "1"
    failed = harness(root, "test", "fast", "--", "-k", "wrong", code=1).stdout
    assert "tests/test_a.py::test_wrong\n      AssertionError: one is not two" in failed
    assert "at tests/test_a.py:2" in failed and "test session starts" not in failed
    assert not missing_receipts(project.repo)
    assert "no test that the selection" in harness(root, "test", "--", "-k", "nope", code=1).stdout


def test_the_receipt_of_an_unknown_command_says_that_the_count_is_not_known(root):
    declare(root, "")
    [run] = harness_json(root, "test")["runs"]
    assert (run["tests"], run["receipt"]["tests"]) == (None, "not known")
    assert "count of tests is not known" in run["message"]


def test_a_file_in_place_of_a_name_is_shown_its_way(root):
    write(root, {"harness.config.json": {"testing": {"fastCommand": "pytest"}}})
    assert "`harness test -- tests/a.py`" in harness(root, "test", "tests/a.py", code=1).stderr
