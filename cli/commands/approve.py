"""`harness approve`: a person's yes to a spec, or to a new loop budget."""

import sys
from functools import partial
from typing import Annotated, TextIO

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.render.review import after_an_answer
from runner.actions.answer import approve_on_branch, require_a_person
from runner.clone import find_clone
from runner.items import Items, WorkItem
from runner.observe import Observer
from runner.remote import find_remote
from workflow.actions import approve as approvals
from workflow.actions.approve import ApprovalRequest
from workflow.views.spec_changes import changes_since_approval
from workspace.errors import HarnessError
from workspace.repo import Repo, find_repo


def approve(
    feature_id: Annotated[str, typer.Argument(metavar="FEATURE", help="Its id or name.")],
    push: Annotated[
        bool, typer.Option("--push", help="Push an approval that goes onto a runner's branch.")
    ] = False,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Read a feature's spec and approve it, or grant its loop a new budget. Needs a terminal."""
    repo, screen = find_repo(repo_path, config), sys.stderr if as_json else sys.stdout
    on_branch, feature = _runners_branch(repo, feature_id, push=push), None
    said = f"An agent can now work on feature {feature_id}."
    if on_branch:
        feature = approve_on_branch(*on_branch, partial(_confirm, screen))
        said = after_an_answer(*on_branch)
    else:
        request = approvals.waiting_request(repo, feature_id)
        if request:
            _confirm(screen, repo, request)
            feature = approvals.approve(repo, request.feature["id"], request.digest, "terminal")
    if feature is None:
        output.say(f"Nothing of feature {feature_id} waits for approval.", stream=screen)
    if as_json:
        output.print_json({"approved": feature})
    elif feature:
        output.say(("Approved. ", "green"), said)


def _runners_branch(repo: Repo, reference: str, *, push: bool) -> tuple[Observer, WorkItem] | None:
    """Where the feature lies on an unmerged branch of the runner that is not checked out here."""
    clone = find_clone(repo)
    if clone is None:
        return None
    items = Items(clone)
    item = items.find(reference)
    if item.inbox_file or item.branch == clone.base_branch:
        return None
    observer = Observer(clone, items, find_remote(clone, pushes=push))
    return (observer, item) if observer.observe().of(item).history.is_runners else None


def _confirm(screen: TextIO, repo: Repo, request: ApprovalRequest) -> None:
    changes = request.spec and changes_since_approval(repo, request.feature, request.spec)
    shown = [request.details()]
    if changes:
        shown = [changes, request.open_questions, request._replace(spec=None).details()]
    output.say("\n\n".join(filter(None, shown)), "\n", stream=screen)
    # The Windows NUL device passes for a terminal, but gives no answer.
    if not sys.stdin.isatty():
        raise HarnessError(
            f"Only a person can approve, and this is not a terminal. An agent must stop here and "
            f"ask a person to run `harness approve {request.feature['id']}`."
        )
    require_a_person()
    print(f"{output.plain(request.question)} [y/N] ", end="", file=screen, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise HarnessError("Not approved. Nothing has changed.")
