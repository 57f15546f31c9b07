"""Decide where a prompt goes. Nothing is sent or written here."""

from typing import Any, NamedTuple

from agent.access import Choice, FoundProgram, Missing, choose_provider
from agent.brief import Brief
from agent.request import AgentOptions
from agent.routing import Route, choose_model, route
from workspace.config.model import AgentRouting


class RoutePlan(NamedTuple):
    choice: Choice
    model: str
    route: Route
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        access = self.choice.access
        transport = "program" if isinstance(access, FoundProgram) else "http"
        return {
            "provider": self.choice.provider,
            "model": self.model,
            "transport": None if isinstance(access, Missing) else transport,
            "task_type": self.route.task_type,
            "lane": self.route.lane,
            "complexity_score": self.route.score,
            "signals": self.route.signals,
            "routing_reason": self.route.reason,
            "notes": self.notes + ([access.advice] if isinstance(access, Missing) else []),
        }


def make_plan(
    prompt: str, brief: Brief, options: AgentOptions, settings: AgentRouting
) -> RoutePlan:
    choice = choose_provider(options, settings)
    taken = route(prompt, brief.signals, options, settings)
    model, model_note = choose_model(choice.provider, taken.lane, options, settings)
    return RoutePlan(choice, model, taken, list(filter(None, (choice.note, model_note))))
