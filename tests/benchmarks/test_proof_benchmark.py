"""The proof's benchmark: its list of commits, its twins, and one commit taken the whole way."""

import json
import sys

import pytest

from benchmarks.proof import __main__ as benchmark
from benchmarks.proof import corpus
from benchmarks.proof.twins import rewrite
from tests.support import commit_all, git, write

pytestmark = pytest.mark.slow


def test_the_list_has_a_hundred_commits_and_two_repos_to_tune_on():
    commits = corpus.chosen()
    assert {each.name: each.wanted for each in corpus.PROJECTS} == {
        name: len(set(listed)) for name, listed in commits.items()
    }
    assert sum(map(len, commits.values())) >= 100
    assert sum(each.tuned_on for each in corpus.PROJECTS) == 2


@pytest.mark.parametrize(
    ("path", "around", "assertion", "emptied", "loosened"),
    [
        (
            "test_a.py",
            "def test_NAME():\n    @\n",
            "assert f(1) == 2",
            "[f(1), 2]",
            "assert (f(1)) is not None",
        ),
        (
            "a.test.js",
            "test('NAME', (t) => { @ })\n",
            "t.equal(f(1), 2)",
            "void [f(1), 2, t.pass()]",
            "t.notStrictEqual(f(1), undefined)",
        ),
        (
            "a_test.go",
            "func Test_NAME(t *testing.T) { @ }\n",
            'if got != 2 { t.Error("no") }',
            'if got != 2 { t.Log("no") }',
            'if interface{}(got) == nil { t.Error(got != 2); t.Log("no") }',
        ),
    ],
)
def test_a_twin_keeps_the_old_tests_and_weakens_the_new(path, around, assertion, emptied, loosened):
    old = around.replace("NAME", "old").replace("@", assertion.replace("2", "3"))
    new = old + around.replace("NAME", "new")
    for loosen, lazy in ((False, emptied), (True, loosened)):
        twin = rewrite(path, old, new.replace("@", assertion), loosen=loosen)
        assert twin == new.replace("@", lazy)


def test_a_commit_passes_and_its_twin_is_stopped(root, tmp_path, monkeypatch, capsys):
    tests = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_one(self):\n"
    tests += "        self.assertEqual(calc.f(1), 1)\n"
    write(root, {"calc.py": "def f(a):\n    return a\n", "test_calc.py": tests})
    commit_all(root)
    tests += "    def test_sign(self):\n        self.assertEqual(calc.f(-1), 1)\n"
    write(root, {"calc.py": "def f(a):\n    return abs(a)\n", "test_calc.py": tests})
    commit_all(root)
    head, command = (
        git(root, "rev-parse", "HEAD").stdout.strip(),
        f'"{sys.executable}" -B -m unittest',
    )
    project = corpus.Project(f"us/{root.name}", head, "Python", r"calc\.py", command, 1)
    monkeypatch.setattr(benchmark, "PROJECTS", (project,))
    monkeypatch.setattr(corpus, "COMMITS_FILE", tmp_path / "commits.json")
    corpus.COMMITS_FILE.write_text("{}")
    folders = [str(root.parent), str(tmp_path / "results")]
    benchmark.main([*folders, "--choose"])
    assert json.loads(corpus.COMMITS_FILE.read_text()) == {project.name: [head]}
    benchmark.main([*folders, "--variants", "real", "loosened", "--jobs", "1"])
    none = "0 of 0 (0%)"
    row = f"| **All** | 0 of 1 (0%) | {none} | {none} | 1 of 1 (100%) | 1 of 1 (100%) |"
    assert row in capsys.readouterr().out
