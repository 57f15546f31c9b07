"""A command tests the checkout in which it runs, whichever one its Python was set up for."""

import os
import shutil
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


def test_a_python_that_a_makefile_chooses(root, tree, packages, monkeypatch):
    install(packages, root / "src")
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.setenv("PATH", os.environ["PATH"].partition(os.pathsep)[2])
    write(tree, {"Makefile": f"PY = {root}/.venv/bin/python\ntest:\n\t$(PY) checks/add.py\n"})
    assert_tests_its_own_code(tree, "make test")


@pytest.mark.parametrize(
    ("recipe", "is_refused"),
    [
        ("python -I checks/add.py", True),
        ("python -BE checks/add.py", True),
        (f"PYTHONPATH=checks {COMMAND}", True),
        (f"PYTHONPATH=$(CURDIR)/src {COMMAND}", False),
        (f"PYTHONPATH=checks:$$PYTHONPATH {COMMAND}", False),
    ],
)
def test_a_script_that_drops_pythonpath(root, tree, packages, recipe, is_refused):
    install(packages, root / "src")
    write(tree, {"Makefile": f"test:\n\t{recipe}\n", "src/calc/sums.py": BROKEN})
    result = run(tree, "make test")
    assert result.reason == ("cannot_start" if is_refused else "failed")


def test_a_python_behind_a_shim_earns_no_receipt(root, tree, packages, tmp_path, monkeypatch):
    install(packages, root / "src")
    write(tmp_path, {"shims/python": f'#!/bin/sh\nexec {root}/.venv/bin/python "$@"\n'})
    (tmp_path / "shims/python").chmod(0o755)
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.setenv("PATH", f"{tmp_path / 'shims'}{os.pathsep}{os.defpath}")
    result = run(tree)
    assert (result.reason, result.receipt) == ("other_checkout", None)
    assert str(root / "src/calc") in result.message


def test_a_removed_module_of_a_namespace_package_earns_no_receipt(root, tree, packages):
    install(packages, root / "src")
    for checkout in (root, tree):
        (checkout / "src/calc/__init__.py").unlink()
    assert run(tree).receipt
    (tree / "src/calc/sums.py").unlink()
    assert run(tree).reason == "other_checkout"


def test_an_installed_copy_counts_only_while_it_is_the_same(root, packages):
    shutil.copytree(root / "src/calc", packages / "calc")
    write(packages, {"my_calc-1.dist-info/RECORD": "calc/__init__.py,,\ncalc/sums.py,,\n"})
    write(root, {"pyproject.toml": '[project]\nname = "My-Calc"\n'})
    assert run(root).receipt
    write(root, {"src/calc/sums.py": BROKEN})
    assert "an installed copy that differs" in run(root).message and not run(root).receipt
    write(root, {"pyproject.toml": '[project]\nname = "app-that-uses-a-library-named-calc"\n'})
    assert run(root).receipt


def test_the_teams_sitecustomize_still_runs(root, packages):
    write(root, {"own/sitecustomize.py": "print('ours')"})
    write(packages, {"sitecustomize.py": "print('of the venv')"})
    assert run(root, "python -c pass").printed == "of the venv"
    assert run(root, "env PYTHONPATH=own python -c pass").printed == "ours"


@pytest.mark.parametrize("place", ["trees/inside", "../beside"])
def test_a_workspace_package_that_node_would_find_in_another_checkout(root, packages, place):
    write(root, {"libs/a/index.js": "", "node_modules/left-pad/index.js": ""})
    git(root, "add", "libs")
    git(root, "commit", "-m", "a package")
    (root / "node_modules/@team").mkdir()
    (root / "node_modules/@team/a").symlink_to("../../libs/a")
    git(root, "worktree", "add", place)
    tree, command = (root / place).resolve(), "echo node"
    if place == "../beside":
        (tree / "node_modules").symlink_to(root / "node_modules")
    assert str(root / "libs/a") in run(tree, command).message and run(root, command).receipt
    (tree / "node_modules").unlink(missing_ok=True)
    (tree / "node_modules/@team").mkdir(parents=True)
    (tree / "node_modules/@team/a").symlink_to("../../libs/a")
    assert run(tree, command).receipt


def test_a_venv_as_windows_lays_it_out(root, monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_DEFAULT_ENV"):
        monkeypatch.delenv(name, raising=False)
    write(root, {".venv/pyvenv.cfg": "", ".venv/Scripts/python.exe": ""})
    assert project_variables(root)["PATH"].startswith(str(root / ".venv/Scripts"))


def test_a_script_of_the_borrowed_venv_is_not_the_other_checkouts_code(root, tree, packages):
    write(root, {".venv/bin/tool.py": "raise SystemExit(0)"})
    assert run(tree, f"python {root}/.venv/bin/tool.py").receipt
