from typing import get_args

import pytest

from agent.providers import INHERITED_MODELS, PROVIDERS
from agent.request import AgentOptions
from agent.routing import choose_model, route
from tests.support import PROJECT
from workspace.config.model import AgentRouting, Provider


def routed(prompt, signals=0, settings=None, **options):
    workflow = tuple(f"signal {number}" for number in range(signals))
    return route(
        prompt, workflow, AgentOptions(**options), AgentRouting.model_validate(settings or {})
    )


@pytest.mark.parametrize(
    ("prompt", "kind"),
    [
        ("Sketch the Architecture and review it", "architecture"),
        ("Analyze this", "reasoning"),
        ("¿Qué decisión tomamos?", "reasoning"),
        ("Refactoring time", "refactor"),
        ("请review这段代码", "review"),
        ("Write two scripts", "tooling"),
        ("Polish the UI.", "frontend"),
        ("Find the root\ncause", "debug"),
        ("Open a PR", "pr"),
        ("Run it", "execution"),
        ("In this monorepo", "long_context"),
        ("Build a quick client preview with a prefix, a fixture and a reasonable prune", "general"),
    ],
)
def test_task_kinds_match_whole_words(prompt, kind):
    assert routed(prompt).task_type == kind


@pytest.mark.parametrize(
    ("prompt", "score"),
    [
        ("x" * 300, 0),
        ("x" * 301, 1),
        ("x" * 901, 2),
        ("a " * 120 + "a", 1),
        ("security strategy", 2),
        ("El DISEÑO", 2),
        ("the designated driver", 0),
        ("migration " * 130, 5),
    ],
)
def test_score(prompt, score):
    assert routed(prompt).score == score


BALANCED, THRIFTY = {"costStrategy": "balanced"}, {"costStrategy": "cost_first"}


@pytest.mark.parametrize(
    ("prompt", "signals", "settings", "options", "lane"),
    [
        ("hi", 3, {}, {}, "fast"),
        ("hi", 4, {}, {}, "deep"),
        ("a script", 4, {}, {}, "deep"),
        ("a script", 6, BALANCED, {}, "fast"),
        ("hi", 4, BALANCED, {}, "fast"),
        ("hi", 5, BALANCED, {}, "deep"),
        ("hi", 0, {}, {"complexity_threshold": 0}, "deep"),
        ("review", 7, THRIFTY, {}, "fast"),
        ("review", 8, THRIFTY, {}, "deep"),
        ("review", 0, {"taskRouting": {"review": "auto"}}, {}, "fast"),
        ("review", 6, {"effort": "low"}, {}, "fast"),
        ("review", 0, {"effort": "low"}, {"effort": "auto"}, "deep"),
        ("hi", 0, THRIFTY, {"effort": "high"}, "deep"),
        ("hi @MODE:fast", 0, {}, {"effort": "high"}, "fast"),
        ("#fast #deep.", 0, {}, {}, "deep"),
        ("#deeper #deep-dive", 0, {}, {}, "fast"),
        ("review", 0, {}, {"model": "m"}, "fast"),
        ("hi #deep", 0, {}, {"model": "m"}, "deep"),
    ],
)
def test_lane(prompt, signals, settings, options, lane):
    assert routed(prompt, signals, settings, **options).lane == lane


def test_an_inherited_default_counts_as_unset_and_a_chosen_id_holds():
    pair = {"fast": "claude-3-5-haiku-latest", "deep": "ours"}
    settings = AgentRouting.model_validate({"models": {"anthropic": pair}})
    model, note = choose_model("anthropic", "fast", AgentOptions(), settings)
    assert model == PROVIDERS["anthropic"].models.fast and pair["fast"] in note
    assert choose_model("anthropic", "deep", AgentOptions(), settings) == ("ours", None)
    named = AgentOptions(fast_model=pair["fast"], deep_model="other")
    assert choose_model("anthropic", "fast", named, settings) == (pair["fast"], None)


def test_default_models_are_ones_that_the_sdks_list():
    from anthropic.resources.messages.messages import DEPRECATED_MODELS
    from anthropic.types import Model
    from openai.types import ChatModel

    listed = {
        "anthropic": set(get_args(get_args(Model)[0])) - set(DEPRECATED_MODELS),
        "openai": set(get_args(ChatModel)),
    }
    for provider in PROVIDERS.values():
        assert not provider.api or set(provider.models) <= listed[provider.api.sdk]
    assert {m.replace(".", "-") for m in PROVIDERS["copilot-cli"].models} <= listed["anthropic"]


def test_every_provider_has_its_row_in_the_tables_and_the_docs():
    assert set(PROVIDERS) == set(INHERITED_MODELS) == set(get_args(Provider))
    lines = (PROJECT / "docs/agent.md").read_text("utf-8").splitlines()
    for name, (_, _, models) in PROVIDERS.items():
        ending = f"| `{models.fast}` | `{models.deep}` |"
        assert any(f"`{name}`" in line and line.endswith(ending) for line in lines)
