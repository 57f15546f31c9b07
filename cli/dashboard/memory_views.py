"""Memories, as a list and one by one."""

from rich.console import Group as Stack
from rich.console import RenderableType
from rich.text import Text

from cli.dashboard.pieces import Row, block, dim, fields, line, moment, stacked
from cli.dashboard.snapshot import Recall
from memory import Entry
from memory.entries import MAX_ENTRY_CHARACTERS

_COLOURS = {"decision": "cyan", "learning": "green", "blocker": "red", "session": "magenta"}


def memory_row(entry: Entry) -> Text:
    kind = line(entry.type, _COLOURS.get(entry.type, "dim"), limit=8)
    kind.align("left", 9)
    return kind + line(entry.title)


def recent_memory(recall: Recall, most: int) -> Text:
    if recall.problem:
        return block(recall.problem, "red")
    return stacked([memory_row(hit.entry) for hit in recall.hits[:most]] or [dim("Nothing yet.")])


def memory_detail(entry: Entry) -> RenderableType:
    notes = {
        "Why": entry.why,
        "Learned": entry.learned,
        "Where": entry.where,
        "Feature": entry.feature,
        "Topic": entry.topic_key,
        "Saved": moment(entry.timestamp),
    }
    rows: list[Row] = [(label, block(text)) for label, text in notes.items() if text]
    content = block(entry.content, limit=MAX_ENTRY_CHARACTERS)
    return Stack(block(entry.title, "bold"), "", content, "", fields(rows))
