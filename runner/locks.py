"""Which process of this clone is working on a feature. A killed one lets go."""

import contextlib
import threading
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from runner.clone import private_folder
from workspace import git

_WAIT_SECONDS = 1.0  # An observer holds a lock for an instant, to see whether it is free.
_LOOK_SECONDS = 0.06
_held_here: set[Path] = set()
_looking = threading.Lock()  # or two of our threads would each take the other for a runner


@contextlib.contextmanager
def holding(checkout: git.Checkout, key: str, wait: float = _WAIT_SECONDS) -> Iterator[bool]:
    """Whether the lock was had. A negative `wait` has no end."""
    folder = private_folder(checkout)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f"{key}.lock", wait, preserve_lock_file=True)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(Timeout):
            stack.enter_context(lock)
            _held_here.add(folder / key)
            stack.callback(_held_here.discard, folder / key)
        yield lock.is_locked


def is_running(checkout: git.Checkout, key: str) -> bool:
    if not (private_folder(checkout) / f"{key}.lock").exists():
        return False
    with _looking:
        if private_folder(checkout) / key in _held_here:
            return True
        with holding(checkout, key, _LOOK_SECONDS) as held:
            return not held
