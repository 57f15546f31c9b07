"""The fields that harness reads of the JSON in which GitHub and Gitea agree."""

from pydantic import AwareDatetime, BaseModel

from hosting.model import Author, Comment

_GITEA_ACTIONS_ID = -2


class UserJson(BaseModel):
    id: int
    login: str
    type: str = "User"  # only GitHub


class Authored(BaseModel):
    user: UserJson | None = None
    body: str | None = None
    original_author: str = ""  # Gitea credits imported words to whoever imported them.

    @property
    def author(self) -> Author:
        if self.user is None or self.original_author:
            return Author("")
        return Author(self.user.login, self.user.type == "Bot" or self.user.id == _GITEA_ACTIONS_ID)


class RightsJson(BaseModel):
    admin: bool = False
    push: bool = False
    pull: bool = False


class RepoJson(BaseModel):
    html_url: str = ""
    default_branch: str
    archived: bool = False
    has_pull_requests: bool = True
    permissions: RightsJson = RightsJson()


class IdJson(BaseModel):
    id: int


class BranchJson(BaseModel):
    label: str | None
    ref: str
    sha: str
    repo: IdJson | None = None


class PullJson(Authored):
    number: int
    node_id: str = ""  # only GitHub
    html_url: str
    state: str
    title: str
    draft: bool = False
    head: BranchJson
    base: BranchJson
    created_at: AwareDatetime
    updated_at: AwareDatetime
    merged_at: AwareDatetime | None = None
    merge_commit_sha: str | None = None

    @property
    def is_from_a_fork(self) -> bool:
        return self.head.repo is None or self.head.repo != self.base.repo


class CommentJson(Authored):
    id: int
    issue_url: str = ""
    pull_request_url: str = ""  # On a pull request, Gitea gives this in the place of the other.
    created_at: AwareDatetime
    updated_at: AwareDatetime

    @property
    def comment(self) -> Comment:
        # Sites count whole seconds. A finer clock can stamp a new comment twice.
        is_edited = (self.updated_at - self.created_at).total_seconds() >= 1
        return Comment(self.id, self.author, self.body or "", is_edited)


class LabelJson(BaseModel):
    name: str = ""


class IssueJson(Authored):
    number: int
    html_url: str
    title: str
    labels: list[LabelJson | str] | None = None
    pull_request: dict[str, object] | None = None

    def has_label(self, wanted: str) -> bool:
        names = (each if isinstance(each, str) else each.name for each in self.labels or ())
        return wanted.casefold() in map(str.casefold, names)


class PermissionJson(BaseModel):
    role_name: str = ""
    permission: str


def number_in(url: str) -> int:
    """Of the issue or the pull request that the URL names, else 0."""
    last = url.rpartition("/")[2]
    return int(last) if last.isdecimal() else 0
