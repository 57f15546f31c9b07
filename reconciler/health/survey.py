"""What the checks of a repo look at. It is read once, for all of them."""

from typing import NamedTuple

from reconciler.health.clients import ClientState, read_client_states
from reconciler.managed_runtime import RuntimeStatus, read_runtime_status
from reconciler.modes.repo import plan_repo
from reconciler.plan import Plan
from reconciler.planner import Observation
from reconciler.request import Request
from workspace.config.model import Config
from workspace.errors import FileError
from workspace.repo import Repo


class Survey(NamedTuple):
    repo: Repo
    config: Config | None  # None while the file is broken
    plan: Plan
    seen: Observation | None  # None where no plan could be made...
    obstacle: FileError | None  # ...because of this
    runtime: RuntimeStatus
    clients: list[ClientState]
    thorough: bool  # checks may start git or read the memory, which status has no time for

    @property
    def is_set_up(self) -> bool:
        return bool(self.seen and self.seen.inventory_content)


def take_survey(
    repo: Repo, clients: list[ClientState] | None = None, thorough: bool = False
) -> Survey:
    config, plan, seen, obstacle = None, Plan(), None, None
    try:
        config = repo.config()
        plan, seen = plan_repo(repo, Request(), machine_state=False)
    except FileError as error:
        obstacle = error
    runtime, clients = read_runtime_status(), clients or read_client_states(repo)
    return Survey(repo, config, plan, seen, obstacle, runtime, clients, thorough)
