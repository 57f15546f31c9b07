"""How an agent is started with nobody watching. The clients supply this and the runner uses it.

Each may edit, run the task's commands and call our tools, and gets nothing more from us. Its
hooks stay on. The versions in which this was seen are those of the real-client suite.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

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


@dataclass
class Reply:
    """What a client has said so far. None of it decides whether the work is done."""

    text: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    error: str | None = None  # from its provider: no login, no quota, no network
    out_of_budget: bool = False  # it stopped at `Task.max_cost`

    def count(self, input_tokens: int, output_tokens: int) -> None:
        self.input_tokens = (self.input_tokens or 0) + input_tokens
        self.output_tokens = (self.output_tokens or 0) + output_tokens


class Headless(Protocol):
    reach: str  # what the agent can get at, in a sentence or two
    trust: str  # what is trusted for this run alone; empty where nothing is
    reports_cost: bool = False

    def launch(self, task: Task) -> Launch: ...

    def read(self, event: dict[str, Any], reply: Reply) -> None:
        """Take in one line of its output, or at the end its usage file."""
