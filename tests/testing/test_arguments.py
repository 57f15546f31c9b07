"""`harness test -- ARGS` lets a selection of tests through, and nothing else."""

import shlex

import pytest

from testing.reports import ReportedTest
from testing.selection import Selection
from tests.support import write
from workflow.gates.run_tests import select_parts
from workspace.errors import HarnessError
from workspace.repo import Repo

TESTING = {
    "lintCommand": "ruff check",
    "fastCommand": "make test",
    "integrationCommand": "pytest -m slow",
    "suites": {
        "web": {"command": "npm test", "folder": "web"},
        "api": {"command": "go test ./...", "folder": "api"},
        "core": {"command": "cargo test", "folder": "core"},
        "old": {"command": "mvn test", "folder": "old"},
    },
}
FILES = {
    "harness.config.json": {"testing": TESTING},
    ".gitignore": ".venv\n",
    "Makefile": "test:\n\tuv run pytest tests\n",
    "web/package.json": {"scripts": {"test": "vitest run"}},
    **dict.fromkeys(
        ["tests/test_a.py", "deploy.py", "scripts/wipe.py", ".venv/tests/test_x.py"], ""
    ),
    **dict.fromkeys(["web/src/sum.test.ts", "api/rows/rows_test.go", "core/src/rows.rs"], ""),
}


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    root = tmp_path_factory.mktemp("parts")
    write(root, FILES)
    return Repo(root)


def parts(repo, typed):
    names, _, arguments = typed.partition("-- ")
    found = select_parts(repo, names.split(), shlex.split(arguments))
    return {part.declared.name: part.only for part in found}


def named(folder, file, name):
    return Selection(tests=(ReportedTest(folder, file, "", name, "passed"),))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (
            "-- ./tests/test_a.py -x -q",
            {"fast": Selection(("tests/test_a.py",), first_failure=True)},
        ),
        ("-- tests/test_a.py::A::b[1]", {"fast": named(".", "tests/test_a.py", "A::b[1]")}),
        (
            "integration -- tests -m 'a or b'",
            {"integration": Selection(("tests",), marks="a or b")},
        ),
        (
            "-- src/sum.test.ts -t adds",
            {"web": Selection(("web/src/sum.test.ts",), pattern="adds")},
        ),
        ("web -- sum", {"web": Selection(("web/src/sum.test.ts",))}),
        ("-- './web/src/sum.test.ts::a > b'", {"web": named("web", "src/sum.test.ts", "a > b")}),
        ("-- ./rows/... -run=TestA", {"api": Selection(("api/rows",), pattern="TestA")}),
        ("core -- rows::parses", {"core": Selection(pattern="rows::parses")}),
        ("-- tests web", {"fast": Selection(("tests",)), "web": Selection(("web",))}),
        ("-- -k a", dict.fromkeys(["fast", "web", "api", "core"], Selection(pattern="a"))),
    ],
)
def test_what_selects_tests(repo, typed, expected):
    assert parts(repo, typed) == expected


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        *(
            (f"-- tests {argument}", "does not select tests")
            for argument in (
                *("-p evil", "-c other.ini", "-o addopts=x", "--pyargs", "--doctest-modules"),
                *("--config=x.js", "--require x", "-exec=sh", "-toolexec sh", "--update", "-u"),
            )
        ),
        *(
            (f"fast -- {path}", "names no test file")
            for path in ("deploy.py", "scripts", "../tests", "/etc", ".venv/tests", "@args.txt")
        ),
        ("-- -k --pdb", "no name of a test"),
        ("-- -k", "no name of a test"),
        ("-- core/src/rows.rs::--logfile=x", "no name of a test"),
        ("-- -k a -k b", "Two patterns"),
        ("-- -q", "Name the tests"),
        ("fast -- web", "No declared command"),
        ("old -- -k a", "cannot run a part of `mvn test`"),
        ("lint -- -k a", "cannot run a part of `ruff check`"),
    ],
)
def test_what_does_not(repo, typed, said):
    with pytest.raises(HarnessError, match=said):
        parts(repo, typed)
