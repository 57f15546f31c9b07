"""The repos, and the rule that picks their commits. `commits.json` is what the rule gave."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from testing.changed_code import changes_behaviour
from testing.changed_tests import changed_tests
from testing.paths import matcher, tests_pattern
from workspace.config.model import Config
from workspace.diff import Edit
from workspace.git.command import require
from workspace.git.objects import read_objects

COMMITS_FILE = Path(__file__).with_name("commits.json")
_PYTEST = "python -m pytest -q -p no:cacheprovider -o addopts= -o filterwarnings= -o pythonpath=src"
_GO = "go test -vet=off ./..."

is_test = matcher(tests_pattern(Config()))


class Project(NamedTuple):
    name: str  # on GitHub
    head: str
    language: str
    source: str  # matches the paths of the library's own code
    command: str
    wanted: int  # Fewer are taken where one run of the tests is slow.
    tuned_on: bool = False

    @property
    def folder(self) -> str:
        return self.name.partition("/")[2]


PROJECTS = (
    Project("tkem/cachetools", "28d4506", "Python", r"src/.*\.py", _PYTEST, 12, tuned_on=True),
    Project(
        "pkgjs/parseargs",
        "bb2c69c",
        "JavaScript",
        r"(?:internal/)?\w+\.js",
        "tape 'test/*.js'",
        26,
        tuned_on=True,
    ),
    Project("r1chardj0n3s/parse", "7384477", "Python", r"parse\.py", _PYTEST, 14),
    Project("keleshev/schema", "310a123", "Python", r"schema(?:/\w+)?\.py", _PYTEST, 10),
    Project("minimistjs/minimist", "30b5621", "JavaScript", r"index\.js", "tape 'test/*.js'", 10),
    Project("jshttp/negotiator", "14b0a7b", "JavaScript", r"(?:lib/)?\w+\.js", "mocha test/", 6),
    Project("jshttp/cookie", "d19eaa1", "JavaScript", r"index\.js", "mocha test/", 6),
    Project("Masterminds/semver", "71f2b39", "Go", r"\w+\.go", _GO, 8),
    Project("hashicorp/go-version", "8f84cf4", "Go", r"\w+\.go", _GO, 8),
)


def chosen() -> dict[str, list[str]]:
    commits: dict[str, list[str]] = json.loads(COMMITS_FILE.read_text())
    return commits


def choose(project: Project, clone: Path, passes: Callable[[str], bool]) -> Iterator[str]:
    """Newest first, the commits of the main line that change code and a test, and pass their tests.

    The proof is never asked, so no commit is here or missing for its verdict.
    """
    listed = ("rev-list", "--first-parent", "--min-parents=1", project.head, "--")
    for commit in require(clone, *listed).decode().split():
        edits = edits_of(clone, commit)
        code = (e for e in edits if re.fullmatch(project.source, e.path) and not is_test(e.path))
        changes_code = any(changes_behaviour(each.path, *each.texts()) for each in code)
        tests = (changed_tests(each.path, *each.texts()) for each in edits if is_test(each.path))
        if changes_code and any(tests) and passes(commit):
            yield commit


def edits_of(clone: Path, commit: str) -> list[Edit]:
    """Against its first parent, so that a merge stands for its whole pull request."""
    listed = ("diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit)
    paths = require(clone, *listed).decode().split("\0")[:-1]
    sides = (read_objects(clone, [f"{at}:{p}" for p in paths]) for at in (f"{commit}^", commit))
    return [Edit(*each) for each in zip(paths, *sides, strict=True)]
