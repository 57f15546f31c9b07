"""The checks that a project's own files set up: scripts, targets, and the checkers' settings."""

import re
from collections.abc import Iterator
from pathlib import Path

from testing.detection.commands import Check, checks_in
from testing.detection.stacks import depends_on, package_manager, script_command
from testing.scripts import package_scripts, read_script, task_file

# In order of preference. The last rewrite files, and give only their checkers' reading forms.
_NAMES = (
    *("lint", "lint:check", "check:lint", "test:lint", "eslint", "vet", "clippy"),
    *("typecheck", "type-check", "check-types", "check:types", "check:type", "types:check"),
    *("test:types", "test:typescript", "types", "tsc", "mypy", "typing"),
    *(
        "format:check",
        "check:format",
        "test:format",
        "fmt:check",
        "prettier:check",
        "format-check",
        "fmt-check",
    ),
    *("check-format", "check-fmt", "check", "format", "fmt", "prettier"),
)
# The command, the files that belong to its checker alone, and its section in a shared one.
_CONFIGURED = (
    ("ruff check", "ruff.toml .ruff.toml", r"tool\.ruff\b(?!\.format)"),
    ("ruff format", "", r"(?:tool\.ruff\.)?format\]"),
    ("black .", "", r"tool\.black\]"),
    ("flake8", ".flake8", r"flake8\]"),
    ("mypy", "mypy.ini .mypy.ini", r"(?:tool\.)?mypy\]"),
    ("pyright", "pyrightconfig.json", r"tool\.pyright\]"),
    ("eslint .", "eslint.config.* .eslintrc*", ""),
    ("biome check", "biome.json biome.jsonc", ""),
    ("prettier .", ".prettierrc* prettier.config.*", ""),
    ("tsc", "tsconfig.json", ""),
    ("golangci-lint run", ".golangci.*", ""),
    ("cargo fmt --all", "rustfmt.toml .rustfmt.toml", ""),
    ("cargo clippy", "clippy.toml .clippy.toml", r"(?:workspace\.)?lints\.clippy\]"),
)
_SHARED = ("pyproject.toml", "setup.cfg", "tox.ini", "ruff.toml", ".ruff.toml", "Cargo.toml")
_PACKAGES = {"tsc": "typescript", "biome": "@biomejs/biome"}


def script_checks(folder: Path, root: Path) -> Iterator[Check]:
    scripts = package_scripts(folder)
    manager = package_manager(folder)
    manager = package_manager(root) if manager == "npm" else manager
    tasks = {program: task_file(program, folder) for program in ("make", "just")}
    for name in _NAMES:
        commands = [script_command(manager, name, scripts.get(name))]
        commands += [
            f"{program} {name}"
            for program, text in tasks.items()
            if re.search(rf"(?m)^@?{re.escape(name)} *:(?!=)", text)
        ]
        for command in filter(None, commands):
            yield from checks_in(command, folder, root)


def configured_checks(folder: Path, root: Path) -> Iterator[Check]:
    """Settings alone may be for an editor, so the project must also depend on the checker."""
    shared = "\n".join(read_script(folder / name) for name in _SHARED)
    for command, own_files, section in _CONFIGURED:
        program = command.split()[0]
        has_file = any(any(folder.glob(glob)) for glob in own_files.split())
        is_set_up = has_file or (section and re.search(rf"(?m)^\[{section}", shared))
        needs_package = program not in ("cargo", "golangci-lint", "ruff", "mypy")
        if is_set_up and (not needs_package or depends_on(folder, _PACKAGES.get(program, program))):
            yield from checks_in(command + _mypy_target(folder) * (program == "mypy"), folder, root)


def _mypy_target(folder: Path) -> str:
    names = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
    settings = "\n".join(read_script(folder / name) for name in names)
    own = re.search(r"(?ms)^\[(?:tool\.)?mypy\](.*?)(?=^\[|\Z)", settings)
    if own and re.search(r"(?m)^(?:files|packages|modules) *=", own[1]):
        return ""
    return " src" if (folder / "src").is_dir() else " ."
