"""Put the runners' hooks into one run of a command, and gather what they heard."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from testing.imports import imports_hook
from testing.reports import Gap, Report, joined
from testing.runners.model import TestRunner, Watch
from testing.runners.registry import RUNNERS, runners_in
from testing.scripts import expanded, would_lose_a_default
from testing.selection import Selection
from testing.summaries import names_a_counted_runner, printed_counts
from testing.toolchain import keeping_imports
from workspace.config.testing import DeclaredCommand

_PATH_LISTS = ("PATH", "PYTHONPATH")
_REPLAYED = r"cache hit, |from the cache instead"  # as Turborepo and Nx say
_RUNS_OTHERS = r"(?m)\n|^(?:\S*/)?(?:ba|da|z)?sh\b|\b(?:--workspaces|--recursive)\b"


class Listener:
    """`words` and `variables` start the command with the hooks in it."""

    def __init__(self, watch: Watch, words: Sequence[str]) -> None:
        self.watch, self.words = watch, list(words)
        self._runners = _candidates(watch.script)
        added: dict[str, list[str]] = {}
        plan = _selection_plan(watch)
        hooks = {runner.name: runner.hook(watch) for runner in self._runners}
        if "pytest" in hooks or re.search(r"\bpython|\.py\b", watch.script):
            hooks["imports"] = imports_hook(watch)
        for program, hook in hooks.items():
            plan[program] = hook.plan
            for name, text in hook.variables:
                if text and text not in added.get(name, ()):
                    added.setdefault(name, []).append(text)
            if hook.stand_in and words[0] == program:
                self.words[:1] = hook.stand_in
        self.variables = {"HARNESS_TEST_RUN": str(watch.records)}
        plan["added"] = {"HARNESS_TEST_RUN": [str(watch.records)]}
        for name, texts in added.items():
            theirs = watch.variables.get(name, "")
            value, plan["added"][name] = _extended(name, theirs, texts)
            if theirs or not would_lose_a_default(name, watch.script, watch.cwd):
                self.variables[name] = value
        self.words = keeping_imports(
            self.words, {"PYTHONPATH": "".join(added.get("PYTHONPATH", ()))}
        )
        (watch.records / "plan.json").write_text(json.dumps(plan), "utf-8")

    def report(self, printed: str) -> Report | None:
        """None where neither a hook nor the output tells how many tests ran."""
        watch = self.watch
        read = [(runner, runner.read(watch, printed)) for runner in self._runners]
        heard = [runner for runner, report in read if report is not None]
        report = joined([report for _, report in read if report is not None])
        if (
            heard
            and len(runners_in(watch.script)) == 1
            and not re.search(_RUNS_OTHERS, watch.script)
        ):
            return report  # The command is the runner, so nothing else ran.
        counts = printed_counts(printed, but_for=[runner.name for runner in heard])
        if not (heard or counts):
            return None
        named = {suffix for runner in heard for suffix in runner.suffixes}
        named -= {suffix for count in counts for suffix in count.suffixes}
        if re.search(_REPLAYED, printed):
            named = set()
        gaps = (*report.gaps, Gap(watch.folder, tuple(sorted(named))))
        return report._replace(unnamed=sum(count.ran for count in counts), gaps=gaps)


@contextlib.contextmanager
def listening(
    root: Path,
    declared: DeclaredCommand,
    words: Sequence[str],
    variables: Mapping[str, str],
    only: Selection,
) -> Iterator[Listener]:
    script = expanded(declared.command, root / declared.folder)
    with tempfile.TemporaryDirectory(prefix="harness-tests-", ignore_cleanup_errors=True) as made:
        yield Listener(Watch(root, declared.folder, script, variables, only, Path(made)), words)


def _candidates(script: str) -> Sequence[TestRunner]:
    """Where a command shows no runner, any may turn up, as behind nox or turbo."""
    named = runners_in(script)
    if named or names_a_counted_runner(script):
        return named
    return [runner for runner in RUNNERS if runner.options]


def _selection_plan(watch: Watch) -> dict[str, Any]:
    only, root = watch.only, watch.root.resolve()
    has_files = all(test.file for test in only.tests)
    return {
        "partial": only.is_partial,
        "paths": [str(root / path) for path in only.paths if has_files],
        "tests": [(str(root / test.path), test.name) for test in only.tests if has_files],
        "pattern": only.pattern,
        "marks": only.marks,
        "first_failure": only.first_failure,
    }


def _extended(name: str, theirs: str, ours: list[str]) -> tuple[str, list[str]]:
    """The variable's new value, and the texts that a hook takes out of it again."""
    separator = os.pathsep if name in _PATH_LISTS else " "
    text = separator.join(ours)
    parts = (text, theirs) if name == "PATH" else (theirs, text)
    return separator.join(filter(None, parts)), [f"{separator}{text}", f"{text}{separator}", text]
