"""Which process of this clone is working on a feature. A killed one lets go."""

import contextlib
import threading
from collections.abc import Iterator

from filelock import FileLock, Timeout

from runner.clone import private_folder
from workspace import git

_WAIT_SECONDS = 1.0  # An observer holds a lock for an instant, to see whether it is free.
_looking = threading.Lock()  # or two observers would each take the other for a runner


@contextlib.contextmanager
def holding(checkout: git.Checkout, key: str, wait: float = _WAIT_SECONDS) -> Iterator[bool]:
    """Whether the lock was had. A negative `wait` has no end."""
    folder = private_folder(checkout)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f"{key}.lock", wait, preserve_lock_file=True)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(Timeout):
            stack.enter_context(lock)
        yield lock.is_locked


def is_running(checkout: git.Checkout, key: str) -> bool:
    if not (private_folder(checkout) / f"{key}.lock").exists():
        return False
    with _looking, holding(checkout, key, wait=0) as held:
        return not held
