"""Add commits to a feature's branch, here and on the remote. A branch only ever gains commits."""

import contextlib
from collections.abc import Sequence

from runner.clone import DRAFT_PREFIX, Clone
from runner.history import BranchEvent, Commit, Trailers, message
from runner.logs import Logs
from runner.next_step import BranchRecord
from runner.remote import Remote, RemoteError, WorkflowsRefusedError
from runner.results import PauseError
from workspace import git, text
from workspace.git import branching


class MovedError(Exception):
    """A person added to the remote's branch in the meantime. Observe again."""


class Branch:
    """The writer for one step, made from the observation on which that step was decided."""

    def __init__(self, clone: Clone, remote: Remote | None, seen: BranchRecord) -> None:
        self._clone, self._seen, self._item = clone, seen, seen.item
        self._remote = remote if remote and remote.pushes else None
        self.ref, self._draft_ref = f"refs/heads/{seen.item.branch}", DRAFT_PREFIX + seen.item.key
        self.local = seen.local  # where the local branch is known to be

    def commit(
        self,
        tree: str,
        parents: Sequence[str],
        words: str,
        event: BranchEvent,
        trailers: Trailers = (),
        *,
        holding: bool = False,
    ) -> str:
        """A commit that is on no branch yet. `holding` claims the feature for another step."""
        signature = self._remote.signature(holding=holding) if self._remote else []
        return self._clone.commit(tree, parents, message(words, event, [*trailers, *signature]))

    def note(self, words: str, event: BranchEvent, trailers: Trailers = ()) -> str:
        """Publish a commit that changes no file."""
        tip = self._seen.tip
        assert tip
        commit = self.commit(f"{tip}^{{tree}}", [tip], words, event, trailers)
        self.publish(commit)
        return commit

    def draft(self, commit: str, parent: str) -> None:
        """Hold a commit back until its verdict is known, so that the two become one commit."""
        self.advance(parent)
        branching.move_ref(self._clone.top, self._draft_ref, commit)

    def advance(self, commit: str) -> None:
        """Move the local branch, unless someone else has moved it since it was observed."""
        if commit != self.local:
            branching.move_ref(self._clone.top, self.ref, commit, expected=self.local or "")
            self.local = commit

    def publish(self, commit: str, *, is_paid_for: bool = False) -> None:
        """Raises `PauseError` where another runner got there first, and `MovedError`."""
        try:
            theirs = self._remote.push(commit, self._item.branch) if self._remote else None
        except RemoteError:
            if is_paid_for:
                self._keep(commit)
            raise
        except WorkflowsRefusedError as refusal:
            if not is_paid_for:
                raise
            raise WorkflowsRefusedError(self._hand_over(commit, str(refusal))) from refusal
        if theirs is None:
            self._keep(commit)
            return
        logged = branching.commits_between(self._clone.top, [commit, self._clone.base], [theirs])
        is_taken = any(Commit.read(each).is_runners_work for each in logged)
        if is_paid_for:
            self._keep(self._as_unfinished(commit) if is_taken else commit)
        elif self._seen.draft:
            branching.delete_ref(self._clone.top, self._draft_ref)
        if is_taken:
            assert self._remote
            raise PauseError(f"Another runner has it: see {self._remote.name}/{self._item.branch}.")
        raise MovedError

    def _keep(self, commit: str) -> None:
        self.advance(commit)
        if self._seen.draft:
            branching.delete_ref(self._clone.top, self._draft_ref)

    def _hand_over(self, commit: str, reason: str) -> str:
        """Keep work that cannot be pushed, also as a file. Returns what to tell a person.

        The remote's branch is marked as blocked, or each fresh machine would pay for it again.
        """
        self._keep(commit)
        branch = self._item.branch
        bundle = Logs(self._clone.repo, self._item.key).bundle()
        reason += (
            f" The work is on the local branch, and in {self._clone.repo.display(bundle)}: "
            f"run `git fetch FILE {branch}:{branch}` with that file, and push the branch."
        )
        self._mark_as_blocked(commit, reason)
        branching.write_bundle(self._clone.top, bundle, self.ref, self._clone.base)
        return reason

    def _mark_as_blocked(self, commit: str, reason: str) -> None:
        remote, name, top = self._remote, self._item.name, self._clone.top
        assert remote
        theirs = git.commit_id(top, remote.prefix + self._item.branch)
        logged = branching.commits_between(top, [f"{theirs}^"], [theirs]) if theirs else []
        last = next((Commit.read(each) for each in logged if each.id == theirs), None)
        if not theirs or (last and last.get("Result") == "blocked"):
            return
        verdict = [("Result", "blocked"), ("Reason", reason)]
        mark = self.commit(f"{theirs}^{{tree}}", [theirs], f"Block {name}", "end", verdict)
        with contextlib.suppress(RemoteError):
            if remote.push(mark, self._item.branch) is None:
                words = f"Join the two copies of {self._item.branch}"
                self.advance(self.commit(f"{commit}^{{tree}}", [commit, mark], words, "join"))

    def _as_unfinished(self, commit: str) -> str:
        """The work stays here, but neither its verdict nor its requests count."""
        words = f"Keep unfinished work on {self._item.name}"
        return self.commit(f"{commit}^{{tree}}", [self.local or f"{commit}^"], words, "unfinished")

    def join(self) -> None:
        """Make one branch of the local one and the remote's. Raises `PauseError` on a conflict."""
        seen, top = self._seen, self._clone.top
        ours, theirs = seen.draft or seen.local, seen.remote
        assert ours and theirs
        parents, tree = [theirs, ours], f"{theirs}^{{tree}}"
        if not seen.superseded:
            merge = branching.merge_commits(top, ours, theirs)
            if not merge.is_clean:
                raise PauseError(
                    f"{seen.item.branch} and the remote's conflict in "
                    f"{text.listed(merge.conflicts, 3)}. Switch to it, and `git pull --no-rebase`."
                )
            logged = branching.commits_between(top, [ours, self._clone.base], [theirs])
            is_further = any(Commit.read(each).is_runners_work for each in logged)
            parents, tree = parents if is_further else parents[::-1], merge.tree
        words = f"Join the two copies of {seen.item.branch}"
        self.publish(self.commit(tree, parents, words, "join"))
