import os

import pytest

from tests.support import commit_all, git, snapshot, write
from tests.workflow.project import Project
from workflow.gates import tree
from workflow.gates.receipts import receipt_statuses, recording_receipt

IN_BOTH_FORMATS = True


def proved(project):
    return all(each.receipt for each in receipt_statuses(project.repo))


@pytest.fixture(params=["git", "no git", "ignored by an outer repo"])
def anywhere(request, root, tmp_path):
    folder = {"git": root, "no git": tmp_path / "plain"}.get(request.param, root / "inner")
    write(root, {".gitignore": "inner/\n"})
    project = Project.seeded(folder)
    project.write({".gitignore": "*.log\n"})
    commit_all(root)
    return project


def test_an_edit_after_the_tests_bars_the_close(project):
    feature_id = project.start("a")
    assert "No test run has passed. Run `make test`" in project.refusal(feature_id, "done")
    assert "Receipt kept" in project.run_tests()
    project.write({"app.py": "print(2)\n"})
    assert "have changed since the tests passed. Run `make test`" in project.refusal(1, "done")
    project.write({"app.py": "print(1)\n"})
    [receipt] = project.update(feature_id, "done")["updated"]["receipts"]
    assert receipt["command"] == "make test"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_the_place_of_a_file_voids_a_receipt_and_is_not_read(project):
    project.commit()
    project.run_tests()
    assert proved(project)
    (project.root / "app.py").unlink()
    os.mkfifo(project.root / "app.py")
    assert not proved(project)


def test_a_run_whose_files_cannot_be_listed_earns_no_receipt_and_says_why(project, monkeypatch):
    def fail(*_, **__):
        raise PermissionError(13, "Permission denied", "src")

    with monkeypatch.context() as patched:
        patched.setattr("workflow.gates.receipts.read_tree", fail)
        assert "No receipt: src: Permission denied" in project.run_tests()
    assert not proved(project)


@pytest.mark.parametrize(
    "change",
    [
        lambda root: write(root, {"new/file.py": ""}),
        lambda root: write(root, {"specs/login/login.spec.js": "test"}),
        lambda root: (root / "app.py").unlink(),
        lambda root: (root / "app.py").rename(root / "main.py"),
    ],
    ids=["add", "add under specs", "delete", "rename"],
)
def test_any_change_of_content_voids_a_receipt(anywhere, change):
    anywhere.run_tests()
    assert proved(anywhere)
    change(anywhere.root)
    assert not proved(anywhere)


def test_ignored_files_state_and_specs_do_not_count(anywhere):
    anywhere.run_tests()
    anywhere.write({"debug.log": "x"})
    anywhere.start("a", sdd=True)
    anywhere.write_evidence("a", impl="R1 -> manual: read it")
    assert proved(anywhere)


def test_a_commit_keeps_a_receipt_and_git_is_left_alone(project):
    project.git("config", "core.autocrlf", "input")
    project.write({"gone.py": ""})
    project.commit()
    project.write({"app.py": "changed\r\n", "新 file\u00a0.py": "new"})
    (project.root / "gone.py").unlink()
    before = snapshot(project.root / ".git")
    project.run_tests(writing={".coverage": "1"})
    assert snapshot(project.root / ".git") == before
    project.commit()
    assert proved(project)


def test_an_edit_that_git_is_told_to_overlook_still_counts(project):
    project.commit()
    project.run_tests()
    project.git("update-index", "--assume-unchanged", "app.py")
    project.write({"app.py": "print(2)\n"})
    assert not proved(project)


def test_remembered_hashes_do_not_hide_an_edit_with_the_old_size_and_time(project, monkeypatch):
    monkeypatch.setattr(tree.stamps, "is_young", lambda *_: False)
    project.run_tests()
    assert "app.py" in project.read(".harness/cache/file-hashes.json")
    stamp = (project.root / "app.py").stat()
    project.write({"app.new": "print(2)\n"})
    os.utime(project.root / "app.new", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    os.replace(project.root / "app.new", project.root / "app.py")
    assert not proved(project)


def test_what_the_commands_write_does_not_count(anywhere):
    both = {"fastCommand": "a", "buildCommand": "b", "requiredToClose": ["fast", "build"]}
    anywhere.configure(testing=both)
    anywhere.run_tests(command="a", writing={".coverage": "1"})
    assert not proved(anywhere)
    anywhere.run_tests(command="b", writing={".coverage": "2", "out/x": "x"})
    assert proved(anywhere)
    (anywhere.root / ".coverage").unlink()
    assert proved(anywhere)


def test_a_new_source_file_that_a_run_touched_is_not_exempt_from_then_on(project):
    project.run_tests(writing={"app.py": "formatted\n"})
    project.write({"app.py": "broken\n"})
    assert not proved(project)


def test_a_run_during_which_a_tracked_file_changed_proves_nothing(project):
    project.commit()
    assert "app.py changed during the run" in project.run_tests(writing={"app.py": "2"})
    assert not proved(project)


def test_only_a_passing_run_of_a_declared_command_counts(project):
    assert project.run_tests(command="true") is None
    assert project.run_tests(passed=False) is None
    with pytest.raises(KeyboardInterrupt), recording_receipt(project.repo, "make test") as run:
        run.passed = True
        raise KeyboardInterrupt
    assert not proved(project)


def test_a_later_failure_on_the_same_content_takes_the_receipt_back(project):
    project.run_tests()
    project.run_tests(passed=False)
    assert not proved(project)


def test_damaged_caches_only_cost_a_run(project):
    project.run_tests()
    project.write({".harness/cache/receipts.json": "[1]", ".harness/cache/file-hashes.json": "{"})
    assert not proved(project)
    project.run_tests()
    assert proved(project)


def test_a_nested_repo_counts_and_a_nested_worktree_does_not(project):
    project.commit()
    project.git("worktree", "add", "--quiet", ".worktrees/a")
    project.write({"vendor/lib.py": "1"})
    git(project.root / "vendor", "init", "--quiet")
    commit_all(project.root / "vendor")
    project.run_tests()
    project.write({".worktrees/a/app.py": "another agent's work"})
    project.git("add", "vendor")
    assert proved(project)
    project.write({"vendor/lib.py": "2"})
    assert not proved(project)


def test_untracked_code_that_changes_during_the_run_was_not_tested(project):
    project.write({"new.py": "1"})
    for writing in ({"new.py": "2"}, {"tests/test_new.py": "assert 0"}):
        assert "changed during the run" in project.run_tests(writing=writing)
        assert not proved(project)
    project.run_tests(writing={"new.py": "2", "coverage/sorter.js": "", "out.log": ""})
    assert proved(project)
