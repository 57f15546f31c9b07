"""What became of each feature. `docs/schemas/run.schema.json` is the JSON form."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Result = Literal["done", "needs_review", "awaiting_approval", "blocked", "waiting"]
Role = Literal["spec", "implement", "review"]
StopCode = Literal["interrupted", "max_minutes", "max_cost", "client", "remote"]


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
        return self.code in ("client", "remote")


@dataclass
class FeatureRun:
    id: int
    name: str
    branch: str | None = None
    result: Result | None = None  # None until it is known
    reason: str = ""
    findings: list[str] = field(default_factory=list)
    stage: str | None = None  # what is under way
    attempts: int = 0  # on its branch, in this run and earlier ones
    seconds: float = 0
    agent_seconds: float = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    logs: str | None = None
    worktree: str | None = None  # only where one had to be kept

    def settle(self, verdict: Conclusion) -> None:
        self.result, self.reason, self.stage = verdict.result, verdict.reason, None
        self.findings = list(verdict.findings)


class RunReport(NamedTuple):
    features: list[FeatureRun]
    stop: Stop | None
    seconds: float

    @property
    def passed(self) -> bool:
        return not (self.stop and self.stop.is_breakdown) and all(
            each.result not in ("blocked", "needs_review") for each in self.features
        )
