"""The files of a working tree as git sees them: tracked, new, ignored, changed or in conflict.

Paths are relative to `root`. A function that says "Raises" does so where git fails; the others
then find nothing, as they do outside a repo.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from workspace import files
from workspace.freshness import depends_on
from workspace.git.command import as_input, decode, fields, output, require, run

SUBMODULE_MODE, EXECUTABLE_MODE, ABSENT_MODE = "160000", "100755", "000000"


class Listed(NamedTuple):
    path: str
    is_tracked: bool
    is_checkout: bool  # a submodule, or a repo that lies inside this one


class Difference(NamedTuple):
    path: str
    old_mode: str
    new_mode: str
    old_blob: str


def tracked_files(root: Path, *pathspecs: str) -> list[str]:
    return fields(output(root, "ls-files", "-z", "--", *pathspecs))


def untracked_files(root: Path) -> list[str]:
    """New files that git does not ignore. A nested repo is one entry, ending in `/`. Raises."""
    return fields(require(root, "ls-files", "-z", "--others", "--exclude-standard"))


def untracked_entries(root: Path) -> list[str]:
    """As `untracked_files`, but a folder that is new as a whole is one entry."""
    return fields(output(root, "ls-files", "-z", "--others", "--exclude-standard", "--directory"))


def ignore_in_this_clone(root: Path, paths: Iterable[str]) -> None:
    """Without a change to any `.gitignore`. Raises."""
    answer = require(root, "rev-parse", "--git-path", "info/exclude", "--show-prefix")
    file, prefix, *_ = decode(answer).split("\n")
    literal = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", prefix + path) for path in paths)
    lines = os.fsencode("".join(f"\n/{path}\n" for path in literal))
    if lines:
        files.write_atomic(root / file, (files.read_bytes(root / file) or b"") + lines)


def visible_files(root: Path, *pathspecs: str, skipping: Iterable[str] = ()) -> list[str]:
    """Tracked files, and new ones that neither git nor the patterns in `skipping` ignore."""
    options = ("--cached", "--others", "--exclude-standard", *(f"--exclude={p}" for p in skipping))
    return fields(output(root, "ls-files", "-z", *options, "--", *pathspecs))


def describe_files(root: Path, *pathspecs: str) -> list[Listed]:
    """What `visible_files` lists, with the kind of each entry. Raises."""
    options = ("-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
    listed = []
    for row in fields(require(root, "ls-files", *options, "--", *pathspecs)):
        if row[0] == "?":
            listed.append(Listed(row[2:].rstrip("/"), False, row.endswith("/")))
        else:
            listed.append(Listed(row.partition("\t")[2], True, row.startswith(SUBMODULE_MODE, 2)))
    return listed


def tracked_modes(root: Path, *paths: str) -> dict[str, str]:
    """The mode in the index of each file at or below `paths`, or of all."""
    listing = output(root, "--literal-pathspecs", "ls-files", "--stage", "-z", "--", *paths)
    rows = (row.partition("\t") for row in fields(listing))
    return {path: about.split()[0] for about, _, path in rows}


def ignored(root: Path, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that git ignores and does not track."""
    depends_on(root / ".gitignore")
    asked = as_input(paths)
    if not asked:
        return set()
    return set(fields(run(root, "check-ignore", "-z", "--stdin", stdin=asked).stdout))


def ignored_below(root: Path, *paths: str) -> list[str]:
    """What git ignores at or below `paths`, or anywhere. A folder is one entry, ending in `/`."""
    depends_on(root / ".gitignore")
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return fields(output(root, "--literal-pathspecs", "ls-files", *options, "--", *paths))


def tracked_though_ignored(root: Path) -> list[str]:
    return fields(output(root, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))


def outside_sparse_checkout(root: Path, paths: Iterable[str]) -> list[str]:
    """The tracked files at or below `paths` that git does not keep on disk."""
    listing = output(root, "--literal-pathspecs", "ls-files", "-t", "-z", "--", *paths)
    return [row[2:] for row in fields(listing) if row.startswith("S ")]


def differences(root: Path, commit: str) -> list[Difference]:
    """The tracked files that differ from a commit. A move is a removal and an addition. Raises."""
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=dirty")
    compare = ("-c", "diff.autoRefreshIndex=true", "diff", *options, "--relative", commit, "--")
    printed = fields(require(root, *compare))
    rows = zip(printed[::2], printed[1::2], strict=True)
    return [Difference(path, *header[1:].split()[:3]) for header, path in rows]


def changed_files(root: Path, commit: str) -> list[str]:
    """The tracked files that differ from a commit, and submodules with any edit. Raises."""
    options = ("-z", "--name-only", "--no-renames", "--relative")
    return fields(require(root, "diff", *options, commit, "--"))


def mentions(root: Path, words: Iterable[str]) -> list[tuple[str, str]]:
    """Each tracked text file that holds one of `words` as a whole word, with that word."""
    asked = os.fsencode("\n".join(words))
    answer = run(root, "grep", "-I", "-F", "-w", "-o", "-z", "-f", "-", stdin=asked).stdout
    return list(dict.fromkeys(row.partition("\0")[::2] for row in decode(answer).splitlines()))


def unmerged_files(root: Path, *pathspecs: str) -> list[str]:
    """The files on which a merge has stopped."""
    rows = fields(output(root, "ls-files", "--unmerged", "-z", "--", *pathspecs))
    return list(dict.fromkeys(row.partition("\t")[2] for row in rows))


def conflict_stages(
    root: Path, path: str
) -> tuple[bytes | None, bytes | None, bytes | None] | None:
    """Base, ours and theirs of a file on which a merge has stopped, else None."""
    if not unmerged_files(root, path):
        return None
    base, ours, theirs = (output(root, "show", f":{stage}:./{path}") for stage in (1, 2, 3))
    return base, ours, theirs


def stage(root: Path, paths: Iterable[str]) -> None:
    """Put these files into the index as they are on disk, which ends their conflicts. Raises."""
    require(root, "update-index", "--add", "--remove", "-z", "--stdin", stdin=as_input(paths))
