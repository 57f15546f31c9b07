"""End what an agent left outside its process group. All that it starts inherits a mark.

Run as a script, this waits until the runner is gone, even by `kill -9`, and then does the same.
It imports only the standard library.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

MARK = "HARNESS_RUN"

_GRACE_SECONDS = 1.0


def end_marked(part: str) -> None:
    """End each process whose mark holds `part`. Windows shows no process's variables."""
    if sys.platform == "win32":
        return
    pattern = re.compile(rf"(?:^|[\0 ]){MARK}=[\w-]*{part}".encode())
    started, asked = time.monotonic(), set[int]()
    while (waited := time.monotonic() - started) < 5 * _GRACE_SECONDS:
        marked = {pid for pid, variables in _processes() if pattern.search(variables)}
        if not marked:
            return
        for pid in marked - asked if waited < _GRACE_SECONDS else marked:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGTERM if waited < _GRACE_SECONDS else signal.SIGKILL)
        asked |= marked
        time.sleep(0.05)


def _processes() -> Iterator[tuple[int, bytes]]:
    if sys.platform == "linux":
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                yield int(name), Path("/proc", name, "environ").read_bytes()
    else:
        listed = subprocess.run(["ps", "-xEww", "-o", "pid=,command="], capture_output=True)
        for pid, rest in re.findall(rb"(?m)^ *([0-9]+) (.*)", listed.stdout):
            yield int(pid), rest


@contextlib.contextmanager
def watched(part: str) -> Iterator[None]:
    """No process with this mark outlives the block, or us."""
    watcher = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, part],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with watcher:
        yield


if __name__ == "__main__":
    sys.stdin.read()
    end_marked(sys.argv[1])
