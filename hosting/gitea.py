"""Gitea, and Forgejo, which has the same API."""

import contextlib
import os
import re
import threading
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import Literal

from pydantic import BaseModel

from hosting.address import RemoteUrl, SiteAddress
from hosting.api import Api
from hosting.model import (
    Discussion,
    FailedCheck,
    LineComment,
    Proposal,
    PullRequest,
    Review,
    SiteError,
    SiteKind,
)
from hosting.rest import REFUSED, WRITING_ROLES, RestSite, first_set, unless_absent
from hosting.shapes import Authored, PullJson, UserJson
from workspace.errors import HarnessError

_TOKENS = ("GITEA_TOKEN",)
_DRAFT_PREFIX = "WIP: "  # A draft is a pull request whose title begins so.
_ANY_DRAFT_PREFIX = re.compile(r"(?i)^(?:(?:WIP:|\[WIP\])\s*)+")
_VERDICTS: dict[str, Literal["approved", "changes_requested", "commented"]] = {
    "APPROVED": "approved",
    "REQUEST_CHANGES": "changes_requested",
    "COMMENT": "commented",
}


class ReviewJson(Authored):
    id: int
    state: str
    dismissed: bool = False
    comments_count: int = 0


class LineCommentJson(Authored):
    id: int
    path: str
    position: int = 0
    original_position: int = 0


class StatusJson(BaseModel):
    context: str
    status: str
    description: str = ""
    target_url: str = ""


class StatusesJson(BaseModel):
    statuses: list[StatusJson] | None = None


class TeamJson(BaseModel):
    id: int
    name: str
    permission: str
    units_map: dict[str, str] | None = None


class ActionJson(BaseModel):
    id: int
    html_url: str


class RunsJson(BaseModel):
    workflow_runs: list[ActionJson]


class JobsJson(BaseModel):
    jobs: list[ActionJson]


