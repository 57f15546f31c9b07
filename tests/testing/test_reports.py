import pytest

from testing.junit import read_junit
from tests.mcp_server.programs import PYTHON
from tests.support import write
from tests.workflow.project import Project
from workflow.gates.receipts import reported_tests
from workflow.gates.run_tests import run_declared

TESTS = """
import pytest
def test_plain(): pass
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_expected_to_fail(): assert False
class TestRows:
    @pytest.mark.parametrize("n", ["a/b", "c.d"])
    def test_each(self, n): pass
"""
PASSING = '<testsuite><testcase classname="a" name="b"/></testsuite>'


def run(project, index=0):
    config = project.repo.config()
    return run_declared(project.repo, config, config.testing.commands[index])


def writing(root, xml, **more):
    command = f"{PYTHON} job.py"
    project = Project.seeded(root, testing={"fastCommand": command, "report": "r*.xml", **more})
    project.write({"job.py": f"open('r.xml', 'w', encoding='utf-8').write({xml!r})"})
    return project


def test_a_real_pytest_report_answers_for_the_tree_that_it_tested(root):
    command = f"{PYTHON} -m pytest --junitxml=out/r.xml"
    project = Project.seeded(root, testing={"fastCommand": command, "report": "out/r.xml"})
    project.write({"tests/test_a.py": TESTS})
    assert run(project).message.endswith("passed 3 tests")
    expected = {
        ("tests/test_a.py", "test_plain"): "passed",
        ("tests/test_a.py", "TestRows::test_each"): "passed",
        ("tests/test_a.py", "test_each[a/b]"): "passed",
        ("tests/test_a.py", "TestRows::test_each[c.d]"): "passed",
        ("tests/test_a.py", "TestRows"): "passed",
        ("tests/test_a.py", None): "passed",
        (None, "TestRows.test_each"): "passed",
        ("tests/test_a.py", "test_skipped"): "skipped",
        ("tests/test_a.py", "test_expected_to_fail"): "skipped",
        ("tests/test_a.py", "test_pla"): None,
        ("tests/test_a.py", "TestRows::test_plain"): None,
        ("tests/test_a.py", "test_each[z]"): None,
        ("tests/test_b.py", "test_plain"): None,
        ("other/test_a.py", "test_plain"): None,
        ("web/a.test.ts", "test_plain"): None,
    }
    report = reported_tests(project.repo)
    assert {cited: report.result_of(*cited) for cited in expected} == expected
    project.write({"app.py": "changed"})
    assert reported_tests(project.repo).tests == []


@pytest.mark.parametrize(
    ("classname", "name", "file", "cited", "found"),
    [
        ("src/a.test.ts", "rows &gt; has a header", "web/src/a.test.ts", "has a header", True),
        (
            "src/a.test.ts",
            "rows &gt; has a header",
            "web/src/a.test.ts",
            "rows > has a header",
            True,
        ),
        ("src/a.test.ts", "rows &gt; has a header", "web/src/a.test.ts", "a header", False),
        ("src/a.test.ts", "has a header", "web/src/a.test.ts", "a header", False),
        ("src/a.test.ts", "has a header", "web/src/b.test.ts", "has a header", False),
        ("src/a.test.ts", "has a header", "admin/src/a.test.ts", "has a header", False),
        ("src/a.test.ts", "api &gt; GET /a/b", "web/src/a.test.ts", "GET /a/b", True),
        ("src/a.test.ts", "rows &gt; adds 1", "web/src/a.test.ts", "adds %i", True),
        ("src/a.test.ts", "rows &gt; drops 1", "web/src/a.test.ts", "adds %i", False),
        ("rows has a header", "rows has a header", "web/a.test.js", "has a header", True),
        ("example.com/m/rows", "TestRows/empty", "web/rows/rows_test.go", "TestRows", True),
        ("com.a.RowsTest", "header()", "web/src/test/java/com/a/RowsTest.java", "header", True),
    ],
)
def test_a_cited_test_is_found_under_each_runners_name(
    tmp_path, classname, name, file, cited, found
):
    case = f'<testcase classname="{classname}" name="{name}"/>'
    write(tmp_path, {"web/r.xml": f"<testsuites><testsuite>{case}</testsuite></testsuites>"})
    report = read_junit([tmp_path / "web/r.xml"], "web")
    assert report.result_of(file, cited) == ("passed" if found else None)


@pytest.mark.parametrize(
    ("xml", "reason"),
    [
        (PASSING, "passed"),
        (f"\ufeff<?xml version='1.0' encoding='UTF-8'?>\r\n{PASSING}", "passed"),
        ('<testsuites><testcase name="outside a suite"/></testsuites>', "passed"),
        (
            PASSING.replace(
                "/>", "><system-out>\x1b[32m\x07\x00&#27;&#x0;</system-out></testcase>"
            ),
            "passed",
        ),
        ('<testsuites tests="5"/>', "no_tests"),
        ('<testsuite><testcase name="a"><skipped/></testcase></testsuite>', "no_tests"),
        ('<testsuite><testcase name="a"><error/></testcase></testsuite>', "failed"),
        ("<testsuite><testca", "no_report"),
        ("<html/>", "no_report"),
        ("", "no_report"),
    ],
)
def test_only_a_report_of_tests_that_passed_earns_a_receipt(root, xml, reason):
    result = run(writing(root, xml))
    assert (result.reason, bool(result.receipt)) == (reason, reason == "passed")


def test_the_report_of_an_earlier_run_does_not_count_and_a_linter_needs_none(root):
    project = writing(root, PASSING, buildCommand=f"{PYTHON} -c pass")
    assert run(project).receipt and run(project).receipt
    project.write({"job.py": ""})
    result = run(project)
    assert not result.receipt and "did not write r*.xml" in result.message
    assert run(project, 1).receipt and reported_tests(project.repo).tests == []
