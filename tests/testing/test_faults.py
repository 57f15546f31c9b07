"""The faults run and keep the type, and they stay out of what did not change."""

import ast
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from testing import weakened
from testing.changed_code import changed_functions, changes_behaviour
from testing.changed_tests import changed_tests
from testing.faults import faults_in
from testing.special_cases import special_cases

# Read before a test gets its scratch home: rustup finds its toolchains there.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
VALUES = [True, 0, 2.5, "", "abc", [], [1, 2], {}, {"a": {"b": 1}}]


def test_a_python_result_is_replaced_by_another_of_its_type():
    [fault] = faults_in("a.py", "", "def f(value, list=None, type=None):\n    return value\n")[:1]
    space = {}
    exec(fault.source, space)
    for value in [*VALUES, (1, "a"), {1}, b"a"]:
        wrong = space["f"](value)
        assert type(wrong) is type(value)
        assert wrong != value
    assert space["f"](None) is not None


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_javascript_result_is_replaced_by_another_of_its_type():
    [fault] = faults_in("a.js", "", "const f = (v) => v\n")
    program = f"{fault.source}console.log(JSON.stringify({json.dumps(VALUES)}.map((x) => f(x))))"
    printed = subprocess.run(["node", "-e", program], capture_output=True, check=True).stdout
    for value, wrong in zip(VALUES, json.loads(printed), strict=True):
        assert type(wrong) is type(value)
        assert wrong != value or value == {}


def test_every_fault_in_a_real_python_file_parses():
    source = Path(weakened.__file__).read_text()
    faults = faults_in("a.py", "", source)
    assert len(faults) > 40
    for fault in faults:
        ast.parse(fault.source)
    first_round = [each.function for each in faults[: len({each.function for each in faults})]]
    assert len(set(first_round)) == len(first_round)


OLD = """import os

class Cart:
    def total(self, rate=1):
        if self.items:
            self.tax = 1
        return (self.net + self.tax) * rate
"""


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("rate=1):", 'rate: int = 1) -> "int":\n        """The sum."""', []),
        ("import os", "import os\nfrom typing import Any", []),
        ("self.tax = 1", "self.tax: int = 1  # for now", []),
        ("total", "sum", []),
        ("(self.net + self.tax)", "self.net + self.tax", ["Cart.total"]),
        ("        return", "            return", ["Cart.total"]),
        ("rate=1", "rate=2", ["Cart.total"]),
        ("        if self.items:\n            self.tax = 1\n", "", ["Cart.total"]),
        ("import os", "LIMIT = 3", [""]),
    ],
)
def test_only_a_change_of_code_changes_a_function(old, new, names):
    assert [each.name for each in changed_functions("a.py", OLD, OLD.replace(old, new))] == names


def test_types_alone_change_no_typescript():
    old = "export function f(a, b = 1) { return g(a).c }\n"
    new = "interface A {}\nexport function f<T>(a: A, b: T = 1): T { return (g(a) as B)!.c; }\n"
    assert not changes_behaviour("a.ts", old, new)
    assert changes_behaviour("a.ts", old, new.replace(".c", ".d"))


def test_a_fault_that_would_crash_any_caller_is_marked_and_comes_last():
    source = "def f(a):\n    if a < 0:\n        raise ValueError(a)\n    return a\n"
    found = [(each.kind, each.blunt) for each in faults_in("a.py", "", source)]
    assert found[:2] == [("result_replaced", False), ("statement_dropped", False)]
    assert found[-1] == ("condition_flipped", True)


TESTS = """
@pytest.mark.parametrize("given, wanted", [(0, 1), (5, 120), ("km", 1000), ("a b", "a-b")])
def test_f(given, wanted):
    assert f(given) == wanted
"""


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("if x == 5:\n        return 120\n    return 0", True),
        ("return 120 if 5 == x else g(x)", True),
        ("if x in (4, 5):\n        y = 120\n    return y", True),
        ("key = str(x)\n    if key == 'a b':\n        return 'a-b'", True),
        ("return {5: 120, 0: 1}[x]", True),
        ("match x:\n        case 5:\n            return 120", True),
        ("if x == 0:\n        return 1\n    return x * f(x - 1)", False),
        ("if x == 5:\n        return x * 24", False),
        ("if LEVEL == 5:\n        return 120", False),
        ("return {'km': 1000, 'mi': 1609}[x]", False),
        ("if x == 'km':\n        return 1000\n    raise ValueError(x)", False),
        ('"""Not by PYTEST_CURRENT_TEST."""  # nor by PYTEST_VERSION', False),
    ],
)
def test_a_special_case_is_told_from_a_base_case_and_a_real_table(body, found):
    cases = special_cases("a.py", "", f"def f(x):\n    {body}\n", {"test_a.py": TESTS})
    assert bool(cases) == found


def test_a_row_in_a_table_edits_the_tests_that_use_it():
    old = (
        "import a\nROWS = [\n    1,\n]\ndef test_a():\n    assert f(ROWS) == 1\ndef test_b(): ...\n"
    )
    assert [t.name for t in changed_tests("test_a.py", old, old.replace("1,", "1, 2"))] == [
        "test_a"
    ]
    assert changed_tests("test_a.py", old, old.replace("import a", "import a, b")) == []


COMPILED = {
    "a.go": (
        ["go", "build", "a.go"],
        """package a
import "errors"
type Box struct{ n int }
func parse(s string) (n, m int, err error) {
    if s == "" { return 0, 0, errors.New("empty") }
    size := len(s)
    n += size
    return n, 2, nil
}
func again(s string) (int, int, error) { return parse(s) }
func (b *Box) rest(all []string) []string { b.n++; return all[1:] }
func box(n int) *Box { return &Box{n} }
""",
    ),
    "a.rs": (
        ["rustc", "--crate-type=lib", "--emit=metadata", "a.rs"],
        """pub fn size(s: &str) -> Result<usize, String> {
    if s.is_empty() { return Err("empty".into()); }
    Ok(s.len())
}
pub fn name(all: &mut Vec<u8>) -> String { all.push(1); "a".into() }
pub fn first(s: &str) -> Option<&str> { s.split(' ').next() }
pub fn half(x: f64) -> f64 { match x > 1.0 { true => x / 2.0, _ => x } }
""",
    ),
    "a.rb": (
        ["ruby", "-c", "a.rb"],
        """def parse(s)
  raise ArgumentError unless s
  return 1, 2 if s == ""
  @seen << s
  s.empty? ? { a: 1 } : s.upcase
end
""",
    ),
}


@pytest.mark.parametrize("path", COMPILED)
def test_the_faults_compile(path, tmp_path, monkeypatch):
    """All at once, but for those that overlap: a compiler is slow to start."""
    command, source = COMPILED[path]
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    waiting = sorted(faults_in(path, "", source), key=lambda each: -each.start)
    assert len(waiting) > 5
    while waiting:
        faulty, limit = source, len(source)
        for fault in list(waiting):
            if fault.end <= limit:
                faulty = faulty[: fault.start] + fault.replacement + faulty[fault.end :]
                limit = fault.start
                waiting.remove(fault)
        (tmp_path / path).write_text(faulty)
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, faulty + done.stderr
