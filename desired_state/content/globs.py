"""A rule's globs, between a list and the comma-separated line that some clients want."""

import re
from collections.abc import Iterable

from workspace.errors import ContentError

MAX_GLOBS = 200  # of one rule, with its braces spelled out

_INNERMOST_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")


def split(line: str) -> list[str]:
    """`*.{ts,tsx}, docs/**` holds two globs: a comma between braces parts nothing."""
    if line.startswith("[") and line.endswith("]") and "]" not in line[:-1]:
        line = line[1:-1]  # A YAML list whose items lacked their quotes.
    parts, depth = [""], 0
    for character in line:
        depth += (character == "{") - (character == "}")
        if character == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += character
    return list(filter(None, (part.strip().strip("\"'") for part in parts)))


def without_braces(globs: Iterable[str]) -> list[str]:
    """The same globs with each `{a,b}` spelled out, so that commas can part them."""
    done: list[str] = []
    waiting = list(globs)[::-1]
    while waiting:
        glob = waiting.pop()
        choice = _INNERMOST_CHOICE.search(glob)
        if choice:
            before, after = glob[: choice.start()], glob[choice.end() :]
            waiting += [before + option + after for option in choice[1].split(",")[::-1]]
        else:
            done.append(glob)
        if len(done) + len(waiting) > MAX_GLOBS:
            raise ContentError(f"has more than the limit of {MAX_GLOBS} globs")
    return list(dict.fromkeys(done))
