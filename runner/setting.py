"""What a run starts from, fixed before any agent can change it."""

import hashlib
import os
import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from change_check.report import ChangeReport
from workflow.backlog import names
from workflow.backlog.feature import Feature
from workflow.backlog.store import Backlog
from workspace import files, git, processes, user_folders
from workspace.config.load import parse_config
from workspace.config.model import Config
from workspace.errors import ContentError, HarnessError
from workspace.headless import Headless, Launch, Reply, Task
from workspace.repo import Repo

BRANCH_PREFIX = "harness/"

_NO_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\/]|\.\.|@\{|^\.|\.$|\.lock$|^@?$")
_JUDGING_KEYS = ("testing", "gates", "loopPolicy")
_LOOKING = (
    *("harness test", "harness status", "harness docs", "harness feature show"),
    *("harness feature set", "git status", "git diff", "git log", "git show"),
)


class Options(NamedTuple):
    jobs: int = 1
    max_minutes: float | None = None
    max_cost: float | None = None
    push: bool = False
    take_over: bool = False


class Verify(Protocol):
    """`harness verify --base --run`, part of which lies above this package."""

    def __call__(
        self, repo: Repo, base: str, cancel: threading.Event, env: processes.Variables
    ) -> ChangeReport: ...


class OwnCommand(Headless):
    """`runner.command`."""

    reach = "It runs as you, with no limits from harness."
    trust = ""

    def __init__(self, command: str) -> None:
        self._words = processes.command_words(command)

    def launch(self, task: Task) -> Launch:
        return Launch(self._words)

    def read(self, event: dict[str, Any], reply: Reply) -> None:
        """Its output has no known form."""


@dataclass(frozen=True)
class Setting:
    repo: Repo  # the user's checkout
    checkout: git.Checkout
    base: str  # the commit that new branches start from
    config: Config
    options: Options
    client: str | None
    agent: Headless

    @property
    def private_folder(self) -> Path:
        """For locks and journals, which all checkouts of the clone share."""
        return private_folder(self.checkout)

    def worktree_of(self, feature: Feature) -> Path:
        """Outside the checkout, where no tool takes its files for the checkout's own."""
        common = self.checkout.common_dir
        clone = f"{names.slug(common.parent.name)}-{short_hash(common)}"
        return (user_folders.data_folder() / "worktrees" / clone / key_of(feature)).resolve()

    def in_worktree(self, top: Path, path: Path) -> Path:
        """Where a path of the checkout lies in the worktree at `top`."""
        return top / path.relative_to(self.checkout.top)

    def usage_file(self, feature: Feature) -> Path:
        return self.private_folder / f"{key_of(feature)}.usage"

    def launch(self, feature: Feature, max_cost: float | None) -> Launch:
        folder = self.in_worktree(self.worktree_of(feature), self.repo.root)
        commands = dict.fromkeys([*(c.command for c in self.config.testing.commands), *_LOOKING])
        args = self.config.runner.args_for(self.client) if self.client else []
        return self.agent.launch(
            Task(folder, list(commands), self.usage_file(feature), args, max_cost)
        )


def private_folder(checkout: git.Checkout) -> Path:
    return checkout.common_dir / "harness" / "runs"


def short_hash(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:10]


def key_of(feature: Feature) -> str:
    """Names the feature's worktree, logs and lock."""
    return f"{names.slug(feature['name'])[:40]}-{feature['id']}"


def branch_of(backlog: Backlog, feature: Feature) -> str:
    name = feature["name"]
    if _NO_REF.search(name) or len(name.encode()) > 200 or len(backlog.named(name)) > 1:
        name = f"{names.slug(name)}-{feature['id']}"
    return BRANCH_PREFIX + name


def read_setting(
    repo: Repo, options: Options, client: str | None, agent: Headless | None
) -> Setting:
    """Without a client, `runner.command` is the agent. Raises with all that bars a run."""
    config, checkout = repo.config(), git.find_checkout(repo.root)
    base = (git.output(repo.root, "rev-parse", "--verify", "HEAD") or b"").decode().strip()
    if agent is None and config.runner.command:
        agent = OwnCommand(config.runner.command)
    problems = []
    if not Backlog(repo).merges_without_driver:
        problems.append(
            "It needs scaffold.state `files`, so that its branches merge: "
            "run `harness migrate --state files`, and commit."
        )
    if not config.testing.commands:
        problems.append(
            "It needs a test command to judge the work by: "
            'run `harness config set testing.fastCommand "COMMAND"`, and commit.'
        )
    if checkout is None or not base:
        problems.append("It works on git branches: run `git init`, and make a first commit.")
    elif not problems:
        problems += _uncommitted_rules(repo, checkout, config)
    if agent is None:
        problems.append("It needs an agent: give `--client NAME`, or set runner.command.")
    elif options.max_cost is not None and not agent.reports_cost:
        problems.append(
            f"{client or 'runner.command'} reports no cost, so --max-cost could not hold. "
            "Use --max-minutes."
        )
    if problems:
        joint = "\n- " if len(problems) > 1 else " "
        raise HarnessError(joint.join(["`harness run` cannot start.", *problems]))
    assert checkout and agent
    return Setting(repo, checkout, base, config, options, client, agent)


def _uncommitted_rules(repo: Repo, checkout: git.Checkout, config: Config) -> list[str]:
    """A branch is judged by the committed config. Only `runner` may differ from it."""

    def at_head(path: Path) -> str:
        if not path.is_relative_to(checkout.top):
            return ""
        blob = f"HEAD:{path.relative_to(checkout.top).as_posix()}"
        return files.decode(git.output(checkout.top, "cat-file", "blob", blob) or b"")

    name = repo.display(repo.config_path)
    if config.extends:
        name += " and its pinned presets"
    try:
        text = at_head(repo.config_path)
        committed = parse_config(text, lambda path: at_head(repo.root / path)).resolved()
    except ContentError:
        committed = {}
    now = config.resolved()
    if changed := [key for key in _JUDGING_KEYS if committed.get(key) != now[key]]:
        return [f"Its branches start from HEAD, which lacks your `{changed[0]}`: commit {name}."]
    if not Backlog(repo, revision="HEAD").merges_without_driver:
        return ["Its branches start from HEAD, where the backlog is a list: commit .harness/."]
    return []
