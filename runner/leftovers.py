"""End what an agent left outside its process group. All that it starts inherits a mark.

A watcher process waits until the runner is gone, even by `kill -9`, and then does the same.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

import psutil

from workspace import process_trees
from workspace.installation import CODE_FOLDER

MARK = "HARNESS_RUN"

# It reads until its stdin closes, which the runner's end does.
_WATCHER = (
    "import sys; sys.stdin.read(); sys.path.insert(0, sys.argv[1]); "
    "from runner.leftovers import end_marked; end_marked(sys.argv[2])"
)


def _mark_of(process: psutil.Process) -> str:
    with contextlib.suppress(psutil.Error, OSError):
        return process.environ().get(MARK, "")
    return ""


def end_marked(part: str) -> None:
    """End each process whose mark holds `part`."""
    process_trees.end(lambda: (each for each in psutil.process_iter() if part in _mark_of(each)))


def is_within_a_run() -> bool:
    """Whether an agent or a test of a run has started this process, also with the mark unset."""
    return MARK in os.environ or any(map(_mark_of, psutil.Process().parents()))


@contextlib.contextmanager
def watched(part: str) -> Iterator[None]:
    """No process with this mark outlives the block, or us."""
    watcher = subprocess.Popen(
        [sys.executable, "-P", "-c", _WATCHER, str(CODE_FOLDER), part],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with watcher:
        try:
            yield
        finally:
            end_marked(part)
            watcher.kill()
