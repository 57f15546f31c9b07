"""Find files by name and by content."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import AliasChoices, Field

from mcp_server import guards
from mcp_server.replies import largest_fitting
from mcp_server.tool import Arguments, Call, Offset, Result, tool
from workspace.errors import HarnessError
from workspace.globs import glob_matcher
from workspace.search import engine
from workspace.search.visible import visible_tree
from workspace.search.walk import plain_files

MAX_NAMES = 500
MAX_MATCHES = 50

_EVERYTHING = "**/*"
_NAMED_SKIPS = 5
_NO_FILE = (
    "No file matches. A glob starts at the root, so use **/*.py for any depth. "
    "Ignored files, those that the client denies, and .harness/ are left out. So are git-ignored "
    "and secret files, unless the person lists them under `notSecret` in the config."
)


class ListFiles(Arguments):
    pattern: str = Field("", max_length=1000)
    offset: Offset = 0


@tool(
    "list_files",
    "List files by glob.",
    ListFiles,
    toolset="repo",
)
def list_files(call: Call, arguments: ListFiles) -> Result:
    """Lists the files that match a glob, or all of them.

    The reply has `repoPath`, `pattern`, `total`, `truncated` and `files`.
    """
    root, pattern = call.repo.root, arguments.pattern.strip() or _EVERYTHING
    matches = _matcher(call, pattern)
    paths = visible_tree(root, call.session.config()).paths
    paths = list(filter(matches, paths)) if matches else paths
    denied = call.session.client_rules().withheld(paths, "deny")
    paths = plain_files(root, [path for path in paths if path not in denied])
    page = paths[arguments.offset : arguments.offset + MAX_NAMES]

    def reply(count: int) -> dict[str, Any]:
        end = arguments.offset + count
        result = {"repoPath": str(root), "pattern": pattern, "total": len(paths)}
        result |= {"truncated": end < len(paths), "files": page[:count]}
        if end < len(paths):
            result["note"] = f"Narrow the pattern, or go on with offset={end}."
        return result if paths else result | {"note": _NO_FILE}

    return reply(largest_fitting(len(page), reply))


class SearchRepo(Arguments):
    query: str = Field(min_length=1, max_length=engine.MAX_QUERY_CHARACTERS)
    regex: bool = False
    ignore_case: bool = Field(
        False, validation_alias=AliasChoices("ignore_case", "case_insensitive", "ignoreCase")
    )
    context_lines: int = Field(0, ge=0, le=10)
    include: str = Field("", max_length=1000)
    offset: Offset = 0


@tool(
    "search_repo",
    "Find lines. include: a glob.",
    SearchRepo,
    toolset="repo",
)
def search_repo(call: Call, arguments: SearchRepo) -> Result:
    """Finds the lines that hold a text or match a regex.

    The reply has `query`, `regex`, `scannedFiles`, `truncated`, `matches`, `skipped?` and
    `timedOut?`.
    """
    if not arguments.regex and ("\n" in arguments.query or "\r" in arguments.query):
        raise HarnessError("The search is line by line. Search for one line, with context_lines.")
    root, start = call.repo.root, min(arguments.offset, 2**31)
    include = _matcher(call, arguments.include.strip() or _EVERYTHING)
    withheld = partial(call.session.client_rules().withheld, mildest="ask")
    query = engine.Query(arguments.query, arguments.regex, arguments.ignore_case, include, withheld)
    one_more = slice(start, start + MAX_MATCHES + 1)
    found = engine.search(root, call.session.config(), query, one_more, call.cancelled)
    matches = []
    for match in found.matches[:MAX_MATCHES]:
        before, after = engine.context(root, match, arguments.context_lines)
        matches.append(match._asdict() | {"context_before": before, "context_after": after})

    def reply(count: int) -> dict[str, Any]:
        more = count < len(found.matches)
        result = {
            "query": arguments.query,
            "regex": arguments.regex,
            "scannedFiles": found.total_files - found.unreached_files,
            "truncated": more or found.timed_out_in is not None,
            "matches": matches[:count],
            **_skipped(found),
        }
        if found.timed_out_in:
            result["timedOut"] = True
            result["note"] = (
                f"Stopped at the deadline of {engine.REGEX_SECONDS} s, in {found.timed_out_in}, "
                f"with {found.unreached_files:,} files to go. Simplify the regex or set include."
            )
        elif more:
            result["note"] = f"Narrow the search, or go on with offset={start + count}."
        return result if found.total_files or found.withheld_files else result | {"note": _NO_FILE}

    # Never none, or the agent could not get past a match that is too large by itself.
    return reply(max(largest_fitting(len(matches), reply), min(1, len(matches))))


def _skipped(found: engine.Found) -> dict[str, Any]:
    kinds = {"binary": found.binary_files, "unreadable": found.unreadable_files}
    skipped = {
        kind: {"count": len(paths), "files": paths[:_NAMED_SKIPS]}
        for kind, paths in kinds.items()
        if paths
    }
    if found.withheld_files:
        skipped["byClientRules"] = {"count": found.withheld_files}
    return {"skipped": skipped} if skipped else {}


def _matcher(call: Call, pattern: str) -> Callable[[str], bool] | None:
    """None for every file. The name of a folder means all that is in it."""
    if os.path.isabs(pattern):
        pattern = guards.as_stored(call.repo, pattern)
    if pattern in (_EVERYTHING, "**"):
        return None
    matcher = glob_matcher(pattern)
    is_folder = os.path.isdir(call.repo.root / guards.as_stored(call.repo, pattern))
    return glob_matcher(f"{pattern}/") if is_folder else matcher


TOOLS = (list_files, search_repo)
