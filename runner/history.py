"""A branch says how far its feature has come, in the `Harness-` trailers of the runner's commits.

So a run resumes from git alone, also on another machine. docs/runner.md lists the trailers.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple, cast, get_args

from runner.results import Conclusion, Result, Usage
from workspace import text
from workspace.git.branching import LoggedCommit

BranchEvent = Literal[
    "start",  # the first commit of the work
    "resume",  # an ended feature is open again, with a fresh budget
    "claim",  # a runner holds it for a while
    "pause",  # and lets go of it
    "attempt",  # an agent came to its end
    "unfinished",  # or it did not, so its work is never tested as it is
    "retry",  # the verdict is a failure, and budget is left
    "end",  # the verdict is a result
    "merge",  # it stands on a newer base or parent
    "stack",  # it is to stand on another branch
    "join",  # the local branch and the remote's had parted
    "request",  # a person asks for changes
    "approve",  # a person approved the spec or a new budget
]
BranchProgress = Literal["due", "unjudged", "ended"]
Trailers = Iterable[tuple[str, object]]

DONE = "The feature is closed, and its branch passes `harness verify --base --run`."
TREE_DIGITS = 12
CHECK = "check"  # the source of a request that a failed check made, and no person
LINE_BREAK = " ¶ "  # in a trailer, which has one line

_TRAILER = re.compile(r"^Harness-(\w+): (.*)$", re.MULTILINE)
_JOINER = "\N{WORD JOINER}"
_ACTED_ON = re.compile(
    r"(?i)[@#](?=\w)|(?:!|\bGH-|/(?:issues|pulls?)/)(?=\d)"  # Gitea reads !1 as a pull request.
    r"|\[(?=(?:skip|no) (?:ci|actions)\]|(?:ci|actions) skip\])"
)
_SIDE_NOTES = ("", "claim", "pause", "stack", "join", "request")
_WORK = ("start", "resume", "claim", "attempt", "review", "unfinished", "retry", "end", "merge")


class Commit(NamedTuple):
    id: str
    tree: str
    parents: tuple[str, ...]
    words: str  # the message without our trailers
    trailers: tuple[tuple[str, str], ...]

    @classmethod
    def read(cls, logged: LoggedCommit) -> "Commit":
        words, _, last = logged.message.rpartition("\n\n")
        trailers = tuple(_TRAILER.findall(last.replace(_JOINER, "")))
        return cls(*logged[:3], words if trailers else logged.message, trailers)

    def all(self, key: str) -> list[str]:
        return [value for name, value in self.trailers if name == key]

    def get(self, key: str) -> str:
        return next(iter(self.all(key)), "")

    @property
    def event(self) -> str:
        """Empty for the commit of a person or an agent."""
        return self.get("Step")

    @property
    def said(self) -> str:
        """The end of its agent's last message."""
        return self.get("Said").replace(LINE_BREAK, "\n")

    @property
    def is_runners_work(self) -> bool:
        return self.event in _WORK

    @property
    def is_persons_word(self) -> bool:
        is_an_answer = self.event in ("request", "approve") and self.get("Source") != CHECK
        return is_an_answer or bool(self.get("Seen"))


class ChangeRequest(NamedTuple):
    """A request for changes. Its `id` is unique on the branch, and tells that it was worked on."""

    id: str
    source: str
    text: str

    @property
    def for_people(self) -> str:
        """After the names of failed checks come the agent's instructions and the logs."""
        return self.text.partition("\n\n")[0] if self.source == CHECK else self.text


class Footing(NamedTuple):
    """What a branch stands on. `onto` is the commit that holds the base and all of the parents."""

    base: str
    base_branch: str | None
    parents: Mapping[str, str]  # branch to commit
    onto: str

    def as_trailers(self) -> list[tuple[str, str]]:
        trailers = [("Base", f"{self.base} {self.base_branch or ''}".strip())]
        trailers += [("Parent", f"{commit} {branch}") for branch, commit in self.parents.items()]
        return trailers + ([("Onto", self.onto)] if self.onto != self.base else [])


