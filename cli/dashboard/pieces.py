"""What the views are made of. Whatever comes from a file goes through `line` or `block`."""

from collections.abc import Iterable
from datetime import datetime

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from cli.render.output import plain
from workspace.text import clip, one_line

Row = tuple[str | Text, RenderableType]


def printable(text: str) -> str:
    """With control characters and halves of surrogate pairs spelled out."""
    return plain(text).encode(errors="backslashreplace").decode()


def line(value: object, style: str = "", limit: int = 300) -> Text:
    return Text.assemble((printable(one_line(value, limit)), style))


def block(value: object, style: str = "", limit: int = 2000) -> Text:
    return Text.assemble((printable(clip(str(value).strip(), limit)), style))


def dim(words: str) -> Text:
    return Text.assemble((words, "dim"))


def stacked(lines: Iterable[Text]) -> Text:
    """One row each: what is too long is cut, not wrapped."""
    return Text("\n", no_wrap=True, overflow="ellipsis").join(lines)


def fields(rows: Iterable[Row], gap: int = 2) -> Table:
    """Labels on the left; values wrap in their own column."""
    table = Table.grid(padding=(0, gap, 0, 0))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in rows:
        table.add_row(dim(label) if isinstance(label, str) else label, value)
    return table


def moment(timestamp: object, form: str = "%Y-%m-%d %H:%M") -> str:
    """In local time; empty where the stored value is no time."""
    try:
        return datetime.fromisoformat(str(timestamp)).astimezone().strftime(form)
    except (ValueError, OverflowError, OSError):
        return ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
