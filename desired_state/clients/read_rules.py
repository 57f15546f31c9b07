"""The rules by which a client's own settings keep files from its model.

Our tools need no approval, so they must withhold what the client's own reading tool would. Where
a client's meaning is in doubt, the reading that withholds more is taken.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple, get_args

from desired_state.clients.surroundings import Surroundings
from resources.editors.toml import lines as toml
from workspace import files, json_text
from workspace.errors import ContentError
from workspace.globs import longest_literal

Effect = Literal["allow", "ask", "deny"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)  # from lax to strict


class ReadRule(NamedTuple):
    effect: Effect
    text: str  # as the person wrote it
    source: str
    covers: Callable[[str], object]  # takes an absolute path in NFC, with forward slashes
    clue: str = ""  # text that every covered path holds, which rules out most files quickly


# Within a list the last rule that covers a path decides. Among lists the strictest does.
RuleList = list[ReadRule]


def permission_lists(around: Surroundings, path: Path, anchors: list[Path]) -> Iterator[RuleList]:
    """`Read(...)` under `permissions`. `anchors` are where one leading slash may start.

    In Claude Code 2.1 a `!` lifts only a pattern with no anchor, and takes no anchor itself.
    """
    permissions = table(read_settings(path), "permissions")
    starts = {"//": [Path(around.root.anchor)], "~/": [Path(around.user.home)], "/": anchors}
    for effect in EFFECTS[1:]:
        anchored: RuleList = []
        relative: RuleList = []
        for text in texts(permissions.get(effect)):
            match = re.fullmatch(r"Read(?:\((.*)\))?", text.strip(), re.DOTALL)
            if match is None:
                continue
            pattern = re.sub(r"\\([()])", r"\1", match[1] or "**")
            pattern = on_drive(pattern, around.root.drive)
            prefix = next(filter(pattern.startswith, starts), None)
            if prefix:
                line = "/" + pattern.removeprefix(prefix)
                anchored += gitignore_rules(effect, text, path, line, starts[prefix])
            elif not pattern.startswith(("!/", "!./", "!~/")):
                line, bases = _at_any_depth(pattern), [around.root, around.start]
                relative += gitignore_rules(effect, text, path, line, bases)
        yield from (anchored, _as_git_weighs(relative))


def on_drive(pattern: str, drive: str) -> str:
    """An absolute pattern from the top of the repo's drive. Windows' `C:\\x` is written `//c/x`."""
    letter = re.escape(drive.removesuffix(":"))
    return re.sub(rf"(?i)^//(?:{letter}:?|[*?])/", "//", pattern) if drive else pattern


def _at_any_depth(pattern: str) -> str:
    """Claude Code 2.1 takes `./name` for `name`, and `folder/**` for any folder of that name."""
    return re.sub(r"^([^/!]+/\*\*)$", r"**/\1", pattern.removeprefix("./"))


def ignore_file(path: Path, base: Path) -> RuleList:
    lines = (files.read_text(path) or "").splitlines()
    rules = (gitignore_rules("deny", line, path, line, [base]) for line in lines)
    return _as_git_weighs([rule for each in rules for rule in each])


def _as_git_weighs(rules: RuleList) -> RuleList:
    """An exception does not reach into a folder that the list withholds."""

    def is_withheld(folder: PurePosixPath) -> bool:
        deciding = next((rule for rule in reversed(rules) if rule.covers(f"{folder}/")), None)
        return deciding is not None and deciding.effect != "allow"

    def lifts(rule: ReadRule, path: str) -> bool:
        return bool(rule.covers(path)) and not any(map(is_withheld, PurePosixPath(path).parents))

    return [
        rule._replace(covers=partial(lifts, rule)) if rule.effect == "allow" else rule
        for rule in rules
    ]


def gitignore_rules(
    effect: Effect, text: str, source: Path, line: str, bases: Iterable[Path]
) -> RuleList:
    """One line in the syntax of `.gitignore`, from each of `bases`."""
    from pathspec import PathSpec

    line = nfc(line)
    try:
        patterns = PathSpec.from_lines("gitignore", [line], backend="simple").patterns
    except (ValueError, re.error):
        return []  # Git and the clients pass over a bad line too.
    rules = []
    for pattern in patterns:
        if pattern.regex is not None:
            outcome = effect if pattern.include else "allow"
            # Without regard to case, because `.ENV` opens `.env` on macOS and Windows.
            flags = re.DOTALL | (0 if outcome == "allow" else re.IGNORECASE)
            prefixes = {path_prefix(place) for base in bases for place in (base, base.resolve())}
            covers = partial(_matches_below, re.compile(pattern.regex.pattern, flags), prefixes)
            rules.append(ReadRule(outcome, text, str(source), covers, longest_literal(line)))
    return rules


def _matches_below(pattern: re.Pattern[str], prefixes: set[str], path: str) -> bool:
    return any(path.startswith(each) and pattern.search(path[len(each) :]) for each in prefixes)


def path_prefix(folder: Path) -> str:
    return nfc(folder.as_posix()).rstrip("/") + "/"


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def read_settings(path: Path) -> dict[str, Any]:
    """Empty where the file is absent. A broken one raises, as its rules cannot be known."""
    return parse_settings(str(path), files.read_text(path) or "") if files.exists(path) else {}


def parse_settings(source: str, text: str) -> dict[str, Any]:
    try:
        return table(toml.parse(text) if source.endswith(".toml") else json_text.parse_jsonc(text))
    except ContentError as error:
        raise error.in_file(source) from error


def table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def texts(value: object) -> list[str]:
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]
