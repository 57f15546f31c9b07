"""End what an agent left outside its process group. All that it starts inherits a mark.

Run as a script, this waits until the runner is gone, even by `kill -9`, and then does the same.
It imports nothing of harness.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator

import psutil

MARK = "HARNESS_RUN"

_GRACE_SECONDS = 1.0
_ROUNDS = 5  # A process may start another while it is being ended.


def _mark_of(process: psutil.Process) -> str:
    with contextlib.suppress(psutil.Error, OSError):
        return process.environ().get(MARK, "")
    return ""


def end_marked(part: str) -> None:
    """End each process whose mark holds `part`."""
    for number in range(_ROUNDS):
        marked = [each for each in psutil.process_iter() if part in _mark_of(each)]
        if not marked:
            return
        for process in marked:
            with contextlib.suppress(psutil.Error):
                process.kill() if number else process.terminate()
        psutil.wait_procs(marked, _GRACE_SECONDS)


def is_within_a_run() -> bool:
    """Whether an agent or a test of a run has started this process, also with the mark unset."""
    return MARK in os.environ or any(map(_mark_of, psutil.Process().parents()))


@contextlib.contextmanager
def watched(part: str) -> Iterator[None]:
    """No process with this mark outlives the block, or us."""
    watcher = subprocess.Popen(
        [sys.executable, "-P", __file__, part],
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


if __name__ == "__main__":
    sys.stdin.read()
    end_marked(sys.argv[1])
