"""Requests that people have dropped into the inbox."""

from pathlib import Path

from mcp_server import guards
from mcp_server.replies import MAX_REPLY_BYTES
from mcp_server.tool import Arguments, Call, Result, tool
from workflow import inbox

# Leaves room for the title and for the note that says where the file went.
_CONTENT_BYTES = MAX_REPLY_BYTES - 2000


class Consume(Arguments):
    filename: str


@tool(
    "inbox_list",
    "List requests.",
    Arguments,
    toolset="inbox",
    if_cut="Consume these to see the rest.",
)
def list_items(call: Call, _arguments: Arguments) -> Result:
    """Gives an array of `{name, size, modified}`, or a sentence if the inbox is empty."""
    return inbox.list_items(call.repo) or "The inbox is empty."


@tool(
    "inbox_consume",
    "Read and file a request.",
    Consume,
    toolset="inbox",
    risk="R2",
)
def consume(call: Call, arguments: Consume) -> Result:
    """Gives an item's text, and moves it to `processed/`.

    A link to a file that `read_file` would refuse stays where it is.
    """

    def require_readable(item: Path) -> None:
        guards.readable(call.repo, call.session.config(), call.repo.display(item))
        call.session.client_rules().require(item, call.confirm)

    content, moved_to = inbox.consume(call.repo, arguments.filename, check=require_readable)
    call.counted_bytes = len(content.encode())
    shown = content.encode()[:_CONTENT_BYTES].decode(errors="ignore")
    note = f"Moved to {moved_to}."
    if shown != content:
        lines = shown.split("\n")
        rest = f"start_line={len(lines)}, start_column={len(lines[-1]) + 1}"
        note += f" The text above is cut: read on with read_file, from {rest}."
    return f"# {arguments.filename}\n\n{shown.rstrip()}\n\n---\n{note}"


TOOLS = (list_items, consume)
