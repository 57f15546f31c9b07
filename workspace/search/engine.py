"""Search the repo's files line by line.

For plain text, git first says which files hold it, at the speed of native code. Matches always
come from reading those files here, so the result is the same with git and without.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workspace import git
from workspace.search.globs import Ignored
from workspace.search.patterns import Finder, line_around, literal_finder, regex_finder
from workspace.search.text import BinaryFileError, blocks, read_lines
from workspace.search.walk import SKIPPED_FOLDERS, plain_files, walk

REGEX_SECONDS = 5
PREVIEW_CHARACTERS = 240
MAX_QUERY_CHARACTERS = 1000

_FILES_WORTH_A_PROCESS = 100
_MAX_EXCLUDED_FOLDERS = 50
_BATCH = 200


class Query(NamedTuple):
    text: str
    regex: bool = False
    ignore_case: bool = False
    include: Callable[[str], bool] | None = None
    # Picks from the files in scope those that must not be searched.
    withheld: Callable[[list[str]], set[str]] | None = None


class Match(NamedTuple):
    path: str
    line: int
    preview: str


@dataclass
class Found:
    matches: list[Match] = field(default_factory=list)
    total_files: int = 0
    unreached_files: int = 0
    binary_files: list[str] = field(default_factory=list)
    unreadable_files: list[str] = field(default_factory=list)
    timed_out_in: str | None = None
    withheld_files: int = 0


def search(
    root: Path, ignored: Ignored, query: Query, wanted: slice, cancel: threading.Event
) -> Found:
    """The `wanted` part of all matches, which are in order of path and line."""
    paths, suspects = _files_to_read(root, ignored, query)
    if query.regex:
        find = regex_finder(query.text, query.ignore_case, time.monotonic() + REGEX_SECONDS)
    else:
        find = literal_finder(query.text, query.ignore_case)
    # From all the files, or their number would tell whether a withheld one holds the text.
    withheld = query.withheld(paths) if query.withheld else set()
    if withheld:
        suspects = [path for path in suspects if path not in withheld]
    found = Found(total_files=len(paths) - len(withheld), withheld_files=len(withheld))
    matches = _all_matches(root, suspects, find, found, cancel)
    found.matches = list(islice(matches, wanted.start, wanted.stop))
    return found


def context(root: Path, match: Match, lines: int) -> tuple[list[str], list[str]]:
    """The lines before and after a match."""
    if not lines:
        return [], []
    numbers = set(range(match.line - lines, match.line + lines + 1))
    around = sorted(read_lines(root / match.path, numbers, PREVIEW_CHARACTERS).items())
    return [t for n, t in around if n < match.line], [t for n, t in around if n > match.line]


def _all_matches(
    root: Path, paths: list[str], find: Finder, found: Found, cancel: threading.Event
) -> Iterator[Match]:
    for batch in range(0, len(paths), _BATCH):
        names = paths[batch : batch + _BATCH]
        plain = set(plain_files(root, names))
        for index, path in enumerate(names, batch + 1):
            if cancel.is_set():
                return
            found.unreached_files = len(paths) - index
            try:
                yield from _matches_in(root, path, find) if path in plain else ()
            except BinaryFileError:
                found.binary_files.append(path)
            except TimeoutError:
                found.timed_out_in = path
                return
            except OSError:
                found.unreadable_files.append(path)


def _matches_in(root: Path, path: str, find: Finder) -> Iterator[Match]:
    reported, overlap = 0, ""
    for line, piece in blocks(f"{root}/{path}"):
        # A very long line comes in pieces, and a match may lie across two of them.
        block = overlap + piece
        overlap = block[-MAX_QUERY_CHARACTERS:].rpartition("\n")[2]
        counted = position = 0
        while (hit := find(block, position)) >= 0:
            start, end = line_around(block, hit)
            line += block.count("\n", counted, start)
            counted, position = start, end + 1
            if end - start > PREVIEW_CHARACTERS:  # show the match, not the line's start
                start = max(start, min(hit - PREVIEW_CHARACTERS // 4, end - PREVIEW_CHARACTERS))
            if line != reported:
                reported = line
                yield Match(path, line, block[start : min(end, start + PREVIEW_CHARACTERS)])


def _files_to_read(root: Path, ignored: Ignored, query: Query) -> tuple[list[str], list[str]]:
    """All files in the query's scope, and those of them that can hold a match."""
    # Git folds case by the locale, and sees the bytes that are U+FFFD here as they are.
    git_can_tell = not query.regex and "\ufffd" not in query.text and "\0" not in query.text
    git_can_tell &= query.text.isascii() or not query.ignore_case
    with ThreadPoolExecutor(1) as pool:
        early = None
        if git_can_tell and query.include is None and (root / ".git").exists():
            early = pool.submit(_git_grep, root, query, None)
        tree = walk(root, ignored)
    paths = list(filter(query.include, tree.paths)) if query.include else tree.paths
    listed_by_git = tree.beyond_git_search is not None
    if early and listed_by_git:
        holders = early.result()
    elif git_can_tell and len(paths) > _FILES_WORTH_A_PROCESS:
        holders = _git_grep(root, query, None if listed_by_git else tree.pruned)
    else:
        holders = None
    if holders is None:
        return paths, paths
    return paths, sorted(holders.union(tree.beyond_git_search or ()).intersection(paths))


def _git_grep(root: Path, query: Query, pruned: list[str] | None) -> set[str] | None:
    """Files that hold the text, or None where git cannot vouch for all the others.

    `pruned` are folders to leave out in place of those that git ignores.
    """
    folders = SKIPPED_FOLDERS if pruned is None else pruned[:_MAX_EXCLUDED_FOLDERS]
    excluded = [f":(exclude,literal){name}" for name in folders if (root / name).is_dir()]
    options = ["--no-index", "--no-color", "--no-full-name", "--text", "-lzF", "-f", "-"]
    if pruned is None:
        options.append("--exclude-standard")
    if query.ignore_case:
        options.append("--ignore-case")
    result = git.run(root, "grep", *options, "--", *excluded, stdin=query.text.encode())
    if result.returncode > 1 or result.stderr:
        return None
    return set(os.fsdecode(result.stdout).split("\0")[:-1])
