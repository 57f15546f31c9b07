"""The linters, formatters and type checkers that harness knows, and how each leaves files alone."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from testing.scripts import read_script

Kind = Literal["typecheck", "lint", "format"]
Ecosystem = Literal["python", "javascript", "other"]


class Checker(NamedTuple):
    name: str
    kind: Kind
    ecosystem: Ecosystem
    started_by: str = ""  # a regular expression, where the name is not all
    only_checks: str = ""  # A formatter rewrites files without one of these flags.


class CheckerCall(NamedTuple):
    """One command line that starts a checker."""

    checker: Checker
    launcher: str  # what stands before the program, such as `uv run `
    program: str
    arguments: str


CHECKERS = (
    Checker("ruff format", "format", "python", r"ruff(?:@\S+)? format", "--check|--diff"),
    Checker("ruff", "lint", "python", r"ruff(?:@\S+)?(?: check)?(?! (?:format|version|clean))"),
    Checker("black", "format", "python", only_checks="--check"),
    Checker("isort", "format", "python", only_checks="--check-only|--check|-c"),
    *(Checker(name, "lint", "python") for name in ("flake8", "pylint", "pycodestyle", "pyflakes")),
    *(Checker(name, "lint", "python") for name in ("codespell", "lint-imports", "bandit")),
    *(Checker(name, "typecheck", "python") for name in ("mypy", "pyright", "basedpyright")),
    Checker("stubtest", "typecheck", "python", r"(?:mypy\.)?stubtest"),
    Checker("ty", "typecheck", "python", r"ty(?:@\S+)? check"),
    Checker("pyrefly", "typecheck", "python", "pyrefly check"),
    Checker("prettier", "format", "javascript", only_checks="--check|-c|--list-different|-l"),
    Checker("oxfmt", "format", "javascript", only_checks="--check|--list-different"),
    Checker("dprint", "format", "javascript", "dprint check"),
    Checker("biome format", "format", "javascript", "biome format"),
    Checker("biome", "lint", "javascript", "biome (?:check|ci|lint)"),
    Checker("eslint", "lint", "javascript", "eslint|next lint|eslint_d"),
    *(Checker(name, "lint", "javascript") for name in ("oxlint", "xo", "standard", "stylelint")),
    *(Checker(name, "lint", "javascript") for name in ("knip", "jshint")),
    Checker("markdownlint", "lint", "javascript", "markdownlint(?:-cli2)?"),
    Checker("tsc", "typecheck", "javascript", "tsc|vue-tsc|tsgo", "--noEmit"),
    *(Checker(name, "typecheck", "javascript") for name in ("tsd", "tstyche", "svelte-check")),
    Checker("golangci-lint", "lint", "other", r"golangci-lint(?:@\S+)? run"),
    Checker("go vet", "lint", "other"),
    Checker("staticcheck", "lint", "other"),
    Checker("gofmt", "format", "other", "gofmt|go fmt|gofumpt|goimports"),
    Checker("clippy", "lint", "other", r"cargo(?: \+\S+)? clippy"),
    Checker("rustfmt", "format", "other", r"cargo(?: \+\S+)? fmt", "--check"),
    Checker("rubocop", "lint", "other", "rubocop|standardrb"),
    Checker("dotnet format", "format", "other", only_checks="--verify-no-changes"),
    Checker("spotless", "format", "other", r"(?:mvnw?|gradlew?)(?: -\S+)* spotless:?[cC]heck"),
    Checker("shellcheck", "lint", "other"),
)
BY_NAME = {checker.name: checker for checker in CHECKERS}

_UV_FLAG_WITH_VALUE = r"(?:--(?:with|group|only-group|extra|python|from|project|package)|-p) \S+"
LAUNCHER = (
    r"(?:(?:\w+=\S*|env|cross-env|exec|time|bundle exec|bunx|go (?:run|tool)|python[\d.]* -\w*m"
    rf"|(?:uv run|uvx|uv tool run)(?> {_UV_FLAG_WITH_VALUE}| -\S*)*+|npx(?> -\S*)*+"
    r"|(?:poetry|pdm|pipenv|pipx|rye|pixi) run|(?:pnpm|yarn|bun)(?: (?:exec|dlx|x|run))?"
    r"|npm exec(?> -\S*)*+) )*"
)
_REWRITES = r"--(?:fix|write|apply|unsafe|auto-?correct|in-place|add-noqa|allow-dirty)[\w=-]*"
# Short flags mean other things to other programs.
_SHORT_REWRITES = {"prettier": "-w", "codespell": "-w", "rubocop": "-[aAx]", "gofmt": "-w"}
_OWN_GO_FILES = 'grep -Ev "(^|/)(vendor|testdata)/"'  # as `go fmt ./...` has it
_NEVER_ENDS = r"--watch\S*|--interactive"
_ONLY_WITH_FIXES = r"--exit-non-zero-on-\w+|--show-fixes|--output-format[ =]github"


def call_in(line: str) -> CheckerCall | None:
    """`line` is one simple command, with single spaces."""
    for checker in CHECKERS:
        program = checker.started_by or rf"{checker.name}(?:@\S+)?"
        found = re.fullmatch(rf"({LAUNCHER}(?:\S*/)?)({program})((?: .*)?)", line)
        if found and not re.match(r" (--version|-V|--help|--init)\b", found[3]):
            return CheckerCall(checker, found[1], found[2], found[3])
    return None


def only_reads(call: CheckerCall, folder: Path) -> bool:
    """Whether the line, as it stands, changes no file and fails on a finding."""
    return not _has(call, _writing_flags(call.checker)) and not _lacking(call, folder)


def reading_form(call: CheckerCall, folder: Path) -> str | None:
    """The same check with nothing rewritten. None where that cannot be had."""
    checker, dropped = call.checker, f"{_writing_flags(call.checker)}|{_ONLY_WITH_FIXES}"
    if checker.name == "gofmt":  # It lists the files that it would change, and exits with 0.
        program = "gofmt" if call.program == "go fmt" else call.program
        # With stderr, a missing program or a file that does not parse fails too.
        return f"sh -c '! {program}{' -s' * _has(call, '-s')} -l . 2>&1 | {_OWN_GO_FILES}'"
    plain = call._replace(arguments=re.sub(rf" (?:{dropped})(?= |$)", "", call.arguments))
    added = _lacking(plain, folder)
    if added == " --noEmit" and _has(call, "-b|--build"):
        return None  # Projects that refer to each other need each other's output.
    return f"{plain.launcher}{plain.program}{added}{plain.arguments}"


def _has(call: CheckerCall, flags: str) -> bool:
    return bool(re.search(rf" (?:{flags})(?= |$)", call.arguments))


def _writing_flags(checker: Checker) -> str:
    watches = "-w" if checker.name == "tsc" else None
    short = _SHORT_REWRITES.get(checker.name, watches)
    return "|".join(filter(None, [_REWRITES, _NEVER_ENDS, short]))


def _lacking(call: CheckerCall, folder: Path) -> str:
    """The flag to add, with a space before it."""
    checker = call.checker
    if checker.name == "gofmt":
        return " -l"
    if checker.name == "ruff":
        settings = (read_script(folder / n) for n in ("pyproject.toml", "ruff.toml", ".ruff.toml"))
        fixes = re.search(r"(?m)^(?:[\w.]+\.)?fix *= *true", "\n".join(settings))
        return " --no-fix" if fixes and not _has(call, "--no-fix|--diff") else ""
    if not checker.only_checks or _has(call, checker.only_checks):
        return ""
    if checker.name == "tsc" and _emits_nothing(call, folder):
        return ""
    return f" {checker.only_checks.partition('|')[0]}"


def _emits_nothing(call: CheckerCall, folder: Path) -> bool:
    named = re.search(r" (?:-p|--project|-b|--build) ([^-\s]\S*)", call.arguments)
    return _says_no_emit(folder / (named[1] if named else "."), depth=4)


def _says_no_emit(path: Path, depth: int) -> bool:
    config = path / "tsconfig.json" if path.is_dir() else path
    text = re.sub(r"(?m)^\s*(?://|/\*).*", "", read_script(config))
    stated = re.search(r'"noEmit"\s*:\s*(true|false)', text)
    if stated:
        return stated[1] == "true"
    others = re.findall(r'"(?:extends|path)"\s*:\s*"(\.[^"]*)"', text)
    return bool(others and depth) and all(
        _says_no_emit(config.parent / o, depth - 1) for o in others
    )
