"""What all jobs of a run share: its end, and its money."""

import contextlib
import os
import threading
from collections.abc import Iterator

from runner.results import Stop
from workspace.headless import Reply


class PauseError(Exception):
    """The feature must wait for another run. No attempt is counted."""


class Limits:
    def __init__(self, max_cost: float | None = None) -> None:
        self.token = os.urandom(6).hex()  # tells this run from any other
        self.cancel = threading.Event()
        self.stop: Stop | None = None
        self.seats = 1  # how many agents may yet run side by side
        self.refused_money = False
        self._max_cost = max_cost
        self._replies: list[Reply] = []
        self._shares: dict[int, float] = {}
        self._lock = threading.Lock()

    def end(self, stop: Stop) -> None:
        """Safe in a signal handler. The first cause stands."""
        if self.stop is None:
            self.stop = stop
            self.cancel.set()

    def check(self) -> None:
        if self.stop:
            raise PauseError(self.stop.message)

    def check_before_agent(self) -> None:
        """Work that is paid for is still tested and closed once the money is gone."""
        self.check()
        if self.is_spent:
            raise self.out_of_money()

    def out_of_money(self) -> PauseError:
        self.refused_money = True
        return PauseError(self.cost_stop.message)

    @property
    def cost_stop(self) -> Stop:
        return Stop("max_cost", f"The limit of ${self._max_cost or 0:g} (--max-cost) was reached.")

    @property
    def is_spent(self) -> bool:
        spent = sum(reply.cost or 0 for reply in self._replies)
        return self._max_cost is not None and spent >= self._max_cost

    @contextlib.contextmanager
    def share(self, reply: Reply) -> Iterator[float | None]:
        """What one agent may spend, such that those side by side stay within the limit together."""
        share = None
        with self._lock:
            if self._max_cost is not None:
                taken = sum(max(r.cost or 0, self._shares.get(id(r), 0)) for r in self._replies)
                share = (self._max_cost - taken) / max(1, self.seats - len(self._shares))
                if share <= 0:
                    raise self.out_of_money()
                self._shares[id(reply)] = share
            self._replies.append(reply)
        try:
            yield share
        finally:
            with self._lock:
                self._shares.pop(id(reply), None)
