import pytest

from testing.citations import missing_tests
from testing.reports import Gap, Report, ReportedTest

FILES = {
    "tests/test_csv.py": "# test_planned\nclass TestRows:\n    def test_order(self): ...\n"
    "def test_header(): ...\nasync def test_quoting(): ...\n",
    "web/src/sum.test.ts": "describe('sum', () => {\n  it(\"adds 1, then 2\", () => {})\n"
    "  it('can\\'t overflow', () => {})\n})\n",
    "web/app/(shop)/[id]/page.test.tsx": "test('renders', () => {})\n",
    "pkg/rows_test.go": "// TestPlanned\nfunc TestRows(t *testing.T) {}\n",
    "src/lib.rs": "mod tests {\n    #[test]\n    fn parses_rows() {}\n}\n",
    "src/test/java/RowsTest.java": "class RowsTest { @Test void keepsOrder() {} }\n",
    "my tests/test_gap.py": "def test_gap(): ...\n",
    "src/doc.py": 'def add():\n    """>>> add()"""\n',
    "tests/rows.csv": "a,b\n",
    "tests/conftest.py": "import os\n",
    "src/export.py": "def export(): ...\n",
    "tests/README.md": "test_ghost\n",
    ".harness/progress/impl_test.md": "R1 -> test_ghost\n",
}


def reasons(project, cited, report=None):
    project.write(FILES)
    return [each.reason for each in missing_tests(project.repo, {"R1": [cited]}, report)]


@pytest.mark.parametrize(
    "cited",
    [
        "tests/test_csv.py::test_header",
        "`tests/test_csv.py::TestRows::test_order` (and/or Node.js, e.g. v1.2).",
        "./tests\\test_csv.py::test_header[a-b], test_quoting",
        "test_csv.py#test_header",
        "[tests/test_csv.py:4](../../tests/test_csv.py)",
        "tests/test_csv.py.",
        "test_header",
        "test_header in tests/test_csv.py",
        "tests.test_csv.TestRows.test_order",
        "src/export.py, checked by tests/test_csv.py::test_header",
        "my tests/test_gap.py::test_gap",
        "src/sum.test.ts > sum > adds 1, then 2",
        "web/src/sum.test.ts::can't overflow (new)",
        'web/src/sum.test.ts "adds 1, then 2"',
        "web/app/(shop)/[id]/page.test.tsx › renders",
        "pkg/rows_test.go:TestRows/empty",
        "TestRows",
        "src/lib.rs::tests::parses_rows",
        "tests::parses_rows",
        "RowsTest#keepsOrder",
    ],
)
def test_tests_that_exist(project, cited):
    assert reasons(project, cited) == []


@pytest.mark.parametrize(
    ("cited", "reason"),
    [
        ("tests/nope.py::test_ghost", "no_file"),
        ("../outside/test_csv.py::test_header", "no_file"),
        ("tests/test_csv.py::test_header, tests/nope.py", "no_file"),
        ("tests/test_csv.py::test_ghost", "no_name"),
        ("tests/test_csv.py::test_head", "no_name"),
        ("tests/test_csv.py::test_planned", "no_name"),
        ("tests/test_csv.py::TestGhost::test_order", "no_name"),
        ("tests/test_csv.py (test_ghost)", "no_name"),
        ("tests/test_csv.py::test_header and test_ghost", "no_name"),
        ("test_ghost", "no_name"),
        ("web/src/sum.test.ts > sum > subtracts", "no_name"),
        ("web/src/sum.test.ts::adds", "no_name"),
        ("pkg/rows_test.go::TestPlanned", "no_name"),
        ("checked by hand", "no_test"),
        ("src/export.py::export", "no_test"),
        ("tests/README.md::test_ghost", "no_test"),
        (".harness/progress/impl_test.md", "no_test"),
    ],
)
def test_tests_that_do_not(project, cited, reason):
    assert reasons(project, cited) == [reason]


def test_testing_paths_names_further_test_files(project):
    project.configure(testing={"paths": ["src/*.py"]})
    assert reasons(project, "src/export.py::export") == []


REPORT = [
    ReportedTest(".", "", "tests.test_csv", "test_header[a]", "passed"),
    ReportedTest(".", "", "tests.test_csv", "test_header[b]", "skipped"),
    ReportedTest(".", "", "tests.test_csv.TestRows", "test_order", "skipped"),
    ReportedTest(".", "", "tests.test_other", "test_quoting", "passed"),
    ReportedTest(".", "", "src/sum.test.ts", "sum > adds 1, then 2", "passed"),
    ReportedTest(".", "", "src/sum.test.ts", "sum > can't overflow", "failed"),
    ReportedTest(".", "", "src/other.test.ts", "renders", "passed"),
    ReportedTest(".", "", "example.org/pkg", "TestRows/empty", "passed"),
    ReportedTest(".", "", "example.org/pkg", "TestRows/a-b_and_more", "passed"),
    ReportedTest(".", "", "example.org/pkg", "TestRows/later", "skipped"),
    ReportedTest(".", "src/doc.py", "", "doc.add", "passed"),
]


@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        ("tests/test_csv.py::test_header", []),
        ("tests/test_csv.py", []),
        ("tests/test_csv.py::test_header[b]", ["skipped"]),
        ("tests/test_csv.py::TestRows", ["skipped"]),
        ("tests/test_csv.py::test_quoting", ["not_run"]),
        ("test_quoting", ["not_run"]),
        ("web/src/sum.test.ts > sum > adds 1, then 2", []),
        ("web/src/sum.test.ts::can't overflow", ["failed"]),
        ("page.test.tsx::renders", ["not_run"]),
        ("pkg/rows_test.go::TestRows", []),
        ("`pkg/rows_test.go::TestRows/a-b and more`", []),
        ("pkg/rows_test.go::TestRows/later.", ["skipped"]),
        ("pkg/rows_test.go::TestRows/ghost", ["not_run"]),
        ("src/doc.py::add", []),
        ("tests/test_csv.py::test_header, on tests/rows.csv from tests/conftest.py", []),
        ("tests/rows.csv", ["no_test"]),
    ],
)
def test_with_a_report_they_must_have_passed(project, cited, expected):
    assert reasons(project, cited, Report(REPORT)) == expected


def test_where_a_runner_gave_no_names_a_test_need_only_exist(project):
    report = Report([], gaps=(Gap("web", (".tsx",)),))
    assert reasons(project, "web/src/sum.test.ts::can't overflow", report) == []
    assert reasons(project, "web/src/sum.test.ts::ghost", report) == ["no_name"]
    assert reasons(project, "page.test.tsx::renders", report) == ["not_run"]
    assert reasons(project, "tests/test_csv.py::test_header", report) == ["not_run"]
