"""`harness test -- ARGS`: which commands run which tests.

No argument reaches a runner as it was typed. Each becomes a field of a `Selection`, or is refused.
"""

import os
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from testing.reports import ReportedTest
from testing.runners.model import Option, TestRunner
from testing.runners.registry import RUNNERS, runners_in
from testing.scripts import expanded
from testing.selection import Selection
from workspace import text
from workspace.config.testing import DeclaredCommand
from workspace.errors import HarnessError
from workspace.globs import ignored_by
from workspace.search.walk import walk

# These hold for every runner, beside its own.
_OPTIONS: Mapping[str, Option] = {"-k": "pattern", "-x": "first_failure"}
# They only change how much a runner prints, and harness prints the same either way.
_LOUDNESS = ("-q", "-v", "-vv", "--quiet", "--verbose")


class Part(NamedTuple):
    declared: DeclaredCommand
    only: Selection


def parts_to_run(
    root: Path,
    commands: Sequence[DeclaredCommand],
    arguments: Sequence[str],
    is_test: Callable[[str], bool],
    typed_in: str = ".",
) -> list[Part]:
    """`commands` come in order of preference. `typed_in` is the caller's folder, from the root."""
    runners = {each: _selecting_runners(root, each) for each in commands}
    runners = {each: found for each, found in runners.items() if found}
    if not runners:
        known = text.listed(runner.name for runner in RUNNERS if runner.options)
        raise HarnessError(
            f"harness cannot run a part of {text.listed(each.label for each in commands)}: it "
            f"finds no runner there that it knows ({known}). `harness test` runs the whole."
        )
    every = [runner for found in runners.values() for runner in found]
    options, words = _split(arguments, every)
    files = _TestFiles(root, is_test, [typed_in, ".", *(each.folder for each in runners)])
    targets: list[tuple[str, str]] = []
    for word in words:
        found = files.named_by(word)
        if not found and any(runner.bare_word_is_pattern for runner in every) and "/" not in word:
            _set(options, "pattern", word)
        else:
            targets += found or files.containing(word)
    if not (targets or options):
        raise HarnessError("Name the tests after `--`: a file, a folder, FILE::NAME or -k NAME.")
    only = Selection(**options)
    if not targets:
        at_root = [each for each in runners if each.name in ("fast", "integration")]
        return [Part(each, only) for each in runners if each not in at_root[1:]]
    return _by_command(targets, only, runners, files)


def _selecting_runners(root: Path, declared: DeclaredCommand) -> list[TestRunner]:
    script = expanded(declared.command, root / declared.folder) if declared.runs_tests else ""
    return [runner for runner in runners_in(script) if runner.options]


def _split(
    arguments: Sequence[str], runners: Sequence[TestRunner]
) -> tuple[dict[str, Any], list[str]]:
    """The options by their field, and the other words."""
    known = {**_OPTIONS, **{flag: o for runner in runners for flag, o in runner.options.items()}}
    options: dict[str, Any] = {}
    words, rest = [], iter(arguments)
    for argument in rest:
        flag, equals, value = argument.partition("=")
        if not argument.startswith("-"):
            words.append(argument)
        elif known.get(flag) == "first_failure":
            options["first_failure"] = True
        elif flag in known:
            _set(options, known[flag], value if equals else next(rest, ""))
        elif argument not in _LOUDNESS:
            flags = (f if each == "first_failure" else f"{f} TEXT" for f, each in known.items())
            raise HarnessError(
                f"`{text.one_line(argument, 80)}` does not select tests, so it is not passed on. "
                f"Give test files, folders, FILE::NAME, {', '.join(flags)}."
            )
    return options, words


def _set(options: dict[str, Any], option: Option, value: str) -> None:
    if option in options:
        raise HarnessError(f"Two patterns were given, {options[option]!r} and {value!r}. Give one.")
    options[option] = _plain(value)


def _plain(value: str) -> str:
    if not value.strip() or value.startswith("-") or not value.isprintable():
        raise HarnessError(f"{value!r} is no name of a test. Give one, with no `-` before it.")
    return value


class _TestFiles:
    """Only what git sees can be named: a runner would import any file that it is given."""

    def __init__(self, root: Path, is_test: Callable[[str], bool], folders: Sequence[str]) -> None:
        self._root, self._is_test, self._folders = root, is_test, folders

    @cached_property
    def _paths(self) -> list[str]:
        paths = walk(self._root, ignored_by()).paths
        suffixes = tuple(suffix for runner in RUNNERS for suffix in runner.suffixes)
        tests = (
            p for p in paths if p.endswith(".rs") or (p.endswith(suffixes) and self._is_test(p))
        )
        return [path for path in tests if not os.path.islink(self._root / path)]

    def below(self, path: str) -> Iterator[str]:
        return (each for each in self._paths if path == "." or f"{each}/".startswith(f"{path}/"))

    def named_by(self, word: str) -> list[tuple[str, str]]:
        """The file or folder, and the name after it. Go writes a folder as `./pkg/...`."""
        given, _, name = word.partition("::")
        given = (
            given.replace("\\", "/").removesuffix("/...").removeprefix(f"{self._root.as_posix()}/")
        )
        for folder in self._folders if given else ():
            path = posixpath.normpath(posixpath.join(folder, given))
            if any(self.below(path)) and (not name or path in self._paths):
                return [(path, name and _plain(name))]
        return []

    def containing(self, word: str) -> list[tuple[str, str]]:
        found = [(path, "") for path in self._paths if word and word in path]
        if not found:
            raise HarnessError(
                f"`{text.one_line(word, 200)}` names no test file of this repo, and no folder with "
                "one. Select by name with -k NAME; `testing.paths` says which files are tests."
            )
        return found


def _by_command(
    targets: list[tuple[str, str]],
    only: Selection,
    runners: Mapping[DeclaredCommand, list[TestRunner]],
    files: _TestFiles,
) -> list[Part]:
    """A file goes to the command with the nearest folder that has a runner for its language."""
    nearest_first = sorted(runners, key=lambda each: -len(each.folder) * (each.folder != "."))

    def runs(declared: DeclaredCommand, file: str) -> bool:
        inside = declared.folder == "." or file.startswith(f"{declared.folder}/")
        return inside and any(file.endswith(runner.suffixes) for runner in runners[declared])

    parts: dict[DeclaredCommand, Selection] = {}
    for path, name in targets:
        owners = [next((c for c in nearest_first if runs(c, f)), None) for f in files.below(path)]
        if not any(owners):
            raise HarnessError(
                f"No declared command with a runner that harness knows runs {path}. "
                "Declare one under `testing`, or run the whole with `harness test`."
            )
        for declared in dict.fromkeys(filter(None, owners)):
            part = parts.get(declared, only)
            if name:
                file = posixpath.relpath(path, declared.folder)
                test = ReportedTest(declared.folder, file, "", name, "passed")
                parts[declared] = part._replace(tests=(*part.tests, test))
            else:
                inside = path if f"{path}/".startswith(f"{declared.folder}/") else declared.folder
                own = path if declared.folder == "." else inside
                parts[declared] = part._replace(paths=(*part.paths, own))
    return [Part(*each) for each in parts.items()]
