"""What git itself has done to a worktree: where HEAD has been, stashes, and a merge under way."""

import re
from pathlib import Path
from typing import NamedTuple

from workspace.git.checkouts import Checkout, is_merging, read_line
from workspace.git.command import decode, fields, output
from workspace.git.commits import commit_id, tree_id
from workspace.git.objects import read_objects
from workspace.git.working_tree import unmerged_files

_MOST_COMMITS = 1000
_QUIET = ("--no-show-signature", f"-{_MOST_COMMITS}")
# How the reflog names what someone wrote, as against what git only fetched or moved. A rebase or a
# pull is continued after a conflict was resolved.
_WRITTEN = re.compile(r"commit\b|revert\b|(?:rebase|pull)\b[^:]*\(continue\)")


class ReachedCommit(NamedTuple):
    id: str
    parents: list[str]
    identity: str  # stays the same through a rebase


class Move(NamedTuple):
    """One entry of HEAD's reflog, of which each worktree has its own."""

    second: int
    origin: str | None  # where HEAD was before
    commit: ReachedCommit
    is_written_here: bool


def moves_since(root: Path, second: int) -> list[Move]:
    """Oldest first."""
    shape = "--format=%gd%x00%gs%x00%H%x00%P%x00%at %s"
    listed = output(root, "log", "--walk-reflogs", "--date=unix", *_QUIET, shape, "HEAD", "--")
    moves, origin = [], None
    for row in reversed(decode(listed).split("\n")[:-1]):
        selector, action, commit, parents, identity = row.split("\0")
        moment = int(selector.rpartition("{")[2].rstrip("}"))
        if moment >= second:
            made = ReachedCommit(commit, parents.split(), identity)
            moves.append(Move(moment, origin, made, bool(_WRITTEN.match(action))))
        origin = commit
    return moves


def commits_after(root: Path, commit: str | None) -> list[ReachedCommit]:
    """Those that HEAD has and `commit` lacks, oldest first."""
    span = ["HEAD", f"^{commit}"] if commit else ["HEAD"]
    shape = "--format=%H%x00%P%x00%at %s"
    listed = output(root, "log", "--topo-order", *_QUIET, shape, "--end-of-options", *span, "--")
    rows = (row.split("\0") for row in reversed(decode(listed).split("\n")[:-1]))
    return [ReachedCommit(each, parents.split(), identity) for each, parents, identity in rows]


def paths_between(root: Path, old: str | None, new: str) -> list[str]:
    """Without `old`, all that a first commit holds."""
    options = ("-r", "-z", "--name-only", "--no-renames", "--no-commit-id", "--relative", "--root")
    return fields(
        output(root, "diff-tree", *options, "--end-of-options", *filter(None, (old, new)))
    )


def resolved_in(root: Path, merge: str) -> list[str]:
    """The files of a merge commit that are not as git would have merged them. Needs git 2.36."""
    options = ("--remerge-diff", "-z", "--name-only", "--no-renames", "--relative", "--format=")
    return fields(output(root, "show", "--no-show-signature", *options, "--end-of-options", merge))


def contents_at(root: Path, revision: str | None, paths: list[str]) -> list[bytes | None]:
    """None for each file that the revision lacks."""
    if revision is None:
        return [None] * len(paths)
    return read_objects(root, [f"{revision}:./{path}" for path in paths])


def stashes(root: Path) -> list[str]:
    """Newest first."""
    listed = output(root, "log", "--walk-reflogs", *_QUIET, "--format=%H", "refs/stash", "--")
    return decode(listed).split()


def stashed_changes(root: Path, stash: str) -> list[tuple[str | None, str]]:
    """The two sides of its tracked files, and of its untracked ones."""
    untracked = commit_id(root, f"{stash}^3")
    return [(f"{stash}^1", stash), *([(None, untracked)] if untracked else [])]


def uncommitted_merge(checkout: Checkout) -> str | None:
    """The tree that a merge under way has put on disk, with its conflict markers."""
    root, squashed = checkout.top, read_line(checkout.git_dir / "SQUASH_MSG")
    newest = re.search(r"(?m)^commit ([0-9a-f]+)", squashed)
    if newest and not (checkout.git_dir / "MERGE_MSG").exists():
        is_ahead = output(root, "merge-base", "--is-ancestor", "HEAD", newest[1]) is not None
        if is_ahead:  # Git had nothing to merge, and so kept no result.
            return newest[1]
    return tree_id(root, "AUTO_MERGE") if is_merging(root) or unmerged_files(root) else None
