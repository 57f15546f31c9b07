"""What in a preset's change needs a person's yes: all that can run, or that moves a gate. Pure."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from desired_state.content.model import SKILL_FILE, ItemKind
from reconciler.presets.pins import PIN_FILE, without_crlf
from resources.model import Content
from workspace import files, front_matter, json_text
from workspace.config.presets import DEFAULTS_FILE, WHOLE_ENTRIES
from workspace.errors import ContentError

# Every other key needs a yes, so that a new one does from its first day.
_FREE_SETTINGS = ("agentRouting.", "scaffold.content", "scaffold.layout")
_FREE_FRONT_MATTER = (
    *("name", "description", "clients", "paths", "globs", "applyTo", "alwaysApply"),
    *("license", "compatibility", "metadata"),
)
_SHELL_MARKUP = re.compile(r"!`|```!|!\{")


class Question(NamedTuple):
    preset: str  # its pinned folder
    subject: str  # a config key, or a file within the preset
    lines: list[str]  # the change, each line starting with `+`, `-`, `@` or a space


def questions(
    folder: str, before: Mapping[str, Content], after: Mapping[str, Content]
) -> Iterator[Question]:
    """Whether or not the repo overrides the thing today: tomorrow it may not."""
    old, new = _settings(before.get(DEFAULTS_FILE)), _settings(after.get(DEFAULTS_FILE))
    for key in dict.fromkeys([*new, *old]):
        if old.get(key) != new.get(key) and not key.startswith(_FREE_SETTINGS):
            sides = (("-", old), ("+", new))
            yield Question(folder, key, [mark + side[key] for mark, side in sides if key in side])
    for name, content in after.items():
        if name in (DEFAULTS_FILE, PIN_FILE):
            continue
        if name in before and without_crlf(before[name]) == without_crlf(content):
            continue
        if _can_act(name, before.get(name), content):
            yield Question(folder, name, _diff(before.get(name), content))


def _settings(defaults: Content | None) -> dict[str, str]:
    try:
        return dict(_leaves(json_text.parse_jsonc(files.decode(defaults.data)) if defaults else {}))
    except ContentError:
        return {}  # A broken copy vouches for nothing, so all is new.


def _leaves(value: Any, place: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and place[:-1] not in WHOLE_ENTRIES:
        for key, inner in value.items():
            # Quoted, so that a key with a dot cannot pass for two.
            yield from _leaves(inner, (*place, json.dumps(key) if "." in key else key))
    else:
        yield ".".join(place), json.dumps(value, ensure_ascii=False)


def _can_act(name: str, before: Content | None, after: Content) -> bool:
    """A command, a skill's script, or front matter that can grant tools or set hooks."""
    top, *below = name.split("/")
    if top == ItemKind.COMMAND.folder or after.executable or not name.endswith(".md"):
        return True
    if top == ItemKind.SKILL.folder and below[1:] != [SKILL_FILE]:
        return False
    try:
        old, new = (front_matter.parse(files.decode(c.data) if c else "") for c in (before, after))
    except ContentError:
        return True
    changed = {key for key in {*old.keys, *new.keys} if old.keys.get(key) != new.keys.get(key)}
    if new.keys.get("readonly") is True:
        changed.discard("readonly")
    runs_shell = top == ItemKind.SKILL.folder and _SHELL_MARKUP.search(new.body)
    return bool(runs_shell or changed.difference(_FREE_FRONT_MATTER))


def _diff(before: Content | None, after: Content) -> list[str]:
    try:
        old, new = (files.decode(without_crlf(c)).split("\n") if c else [] for c in (before, after))
    except ContentError:
        return [f"+(binary content, {len(after.data):,} bytes)"]
    if not before:
        return [f"+{line}" for line in (new if new[-1] else new[:-1])]
    return list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
