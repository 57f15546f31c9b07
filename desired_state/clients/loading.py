"""The pieces from which each client says what instructions it loads. Pure."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from workspace import markdown
from workspace.patterns import deferred

Read = Callable[[str], str | None]  # the text of a file in the repo; None where it is absent

SHARED_INSTRUCTIONS = "AGENTS.md"

_DEEPEST_IMPORT = 5
_IMPORT = deferred(r"(?<!\S)@([^\s#]+)")


class Loaded(NamedTuple):
    """An instruction file that reaches the model in a session started at the repo's root."""

    path: str
    text: str  # what arrives of it
    via: str | None = None  # the file that imports or lists it
    cut: bool = False  # the client dropped its end


def present(read: Read, paths: Iterable[str], via: str | None = None) -> list[Loaded]:
    texts = ((path, read(path)) for path in paths)
    return [Loaded(path, text, via) for path, text in texts if text is not None]


def imports(path: str, text: str) -> Iterator[str]:
    """The paths in the repo that `text` names with `@`, outside code."""
    for name in _IMPORT.findall(_outside_code(text)):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
        if not name.startswith("~") and not target.startswith(("/", "../")):
            yield target


def _outside_code(text: str) -> str:
    """The parser is loaded only where a fence may hold an import."""
    last_import = max((found.start() for found in _IMPORT.finditer(text)), default=0)
    needs_parser = markdown.may_hold_fences(text[:last_import])
    code = markdown.fenced_lines(text, strict=True) if needs_parser else ()
    lines = (line for index, line in enumerate(text.split("\n")) if index not in code)
    return markdown.without_inline_code("\n".join(lines))


def with_imports(read: Read, files: Iterable[Loaded]) -> list[Loaded]:
    """These files, then those that they import, each once."""
    found = {file.path: file for file in files}
    newest = list(found.values())
    for _ in range(_DEEPEST_IMPORT):
        via = {name: file.path for file in newest for name in imports(file.path, file.text)}
        newest = [
            new for name in via if name not in found for new in present(read, [name], via[name])
        ]
        found |= {file.path: file for file in newest}
    return list(found.values())
