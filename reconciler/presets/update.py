"""Draft the pinned copies that the presets in `extends` have now. Only this uses the network."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from reconciler.draft import Draft
from reconciler.plan import Action, ActionName, Why
from reconciler.presets import pins
from reconciler.presets.consent import Question, questions
from reconciler.presets.fetch import Fetched, PresetError, fetch
from reconciler.repo_files import reader
from reconciler.site import RepoSite
from resources.model import Content
from workspace import files, git, json_text
from workspace.conditions import Condition
from workspace.config.load import MAX_CONFIG_BYTES, extended_presets, parse_config
from workspace.config.presets import DEFAULTS_FILE, OWN_KEYS, Preset, layered, pinned_folders
from workspace.errors import ContentError, HarnessError
from workspace.repo import Repo


class Pinned(NamedTuple):
    folder: str
    preset: Preset
    commit_before: str | None
    commit: str


class PresetUpdate(NamedTuple):
    draft: Draft
    pinned: list[Pinned]
    questions: list[Question]


def draft_update(repo: Repo) -> PresetUpdate:
    """It reads `extends` alone of the present config, so it can mend a broken pinned copy."""
    repo.require_no_lost_config()
    text, name = files.read_text(repo.config_path, MAX_CONFIG_BYTES), repo.display(repo.config_path)
    if text is None:
        raise HarnessError(f"There is no {name}. Run harness setup, then add `extends` to it.")
    try:
        wanted = pinned_folders(extended_presets(json_text.parse_jsonc(text)))
    except ContentError as error:
        raise error.in_file(name) from error
    update = PresetUpdate(Draft(), [], [])
    draft = update.draft
    for folder, preset in wanted.items():
        before, fetched = pins.read_copy(repo, folder), fetch(repo.root, preset)
        after = {**fetched.content, **_defaults(preset, fetched, draft)}
        after[pins.PIN_FILE] = pins.pin_for(preset, fetched.commit, after)
        _replace(repo, draft, folder, before, after)
        commit_before = pins.parse_pin(before).get("commit")
        commit_before = str(commit_before) if commit_before else None
        update.pinned.append(Pinned(folder, preset, commit_before, fetched.commit))
        update.questions.extend(questions(folder, before, after))
        draft.warnings += _ignored_by_git(repo, [f"{folder}/{path}" for path in after])
    for folder in pins.folders_on_disk(repo):
        copy = {} if folder in wanted else pins.read_copy(repo, folder)
        if pins.PIN_FILE in copy:
            _replace(repo, draft, folder, copy, {})
    read, site = draft.reading(reader(repo.root)), RepoSite(repo)
    try:
        draft.config = parse_config(text, lambda path: read(site.resolve(path)))
    except ContentError as error:
        cause = f"With the presets' new defaults, {name} would be invalid: {error.cause}"
        raise HarnessError(f"{cause}. Nothing was changed.") from error
    return update


def _defaults(preset: Preset, fetched: Fetched, draft: Draft) -> dict[str, Content]:
    """The preset's config as plain JSON. Content is no use unless it is carried to the clients."""
    try:
        if len(fetched.config or b"") > MAX_CONFIG_BYTES:
            raise ContentError(f"is larger than the limit of {MAX_CONFIG_BYTES:,} bytes")
        stated = json_text.parse_jsonc(files.decode(fetched.config or b""))
        if not isinstance(stated, dict):
            raise ContentError("is not an object")
    except ContentError as error:
        raise PresetError(preset, f"has a bad config: {error.in_file('it')}") from error
    if stated.get("extends"):
        message = f"The preset {preset.git} extends others, which are not followed"
        hint = "List them before it under `extends`."
        draft.warnings.append(Condition("presets.nested", "warn", message, fix_hint=hint))
    implied = {"scaffold": {"content": True}} if fetched.content else {}
    defaults = layered([implied, {k: v for k, v in stated.items() if k not in OWN_KEYS}])
    return {DEFAULTS_FILE: Content(json_text.pretty(defaults).encode())} if defaults else {}


def _replace(
    repo: Repo,
    draft: Draft,
    folder: str,
    before: Mapping[str, Content],
    after: Mapping[str, Content],
) -> None:
    folder = RepoSite(repo).resolve(folder)
    for name in dict.fromkeys([*after, *before]):
        old, new, path = before.get(name), after.get(name), f"{folder}/{name}"
        same_mode = old and new and (old.executable == new.executable or os.name == "nt")
        if old and new and same_mode and pins.without_crlf(old) == pins.without_crlf(new):
            continue
        action: ActionName = "prune" if not new else "update" if old else "create"
        draft.change(path, old, new)
        reason = "follows the preset"
        draft.actions.append(Action(action, path, "file", reason, pins.PRESET_CODE, why=Why.PLAIN))


def _ignored_by_git(repo: Repo, paths: list[str]) -> list[Condition]:
    ignored = sorted(git.ignored(repo.root, paths))
    if not ignored:
        return []
    message = f"git ignores {len(ignored)} of the pinned files, such as {ignored[0]}"
    hint = "Other clones need them: commit them with `git add --force`."
    return [Condition("presets.ignored", "warn", message, fix_hint=hint, path=ignored[0])]
