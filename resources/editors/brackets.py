"""Edits to comma-separated members between brackets: JSON containers and TOML inline tables.

A member is added with the whitespace before it and taken out with the same, so the one undoes
the other, whatever was added in between.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from resources.editors.splicing import (
    LINE_END,
    SPACES,
    WHITESPACE,
    Splice,
    back_over_line_end,
    back_over_spaces,
    insertion,
    line_end_near,
    skip,
    starts_line,
)


class Member(NamedTuple):
    key: tuple[str, ...]  # Empty in an array; several names for a dotted key.
    start: int
    value_start: int
    end: int
    comma: int | None


class Brackets(NamedTuple):
    open: int
    close: int
    members: list[Member]

    def inside(self, text: str) -> str:
        return text[self.open + 1 : self.close]

    def is_blank(self, text: str) -> bool:
        return not self.members and not self.inside(text).strip(WHITESPACE)

    def refill(self, content: str) -> Splice:
        return Splice(self.open + 1, self.close, content)

    def gap_start(self, index: int) -> int:
        """Where the commas, comments and whitespace before member `index` begin."""
        return self.members[index - 1].end if index else self.open + 1

    def has_comment_between_members(self, text: str) -> bool:
        ends = [*(member.start for member in self.members), self.close]
        return any(_holds_comment(text[self.gap_start(i) : end]) for i, end in enumerate(ends))


def _holds_comment(gap: str) -> bool:
    return bool(gap.strip(WHITESPACE + ","))


def next_slot(text: str, brackets: Brackets) -> tuple[int, bool]:
    """Where a new last member goes, and whether it gets a line of its own."""
    start = brackets.gap_start(len(brackets.members))
    tail = text[start : brackets.close].rstrip(WHITESPACE)
    position = start + len(tail)
    line_end = LINE_END.search(text, position, brackets.close)
    if _holds_comment(tail) or not brackets.members:
        own_line = line_end is not None
    else:
        own_line = starts_line(text, brackets.members[-1].start)
    return (line_end.start() if own_line and line_end else position), own_line


def add_last(brackets: Brackets, position: int, lead: str, members: Sequence[str]) -> list[Splice]:
    """`lead` is the whitespace before each new member. A trailing comma stays trailing."""
    added = ",".join(lead + member for member in members)
    if not brackets.members:
        return [insertion(position, added)]
    last = brackets.members[-1]
    if last.comma is None:
        return [insertion(last.end, ","), insertion(position, added)]
    return [insertion(position, added + ",")]


def take_out(text: str, brackets: Brackets, indexes: Collection[int]) -> list[Splice]:
    """Comments between members stay."""
    members = brackets.members
    splices = []
    for first, last in _runs(text, brackets, indexes):
        end, comma = members[last].end, members[last].comma
        if comma is not None and _holds_comment(text[end:comma]):
            splices.append(Splice(comma, comma + 1))
        elif comma is not None:
            end = comma + 1
        splices.append(_with_whitespace(text, brackets, first, end))
    staying = [member for index, member in enumerate(members) if index not in indexes]
    comma = staying[-1].comma if staying and members[-1].comma is None else None
    if comma is not None:
        splices.append(Splice(comma, comma + 1))
    return splices


def _runs(text: str, brackets: Brackets, indexes: Collection[int]) -> list[tuple[int, int]]:
    """The first and last index of each group of neighbours with no comment between them."""
    runs: list[tuple[int, int]] = []
    for index in sorted(indexes):
        gap = text[brackets.gap_start(index) : brackets.members[index].start]
        if runs and runs[-1][1] == index - 1 and not _holds_comment(gap):
            runs[-1] = (runs[-1][0], index)
        else:
            runs.append((index, index))
    return runs


def _with_whitespace(text: str, brackets: Brackets, index: int, end: int) -> Splice:
    start = brackets.members[index].start
    following = skip(SPACES, text, end)
    own_line = starts_line(text, start)
    if following == brackets.close:
        # The bracket must not move up into a line comment.
        takes_lead = not (own_line and _holds_comment(text[brackets.gap_start(index) : start]))
    else:
        takes_lead = text[following] in "\r\n" or not (own_line or index == 0)
    if takes_lead:
        return Splice(back_over_line_end(text, back_over_spaces(text, start)), end)
    return Splice(start, following)


def restore(text: str, brackets: Brackets, whitespace: str) -> Splice:
    """Empty the brackets down to recorded whitespace, which another checkout may have recorded."""
    if whitespace.strip(WHITESPACE):
        return brackets.refill("")
    line_end = line_end_near(text, brackets.open)
    if line_end != line_end_near(whitespace, 0):
        whitespace = whitespace.replace("\r\n", "\n").replace("\n", line_end)
    return brackets.refill(whitespace)
