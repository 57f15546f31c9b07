"""Globs over repo-relative paths with forward slashes."""

import fnmatch
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import compress
from pathlib import PureWindowsPath

from workspace.errors import HarnessError

MAX_ALTERNATIVES = 256

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def expand_braces(pattern: str) -> list[str]:
    finished, waiting = [], [pattern]
    while waiting:
        text = waiting.pop()
        braces = _BRACES.search(text)
        if braces:
            before, after = text[: braces.start()], text[braces.end() :]
            waiting += [before + option + after for option in braces[1].split(",")]
        else:
            finished.append(text)
        if len(finished) + len(waiting) > MAX_ALTERNATIVES:
            raise HarnessError(
                f"A glob may have at most {MAX_ALTERNATIVES} alternatives. Split it up."
            )
    return finished


def glob_matcher(pattern: str) -> Callable[[str], bool]:
    """From the root: `*` stays within one name, `**` spans folders, and dotfiles match."""
    matchers = [_alternative(text) for text in expand_braces(unicodedata.normalize("NFC", pattern))]
    return matchers[0] if len(matchers) == 1 else lambda path: any(m(path) for m in matchers)


def _alternative(pattern: str) -> Callable[[str], bool]:
    segments = [segment for segment in pattern.split("/") if segment not in ("", ".")]
    if PureWindowsPath(pattern).anchor or ".." in segments:
        raise HarnessError(f"The glob {pattern!r} must be relative to the repo and hold no `..`.")
    if not segments or pattern.endswith("/"):
        segments.append("**")
    *folders, name = [*segments, "*"] if segments[-1] == "**" else segments

    @cache
    def folder_matches(folder: str) -> bool:
        parts = folder.split("/") if folder else []
        consumed = {0}  # every number of parts that the segments so far can account for
        for segment in folders:
            if segment == "**":
                consumed = set(range(min(consumed, default=len(parts) + 1), len(parts) + 1))
            else:
                consumed = {n + 1 for n in consumed if n < len(parts) and _fits(parts[n], segment)}
        return len(parts) in consumed

    def matches(path: str) -> bool:
        folder, _, file = unicodedata.normalize("NFC", path).rpartition("/")
        return folder_matches(folder) and _fits(file, name)

    return matches


def _fits(name: str, segment: str) -> bool:
    # Equality first, for the folders that web frameworks name `[id]`.
    return name == segment or fnmatch.fnmatchcase(name, segment)


def longest_literal(pattern: str) -> str:
    """Text that every path which a glob matches must hold. It has no slash, and may be empty."""
    return max(re.split(r"[*?/!\s]|\[.*\]|\\.", pattern), key=len)


def holding_any(paths: list[str], clues: Iterable[str]) -> list[str]:
    """The paths that hold one of the texts, in any case and normal form.

    Few do, and this finds them many times faster than matching each pattern with each path.
    """
    wanted = set(map(_folded, clues))
    everything = _folded("\0".join(paths)) if wanted else ""
    present = [re.escape(clue) for clue in wanted if clue in everything]
    if not present:
        return []
    holds = re.compile("|".join(present)).search
    return list(compress(paths, map(holds, everything.split("\0"))))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


class Ignored:
    """The patterns under a `key` of the config: as in `.gitignore`, plus braces."""

    def __init__(self, patterns: Iterable[str], key: str = "ignored") -> None:
        from pathspec import PathSpec

        composed = (unicodedata.normalize("NFC", pattern) for pattern in patterns)
        lines = [line.removeprefix("./") for each in composed for line in expand_braces(each)]
        try:
            self._spec = PathSpec.from_lines("gitignore", lines, backend="simple")
        except (ValueError, re.error) as error:
            raise HarnessError(
                f"`{key}` in the config has a bad pattern: {error}. Correct it."
            ) from error
        self._clues = {longest_literal(line) for line in lines if not line.startswith("!")}

    def __contains__(self, path: str) -> bool:
        return self._spec.match_file(unicodedata.normalize("NFC", path))

    def remove_from(self, paths: list[str]) -> list[str]:
        hidden = {path for path in holding_any(paths, self._clues) if path in self}
        return [path for path in paths if path not in hidden] if hidden else paths


@lru_cache(maxsize=8)
def ignored_by(*patterns: str, key: str = "ignored") -> Ignored:
    return Ignored(patterns, key)
