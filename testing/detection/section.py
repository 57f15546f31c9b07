"""The `testing` section of a new config: tests, checks, and a monorepo's suites."""

import os
from pathlib import Path
from typing import Any

from testing.detection.checks import declaring, detect_checks
from testing.detection.reading import read_package
from testing.detection.stacks import (
    detect,
    has_test_script,
    javascript,
    package_manager,
    tested_stack,
    workspace_members,
)
from workspace import git
from workspace.config.testing import ROOT_NAMES
from workspace.roots import is_git_top

_MAX_MEMBER_SUITES = 20  # More than that read better as one command for the whole workspace.
_MAX_CHECKED_PARTS = 6  # Each can add three suites.
_PARTS = ("*", "apps/*", "packages/*", "services/*")
_MANIFESTS = (
    *("package.json", "pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "manage.py"),
    *("go.mod", "Cargo.toml", "pom.xml", "build.gradle*", "*.sln", "*.slnx", "*.csproj"),
)
_NOT_PARTS = frozenset(
    {"node_modules", "vendor", "third_party", "external", "deps", "build", "dist", "target"}
    | {"doc", "docs", "website", "example", "examples", "sample", "samples", "demo"}
    | {"template", "templates", "fixtures", "bench", "benchmark", "benchmarks", "fuzz", "e2e"}
)
_SHARED_BY_MEMBERS = (
    *("package.json", "package-lock.json", "yarn.lock", "bun.lock", "bun.lockb"),
    *("pnpm-lock.yaml", "pnpm-workspace.yaml", "tsconfig.json", "tsconfig.base.json"),
)
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def detect_testing(root: Path) -> dict[str, Any]:
    """As it is written to the config. Nothing is run."""
    found, stack = detect(root), tested_stack(root)
    fast, members = found.fast, workspace_members(root)
    suites = [] if has_test_script(root) else _member_suites(root, members)
    if stack == "javascript" and len(suites) > _MAX_MEMBER_SUITES:
        suites = []
    elif stack == "javascript" and suites:
        fast = None
    # A task runner at the root is the team's own way to test all the parts.
    if stack not in ("make", "just"):
        suites += _part_suites(root, members, stack if fast else None)
    tests = {name: c for name, c in (("fast", fast), ("integration", found.integration)) if c}
    checks, checking_suites = _checks(root, list(tests.values())[:1], suites)
    section: dict[str, Any] = {f"{name}Command": each for name, each in (checks | tests).items()}
    section["suites"] = checking_suites | _named(suites)
    at_root = [name for name, suite in checking_suites.items() if "folder" not in suite]
    if checks or at_root:
        section["requiredToClose"] = [*checks, *at_root, *list(tests)[:1]]
    return {key: value for key, value in section.items() if value}


def _checks(
    root: Path, required: list[str], suites: list[dict[str, Any]]
) -> tuple[dict[str, str], dict[str, Any]]:
    """The linters, formatters and type checkers that the tests do not already run."""
    tests = [*((each, ".") for each in required), *((s["command"], s["folder"]) for s in suites)]
    folders = [suite["folder"] for suite in suites] if len(suites) <= _MAX_CHECKED_PARTS else []
    return declaring(detect_checks(root, tests, folders), root)


def _member_suites(root: Path, members: list[Path]) -> list[dict[str, Any]]:
    """A member's tests are needed where it changes, or a member that it depends on."""
    manager, packages = package_manager(root), {each: read_package(each) for each in members}
    by_name = {str(package.get("name")): member for member, package in packages.items()}
    shared = [name for name in _SHARED_BY_MEMBERS if os.path.exists(root / name)]
    suites = []
    for member in members:
        found = javascript(member, manager)
        if not (found and found.fast):
            continue
        needed = [member]
        for each in needed:  # The list grows as it is read.
            tables = (packages[each].get(kind) for kind in _DEPENDENCIES)
            names = {name for table in tables if isinstance(table, dict) for name in table}
            needed += sorted({by_name[name] for name in names & by_name.keys()} - set(needed))
        own, *others = (each.relative_to(root).as_posix() for each in needed)
        paths = [*(f"{folder}/**" for folder in (own, *others)), *shared]
        suites.append({"command": found.fast, "folder": own, "paths": paths})
    return suites


def _part_suites(root: Path, members: list[Path], covered: str | None) -> list[dict[str, Any]]:
    """Projects side by side, as `backend/` and `frontend/`, unless the root's stack is theirs."""
    folders = {
        folder.relative_to(root).as_posix(): folder
        for glob in _PARTS
        for folder in sorted(root.glob(glob))
        if folder not in members and _is_project(folder)
    }
    ignored = git.ignored(root, folders)
    return [
        {"command": detect(folder).fast, "folder": name}
        for name, folder in folders.items()
        if name not in ignored and tested_stack(folder) not in (None, covered)
    ]


def _is_project(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name.lower() in _NOT_PARTS or folder.is_symlink():
        return False
    if not os.path.isdir(folder) or is_git_top(folder):
        return False
    return any(any(folder.glob(manifest)) for manifest in _MANIFESTS)


def _named(suites: list[dict[str, Any]]) -> dict[str, Any]:
    """By the folder's last name where that is free, else by its whole path."""
    short = [suite["folder"].rpartition("/")[2] for suite in suites]
    named = {}
    for name, suite in zip(short, suites, strict=True):
        name = name if short.count(name) == 1 and name not in ROOT_NAMES else suite["folder"]
        named[f"{name}-tests" if name in ROOT_NAMES else name] = suite
    return named
