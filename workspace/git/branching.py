"""Making commits, merging them and moving branches, with no working tree involved."""

import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from workspace.git.command import GitError, complaint, decode, fields, line, output, require, run
from workspace.git.logins import Login, lent

# With a timeout, git runs in a group of its own, where Ctrl+C does not cut a write short.
GIT_SECONDS = 600
MERGE_TREE_VERSION = (2, 38)

_NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0"}
_SIGNING_SECONDS = 60


class LoggedCommit(NamedTuple):
    id: str
    tree: str
    parents: tuple[str, ...]
    message: str


class Merge(NamedTuple):
    """The tree holds conflict markers where the merge is not clean."""

    tree: str
    is_clean: bool
    conflicts: dict[str, dict[int, str]]  # path to the blob of each stage: base, ours, theirs


class TreeChange(NamedTuple):
    path: str
    mode: str  # the new one
    old_blob: str | None
    new_blob: str | None


class LineCount(NamedTuple):
    path: str
    added: int
    removed: int


def version(root: Path) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", line(root, "version") or "")[:2]))


def has_identity(root: Path) -> bool:
    """Whether git knows whom to name as the committer."""
    return output(root, "var", "GIT_COMMITTER_IDENT") is not None


def refs_below(root: Path, *prefixes: str) -> dict[str, str]:
    """The full name and the commit of each ref."""
    listed = decode(require(root, "for-each-ref", "--format=%(refname) %(objectname)", *prefixes))
    return dict(row.rpartition(" ")[::2] for row in listed.split("\n") if row)


def upstream_of_head(root: Path) -> str | None:
    """The short name of the branch that HEAD pulls from."""
    return line(root, "rev-parse", "--abbrev-ref", "@{upstream}")


def commits_between(root: Path, known: Iterable[str], tips: Iterable[str]) -> list[LoggedCommit]:
    """Those that one of `tips` leads to, and none of `known`."""
    asked = "".join(f"{each}\n" for each in (*tips, *(f"^{each}" for each in known)))
    options = ("--stdin", "--encoding=UTF-8", "--no-commit-header", "--format=%H %T %P%n%B%x00")
    listed = require(root, "rev-list", *options, stdin=asked.encode()).decode(errors="replace")
    commits = []
    for record in listed.split("\0")[:-1]:
        header, _, message = record.lstrip("\n").partition("\n")
        commit, tree, *parents = header.split()
        commits.append(LoggedCommit(commit, tree, tuple(parents), message.strip()))
    return commits


def make_commit(
    root: Path, tree: str, parents: Sequence[str], message: str, *, signed: bool = False
) -> str:
    """A commit that no branch leads to yet. No hook runs."""
    options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
    options += ["-S"] if signed else []
    asked = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", *options, tree)
    seconds = _SIGNING_SECONDS if signed else GIT_SECONDS
    return decode(require(root, *asked, stdin=message.encode(), timeout=seconds)).strip()


def move_ref(root: Path, ref: str, commit: str, *, expected: str | None = None) -> None:
    """With `expected`, only if the ref is still there. An empty one means that it is absent."""
    old = () if expected is None else (expected,)
    require(root, "update-ref", "-m", "harness", ref, commit, *old, timeout=GIT_SECONDS)


def delete_ref(root: Path, ref: str) -> None:
    require(root, "update-ref", "-d", ref, timeout=GIT_SECONDS)


def merge_commits(top: Path, ours: str, theirs: str) -> Merge:
    """What `git merge` would make of the two. Paths are relative to `top`."""
    result = run(top, "merge-tree", "--write-tree", "-z", "--no-messages", ours, theirs)
    printed = fields(result.stdout)
    if result.returncode > 1 or not printed:
        raise GitError(f"`git merge-tree` failed: {complaint(result)}")
    conflicts: dict[str, dict[int, str]] = {}
    for row in filter(None, printed[1:]):
        about, _, path = row.partition("\t")
        _, blob, stage = about.split()
        conflicts.setdefault(path, {})[int(stage)] = blob
    return Merge(printed[0], result.returncode == 0, conflicts)


def tree_with(top: Path, tree: str, contents: Mapping[str, bytes]) -> str:
    """`tree`, with these files in the place of its own."""
    if not contents:
        return tree
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        require(top, "read-tree", tree, env=env)
        for path, content in contents.items():
            blob = decode(require(top, "hash-object", "-w", "--stdin", stdin=content)).strip()
            require(top, "update-index", "--add", "--cacheinfo", "100644", blob, path, env=env)
        return decode(require(top, "write-tree", env=env)).strip()


def tree_changes(top: Path, old: str, new: str) -> list[TreeChange]:
    """Between two commits or trees. A move is a removal and an addition."""
    options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    printed = fields(require(top, "diff-tree", *options, old, new))
    changes = []
    for header, path in zip(printed[::2], printed[1::2], strict=True):
        _, mode, *blobs, _ = header.split()
        old_blob, new_blob = (blob if blob.strip("0") else None for blob in blobs)
        changes.append(TreeChange(path, mode, old_blob, new_blob))
    return changes


def line_counts(top: Path, old: str, new: str) -> list[LineCount]:
    """A binary file counts no lines."""
    printed = fields(require(top, "diff-tree", "-r", "-z", "--numstat", "--no-renames", old, new))
    rows = (row.split("\t", 2) for row in printed)
    return [
        LineCount(path, int(added.replace("-", "0")), int(removed.replace("-", "0")))
        for added, removed, path in rows
    ]


def patch_between(top: Path, old: str, new: str) -> bytes:
    return require(top, "diff-tree", "-r", "--patch", "--binary", old, new)


def fetch_branches(
    root: Path, remote: str, patterns: Iterable[str], login: Login | None = None
) -> None:
    specs = [f"+refs/heads/{each}:refs/remotes/{remote}/{each}" for each in patterns]
    options = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head")
    with lent(login) as helper:
        asked = (*helper, "fetch", *options, remote, *specs)
        require(root, *asked, env=_NO_PROMPT, timeout=GIT_SECONDS)


def push_commit(
    root: Path, remote: str, commit: str, branch: str, login: Login | None = None
) -> None:
    """Never forced."""
    spec = f"{commit}:refs/heads/{branch}"
    with lent(login) as helper:
        require(root, *helper, "push", "--quiet", remote, spec, env=_NO_PROMPT, timeout=GIT_SECONDS)


def write_bundle(root: Path, file: Path, ref: str, known: str) -> None:
    """The commits of `ref` that `known` lacks, as a file from which `git fetch` reads."""
    require(root, "bundle", "create", "--quiet", str(file), ref, f"^{known}", timeout=GIT_SECONDS)
