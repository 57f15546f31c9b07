import os
import shutil
import sys
import venv

import pytest

from testing.toolchain import start_problem
from tests.mcp_server.programs import PYTHON
from tests.support import harness, snapshot, write
from tests.workflow.project import Project
from workflow.gates.receipts import closed_receipt_problems, missing_receipts, receipt_statuses
from workflow.gates.run_tests import run_declared
from workspace.config.model import Config
from workspace.repo import Repo

posix = pytest.mark.skipif(sys.platform == "win32", reason="links a program into PATH")


def run(root, command, **options):
    config = Config.model_validate({"testing": {"fastCommand": command}})
    return run_declared(Repo(root), config, config.testing.commands[0], **options)


def test_without_a_receipt_any_folder_will_do_and_nothing_is_written(tmp_path):
    write(tmp_path, {"harness.config.json": "broken"})
    before = snapshot(tmp_path)
    printing = f"""{PYTHON} -c "import os; print(os.environ['A'])" """
    result = run(tmp_path, printing, keep_receipt=False, env={"A": "given"})
    assert (result.passed, result.printed, result.receipt) == (True, "given", None)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("rest", ["\nfalse", " &&false", " x|false", ";false", " >out", " \\\nx"])
def test_half_a_command_does_not_run(root, rest):
    command = f"""{PYTHON} -c "open('ran', 'w')" """.strip()
    result = run(root, command + rest)
    assert result.reason == "cannot_start" and "without a shell" in result.message
    assert not (root / "ran").exists()
    assert run(root, f"{command} '{rest}'").receipt and (root / "ran").exists()


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("PATH", "", "Cannot start `git`"),
        ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", "safe.directory"),
    ],
)
def test_a_git_that_cannot_list_the_files_gives_no_receipt(
    root, monkeypatch, variable, value, cause
):
    command = f"{PYTHON} -c pass"
    project = Project.seeded(root, testing={"fastCommand": command})
    assert run(root, command).receipt
    monkeypatch.setenv(variable, value)
    result = run(root, command)
    assert result.passed and not result.receipt and cause in result.receipt_note
    assert cause in receipt_statuses(project.repo)[0].problem


def test_the_projects_venv_is_used_unless_another_is_active(root, monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_DEFAULT_ENV"):
        monkeypatch.delenv(name, raising=False)
    venv.create(root / ".venv", symlinks=os.name != "nt")
    command = """python -c "import sys; print(sys.prefix)" """
    assert run(root, command, keep_receipt=False).printed == str(root / ".venv")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    assert run(root, command, keep_receipt=False).printed != str(root / ".venv")


@posix
def test_python3_stands_in_for_python(tmp_path, monkeypatch):
    true = shutil.which("true")
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run(tmp_path, "python -m pytest", keep_receipt=False)
    assert result.reason == "cannot_start"
    assert "no `python`" in start_problem(tmp_path, result.declared)
    (tmp_path / "python3").symlink_to(true)
    assert run(tmp_path, "python -m pytest", keep_receipt=False).passed
    assert start_problem(tmp_path, result.declared) is None


@pytest.fixture
def closed(root):
    both = {"fastCommand": "a", "lintCommand": "b", "requiredToClose": ["fast", "lint"]}
    project = Project.seeded(root, testing=both)
    feature_id = project.start("a")
    project.run_tests(command="a")
    assert [each.name for each in missing_receipts(project.repo)] == ["lint"]
    project.run_tests(command="b")
    project.update(feature_id, "done")
    return project


def test_the_receipts_of_a_closed_feature_share_one_tree(closed):
    [feature], testing = closed.history, closed.repo.config().testing
    assert closed.failures() == {} and closed_receipt_problems(feature, testing) == []
    feature["receipts"][1]["tree"] = f"sha256:{'0' * 64}"
    closed.write({".harness/feature_history.json": {"archived_features": [feature]}})
    assert closed.failures() == {"workflow.receipts": "error"}
    assert "different contents" in closed_receipt_problems(feature, testing)[0]


def test_junk_and_a_close_while_the_command_was_unset_are_found(closed):
    [feature], testing = closed.history, closed.repo.config().testing
    real = feature["receipts"][0]
    for junk in (
        {"command": "x", "tree": "x", "at": "x"},
        real | {"tree": "x"},
        real | {"at": 1},
        7,
    ):
        assert "did not write" in closed_receipt_problems({"receipts": [junk]}, testing)[0]
    untested = {"receipts": [], "closed_without_tests": True}
    assert closed_receipt_problems(untested, testing) == [
        "has no receipt for `a`",
        "has no receipt for `b`",
    ]
    assert closed_receipt_problems(untested, Config().testing) == []


def test_without_a_testing_command_it_is_a_person_who_declares_one(root):
    Project.seeded(root, testing={})
    assert "A person declares one" in harness(root, "test", code=1).stderr
