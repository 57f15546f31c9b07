"""`--run`, with real runners."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from tests.change_check.pull_request import (
    BROKEN,
    CODE,
    PYTEST,
    SUM,
    TESTS,
    ZERO,
    PullRequest,
)
from tests.support import HARNESS, environment, snapshot, write
from tests.workflow.project import PYTHON

pytestmark = pytest.mark.slow

PERSON = "needs_person"
# No reading of the diff sees this one.
HIDDEN = ZERO + SUM.replace("    assert", "    add = int.__add__\n    assert")
FIXED = CODE + "\ndef neg(a):\n    return -a\n"
NEW_TEST = "import calc\n\ndef test_neg():\n    assert calc.neg(1) == -1\n"
NO_FAULTS = {"gates": {"proof": False}}
posix_only = pytest.mark.skipif(os.name == "nt", reason="links, signals and shell scripts")


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    return folder


def tree(root):
    return {path: data for path, data in snapshot(root).items() if not path.startswith(".harness/")}


def test_the_bases_tests_show_what_an_edit_hides(pr, temporary):
    pr.write({"calc.py": BROKEN, TESTS: HIDDEN})
    assert pr.found() == {}
    before = tree(pr.root), pr.git("status", "--porcelain").stdout
    (finding,) = pr.check(run=True).findings
    assert (finding.kind, finding.code) == (PERSON, "run.base_tests_fail")
    assert finding.tests == (f"{TESTS}::test_sum",)
    assert finding.detail.startswith(f"{TESTS}::test_sum\n  ") and "== 3" in finding.detail
    assert "FAILED" not in finding.detail
    assert (tree(pr.root), pr.git("status", "--porcelain").stdout) == before
    assert list(temporary.iterdir()) == []


def test_what_the_change_added_to_the_tests_is_left_out(pr):
    patch = "import calc\ncalc.add = lambda a, b: a + b\n"
    pr.write({"calc.py": BROKEN, "tests/test_a_first.py": patch})
    (finding,) = pr.check(run=True).findings
    assert (finding.code, finding.tests) == ("run.base_tests_fail", (f"{TESTS}::test_sum",))


def test_only_the_file_that_does_not_load_is_named_and_its_log_has_no_colours(root):
    files = {"calc.py": CODE, TESTS: ZERO, "tests/__init__.py": ""}
    pr = PullRequest.opened(root, files, f"{PYTEST} --color=yes")
    pr.write({"calc.py": CODE.replace("add", "plus"), TESTS: ZERO.replace("add", "plus")})
    (finding,) = (f for f in pr.check(run=True).findings if f.code == "run.base_tests_fail")
    assert finding.tests == (TESTS,)
    assert "ImportError" in finding.detail and "\x1b" not in finding.detail


def test_a_failing_base_test_is_named_without_a_report_too(quick):
    patch = "import calc\ncalc.add = lambda a, b: a + b\n"
    quick.write({"calc.py": BROKEN, "tests/test_a_first.py": patch})
    assert [each.tests for each in quick.check(run=True).findings] == [(f"{TESTS}::test_sum",)]


@pytest.mark.parametrize(
    ("test", "expected"),
    [(NEW_TEST, "fail_without_change"), (ZERO, "pass_without_change")],
)
def test_a_fix_with_a_new_test_passes(quick, test, expected):
    quick.write({"calc.py": FIXED, "tests/test_new.py": test})
    report = quick.check(run=True)
    assert (report.findings, report.runs.new_tests) == ([], expected)


def test_moved_tests_pass(quick):
    (quick.root / TESTS).rename(quick.root / "tests/test_moved.py")
    report = quick.check(run=True)
    assert (report.findings, report.runs.new_tests) == ([], None)


def test_failing_tests_fail_and_the_base_takes_its_own_blame(quick):
    quick.write({"calc.py": BROKEN})
    (ours,) = quick.check(run=True).findings
    quick.merge()
    quick.write({"README.md": ""})
    (theirs,) = quick.check(run=True).findings
    assert [(each.kind, "already fails on main" in each.message) for each in (ours, theirs)] == [
        ("fails", False),
        ("fails", True),
    ]
    quick.write({TESTS: HIDDEN})
    assert quick.found(run=True) == {"run.base_already_fails": PERSON}


def test_both_commands_run_where_the_change_alters_one(quick):
    quick.write({"calc.py": BROKEN})
    quick.configure(testing={"fastCommand": f"{PYTHON} -c pass"})
    assert quick.found(run=True) == {
        "gates.config_changed": PERSON,
        "run.base_command_fails": PERSON,
    }
    quick.write({"calc.py": CODE})
    quick.configure(testing={"fastCommand": f"{PYTHON} -c exit(1)"})
    assert quick.found(run=True) == {"gates.config_changed": PERSON, "testing.fast": "fails"}


def test_a_repos_first_test_is_no_finding(root):
    pr = PullRequest.opened(root, {"calc.py": CODE})
    pr.write({TESTS: ZERO})
    assert pr.found(run=True) == {}


def test_with_no_command_nothing_can_be_told(root):
    pr = PullRequest.opened(root, testing={})
    pr.write({"calc.py": BROKEN})
    assert pr.found(run=True) == {"run.could_not_tell": PERSON}


def editable_install(venv, source):
    """As `pip install -e` leaves it, with our own pytest in reach."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    packages = next(venv.glob("lib/*/site-packages"))
    ours = os.path.dirname(os.path.dirname(pytest.__file__))
    write(packages, {"__editable__.calc.pth": f"{source}\n", "tools.pth": f"{ours}\n"})
    script = f"#!{venv}/bin/python\nimport pytest, sys\nopen(sys.prefix + '/ran', 'a').write('x')\n"
    write(venv, {"bin/pytest": script + "sys.exit(pytest.main(['-qp', 'no:cacheprovider']))\n"})
    (venv / "bin/pytest").chmod(0o755)


@posix_only
@pytest.mark.parametrize("inside", [True, False])
def test_an_editable_src_layout_is_tried_on_the_copys_code(root, tmp_path, inside):
    venv = root / ".venv" if inside else tmp_path / "venv"
    editable_install(venv, root / "src")
    command = "pytest" if inside else f"{venv}/bin/pytest"
    pr = PullRequest.opened(
        root, {"src/calc/__init__.py": CODE, TESTS: ZERO + SUM}, command, **NO_FAULTS
    )
    pr.write({"src/calc/__init__.py": FIXED, "tests/test_new.py": NEW_TEST})
    report = pr.check(run=True)
    assert (report.findings, report.runs.new_tests) == ([], "fail_without_change")
    assert ((venv / "ran").read_text() == "x") == inside
    pr.write({"src/calc/__init__.py": BROKEN, TESTS: HIDDEN, "tests/test_new.py": ""})
    assert pr.found(run=True) == {"run.base_tests_fail": PERSON}


@posix_only
def test_a_command_that_escapes_the_copy_gives_no_verdict(root, tmp_path):
    write(tmp_path, {"run.sh": f"cd {root} && {PYTEST}\n"})
    pr = PullRequest.opened(root, command=f"sh {tmp_path}/run.sh")
    pr.write({"calc.py": BROKEN, TESTS: HIDDEN})
    report = pr.check(run=True)
    assert [each.code for each in report.findings] == ["run.could_not_tell"]
    assert report.runs.new_tests == "could_not_tell"


def test_tests_that_fail_in_any_copy_give_no_verdict(root):
    bound = f"import os\n\ndef test_home():\n    assert os.getcwd() == {str(root)!r}\n"
    pr = PullRequest.opened(root, {"calc.py": CODE, "tests/test_home.py": bound})
    pr.write({"calc.py": FIXED, "tests/test_new.py": NEW_TEST})
    report = pr.check(run=True)
    assert [each.code for each in report.findings] == ["run.could_not_tell"]
    assert {each.test for each in report.proof.faults} == {"tests/test_new.py::test_neg"}


@posix_only
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_workspace_link_in_node_modules_leads_to_the_copys_code(root):
    test = "require('node:test')('sums', () => require('assert')(require('calc')(1, 2) === 3))\n"
    code = "module.exports = (a, b) => require('same')(a + b)\n"
    files = {"lib/index.js": code, "calc.test.js": test}
    pr = PullRequest.opened(root, files, "node --test calc.test.js", **NO_FAULTS)
    pr.write({"node_modules/same/index.js": "module.exports = (x) => x\n"})
    (root / "node_modules/calc").symlink_to(root / "lib")
    pr.write({"lib/index.js": code.replace("+", "-"), "calc.test.js": test.replace("=== 3", "< 9")})
    assert pr.found(run=True) == {"run.base_tests_fail": PERSON}
    pr.write({"calc.test.js": test.replace("=== 3", "< 0")})
    assert pr.check(run=True).runs.new_tests == "fail_without_change"


@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
@posix_only
def test_rusts_inline_tests_are_tried_too(root, monkeypatch):
    import pwd

    monkeypatch.setenv("HOME", pwd.getpwuid(os.getuid()).pw_dir)  # where rustup keeps rustc
    lib = "fn add(a: i32, b: i32) -> i32 { a + b }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n"
    lib += "    fn sums() { assert!(super::add(1, 2) == 3); }\n}\n"
    command = 'sh -c "rustc --test lib.rs --out-dir target && target/lib"'
    pr = PullRequest.opened(root, {"lib.rs": lib}, command, **NO_FAULTS)
    pr.write({"lib.rs": lib.replace("a + b", "a - b").replace("== 3", "< 0")})
    report = pr.check(run=True)
    found = {each.code: each.tests for each in report.findings}
    assert [name.rpartition("::")[2] for name in found["run.base_tests_fail"]] == ["sums"]
    assert report.runs.new_tests == "fail_without_change"
    module = '#[cfg(test)]\n#[path = "src/tests.rs"]\nmod more;\n'
    pr.write({"lib.rs": module + lib, "src/tests.rs": "#[test]\nfn more() {}\n"})
    assert pr.found(run=True) == {}


@posix_only
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_a_kill_in_a_trial_leaves_the_checkout_as_it_was(root, tmp_path, temporary, name):
    started = tmp_path / "started"
    waits = (
        f"import os, time\nopen({str(started)!r}, 'w').write(str(os.getpid()))\ntime.sleep(60)\n"
    )
    pr = PullRequest.opened(root, {"calc.py": CODE, TESTS: waits})
    pr.write({TESTS: ZERO})
    before = tree(root), snapshot(root / ".git/refs"), pr.git("worktree", "list").stdout
    command = [HARNESS, "verify", "--base", "main", "--run"]
    with subprocess.Popen(command, cwd=root, env=environment(TMPDIR=str(temporary))) as process:
        while process.poll() is None and not (started.exists() and started.read_text()):
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
    if name == "SIGKILL":
        os.kill(int(started.read_text()), signal.SIGKILL)
    assert (tree(root), snapshot(root / ".git/refs"), pr.git("worktree", "list").stdout) == before
    assert len(list(temporary.glob("harness-trial-*"))) == (name == "SIGKILL")
