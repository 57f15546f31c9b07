"""GitHub, with Enterprise Server and Enterprise Cloud."""

import contextlib
import re
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel

from hosting.address import RemoteUrl, SiteAddress
from hosting.api import Api, Query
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
from hosting.rest import REFUSED, RestSite, first_set, since_for, unless_absent
from hosting.shapes import Authored, IdJson, PullJson, number_in
from workspace import processes
from workspace.errors import HarnessError

_PUBLIC = "https://github.com"
_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_EVERY_TOKEN = (*_TOKENS, *_ENTERPRISE_TOKENS)
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_GH_SECONDS = 30
_COMMITS_IN_A_QUERY = 100
_FAILED = ("failure", "timed_out")
_VERDICTS: dict[str, Literal["approved", "changes_requested", "commented", "withdrawn"]] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "COMMENTED": "commented",
    "DISMISSED": "withdrawn",
}


class ReviewJson(Authored):
    id: int
    state: str


class LineCommentJson(Authored):
    id: int
    path: str
    line: int | None = None
    original_line: int | None = None
    pull_request_review_id: int | None = None
    pull_request_url: str


class OutputJson(BaseModel):
    title: str | None = None
    summary: str | None = None


class AppJson(BaseModel):
    slug: str = ""


class CheckRunJson(BaseModel):
    id: int
    name: str
    conclusion: str | None = None
    output: OutputJson
    app: AppJson | None = None
    check_suite: IdJson | None = None


class WorkflowRunJson(BaseModel):
    check_suite_id: int | None = None
    workflow_id: int
    event: str


class WorkflowRunsJson(BaseModel):
    workflow_runs: list[WorkflowRunJson]


class CheckRunsJson(BaseModel):
    check_runs: list[CheckRunJson]


class StatusJson(BaseModel):
    context: str
    state: str
    description: str | None = None


class StatusesJson(BaseModel):
    statuses: list[StatusJson]


class GraphErrorJson(BaseModel):
    message: str


class GraphJson(BaseModel):
    data: dict[str, Any] | None = None
    errors: list[GraphErrorJson] = []


