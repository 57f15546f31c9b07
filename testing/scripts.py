"""What a command runs through package scripts, make, just and shell scripts. Nothing is run.

The answer is text to look for programs in. It follows names, and evaluates nothing.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from workspace import files
from workspace.errors import HarnessError

_MAX_SCRIPT_BYTES = 1024 * 1024
_MAX_VALUE_CHARS = 1000
_MAX_STEPS = 60
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "concurrently")
_TASK_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}


def expanded(command: str, folder: Path) -> str:
    """The command, followed by the scripts and recipes that it reaches, one below the other."""
    found = [(command, folder)]
    for text, where in found:  # The list grows as it is read.
        for step in steps(text, where):
            if step not in found and len(found) < _MAX_STEPS:
                found.append(step)
    return "\n".join(text for text, _ in found)


def steps(text: str, folder: Path) -> list[tuple[str, Path]]:
    """The scripts and recipes that `text` starts itself, each with its folder."""
    return list(_reached(text, folder))


def read_script(path: Path) -> str:
    """Empty where the file is absent or is no text: it is not ours to complain about."""
    with contextlib.suppress(HarnessError, OSError, ValueError):
        if path.is_file():
            return (files.read_text(path, _MAX_SCRIPT_BYTES) or "").replace("\r\n", "\n")
    return ""


def task_file(program: str, folder: Path) -> str:
    """The text of the Makefile or the justfile."""
    return next(filter(None, (read_script(folder / name) for name in _TASK_FILES[program])), "")


def package_scripts(folder: Path) -> dict[str, str]:
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        scripts = json.loads(read_script(folder / "package.json"))["scripts"]
        return {name: body for name, body in scripts.items() if isinstance(body, str)}
    return {}


def _reached(text: str, folder: Path) -> Iterator[tuple[str, Path]]:
    for line in text.replace("\\\n", " ").split("\n"):
        where = folder
        for part in re.split(r"[;&|]+", re.sub(r"\$[({]MAKE[)}]", "make", line)):
            words = re.findall(r"""[^\s"'()]+""", part.strip().lstrip("@-+"))
            if words[:1] == ["cd"] and words[1:]:
                where = Path(os.path.normpath(where / words[1]))
            yield from _called(words, where)


def _called(words: list[str], folder: Path) -> Iterator[tuple[str, Path]]:
    for position, word in enumerate(words):
        arguments = words[position + 1 :]
        if word in _PACKAGE_MANAGERS:
            yield from _package_steps(word, arguments, _folder_given(arguments, folder))
        elif word in _TASK_FILES:
            where = _folder_given(arguments, folder)
            yield from ((recipe, where) for recipe in _recipes(word, arguments, where))
        elif word.endswith((".sh", ".bash")) or (position == 0 and "/" in word):
            script = read_script(folder / word)
            if word.endswith("sh") or re.match(r"#!.*sh\b", script):
                yield re.sub(r"(?m)^\s*#.*", "", script), folder


def _folder_given(arguments: list[str], folder: Path) -> Path:
    given = re.search(
        r"(?:^| )(?:-C|--directory|--prefix|--dir|--cwd)[ =](\S+)", " ".join(arguments)
    )
    return Path(os.path.normpath(folder / given[1])) if given else folder


def _package_steps(manager: str, arguments: list[str], folder: Path) -> Iterator[tuple[str, Path]]:
    scripts = package_scripts(folder)
    names = [each for each in arguments if not each.startswith("-")]
    if names[:1] in (["exec"], ["dlx"], ["x"]) or (manager == "bun" and names[:1] == ["test"]):
        return
    for name in names:
        # pnpm takes a regular expression. The usual one, `/^test:.*/`, reads as a glob.
        start = re.fullmatch(r"/\^([\w:-]+)(?:\.[*+]\$?)?/", name)
        glob = f"{start[1]}*" if start else name.removeprefix("npm:")
        wanted = re.escape(glob).replace(r"\*", ".*")
        for script, body in scripts.items():
            if re.fullmatch(f"(pre|post)?{wanted}", script):
                yield body, folder


def _recipes(program: str, arguments: list[str], folder: Path) -> Iterator[str]:
    """Of the targets and of what they need, with the file's variables filled in."""
    text = task_file(program, folder).replace("\\\n", " ")
    variables = dict(re.findall(r"(?m)^(?:export +)?([\w-]+) *[:?+]*= *(.*)", text))
    rules: dict[str, list[tuple[str, str]]] = {}
    rule = r"(?m)^@?([\w][^:#\n]*):(?!:*=)(.*)\n?((?:[ \t].*\n?|\n|#.*\n|(?:if|else|endif).*\n)*)"
    for heads, needed, recipe in re.findall(rule, text):
        for target in heads.split()[: None if program == "make" else 1]:
            rules.setdefault(target, []).append((needed.partition("#")[0], recipe))
    targets = [each for each in arguments if each in rules]
    if not any(each[0] != "-" for each in arguments):
        targets = list(rules)[:1]
    for target in targets:  # The list grows as it is read.
        for needed, recipe in rules[target]:
            prerequisites, _, inline = needed.partition(";")
            targets += [e for e in prerequisites.split() if e in rules and e not in targets]
            body = (
                re.sub(r"(?m)^\s*#.*", "", f"{inline}\n{recipe}").strip().replace("$(MAKE)", "make")
            )
            yield _filled(body, variables)


def _filled(recipe: str, variables: dict[str, str]) -> str:
    reference = r"\$[({]([\w-]+)[)}]|\{\{ *([\w-]+) *\}\}"
    for _ in range(3):  # A variable may name others.
        recipe = re.sub(
            reference, lambda m: variables.get(m[1] or m[2], m[0])[:_MAX_VALUE_CHARS], recipe
        )
        recipe = recipe[: 100 * _MAX_VALUE_CHARS]
    return recipe


def would_lose_a_default(variable: str, script: str, folder: Path) -> bool:
    """Whether the team's scripts give the variable a value only while the environment has none."""
    makefile = task_file("make", folder) if re.search(r"\bmake\b", script) else ""
    in_make = re.search(rf"(?m)\b{variable} *\?=|^ifn?def {variable}\b", makefile)
    return bool(in_make or re.search(rf"\$\{{{variable}:?[-=]", script))


def measures_every_python_file(script: str, folder: Path) -> bool:
    """Whether coverage.py runs with no `source`, and would count a file of harness's too."""
    names = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", ".coveragerc")
    settings = "\n".join(read_script(folder / name) for name in names)
    is_unbounded = re.search(
        r"""--cov(?= +-| *$|["'])|\bcoverage run\b(?!.*--(?:source|include))""",
        f"{script}\n{settings}",
        re.MULTILINE,
    )
    bounds = r"(?ms)^\[(?:tool\.coverage\.|coverage:)?run\](?:(?!^\[).)*^(?:source\w*|include) *="
    return bool(is_unbounded) and not re.search(f"{bounds}|^run\\.source", settings)
