"""How an agent is started with nobody watching. The clients supply this and the runner uses it.

Each may edit, run the task's commands and call our tools, and gets nothing more from us. What the
user's own settings deny stays denied, and its hooks stay on. The real-client suite shows this.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple, Protocol

# What the runner tells an agent's processes. A client that filters variables is told to pass them.
RUN_VARIABLES = ("HARNESS_BASE", "HARNESS_PORT", "HARNESS_ROLE", "HARNESS_RUN")

_PLAIN_WORDS = r"(?:[^\s(),*\"']+(?: +|$))*"


class Task(NamedTuple):
    folder: Path
    commands: Sequence[str]  # what its shell must be allowed to run, with any further arguments
    usage_file: Path  # for a client that reports its tokens only in a file
    args: Sequence[str] = ()  # the user's own
    max_cost: float | None = None  # in US dollars

    @property
    def plain_commands(self) -> list[str]:
        """Those that a rule can name, as it cannot quote. `harness test` runs the others too."""
        return [each for each in self.commands if re.fullmatch(_PLAIN_WORDS, each)]

    def has_flag(self, *flags: str) -> bool:
        return any(each.partition("=")[0] in flags for each in self.args)


class Launch(NamedTuple):
    """The prompt goes to stdin."""

    words: Sequence[str]
    env: Mapping[str, str] = {}
    files: Mapping[Path, str] = {}  # written before it starts, and removed once it has ended


class ProviderFailure(Enum):
    """Why its provider gave no answer."""

    RATE_LIMIT = auto()  # too many requests, or overloaded: the same start may work later
    TOO_LONG = auto()  # this conversation does not fit the model
    TIMEOUT = auto()  # this request took too long
    PROVIDER = auto()  # no login, no credit or no network, so no other start would work either


@dataclass
class AgentReply:
    """What a client has said so far. None of it decides whether the work is done."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    error: str | None = None  # from its provider, in the client's words
    failure: ProviderFailure | None = None  # the kind of that error
    resets_at: float | None = None  # when a rate limit ends, in seconds since the epoch
    is_waiting: bool = False  # it is sitting out a rate limit by itself
    out_of_budget: bool = False  # it stopped at `Task.max_cost`

    def count(self, input_tokens: int, output_tokens: int) -> None:
        self.input_tokens = (self.input_tokens or 0) + input_tokens
        self.output_tokens = (self.output_tokens or 0) + output_tokens

    def fail(self, message: str, status: object = None) -> None:
        """Record an error of the provider. `status` is its HTTP status, where the client says."""
        self.error, self.failure = message, failure_of(message, status)
        self.is_waiting = False

    def retry(self, status: object) -> None:
        """The client will send a request again, after this HTTP status."""
        self.is_waiting = failure_of("", status) is ProviderFailure.RATE_LIMIT

    def recover(self) -> None:
        """The model has answered, so what went wrong before is over."""
        self.error = self.failure = self.resets_at = None
        self.is_waiting = False


def failure_of(message: str, status: object = None) -> ProviderFailure:
    """The one place that reads a provider's words, since most clients pass on nothing else."""
    for failure, pattern in _FAILURE_WORDS:
        if re.search(pattern, f"status {status} {message}", re.IGNORECASE):
            return failure
    return ProviderFailure.PROVIDER


_STATUS = r"(?:status|code|error|http)\W{0,4}"
# The first match counts: OpenAI answers 429 to an account without credit, too.
_FAILURE_WORDS = (
    (ProviderFailure.PROVIDER, r"insufficient_quota|credit balance"),
    (
        ProviderFailure.TOO_LONG,
        rf"{_STATUS}413\b|(?:prompt|input) is too long|context.(?:length|window)"
        r"|token count.{0,40}exceeds|exceeds.{0,40}token limit",
    ),
    (
        ProviderFailure.RATE_LIMIT,
        rf"{_STATUS}(?:429|503|529)\b|rate.?limit|usage.limit|too many requests|overloaded"
        r"|resource.exhausted|high demand|at capacity",
    ),
    (ProviderFailure.TIMEOUT, rf"{_STATUS}(?:408|504)\b|timed out|timeout|deadline.exceeded"),
)


class Headless(Protocol):
    reach: str  # what the agent can get at, in a sentence or two
    trust: str  # what is trusted for this run alone; empty where nothing is
    reports_cost: bool = False

    def launch(self, task: Task) -> Launch: ...

    def read(self, event: dict[str, Any], reply: AgentReply) -> None:
        """Take in one line of its output, or at the end its usage file."""

    def read_log(self, line: str, reply: AgentReply) -> None:
        """Take in one line of its stderr, where some clients alone say that they wait."""
        return
