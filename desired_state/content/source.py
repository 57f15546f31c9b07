"""Turn source files into items. Reading them from disk is the reconciler's part."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, get_args

from desired_state.content import globs
from desired_state.content.model import OWN_NAME, SKILL_FILE, Item, ItemKind, as_skill_name, finding
from resources.model import Content
from workspace import files, front_matter
from workspace.conditions import Condition
from workspace.config.model import ClientName
from workspace.errors import ContentError, FileError, MergeConflictError
from workspace.front_matter import FrontMatter
from workspace.markdown import fences

CLIENT_NAMES: tuple[str, ...] = get_args(ClientName)

_GLOB_KEYS = ("paths", "globs", "applyTo")  # ours, Cursor's and Copilot's
_EVERY_FILE = {"**", "**/*"}
_COMMON_KEYS = ("name", "description", "clients", *CLIENT_NAMES)
_OWN_KEYS = {
    ItemKind.RULE: (*_GLOB_KEYS, "alwaysApply"),
    ItemKind.COMMAND: ("replaces",),
    ItemKind.SUBAGENT: ("readonly", "replaces"),
}
# A rule's name is only a file's. The others are typed, and Gemini refuses any but a slug.
_FILE_NAME = (re.compile(r"\w[\w.-]{0,99}"), "letters, digits, `.`, `_` and `-`, 100 at most")
_SLUG = (re.compile(r"[a-z0-9][a-z0-9_-]{0,63}"), "a to z, digits, `_` and `-`, 64 at most")
_COMMAND_NAME = (
    re.compile(r"[a-z0-9](?:[a-z0-9_.-]{0,62}[a-z0-9_-])?"),
    "a to z, digits, `.`, `_` and `-`, 64 at most",
)
_NAMES = {ItemKind.COMMAND: _COMMAND_NAME, ItemKind.SUBAGENT: _SLUG}


def parse_item(kind: ItemKind, name: str, path: str, data: bytes) -> Item:
    """A rule, a command or a subagent. Raises `ContentError`."""
    _check_name(kind, name)
    document = _document(data)
    item = _common_part(kind, name, path, document)
    if not item.body and kind is not ItemKind.RULE:
        raise ContentError(f"has no text; write the {kind}'s prompt below the front matter", 1)
    if kind is not ItemKind.RULE and "replaces" in document.keys:
        item = _as_variant(item, document)
    known = (*_COMMON_KEYS, *_OWN_KEYS[kind])
    unused = {key: value for key, value in document.keys.items() if key not in known}
    item = item._replace(unused_keys=unused, warnings=tuple(_unused_keys(item, document)))
    if kind is ItemKind.RULE:
        return _with_scope(item, document)
    description = item.description or _first_line(item.body)
    readonly = kind is ItemKind.SUBAGENT and bool(_switch(document, "readonly"))
    return item._replace(description=description, readonly=readonly)


def parse_skill(name: str, path: str, skill_files: Mapping[str, Content]) -> Item:
    """`path` is that of its SKILL.md. Raises `ContentError`."""
    _check_name(ItemKind.SKILL, name)
    document = _document(skill_files[SKILL_FILE].data)
    item = _common_part(ItemKind.SKILL, name, path, document)
    keys = {k: v for k, v in document.keys.items() if k not in ("clients", *CLIENT_NAMES)}
    faults = _skill_faults(item, document, skill_files[SKILL_FILE].data)
    return item._replace(skill_keys=keys, files=skill_files, warnings=tuple(faults))


def _document(data: bytes) -> FrontMatter:
    text = files.decode(data)
    line = _conflict_line(text) if "\n>>>>>>> " in text else None
    if line:
        raise MergeConflictError(line)
    return front_matter.parse(text)


def _conflict_line(text: str) -> int | None:
    """A rule about merging may show the markers, in a fence."""
    lines = text.splitlines(keepends=True)
    starts = {index for index, line in enumerate(lines) if line.startswith("<<<<<<< ")}
    outside_code = starts and starts - fences(lines).lines
    return min((index + 1 for index in outside_code), default=None)


def _check_name(kind: ItemKind, name: str) -> None:
    pattern, allowed = _NAMES.get(kind, _FILE_NAME)
    if not pattern.fullmatch(name):
        raise ContentError(f"rename it: the name of a {kind} takes only {allowed}")
    if name == OWN_NAME and kind is ItemKind.COMMAND:
        raise ContentError(f"rename it: `{OWN_NAME}` is the name of harness's own command")


def _common_part(kind: ItemKind, name: str, path: str, document: FrontMatter) -> Item:
    description = document.keys.get("description") or ""
    if not isinstance(description, str):
        raise _bad(document, "description", "must be text; put it in quotes")
    by_client = {key: document.keys[key] or {} for key in CLIENT_NAMES if key in document.keys}
    for client, keys in by_client.items():
        if not isinstance(keys, dict) or not all(isinstance(key, str) for key in keys):
            raise _bad(document, client, "must hold that client's keys, indented below it")
    # The blank lines around a body go, and the indent of its first line stays.
    body = re.sub(r"\A(?:[ \t]*\n)+", "", document.body.rstrip())
    return Item(
        kind,
        name,
        path,
        body and f"{body}\n",
        " ".join(description.split()),
        clients=_clients(document),
        client_keys=by_client,
        single_quotes=document.single_quotes,
    )


def _bad(document: FrontMatter, key: str, cause: str) -> ContentError:
    return ContentError(f"`{key}` {cause}", document.lines[key])


def _texts(document: FrontMatter, key: str) -> list[str]:
    """A list, or one line with commas."""
    value = document.keys.get(key)
    parts = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(part, str) and part.isprintable() for part in parts):
        raise _bad(document, key, "must be a list of texts, each on one line and in quotes")
    return list(dict.fromkeys(text for part in parts for text in globs.split(part)))


def _switch(document: FrontMatter, key: str) -> bool | None:
    value = document.keys.get(key)
    if not isinstance(value, bool | None):
        raise _bad(document, key, "must be true or false")
    return value


def _clients(document: FrontMatter) -> tuple[str, ...] | None:
    if document.keys.get("clients") is None:
        return None
    names = _texts(document, "clients")
    for name in names:
        if name not in CLIENT_NAMES:
            raise _bad(document, "clients", f"names {name}; choose from {', '.join(CLIENT_NAMES)}")
    return tuple(names)


def _as_variant(item: Item, document: FrontMatter) -> Item:
    name = document.keys["replaces"]
    if not isinstance(name, str) or not _NAMES[item.kind][0].fullmatch(name) or name == OWN_NAME:
        raise _bad(document, "replaces", f"must be the name of another {item.kind}")
    if not item.clients:
        raise _bad(document, "replaces", "needs `clients`: those that get this version")
    return item._replace(name=name, is_variant=True)


def _first_line(body: str) -> str:
    return " ".join(body.partition("\n")[0].lstrip("# ").split())[:100] or "(no description)"


def _with_scope(rule: Item, document: FrontMatter) -> Item:
    paths = list(dict.fromkeys(glob for key in _GLOB_KEYS for glob in _texts(document, key)))
    try:
        globs.without_braces(paths)
    except ContentError as error:
        key = next(key for key in _GLOB_KEYS if key in document.keys)
        raise _bad(document, key, error.cause) from None
    always = _switch(document, "alwaysApply")
    if always is False and not paths:
        sentence = "a rule without paths always applies, whatever `alwaysApply` says"
        hint = "Give it `paths`, or make it a skill, which a model loads when it needs it."
        warning = finding(
            "unused_key", rule.path, sentence, hint, line=document.lines["alwaysApply"]
        )
        return rule._replace(warnings=(*rule.warnings, warning))
    return rule if always or _EVERY_FILE & {*paths} else rule._replace(paths=tuple(paths))


def _unused_keys(item: Item, document: FrontMatter) -> Iterator[Condition]:
    known = (*_COMMON_KEYS, *_OWN_KEYS[item.kind])
    for key, line in document.lines.items():
        if key not in known:
            close = get_close_matches(key.lower(), known, 1, 0.8)
            advice = f"write `{close[0]}`" if close else "put it under a client's name"
            sentence = f"no client gets `{key}`, which is not a key of a {item.kind}; {advice}"
            yield finding("unused_key", item.path, sentence, line=line)
    if item.kind is not ItemKind.RULE and document.keys.get("name", item.name) != item.name:
        sentence = f"its name is {item.name}, as the file's is; `name` does not change it"
        yield finding("unused_key", item.path, sentence, line=document.lines["name"])


def _skill_faults(skill: Item, document: FrontMatter, data: bytes) -> Iterator[Condition]:
    """Most clients read a skill where it lies, so harness cannot mend it on the way."""
    faults: list[tuple[str, int | None]] = []
    if not data.startswith(b"---") and document.keys:
        faults.append(("remove the BOM or blank line before its front matter", 1))
    if document.sloppy_line:
        faults.append(("put this value in quotes", document.sloppy_line))
    if document.keys.get("name") != skill.name:
        faults.append((f"give it `name: {skill.name}`", document.lines.get("name", 1)))
    if not skill.description:
        faults.append(("give it a `description`", document.lines.get("description", 1)))
    for advice, line in faults:
        sentence = f"some clients may skip this skill; {advice}"
        yield finding("skill_format", skill.path, sentence, line=line)


def identity(item: Item) -> tuple[Any, str]:
    """Clients call commands and skills alike by `/name`, and some disks ignore case."""
    if item.kind in (ItemKind.COMMAND, ItemKind.SKILL):
        return ItemKind.SKILL, as_skill_name(item.name).casefold()
    return item.kind, item.name.casefold()


def clashes(items: Iterable[Item]) -> Iterator[FileError]:
    """Items of one source folder that a client could not tell apart."""
    alike: dict[tuple[Any, str], list[Item]] = {}
    for item in items:
        earlier = alike.setdefault(identity(item), [])
        rival = next((other for other in earlier if _compete(item, other)), None)
        if rival:
            yield FileError(item.path, f"has the same name as {rival.path}; rename one of them")
        earlier.append(item)


def _compete(one: Item, other: Item) -> bool:
    if one.is_variant and other.is_variant:
        return any(map(other.is_for, one.clients or ()))
    return one.kind is not other.kind or one.is_variant == other.is_variant


def combined(sources: Sequence[Sequence[Item]]) -> list[Item]:
    """The items of several source folders. Of those with one name, the earliest folder's wins."""
    winners: list[Item] = []
    served: dict[tuple[Any, str], frozenset[str]] = {}
    for source in sources:
        for item in sorted(source, key=lambda item: not item.is_variant):
            before = served.get(identity(item), frozenset())
            claimed = (item.is_variant and item.clients) or CLIENT_NAMES
            if not before.issuperset(claimed):
                winners.append(item._replace(replaced_for=before) if before else item)
                served[identity(item)] = before.union(claimed)
    return sorted(winners, key=lambda item: (item.kind, item.name))
