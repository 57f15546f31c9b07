"""The checkers among a repo's pre-commit hooks. `pre-commit run` itself would rewrite files."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from testing.detection.checkers import BY_NAME, LAUNCHER, Ecosystem, call_in, only_reads
from testing.detection.commands import Check, checks_in, lines_of, simple_commands
from testing.detection.launchers import python_tool_launcher
from testing.detection.reading import listed_at, table_at, yaml_of
from testing.detection.stacks import depends_on
from testing.scripts import read_script
from workspace import git

CONFIG = ".pre-commit-config.yaml"
EVERY_HOOK = "pre-commit run --all-files"

# By a hook's id: what it comes to on the whole tree.
_COMMANDS = {
    **dict.fromkeys(("ruff", "ruff-check"), "ruff check"),
    "ruff-format": "ruff format",
    **dict.fromkeys(("black", "black-jupyter"), "black"),
    **{name: name for name in ("isort", "flake8", "mypy", "pylint", "prettier", "eslint")},
    "pyright": "pyright",
    "biome-check": "biome check",
    **dict.fromkeys(("golangci-lint", "golangci-lint-full"), "golangci-lint run"),
    "go-fmt": "gofmt",
    "go-vet": "go vet ./...",
    "fmt": "cargo fmt",
    "clippy": "cargo clippy",
}
_NEED_A_PATH = ("black", "isort", "prettier", "eslint", "mypy", "pylint")
# The hook's own environment decides what these find, so only pre-commit gives CI's result.
_RUN_BY_PRE_COMMIT = ("mypy", "flake8", "pylint", "pyright")


def _hooks(root: Path) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each hook that runs on a commit or a push, with its repo."""
    for repo in map(table_at, listed_at(yaml_of(root / CONFIG), "repos")):
        for hook in map(table_at, listed_at(repo, "hooks")):
            stages = listed_at(hook, "stages")
            if not stages or re.search(r"'(pre-)?(commit|push)'", str(stages)):
                yield repo, hook


def runs_every_hook(command: str, folder: Path) -> bool:
    every = rf"{LAUNCHER}(?:pre-commit|prek) run(?! \w).*"
    return any(re.fullmatch(every, line.text) for line in lines_of(command, folder))


def precommit_checks(root: Path) -> Iterator[Check]:
    for repo, hook in _hooks(root):
        yield from _checks_of(root, repo, hook)


def other_hooks(root: Path) -> list[str]:
    """The ids of the hooks in which harness finds no checker."""
    return [str(h.get("id")) for repo, h in _hooks(root) if not any(_checks_of(root, repo, h))]


def _checks_of(root: Path, repo: dict[str, Any], hook: dict[str, Any]) -> Iterator[Check]:
    name = str(hook.get("id"))
    start = str(hook.get("entry") or _COMMANDS.get(name, ""))
    line = " ".join([*start.split(), *(shlex.quote(str(e)) for e in listed_at(hook, "args"))])
    call = call_in(line)
    if call is None:
        for command, folder in simple_commands(line, root) if start else ():
            yield from checks_in(command, folder, root)
        return
    tool = call.checker.name
    program = tool.split()[0]
    takes_files = hook.get("pass_filenames") != "false"
    is_own_copy = repo.get("repo") != "local" and not depends_on(root, program)
    if tool in _RUN_BY_PRE_COMMIT and (is_own_copy or takes_files) and only_reads(call, root):
        launcher = python_tool_launcher("pre-commit", root)
        yield Check(
            (tool,), f"{launcher}pre-commit run {shlex.quote(name)} --all-files", root, name
        )
        return
    ecosystem = BY_NAME[tool].ecosystem
    paths = _paths(hook) if takes_files else []
    is_limited = paths is None or (takes_files and _excludes_a_file(root, hook, ecosystem))
    if is_limited or (ecosystem == "javascript" and is_own_copy):
        yield Check((tool,), None, root, name)
        return
    paths = paths or (["."] if takes_files and tool in _NEED_A_PATH else [])
    if tool == "ruff" and takes_files and not paths and (root / "pyproject.toml").exists():
        line += " --extend-exclude=pyproject.toml"  # Ruff lints it, but its hook is given none.
    version = _pinned_version(root, repo) if is_own_copy and ecosystem == "python" else None
    if version and line.startswith(program):  # Another version would give another verdict.
        line = f"uvx {program}@{version}{line.removeprefix(program)}"
    for check in checks_in(" ".join([line, *paths]), root, root):
        yield check._replace(written=name)


def _pinned_version(root: Path, repo: dict[str, Any]) -> str | None:
    """`pre-commit autoupdate --freeze` writes a commit, and its tag as a comment."""
    revision = str(repo.get("rev"))
    frozen = re.search(rf"{re.escape(revision)}\W* # frozen: (\S+)", read_script(root / CONFIG))
    found = re.fullmatch(r"v?(\d+\.[\d.]+)", frozen[1] if frozen else revision)
    return found[1] if found else None


def _excludes_a_file(root: Path, hook: dict[str, Any], ecosystem: Ecosystem) -> bool:
    """Whether pre-commit keeps a file from the checker, which alone would find fault with it."""
    settings = yaml_of(root / CONFIG)
    excluded = [str(each["exclude"]) for each in (settings, hook) if each.get("exclude")]
    if not (excluded or settings.get("files")):
        return False
    pathspecs = ("*.py", "*.pyi") if ecosystem == "python" else ()
    if git.find_checkout(root):
        with contextlib.suppress(re.error):
            return any(
                not re.search(str(settings.get("files", "")), path)
                or any(re.search(each, path) for each in excluded)
                for path in git.tracked_files(root, *pathspecs)
            )
    return True


def _paths(hook: dict[str, Any]) -> list[str] | None:
    """The folders to which `files` limits a hook. None where a limit cannot be said as folders."""
    files = str(hook.get("files") or "")
    found = re.fullmatch(r"\^\(?([\w/|-]+?)/?\)?/?(?:\.[*+](?:\\\.py\$?)?)?", files)
    if files and not found and not re.fullmatch(r"\\\.\w+\??\$", files):
        return None
    return [each.rstrip("/") for each in found[1].split("|")] if found else []
