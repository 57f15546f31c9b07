"""What all jobs of a run share: its end, its money, and the wait for a rate limit."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator

from runner.results import PauseError, Stop
from workspace.headless import AgentReply

_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 5, 15 * 60
_PATIENCE_SECONDS = 6 * 3600  # for a rate limit, where the run has no limit of its own


class Limits:
    def __init__(self, max_cost: float | None = None, max_minutes: float | None = None) -> None:
        self.token = os.urandom(6).hex()  # tells this run from any other
        self.cancel = threading.Event()
        self.interrupted = threading.Event()  # by the person, which also ends the joint test
        self.stop: Stop | None = None
        self.seats = 1  # how many agents may yet run side by side
        self.no_more_agents: Stop | None = None  # why one was refused, while other work goes on
        self._max_cost, self._max_minutes = max_cost, max_minutes
        self._started = time.monotonic()
        self._refused_since: float | None = None  # by the provider, without an answer between
        self._free_at, self._outlasts = 0.0, ""
        self._replies: list[AgentReply] = []
        self._shares: dict[int, float] = {}
        self._lock = threading.Lock()

    def end(self, stop: Stop) -> None:
        """Safe in a signal handler. The first cause stands, unless a person interrupts."""
        if stop.code == "interrupted":
            self.interrupted.set()
        if self.stop is None or stop.code == "interrupted":
            self.stop = stop
            self.cancel.set()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def watch_the_clock(self) -> None:
        if self._max_minutes is not None and self.seconds >= 60 * self._max_minutes:
            said = f"The limit of {self._max_minutes:g} min (--max-minutes) was reached."
            self.end(Stop("max_minutes", said))

    def note_rate_limit(self, resets_at: float | None, said: str) -> None:
        """No agent starts before it is over. Without a time, each wait is twice the last."""
        with self._lock:
            now = self.seconds
            since = self._refused_since = (
                now if self._refused_since is None else self._refused_since
            )
            wait = min(now - since + _FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS)
            if resets_at is not None and resets_at > time.time():
                wait = resets_at - time.time() + 1
            self._free_at = max(self._free_at, now + wait)
        if self._max_minutes is None and self._free_at - since > _PATIENCE_SECONDS:
            self.end(Stop("client", f"The rate limit lasts for more than six hours: {said}"))
        elif self._max_minutes is not None and self._free_at > 60 * self._max_minutes:
            self._outlasts = f"The rate limit lasts beyond --max-minutes: {said}"

    def note_answer(self) -> None:
        self._refused_since = None

    @property
    def seconds_to_wait(self) -> float:
        return max(0, self._free_at - self.seconds)

    def check(self) -> None:
        if self.stop:
            raise PauseError(self.stop.message)

    def check_before_agent(self) -> None:
        """It sits out a rate limit. Work that is paid for is judged also without money."""
        self.check()
        if self.is_spent:
            raise self.out_of_money()
        if self._outlasts:
            self.no_more_agents = Stop("max_minutes", self._outlasts)
            raise PauseError(self._outlasts)
        while self.seconds_to_wait:
            self.cancel.wait(self.seconds_to_wait)
            self.check()

    def out_of_money(self) -> PauseError:
        said = f"The limit of ${self._max_cost or 0:g} (--max-cost) was reached."
        self.no_more_agents = Stop("max_cost", said)
        return PauseError(said)

    @property
    def is_spent(self) -> bool:
        spent = sum(reply.cost or 0 for reply in self._replies)
        return self._max_cost is not None and spent >= self._max_cost

    @contextlib.contextmanager
    def share(self, reply: AgentReply) -> Iterator[float | None]:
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
