"""What a client loads from a repo as a session starts at its root, read from the files on disk."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from desired_state.clients.model import Client
from desired_state.clients.registry import CLIENTS
from desired_state.content import globs
from desired_state.content.forms import Files, RuleFiles, RulesInSetting, RulesListed
from desired_state.content.limits import LOCK, says_locked
from desired_state.content.model import SKILL_FILE, SOURCE_FOLDER, ItemKind, as_skill_name
from reconciler.repo_files import reader
from resources.editors import toml
from resources.kinds.file import CONTENT
from resources.kinds.registry import KINDS
from resources.model import Content, Key
from workflow.metrics import estimate_tokens
from workspace import front_matter
from workspace.errors import ContentError
from workspace.repo import Repo

INSTRUCTIONS = "instructions"

_SHORTEST_REPEAT = 20  # characters; a shorter text may stand in another by chance
_OUR_BLOCK = re.compile(r"<!-- (harness-agents-managed[\w:-]*):start -->.*?\1:end -->", re.DOTALL)
_IMPORT_LINE = re.compile(r"^@\S+\s*$", re.MULTILINE)
_SOURCE_PATTERNS = {
    kind: f"{SOURCE_FOLDER}/{kind.folder}/{{}}" + (f"/{SKILL_FILE}" if kind == "skill" else ".md")
    for kind in ItemKind
}


class LoadState(StrEnum):
    LOADED = "loaded"  # its whole text is sent
    TWICE = "twice"  # the same, but the text has been sent already
    CUT = "cut"  # only its start is sent
    LISTED = "listed"  # the model is told of it, and gets the text on demand
    ON_DEMAND = "on_demand"  # nothing is sent at the start
    HIDDEN = "hidden"  # it is in the repo, and this client does not get it


class ContextEntry(NamedTuple):
    kind: str  # `instructions`, or an `ItemKind`
    path: str
    state: LoadState
    text: str = ""  # what is sent at the start
    name: str = ""
    note: str = ""

    @property
    def tokens(self) -> int:
        return estimate_tokens(len(self.text.encode()))

    def as_json(self) -> dict[str, Any]:
        stated = {key: getattr(self, key) for key in ("name", "note") if getattr(self, key)}
        return {
            "kind": self.kind,
            "path": self.path,
            "state": self.state,
            "tokens": self.tokens,
        } | stated


class ClientContext(NamedTuple):
    client: str
    entries: list[ContextEntry]

    @property
    def tokens(self) -> int:
        return sum(entry.tokens for entry in self.entries)

    def as_json(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "entries": [entry.as_json() for entry in self.entries]}


class _File(NamedTuple):
    """A rule, a skill, a command or a subagent, in anyone's form."""

    kind: ItemKind
    name: str
    path: str
    text: str
    keys: dict[str, Any]
    body: str
    fault: str = ""

    @property
    def identity(self) -> tuple[ItemKind, str]:
        if self.kind in (ItemKind.COMMAND, ItemKind.SKILL):
            return ItemKind.SKILL, as_skill_name(self.name)
        return self.kind, self.name


def read_contexts(repo: Repo, clients: Sequence[Client]) -> list[ClientContext]:
    disk = _ItemFiles(repo.root)
    return [ClientContext(client.name, _entries(disk, client)) for client in clients]


class _ItemFiles:
    """Reads each folder once, for all clients."""

    def __init__(self, root: Path) -> None:
        self.root, self.text = root, reader(root)
        self._found: dict[str, list[_File]] = {}

    def matching(self, glob: str) -> list[str]:
        try:
            return sorted(path.relative_to(self.root).as_posix() for path in self.root.glob(glob))
        except (NotImplementedError, ValueError):  # An absolute pattern, or none at all.
            return []

    def files(self, kind: ItemKind, pattern: str) -> list[_File]:
        if pattern not in self._found:
            self._found[pattern] = list(self._read_files(kind, pattern))
        return self._found[pattern]

    def _read_files(self, kind: ItemKind, pattern: str) -> Iterator[_File]:
        before, _, after = pattern.partition("{}")
        kind = ItemKind.SKILL if after == f"/{SKILL_FILE}" else kind
        for path in self.matching(f"{before}{'*' if kind is ItemKind.SKILL else '**/*'}{after}"):
            name = path.removeprefix(before).removesuffix(after).replace("/", "-")
            text = self.text(path)
            if text is None:
                continue
            try:
                if path.endswith(".toml"):
                    yield _File(kind, name, path, text, toml.parse(text), "")
                else:
                    document = front_matter.parse(text)
                    yield _File(kind, name, path, text, document.keys, document.body.strip())
            except ContentError as error:
                yield _File(kind, name, path, text, {}, text.strip(), error.cause)


