"""Maven and Gradle write JUnit XML unasked, each in its own place. They only run whole."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from testing.junit import read_junit
from testing.reports import Report
from testing.runners.model import Hook, Option, Watch
from workspace.roots import is_git_top

_STARTED = "started"
_NO_MODULES = ("src", "node_modules", "target", "build")


class _Build:
    suffixes: tuple[str, ...] = (".java", ".kt", ".scala", ".groovy")
    options: Mapping[str, Option] = {}
    bare_word_is_pattern = False

    def hook(self, watch: Watch) -> Hook:
        (watch.records / _STARTED).touch()
        return Hook()


class _Maven(_Build):
    name = "maven"
    named_by = r"(?<![\w.-])mvnw?(?:\.cmd)?(?![\w./-])"

    def read(self, watch: Watch, printed: str) -> Report | None:
        fresh = _fresh(watch, _reports(watch.cwd, "target/*-reports/TEST-*.xml"))
        said_none = re.search(r"No tests to run|Tests are skipped|Tests run: 0,", printed)
        return read_junit(fresh, watch.folder) if fresh or said_none else None


class _Gradle(_Build):
    name = "gradle"
    named_by = r"(?<![\w.-])gradlew?(?:\.bat)?(?![\w./-])"

    def read(self, watch: Watch, printed: str) -> Report | None:
        """A task that is up to date writes nothing, and its earlier results still hold."""
        reports = _reports(watch.cwd, "build/test-results/*/TEST-*.xml")
        standing = re.findall(r":(\w+) (?:UP-TO-DATE|FROM-CACHE)", printed)
        if "Task :" not in printed and "BUILD SUCCESSFUL" in printed:  # It names no task then.
            standing.append("test")
        held = {*_fresh(watch, reports), *(p for p in reports if p.parent.name in standing)}
        said_none = re.search(r":test (?:NO-SOURCE|SKIPPED)", printed)
        return read_junit(sorted(held), watch.folder) if held or said_none else None


def _reports(cwd: Path, glob: str) -> list[Path]:
    return [path for module in _modules(cwd) for path in sorted(module.glob(glob))]


def _modules(cwd: Path) -> Iterator[Path]:
    """Without worktrees and other checkouts, which have results of their own."""
    for folder, inner, _ in os.walk(cwd):
        if folder != str(cwd) and is_git_top(Path(folder)):
            inner.clear()
            continue
        inner[:] = sorted(each for each in inner if each not in _NO_MODULES and each[0] != ".")
        yield Path(folder)


def _fresh(watch: Watch, reports: list[Path]) -> list[Path]:
    started = (watch.records / _STARTED).stat().st_mtime_ns
    return [path for path in reports if path.stat().st_mtime_ns >= started]


MAVEN, GRADLE = _Maven(), _Gradle()
