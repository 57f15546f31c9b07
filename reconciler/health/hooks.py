"""For each client: whether its hooks have really fired in this checkout, and what is in the way.

All of it is the state of this machine, so it is never more than a note.
"""

import shutil
from collections.abc import Iterator
from datetime import UTC, datetime

from desired_state.clients.model import Client
from desired_state.clients.registry import CLIENTS
from desired_state.clients.surroundings import Surroundings
from reconciler.health.survey import Survey
from workflow.hook_records import HookRecords, crash_name, fired_name
from workspace.checks import check
from workspace.conditions import Condition
from workspace.freshness import depends_on

_GATES = ("start", "edit", "stop")
_NOT_ON_PATH = "They run `harness`, which is not on PATH here. Put its folder there."


@check(Survey, when=lambda survey: survey.config and survey.config.gates.hooks)
def hooks_fire(survey: Survey) -> Iterator[Condition]:
    assert survey.config
    around = Surroundings.at(survey.repo.root)
    for client in CLIENTS:
        if client.hooks.events and client.name in survey.config.scaffold.local_clients:
            condition = _condition(client, around)
            if survey.is_set_up or not condition.code.endswith(".not_fired"):
                yield condition


@check(Survey, when=lambda survey: survey.config and survey.is_set_up and survey.thorough)
def hooks_are_chosen(survey: Survey) -> Iterator[Condition]:
    """A config from before the hooks were on by default. `false` is a choice, and gets no note."""
    assert survey.config
    if "hooks" not in survey.config.gates.model_fields_set:
        message = (
            "The gates do not hold inside the clients' own tools, since gates.hooks is not set"
        )
        command = "harness config set gates.hooks true && harness repair"
        yield Condition("hooks.unset", "info", message, command, "Or set it to false.")


def _condition(client: Client, around: Surroundings) -> Condition:
    records = HookRecords(str(around.root))
    events = [event for event in _GATES if event in client.hooks.events]
    for name in (crash_name(client.name), *(fired_name(client.name, event) for event in events)):
        depends_on(records.path(name))
    moments = {event: records.fired_ns(client.name, event) for event in events}
    fired = {event: moment for event, moment in moments.items() if moment}
    title, code = client.hosts[0].title, f"hooks.{client.name}"
    obstacle = client.hooks.obstacle(around)
    if not fired:
        hint = obstacle or (client.hooks.activation if shutil.which("harness") else _NOT_ON_PATH)
        message = f"{title}: its hooks have not fired here yet"
        return Condition(f"{code}.not_fired", "info", message, fix_hint=hint)
    crash = records.read(crash_name(client.name))
    if crash:
        message = f"{title}: a hook failed, and let the agent through"
        hint = "A new conversation clears this note. If it comes back, report it as a bug."
        return Condition(f"{code}.failed", "info", message, fix_hint=hint, detail=str(crash))
    day = datetime.fromtimestamp(max(fired.values()) / 1e9, UTC).date()
    message = f"{title}: its hooks have fired here ({', '.join(fired)}; noted on {day})"
    return Condition(f"{code}.fired", "info", message, fix_hint=obstacle)
