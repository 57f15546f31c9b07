"""A branch says how far its feature has come, in the trailers of the runner's own commits.

So a run resumes from git alone, also on another machine.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

from runner.results import Conclusion, Result
from workspace import git, text

Step = Literal["claim", "start", "unfinished", "attempt", "review", "retry", "pause", "end"]
Trailers = Iterable[tuple[str, object]]

_TRAILER = re.compile(r"^Harness-(\w+): (.*)$", re.MULTILINE)


class Commit(NamedTuple):
    commit: str
    trailers: list[tuple[str, str]]

    def all(self, key: str) -> list[str]:
        return [value for name, value in self.trailers if name == key]

    def get(self, key: str) -> str:
        return next(iter(self.all(key)), "")


class History(NamedTuple):
    entries: list[Commit]  # the newest first

    @property
    def verdict(self) -> Conclusion | None:
        """Where the runner's last word on the branch was a result."""
        result = self.entries[0].get("Result") if self.entries else None
        if result not in get_args(Result):
            return None
        last = self.entries[0]
        return Conclusion(cast(Result, result), last.get("Reason"), tuple(last.all("Finding")))

    @property
    def round(self) -> list[Commit]:
        """Since the last result. A person who has the work resumed has seen what came before."""
        ends = (i for i, each in enumerate(self.entries) if each.get("Step") == "end")
        return self.entries[: next(ends, None)]

    @property
    def step(self) -> str | None:
        steps = (each.get("Step") for each in self.round)
        return next((step for step in steps if step not in ("claim", "pause")), None)

    @property
    def attempts(self) -> int:
        return sum(bool(each.get("Attempt")) for each in self.entries)

    @property
    def findings(self) -> list[str]:
        return [finding for each in reversed(self.round) for finding in each.all("Finding")]


def read_history(root: Path, base: str, tip: str) -> History:
    listed = git.require(root, "rev-list", "--first-parent", "--format=%B%x00", f"{base}..{tip}")
    entries = []
    for record in listed.decode(errors="replace").split("\0")[:-1]:
        header, _, message = record.strip().partition("\n")
        entry = Commit(header.split()[1], _TRAILER.findall(message.rpartition("\n\n")[2]))
        if entry.get("Step"):
            entries.append(entry)
    return History(entries)


def message(subject: str, step: Step, trailers: Trailers = (), body: str = "") -> str:
    lines = [f"Harness-{key}: {_line(value)}" for key, value in (("Step", step), *trailers)]
    return "\n\n".join(filter(None, [_line(subject), _line(body), "\n".join(lines)])) + "\n"


def _line(value: object) -> str:
    return text.clean(text.one_line(value, 1000), "a commit message")


def commit_of(root: Path, ref: str) -> str | None:
    found = git.output(root, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
    return found.decode().strip() if found else None


def is_ancestor(root: Path, older: str, newer: str) -> bool:
    return (
        older == newer or not git.run(root, "merge-base", "--is-ancestor", older, newer).returncode
    )
