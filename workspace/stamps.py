"""A file's stamp tells that it has changed, without reading it.

The hook before an edit uses this, so it imports only what loads at once.
"""

import os
import time

# (changed, modified, size, inode). A list, so that it equals its own copy from JSON.
Stamp = list[int]

# On Windows `st_ctime` is when the file was made, and Python offers no time of the last change. A
# write that keeps the size and puts the old modification time back leaves the stamp as it was.
SEES_EVERY_WRITE = os.name != "nt"

_SECOND_NS = 1_000_000_000
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_500_000_000  # FAT counts in two seconds, and HFS+ in one.


def read(path: str | os.PathLike[str]) -> Stamp | None:
    """None where there is no such file. A link is followed."""
    try:
        return of_status(os.stat(path))
    except OSError:
        return None


def of_status(status: os.stat_result) -> Stamp:
    changed = status.st_ctime_ns if SEES_EVERY_WRITE else status.st_mtime_ns
    return [changed, status.st_mtime_ns, status.st_size, status.st_ino]


def is_young(stamp: Stamp | None, now_ns: int | None = None) -> bool:
    """File times move in ticks, so a second write could still get this stamp. Do not keep it."""
    if stamp is None:
        return False
    now_ns = now_ns or time.time_ns()
    tick = _TICK_NS if stamp[1] % _SECOND_NS else _COARSE_TICK_NS
    return abs(now_ns - stamp[0]) < tick or abs(now_ns - stamp[1]) < tick


def written_since(path: str, moment_ns: int) -> bool:
    """For a file that is gone, the nearest folder answers."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    status = os.lstat(path)
    # Windows' creation time serves too: a copy keeps the modification time of its source.
    return max(status.st_ctime_ns, status.st_mtime_ns) >= moment_ns