class GitHub(RestSite):
    page_size = {"per_page": 100}  # noqa: RUF012
    rights = (
        "the scope `repo`, or write access to contents and pull requests and read access to "
        "issues, checks, commit statuses and actions"
    )

    def __init__(self, address: SiteAddress, token: str, cancel: threading.Event) -> None:
        is_cloud = _is_at(address.host)
        url = f"https://api.{address.host}" if is_cloud else f"{address.url}/api"
        super().__init__(address, Api(url, token, cancel, _HEADERS), "" if is_cloud else "/v3")

    def require_rights(self, *, with_checks: bool) -> None:
        self._require_pull_requests()
        branch = quote(self.default_branch())
        try:
            if with_checks:
                list(self._failed_runs(branch))
                self._failed_statuses(branch)
        except SiteError as error:
            if error.status not in REFUSED:
                raise
            right = "read checks, which hosting.checkAttempts 0 does without"
            raise self._lacks(right, error) from error

    def _branch_of(self, found: PullJson) -> str:
        return found.head.ref

    def _as_request(self, proposal: Proposal) -> dict[str, object]:
        branch, target, title, body, is_draft = proposal
        return {"head": branch, "base": target, "title": title, "body": body, "draft": is_draft}

    def pull_requests(self, branches: Collection[str], since: datetime | None) -> list[PullRequest]:
        found = self._open_ones(branches) if len(branches) > 1 else []
        for branch in sorted({*branches} - {each.branch for each in found}):
            head = f"{self.address.owner}:{branch}"
            listed = self._all("/pulls", list[PullJson], state="all", head=head)
            every = self._of_branches(listed, [branch])
            found += [each for each in every if each.state == "open"] or every
        return found

    def edit(self, pull: PullRequest, *, body: str, target: str, is_draft: bool) -> None:
        if is_draft != pull.is_draft:  # The REST API cannot do this.
            change = "convertPullRequestToDraft" if is_draft else "markPullRequestReadyForReview"
            call = f"{change}(input: {{pullRequestId: $id}}) {{ clientMutationId }}"
            self._graph(f"mutation($id: ID!) {{ {call} }}", id=pull.handle)
        self._edit_target_and_body(pull, target, body)

    def _graph(self, query: str, **variables: str) -> dict[str, Any]:
        request = {"query": query, "variables": variables}
        answer = self._api.send("POST", "/graphql", GraphJson, request)
        if answer.errors or answer.data is None:
            said = " ".join(each.message for each in answer.errors)
            raise SiteError(f"{self.address.url} refused a GraphQL request. {said}", 422)
        return answer.data

    def discussions(self, pulls: Sequence[PullRequest]) -> dict[int, Discussion]:
        comments, since = self._comments_on(pulls), since_for(pulls)
        shape = list[LineCommentJson]
        on_lines = list(self._all("/pulls/comments", shape, since=since)) if since else []
        found = {}
        for number in (pull.number for pull in pulls):
            listed = list(self._all(f"/pulls/{number}/reviews", list[ReviewJson]))
            unsent = {each.id for each in listed if each.state not in _VERDICTS}
            reviews = [
                Review(each.id, each.author, each.body or "", _VERDICTS[each.state])
                for each in listed
                if each.id not in unsent
            ]
            own = [each for each in on_lines if number_in(each.pull_request_url) == number]
            own = own if since else list(self._all(f"/pulls/{number}/comments", shape))
            lines = [_line_comment(e) for e in own if e.pull_request_review_id not in unsent]
            found[number] = Discussion(comments[number], sorted(reviews), sorted(lines))
        return found

    def failed_checks(self, commits: Collection[str]) -> list[FailedCheck]:
        found: list[FailedCheck] = []
        for commit in self._may_have_failed(sorted(commits)):
            found += [*self._failed_runs(commit), *self._failed_statuses(commit)]
        return found

    def _may_have_failed(self, commits: list[str]) -> Iterator[str]:
        """One query spares two requests for each commit that has passed."""
        for start in range(0, len(commits), _COMMITS_IN_A_QUERY):
            some = commits[start : start + _COMMITS_IN_A_QUERY]
            with contextlib.suppress(SiteError, LookupError, TypeError):
                rollup = "{ ... on Commit { statusCheckRollup { state } } }"
                fields = " ".join(f'c{n}: object(oid: "{c}") {rollup}' for n, c in enumerate(some))
                answer = self._graph(
                    "query($owner: String!, $name: String!) "
                    f"{{ repository(owner: $owner, name: $name) {{ {fields} }} }}",
                    owner=self.address.owner,
                    name=self.address.name,
                )["repository"]
                rollups = [answer[f"c{n}"]["statusCheckRollup"] for n in range(len(some))]
                pairs = zip(some, rollups, strict=True)
                some = [commit for commit, each in pairs if each and each["state"] != "SUCCESS"]
            yield from some

    def _failed_runs(self, commit: str) -> Iterator[FailedCheck]:
        path, runs = f"{self._path}/commits/{commit}/check-runs", []
        with unless_absent():
            runs = [*self._api.listed(path, CheckRunsJson, self.page_size, lambda p: p.check_runs)]
        names = Counter(run.name for run in runs)
        is_unclear = any(run.conclusion in _FAILED and names[run.name] > 1 for run in runs)
        workflows, latest = self._workflows(commit) if is_unclear else {}, {}
        # Each start of a workflow leaves a run of its own, and workflows may share a job's name.
        for run in sorted(runs, key=lambda run: run.id):
            workflow = workflows.get(run.check_suite.id) if run.check_suite else None
            latest[run.app.slug if run.app else "", workflow, run.name] = run
        for (app, _, name), run in latest.items():
            if run.conclusion in _FAILED:
                summary = "\n".join(filter(None, [run.output.title, run.output.summary]))
                yield FailedCheck(name, summary, commit, str(run.id) * (app == "github-actions"))

    def _workflows(self, commit: str) -> dict[int | None, tuple[int, str]]:
        """The workflow and the event of each check suite, if the token may read Actions."""
        path = f"{self._path}/actions/runs"
        query: Query = {"head_sha": commit, **self.page_size}
        runs = self._api.listed(path, WorkflowRunsJson, query, lambda page: page.workflow_runs)
        try:
            return {run.check_suite_id: (run.workflow_id, run.event) for run in runs}
        except SiteError as error:
            if error.status not in (*REFUSED, 404):
                raise
        return {}

    def _failed_statuses(self, commit: str) -> list[FailedCheck]:
        with unless_absent():
            path = f"{self._path}/commits/{commit}/status"
            return [
                FailedCheck(each.context, each.description or "", commit)
                for each in self._api.listed(
                    path, StatusesJson, self.page_size, lambda p: p.statuses
                )
                if each.state in ("failure", "error")
            ]
        return []

    def log_of(self, check: FailedCheck) -> str:
        """Up to the last error: what follows it is the job's cleaning up."""
        log = ""
        with contextlib.suppress(SiteError):  # It has expired, or the token may not read it.
            log = check.job and self._api.tail(f"{self._path}/actions/jobs/{check.job}/logs")
        errors = list(re.finditer(r"##\[error\].*", log))
        return log[: errors[-1].end()] if errors else log


