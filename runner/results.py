"""What became of each feature. `docs/schemas/run.schema.json` is the JSON form."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Result = Literal["done", "needs_review", "awaiting_approval", "blocked", "waiting"]
Role = Literal["plan", "spec", "implement", "review"]
StopCode = Literal["interrupted", "max_minutes", "max_cost", "client", "remote", "site", "base"]


class Conclusion(NamedTuple):
    result: Result
    reason: str
    findings: tuple[str, ...] = ()  # what a person should look at


class Stop(NamedTuple):
    """Why the whole run ended early."""

    code: StopCode
    message: str

    @property
    def is_breakdown(self) -> bool:
        return self.code in ("client", "remote", "site", "base")


class PauseError(Exception):
    """The feature must wait for another run. No attempt is counted."""


@dataclass(frozen=True)
class PullRequestLink:
    number: int
    url: str


@dataclass
class FeatureRun:
    id: int  # 0 for the plan of an inbox file
    name: str
    branch: str | None = None
    result: Result | None = None  # None until it is known
    reason: str = ""
    findings: list[str] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)  # the unmerged branches that it stands on
    stage: str | None = None  # what is under way
    attempts: int = 0  # on its branch, in this run and earlier ones
    seconds: float = 0
    agent_seconds: float = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    logs: str | None = None
    worktree: str | None = None  # only where one had to be kept
    pull_request: PullRequestLink | None = None  # only with `--pr`

    def settle(self, verdict: Conclusion) -> None:
        self.result, self.reason, self.stage = verdict.result, verdict.reason, None
        self.findings = list(verdict.findings)

    def spend(self, usage: "Usage") -> None:
        self.agent_seconds = round(self.agent_seconds + usage.seconds, 3)
        if usage.input_tokens is not None:
            self.input_tokens = (self.input_tokens or 0) + usage.input_tokens
            self.output_tokens = (self.output_tokens or 0) + (usage.output_tokens or 0)
        if usage.cost_usd is not None:
            self.cost_usd = round((self.cost_usd or 0) + usage.cost_usd, 6)


class Usage(NamedTuple):
    """What one start of an agent took."""

    seconds: float = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class RunReport(NamedTuple):
    """What `harness run` and `harness review` tell."""

    features: list[FeatureRun]
    merge_order: list[str]
    refs: dict[str, str]  # what git calls each branch here: another runner's is only on the remote
    tested_together: bool = True
    stop: Stop | None = None
    seconds: float = 0

    @property
    def passed(self) -> bool:
        return not (self.stop and self.stop.is_breakdown) and all(
            each.result not in ("blocked", "needs_review") for each in self.features
        )

    @property
    def any_order(self) -> list[str]:
        """Those of the merge order that stand on no other branch."""
        stacked = {each.name for each in self.features if each.parents}
        return [name for name in self.merge_order if name not in stacked]
