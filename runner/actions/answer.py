"""A person's word on a branch: a request for changes, or an approval. No checkout is touched."""

import contextlib
import os
from collections.abc import Callable, Iterator

from runner.branches import Branch, MovedError
from runner.history import ChangeRequest, Footing, defused
from runner.items import WorkItem
from runner.leftovers import is_within_a_run
from runner.locks import holding
from runner.next_step import BranchRecord
from runner.observe import Observer
from runner.remote import RemoteError
from runner.results import Conclusion, PauseError
from runner.screening import holds_credential
from runner.worktrees import fresh_worktree
from workflow.actions.approve import ApprovalRequest, approve, waiting_request
from workflow.backlog.feature import Feature
from workspace import git, text
from workspace.errors import HarnessError
from workspace.repo import Repo

Confirm = Callable[[Repo, ApprovalRequest], None]  # raises unless the person says yes


def require_a_person() -> None:
    if "HARNESS_ROLE" in os.environ or is_within_a_run():
        raise HarnessError(
            "Only a person can approve or request changes, and `harness run` started this. "
            "An agent says what it needs in its last message."
        )


def new_request(words: str) -> ChangeRequest:
    """One that a person typed here."""
    words = text.required(words, "The request")
    if holds_credential(words):
        raise HarnessError(
            "The request holds a credential, and would be committed. Put that into a git-ignored "
            "file, list the file in .worktreeinclude, and name the file in the request."
        )
    return ChangeRequest(os.urandom(6).hex(), "terminal", words)


def record_request(observer: Observer, item: WorkItem, request: ChangeRequest) -> bool:
    """Commit it on the item's branch. False where the branch has one with this id already."""
    clone = observer.clone
    words = f"Request changes to {item.name}\n\n{defused(request.text)}"
    trailers = [("Request", request.id), ("Source", request.source), ("For", item.branch)]
    with _writable(observer, item) as (seen, branch):
        if any(each.id == request.id for each in seen.history.requests(item.branch)):
            return False
        if seen.tip:
            branch.note(words, "request", trailers)
            return True
        if seen.written_spec is None:
            raise HarnessError(
                f"{item.name} has no result to change. To say more of what it is to be, run "
                f"`harness feature set {item.feature['id']} --description TEXT`."
            )
        tips = filter(None, (seen.local, seen.remote))
        old = [each for each in tips if not git.is_ancestor(clone.top, each, clone.base)]
        trailers += Footing(clone.base, clone.base_branch, {}, clone.base).as_trailers()
        content, parents = f"{clone.base}^{{tree}}", [clone.base, *old]
        branch.publish(branch.commit(content, parents, words, "request", trailers))
    return True


def record_asked(observer: Observer, item: WorkItem) -> None:
    """Commit the hosting site's requests. The push settles which machine was the first."""
    try:
        for request in observer.asked.get(item.branch, ()):
            words = text.clean(request.text, "The request")
            record_request(observer, item, request._replace(text=words))
        observer.asked.pop(item.branch, None)
    except RemoteError:
        raise
    except HarnessError as error:
        said = f"A request on its pull request waits for the next run. {error}"
        observer.set_aside[item.branch] = Conclusion("waiting", said)


def approve_on_branch(observer: Observer, item: WorkItem, confirm: Confirm) -> Feature | None:
    """Of the spec or a new budget, as they lie on the branch. None where neither waits."""
    with _writable(observer, item) as (seen, branch):
        assert seen.tip
        with fresh_worktree(observer.clone, item.key, seen.tip) as tree:
            request = waiting_request(tree.repo, item.feature["id"])
            if request is None:
                return None
            confirm(tree.repo, request)
            feature = approve(tree.repo, item.feature["id"], request.digest, "terminal")
            what = "the spec of" if request.spec else "a new budget for"
            words = f"Approve {what} {item.name}"
            branch.publish(branch.commit(tree.staged_tree(), [seen.tip], words, "approve"))
    return feature


@contextlib.contextmanager
def _writable(observer: Observer, item: WorkItem) -> Iterator[tuple[BranchRecord, Branch]]:
    clone = observer.clone
    clone.require_committer()
    with holding(clone.checkout, item.key) as held:
        if not held:
            raise HarnessError(f"`harness run` is working on {item.name}. Wait for its result.")
        try:
            seen = observer.observe(own=item).of(item)
            _require_writable(seen)
            if seen.parted:
                Branch(clone, observer.remote, seen).join()
                seen = observer.observe(own=item).of(item)
            yield seen, Branch(clone, observer.remote, seen)
        except MovedError as error:
            raise HarnessError(f"{item.branch} has just moved on the remote. Try again.") from error
        except PauseError as error:
            raise HarnessError(str(error)) from error


def _require_writable(seen: BranchRecord) -> None:
    name = seen.item.name
    if seen.interrupted:
        raise HarnessError(f"A run was killed while on {name}. Run `harness run {name}` first.")
    if seen.obstacle and not seen.history.is_runners:
        is_closed = seen.obstacle.result == "done"
        advice = f" `harness feature reopen {seen.item.feature['id']}` takes it up again."
        raise HarnessError(
            f"{name} has no branch to answer. {seen.obstacle.reason}{advice * is_closed}"
        )
    if seen.checked_out_in:
        raise HarnessError(
            f"{seen.item.branch} is checked out in {seen.checked_out_in}. Switch away from it."
        )
