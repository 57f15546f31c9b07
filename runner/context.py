"""What a run starts from: its options and agents, and the check that it can start at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from desired_state.clients.registry import CLIENTS
from runner.clone import NEEDS_GIT, Clone, find_clone
from runner.items import Items, WorkItem
from runner.limits import Limits
from runner.observe import Observer, with_their_parents
from runner.remote import Remote, find_remote
from workflow.backlog.store import Backlog
from workspace import files, git, processes
from workspace.config.load import parse_config
from workspace.errors import ContentError, HarnessError
from workspace.git import branching
from workspace.headless import AgentReply, Headless, Launch, Task
from workspace.repo import Repo

if TYPE_CHECKING:
    from runner.site.connection import Access
    from runner.site.pull_requests import PullRequests

CLIENT_NAMES = [client.name for client in CLIENTS if client.headless]

_JUDGING_KEYS = ("testing", "gates", "loopPolicy")
_LOOKING = (
    *("harness test", "harness status", "harness docs", "harness feature show"),
    *("harness feature set", "harness feature add", "harness feature list"),
    *("git status", "git diff", "git log", "git show"),
)


class Options(NamedTuple):
    references: Sequence[str] = ()  # the features as the person named them
    jobs: int = 1
    max_minutes: float | None = None
    max_cost: float | None = None
    push: bool = False
    take_over: bool = False
    inbox: bool = False
    pull_requests: bool = False


class OwnCommand(Headless):
    """An agent that the config gives as a command."""

    reach = "It runs as you, with no limits from harness."
    trust = ""

    def __init__(self, command: str) -> None:
        self._words = processes.command_words(command)

    def launch(self, task: Task) -> Launch:
        return Launch(self._words)

    def read(self, event: dict[str, Any], reply: AgentReply) -> None:
        """Its output has no known form."""


class Agent(NamedTuple):
    headless: Headless
    client: str | None  # None for a command
    label: str  # what to call it in a message


def client_agent(word: str) -> Agent | None:
    """Also by the name of its program, as `harness mcp --client` takes it."""
    for client in CLIENTS:
        if client.headless and word.lower() in (client.name, client.hosts[0].id):
            return Agent(client.headless, client.name, client.name)
    return None


@dataclass(frozen=True)
class RunContext:
    clone: Clone
    options: Options
    agent: Agent
    reviewer: Agent
    limits: Limits
    observer: Observer
    chosen: list[WorkItem]  # by priority, or as they were named
    warnings: list[str]
    pull_requests: "PullRequests | None" = None

    @property
    def remote(self) -> Remote | None:
        return self.observer.remote

    def usage_file(self, key: str) -> Path:
        return self.clone.private_folder / f"{key}.usage"

    def launch(self, agent: Agent, key: str, max_cost: float | None) -> Launch:
        """Of an agent in the worktree that `key` names."""
        clone, config = self.clone, self.clone.config
        folder = clone.in_worktree(clone.worktrees_folder / key, clone.repo.root)
        commands = dict.fromkeys([*(each.command for each in config.testing.commands), *_LOOKING])
        # One list of arguments is for the client of the run, and would not suit another.
        has_args = isinstance(config.runner.args, dict) or agent.client == self.agent.client
        args = config.runner.args_for(agent.client) if agent.client and has_args else []
        task = Task(folder, list(commands), self.usage_file(key), args, max_cost)
        return agent.headless.launch(task)


def prepare_run(repo: Repo, options: Options, agent: Agent | None) -> RunContext:
    """Changes nothing, though with `--push` it fetches. Raises with all that bars a run."""
    clone, runner = find_clone(repo), repo.config().runner
    if agent is None and runner.command:
        agent = Agent(OwnCommand(runner.command), None, "runner.command")
    reviewer = agent
    if runner.reviewer:
        reviewer = client_agent(runner.reviewer)
        reviewer = reviewer or Agent(OwnCommand(runner.reviewer), None, "runner.reviewer")
    problems = _repo_problems(repo, clone)
    if agent is None:
        problems.append("It needs an agent: give `--client NAME`, or set runner.command.")
    uncounted = [a.label for a in (agent, reviewer) if a and not a.headless.reports_cost]
    if options.max_cost is not None and uncounted:
        problems.append(
            f"{uncounted[0]} reports no cost, so --max-cost could not hold. Use --max-minutes."
        )
    if problems:
        joint = "\n- " if len(problems) > 1 else " "
        raise HarnessError(joint.join(["`harness run` cannot start.", *problems]))
    assert clone and agent and reviewer
    items = Items(clone)
    named = items.named(options.references)
    limits = Limits(options.max_cost, options.max_minutes)
    access = _access_site(repo, limits) if options.pull_requests else None
    remote = None
    if options.push:
        login = access.login if access else None
        remote = find_remote(clone, pushes=True, take_over=options.take_over, login=login)
    observer = Observer(clone, items, remote, {each.branch for each in named})
    unnamed = [] if named else items.ready
    chosen = [*named, *unnamed, *_plans(observer, options, named)]
    warnings = [*items.warnings, *_behind_upstream(clone)]
    pulls = _read_pull_requests(access, observer, chosen) if access else None
    warnings += [*access.warnings, *pulls.warnings] if access and pulls else []
    return RunContext(clone, options, agent, reviewer, limits, observer, chosen, warnings, pulls)


def _access_site(repo: Repo, limits: Limits) -> "Access":
    from runner.site.connection import access_site  # It loads httpx.

    return access_site(repo, limits.interrupted)


def _read_pull_requests(
    access: "Access", observer: Observer, chosen: list[WorkItem]
) -> "PullRequests":
    from runner.site.pull_requests import PullRequests

    pulls = PullRequests(access.site, observer)
    pulls.read(with_their_parents(observer.observe(), chosen))
    return pulls


def _plans(observer: Observer, options: Options, named: list[WorkItem]) -> list[WorkItem]:
    """A plan that is on its way is kept true also without `--inbox`."""
    plans = [each for each in observer.items.plans if each not in named]
    if options.inbox or not plans:
        return plans
    now = observer.observe()
    return [] if named else [each for each in plans if now.of(each).tip]


def _repo_problems(repo: Repo, clone: Clone | None) -> list[str]:
    problems = []
    if not Backlog(repo).merges_without_driver:
        problems.append(
            "It needs scaffold.state `files`, so that its branches merge: "
            "run `harness migrate --state files`, and commit."
        )
    if not repo.config().testing.commands:
        problems.append(
            "It needs a test command to judge the work by: "
            'run `harness config set testing.fastCommand "COMMAND"`, and commit.'
        )
    if clone is None:
        return [*problems, NEEDS_GIT]
    if branching.version(repo.root) < branching.MERGE_TREE_VERSION:
        problems.append("It needs git 2.38 or later, to merge without a checkout: upgrade git.")
    return problems or _uncommitted_rules(clone)


def _uncommitted_rules(clone: Clone) -> list[str]:
    """A branch is judged by the committed config. Only `runner` may differ from it."""
    repo, config = clone.repo, clone.config

    def at_head(path: Path) -> str:
        if not path.is_relative_to(clone.top):
            return ""
        committed = git.file_at(clone.top, clone.base, path.relative_to(clone.top).as_posix())
        return files.decode(committed or b"")

    name = repo.display(repo.config_path)
    if config.extends:
        name += " and its pinned presets"
    try:
        text = at_head(repo.config_path)
        committed = parse_config(text, lambda path: at_head(repo.root / path)).resolved()
    except ContentError:
        committed = {}
    now = config.resolved()
    changed = [key for key in _JUDGING_KEYS if committed.get(key) != now[key]]
    if changed:
        return [f"Its branches start from HEAD, which lacks your `{changed[0]}`: commit {name}."]
    if not Backlog(repo, revision=clone.base).merges_without_driver:
        return ["Its branches start from HEAD, where the backlog is a list: commit .harness/."]
    return []


def _behind_upstream(clone: Clone) -> list[str]:
    upstream = branching.upstream_of_head(clone.top)
    missing = len(branching.commits_between(clone.top, [clone.base], [upstream])) if upstream else 0
    if not missing:
        return []
    return [
        f"HEAD is {missing} commit{'s' * (missing != 1)} behind {upstream}, and the branches are "
        "built on HEAD. Run `git pull` first to build on the newest."
    ]
