"""A command tests the checkout in which it runs, whichever one its Python was set up for."""

import os
import subprocess
import sys

import pytest

from testing.toolchain import project_variables, start_problem
from tests.support import commit_all, git, write
from tests.testing.installs import BROKEN, COMMAND, FILES, activated, install, make_venv
from workflow.gates.run_tests import run_declared
from workspace.config.model import Config
from workspace.repo import Repo

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a venv's POSIX layout")


def run(root, command=COMMAND):
    config = Config.model_validate({"testing": {"fastCommand": command}})
    return run_declared(Repo(root), config, config.testing.commands[0])


@pytest.fixture
def packages(root, monkeypatch):
    """Of the main checkout's venv, which is active."""
    write(root, FILES)
    commit_all(root)
    for name, value in activated(root / ".venv").items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return make_venv(root / ".venv")


@pytest.fixture
def tree(root, tmp_path, packages):
    git(root, "worktree", "add", tmp_path / "tree")
    return tmp_path / "tree"


def assert_tests_its_own_code(checkout, command=COMMAND):
    assert run(checkout, command).receipt
    write(checkout, {"src/calc/sums.py": BROKEN})
    assert subprocess.run(command.split(), cwd=checkout).returncode == 0  # Left alone, it passes.
    broken = run(checkout, command)
    assert not broken.receipt and "AssertionError" in broken.printed


@pytest.mark.parametrize("style", ["pth", "finder"])
def test_an_editable_install_is_turned_to_the_worktree(root, tree, packages, style):
    install(packages, root / "src", style)
    assert_tests_its_own_code(tree)
    assert run(root).receipt


@pytest.mark.parametrize("style", ["pth", "finder"])
def test_a_removed_package_is_not_taken_from_the_other_checkout(root, tree, packages, style):
    install(packages, root / "src", style)
    git(tree, "rm", "-r", "src/calc")
    assert_refused(tree, root)


def assert_refused(tree, root):
    result = run(tree)
    assert result.reason == "cannot_start" and str(root / "src/calc") in result.message
    assert start_problem(tree, result.declared) == result.message


@pytest.mark.parametrize(("style", "name"), [("first finder", "calc"), ("finder", "renamed")])
def test_what_pythonpath_cannot_outrank_is_refused(root, tree, packages, style, name):
    install(packages, root / "src", style, name)
    assert_refused(tree, root)
    install(make_venv(tree / ".venv"), tree / "src")  # as the message advises
    assert run(tree).receipt


def test_a_flat_layout_and_a_worktree_inside_the_checkout(root, packages):
    install(packages, root)
    write(root, {"checks/add.py": FILES["checks/add.py"].replace("calc", "src.calc")})
    commit_all(root)
    git(root, "worktree", "add", "trees/one")
    assert_tests_its_own_code(root / "trees/one")


def test_a_venv_that_is_named_and_not_active(root, tree, packages, monkeypatch):
    install(packages, root / "src")
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.setenv("PATH", os.environ["PATH"].partition(os.pathsep)[2])
    assert_tests_its_own_code(tree, f"{root}/.venv/bin/{COMMAND}")


def test_pythonpath_is_turned_too(root, tree, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(root / "src"))
    assert_tests_its_own_code(tree)


def test_a_command_that_sets_pythonpath(root, tree, packages):
    install(packages, root / "src")
    assert_tests_its_own_code(tree, f"env PYTHONPATH=checks {COMMAND}")


def test_the_main_checkout_where_the_install_names_a_worktree(root, tree, packages):
    install(packages, tree / "src")
    assert_tests_its_own_code(root)


def test_a_second_clone(root, tmp_path, packages):
    install(packages, root / "src")
    git(tmp_path, "clone", root, "second")
    assert_tests_its_own_code(tmp_path / "second")


def test_an_ordinary_checkout_and_another_project_are_left_alone(root, tmp_path, packages):
    install(packages, root / "src")
    assert project_variables(root) == {}
    other = tmp_path / "other"
    git(tmp_path, "init", other)
    write(other, {"README.md": "Another project."})
    commit_all(other)
    assert project_variables(other) == {}


def test_a_library_in_the_other_checkouts_venv_stays_where_it_is(root, tree, packages):
    install(packages, root / ".venv/src/library")
    assert project_variables(tree) == {}


def test_a_worktrees_own_venv_outranks_the_active_one(root, tree):
    command = "python -c 'import sys; print(sys.prefix)'"
    assert run(tree, command).printed == str(root / ".venv")
    make_venv(tree / ".venv")
    assert run(tree, command).printed == str(tree / ".venv")
