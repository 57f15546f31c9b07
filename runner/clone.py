"""The clone that the runner works in, and the base of its branches."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from workflow.backlog import names
from workflow.backlog.paths import Places
from workflow.gates.tree import is_content, state_paths
from workspace import git, user_folders
from workspace.config.model import Config
from workspace.errors import HarnessError
from workspace.git import branching
from workspace.repo import Repo

BRANCH_PREFIX = "harness/"
DRAFT_PREFIX = "refs/harness/drafts/"
NEEDS_GIT = "It works on git branches: run `git init`, and make a first commit."


@dataclass(frozen=True)
class Clone:
    """Fixed before any agent can change it. Paths that git gives are relative to `top`."""

    repo: Repo  # the person's checkout
    checkout: git.Checkout
    base: str  # the commit of HEAD
    base_branch: str | None
    config: Config

    @property
    def top(self) -> Path:
        return self.checkout.top

    @property
    def private_folder(self) -> Path:
        return private_folder(self.checkout)

    @cached_property
    def worktrees_folder(self) -> Path:
        """Outside the checkout, where no tool takes their files for the checkout's own."""
        common = self.checkout.common_dir
        name = f"{names.slug(common.parent.name)}-{short_hash(common)}"
        return (user_folders.data_folder() / "worktrees" / name).resolve()

    def in_worktree(self, top: Path, path: Path) -> Path:
        """Where a path of the checkout lies in the worktree at `top`."""
        return top / path.relative_to(self.top)

    def in_repo(self, path: str) -> str:
        """A path as the config names it, where the repo is a folder of the checkout."""
        return path.removeprefix(f"{self.repo.root.relative_to(self.top).as_posix()}/")

    def is_work(self, path: str) -> bool:
        """As against the workflow's own files and a spec."""
        return is_content(self.in_repo(path), self._state_paths)

    def is_state(self, path: str) -> bool:
        return f"{self.in_repo(path)}/".startswith(self._state_paths)

    @cached_property
    def _state_paths(self) -> tuple[str, ...]:
        return state_paths(Places(self.repo))

    @cached_property
    def signs(self) -> bool:
        return git.switch(self.top, "commit.gpgsign", False)

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        return branching.make_commit(self.top, tree, parents, message, signed=self.signs)

    def require_committer(self) -> None:
        """Raises where no commit could be made, so that no agent is paid for in vain."""
        if not branching.has_identity(self.top):
            raise HarnessError(
                "git does not know who commits here. Run `git config user.name NAME` and "
                "`git config user.email ADDRESS`."
            )
        if self.signs:
            try:
                self.commit(f"{self.base}^{{tree}}", [], "A trial of the signing key\n")
            except git.GitError as error:
                raise HarnessError(
                    f"commit.gpgsign is on, and git cannot sign with nobody watching. {error}. "
                    "Unlock the key in its agent, or run `git config commit.gpgsign false`."
                ) from error


def find_clone(repo: Repo) -> Clone | None:
    """None outside git, and before the first commit."""
    checkout = git.find_checkout(repo.root)
    base = checkout and git.commit_id(repo.root)
    if not (checkout and base):
        return None
    return Clone(repo, checkout, base, git.branch_of(checkout), repo.config())


def private_folder(checkout: git.Checkout) -> Path:
    """For locks and notes, which all checkouts of the clone share."""
    return checkout.common_dir / "harness" / "runs"


def short_hash(value: Path | str) -> str:
    return hashlib.sha256(os.fsencode(value)).hexdigest()[:10]
