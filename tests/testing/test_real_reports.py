"""Evidence finds a test that ran, and never one that did not, in reports that real tools wrote.

Each folder of `reports/` holds a tool's report and the test file that it ran. The folder of the
run is renamed `/app`, and the properties of the machine are taken out.
"""

from pathlib import Path

import pytest

from testing.citations import missing_tests
from testing.junit import read_junit
from testing.reports import with_reruns_folded
from tests.support import write
from workspace.repo import Repo

REPORTS = Path(__file__).parent / "reports"
PHP, RUBY, JS = "tests/Unit/SumTest.php", "spec/sum_spec.rb", "sum.test.js"
JAVA = "src/test/java/org/example/RowsTest.java"


def reason(folder, cited):
    report = read_junit(sorted(folder.glob("*.xml")), ".")
    missing = missing_tests(Repo(folder), {"R1": [cited]}, report)
    return missing[0].reason if missing else None


@pytest.mark.parametrize(
    ("tool", "cited", "expected"),
    [
        ("jest", f"{JS} > sum > has a header", None),
        ("jest", f"{JS} > a header", "skipped"),
        ("jest", f"{JS} > sum > rounds", "skipped"),
        ("jest", f"{JS} > never rounds", None),
        ("jest", f"{JS} > sum > adds %i", None),
        ("jest", f"{JS} > adds 2 (the second row)", None),
        ("jest", f"{JS} > adds 3", "not_run"),
        ("jest", f"{JS} > adds three", "no_name"),
        ("jest", f"{JS} > drops %s", "skipped"),
        ("jest", f"{JS} > drops a", "skipped"),
        ("jest", f"{JS} > quotes a $name", None),
        ("jest", f"{JS} > as %s > ends with a newline", None),
        ("jest", f"{JS} > as csv > ends with a newline", None),
        ("jest", f"{JS} > sum", None),
        ("phpunit", f"{PHP}::testAdds", None),
        ("phpunit", f"{PHP}::SumTest::testEach", None),
        ("phpunit", "SumTest::testEach", None),
        ("phpunit", f"{PHP}::it_keeps_order", None),
        ("phpunit", f"{PHP}::testAddsLater", "skipped"),
        ("phpunit", f"{PHP}::testUnfinished", "skipped"),
        ("phpunit", f"{PHP}::notATest", "not_run"),
        ("rspec", f"{RUBY} > Sum > #add > adds two", None),
        ("rspec", f'{RUBY} "is zero"', None),
        ("rspec", f"{RUBY} > with nothing > is zero", None),
        ("rspec", f"{RUBY} > takes 2 numbers", None),
        ("rspec", f"{RUBY} > two", "skipped"),
        ("rspec", f"{RUBY} > is written later", "skipped"),
        ("surefire", f"{JAVA}#keepsOrder", None),
        ("surefire", f"{JAVA}#repeats", None),
        ("surefire", f"{JAVA}::WhenEmpty::hasNoRows", None),
        ("surefire", "RowsTest$WhenEmpty#hasNoRows", None),
        ("surefire", "RowsTest$WhenEmpty#hasAHeader", "skipped"),
        ("surefire", f"{JAVA}::WhenEmpty::keepsOrder", "not_run"),
        ("surefire", f"{JAVA}#sorts", "skipped"),
    ],
)
def test_a_citation(tool, cited, expected):
    assert reason(REPORTS / tool, cited) == expected


def test_gotestsums_rerun():
    tests = with_reruns_folded(read_junit([REPORTS / "gotestsum/report.xml"], ".").tests)
    assert {t.name: (t.result, t.flaky) for t in tests} == {
        "TestA": ("passed", True),
        "TestB": ("passed", False),
    }


@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        ("it adds two", None),
        ("adds two", None),
        ("rows > it is sorted", None),
        ("it rounds", "skipped"),
        ("it divides", "no_name"),
        ("testAddsThree", None),
    ],
)
def test_names_as_pest_gives_them(tmp_path, cited, expected):
    """Written from Pest's documented names, and by no run of it."""
    source = (
        "it('adds two', fn () => 1)->with([1]);\nit('rounds', fn () => 1)->skip();\n"
        "describe('rows', fn () => it('is sorted', fn () => 1));\nfunction testAddsThree() {}"
    )
    case = '<testcase name="{0}" file="{1}::{0}" classname="Tests.Unit.SumTest">{2}</testcase>'
    cases = [
        case.format("it adds two with data set &quot;(1)&quot;", PHP, ""),
        case.format("it rounds", PHP, "<skipped/>"),
        case.format("`rows` → it is sorted", PHP, ""),
        case.format("Adds three", "Sum (Tests\\Unit\\Sum)", ""),
    ]
    write(tmp_path, {PHP: source, "report.xml": f"<testsuite>{''.join(cases)}</testsuite>"})
    assert reason(tmp_path, f"{PHP}::{cited}") == expected
