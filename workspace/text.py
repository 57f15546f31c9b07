"""Text that people and agents hand in, and text that goes back to them."""

import re
from collections.abc import Iterable

from workspace.errors import HarnessError

MAX_TEXT_CHARS = 100_000


def clean(text: str, what: str) -> str:
    """Trimmed, with LF line ends, and fit to be stored as UTF-8 text."""
    if len(text) > MAX_TEXT_CHARS:
        raise HarnessError(
            f"{what} is longer than the limit of {MAX_TEXT_CHARS:,} characters. "
            "Put the detail in a file and name that file here."
        )
    storable = text.encode(errors="replace").decode().replace("\0", "\ufffd")
    return with_lf(storable).strip()


def required(text: str, what: str) -> str:
    cleaned = clean(text, what)
    if cleaned:
        return cleaned
    raise HarnessError(f"{what} is blank. Give it some text.")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def without_escapes(text: str) -> str:
    """What a program printed, without its colours and cursor moves."""
    return re.sub(r"\x1b(?:\[[0-9;:?]*+[A-Za-z]|\(B)", "", text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def one_line(value: object, limit: int = 300) -> str:
    return clip(" ".join(str(value).split()), limit)


def listed(items: Iterable[object], limit: int = 10) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
