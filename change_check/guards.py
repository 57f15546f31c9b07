"""Edits to what does the checking: the config, hooks, presets, and the job that runs harness."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from typing import Any

from change_check import jobs
from change_check.base import Change
from change_check.report import Finding
from workspace import json_text, text, toml_text
from workspace.config.model import Config
from workspace.config.retired import RETIRED_KEYS
from workspace.diff import Edit
from workspace.errors import ContentError

# Every other key is guarded, so that a new one is guarded from its first day.
_FREE_KEYS = (
    *("$schema", "version", "agentRouting.", "mcpServers.", "toolsets"),
    *("scaffold.layout", "scaffold.state", "scaffold.content", "scaffold.hooks"),
    *RETIRED_KEYS,  # They have no effect, and an upgrade takes them out.
)
_STRICTEST = {
    "gates.hooks": True,
    "gates.proof": True,
    "gates.requireFeature": True,
    "gates.approval": "merged",
    "gates.freePaths": [],
}
_OWN_FOLDERS = {
    ".harness/presets/": ("gates.preset_changed", "a pinned preset"),
    ".harness/runtime/": ("gates.hook_changed", "what the hooks run"),
    ".harness/hooks/": ("gates.hook_changed", "what the hooks run"),
}


def config_findings(change: Change) -> Iterator[Finding]:
    if change.config_before is None or change.config_now is None:
        return
    before, now = _settings(change.config_before), _settings(change.config_now)
    for key in dict.fromkeys([*before, *now]):
        old, new = before.get(key), now.get(key)
        if old != new and not _tightened(key, old, new) and not key.startswith(_FREE_KEYS):
            message = f"{key} changed from {_shown(old)} to {_shown(new)}"
            path = change.repo.display(change.repo.config_path)
            yield Finding("needs_person", "gates.config_changed", message, path)


def _tightened(key: str, old: Any, new: Any) -> bool:
    if key == "notSecret":  # Only dropping a plain pattern lets less through. Order counts.
        return bool(new == [each for each in old if each in new or each.startswith("!")])
    if key == "gates.proofSeconds":
        return bool(new > old)
    return key in _STRICTEST and new == _STRICTEST[key]


def _settings(config: Config) -> dict[str, Any]:
    return dict(_leaves(config.resolved()))


def _leaves(value: object, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, f"{key}.{name}" if key else name)
    else:
        yield key, value


def _shown(value: object) -> str:
    return "nothing" if value is None else text.clip(json_text.compact(value), 120)


def guarded_file_findings(change: Change, client_settings: Sequence[str]) -> Iterator[Finding]:
    """`client_settings` are the files and folders, or globs of them, that may hold hooks."""
    if change.config_before is None:
        return  # This change sets harness up, which is a finding of its own.
    diff = change.diff
    for folder, (code, what) in _OWN_FOLDERS.items():
        paths = [path for path in diff.paths if path.startswith(folder)]
        if paths:
            message = f"{text.listed(paths, 3)} changed, which is {what}"
            yield Finding("needs_person", code, message, paths[0])
    globs = [f"{glob.rstrip('/')}{end}" for glob in client_settings for end in ("", "/*")]
    is_settings = re.compile("|".join(map(translate, globs)) or "(?!)").match
    guarded = (path for path in diff.paths if is_settings(path) or jobs.is_job_file(path))
    for edit in diff.edits(guarded):
        if is_settings(edit.path) and _hooks_differ(edit):
            message = f"The hooks in {edit.path} changed"
            yield Finding("needs_person", "gates.hook_changed", message, edit.path)
        elif jobs.is_job_file(edit.path):
            how = jobs.how_weakened(edit)
            if how:
                yield Finding("needs_person", "gates.job_changed", f"{edit.path} {how}", edit.path)


def _hooks_differ(edit: Edit) -> bool:
    """A settings file holds much else, so there only keys that speak of hooks count."""
    if re.search("hook|plugin", edit.path):
        return True
    parse = toml_text.loads if edit.path.endswith(".toml") else json_text.parse_jsonc
    try:
        before, now = (
            {key: value for key, value in _leaves(parse(side)) if "hook" in key.lower()}
            if side.strip()
            else {}
            for side in edit.texts()
        )
    except (ContentError, ValueError, RecursionError):
        return "hook" in "".join(edit.texts()).lower()
    return before != now
