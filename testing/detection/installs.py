"""What a bare CI machine must run before a project's tests can. Nothing is run here."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from testing.detection.reading import listed_at, read_package, table_at, toml_of
from testing.detection.stacks import package_manager, python_launcher

_FOR_DEVELOPERS = re.compile(r"(?i)(?:^|[-_/])(?:dev(?:elop\w*)?|test\w*|lint\w*|typ(?:ing|es))\b")
_NEW_VENV = "python3 -I -m venv .venv"  # harness, Poetry and Pipenv all use this one.
_PIP = ".venv/bin/python -m pip install --quiet"
_COREPACK = "npm install --global --force corepack"  # It brings the pnpm or yarn that a repo names.
_TOOLS = {
    **{name: f"pipx install {name}" for name in ("uv", "poetry", "pipenv", "tox", "pre-commit")},
    "pnpm": _COREPACK,
    "yarn": _COREPACK,
    "bun": "npm install --global --allow-scripts=bun bun",
}


class Install(NamedTuple):
    folder: Path
    command: str


def dependency_installs(root: Path, tests: Sequence[tuple[str, str]]) -> list[Install]:
    """`tests` has each testing command with its folder. Go, Cargo and the like fetch their own."""
    found = []
    for folder in dict.fromkeys([root, *(root / name for name, _ in tests)]):
        commands = " ".join(command for name, command in tests if root / name == folder)
        for command in (*_javascript(folder, root), *_python(folder, root, commands)):
            found.append(Install(folder, command))
        if (folder / "Gemfile").exists():
            found.append(Install(folder, "bundle install"))
    return found


def tool_installs(
    root: Path, commands: Sequence[str], is_there: Callable[[str], object]
) -> list[Install]:
    """For the package managers and task runners that these commands name and the machine lacks."""
    named = set(re.findall(r"[\w./-]+", " ".join(commands)))
    # The yarn that comes with a machine is Yarn 1, which refuses a repo that names a later one.
    pinned = str(read_package(root).get("packageManager")).partition("@")[0]
    wanted = (name for name in _TOOLS if name in named and (name == pinned or not is_there(name)))
    return [Install(root, command) for command in dict.fromkeys(map(_TOOLS.__getitem__, wanted))]


def _has(folder: Path, *names: str) -> bool:
    return any((folder / name).exists() for name in names)


def _javascript(folder: Path, root: Path) -> Iterator[str]:
    if not _has(folder, "package.json"):
        return
    manager = package_manager(folder)
    if manager == "npm" and _has(folder, "package-lock.json", "npm-shrinkwrap.json"):
        yield "npm ci"
    elif manager != "npm" and _has(folder, "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"):
        is_later_yarn = manager == "yarn" and _has(folder, ".yarnrc.yml")
        yield f"{manager} install {'--immutable' if is_later_yarn else '--frozen-lockfile'}"
    elif folder == root or not _has(root, "package.json"):  # Else it is the root's to install.
        yield f"{manager} install"


def _python(folder: Path, root: Path, tests: str) -> Iterator[str]:
    if folder != root and _has(root, "uv.lock") and not _has(folder, "uv.lock"):
        return  # A member of the root's workspace.
    manager, *words = shlex.split(python_launcher(folder, "pytest")) or ["pip"]
    if manager == "uv":
        yield shlex.join(["uv", "sync", *["--locked"] * _has(folder, "uv.lock"), *words[1:]])
    elif manager == "poetry":
        yield from (_NEW_VENV, "poetry install")
    elif manager == "pipenv":
        yield _NEW_VENV
        yield f"pipenv {'sync' if _has(folder, 'Pipfile.lock') else 'install'} --dev"
    else:
        wanted = [*_requirements(folder), *["pytest"] * bool(re.search(r"\bpytest\b", tests))]
        if wanted:
            yield _NEW_VENV
            if "--group" in wanted:
                yield f"{_PIP} 'pip>=25.1'"
            yield f"{_PIP} {shlex.join(wanted)}"


def _requirements(folder: Path) -> Iterator[str]:
    """pip's arguments for the project, and for what its developers need."""
    for path in sorted([*folder.glob("*requirements*.txt"), *folder.glob("requirements/*.txt")]):
        name = path.relative_to(folder).as_posix()
        if name == "requirements.txt" or _FOR_DEVELOPERS.search(name):
            yield from ("-r", name)
    manifest = toml_of(folder / "pyproject.toml")
    optional = table_at(manifest, "project", "optional-dependencies")
    extras = list(filter(_FOR_DEVELOPERS.search, optional))
    if "build-system" in manifest or _has(folder, "setup.py"):
        yield from ("-e", f".[{','.join(extras)}]" if extras else ".")
    else:  # An application, which pip may be unable to build.
        yield from map(str, listed_at(table_at(manifest, "project"), "dependencies"))
        yield from (str(each) for extra in extras for each in listed_at(optional, extra))
    for group in filter(_FOR_DEVELOPERS.search, table_at(manifest, "dependency-groups")):
        yield from ("--group", group)
