"""A search query, as a function that finds its next match in a block of lines."""

import math
import re
import time
from collections.abc import Callable

from workspace.errors import HarnessError

MAX_REPEATS = 20_000

# Where in `text`, from a line's start on, the next match within one line begins; else -1.
Finder = Callable[[str, int], int]

# With these, a search of many lines at once could miss a line, or take far longer.
_SEES_LINE_ENDS = re.compile(r"\\[AZzGK]|\(\?(?:<?!|>|[a-z]*[rs-])|\[\^|[*+?}]\+")
_RECURSION = re.compile(r"(?<!\\)\(\?(?:R|[+-]?\d|&|P[>&])")
_COUNTED = re.compile(r"(\)?)\s*\{(\d+)")


def literal_finder(query: str, ignore_case: bool) -> Finder:
    if not ignore_case:
        return lambda text, start: text.find(query, start)
    search = re.compile(re.escape(query), re.IGNORECASE).search

    def find(text: str, start: int) -> int:
        match = search(text, start)
        return match.start() if match else -1

    return find


def regex_finder(query: str, ignore_case: bool, deadline: float) -> Finder:
    """The finder raises `TimeoutError` at the deadline, and lets other threads run meanwhile."""
    import regex

    _refuse_unbounded_memory(query)
    try:
        pattern = regex.compile(query, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, RecursionError, ValueError) as error:
        raise HarnessError(
            f"Bad regex: {error}. Correct it, or search with regex false."
        ) from error
    by_line = bool(_SEES_LINE_ENDS.search(query))

    def search(text: str, start: int) -> int:
        seconds = deadline - time.monotonic()
        if seconds <= 0:
            raise TimeoutError
        match = pattern.search(text, start, concurrent=True, timeout=seconds)
        return match.start() if match else -1

    def find(text: str, start: int) -> int:
        while start < len(text):
            lead = start if by_line else search(text, start)
            start, end = line_around(text, lead)
            if lead < 0 or start == len(text):
                break
            column = search(text[start:end], 0)
            if column >= 0:
                return start + column
            start = end + 1
        return -1

    return find


def line_around(text: str, position: int) -> tuple[int, int]:
    end = text.find("\n", position)
    return text.rfind("\n", 0, position) + 1, len(text) if end < 0 else end


def _refuse_unbounded_memory(query: str) -> None:
    """The engine unrolls counted repeats as it compiles, where no deadline reaches it."""
    counts = [(bool(group), int(count) or 1) for group, count in _COUNTED.findall(query)]
    of_groups = math.prod(count for group, count in counts if group)
    if of_groups * max((count for group, count in counts if not group), default=1) > MAX_REPEATS:
        raise HarnessError(f"The regex repeats more than {MAX_REPEATS:,} times. Use + or *.")
    if _RECURSION.search(query):
        raise HarnessError("Recursive regexes are not supported. Write the pattern out.")
