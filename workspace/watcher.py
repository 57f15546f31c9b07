"""Which files of a large folder may have changed, so that a server need not `stat` them all.

Linux queues a notice of each write before the write returns, so no change is seen late. Where
there are no such notices, a watch names no files, and its user looks at every one.
"""

import os
import sys
import threading
from functools import cache
from typing import TYPE_CHECKING
from weakref import WeakSet

if TYPE_CHECKING:
    from inotify_simple import INotify

MANY = 64  # Fewer files than this are quicker to look at than to watch.

# On others, such as NFS or a container's view of its host, a write from outside brings no notice.
_LOCAL_FILE_SYSTEMS = ("btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")

_lock = threading.Lock()
_watches: "WeakSet[FolderWatch]" = WeakSet()
_is_on = False


def turn_on() -> None:
    """For a process that stays. A command would end before a watch had paid for its start."""
    global _is_on
    _is_on = sys.platform == "linux"


class FolderWatch:
    """One reader's view of one folder. It begins to watch at the first `take`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = os.fspath(folder)
        self._descriptor: int | None = None
        self._written: set[str] | None = None  # None: notices were lost, or there are none
        self._links: set[str] = set()  # A write to a link's target brings no notice.

    def take(self) -> set[str] | None:
        """The names that may have been written, added or removed since the last call.

        None where any of them may have.
        """
        with _lock:
            descriptor = _subscribe(self._folder)
            if descriptor is None:
                self._descriptor = None
                return None
            _watches.add(self)
            _deliver_notices()
            written = self._written if descriptor == self._descriptor else None
            self._descriptor, self._written = descriptor, set()
            if written is None:
                self._links = _links_in(self._folder)
                return None
            self._links |= {name for name in written if os.path.islink(f"{self._folder}/{name}")}
            return written | self._links


@cache
def _notices() -> "INotify | None":
    """One for the process: a user may hold only a few."""
    from inotify_simple import INotify

    try:
        return INotify()
    except OSError:
        return None


def _subscribe(folder: str) -> int | None:
    """The same number for as long as the path leads to the same folder."""
    if not _is_on:
        return None
    from inotify_simple import flags

    content = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE
    names = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
    try:
        notices = _notices() if _is_local(os.path.realpath(folder)) else None
        return int(notices.add_watch(folder, content | names)) if notices else None
    except OSError:  # The folder is gone, or the user has no watches left.
        return None


def _deliver_notices() -> None:
    from inotify_simple import flags

    notices = _notices()
    for notice in notices.read(timeout=0) if notices else ():
        for watch in _watches:
            if notice.mask & flags.Q_OVERFLOW:
                watch._written = None
            elif notice.wd == watch._descriptor and notice.name and watch._written is not None:
                watch._written.add(notice.name)


@cache
def _is_local(folder: str) -> bool:
    with open("/proc/self/mounts", errors="surrogateescape") as table:
        mounts = {row[1].replace(r"\040", " "): row[2] for row in map(str.split, table)}
    while folder not in mounts and folder != "/":
        folder = os.path.dirname(folder)
    return mounts.get(folder) in _LOCAL_FILE_SYSTEMS


def _links_in(folder: str) -> set[str]:
    try:
        with os.scandir(folder) as entries:
            return {entry.name for entry in entries if entry.is_symlink()}
    except OSError:
        return set()
