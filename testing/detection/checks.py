"""Which checks a new config declares, and which of CI's an existing config lacks."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from testing.detection.checkers import BY_NAME, Kind
from testing.detection.ci import ci_checks
from testing.detection.commands import Check, lines_of, targets_of, tools_of
from testing.detection.manifests import configured_checks, script_checks
from testing.detection.precommit import EVERY_HOOK, precommit_checks, runs_every_hook
from workspace.config.testing import DeclaredCommand, Testing

_KINDS: tuple[Kind, ...] = ("lint", "typecheck", "format")
_FORMATS_THE_SAME = {"black": "ruff format", "ruff format": "black"}
_OF_PROSE = ("codespell", "markdownlint")  # Nobody means these by `harness test lint`.
_PINNED = r"\buvx ([\w-]+)@(\S+)"


class _Covered:
    """The checkers that some command already runs. One at the root counts for every folder."""

    def __init__(self, root: Path, commands: Iterable[tuple[str, str]]) -> None:
        self._root = root
        self._tools: set[tuple[str, Path]] = set()
        self._targets: dict[tuple[str, Path], set[str]] = {}
        self._versions: dict[str, str] = {}
        for command, folder in commands:
            texts = [line.text for line in lines_of(command, root / folder)]
            self.add([*tools_of(command, root / folder), *texts], root / folder)
            self._add_targets(command, root / folder)
            self._versions.update(re.findall(_PINNED, command))

    def _add_targets(self, command: str, folder: Path) -> None:
        for tool, targets in targets_of(command, folder).items():
            self._targets.setdefault((tool, folder), set()).update(targets)

    def take(self, check: Check) -> None:
        self.add(check.tools, check.folder)
        self._add_targets(check.command or "", check.folder)

    def add(self, tools: Iterable[str], folder: Path) -> None:
        self._tools |= {(tool, folder) for tool in tools}

    def lacks(self, check: Check) -> bool:
        lacks_a_tool = any(not self.has(tool, check.folder) for tool in check.tools)
        return lacks_a_tool or self._lacks_a_target(check) or bool(self.other_version(check))

    def _lacks_a_target(self, check: Check) -> bool:
        """As where CI runs `mypy src`, and then `mypy tests`."""
        if not check.source:
            return False
        for tool, targets in targets_of(check.command or "", check.folder).items():
            had = self._targets.get((tool, check.folder))
            if had and not all(_is_within(each, had) for each in targets):
                return True
        return False

    def other_version(self, check: Check) -> str | None:
        """The version in use, where the check asks for another."""
        for program, version in re.findall(_PINNED, check.command or ""):
            if self._versions.get(program, version) != version:
                return self._versions[program]
        return None

    def has(self, tool: str, folder: Path) -> bool:
        return not self._tools.isdisjoint({(tool, folder), (tool, self._root)})

    def has_anywhere(self, tool: str) -> bool:
        return any(name == tool for name, _ in self._tools)


def _is_within(target: str, others: set[str]) -> bool:
    is_own_project = re.search(r"(?:/Cargo\.toml|tsconfig[\w.]*\.json)$", target)
    return target in others if is_own_project else any(map(Path(target).is_relative_to, others))


def detect_checks(
    root: Path, tests: Sequence[tuple[str, str]], folders: Sequence[str]
) -> list[Check]:
    """CI's own commands come first. `tests` are commands with their folders, and may lint too."""
    places = [root, *(root / each for each in folders)]
    covered, found = _Covered(root, tests), []
    in_ci = list(ci_checks(root))
    scripts = (check for place in places for check in script_checks(place, root))
    in_use = [*in_ci, *_as_enforced(scripts, in_ci), *precommit_checks(root)]
    withheld = {tool for check in in_use if not check.command for tool in check.tools}
    settings = (check for place in places for check in configured_checks(place, root))
    configured = _as_enforced(settings, in_ci)
    for check in (*in_use, *configured):
        tool = check.tools[0]
        # Settings say that a checker is used, but not how: the other sources know better.
        is_guess = check in configured and check not in in_use
        is_outranked = tool in withheld or covered.has_anywhere(_FORMATS_THE_SAME.get(tool, ""))
        is_outranked = is_outranked or (check.folder == root and covered.has_anywhere(tool))
        is_inside = check.folder.is_relative_to(root)
        if check.command and is_inside and covered.lacks(check) and not (is_guess and is_outranked):
            found.append(check)
            covered.take(check)
    return found


