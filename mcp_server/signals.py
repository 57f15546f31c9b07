"""The signals by which a client or a person ends the server."""

import signal
from collections.abc import Callable


def on_signal(act: Callable[[], object]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: act())
