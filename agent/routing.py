"""Choose the lane and the model for a prompt. Pure functions."""

import re
from typing import NamedTuple

from agent.providers import INHERITED_MODELS, PROVIDERS, Lane
from agent.request import AgentOptions
from memory.words import fold
from workspace.config import model
from workspace.config.model import AgentRouting, Provider, TaskKind

# The first kind with a whole word in the prompt wins. The prompt has lost its case and accents.
_KINDS: dict[TaskKind, tuple[model.Lane, str]] = {
    "architecture": (
        "deep",
        r"architect\w*|arquitect\w*|boundar(y|ies)|contratos?|contracts?|system design"
        r"|domain model\w*",
    ),
    "reasoning": (
        "deep",
        r"reason(s|ing)?|razon(es|a|ar|amiento)?|trade[- ]?offs?|decision(s|es)?"
        r"|anal[iy][sz](e[sd]?|ing|a|ar)|evaluat(e[sd]?|ing|ion)",
    ),
    "refactor": ("deep", r"refactor\w*|clean[- ]?ups?|modulari[sz]\w+|restructur\w+"),
    "review": ("deep", r"review(s|ed|ing)?|audit(s|ed|ing)?|checklists?|regressions?"),
    "tooling": ("fast", r"tool(s|ing)?|clis?|script(s|ing)?|automations?|pipelines?|devx"),
    "frontend": ("deep", r"front-?ends?|ui|ux|react|css|layouts?|componente?s?"),
    "debug": (
        "deep",
        r"debug\w*|bugs?|(bug|hot)?fix(e[sd]|ing)?|root causes?|stack ?traces?|error(e?s)?",
    ),
    "pr": ("deep", r"pull requests?|prs?|merg(e[sd]?|ing)|branch(es)?"),
    "execution": (
        "auto",
        r"run(s|ning)?|execut(e[sd]?|ing)|terminals?|shells?|commands?|test suites?",
    ),
    "long_context": (
        "deep",
        r"long context|large repo(sitory)?|monorepos?|many files|full codebase|global analysis",
    ),
}
_HARD_TOPICS = (
    r"architectur\w+|arquitect\w*|disen\w+|(re)?design(s|ed|ing)?|refactor\w*|migraci\w+|migrations?"
    r"|seguridad|security|boundar(y|ies)|contratos?|contracts?|debug\w*|root causes?"
    r"|multiarchivo|multi-file|sdd|estrategias?|strateg(y|ies)"
)
_COST_FIRST_DEEP_FROM = 8
_QUALITY_FIRST_DEEP_FROM = 4


class Route(NamedTuple):
    task_type: TaskKind
    signals: dict[str, int]  # what added to the score, and how much
    lane: Lane
    reason: str

    @property
    def score(self) -> int:
        return sum(self.signals.values())


def route(
    prompt: str, workflow_signals: tuple[str, ...], options: AgentOptions, settings: AgentRouting
) -> Route:
    folded = " ".join(fold(prompt).split())
    kind = _task_kind(folded)
    signals = _prompt_signals(prompt, folded) | dict.fromkeys(workflow_signals, 1)
    hint, effort = _hint(folded), options.effort or settings.effort
    by_effort: Lane = "deep" if effort == "high" else "fast"
    if options.model:
        return Route(kind, signals, hint or by_effort, "the model was named")
    if hint:
        return Route(kind, signals, hint, f"the prompt asks for the {hint} lane")
    if effort != "auto":
        return Route(kind, signals, by_effort, f"effort is {effort}")
    threshold = options.complexity_threshold
    if threshold is None:
        threshold = settings.complexity_threshold
    return Route(kind, signals, *_lane_for_task(kind, sum(signals.values()), threshold, settings))


def _find_word(pattern: str, folded: str) -> str | None:
    # ASCII boundaries, so that an English term is a word within Chinese text too.
    match = re.search(rf"\b(?:{pattern})\b", folded, re.ASCII)
    return match[0] if match else None


def _task_kind(folded: str) -> TaskKind:
    for kind, (_, pattern) in _KINDS.items():
        if _find_word(pattern, folded):
            return kind
    return "general"


def _prompt_signals(prompt: str, folded: str) -> dict[str, int]:
    sizes = {
        "over 300 characters": len(prompt) > 300,
        "over 900 characters": len(prompt) > 900,
        "over 120 words": len(prompt.split()) > 120,
    }
    signals = {name: 1 for name, holds in sizes.items() if holds}
    topic = _find_word(_HARD_TOPICS, folded)
    if topic:
        signals[f'mentions "{topic[:40]}"'] = 2
    return signals


def _hint(folded: str) -> Lane | None:
    lanes: tuple[Lane, ...] = ("deep", "fast")
    return next((lane for lane in lanes if re.search(rf"(@mode:|#){lane}(?![\w-])", folded)), None)


def _lane_for_task(
    kind: TaskKind, score: int, threshold: int, settings: AgentRouting
) -> tuple[Lane, str]:
    rule = settings.task_routing.get(kind) or (_KINDS[kind][0] if kind in _KINDS else "auto")
    lane: Lane
    if rule != "auto":
        lane, reason = rule, f"{kind} tasks take the {rule} lane"
    elif score >= threshold:
        lane, reason = "deep", f"score {score} reaches the threshold of {threshold}"
    else:
        lane, reason = "fast", f"score {score} is below the threshold of {threshold}"
    strategy = settings.cost_strategy
    if strategy == "cost_first" and lane == "deep" and score < _COST_FIRST_DEEP_FROM:
        return "fast", f"{reason}, but cost_first stays fast below {_COST_FIRST_DEEP_FROM}"
    if strategy == "quality_first" and lane == "fast" and score >= _QUALITY_FIRST_DEEP_FROM:
        return "deep", f"{reason}, but quality_first goes deep from {_QUALITY_FIRST_DEEP_FROM}"
    return lane, reason


def choose_model(
    provider: Provider, lane: Lane, options: AgentOptions, settings: AgentRouting
) -> tuple[str, str | None]:
    """The model, and a note where the config's id was passed over."""
    named = options.model or (options.fast_model if lane == "fast" else options.deep_model)
    if named:
        return named, None
    default = PROVIDERS[provider].models.of(lane)
    pair = settings.models.get(provider)
    if pair is None:
        return default, None
    configured = (pair.fast if lane == "fast" else pair.deep).strip()
    if configured != INHERITED_MODELS[provider].of(lane):
        return configured, None
    return default, (
        f"{configured} in agentRouting.models.{provider} is an old default of arufheim-harness "
        "and was passed over; delete that entry, or name the model with --model"
    )