def _line_comment(found: LineCommentJson) -> LineComment:
    line, review_id = found.line or found.original_line, found.pull_request_review_id
    return LineComment(found.id, found.author, found.body or "", found.path, line, review_id)


def _token_of_gh(address: SiteAddress) -> str:
    """Only one that gh has stored for this host: it would give a variable's for any."""
    if not address.url.startswith("https://"):
        return ""
    words = ["gh", "auth", "token", "--hostname", address.origin.removeprefix("https://")]
    with contextlib.suppress(processes.StartError):
        without_tokens = dict.fromkeys(_EVERY_TOKEN)
        outcome = processes.run(words, Path.home(), _GH_SECONDS, env=without_tokens)
        return "" if outcome.exit_code else outcome.stdout.strip()
    return ""


def _is_at(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def _token_for(address: SiteAddress, remote: RemoteUrl) -> str:
    """A variable's token is for github.com, unless the environment names another host."""
    is_public = address.origin == _PUBLIC
    is_named = address.is_named_by("GH_HOST") or address.is_named_by("GITHUB_SERVER_URL")
    # With no token of its own, the host in GH_HOST is the one that GH_TOKEN is for.
    is_for_gh_host = first_set(["GH_HOST"]) and not first_set(_ENTERPRISE_TOKENS)
    is_default = is_public and not (first_set(["GITHUB_SERVER_URL"]) or is_for_gh_host)
    stays_here = remote.is_beside(address)
    token = ""
    if is_named or is_default or stays_here:
        token = first_set(_TOKENS if _is_at(address.host) else (*_ENTERPRISE_TOKENS, *_TOKENS))
    token = token or _token_of_gh(address)
    if token:
        return token
    if is_default or is_named or stays_here:
        raise HarnessError(f"{address.url} needs a token: set GH_TOKEN, or run `gh auth login`.")
    place = address.origin.removeprefix("https://")
    raise HarnessError(
        f"No token is known to belong to {address.origin}, and a repo's config cannot choose "
        f"where one goes. If that is your site, set GH_HOST={place} beside GH_TOKEN, or run "
        f"`gh auth login --hostname {address.host}`."
    )


KIND = SiteKind("github", _EVERY_TOKEN, _is_at, _token_for, GitHub)
