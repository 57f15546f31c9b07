"""A limit goes where its item goes, or the item does not go there. Pure."""

import re
from collections.abc import Mapping

from desired_state.content.forms import ContentForms, Files, SkillFolders
from desired_state.content.model import SOURCE_FOLDER, Item, ItemKind, finding
from resources.kinds.file import as_text

AllForms = Mapping[str, ContentForms]  # of every client, bound or not

LOCK = "disable-model-invocation"  # only a person may start the skill
_LOCK_IN_POLICY_FILE = re.compile(r"^[^#\n]*\ballow_implicit_invocation: *false\b", re.MULTILINE)


def limits_by_client(item: Item, all_forms: AllForms) -> dict[str, list[str]]:
    """The keys under each client's name that restrict the item."""
    found = {name: form.limits(item.keys_for(name)) for name, form in _forms(item, all_forms)}
    return {name: keys for name, keys in found.items() if keys}


def skill_limits(skill: Item, all_forms: AllForms) -> list[str]:
    """What restricts a skill in some client: keys of its own, and a policy file."""
    keys = [key for _, form in _forms(skill, all_forms) for key in form.limits(skill.skill_keys)]
    return list(dict.fromkeys([*keys, *locking_files(skill, all_forms)]))


def has_own_copy(form: SkillFolders) -> bool:
    """Whether the client gets a copy of a skill, which can have keys that the source lacks."""
    return not form.path.startswith(f"{SOURCE_FOLDER}/")


def within_limits(item: Item, all_forms: AllForms) -> Item:
    """The item for only those clients that keep its limits, unless it names its `clients`."""
    if item.kind is ItemKind.SKILL:
        return _with_lock_carried(item, all_forms)
    stray = [key for _, form in _forms(item, all_forms) for key in form.limits(item.unused_keys)]
    if stray:
        sentence = f"no client gets this {item.kind}, as none would get its limit `{stray[0]}`"
        hint = "Put that key under the name of the client that it is for."
        warning = finding("stray_limit", item.path, sentence, hint)
        return item._replace(clients=(), warnings=(*item.warnings, warning))
    limited = limits_by_client(item, all_forms)
    if not limited or item.clients is not None or item.readonly:
        return item
    clients = tuple(item.client_keys)
    sentence = f"only {', '.join(clients)} gets it, as the others would run it without a limit"
    hint = "Give another client a limit under its name, or name it under `clients`."
    note = finding("withheld", item.path, sentence, hint, severity="info")
    return item._replace(clients=clients, warnings=(*item.warnings, note))


def _forms(item: Item, all_forms: AllForms) -> list[tuple[str, Files]]:
    found = ((name, forms.files(item.kind)) for name, forms in all_forms.items())
    return [(name, form) for name, form in found if form]


def locking_files(skill: Item, all_forms: AllForms) -> list[str]:
    names = {forms.skills.policy_file for forms in all_forms.values()}
    policies = ((name, content) for name, content in skill.files.items() if name in names)
    return [name for name, (data, _) in policies if says_locked(as_text(data))]


def says_locked(policy: str) -> bool:
    return _LOCK_IN_POLICY_FILE.search(policy) is not None


def _with_lock_carried(skill: Item, all_forms: AllForms) -> Item:
    """A lock that stands only in one client's policy file goes into the copies as a key."""
    if LOCK in skill.skill_keys or not locking_files(skill, all_forms):
        return skill
    locks = {
        name: {LOCK: True, **skill.keys_for(name)}
        for name, forms in all_forms.items()
        if forms.skills.hides_on_request and has_own_copy(forms.skills)
    }
    return skill._replace(client_keys={**skill.client_keys, **locks})
