"""`harness review`: what the runner has left for a person, and the way to answer it."""

from enum import StrEnum
from typing import Annotated

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.render import review as render
from runner.clone import NEEDS_GIT, Clone, find_clone
from runner.items import Items
from runner.observe import Observer
from runner.page import as_markdown, page_of
from runner.remote import find_remote
from runner.reports import Morning
from workspace.errors import HarnessError
from workspace.repo import find_repo


class PageFormat(StrEnum):
    text = "text"
    markdown = "markdown"


def review(
    feature: Annotated[
        str | None, typer.Argument(help="An id or a name. Default: an overview of all.")
    ] = None,
    request_changes: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Send the feature back, or answer its question."),
    ] = None,
    push: Annotated[
        bool, typer.Option("--push", help="Push the request, for a runner on another machine.")
    ] = False,
    page_format: Annotated[
        PageFormat, typer.Option("--format", help="markdown is a pull request's body.")
    ] = PageFormat.text,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
) -> None:
    """Show what is ready to merge and what needs you. It starts no agent and runs no test."""
    is_markdown = page_format is PageFormat.markdown
    if feature is None and (request_changes is not None or is_markdown):
        option = "--format" if request_changes is None else "--request-changes"
        raise typer.BadParameter("needs a FEATURE, as in `harness review NAME`", param_hint=option)
    if push and request_changes is None:
        raise typer.BadParameter("needs --request-changes", param_hint="--push")
    if is_markdown and as_json:
        raise typer.BadParameter("cannot go with --json", param_hint="--format")
    clone = find_clone(find_repo(repo_path, config, user_config=False))
    if clone is None:
        raise HarnessError(f"`harness review` has nothing to show. {NEEDS_GIT}")
    if feature is not None and request_changes is not None:
        said = _request_changes(clone, feature, request_changes, push=push)
        if not as_json:
            output.say(("Recorded. ", "green"), said)
            return
    morning = Morning(clone)
    items = None if feature is None else morning.items.named([feature])
    report = morning.report(items)
    page = page_of(clone, morning.now.of(items[0])) if items else None
    if as_json:
        output.print_json(render.as_json(clone, report, page))
    elif page is None:
        render.show_overview(clone, report, morning.now)
    elif is_markdown:
        output.say(as_markdown(page).rstrip())
    else:
        render.show_page(clone, report, page)


def _request_changes(clone: Clone, feature: str, words: str, *, push: bool) -> str:
    from runner.actions.answer import new_request, record_request, require_a_person

    require_a_person()
    items = Items(clone)
    [item] = items.named([feature])
    observer = Observer(clone, items, find_remote(clone, pushes=push))
    record_request(observer, item, new_request(words))
    return render.after_an_answer(observer, item)