def _entries(disk: _ItemFiles, client: Client) -> list[ContextEntry]:
    entries = list(_instructions(disk, client))
    entries += _rules_in_config(disk, client, {entry.path for entry in entries})
    taken: dict[tuple[ItemKind, str], _File] = {}
    for kind in ItemKind:
        form = client.content.files(kind)
        for found in (f for p in client.content.patterns(kind) for f in disk.files(kind, p)):
            is_first = taken.setdefault(found.identity, found) is found
            if isinstance(form, RuleFiles):
                entries.append(_rule(found, form))
            elif form and is_first and all(entry.path != found.path for entry in entries):
                entries.append(_named(found, form, _is_locked(disk, found, client)))
    entries = list(_with_repeats_marked(entries))
    return [*entries, *_hidden(disk, entries, taken)]


def _instructions(disk: _ItemFiles, client: Client) -> Iterator[ContextEntry]:
    for loaded in client.loaded_instructions(disk.text):
        state, note = LoadState.LOADED, f"through {loaded.via}" if loaded.via else ""
        if loaded.cut:
            state, note = (
                LoadState.CUT,
                f"only its first {len(loaded.text.encode()):,} bytes are sent",
            )
        yield ContextEntry(INSTRUCTIONS, loaded.path, state, loaded.text, note=note)


def _rules_in_config(disk: _ItemFiles, client: Client, loaded: set[str]) -> Iterator[ContextEntry]:
    form = client.content.rules
    for config in client.hosts[0].repo_files:
        if isinstance(form, RulesInSetting):
            text = _setting(disk, config, "toml_text", form.key).get(CONTENT)
            if text:
                yield ContextEntry(
                    ItemKind.RULE, config, LoadState.LOADED, text, note=".".join(form.key)
                )
        elif isinstance(form, RulesListed):
            for glob in _setting(disk, config, "json_items", form.key):
                if "://" in glob or glob.startswith(("/", "~")):
                    yield ContextEntry(
                        ItemKind.RULE, glob, LoadState.LOADED, note="outside; not counted"
                    )
                    continue
                for path in disk.matching(glob):
                    text = None if path in loaded else disk.text(path)
                    if text:
                        loaded.add(path)
                        yield ContextEntry(
                            ItemKind.RULE, path, LoadState.LOADED, text, note=f"named in {config}"
                        )


def _setting(disk: _ItemFiles, path: str, kind: str, key: Key) -> dict[str, Any]:
    text = disk.text(path)
    try:
        return dict((text and KINDS[kind].read(Content(text.encode()), key)) or {})
    except ContentError:
        return {}  # doctor reports a config that is broken.


def _rule(rule: _File, form: RuleFiles) -> ContextEntry:
    value = rule.keys.get(form.paths_key) or rule.keys.get("paths") or []
    paths = globs.split(",".join(map(str, value)) if isinstance(value, list) else str(value))
    entry = ContextEntry(
        ItemKind.RULE, rule.path, LoadState.ON_DEMAND, name=rule.name, note=rule.fault
    )
    description = str(rule.keys.get("description") or "")
    if form.always_key:
        is_always = rule.keys.get(form.always_key) is True
    else:
        is_always = not paths or "**" in paths
    if is_always:
        return entry._replace(
            state=LoadState.LOADED, text=rule.text if form.sends_keys else rule.body
        )
    entry = entry._replace(note=f"for {', '.join(paths)}" if paths else "when asked for")
    if form.listing:
        line = " ".join((*paths, rule.path, description))
        return entry._replace(state=LoadState.LISTED, text=line)
    return entry


