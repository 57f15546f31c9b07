"""What GitHub's and Gitea's APIs do in the same way. Each site's module adds the rest."""

import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal
from urllib.parse import quote

from hosting.address import SiteAddress
from hosting.api import Api, Query, Shape
from hosting.model import Author, Comment, Issue, Proposal, PullRequest, SiteError
from hosting.shapes import CommentJson, IssueJson, PermissionJson, PullJson, RepoJson, number_in
from workspace import text

REFUSED = (401, 403)
WRITING_ROLES = {"write", "maintain", "admin", "owner"}

_EXISTS = (409, 422)  # Gitea's and GitHub's answer to a second pull request for the same branches
_FEW_PULL_REQUESTS = 5  # For more, the comments of the whole repo take fewer requests.


class RestSite(ABC):
    page_size: Query
    rights: str  # what a token needs, in the site's own words

    def __init__(self, address: SiteAddress, api: Api, prefix: str) -> None:
        self.address, self._api = address, api
        self._path = f"{prefix}/repos/{quote(address.owner)}/{quote(address.name)}"
        self._writers: dict[str, bool] = {}

    @abstractmethod
    def pull_requests(
        self, branches: Collection[str], since: datetime | None
    ) -> list[PullRequest]: ...

    @abstractmethod
    def _branch_of(self, found: PullJson) -> str: ...

    @abstractmethod
    def _as_request(self, proposal: Proposal) -> dict[str, object]: ...

    def _all(self, path: str, shape: type[list[Shape]], **query: str) -> Iterator[Shape]:
        return self._api.listed(self._path + path, shape, {**query, **self.page_size}, list)

    @cached_property
    def _repo(self) -> RepoJson:
        try:
            return self._api.get(self._path, RepoJson)
        except SiteError as error:
            if error.status not in (*REFUSED, 404):
                raise
            raise self._lacks(f"read {self.address}", error) from error

    def default_branch(self) -> str:
        return self._repo.default_branch

    def _lacks(self, right: str, cause: SiteError | None = None) -> SiteError:
        said = f"The token may not {right}. Give one that has {self.rights}. {cause or ''}"
        return SiteError(said.strip(), cause.status if cause else 403)

    def _require_pull_requests(self) -> None:
        if self._repo.archived:
            raise SiteError(f"{self.address} is archived. Unarchive it to open pull requests.", 403)
        if not self._repo.has_pull_requests:
            raise SiteError(
                f"{self.address} has no pull requests. Turn them on in its settings.", 403
            )
        rights = self._repo.permissions  # An app's token is shown as having none at all.
        if rights.pull and not rights.push:
            raise self._lacks(f"write to {self.address}")
        branch = self._repo.default_branch
        into_itself = {"head": branch, "base": branch, "title": "May this token open one?"}
        self._try_in_vain("open pull requests", "/pulls", into_itself)

    def _try_in_vain(self, right: str, path: str, body: object) -> None:
        """No site lists a token's rights, but each checks them before it rejects a request."""
        try:
            self._api.send("POST", self._path + path, dict, body)
        except SiteError as error:
            if error.status in REFUSED:
                raise self._lacks(right, error) from error

    def may_write(self, author: Author) -> bool:
        if author.is_bot or not author.login:
            return False
        if author.login not in self._writers:
            self._writers[author.login] = self._is_writer(author.login)
        return self._writers[author.login]

    def _is_writer(self, login: str) -> bool:
        path = f"{self._path}/collaborators/{quote(login, safe='')}/permission"
        with unless_absent():
            found = self._api.get(path, PermissionJson)
            return bool({found.permission, found.role_name} & WRITING_ROLES)
        return False

    def _pull(self, found: PullJson) -> PullRequest:
        ended: Literal["merged", "closed"] = "merged" if found.merged_at else "closed"
        base = found.base
        return PullRequest(
            number=found.number,
            url=found.html_url,
            state="open" if found.state == "open" else ended,
            author=found.author,
            branch=self._branch_of(found),
            head=found.head.sha,
            target=(base.label or "") if base.ref.startswith("refs/") else base.ref,
            title=found.title,
            body=text.with_lf(found.body or ""),
            is_draft=found.draft,
            created_at=found.created_at,
            merge_commit=found.merge_commit_sha if found.merged_at else None,
            handle=found.node_id,
        )

    def _of_branches(
        self, listed: Iterator[PullJson], branches: Collection[str]
    ) -> list[PullRequest]:
        ours = (self._pull(each) for each in listed if not each.is_from_a_fork)
        # One that is opened while the pages are read moves another onto the next page too.
        return [*{each.number: each for each in ours if each.branch in branches}.values()]

    def _open_ones(self, branches: Collection[str]) -> list[PullRequest]:
        return self._of_branches(self._all("/pulls", list[PullJson], state="open"), branches)

    def pull_request(self, number: int) -> PullRequest:
        return self._pull(self._api.get(f"{self._path}/pulls/{number}", PullJson))

    def open(self, proposal: Proposal) -> PullRequest:
        try:
            request = self._as_request(proposal)
            return self._pull(self._api.send("POST", f"{self._path}/pulls", PullJson, request))
        except SiteError:
            # Another machine was quicker, or it was made and only the answer got lost.
            with contextlib.suppress(SiteError):
                for made in self._open_ones([proposal.branch]):
                    return made
            raise

    def _patch(self, pull: PullRequest, **fields: str) -> None:
        self._api.send("PATCH", f"{self._path}/pulls/{pull.number}", PullJson, fields)

    def _edit_target_and_body(self, pull: PullRequest, target: str, body: str) -> None:
        if target != pull.target:
            self._retarget(pull, target)
        if body != pull.body:
            self._patch(pull, body=body)

    def _retarget(self, pull: PullRequest, target: str) -> None:
        try:
            self._patch(pull, base=target)
        except SiteError as error:
            # A site does this itself when a merged parent's branch goes, and may have been quicker.
            if error.status not in _EXISTS or self.pull_request(pull.number).target != target:
                raise

    def comments(self, number: int) -> list[Comment]:
        return [each.comment for each in self._all(f"/issues/{number}/comments", list[CommentJson])]

    def _comments_on(self, pulls: Sequence[PullRequest]) -> dict[int, list[Comment]]:
        since = since_for(pulls)
        if since is None:
            return {pull.number: self.comments(pull.number) for pull in pulls}
        found: dict[int, list[Comment]] = {pull.number: [] for pull in pulls}
        listed = self._all("/issues/comments", list[CommentJson], since=since)
        for each in sorted(listed, key=lambda each: each.id):
            found.get(number_in(each.issue_url or each.pull_request_url), []).append(each.comment)
        return found

    def add_comment(self, number: int, text: str) -> Comment:
        path = f"{self._path}/issues/{number}/comments"
        return self._api.send("POST", path, CommentJson, {"body": text}).comment

    def delete_comment(self, comment: Comment) -> None:
        with unless_absent():
            self._api.delete(f"{self._path}/issues/comments/{comment.id}")

    def issues(self, label: str) -> list[Issue]:
        """The label is checked here too: Gitea answers one that it does not know with all."""
        narrowed = {} if "," in label else {"labels": label}
        listed = self._all("/issues", list[IssueJson], state="open", **narrowed)
        return sorted(
            Issue(each.number, each.html_url, each.author, each.title, each.body or "")
            for each in {each.number: each for each in listed}.values()
            if each.pull_request is None and each.has_label(label)
        )

    def issue_number(self, ticket: str) -> int | None:
        """The site's own URL for the repo is not the remote's after a rename, or behind a proxy."""
        named_as_ours = ticket.replace(f"{self._repo.html_url}/issues/", "#", 1)
        return self.address.issue_number(ticket) or self.address.issue_number(named_as_ours)


def since_for(pulls: Sequence[PullRequest]) -> str | None:
    """From when to list the whole repo's comments. None where it is cheaper to ask for each."""
    if len(pulls) <= _FEW_PULL_REQUESTS:
        return None
    return f"{min(pull.created_at for pull in pulls).astimezone(UTC):%Y-%m-%dT%H:%M:00Z}"


@contextlib.contextmanager
def unless_absent() -> Iterator[None]:
    try:
        yield
    except SiteError as error:
        if error.status != 404:
            raise


def first_set(variables: Sequence[str]) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), "")
