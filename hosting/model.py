"""What harness knows of a hosting site, in words that are the same for every site."""

import threading
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from hosting.address import RemoteUrl, SiteAddress
from workspace.errors import HarnessError


class SiteError(HarnessError):
    """The site cannot be reached, or refuses. `status` is None where it gave no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Author(NamedTuple):
    login: str  # empty for a deleted account, and for words that came from another site
    is_bot: bool = False


class PullRequest(NamedTuple):
    """One from a branch of the repo itself. A fork's is never among them."""

    number: int
    url: str
    state: Literal["open", "closed", "merged"]
    author: Author
    branch: str
    head: str  # the commit
    target: str  # the branch that it merges into
    title: str
    body: str
    is_draft: bool
    created_at: datetime
    merge_commit: str | None = None
    handle: str = ""  # what the site calls it where the number will not do


class Proposal(NamedTuple):
    """A pull request that is to be opened."""

    branch: str
    target: str
    title: str
    body: str
    is_draft: bool


class Comment(NamedTuple):
    id: int
    author: Author
    text: str
    is_edited: bool = False


class LineComment(NamedTuple):
    id: int
    author: Author
    text: str
    path: str
    line: int | None = None
    review_id: int | None = None


class Review(NamedTuple):
    """One that was submitted. A dismissed one has the verdict `withdrawn`."""

    id: int
    author: Author
    text: str
    verdict: Literal["approved", "changes_requested", "commented", "withdrawn"]


class Discussion(NamedTuple):
    """All that was said on a pull request, each kind with the oldest first."""

    comments: Sequence[Comment] = ()
    reviews: Sequence[Review] = ()
    line_comments: Sequence[LineComment] = ()


class FailedCheck(NamedTuple):
    name: str
    summary: str
    commit: str
    job: str = ""  # by which the site finds its log


class Issue(NamedTuple):
    number: int
    url: str
    author: Author
    title: str
    body: str


class Site(Protocol):
    """One repo on one site. Each method raises `SiteError`. None merges, approves or reopens."""

    address: SiteAddress

    def default_branch(self) -> str:
        """It is also the proof that the token may read the repo."""

    def require_rights(self, *, with_checks: bool) -> None:
        """Raise unless the token may do all that a run needs. It changes nothing."""

    def may_write(self, author: Author) -> bool:
        """Whether this is a person who may push to the repo."""

    def pull_requests(self, branches: Collection[str], since: datetime | None) -> list[PullRequest]:
        """The open ones of these branches, and for a branch with none, the others.

        The caller has no use for one that was last touched before `since`.
        """

    def pull_request(self, number: int) -> PullRequest:
        """As it is now."""

    def open(self, proposal: Proposal) -> PullRequest:
        """Where the branch has an open one by now, that is returned."""

    def edit(self, pull: PullRequest, *, body: str, target: str, is_draft: bool) -> None:
        """Only what differs from `pull` is sent, and the body last."""

    def discussions(self, pulls: Sequence[PullRequest]) -> dict[int, Discussion]:
        """By the number of each."""

    def comments(self, number: int) -> list[Comment]:
        """Of an issue or a pull request, the oldest first."""

    def add_comment(self, number: int, text: str) -> Comment:
        """It is sent once. After an error, it may be there or not."""

    def delete_comment(self, comment: Comment) -> None:
        """For one of harness's own."""

    def failed_checks(self, commits: Collection[str]) -> list[FailedCheck]:
        """A check counts by its latest run. One that was cancelled has not failed."""

    def log_of(self, check: FailedCheck) -> str:
        """Its end, or nothing where the site gives none."""

    def issues(self, label: str) -> list[Issue]:
        """The open ones with this label, the oldest first."""

    def issue_number(self, ticket: str) -> int | None:
        """None unless the ticket is an issue of this repo."""


class SiteKind(NamedTuple):
    """A site's module offers one as `KIND`, and `sites.py` lists it."""

    name: str  # as in hosting.kind
    token_variables: tuple[str, ...]  # all that may hold such a token, the usual one first
    is_at: Callable[[str], bool]  # whether a host is known to be such a site
    # The repo's config may have chosen the address, so more than that must speak for it.
    token_for: Callable[[SiteAddress, RemoteUrl], str]
    connect: Callable[[SiteAddress, str, threading.Event], Site]  # The event ends a wait.
