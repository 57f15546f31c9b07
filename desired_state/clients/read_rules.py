"""The rules by which a client's own settings keep files from its model.

Our tools need no approval, so they must withhold what the client's own reading tool would. Where
a client's meaning is in doubt, the reading that withholds more is taken.
"""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

from workspace import files, git, json_text
from workspace.errors import ContentError
from workspace.globs import longest_literal

if TYPE_CHECKING:
    from desired_state.clients.model import UserFolders

Effect = Literal["allow", "ask", "deny"]
EFFECTS: tuple[Effect, ...] = get_args(Effect)  # from lax to strict


class ReadRule(NamedTuple):
    effect: Effect
    text: str  # as the person wrote it
    source: str
    covers: Callable[[str], object]  # takes an absolute path in NFC, with forward slashes
    # Text that every covered path holds, which rules out most files quickly. None for a rule that
    # covers only files that git ignores, as no listing has those.
    clue: str | None = ""


# Within a list the last rule that covers a path decides. Among lists the strictest does.
RuleList = list[ReadRule]


class Surroundings(NamedTuple):
    """Where a client runs."""

    root: Path
    start: Path  # the folder in which it was started
    user: "UserFolders"

    @property
    def top(self) -> Path:
        checkout = git.find_checkout(self.root)
        return checkout.top if checkout else self.root

    @property
    def project_folders(self) -> list[Path]:
        """From the top of the checkout down to `start`."""
        top = self.top
        return [
            each for each in (*self.start.parents[::-1], self.start) if each.is_relative_to(top)
        ]

    def user_folder(self, variable: str, name: str) -> Path:
        return Path(self.user.named_by(variable, self.user.home / name))


def permission_lists(around: Surroundings, path: Path, anchors: list[Path]) -> Iterator[RuleList]:
    permissions = table(read_settings(path), "permissions")
    starts = {
        "//": [Path(around.root.anchor)],
        "~/": [Path(around.user.home)],
        "/": anchors,
        "": [around.root, around.start],
    }
    for effect in EFFECTS[1:]:
        rules: RuleList = []
        for text in texts(permissions.get(effect)):
            if match := re.fullmatch(r"Read(?:\((.*)\))?", text.strip(), re.DOTALL):
                pattern = re.sub(r"\\([()])", r"\1", match[1] or "**")
                prefix = next(filter(pattern.startswith, starts))
                line = "/" + pattern.removeprefix(prefix) if prefix else _at_any_depth(pattern)
                rules += gitignore_rules(effect, text, path, line, starts[prefix])
        yield rules


def _at_any_depth(pattern: str) -> str:
    """Claude Code 2.1 takes `./name` for `name`, and `folder/**` for any folder of that name."""
    return re.sub(r"^(!?)([^/]+/\*\*)$", r"\1**/\2", re.sub(r"^(!?)\./", r"\1", pattern))


def ignore_file(path: Path, base: Path) -> RuleList:
    lines = (files.read_text(path) or "").splitlines()
    return [rule for line in lines for rule in gitignore_rules("deny", line, path, line, [base])]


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


def system_folder(linux: str, macos: str | None, variable: str, windows: str = "") -> Path:
    """Where an administrator puts a client's settings. `variable` names the parent on Windows."""
    if sys.platform == "win32":
        return Path(os.environ.get(variable, "C:/"), windows or macos or linux)
    if sys.platform == "darwin" and macos:
        return Path("/Library/Application Support", macos)
    return Path("/etc", linux)


def read_settings(path: Path) -> dict[str, Any]:
    """Empty where the file is absent. A broken one raises, as its rules cannot be known."""
    return parse_settings(str(path), files.read_text(path) or "") if files.exists(path) else {}


def parse_settings(source: str, text: str) -> dict[str, Any]:
    from resources.editors.toml import lines as toml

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
