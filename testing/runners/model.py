"""What harness asks of a test runner, and what the runners' modules share."""

import contextlib
import json
import os
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from testing.reports import Report, ReportedTest, Unloaded
from testing.selection import Selection
from workspace import processes

HOOKS = Path(__file__).parent / "hooks"
JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")

# What a flag of `harness test -- ARGS` sets.
Option = Literal["pattern", "marks", "first_failure"]


class Watch(NamedTuple):
    """One run of a command."""

    root: Path
    folder: str  # where the command runs, from `root`
    script: str  # the command, and the scripts that it reaches
    variables: Mapping[str, str]  # its environment, before any hook is added
    only: Selection
    records: Path  # a temporary folder, for the hooks

    @property
    def cwd(self) -> Path:
        return self.root / self.folder

    def relative(self, path: str) -> str:
        """A hook's absolute path, from the command's folder."""
        if not os.path.isabs(path):
            return path
        with contextlib.suppress(ValueError):  # It is on another drive.
            real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            return Path(os.path.relpath(real, self.cwd.resolve())).as_posix()
        return path


class Hook(NamedTuple):
    """How a runner's hook gets into the command."""

    variables: tuple[tuple[str, str], ...] = ()  # each a name, and text to add to its value
    stand_in: tuple[str, ...] = ()  # the words to start in place of the runner's own program
    plan: Any = None  # for the hook, under the runner's name in `plan.json`


class TestRunner(Protocol):
    """A runner whose tests harness learns by name, with nothing configured."""

    name: str
    suffixes: tuple[str, ...]  # of the files that hold its tests
    named_by: str  # a regular expression that finds it in a command or a script
    options: Mapping[str, Option]  # Its flags that select tests. Empty: it only runs whole.
    bare_word_is_pattern: bool  # Else an argument that is no path is part of a file's name.

    def hook(self, watch: Watch) -> Hook:
        """Before the run. It carries `watch.only`, and must be harmless if the runner is unused."""

    def read(self, watch: Watch, printed: str) -> Report | None:
        """After the run. None where this runner did not run."""


def records_of(watch: Watch, runner: str) -> list[Path]:
    """One file for each time that the runner ran, in order."""
    return sorted(watch.records.glob(f"{runner}-*.jsonl"))


def json_lines(path: Path) -> Iterator[dict[str, Any]]:
    """A runner that was killed leaves half a line."""
    for line in path.read_bytes().split(b"\n"):
        with contextlib.suppress(ValueError):
            record = json.loads(line.decode(errors="replace"))
            if isinstance(record, dict):
                yield record


def read_records(watch: Watch, runner: str) -> Report | None:
    """What the hooks of pytest and of Node write: a line for each test or unloaded file."""
    paths = records_of(watch, runner)
    tests, unloaded = [], []
    files: dict[str, str] = {}
    for record in (each for path in paths for each in json_lines(path) if "file" in each):
        if record["file"] not in files:
            files[record["file"]] = watch.relative(record["file"])
        file, message = files[record["file"]], record.get("message", "")
        if "name" in record:
            name, result, flaky = record["name"], record["result"], bool(record.get("flaky"))
            tests.append(ReportedTest(watch.folder, file, "", name, result, message, flaky))
        else:
            unloaded.append(Unloaded(file, message))
    return Report(tests, tuple(unloaded)) if paths else None


def standing_in(watch: Watch, program: str, plan: Mapping[str, Sequence[str]]) -> Hook:
    """Put `hooks/stand_in.py` before `program` on PATH, for its `test` subcommand."""
    real = processes.locate(program, watch.cwd, watch.variables)
    if real is None:
        return Hook()
    words = (sys.executable, "-I", "-S", str(HOOKS / "stand_in.py"), program, real)
    if sys.platform == "win32":  # Only a command that starts with the program reaches the hook.
        return Hook((), words, plan)
    lines = (
        f'case " $* " in *" test "*|*" t "*|*" nextest "*) exec {shlex.join(words)} "$@";; esac',
        f'exec {shlex.quote(real)} "$@"',
    )
    return Hook((put_on_path(watch, program, lines),), words, plan)


def put_on_path(watch: Watch, program: str, lines: Sequence[str]) -> tuple[str, str]:
    """Write a shell script named `program`. Returns what to add to PATH, for `Hook.variables`."""
    script = watch.records / program / program
    script.parent.mkdir(exist_ok=True)
    script.write_bytes(os.fsencode("\n".join(["#!/bin/sh", *lines, ""])))
    script.chmod(0o700)
    return "PATH", str(script.parent)
