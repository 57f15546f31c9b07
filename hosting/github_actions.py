"""Inside a job of GitHub Actions: whether a maintainer has accepted this commit by label.

A label does not say to which commit it was added, but the run that it started does. A run keeps
its name, its commit and who caused it, also when it is cancelled. So the workflow names each run
after its event, and the newest run that added or removed the label decides.
"""

import os
import re
import threading
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from hosting.address import SiteAddress
from hosting.api import Query
from hosting.github import KIND, GitHub
from hosting.model import Author
from hosting.rest import first_set
from hosting.shapes import Authored, LabelJson, UserJson
from workspace.errors import HarnessError

LABEL = "harness-accept"

_QUEUED = re.compile(r"refs/heads/gh-readonly-queue/.+/pr-(\d+)-\w+")


class HeadJson(BaseModel):
    sha: str


class ProposalJson(Authored):
    number: int
    title: str
    head: HeadJson


class MergeGroupJson(BaseModel):
    head_ref: str


class EventJson(BaseModel):
    action: str = ""
    sender: UserJson | None = None
    label: LabelJson | None = None
    pull_request: ProposalJson | None = None
    merge_group: MergeGroupJson | None = None


class RunJson(BaseModel):
    id: int
    workflow_id: int
    display_title: str
    actor: UserJson | None = None  # who caused its event, whoever has run it again since


class RunsJson(BaseModel):
    workflow_runs: list[RunJson]


class LabelChange(NamedTuple):
    is_added: bool
    by: Author


class Acceptance(NamedTuple):
    is_given: bool
    reason: str


class _Job(GitHub):
    def __init__(self) -> None:
        owner, _, name = _variable("GITHUB_REPOSITORY").partition("/")
        token = first_set(KIND.token_variables)
        if not token:
            raise HarnessError("This step needs the job's token: set GH_TOKEN in its `env`.")
        address = SiteAddress(_variable("GITHUB_SERVER_URL"), owner, name)
        super().__init__(address, token, threading.Event())

    def proposal(self, number: str) -> ProposalJson:
        return self._api.get(f"{self._path}/pulls/{number}", ProposalJson)

    def last_change(self, pull: ProposalJson, subject: str) -> LabelChange | None:
        """Of the label, while the pull request had the commit that it has now."""
        ours = self._api.get(f"{self._path}/actions/runs/{_variable('GITHUB_RUN_ID')}", RunJson)
        # Without `run-name`, a run is named by the pull request's title, which its author writes.
        prefix = f"harness {subject}:"
        if not ours.display_title.startswith(prefix) or prefix in " ".join(pull.title.split()):
            raise HarnessError("The workflow lacks the `run-name` of docs/pull-requests.md.")
        path = f"{self._path}/actions/workflows/{ours.workflow_id}/runs"
        query: Query = {"head_sha": pull.head.sha, "event": "pull_request", **self.page_size}
        runs = [ours, *self._api.listed(path, RunsJson, query, lambda page: page.workflow_runs)]
        added, removed = (f"harness {pull.number}: {e} {LABEL}" for e in ("labeled", "unlabeled"))
        changes = [run for run in runs if run.display_title in (added, removed)]
        if not changes:
            return None
        last = max(changes, key=lambda run: run.id)
        return LabelChange(last.display_title == added, Authored(user=last.actor).author)


def acceptance() -> Acceptance:
    """It reads nothing of the checkout. Raises `HarnessError` where it cannot tell."""
    event, job = _event(), _Job()
    queued = _QUEUED.fullmatch(event.merge_group.head_ref) if event.merge_group else None
    # A push takes a pull request out of the queue, so its head is the commit that was queued.
    pull = job.proposal(queued[1]) if queued else event.pull_request
    if pull is None:
        return Acceptance(False, "This event belongs to no pull request.")
    change: LabelChange | None
    is_first_try = os.environ.get("GITHUB_RUN_ATTEMPT", "1") == "1"  # A rerun replays an old event.
    if event.label and event.label.name == LABEL and is_first_try:
        change = LabelChange(event.action == "labeled", Authored(user=event.sender).author)
    else:
        subject = queued[0].removeprefix("refs/heads/") if queued else str(pull.number)
        change = job.last_change(pull, subject)
    commit = pull.head.sha[:7]
    if change is None or not change.is_added:
        how = f"A maintainer accepts its findings by adding the label `{LABEL}` anew."
        return Acceptance(False, f"Nobody has accepted {commit}. {how}")
    who = change.by.login
    if who.casefold() == pull.author.login.casefold():
        return Acceptance(False, f"{who} added `{LABEL}`, but the author cannot accept.")
    if not job.may_write(change.by):
        return Acceptance(False, f"{who} added `{LABEL}`, but is no person with write permission.")
    return Acceptance(True, f"{who} has accepted {commit}.")


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise HarnessError(f"{name} is not set. Run this in a job of GitHub Actions.")
    return os.environ[name]


def _event() -> EventJson:
    try:
        return EventJson.model_validate_json(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "no JSON"
        raise HarnessError(f"The job's event is not as GitHub writes it ({where}).") from None