class Gitea(RestSite):
    page_size = {"limit": 50}  # noqa: RUF012
    rights = "the scopes write:repository and write:issue, of an account that may write to the repo"

    def __init__(self, address: SiteAddress, token: str, cancel: threading.Event) -> None:
        api = Api(f"{address.url}/api", token, cancel, {"Accept": "application/json"})
        super().__init__(address, api, "/v1")

    def require_rights(self, *, with_checks: bool) -> None:
        self._require_pull_requests()
        self._try_in_vain("write comments", "/issues/0/comments", {"body": ""})
        self._require_a_view_of_writers()
        self._hidden_writers  # noqa: B018 - It raises if the token may not see them.

    def _require_a_view_of_writers(self) -> None:
        if self._teams and not self._repo.permissions.admin:
            raise SiteError(
                f"The token may not ask who can write to {self.address}. In an organization's "
                "repo only an administrator may: make the token's account one, for this repo.",
                403,
            )

    @cached_property
    def _teams(self) -> list[TeamJson]:
        try:
            return self._api.get(f"{self._path}/teams", list[TeamJson])
        except SiteError as error:
            if error.status != 405:  # The repo is a person's.
                raise
        return []

    @cached_property
    def _assignees(self) -> set[str]:
        return {each.login for each in self._api.get(f"{self._path}/assignees", list[UserJson])}

    def _is_writer(self, login: str) -> bool:
        """Only an administrator may ask for a permission. Without teams, assignees are writers."""
        if self._repo.permissions.admin:
            return super()._is_writer(login) or login in self._hidden_writers
        self._require_a_view_of_writers()
        return login in self._assignees

    @cached_property
    def _hidden_writers(self) -> set[str]:
        """Gitea 1.25 shows less than `write` for a team that writes only some parts of a repo."""
        return {
            login
            for team in self._teams
            if (team.units_map or {}).get("repo.code") == "write"
            and team.permission not in WRITING_ROLES
            for login in self._members(team)
        }

    def _members(self, team: TeamJson) -> list[str]:
        path = f"/v1/teams/{team.id}/members"
        try:
            return [e.login for e in self._api.listed(path, list[UserJson], self.page_size, list)]
        except SiteError as error:
            if error.status not in (*REFUSED, 404):
                raise
            raise SiteError(
                f"The token may not see who is in the team {team.name}, which can write to "
                f"{self.address}. Give it the scope read:organization, and add its account to "
                "each team that writes code, or to the organization's owners.",
                403,
            ) from error

    def _branch_of(self, found: PullJson) -> str:
        return found.head.label or ""  # Once the branch is deleted, `ref` no longer names it.

    def _as_request(self, proposal: Proposal) -> dict[str, object]:
        branch, target, title, body, is_draft = proposal
        return {"head": branch, "base": target, "title": _titled(title, is_draft), "body": body}

    def pull_requests(self, branches: Collection[str], since: datetime | None) -> list[PullRequest]:
        found = self._open_ones(branches)
        others = {*branches} - {each.branch for each in found}
        if others:  # The list cannot be narrowed to a branch.
            closed = self._all("/pulls", list[PullJson], state="closed", sort="recentupdate")
            recent = takewhile(lambda each: since is None or each.updated_at >= since, closed)
            found += self._of_branches(recent, others)
        return found

    def edit(self, pull: PullRequest, *, body: str, target: str, is_draft: bool) -> None:
        if is_draft != pull.is_draft:
            self._patch(pull, title=_titled(pull.title, is_draft))
        self._edit_target_and_body(pull, target, body)

    def discussions(self, pulls: Sequence[PullRequest]) -> dict[int, Discussion]:
        comments, found = self._comments_on(pulls), {}
        for number in (pull.number for pull in pulls):
            listed = self._all(f"/pulls/{number}/reviews", list[ReviewJson])
            sent = [each for each in listed if each.state in _VERDICTS]
            lines = [line for each in sent for line in self._line_comments(number, each)]
            reviews = [_review(each, sent) for each in sent]
            found[number] = Discussion(comments[number], sorted(reviews), sorted(lines))
        return found

    def _line_comments(self, number: int, review: ReviewJson) -> list[LineComment]:
        if not review.comments_count:
            return []
        path = f"{self._path}/pulls/{number}/reviews/{review.id}/comments"
        return [
            LineComment(
                each.id,
                each.author,
                each.body or "",
                each.path,
                each.position or each.original_position or None,
                review.id,
            )
            for each in self._api.get(path, list[LineCommentJson])
        ]

    def failed_checks(self, commits: Collection[str]) -> list[FailedCheck]:
        found = []
        for commit in commits:
            path = f"{self._path}/commits/{commit}/status"
            listed = self._api.listed(
                path, StatusesJson, self.page_size, lambda p: p.statuses or ()
            )
            with unless_absent():
                found += [
                    FailedCheck(each.context, each.description, commit, each.target_url)
                    for each in listed
                    if each.status in ("failure", "error")
                    and each.description != "Has been cancelled"  # Actions has no status for it.
                ]
        return found

    def log_of(self, check: FailedCheck) -> str:
        """Of a job of Gitea Actions. The status's link only picks the job, and is not fetched."""
        if "/actions/runs/" not in check.job:
            return ""
        actions = f"{self._path}/actions"
        with contextlib.suppress(SiteError):
            runs = self._api.get(f"{actions}/runs", RunsJson, {"head_sha": check.commit})
            for run in runs.workflow_runs:
                for job in self._api.get(f"{actions}/runs/{run.id}/jobs", JobsJson).jobs:
                    if job.html_url.endswith(check.job):
                        return self._api.tail(f"{actions}/jobs/{job.id}/logs")
        return ""


def _titled(title: str, is_draft: bool) -> str:
    return _DRAFT_PREFIX * is_draft + (_ANY_DRAFT_PREFIX.sub("", title) or "Untitled")


def _review(found: ReviewJson, every: list[ReviewJson]) -> Review:
    """Gitea also marks a review as dismissed when its author sends the next."""
    is_followed = any(
        each.id > found.id and each.user == found.user and each.state == found.state
        for each in every
    )
    if found.dismissed and not is_followed:
        return Review(found.id, found.author, found.body or "", "withdrawn")
    return Review(found.id, found.author, found.body or "", _VERDICTS[found.state])


def _is_at(host: str) -> bool:
    return host in ("gitea.com", "codeberg.org")


def _token_for(address: SiteAddress, remote: RemoteUrl) -> str:
    """The token is for the host that the environment names, or else for the remote's."""
    if os.environ.get("GITEA_SERVER_URL"):
        belongs = address.is_named_by("GITEA_SERVER_URL")
    elif remote.web_origin:
        belongs = address.origin == remote.web_origin
    else:
        is_remotes = address.host == remote.host and address.url.startswith("https://")
        belongs = is_remotes or remote.is_beside(address)
    token = first_set(_TOKENS)
    if not token:
        raise HarnessError(
            f"{address.url} needs a token: set GITEA_TOKEN to one that has {Gitea.rights}."
        )
    if not belongs:
        raise HarnessError(
            f"GITEA_TOKEN is not known to belong to {address.origin}, and a repo's config "
            f"cannot choose where it goes. If it does, set GITEA_SERVER_URL={address.origin}."
        )
    return token


KIND = SiteKind("gitea", _TOKENS, _is_at, _token_for, Gitea)
