"""Read and write one file."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from mcp_server import guards
from mcp_server.replies import MAX_REPLY_BYTES, largest_fitting
from mcp_server.tool import Arguments, Call, Result, tool
from reconciler.protected_paths import writable
from workspace import files, stamps
from workspace.errors import FileError, HarnessError
from workspace.search.text import BinaryFileError, read_form, read_window

MAX_WRITE_BYTES = 1024 * 1024

RelativePath = Annotated[str, Field(min_length=1, max_length=1024)]


class ReadFile(Arguments):
    path: RelativePath
    start_line: int = Field(1, ge=1)
    end_line: int | None = Field(None, ge=1)
    start_column: int | None = Field(None, ge=1)


@tool(
    "read_file",
    "Read a file.",
    ReadFile,
    toolset="repo",
)
def read_file(call: Call, arguments: ReadFile) -> Result:
    """Reads a text file, or a range of its lines.

    The reply has `path`, `sizeBytes`, `totalLines`, `startLine`, `endLine`, `lineEnds`,
    `finalNewline`, `bom?`, `truncatedBySize`, `content` and `warning?`. One that was cut adds
    `previewTotalLines` and `previewEndLine`.
    """
    first, column = arguments.start_line, arguments.start_column or 1
    if arguments.end_line is not None and arguments.end_line < first:
        raise HarnessError("end_line must not be below start_line.")
    path = guards.readable_in(call, guards.as_stored(call.repo, arguments.path))
    if not path.exists():
        raise FileError(arguments.path, "no such file; find it with list_files")
    _require_regular(path, arguments.path)
    size = path.stat().st_size
    try:
        window = read_window(path, first, column, MAX_REPLY_BYTES)
    except BinaryFileError:
        cause = f"is a binary file ({size:,} bytes), or UTF-16; only UTF-8 text can be read"
        raise FileError(arguments.path, cause) from None
    last = min(arguments.end_line or window.total_lines, window.total_lines)
    text = "\n".join(window.text.split("\n")[: max(0, last - first + 1)])
    facts = {
        "path": arguments.path,
        "sizeBytes": size,
        "totalLines": window.total_lines,
        "startLine": first,
        "endLine": last,
        **_form(path),
    }
    if "\ufffd" in text:
        facts["warning"] = (
            "\ufffd may stand for bytes that are not UTF-8; a rewrite would lose them."
        )

    def reply(characters: int) -> dict[str, Any]:
        return facts | _content(text, characters, first, column)

    result = reply(largest_fitting(len(text), reply))
    call.counted_bytes = len(result["content"].encode())
    return result


def _form(path: Path) -> dict[str, Any]:
    """What `content` does not show, and a rewrite must put back."""
    form = read_form(path)
    facts = {"lineEnds": form.line_ends, "finalNewline": form.final_newline}
    return facts | {"bom": True} if form.has_bom else facts


def _content(text: str, characters: int, first: int, column: int) -> dict[str, Any]:
    """Whole lines, unless the very first is too long."""
    if characters >= len(text):
        return {"truncatedBySize": False, "content": text}
    shown, line_end, _ = text[: characters + 1].rpartition("\n")
    lines = shown.count("\n") + 1
    rest = f"start_line={first + lines}"
    if not line_end:
        shown, rest = text[:characters], f"start_line={first}, start_column={column + characters}"
    return {
        "truncatedBySize": True,
        "content": shown,
        "previewTotalLines": lines,
        "previewEndLine": first + lines - 1,
        "note": f"Cut at the size limit. Go on with {rest}.",
    }


class WriteFile(Arguments):
    path: RelativePath
    content: str
    append: bool = False


@tool(
    "write_file",
    "Write a file.",
    WriteFile,
    toolset="repo",
    risk="R2",
)
def write_file(call: Call, arguments: WriteFile) -> Result:
    """Writes a file, or appends to it. The reply has `path`, `bytesWritten` and `append`."""
    from workflow.actions.follow_edit import follow_edit

    content = arguments.content.encode()
    if len(content) > MAX_WRITE_BYTES:
        raise HarnessError(
            f"content is over the limit of {MAX_WRITE_BYTES:,} bytes. Append it in parts."
        )
    path = writable(call.repo, guards.as_stored(call.repo, arguments.path))
    if arguments.path.endswith("/"):
        raise FileError(arguments.path, "names a folder; name a file in it")
    with call.repo.lock():
        if path.exists():
            _require_regular(path, arguments.path)
            if not os.access(path, os.W_OK):  # A rename would replace it all the same.
                raise FileError(arguments.path, "is read-only; ask the person")
            if not arguments.append:
                _require_no_unseen_text(call, path, arguments.path)
        is_all_its_own = not (arguments.append and path.exists()) or _is_own_writing(call, path)
        before = files.read_bytes(path) if arguments.append else None
        files.write_atomic(path, (before or b"") + content)
        if is_all_its_own:
            call.session.written[path] = stamps.read(path)
        follow_edit(call.repo, path)
    call.counted_bytes = len(content)
    return {"path": arguments.path, "bytesWritten": len(content), "append": arguments.append}


def _require_no_unseen_text(call: Call, path: Path, name: str) -> None:
    """An agent that cannot read a file would replace what it never saw, and git may lack it."""
    is_hidden = guards.why_hidden(call.repo, call.session.config(), call.repo.display(path))
    if is_hidden and path.stat().st_size and not _is_own_writing(call, path):
        raise FileError(
            name,
            "holds text that is withheld from you, and would be lost. "
            "Add to it with `append`, or ask the person to change it",
        )


def _is_own_writing(call: Call, path: Path) -> bool:
    return call.session.written.get(path) == stamps.read(path)


def _require_regular(path: Path, name: str) -> None:
    if path.is_dir():
        raise FileError(name, "is a folder; list_files shows the files in it")
    if not path.is_file():
        raise FileError(name, "is not a regular file")


TOOLS = (read_file, write_file)
