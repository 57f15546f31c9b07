"""Hearing the tests leaves the team's command as it was: its reports, output and environment."""

import json
import shutil

import pytest

from testing.selection import Selection
from tests.mcp_server.programs import PYTHON
from tests.support import read_json, write
from tests.testing.runners.samples import GO_START, SAMPLES, lay_out, results, run

pytestmark = pytest.mark.slow

PYTEST = f"{PYTHON} -m pytest"
PASSES = {"tests/test_a.py": "def test_a(): pass\n"}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def test_pytest_keeps_its_report_and_the_tests_see_the_teams_environment(tmp_path):
    inner = "subprocess.run([sys.executable, '-m', 'pytest', 'fails.py'])"
    tests = f"""
import os, subprocess, sys
def test_a():
    assert (os.environ["PYTHONPATH"], os.environ.get("PYTEST_ADDOPTS")) == ("lib", None)
    assert "HARNESS_TEST_RUN" not in os.environ and {inner}.returncode == 1
"""
    ini = "[pytest]\naddopts = --junitxml=own.xml\n"
    write(tmp_path, {"test_a.py": tests, "fails.py": "def test_b(): assert 0", "pytest.ini": ini})
    done = run(tmp_path, PYTEST, env={"PYTHONPATH": "lib", "PYTEST_ADDOPTS": None})
    assert (done.reason, results(done)) == ("passed", {"test_a": "passed"})
    assert "test_a" in (tmp_path / "own.xml").read_text()


def test_pytest_is_heard_where_a_makefile_replaces_pythonpath(tmp_path):
    write(tmp_path, {**PASSES, "Makefile": f"test:\n\tPYTHONPATH=. {PYTEST}\n"})
    done = run(tmp_path, "make test")
    assert done.passed and done.report.result_of("tests/test_a.py", "test_a") == "passed"


def test_a_makefiles_default_for_a_variable_still_applies(tmp_path):
    makefile = f"export PYTHONPATH ?= lib\ntest:\n\t{PYTEST}\n"
    tests = "import mine\ndef test_a(): pass\n"
    write(tmp_path, {"Makefile": makefile, "lib/mine.py": "", "test_a.py": tests})
    assert results(run(tmp_path, "make test", env={"PYTHONPATH": None})) == {"test_a": "passed"}


def test_xdists_workers_are_heard_once_and_take_a_selection(tmp_path):
    write(tmp_path, {"test_a.py": "def test_a(): pass\ndef test_b(): assert 0\n"})
    [failed] = run(tmp_path, PYTEST).report.failed
    alone = run(tmp_path, f"{PYTEST} -n1", only=Selection(tests=(failed,)))
    assert [test.label for test in alone.report.tests] == ["test_a.py::test_b"]


def test_a_rerun_that_passes_is_flaky_and_a_hidden_failure_is_none(tmp_path):
    tests = "import os\ndef test_a():\n    if not os.path.exists('ran'): os.mkdir('ran'); assert 0"
    write(tmp_path, {"test_a.py": tests})
    assert run(tmp_path, f"sh -c '{PYTEST}; rmdir ran'").reason == "failed"
    again = run(tmp_path, f"sh -c '{PYTEST} || {PYTEST}'")
    assert again.passed and again.message.endswith("Flaky, and passed on a rerun: test_a")


def test_a_conftest_that_does_not_load_and_a_listing(tmp_path):
    write(tmp_path, PASSES)
    assert run(tmp_path, f"{PYTEST} --collect-only").reason == "no_tests"
    write(tmp_path, {"conftest.py": "import nothing_here"})
    broken = run(tmp_path, PYTEST)
    assert broken.reason == "did_not_load" and "nothing_here" in broken.report.unloaded[0].message


@pytest.mark.parametrize(
    ("runner", "script", "config"),
    [
        ("node", "node --test --test-reporter=junit --test-reporter-destination=own.xml", {}),
        (
            "jest",
            "jest",
            {
                "jest.config.js": "module.exports = { reporters: ['./own.js'] }",
                "own.js": "module.exports = class { onRunComplete(_, all) "
                "{ require('fs').writeFileSync('own.xml', JSON.stringify(all)) } }",
            },
        ),
        (
            "vitest",
            "vitest run",
            {
                "vitest.config.mjs": "export default "
                "{ test: { reporters: ['junit'], outputFile: 'own.xml' } }"
            },
        ),
    ],
)
def test_behind_npm_the_teams_own_reporter_still_writes(tmp_path, runner, script, config):
    sample = SAMPLES[runner]
    lay_out(tmp_path, sample)
    write(tmp_path, {**config, "package.json": {"scripts": {"test": script}}})
    assert set(results(run(tmp_path, "npm test"))) == set(sample.names)
    assert "wrong" in (tmp_path / "own.xml").read_text()


@needs("node")
def test_node_counts_a_script_of_assertions_and_no_helper(tmp_path):
    write(tmp_path, {"test/helper.js": "require('assert')", "test/empty.test.js": ""})
    assert run(tmp_path, "node --test").reason == "no_tests"
    write(tmp_path, {"test/a.test.js": "require('assert').ok(!process.env.NODE_OPTIONS)"})
    done = run(tmp_path, "node --test", env={"NODE_OPTIONS": None})
    assert results(done) == {"a.test.js": "passed"}