def _as_enforced(checks: Iterable[Check], in_ci: Sequence[Check]) -> list[Check]:
    """Where all of CI's checks can be read, one that CI leaves out may not pass, and is dropped."""
    enforced = {tool for check in in_ci for tool in check.tools} - {EVERY_HOOK}
    is_known = bool(enforced) and enforced <= BY_NAME.keys()
    return [check for check in checks if not is_known or enforced.issuperset(check.tools)]


def declaring(checks: Sequence[Check], root: Path) -> tuple[dict[str, str], dict[str, Any]]:
    """The first of each kind at the root by its kind, and the others as suites."""
    commands: dict[str, str] = {}
    suites: dict[str, Any] = {}
    for check in checks:
        kinds = {BY_NAME[tool].kind for tool in check.tools}
        kind, folder = next(k for k in _KINDS if k in kinds), check.folder.relative_to(root)
        if check.folder == root and kind not in commands and check.tools[0] not in _OF_PROSE:
            commands[kind] = str(check.command)
            continue
        name = "-".join([*folder.parts, *check.tools[0].split()])
        place = {} if check.folder == root else {"folder": folder.as_posix()}
        name = f"{name}-{len(suites) + 1}" if name in suites else name
        suites[name] = {"command": check.command, **place, "runsTests": False}
    return commands, suites


def only_in_ci(root: Path, required: Sequence[DeclaredCommand]) -> Iterator[Check]:
    """What CI runs on a change, and none of these commands does."""
    covered = _Covered(root, [(each.command, each.folder) for each in required])
    if any(runs_every_hook(each.command, root / each.folder) for each in required):
        covered.add([EVERY_HOOK, *(t for each in precommit_checks(root) for t in each.tools)], root)
    for check in ci_checks(root):
        if covered.lacks(check):
            is_other_version = covered.other_version(check)
            yield check._replace(written=str(check.command)) if is_other_version else check
            covered.take(check)


def advice_on(check: Check, root: Path, testing: Testing) -> str:
    """How a person makes closing need a check that only CI runs."""
    for declared in testing.commands:
        covered = _Covered(root, [(declared.command, declared.folder)])
        version = covered.other_version(check)
        if version and all(map(covered.has_anywhere, check.tools)):
            return f"`{declared.name}` runs {version}: change it in the config."
        if not covered.lacks(check):
            return (
                f"It is declared as `{declared.name}`. Run `{_requiring(declared.name, testing)}`."
            )
    if check.tools == (EVERY_HOOK,):
        setting = _setting("suites.pre-commit", {"command": EVERY_HOOK, "runsTests": False})
        return f"Hooks may rewrite files. If that is fine, run `{setting}`."
    if check.command is None:
        return "Add a form of it that changes no file and needs no secret to testing.suites."
    commands, suites = declaring([check], root)
    kind = next((each for each in commands if each not in testing.declared), None)
    if kind:
        return f"Run `{_setting(f'{kind}Command', check.command)} && {_requiring(kind, testing)}`."
    name = next(iter(suites), check.tools[0].replace(" ", "-")).replace(".", "-")
    name = f"{name}-{len(testing.suites) + 1}" if name in testing.suites else name
    entry = next(iter(suites.values()), {"command": check.command, "runsTests": False})
    return f"Run `{_setting(f'suites.{name}', entry)}`."


def _requiring(name: str, testing: Testing) -> str:
    """With what closing needs today, since a stated list replaces the default of the tests."""
    needed = testing.required_to_close or [each.name for each in testing.required([])]
    return _setting("requiredToClose", [name, *needed])


def _setting(key: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return shlex.join(["harness", "config", "set", f"testing.{key}", text])
