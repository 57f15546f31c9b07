"""Spare `verify` and `status`, which agents call often, what a short command does not need."""

import atexit
import contextlib
import gc
import os
import sys
from collections.abc import Iterator


@contextlib.contextmanager
def without_plugins_or_teardown() -> Iterator[None]:
    """pydantic would search every package for plugins, and Python would free every module.

    It is not for a command that starts tests, which would inherit the variable.
    """
    code = None

    def leave() -> None:
        if isinstance(code, int):
            with contextlib.suppress(OSError):
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(code)

    atexit.register(leave)  # The first to be registered runs last.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    gc.set_threshold(50_000)  # They end before garbage would matter.
    try:
        yield
    except SystemExit as end:
        code = end.code
        raise
