"""Edits that lower the bar: a rule turned off in a linter or type checker, or less coverage asked.

Tools name their settings alike, so the way in which an edit goes is read from the key's name.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from change_check import settings
from change_check.report import Finding
from workspace import text
from workspace.diff import Diff, Edit


class _Tool(NamedTuple):
    programs: str  # as a command line names it
    own_files: str
    sections: tuple[str, ...] = ()  # in the files that it shares with others


_SCRIPT = r"\.[cm]?[jt]s"
_CHECKERS = (
    _Tool("ruff", r"\.?ruff\.toml", ("tool.ruff",)),
    _Tool("flake8", r"\.flake8", ("flake8", "tool.flake8")),
    _Tool("pylint", r"\.?pylintrc(?:\.toml)?", ("tool.pylint", "pylint")),
    _Tool("d?mypy", r"\.?mypy\.ini", ("tool.mypy", "mypy")),
    _Tool("(?:based)?pyright", r"pyrightconfig\.json", ("tool.pyright", "tool.basedpyright")),
    _Tool("ty|pyrefly", r"(?:ty|pyrefly)\.toml", ("tool.ty", "tool.pyrefly")),
    _Tool(
        "eslint|next|xo",
        rf"\.eslint(?:ignore|rc(?:\.\w+)?)|(?:eslint|xo)\.config{_SCRIPT}",
        ("eslintConfig", "eslintIgnore", "xo"),
    ),
    _Tool("biome|oxlint|stylelint", r"biome\.jsonc?|\.(?:oxlint|stylelint)rc(?:\.\w+)?"),
    _Tool("(?:vue-)?tsc|tsgo|svelte-check", r"[tj]sconfig(?:\.[\w-]+)?\.json"),
    _Tool("golangci-lint", r"\.golangci\.\w+"),
    _Tool("clippy", r"\.?clippy\.toml", ("lints", "workspace.lints")),
    _Tool("rubocop|standardrb", r"\.(?:rubocop(?:_todo)?|standard)\.yml"),
)
_COVERAGE = _Tool(
    "",
    r"\.coveragerc|\.(?:nyc|c8)rc(?:\.\w+)?|\.?codecov\.ya?ml|\.?tarpaulin\.toml"
    r"|\.testcoverage\.ya?ml",
    ("tool.coverage", "coverage", "nyc", "c8"),
)
_SHARED_FILES = r"pyproject\.toml|setup\.cfg|tox\.ini|package\.json|Cargo\.toml"
# A threshold may also stand in a command line or a build file.
_BUILD_FILES = (
    rf"{_SHARED_FILES}|Makefile|[jJ]ustfile|noxfile\.py|pom\.xml|build\.gradle(?:\.kts)?"
    r"|.*\.(?:csproj|props|ya?ml)|\.simplecov|\w+_helper\.rb"
)
_THRESHOLD_IN_TEXT = (
    r"(?m)^[^#\n]*?(--(?:cov-)?fail-under[\w-]*|--(?:test-coverage-)?(?:lines|branches|functions)"
    r"|<minimum>|<Threshold>|\bminimum_coverage\w*|\bminimum(?= *=))[ =(\"']*(?:line: *)?"
    r"(\d+(?:\.\d+)?)"
)

_THRESHOLD = r"fail.?under|^(?:lines|branches|functions|statements|target|total|file|package)$"
_LETS_OFF = r"ignore|exclu|^(?:no.?)?disable(?!.?all)|skip|omit|^allow|suppress|^follow.?untyped"
_TAKES_IN = r"select|enable|extends?$|plugins|include|^files$|^packages$|^source|^linters$"
_SWITCH = (
    r"strict|^no(?!emit)|^disallow|^warn|check|^enabled?|^recommended$|^all$|^branch$|^force"
    r"|^exact|^useunknown|^report|^100$"
)
_LIMIT = r"^max(?!.*(?:line|doc).?length)|threshold$|complexity$"
_LEVELS = {
    **dict.fromkeys(("off", "none", "allow", "ignore", "skip"), 0),
    **dict.fromkeys(("warn", "warning", "info", "information", "hint", "basic", "silent"), 1),
    **dict.fromkeys(("error", "deny", "forbid", "standard"), 2),
    "strict": 3,
}
_SCOPES = ("files", "module", "includes", "path")  # To what an entry in a list applies.

Key = tuple[str, ...]
Values = dict[Key, set[str]]


def standards_findings(diff: Diff, checking: Collection[str]) -> Iterator[Finding]:
    """`checking` are the command lines that the declared commands come to."""
    checkers = _declared(checking)
    names = "|".join([_BUILD_FILES, *(tool.own_files for tool in (_COVERAGE, *checkers))])
    is_config = re.compile(f"(?:.*/)?(?:{names})").fullmatch
    for edit in diff.edits(filter(is_config, diff.paths)):
        yield from lowered_by(edit, checking)


def lowered_by(edit: Edit, checking: Collection[str]) -> Iterator[Finding]:
    lowered = [*_lowered_in_text(edit), *_loosened(edit, _COVERAGE)]
    if lowered:
        message = f"{edit.path} asks for less coverage: {text.listed(lowered, 3)}"
        yield Finding("needs_person", "gates.coverage_lowered", message, edit.path)
    turned_off = [said for tool in _declared(checking) for said in _loosened(edit, tool)]
    if turned_off:
        message = f"{edit.path} checks less than it did: {text.listed(turned_off, 3)}"
        yield Finding("needs_person", "gates.rule_turned_off", message, edit.path)


def _declared(lines: Collection[str]) -> list[_Tool]:
    """Behind a program such as pre-commit or tox, any checker may run."""
    words = " ".join(lines)
    if re.search(r"\b(?:pre-commit|prek|tox|nox|hatch|poe|task|rake|turbo|nx|lefthook)\b", words):
        return list(_CHECKERS)
    return [tool for tool in _CHECKERS if re.search(rf"\b(?:{tool.programs})\b", words)]


def _lowered_in_text(edit: Edit) -> Iterator[str]:
    before, now = (re.findall(_THRESHOLD_IN_TEXT, side) for side in edit.texts())
    for flag in dict.fromkeys(flag for flag, _ in before):
        old, new = (sorted(float(n) for f, n in side if f == flag) for side in (before, now))
        if len(new) < len(old) or any(a < b for a, b in zip(new[::-1], old[::-1], strict=False)):
            yield f"{flag.strip('<>')} was {old[-1]:g}"


def _loosened(edit: Edit, tool: _Tool) -> Iterator[str]:
    name = edit.path.rpartition("/")[2]
    is_own = re.fullmatch(tool.own_files, name) is not None
    if not (is_own or (tool.sections and re.fullmatch(_SHARED_FILES, name))):
        return
    try:
        before, now = (_values(name, side, None if is_own else tool) for side in edit.texts())
    except settings.UNREADABLE:
        yield from ["it cannot be read"] if is_own else []
        return
    if tool is _COVERAGE and not any(re.search(_THRESHOLD, key[-1]) for key in before):
        return  # Where nothing is demanded, what is left out decides nothing.
    if is_own and tool.sections and tool is not _COVERAGE and edit.before is None:
        yield "it is new, and takes the place of the settings that held here"
    elif edit.before is not None or "extends" in (key[-1] for key in now) or tool.sections:
        for key in dict.fromkeys([*before, *now]):
            how = _how_loosened(key, before.get(key, set()), now.get(key, set()))
            yield from [f"{'.'.join(key)} {how}"] if how else []


def _values(name: str, source: str, shared_by: _Tool | None) -> Values:
    if name.endswith("ignore"):
        return {("ignore",): set(re.findall(r"(?m)^[^#\s].*", source))}
    document = settings.read(name, source)
    if shared_by:
        own = {section: settings.at(document, section) for section in shared_by.sections}
        # INI files have sections such as `[mypy-app.*]` and `[coverage:report]`.
        more = {key: value for key, value in document.items() if re.split("[-:.]", key)[0] in own}
        document = own | more
    values: Values = {}
    for key, value in _leaves(document, ()):
        values.setdefault(key, set()).add(value)
    return values


def _leaves(value: object, key: Key) -> Iterator[tuple[Key, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, (*key, str(name)))
    elif isinstance(value, list):
        is_rule = "rules" in key[-2:-1]  # `["error", options]`
        for inner in value[:1] if is_rule else value:
            entry = settings.mapping(inner)
            scope = next((name for name in _SCOPES if name in entry), None)
            for _, target in _leaves(entry[scope], ("",)) if scope else ():
                rest = {name: each for name, each in entry.items() if name != scope}
                yield from _leaves(rest, (*key, f"[{target}]"))
            yield from () if scope else _leaves(inner, key)
    elif value is not None and key:
        words = re.split(r"\s*[,\n]\s*", str(value).strip().lower())
        yield from ((key, word) for word in words if word)


def _how_loosened(key: Key, old: set[str], new: set[str]) -> str | None:
    if old == new:
        return None
    name, both = key[-1].lower(), old | new
    is_rule = "rules" in key[:-1]
    if both <= {"true", "false"}:
        lets_off = re.search(rf"{_LETS_OFF}|disable|^implicit|informational", name)
        if lets_off and not name.startswith(("warn", "report")):
            return "is now on" if "true" in new else None
        turned_off = "true" not in new and old != {"false"}
        return "is now off" if turned_off and re.search(_SWITCH, name) else None
    if both <= _LEVELS.keys() or (is_rule and both <= {*_LEVELS, "0", "1", "2"}):
        return _lower_level(old, new)
    if all(re.fullmatch(r"\d+(?:\.\d+)?%?", each) for each in both):
        return _lower_number(name, old, new)
    if any(re.search(_LETS_OFF, step.lower()) for step in key):
        return f"now has {text.listed(sorted(new - old), 3)}" if new - old else None
    lost = {each for each in old - new if not each.startswith(tuple(new)) and "all" not in new}
    if lost and re.search(_TAKES_IN, name):
        return f"no longer has {text.listed(sorted(lost), 3)}"
    return None


def _lower_level(old: set[str], new: set[str]) -> str | None:
    """A rule that a file does not name may be on by a preset, so naming it can lower it too."""
    was, now = (min(map(_level, side), default=None) for side in (old, new))
    if now is None:
        return "is gone" if was else None
    return f"is now {min(new)}" if now < (1 if was is None else was) else None


def _level(word: str) -> int:
    return int(word) if word.isdigit() else _LEVELS[word]


def _lower_number(name: str, old: set[str], new: set[str]) -> str | None:
    was, now = (
        min((float(each.rstrip("%")) for each in side), default=None) for side in (old, new)
    )
    if was is not None and re.search(_THRESHOLD, name):
        return f"was {was:g}" if now is None or now < was else None
    if was is not None and now is not None and re.search(_LIMIT, name):
        return f"was {was:g}" if now > was else None
    return None
