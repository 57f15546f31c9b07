"""For each runner, a small project whose tests pass, skip and fail in the same way."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from testing.running import run_tests
from tests.mcp_server.programs import PYTHON
from tests.support import write
from workspace.config.testing import DeclaredCommand


class Sample(NamedTuple):
    command: str
    files: dict
    file: str  # It holds the tests `adds`, `later` and `wrong`; another file holds `other`.
    names: tuple  # of those four, as the runner gives them
    all_skipped: dict
    does_not_load: dict
    needs: str = ""


JS_TESTS = """
describe("sum", () => {
  it("adds", () => assert.equal(1 + 1, 2));
  it.skip("later", () => {});
  it("wrong", () => assert.equal(1, 2, "one is not two"));
});
"""


def on_node(command, start, suffix, needs):
    file, other = (f"test/{name}.test.{suffix}" for name in ("sum", "zoo"))
    return Sample(
        command,
        {"package.json": {}, file: start + JS_TESTS, other: f'{start}it("other", () => {{}});'},
        file,
        ("sum > adds", "sum > later", "sum > wrong", "other"),
        {
            file: f'{start}describe("sum", () => {{ it.skip("a", () => {{}}); it.todo("b"); }});',
            other: f'{start}it.skip("other", () => {{}});',
        },
        {file: f"{start}}}{{"},
        needs,
    )


PYTEST_TESTS = """
import pytest
class TestSum:
    def test_adds(self): assert 1 + 1 == 2
@pytest.mark.skip
def test_later(): pass
def test_wrong(): assert 1 == 2, "one is not two"
"""
GO_START = 'package sum\n\nimport "testing"\n\n'
GO_TESTS = """
func TestAdds(t *testing.T) { t.Log("only under -v") }
func TestLater(t *testing.T) { t.Run("a", func(t *testing.T) { t.Skip() }) }
func TestWrong(t *testing.T) { t.Error("one is not two") }
"""
RUST_TESTS = """
#[test] fn adds() { assert_eq!(1 + 1, 2); }
#[test] #[ignore = "not yet"] fn later() {}
#[test] fn wrong() { assert!(1 == 2, "one is not two"); }
"""
REQUIRES = 'const assert = require("assert");\n'
SAMPLES = {
    "pytest": Sample(
        f"{PYTHON} -m pytest tests",
        {"tests/test_sum.py": PYTEST_TESTS, "tests/test_zoo.py": "def test_other(): pass\n"},
        "tests/test_sum.py",
        ("TestSum::test_adds", "test_later", "test_wrong", "test_other"),
        {"tests/conftest.py": "import pytest\ndef pytest_runtest_setup(): pytest.skip()\n"},
        {"tests/test_sum.py": "import nothing_here\n"},
    ),
    "node": on_node(
        "node --test --test-concurrency=1",
        REQUIRES + 'const { describe, it } = require("node:test");\n',
        "js",
        "node",
    ),
    "jest": on_node("jest --runInBand", REQUIRES, "js", "jest"),
    "vitest": on_node(
        "vitest run --no-file-parallelism",
        'import assert from "assert";\nimport { describe, it } from "vitest";\n',
        "mjs",
        "vitest",
    ),
    "go": Sample(
        "go test -vet=off ./...",
        {
            "go.mod": "module example.org/m\n\ngo 1.20\n",
            "sum/sum_test.go": GO_START + GO_TESTS,
            "sum/zoo_test.go": GO_START + "func TestOther(t *testing.T) {}\n",
        },
        "sum/sum_test.go",
        ("TestAdds", "TestLater/a", "TestWrong", "TestOther"),
        {
            "sum/sum_test.go": GO_START + "func TestAdds(t *testing.T) { t.Skip() }\n",
            "sum/zoo_test.go": "package sum\n",
        },
        {"sum/sum_test.go": GO_START + "func TestAdds(t *testing.T) { nothing() }\n"},
        "go",
    ),
    "cargo": Sample(
        "cargo test -q --offline",
        {
            "Cargo.toml": '[package]\nname = "m"\nedition = "2021"\n[lib]\ndoctest = false\n',
            "src/lib.rs": "mod sum;\n#[test] fn other() {}\n",
            "src/sum.rs": RUST_TESTS,
        },
        "src/sum.rs",
        ("sum::adds", "sum::later", "sum::wrong", "other"),
        {"src/lib.rs": "#[test] #[ignore] fn other() {}\n"},
        {"src/sum.rs": "fn a() { nothing() }\n"},
        "cargo",
    ),
}


def lay_out(root, sample):
    if sample.needs and not shutil.which(sample.needs):
        pytest.skip(f"needs {sample.needs}")
    if sample.needs == "vitest":
        modules = Path(shutil.which("vitest")).resolve().parents[1]
        os.symlink(modules, root / "node_modules")
    write(root, sample.files)


def run(root, command, **options):
    return run_tests(root, DeclaredCommand("fast", command), 120, **options)


def results(run):
    return {test.name: test.result for test in run.report.tests}