class History:
    """One feature's commits, the newest first, back to its start or to the base."""

    def __init__(self, commits: Mapping[str, Commit], tip: str | None) -> None:
        self._commits = commits
        self.entries = list(_first_parents(commits, tip))

    def before(self, commit: Commit) -> "History":
        return History(self._commits, None if _is_start(commit) else commit.parents[0])

    @property
    def is_runners(self) -> bool:
        return any(each.event for each in self.entries)

    def since(self, *events: BranchEvent) -> list[Commit]:
        return list(takewhile(lambda each: each.event not in events, self.entries))

    def latest(self, key: str) -> Commit | None:
        return next((each for each in self.entries if each.get(key)), None)

    @property
    def round(self) -> list[Commit]:
        """What has happened since the last result."""
        return self.since("end")

    @property
    def last_event(self) -> str:
        return next((each.event for each in self.entries if each.event not in _SIDE_NOTES), "")

    @property
    def attempts(self) -> int:
        return sum(bool(each.get("Attempt")) for each in self.entries)

    @property
    def verdict(self) -> Conclusion | None:
        """The last result, unless work has gone on since. It may be of an earlier commit."""
        last = self._last_work
        if last is None or last.get("Result") not in get_args(Result):
            return None
        result = cast(Result, last.get("Result"))
        return Conclusion(result, last.get("Reason") or DONE, tuple(last.all("Finding")))

    @cached_property
    def _last_work(self) -> Commit | None:
        passed_over = (*_SIDE_NOTES, "merge")
        return next((each for each in self.entries if each.event not in passed_over), None)

    @property
    def progress(self) -> BranchProgress:
        """A verdict holds for one content on one base. Where it awaits a person, it stays."""
        last = self._last_work
        if last is None or last.event not in ("attempt", "review", "retry", "end"):
            return "due"
        if self.verdict and self.verdict.result in ("blocked", "awaiting_approval"):
            return "ended"
        later = self.entries[: self.entries.index(last)]
        judged = last.get("Tree") or last.tree  # An amended commit keeps its trailers.
        moved = any(each.event == "merge" for each in later)
        if moved or not self.entries[0].tree.startswith(judged):
            return "unjudged"
        return "ended" if self.verdict else "due" if last.event == "retry" else "unjudged"

    @property
    def unjudged_attempt(self) -> Commit | None:
        last = self._last_work
        return last if last and last.event in ("attempt", "review") else None

    @cached_property
    def footing(self) -> Footing | None:
        if not self.entries:
            return None
        commit = self.latest("Base")
        if commit is None:  # 2.1.0 named none: its branches stand where they began.
            began = next(iter(self.entries[-1].parents), "")
            return Footing(began, None, {}, began)
        base, _, base_branch = commit.get("Base").partition(" ")
        parents = {each.partition(" ")[2]: each.partition(" ")[0] for each in commit.all("Parent")}
        return Footing(base, base_branch or None, parents, commit.get("Onto") or base)

    @property
    def stacked_on(self) -> list[str]:
        return [branch for each in reversed(self.entries) for branch in each.all("After")]

    @cached_property
    def _with_joined(self) -> list[Commit]:
        """Also the commits that came in when the local branch and the remote's were merged."""
        found, waiting = dict[str, Commit](), [each.id for each in self.entries[:1]]
        while waiting:
            commit = self._commits.get(waiting.pop())
            if commit and commit.id not in found:
                found[commit.id] = commit
                own = commit.parents[:1] if commit.get("Base") else commit.parents
                waiting += () if _is_start(commit) else reversed(own)
        return list(found.values())

    def requests(self, branch: str) -> list[ChangeRequest]:
        """Each once, the oldest first."""
        asked = (each for each in reversed(self._with_joined) if each.get("For") == branch)
        found = (
            ChangeRequest(each.get("Request"), each.get("Source"), _as_written(each.words))
            for each in asked
        )
        return list({each.id: each for each in found}.values())

    @property
    def worked(self) -> set[str]:
        """The ids of the requests that an agent has worked on."""
        return {request for each in self._with_joined for request in each.all("Worked")}

    def noted(self, key: str) -> list[str]:
        """The values since a person last acted. A person who has acted has seen the others."""
        recent = takewhile(lambda each: not each.is_persons_word, self.entries)
        return list(dict.fromkeys(v for each in reversed(list(recent)) for v in each.all(key)))

    @property
    def concerns(self) -> list[str]:
        """What keeps the feature from closing until a person has looked."""
        attempt = self.latest("Attempt")
        of_2_1 = [finding for each in self.round for finding in each.all("Finding")]
        return [*of_2_1, *self.noted("Concern"), *(attempt.all("Withheld") if attempt else ())]

    @property
    def unmet_requests(self) -> list[str]:
        """A sentence where a request led to no change. The answer to a question may need none."""
        attempt, ended = self.unjudged_attempt, self.latest("Result")
        is_answer = ended and ended.get("Result") == "blocked"
        if is_answer or not (attempt and attempt.get("Worked") and attempt.get("Unchanged")):
            return self.noted("Unmet")
        said = f" It said: {text.one_line(attempt.said)}" if attempt.said else ""
        return [f"The agent changed nothing for the request.{said}"]

    @property
    def usage(self) -> list[Usage]:
        return [_read_usage(value) for each in self.entries for value in each.all("Usage")]


def _as_written(request_message: str) -> str:
    return request_message.partition("\n\n")[2].replace(_JOINER, "")


def _is_start(commit: Commit) -> bool:
    return commit.event == "start" and bool(commit.get("Base"))


def _first_parents(commits: Mapping[str, Commit], tip: str | None) -> Iterator[Commit]:
    commit = commits.get(tip or "")
    while commit:
        yield commit
        commit = None if _is_start(commit) else commits.get(next(iter(commit.parents), ""))


def usage_trailer(usage: Usage) -> tuple[str, str]:
    known = usage._replace(seconds=round(usage.seconds, 1))._asdict().items()
    return "Usage", " ".join(f"{key}={value}" for key, value in known if value is not None)


def _read_usage(value: str) -> Usage:
    given = dict(each.partition("=")[::2] for each in value.split())
    with contextlib.suppress(ValueError):
        tokens = (int(given[key]) if key in given else None for key in Usage._fields[1:3])
        cost = float(given["cost_usd"]) if "cost_usd" in given else None
        return Usage(float(given.get("seconds", 0)), next(tokens), next(tokens), cost)
    return Usage()


def message(words: str, event: BranchEvent, trailers: Trailers = ()) -> str:
    """Of a commit. A trailer may quote an agent, so a hosting site must not act on it."""
    lines = [
        f"Harness-{key}: {defused(text.one_line(value, 1000))}"
        for key, value in (("Step", event), *trailers)
    ]
    whole = "\n\n".join([words.strip(), "\n".join(dict.fromkeys(lines))]) + "\n"
    return whole.encode(errors="replace").decode().replace("\0", "\ufffd")


def defused(words: str) -> str:
    """It reads the same, but mentions nobody, closes no issue and skips no check."""
    return _ACTED_ON.sub(rf"\g<0>{_JOINER}", words)
