"""`harness feature import`: a feature for each labelled issue, once."""

import threading
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from hosting.model import Comment, Issue
from runner.site.connection import access_site
from runner.site.steering import MayWrite, command_in, visible
from workflow.actions.add import add_feature
from workflow.actions.close import transaction
from workflow.backlog import names
from workflow.backlog.store import Backlog, read_backlog
from workspace import text
from workspace.errors import HarnessError
from workspace.repo import Repo
from workspace.secrets.credentials import credentials_in
from workspace.secrets.masking import masked, secrets_at_hand

_NAME_CHARACTERS = 40
_DESCRIPTION_CHARACTERS = 20_000


class IssueImport(NamedTuple):
    number: int
    url: str
    action: Literal["add", "known", "untrusted"]
    name: str | None = None  # of its feature
    description: str = ""


def plan_import(repo: Repo, label: str) -> list[IssueImport]:
    site = access_site(repo, threading.Event()).site
    site.default_branch()  # It names what a token lacks.
    backlog, planned = read_backlog(repo), list[IssueImport]()
    if any(flaw.error for flaw in backlog.flaws):
        raise HarnessError(
            "A feature cannot be read, so its issue might be imported twice. See `harness doctor`."
        )
    taken = {names.folded(each["name"]) for each in (*backlog.open, *backlog.closed)}
    tickets = _names_by_ticket(backlog)
    by_number = {site.issue_number(ticket): name for ticket, name in tickets.items()}
    for issue in site.issues(label):
        known = tickets.get(issue.url) or by_number.get(issue.number)
        if known:
            planned.append(IssueImport(issue.number, issue.url, "known", known))
            continue
        comments = () if site.may_write(issue.author) else site.comments(issue.number)
        words = trusted_words(issue, comments, site.may_write)
        if not words:
            planned.append(IssueImport(issue.number, issue.url, "untrusted"))
            continue
        secrets = [*(each.value for each in credentials_in(words)), *secrets_at_hand(repo.root)]
        words = text.clip(masked(words, secrets), _DESCRIPTION_CHARACTERS)
        name = name_for(words.partition("\n")[0], issue.number, taken)
        taken.add(names.folded(name))
        planned.append(IssueImport(issue.number, issue.url, "add", name, words))
    return planned


def _names_by_ticket(backlog: Backlog) -> dict[str, str]:
    every = (*backlog.closed, *backlog.open)
    return {str(each["ticket"]): each["name"] for each in every if "ticket" in each}


def trusted_words(issue: Issue, comments: Sequence[Comment], may_write: MayWrite) -> str:
    """A label is no proof that a writer has read the issue: a template may have set it.

    So for anyone else's issue, a writer says in a `/harness` comment what is to be done.
    """
    if may_write(issue.author):
        return f"{issue.title}\n\n{visible(issue.body)}".strip()
    for comment in reversed(comments):
        words = command_in(comment.text)
        if words and not comment.is_edited and may_write(comment.author):
            return words
    return ""


def name_for(title: str, number: int, taken: Collection[str]) -> str:
    slug = names.slug(title)
    if len(slug) > _NAME_CHARACTERS:
        slug = slug[: _NAME_CHARACTERS + 1].rpartition("_")[0] or slug[:_NAME_CHARACTERS]
    # A name of digits reads as an id, and Windows has devices with short names.
    if slug.isdecimal() or len(slug) < 5 or slug == names.slug(""):
        slug = f"issue_{number}_{slug}".removesuffix(f"_{names.slug('')}")
    name, count = slug, 1
    while names.folded(name) in taken:
        name, count = f"{slug}_{number}" + f"_{count}" * (count > 1), count + 1
    return name


def apply_import(repo: Repo, planned: Sequence[IssueImport]) -> None:
    for each in planned:
        if each.action == "add" and each.name:
            with transaction(repo) as backlog:
                if each.url not in _names_by_ticket(backlog):  # Another import may be quicker.
                    add_feature(repo, each.name, each.description, ticket=each.url)
