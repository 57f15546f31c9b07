"""From a command that the team wrote to the checks that harness can safely declare.

A script is declared whole only if every line of it is known to read and no more. Else each checker
in it is declared by itself, in the form that changes no file.
"""

import contextlib
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from testing.detection import tox
from testing.detection.checkers import LAUNCHER, CheckerCall, call_in, only_reads, reading_form
from testing.detection.launchers import launcher_for
from testing.detection.stacks import workspace_members
from testing.scripts import package_scripts, steps
from workspace import processes
from workspace.errors import HarnessError

_SIMPLE_COMMAND = r"""((?:"[^"\n]*"|'[^'\n]*'|\d?>&\d|[^;&|\n])+)(\|\| *(?:true|:|exit 0|echo))?"""
_HARMLESS = (
    r"(?:(?:echo|printf|cd|set|exit|true|test|\[\[?|if (?:\[\[?|test))(?: [^>`]*)?|fi|else|then"
    r"|(?:export )?\w+=.*|#.*)"
)
_IN_EVERY_MEMBER = (
    r"(?:turbo(?: run)?|lerna run|pnpm (?:-r|--recursive)(?: --\S+)*(?: run)?"
    r"|yarn workspaces (?:foreach(?: -\S+)* )?run) ([\w: -]+)"
    r"|npm run ([\w:-]+) .*(?:-ws|--workspaces).*"
)
_ADVISORY = r" --exit-zero\b| --issues-exit-code[ =]0"
_MAX_LINE_CHARS = 1000


class Check(NamedTuple):
    tools: tuple[str, ...]  # the checkers' names, or the command itself where they are not known
    command: str | None  # None where harness may not declare it
    folder: Path
    written: str  # as the team has it
    source: str = ""  # the file that has CI run it, from the root


class Line(NamedTuple):
    """One simple command that a command comes to."""

    text: str
    folder: Path
    is_wrapper: bool  # It only starts other lines, as `npm run lint` does.


def simple_commands(script: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each with the folder in which it runs. One whose failure is ignored is left out."""
    script = script.replace("\\\n", " ")
    assigned = re.findall(r"""(?m)^\s*(?:export )?(\w+)=["']?([\w ./-]*)["']?$""", script)
    values = dict(reversed(assigned))  # A later one tends to stand under an `if`.
    filled = re.sub(r"\$\{?(\w+)\}?", lambda m: values.get(m[1], m[0]), script)
    for found in re.finditer(_SIMPLE_COMMAND, re.sub(r"(?m)(^|\s)#.*", "", filled)):
        text = re.sub(r"^(?:@|then |else |if !? ?(?![\[t]))", "", " ".join(found[1].split()))
        if text.startswith("cd "):
            folder = Path(os.path.normpath(folder / text[3:].strip("\"'")))
        elif text and not (found[2] or text.startswith("-")):
            yield text[:_MAX_LINE_CHARS], folder


def lines_of(command: str, folder: Path) -> list[Line]:
    lines: list[Line] = []
    scripts = [(command, folder)]
    for script, where in scripts:  # The list grows as it is read.
        for text, cwd in simple_commands(script, where):
            inner = _started_by(text, cwd)
            scripts += [each for each in inner if each not in scripts and len(scripts) < 200]
            lines.append(Line(text, cwd, bool(inner)))
    return lines


def _started_by(text: str, folder: Path) -> list[tuple[str, Path]]:
    in_members = re.fullmatch(rf"(?:npx |pnpm (?:exec )?|yarn )?(?:{_IN_EVERY_MEMBER})", text)
    if in_members:
        names = (in_members[1] or in_members[2]).split()
        scripts = {member: package_scripts(member) for member in workspace_members(folder)}
        return [(own[n], member) for member, own in scripts.items() for n in names if n in own]
    shell = re.fullmatch(r"""(?:ba)?sh -\w*c (["'])(.*)\1""", text)
    if shell:
        return [(shell[2].removeprefix("! "), folder)]
    if re.match(r"(?:npm|pnpm|yarn|bun) (?:ci|i|install|add|publish|pack|version)\b|echo ", text):
        return []
    return [(each, folder) for each in tox.commands_of(text, folder)] or steps(text, folder)


def tools_of(command: str, folder: Path) -> set[str]:
    return {call.checker.name for _, call in _calls(lines_of(command, folder))}


def targets_of(command: str, folder: Path) -> dict[str, set[str]]:
    """By checker, the paths that it is given. `.` stands for a call that names none."""
    targets: dict[str, set[str]] = {}
    for line, call in _calls(lines_of(command, folder)):
        words = (os.path.normpath(word.strip("\"'")) for word in call.arguments.split())
        named = {each for each in words if "*" in each or os.path.exists(line.folder / each)}
        targets.setdefault(call.checker.name, set()).update(named or {"."})
    return targets


def _calls(lines: list[Line]) -> Iterator[tuple[Line, CheckerCall]]:
    for line in lines:
        # As in `test -z "$(gofmt -l .)"`.
        inner = re.search(r"[(`]((?:gofmt|go fmt|gofumpt|goimports) [^)`]*)", line.text)
        hook = re.fullmatch(rf"{LAUNCHER}(?:pre-commit|prek) run (\w\S*) .*", line.text)
        call = None if line.is_wrapper else call_in((inner or hook or [line.text] * 2)[1])
        if call and not re.search(_ADVISORY, line.text):
            yield line, call


def checks_in(command: str, folder: Path, root: Path) -> Iterator[Check]:
    """`command` is one simple command. Nothing is yielded where it reaches no checker."""
    lines = lines_of(command, folder)
    calls = list(_calls(lines))
    if calls and lines[0].is_wrapper and _is_plain(command) and all(map(_is_harmless, lines)):
        tools = tuple(dict.fromkeys(call.checker.name for _, call in calls))
        yield Check(tools, command, folder, command)
        return
    for line, call in calls:
        has_launcher = not re.fullmatch(r"(?:python[\d.]* -\w*m )?", call.launcher)
        if not has_launcher:
            call = call._replace(launcher=launcher_for(call.checker, line.folder, root))
        elif re.match(r"\w+=|cross-env ", call.launcher):
            call = call._replace(launcher=f"env {call.launcher.removeprefix('cross-env ')}")
        form = reading_form(call, line.folder)
        if form and not _is_plain(form) and _is_plain(form.replace("*", "")):
            form = shlex.join(["sh", "-c", form])  # for its globs
        is_usable = form and (call.checker.name == "gofmt" or _is_plain(form))
        yield Check((call.checker.name,), form if is_usable else None, line.folder, line.text)


def _is_harmless(line: Line) -> bool:
    if re.search(r">(?!&| ?/dev/null)", line.text):
        return False
    if line.is_wrapper:
        return not re.search(r" --(?:fix|write|apply|watch)|=", line.text)
    call = call_in(line.text)
    return only_reads(call, line.folder) if call else bool(re.fullmatch(_HARMLESS, line.text))


def _is_plain(command: str) -> bool:
    """It needs no shell, and no value that only CI or a task runner has."""
    unquoted = re.sub(r"""'[^']*'|"[^"$]*\"""", "", command)
    with contextlib.suppress(HarnessError):
        return bool(processes.command_words(command)) and not re.search(r"[$`*{(]", unquoted)
    return False