def _is_locked(disk: _ItemFiles, found: _File, client: Client) -> bool:
    """Whether only a person can start it in this client."""
    form = client.content.skills
    if form.hides_on_request or found.kind is not ItemKind.SKILL:
        return form.hides_on_request and found.keys.get(LOCK) is True
    if form.policy_file:
        return says_locked(disk.text(found.path.removesuffix(SKILL_FILE) + form.policy_file) or "")
    switch, name = form.switch, str(found.keys.get("name") or found.name)
    return switch is not None and any(
        _setting(disk, config, switch.kind, switch.key).get(name) == (switch.value or name)
        for config in client.hosts[0].repo_files
    )


def _named(found: _File, form: Files, is_locked: bool) -> ContextEntry:
    """A skill, a command or a subagent."""
    entry = ContextEntry(
        found.kind, found.path, LoadState.ON_DEMAND, name=found.name, note=form.caveat
    )
    if found.fault:
        return entry._replace(note=f"may be skipped: {found.fault}")
    if not form.listing or is_locked:
        return entry
    stated = {"name": found.name, "description": found.keys.get("description") or ""}
    line = ": ".join(str(stated[key]) for key in form.listing)
    return entry._replace(state=LoadState.LISTED, text=line)


def _own_words(text: str) -> str:
    """The text that tells the model something, whichever file holds it."""
    with suppress(ContentError):
        text = front_matter.parse(text).body
    return _IMPORT_LINE.sub("", _OUR_BLOCK.sub("", text)).strip()


def _with_repeats_marked(entries: Sequence[ContextEntry]) -> Iterator[ContextEntry]:
    earlier: list[tuple[ContextEntry, str]] = []
    for entry in entries:
        if entry.state is not LoadState.LOADED:
            yield entry
            continue
        words = _own_words(entry.text)
        for other, other_words in earlier:
            is_long = len(words) >= _SHORTEST_REPEAT
            if other.path == entry.path or (is_long and words in other_words):
                again = (
                    "it is loaded already"
                    if other.path == entry.path
                    else f"{other.path} has this text"
                )
                entry = entry._replace(
                    state=LoadState.TWICE, note="; ".join(filter(None, (entry.note, again)))
                )
                break
        earlier.append((entry, words))
        yield entry


def _hidden(
    disk: _ItemFiles, entries: Sequence[ContextEntry], taken: Collection[tuple[ItemKind, str]]
) -> Iterator[ContextEntry]:
    """What the repo has for some client, and this one gets in no form."""
    sent = "\n".join(entry.text for entry in entries).replace("\r\n", "\n")
    shown = {entry.path for entry in entries}
    for path in dict.fromkeys(path for client in CLIENTS for path in client.instruction_files):
        if path not in shown and _own_words(disk.text(path) or "") not in sent:
            yield ContextEntry(INSTRUCTIONS, path, LoadState.HIDDEN)
    # Rules are the same where their text is, and the others where their name is.
    alike: dict[object, list[_File]] = {}
    for kind, source in _SOURCE_PATTERNS.items():
        patterns = [source, *(p for client in CLIENTS for p in client.content.patterns(kind))]
        for found in (f for pattern in dict.fromkeys(patterns) for f in disk.files(kind, pattern)):
            if found.name.lower() != "readme":
                key = found.body if kind is ItemKind.RULE else found.identity
                alike.setdefault(key, []).append(found)
    for first, *copies in alike.values():
        if first.kind is ItemKind.RULE:
            paths = [found.path for found in (first, *copies)]
            pointers = (f"/{ItemKind.RULE.folder}/{first.name}.md`", *(f"`{p}`" for p in paths))
            arrives = bool(shown & {*paths}) or any(t in sent for t in (first.body, *pointers))
        else:
            arrives = first.identity in taken
        if not arrives:
            yield ContextEntry(first.kind, first.path, LoadState.HIDDEN, name=first.name)
