"""The languages whose source harness can read. Each is one module behind `protocol.Language`."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from testing.languages.protocol import Language

# Imported at the first question: most commands read no source, and start faster without them.
_MODULES = ("python", "javascript", "typescript", "go", "rust", "java", "csharp", "ruby")


@cache
def languages() -> tuple[Language, ...]:
    return tuple(import_module(f"{__name__}.{name}").LANGUAGE for name in _MODULES)


def language_of(path: str) -> Language | None:
    return next((each for each in languages() if path.endswith(each.suffixes)), None)
