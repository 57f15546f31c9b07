"""TOML 1.0 within the limit on nesting. Client files go through the TOML editor's `parse`."""

import re
import tomllib
from typing import Any

from workspace.errors import ContentError
from workspace.json_text import MAX_NESTING
from workspace.patterns import deferred

ONE_LINE_STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*+'"""
NAME = rf"[\w-]++|{ONE_LINE_STRING}"
TOO_DEEP = f"is nested deeper than the limit of {MAX_NESTING} levels"

_TOO_MANY_DOTS = deferred(
    rf"(?:^|[{{,])[ \t\[]*+(?:(?:{NAME})[ \t]*+\.[ \t]*+){{{MAX_NESTING + 1}}}", re.MULTILINE
)


def loads(text: str) -> dict[str, Any]:
    """`tomllib.loads`, refusing first the long dotted keys that take it quadratic time."""
    if text.count(".") > MAX_NESTING and _TOO_MANY_DOTS.search(text):
        raise ContentError(TOO_DEEP)
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise ContentError(TOO_DEEP) from error
