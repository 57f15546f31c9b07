"""Scratch copies of the checkout, and testing commands that run there on the copy's own code."""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from change_check.scratch import Scratch, scratch_copy
from testing.running import CommandRun, run_tests
from testing.selection import EVERY_TEST, Selection
from testing.toolchain import project_variables
from workspace.config.testing import DeclaredCommand
from workspace.diff import Diff
from workspace.processes import Variables

_PATH_VARIABLES = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")


class Caller(NamedTuple):
    """What whoever asked for the runs wants of them."""

    announce: Callable[[str], None] = lambda _: None  # hears of a step before it starts
    cancel: threading.Event | None = None
    env: Variables | None = None


class _Stop(threading.Event):
    """Set by us or by the caller. Ours must not cancel the caller's other work."""

    def __init__(self, callers: threading.Event | None) -> None:
        super().__init__()
        self._callers = callers

    def is_set(self) -> bool:
        return super().is_set() or bool(self._callers and self._callers.is_set())


class Copies(contextlib.ExitStack):
    """None is made until it is needed, and all are removed at the end of the `with`."""

    def __init__(self, diff: Diff, caller: Caller) -> None:
        super().__init__()
        self._diff, self.caller = diff, caller
        self.stop: threading.Event = _Stop(caller.cancel)
        self.seconds_to_copy = 0.0

    @cached_property
    def first(self) -> Scratch:
        return self.another()

    def another(self) -> Scratch:
        started = time.monotonic()
        scratch = self.enter_context(scratch_copy(self._diff))
        self.seconds_to_copy = time.monotonic() - started
        return scratch

    def run(
        self,
        scratch: Scratch,
        declared: DeclaredCommand,
        timeout: float,
        only: Selection = EVERY_TEST,
    ) -> CommandRun:
        moved = declared._replace(command=scratch.moved(declared.command))
        env = {**(self.caller.env or {}), **self._variables(scratch, declared)}
        run = run_tests(scratch.root, moved, timeout, only=only, env=env, cancel=self.stop)
        return run._replace(declared=declared)

    def _variables(self, scratch: Scratch, declared: DeclaredCommand) -> dict[str, str]:
        """Ours, pointed at the copy. PYTHONPATH outranks an editable install of the checkout."""
        words = declared.command.split()
        ours = {**os.environ, **project_variables(self._diff.root, declared.folder, words)}
        moved = {name: scratch.moved(ours[name]) for name in _PATH_VARIABLES if name in ours}
        root = scratch.root
        roots = {_import_root(root, path) for path in self._diff.paths if path.endswith(".py")}
        imports = [*sorted(map(str, filter(None, roots))), moved.get("PYTHONPATH")]
        if any(imports):
            moved["PYTHONPATH"] = os.pathsep.join(filter(None, imports))
        # In a folder that it shares with the checkout, Cargo would hand a faulty build to the user.
        crates = (root / each for each in reversed(Path(declared.folder, "_").parents))
        crate = next((each for each in crates if (each / "Cargo.toml").is_file()), root)
        return moved | {
            "CARGO_TARGET_DIR": str(crate / "target"),
            "PWD": str(root / declared.folder),
        }


def _import_root(root: Path, path: str) -> Path | None:
    """The folder from which a Python file is imported, where its place shows that."""
    folders = [root / parent for parent in Path(path).parents]
    is_package = [(folder / "__init__.py").is_file() for folder in folders]
    for folder, package in zip(folders, is_package, strict=True):
        if folder.name == "src" and not package:
            return folder
    if False not in is_package:
        return None
    first = is_package.index(False)
    return folders[first] if first or folders[first] == root else None
