"""Runners that give harness a count and no hook: none passes when every test skips."""

import os
import shlex
import shutil

import pytest

from testing.summaries import printed_counts
from tests.mcp_server.programs import PYTHON
from tests.support import write
from tests.testing.runners.samples import run

UNITTEST = """
import unittest
class A(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest("no database")
    def test_a(self): pass
class B(unittest.TestCase):
    def test_b(self): {}
"""


@pytest.mark.parametrize(
    ("command", "file", "tests", "skips", "passes"),
    [
        (f"{PYTHON} -B -m unittest", "test_a.py", UNITTEST, "self.skipTest('')", "pass"),
        (f"{PYTHON} -B -m unittest -v", "test_a.py", UNITTEST, "self.skipTest('')", "pass"),
        ("mocha", "test/a.js", "it.skip('a', () => 0); {}('b', () => 0)", "it.skip", "it"),
        ("bun test", "a.test.js", "test.todo('a'); {}('b', () => 0)", "test.skip", "test"),
        (
            "rspec",
            "spec/a_spec.rb",
            "RSpec.describe('a') do\nit 'a'\n{} 'b' do end\nend",
            "xit",
            "it",
        ),
        (
            "phpunit ATest.php",
            "ATest.php",
            "<?php class ATest extends PHPUnit\\Framework\\TestCase "
            "{{ function testA() {{ $this->{}; }} }}",
            "markTestSkipped()",
            "assertTrue(true)",
        ),
    ],
    ids=["unittest", "verbose unittest", "mocha", "bun", "rspec", "phpunit"],
)
def test_the_real_runner(tmp_path, command, file, tests, skips, passes):
    program = shlex.split(command)[0]
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    write(tmp_path, {file: tests.format(skips)})
    assert run(tmp_path, command).reason == "no_tests"
    write(tmp_path, {file: tests.format(passes)})
    done = run(tmp_path, command)
    assert done.message.endswith("passed 1 test") and done.report.may_omit(file)


def test_a_make_target_that_does_nothing(tmp_path):
    write(tmp_path, {"Makefile": "test:\n\techo run\n", "test/keep": ""})
    assert run(tmp_path, "make test", env={"LC_ALL": "C"}).reason == "no_tests"


@pytest.mark.parametrize(
    ("printed", "ran"),
    [
        (
            "Skipped! - Failed:     0, Passed:     0, Skipped:     2, Total:     2, Duration: 1 ms",
            0,
        ),
        (
            "Passed!  - Failed:     0, Passed:     3, Skipped:     1, Total:     4, Duration: 1 ms",
            3,
        ),
        ("Test summary: total: 2, failed: 0, succeeded: 0, skipped: 2, duration: 0.9s", 0),
        ("Test run summary: Passed!\n  total: 3\n  failed: 0\n  succeeded: 2\n  skipped: 1", 2),
        ("No test is available in /app/a.dll. Make sure that", 0),
        ("\x1b[33m===== 2 skipped in 0.01s =====\x1b[0m\r\n", 0),
        ("3 passed, 1 skipped, 2 warnings in 61.20s (0:01:01)", 3),
        ("web:test: Tests:       1 skipped, 2 passed, 3 total", 2),
        ("      Tests  2 skipped | 1 todo (3)", 0),
        ("Chrome: Executed 1 of 3 SUCCESS (0 secs)\nChrome: Executed 2 of 3 SUCCESS (1 secs)", 2),
        ("All 3 checks passed", None),
    ],
)
def test_summaries(printed, ran):
    counts = printed_counts(printed, but_for=())
    assert [count.ran for count in counts] == ([] if ran is None else [ran])


def junit(result):
    return f'<testsuite><testcase classname="ATest" name="a">{result}</testcase></testsuite>'


@pytest.mark.parametrize(
    ("program", "place"),
    [("mvnw", "target/surefire-reports"), ("gradlew", "build/test-results/test")],
)
def test_the_reports_that_maven_and_gradle_write_unasked(tmp_path, program, place):
    script = f"mkdir -p core/{place}; cp result.xml core/{place}/TEST-ATest.xml"
    old = tmp_path / f"gone/{place}/TEST-BTest.xml"
    write(tmp_path, {program: script, "result.xml": junit("<skipped/>"), old: junit("")})
    os.utime(old, (0, 0))
    assert run(tmp_path, f"sh {program} test").reason == "no_tests"
    write(tmp_path, {"result.xml": junit("")})
    assert run(tmp_path, f"sh {program} test").report.result_of("ATest.java", "a") == "passed"


def test_gradles_results_stand_while_its_task_is_up_to_date(tmp_path):
    old = tmp_path / "build/test-results/test/TEST-ATest.xml"
    write(tmp_path, {"gradlew": "echo '> Task :test UP-TO-DATE'", old: junit("<skipped/>")})
    os.utime(old, (0, 0))
    assert run(tmp_path, "sh gradlew test").reason == "no_tests"
