"""The scripts behind the testing commands. `npm test` stays green when its script is `true`."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

from change_check.report import Finding
from testing.languages import language_of
from workspace import files, json_text
from workspace.config.testing import DeclaredCommand
from workspace.diff import Diff, as_text
from workspace.errors import ContentError

# From a file's text and a command line to the scripts that the line runs, by name.
_Reader = Callable[[str, str], dict[str, str]]

_WORD = re.compile(r"[^\s;&|()'\"`]+")
_INTERPRETER = re.compile(r"(?:python[\d.]*|py|node|tsx|ts-node|deno|(?:ba|z)?sh|ruby|perl|pwsh)$")
_SHELL_SCRIPT = re.compile(r"\.(?:sh|bash|bat|cmd|ps1)$|(?:^|/)[^./]+$")
_CONFIG_OPTIONS = ("-c", "--config", "--require", "--import", "-f", "--file")
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun", "run-s", "npm-run-all", "turbo", "lerna", "nx"}
_INTO_PACKAGES = {
    *("-r", "--recursive", "--filter", "-F", "-w", "-ws", "--workspace", "--workspaces"),
    *("workspace", "workspaces", "--prefix", "-C", "--dir", "--cwd", "cd", "turbo", "lerna", "nx"),
}
_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_WHOLE_FILES = {"tox": ("tox.ini", "tox.toml"), "nox": ("noxfile.py",), "task": ("Taskfile.yml",)}
_RECIPE = re.compile(r"(?m)^(?=[^\s#])(?:export +|@)?([^\s:=?+]*).*(?:\n(?:[ \t#].*)?(?=\n|\Z))*")
_FOR_EVERY_RECIPE = "SHELL MAKEFLAGS .SHELLFLAGS .IGNORE .ONESHELL include -include import set"


def reachable(definitions: Mapping[str, str], start: str) -> dict[str, str]:
    """The definitions that `start` names, those that they name, and so on."""
    found: dict[str, str] = {}
    waiting = [start]
    while waiting:
        source = waiting.pop()
        for name in {*re.findall(r"[\w.:/-]*\w", source), *re.findall(r"\w+", source)}:
            if name in definitions and name not in found:
                found[name] = definitions[name]
                waiting.append(definitions[name])
    return found


class Scripts:
    """Follows commands into scripts as the base has them, and notes those that changed."""

    def __init__(self, diff: Diff, commands: list[DeclaredCommand]) -> None:
        self.findings: list[Finding] = []
        self.whole_files: set[str] = set()  # those that hold nothing but a script
        self._diff, self._changed = diff, set(diff.paths)
        self._seen: set[tuple[str, str]] = set()
        for declared in commands:
            self._follow(declared.command, declared.folder, declared)

    @property
    def lines(self) -> set[str]:
        """The commands, and the text of each script that they reach."""
        return {line for line, _ in self._seen}

    def _follow(self, line: str, folder: str, declared: DeclaredCommand) -> None:
        if (line, folder) in self._seen:
            return
        self._seen.add((line, folder))
        words = _WORD.findall(re.sub(r"(?m)^\s*#.*", "", line))
        for name in _named_files(words):
            path = posixpath.normpath(posixpath.join(folder, name))
            if path in self._changed and not _is_test_file(path):
                self.whole_files.add(path)
                self._note(path, path, declared)
            if _SHELL_SCRIPT.search(path) and not path.startswith(("/", "../")):
                self._follow(self._sides(path)[0], folder, declared)
        for path, read in self._task_files(words, folder):
            before, now = (read(side, " ".join(words)) for side in self._sides(path))
            names = sorted(name for name in {*before, *now} if before.get(name) != now.get(name))
            if names:
                self._note(path, f"{', '.join(names)} in {path}", declared)
            self._follow("\n".join(before.values()), posixpath.dirname(path) or ".", declared)

    def _task_files(self, words: list[str], folder: str) -> Iterator[tuple[str, _Reader]]:
        here = "" if folder == "." else f"{folder}/"
        if _PACKAGE_MANAGERS.intersection(words):
            # Any package of a workspace may be the one whose script runs.
            reaches_in = any(word.partition("=")[0] in _INTO_PACKAGES for word in words)
            packages = (p for p in self._diff.paths if reaches_in and p.endswith("/package.json"))
            inner = [p for p in packages if p.startswith(here) and p not in self._diff.added]
            for path in dict.fromkeys([f"{here}package.json", *inner]):
                yield path, _package_scripts
        for program, names in _RECIPE_FILES.items():
            if program in words:
                yield from ((here + name, _recipes) for name in names)

    def _sides(self, path: str) -> tuple[str, str]:
        if path in self._changed:
            return self._diff.edits([path])[0].texts()
        try:
            same = as_text(files.read_bytes(self._diff.root / path, 256 * 1024))
        except (ContentError, ValueError):
            same = ""  # a folder, or a program
        return ("", "") if "\0" in same else (same, same)

    def _note(self, path: str, what: str, declared: DeclaredCommand) -> None:
        if all(finding.path != path for finding in self.findings):
            message = f"{what} changed, which {declared.label} runs"
            self.findings.append(Finding("needs_person", "tests.script_changed", message, path))


def _named_files(words: list[str]) -> Iterator[str]:
    """What is run or obeyed. A file that a linter is merely given to read is neither."""
    interpreting = False
    for previous, word in pairwise(["", *words]):
        option, _, value = word.partition("=")
        if option in _CONFIG_OPTIONS and value:
            yield value
        elif word.startswith("-"):
            continue
        elif interpreting and previous == "-m":
            module = word.replace(".", "/")  # A local `pytest.py` would stand in for pytest.
            yield from (f"{module}.py", f"{module}/__main__.py")
        elif interpreting or previous in ("", "run", *_CONFIG_OPTIONS) or _is_program(word):
            yield word
        yield from _WHOLE_FILES.get(word, ())
        interpreting = bool(_INTERPRETER.match(posixpath.basename(word).removesuffix(".exe")))


def _is_program(word: str) -> bool:
    return bool(_SHELL_SCRIPT.search(word)) and ("/" in word or "." in word)


def _is_test_file(path: str) -> bool:
    """Tests that a command names are judged as tests are."""
    name = posixpath.basename(path)
    return bool(language_of(path) and re.search(r"^test_|[._-](?:test|spec)\.", name))


def _package_scripts(source: str, line: str) -> dict[str, str]:
    try:
        scripts = {name: str(body) for name, body in json_text.parse(source)["scripts"].items()}
    except (ContentError, LookupError, TypeError, AttributeError):
        return {}
    called = reachable(scripts, re.sub(r"\bt\b", "test", line))
    hooks = " ".join(f"{when}{name}" for name in called for when in ("pre", "post"))
    return called | reachable(scripts, hooks)


def _recipes(source: str, line: str) -> dict[str, str]:
    """The rules and variables of a Makefile or a justfile that a command line reaches."""
    blocks: dict[str, str] = {}
    first = ""
    for match in _RECIPE.finditer(source):
        body = re.sub(r"(?m)^\s*#.*\n?", "", match[0]).strip()
        blocks[match[1]] = f"{blocks.get(match[1], '')}\n{body}"
        first = first or (match[1] if re.match(r"\w[^=\n]*:(?!=)", body) else "")
    blocks.pop(".PHONY", None)
    start = line if reachable(blocks, line) else first
    return reachable(blocks, f"{start} {_FOR_EVERY_RECIPE}")
