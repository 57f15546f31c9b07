"""Where a clone's worktrees are, and their branches. Git's own files answer, with no process."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from workspace import files
from workspace.freshness import depends_on
from workspace.git.command import decode, line, require


class Checkout(NamedTuple):
    top: Path
    git_dir: Path
    common_dir: Path  # shared by all worktrees

    def folder_for(self, root: Path) -> Path:
        """Where harness keeps what all worktrees of the repo at `root` share, and never commit."""
        return self.common_dir / "harness" / root.relative_to(self.top)


def read_line(path: Path) -> str:
    """One of git's one-line files; empty where it is absent."""
    return decode(files.read_bytes(path)).strip()


def find_checkout(root: Path) -> Checkout | None:
    """The git checkout that holds `root`. In a linked worktree `.git` is a file."""
    for top in (root, *root.parents):
        git_dir = top / ".git"
        if git_dir.is_file():
            git_dir = (top / read_line(git_dir).removeprefix("gitdir: ")).resolve()
        if (git_dir / "HEAD").is_file():
            shared = git_dir / "commondir"
            common_dir = (git_dir / read_line(shared)).resolve() if shared.is_file() else git_dir
            return Checkout(top, git_dir, common_dir)
    depends_on(root / ".git")
    return None


def other_checkouts(checkout: Checkout) -> Iterator[Checkout]:
    """The clone's other worktrees."""
    common = checkout.common_dir
    for name in files.list_names(common / "worktrees"):
        git_dir = common / "worktrees" / name
        if git_dir == checkout.git_dir or not git_dir.is_dir():
            continue
        link = git_dir / read_line(git_dir / "gitdir")
        if files.exists(link):
            yield Checkout(link.parent.resolve(), git_dir, common)
    if checkout.git_dir != common and "bare = true" not in read_line(common / "config"):
        yield Checkout(common.parent, common, common)


def branch_of(checkout: Checkout) -> str | None:
    """The branch that is checked out or being rebased. None on a detached HEAD."""
    git_dir = checkout.git_dir
    head = read_line(git_dir / "HEAD").removeprefix("ref: ")
    if head == "refs/heads/.invalid":  # With reftable the file is a dummy, and only git can tell.
        depends_on(git_dir / "reftable/tables.list")
        head = line(git_dir, f"--git-dir={git_dir}", "symbolic-ref", "--quiet", "HEAD") or ""
    if not head.startswith("refs/"):
        rebasing = (git_dir / folder / "head-name" for folder in ("rebase-merge", "rebase-apply"))
        head = next(filter(None, map(read_line, rebasing)), "")
    return head.removeprefix("refs/heads/") if head.startswith("refs/heads/") else None


def is_merging(root: Path) -> bool:
    """Whether git has stopped in a merge, a squash, a rebase or a cherry-pick."""
    checkout = find_checkout(root)
    marks = ("MERGE_MSG", "SQUASH_MSG", "rebase-merge", "rebase-apply")
    return checkout is not None and any((checkout.git_dir / mark).exists() for mark in marks)


def init(folder: Path) -> None:
    """Make a repo with none of the user's template hooks."""
    require(folder, "init", "--quiet", "--template=")


def require_usable(root: Path) -> None:
    """Raises `GitError` where git is missing or refuses the repo, as it does another user's."""
    require(root, "rev-parse", "--git-dir")
