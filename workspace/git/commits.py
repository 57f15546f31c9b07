"""Commits, and the names that lead to them."""

from collections.abc import Iterable
from pathlib import Path

from workspace import files
from workspace.freshness import depends_on
from workspace.git.checkouts import find_checkout
from workspace.git.command import decode, line, output

_DEFAULT_NAMES = ("HEAD", "main", "master")


def commit_id(root: Path, revision: str = "HEAD") -> str | None:
    """None where `revision` names no commit, as HEAD does in a new repo."""
    return line(root, "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def tree_id(root: Path, revision: str) -> str | None:
    return line(root, "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{tree}}")


def merge_base(root: Path, one: str, other: str) -> str | None:
    """None where the two have no commit in common."""
    return line(root, "merge-base", "--end-of-options", one, other)


def is_ancestor(root: Path, earlier: str, later: str) -> bool:
    """A commit counts as its own ancestor."""
    asked = ("merge-base", "--is-ancestor", "--end-of-options", earlier, later)
    return output(root, *asked) is not None


def first_commits(root: Path) -> list[str]:
    """The commits without a parent, which two clones of one repo share."""
    return decode(output(root, "rev-list", "--max-parents=0", "HEAD")).split()


def commits_changing(
    root: Path, paths: Iterable[str], limit: int, start: str = "HEAD", only_removals: bool = False
) -> list[str]:
    """The newest commits from `start` back that changed one of `paths`, on any side of a merge."""
    options = ["--format=%H", "--full-history", "--no-renames", "--no-show-signature", f"-{limit}"]
    options += ["--diff-filter=D"] if only_removals else []
    return decode(output(root, "log", *options, "--end-of-options", start, "--", *paths)).split()


def commit_adding(root: Path, path: str) -> str | None:
    """The newest commit that added the file. In a shallow clone that may be the first one there."""
    options = ("--format=%H", "--no-renames", "--no-follow", "--no-show-signature", "-1")
    return line(root, "log", *options, "--diff-filter=A", "--", path)


def remotes(root: Path) -> list[str]:
    return decode(output(root, "remote")).split()


def default_branch(root: Path, or_local: bool = False) -> str | None:
    """The full name of the remote's default branch. `or_local` also takes a local main."""
    checkout = find_checkout(root)
    if checkout is None:
        return None
    common = checkout.common_dir
    for changed_by_a_fetch in ("packed-refs", "reftable", "refs/remotes"):
        depends_on(common / changed_by_a_fetch)
    for remote in files.list_names(common / "refs/remotes"):
        depends_on(common / "refs/remotes" / remote)
    patterns = [f"refs/remotes/*/{name}" for name in _DEFAULT_NAMES]
    patterns += [f"refs/heads/{name}" for name in _DEFAULT_NAMES[1:] if or_local]
    listed = output(root, "for-each-ref", "--format=%(refname) %(symref)", *patterns)
    refs = [row.split() for row in decode(listed).splitlines()]

    def rank(ref: list[str]) -> tuple[bool, bool, int]:
        _, kind, *_, name = ref[0].split("/")
        return kind == "heads", "/origin/" not in ref[0], _DEFAULT_NAMES.index(name)

    return min(refs, key=rank)[-1] if refs else None