def test_go_prints_what_it_would_have_printed(tmp_path):
    lay_out(tmp_path, SAMPLES["go"])
    plain, verbose, events = (
        run(tmp_path, f"go test {flag} ./...") for flag in ("", "-v", "-json")
    )
    assert "one is not two" in plain.printed and "=== RUN" not in plain.printed
    assert "only under -v" in verbose.printed and "only under -v" not in plain.printed
    assert all(map(json.loads, events.printed.splitlines()))
    assert results(plain) == results(verbose) == results(events)


def test_a_go_test_that_panics_has_failed(tmp_path):
    lay_out(tmp_path, SAMPLES["go"])
    write(tmp_path, {"sum/sum_test.go": GO_START + 'func TestA(t *testing.T) { panic("no") }\n'})
    [failed] = run(tmp_path, "go test ./...").report.failed
    assert failed.label == "sum/sum_test.go::TestA" and "panic: no" in failed.message


@needs("gotestsum")
def test_gotestsums_rerun_is_flaky(tmp_path):
    lay_out(tmp_path, SAMPLES["go"])
    flaky = 'func TestA(t *testing.T) { if os.Mkdir("ran", 0o700) == nil { t.Fail() } }\n'
    write(tmp_path, {"sum/sum_test.go": f'{GO_START}import "os"\n{flaky}'})
    done = run(tmp_path, "gotestsum --rerun-fails --packages ./...")
    assert done.passed and [test.name for test in done.report.flaky] == ["TestA"]


@needs("cargo-nextest")
def test_nextest(tmp_path):
    lay_out(tmp_path, SAMPLES["cargo"])
    done = run(tmp_path, "cargo nextest run --no-fail-fast")
    assert results(done) == {"sum::adds": "passed", "sum::wrong": "failed", "other": "passed"}


def test_cargos_programs_and_doctests_keep_apart(tmp_path):
    lay_out(tmp_path, SAMPLES["cargo"])
    files = {
        "Cargo.toml": '[package]\nname = "m"\nedition = "2021"\n',
        "src/lib.rs": "/// ```\n/// m::f();\n/// ```\npub fn f() {}\n#[test] #[ignore] fn a() {}\n",
        "tests/it.rs": '#[test] #[should_panic] fn a() { println!("noise"); panic!() }\n',
    }
    write(tmp_path, files)
    report = run(tmp_path, "cargo test -- --nocapture").report
    cited = [("src/lib.rs", "a"), ("tests/it.rs", "a"), ("src/lib.rs", "f")]
    assert [report.result_of(*each) for each in cited] == ["skipped", "passed", "passed"]
    only = run(tmp_path, "cargo test", only=Selection(("tests/it.rs",)))
    assert [test.label for test in only.report.tests] == ["tests/it.rs::a"]


@needs("node")
def test_node_is_heard_where_a_script_sets_node_options(tmp_path):
    check = "require('assert').equal(process.env.NODE_OPTIONS, '--no-warnings')"
    test = f"require('node:test')('a', () => {check})"
    script = "NODE_OPTIONS=--no-warnings node --test"
    write(tmp_path, {"a.test.js": test, "package.json": {"scripts": {"test": script}}})
    assert results(run(tmp_path, "npm test")) == {"a": "passed"}


def test_no_hook_shows_in_pythons_coverage(tmp_path):
    pytest.importorskip("coverage")
    write(tmp_path, PASSES)
    coverage = f"{PYTHON} -m coverage"
    done = run(tmp_path, f'sh -c "{coverage} run -m pytest && {coverage} json"')
    assert results(done) == {"test_a": "passed"}
    assert list(read_json(tmp_path / "coverage.json")["files"]) == ["tests/test_a.py"]


@needs("node")
def test_no_hook_shows_in_nodes_coverage(tmp_path):
    write(tmp_path, {"a.test.js": "require('node:test')('a', () => {})"})
    done = run(tmp_path, "node --test --experimental-test-coverage")
    assert done.passed and "all files" in done.printed and ".cjs" not in done.printed


@needs("node")
def test_a_part_need_not_reach_the_threshold_of_c8(tmp_path):
    # As c8 does, this runs the words after its flags, and then checks the coverage.
    c8 = """const words = process.argv.slice(2), start = words.indexOf("node");
    require("child_process").spawnSync("node", words.slice(start + 1));
    process.exit(words.includes("--100") ? 1 : 0);"""
    test = "require('node:test')('a', () => {})"
    write(tmp_path, {"node_modules/c8/bin/c8.js": c8, "a.test.js": test})
    command = "node node_modules/c8/bin/c8.js --100 node --test"
    assert run(tmp_path, command, only=Selection(("a.test.js",))).passed
    assert not run(tmp_path, command).passed


def test_a_selection_makes_pytest_import_no_other_code(tmp_path):
    other = f"open({str(tmp_path / 'ran')!r}, 'w')"
    files = {"tools/wipe.py": other, "tools/test_b.py": "def test_b(): pass", "setup_db.py": other}
    write(tmp_path, {**PASSES, **files})
    command = f"{PYTEST} --doctest-modules tests"
    assert run(tmp_path, command, only=Selection(("tools/wipe.py",))).reason == "no_tests"
    assert run(tmp_path, command, only=Selection((".", "tools"))).report.ran == 2
    assert not (tmp_path / "ran").exists()
