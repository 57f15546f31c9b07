"""Find and end all that a program started. psutil is slow to load, so import this where needed."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator

import psutil

# Clients give a closing server about two seconds, and its commands must be gone by then.
GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.01


def started_by(pid: int) -> Iterator[psutil.Process]:
    """A program that leads its own group, the orphans in that group, and the children of each."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            # Windows has no group to ask for, and an orphan there keeps its parent's id.
            leader = process.ppid() if sys.platform == "win32" else os.getpgid(process.pid)
            if pid in (process.pid, leader):
                yield from (process, *process.children(recursive=True))


def end(find: Callable[[], Iterator[psutil.Process]]) -> None:
    """Ask the processes to stop, and kill those that are left after a moment.

    `find` is called until it finds none alive, since a process may start another as it ends.
    """
    started = time.monotonic()
    asked: set[psutil.Process] = set()
    while time.monotonic() < started + 3 * GRACE_SECONDS:
        alive = set(filter(_is_alive, asked.union(find())))
        if not alive:
            return
        is_late = time.monotonic() > started + GRACE_SECONDS
        for process in alive if is_late else alive - asked:
            with contextlib.suppress(psutil.Error):
                process.kill() if is_late else process.terminate()
        asked |= alive
        time.sleep(_POLL_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    """A zombie has ended. In a container with no init, nothing ever collects it."""
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
