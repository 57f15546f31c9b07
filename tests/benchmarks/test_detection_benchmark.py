"""The benchmark of detection tells its four outcomes apart."""

from benchmarks.detection import outcomes
from tests.support import commit_all, write


def test_each_outcome(root):
    steps = [{"run": each} for each in ("ruff check", "nox -s typing", "./own-linter")]
    workflow = {"on": "push", "jobs": {"a": {"steps": steps}}}
    write(root, {".github/workflows/a.yml": workflow, "Makefile": "fmt:\n\tblack .\n"})
    commit_all(root)
    assert dict(outcomes(root, "HEAD", ["ruff", "mypy=typing", "own-linter"])) == {
        "ruff": "required",
        "mypy": "named",
        "own-linter": "missed",
        "black": "extra",
    }
