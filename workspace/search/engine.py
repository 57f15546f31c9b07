"""Search the repo's files line by line.

For plain text, git first says which files hold it, at the speed of native code. Matches always
come from reading those files here, so the result is the same with git and without.
"""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workspace.config.model import Config
from workspace.git.searching import files_holding
from workspace.roots import is_git_top
from workspace.search.patterns import Finder, line_around, literal_finder, regex_finder
from workspace.search.text import BinaryFileError, blocks, read_lines
from workspace.search.visible import visible_tree
from workspace.search.walk import SKIPPED_FOLDERS, plain_files

REGEX_SECONDS = 5
PREVIEW_CHARACTERS = 240
MAX_QUERY_CHARACTERS = 1000

_FILES_WORTH_A_PROCESS = 100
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
    root: Path, config: Config, query: Query, wanted: slice, cancel: threading.Event
) -> Found:
    """The `wanted` part of all matches, which are in order of path and line."""
    paths, suspects = _files_to_read(root, config, query)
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
        while True:
            hit = find(block, position)
            if hit < 0:
                break
            start, end = line_around(block, hit)
            line += block.count("\n", counted, start)
            counted, position = start, end + 1
            if end - start > PREVIEW_CHARACTERS:  # show the match, not the line's start
                start = max(start, min(hit - PREVIEW_CHARACTERS // 4, end - PREVIEW_CHARACTERS))
            if line != reported:
                reported = line
                yield Match(path, line, block[start : min(end, start + PREVIEW_CHARACTERS)])


def _files_to_read(root: Path, config: Config, query: Query) -> tuple[list[str], list[str]]:
    """All files in the query's scope, and those of them that can hold a match."""
    # Git folds case by the locale, and sees the bytes that are U+FFFD here as they are.
    git_can_tell = not query.regex and "\ufffd" not in query.text and "\0" not in query.text
    git_can_tell &= query.text.isascii() or not query.ignore_case
    ask_git = partial(
        files_holding, root, query.text, ignore_case=query.ignore_case, skipping=SKIPPED_FOLDERS
    )
    with ThreadPoolExecutor(1) as pool:
        is_whole_checkout = query.include is None and is_git_top(root)
        early = pool.submit(ask_git) if git_can_tell and is_whole_checkout else None
        tree = visible_tree(root, config)
    paths = list(filter(query.include, tree.paths)) if query.include else tree.paths
    is_worth_asking = early or (git_can_tell and len(paths) > _FILES_WORTH_A_PROCESS)
    if tree.beyond_git_search is None or not is_worth_asking:
        return paths, paths
    holders = early.result() if early else ask_git()
    if holders is None:
        return paths, paths
    return paths, sorted(holders.union(tree.beyond_git_search).intersection(paths))
