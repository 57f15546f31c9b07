"""Save what was learned, and find it again."""

from typing import Annotated, Any

from pydantic import Field

import memory
from mcp_server.replies import MAX_REPLY_BYTES, largest_fitting, size
from mcp_server.tool import Arguments, Call, NonEmpty, Offset, Result, tool
from memory.entries import Entry, EntryType
from workspace.text import clip, one_line

_IF_CUT = "Lower `limit`, or read one entry with mem_get."
_LONGEST_DETAIL = 400


class _Details(Arguments):
    title: NonEmpty
    feature: str | None = None
    topic_key: str | None = None
    why: str | None = None
    where: str | None = None
    learned: str | None = None


class Save(_Details):
    content: NonEmpty
    type: EntryType


class SessionSummary(_Details):
    what: NonEmpty
    next_step: str | None = None
    session_key: str | None = None


class Find(Arguments):
    query: str
    type: EntryType | None = None
    feature: str | None = None
    limit: Annotated[int, Field(ge=1, le=50)] = 10
    full: bool = False


class Context(Arguments):
    query: str = ""
    feature: str | None = None
    limit: Annotated[int, Field(ge=1, le=20)] = 5


class Get(Arguments):
    id: Annotated[int, Field(ge=1)]
    offset: Offset = 0


def _store(call: Call, entry: Entry) -> str:
    stored, outcome = memory.save(call.repo, entry)
    said = "already saved" if outcome == "unchanged" else outcome
    return f"Memory #{stored.id} {said}: [{stored.type}] {stored.headline}"


@tool(
    "mem_save",
    "Remember. A known topic_key is replaced.",
    Save,
    toolset="memory",
    risk="R1",
)
def save(call: Call, arguments: Save) -> Result:
    """Saves an entry. A known `topic_key` replaces that entry."""
    return _store(call, Entry(**arguments.model_dump()))


@tool(
    "mem_session_summary",
    "Remember a session.",
    SessionSummary,
    toolset="memory",
    risk="R1",
)
def summarize_session(call: Call, arguments: SessionSummary) -> Result:
    """Saves the summary of a session. A known key replaces that summary."""
    return _store(call, memory.session_summary(**arguments.model_dump()))


@tool(
    "mem_search",
    "Find memory.",
    Find,
    toolset="memory",
    if_cut=_IF_CUT,
)
def search(call: Call, arguments: Find) -> Result:
    """Gives an array of short entries, or with `full` the whole entries as Markdown."""
    hits = memory.search(call.repo, **arguments.model_dump(exclude={"full"}))
    if not hits:
        return "No memories match. Try other words or fewer filters; an empty query lists them."
    if arguments.full:
        return "\n\n---\n\n".join(map(_as_markdown, hits))
    return [hit.compact() for hit in hits]


def _as_markdown(hit: memory.Hit) -> str:
    entry = hit.entry
    feature = f" ({one_line(entry.feature, 80)})" if entry.feature else ""
    heading = f"## #{entry.id} [{entry.type}] {entry.headline}{feature} — {entry.timestamp[:10]}"
    # Escaped, so that no line of the content can pass for the start of another entry.
    lines = entry.content.splitlines()
    body = "\n".join(f"\\{line}" if line.startswith(("## #", "---")) else line for line in lines)
    return f"{heading}{' (partial match)' * hit.partial}\n\n{body}"


@tool(
    "mem_context",
    "Newest or best memories.",
    Context,
    toolset="memory",
    if_cut=_IF_CUT,
)
def context(call: Call, arguments: Context) -> Result:
    """Gives the newest entries, or the best ones for a query."""
    return [hit.compact() for hit in memory.search(call.repo, **arguments.model_dump())]


def _get(call: Call, arguments: Get) -> Result:
    """Gives one whole entry. `offset` goes on within long content."""
    whole = memory.get(call.repo, arguments.id).full()
    rest = whole["content"] = whole["content"][arguments.offset :]
    if largest_fitting(1, lambda _: whole):
        return whole
    if size(whole | {"content": ""}) > MAX_REPLY_BYTES // 2:
        whole = {k: clip(v, _LONGEST_DETAIL) if isinstance(v, str) else v for k, v in whole.items()}

    def page(length: int) -> dict[str, Any]:
        note = f"`harness memory show {arguments.id}` prints all of it."
        if length < len(rest):
            note = f"Call again with offset {arguments.offset + length} for more content."
        return whole | {"content": rest[:length], "truncated": True, "note": note}

    return page(largest_fitting(len(rest), page))


TOOLS = (
    save,
    summarize_session,
    search,
    context,
    tool("mem_get", "One whole memory.", Get, toolset="memory")(_get),
    tool("mem_get_observation", "Same as mem_get.", Get, toolset="memory")(_get),
)
