"""A client's own file as a file of the source: the reverse of `rendering`. Pure.

What the source has a key for goes there. Every other key goes under the client's name, so that
client gets it back.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from desired_state.content import globs, placeholders, rendering
from desired_state.content.forms import CommandFiles, Files, RuleFiles, SubagentFiles
from desired_state.content.model import MAX_TEXT_BYTES, SKILL_FILE, SOURCE_FOLDER, Item, ItemKind
from desired_state.content.source import parse_item, parse_skill
from resources.editors.toml import lines as toml
from resources.model import Content
from workspace import files, front_matter
from workspace.errors import ContentError
from workspace.text import with_lf

_DESCRIPTIVE_KEYS = {"metadata", "license", "compatibility"}  # of a skill: they change no behaviour
_YAML_COMMENT = re.compile(r"(?:^|\s)#[ \t]*(.*\S)", re.MULTILINE)
_TOML_COMMENT = re.compile(
    r'"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:[^"\\]|\\.)*"|\'[^\']*\'|#[ \t]*([^\r\n]*)',
    re.DOTALL,
)


@dataclass
class Gathered:
    """One item on its way into the source."""

    kind: ItemKind
    name: str
    keys: dict[str, Any] = field(default_factory=dict)
    body: str = ""
    comments: list[str] = field(default_factory=list)  # of the front matter
    skill_files: dict[str, Content] = field(default_factory=dict)  # a skill is only these
    remarks: list[str] = field(default_factory=list)  # what a person should know of the move

    @property
    def path(self) -> str:
        """Its file, or a skill's folder."""
        suffix = "" if self.kind is ItemKind.SKILL else ".md"
        return f"{SOURCE_FOLDER}/{self.kind.folder}/{self.name}{suffix}"

    def source_files(self) -> dict[str, Content]:
        if self.kind is ItemKind.SKILL:
            return {f"{self.path}/{name}": content for name, content in self.skill_files.items()}
        return {self.path: Content(self._text().encode())}

    def _text(self) -> str:
        if self.keys or self.comments or self.body.lstrip().startswith("---"):
            return front_matter.render(self.keys, self.body, "\n# ".join(self.comments))
        return self.body

    def item(self) -> Item:
        """As the source's reader will see it. Raises `ContentError` where that would refuse it."""
        if self.kind is ItemKind.SKILL:
            return parse_skill(self.name, f"{self.path}/{SKILL_FILE}", self.skill_files)
        data = self._text().encode()
        if len(data) > MAX_TEXT_BYTES:
            raise ContentError(f"is larger than the limit of {MAX_TEXT_BYTES:,} bytes")
        return parse_item(self.kind, self.name, self.path, data)

    def rename(self, name: str) -> None:
        """A client takes the name in the front matter over that of the file."""
        self.name = name
        if self.kind is ItemKind.SKILL:
            main = self.skill_files[SKILL_FILE]
            line = front_matter.parse(files.decode(main.data)).lines.get("name")
            if line:
                lines = main.data.splitlines(keepends=True)
                end = lines[line - 1][len(lines[line - 1].rstrip(b"\r\n")) :]
                lines[line - 1] = f"name: {name}".encode() + end
                self.skill_files[SKILL_FILE] = main._replace(data=b"".join(lines))
        elif self.kind is not ItemKind.RULE and "name" in self.keys:
            self.keys["name"] = name

    def absorb(self, other: "Gathered", client: str) -> bool:
        """Take in the keys of `client`'s file with the same text. False where they contradict."""
        if self.kind is not other.kind or self.body != other.body:
            return False
        if self.name != other.name and not (self.kind is ItemKind.RULE and self.body):
            return False
        if self.kind is ItemKind.SKILL:
            return _alike(self.skill_files) == _alike(other.skill_files)
        is_for_it = "clients" not in other.keys and client in (self.keys.get("clients") or ())
        same_clients = is_for_it or self.keys.get("clients") == other.keys.get("clients")
        if not same_clients or self.keys.get("readonly") != other.keys.get("readonly"):
            return False
        keys, theirs = dict(self.keys), dict(other.keys.get(client, {}))
        for key in (key for key in ("name", "description") if key in other.keys):
            if keys.setdefault(key, other.keys[key]) != other.keys[key]:
                theirs[key] = other.keys[key]
        present = keys.get(client) or {}
        if any(present.get(key, value) != value for key, value in theirs.items()):
            return False
        if self.kind is ItemKind.RULE:
            keys |= _wider_scope(self, other)
        self.keys = keys | ({client: present | theirs} if theirs else {})
        self.comments += [comment for comment in other.comments if comment not in self.comments]
        self.remarks += other.remarks
        return True

    def absorb_skill(self, other: "Gathered", client: str, has_own_copy: bool) -> bool:
        """Take in `client`'s copy of this skill, where that differs in nothing that it would miss.

        Front matter that only its copy has goes under its name, if it gets a copy of its own.
        """
        if (self.kind, other.kind, self.name) != (ItemKind.SKILL, ItemKind.SKILL, other.name):
            return False
        ours, theirs = self.item(), other.item()
        our_files, their_files = (_alike(s.files) | {SKILL_FILE: b""} for s in (ours, theirs))
        is_same = ours.body == theirs.body and their_files.items() <= our_files.items()
        gained = ours.skill_keys.keys() - theirs.skill_keys.keys() - _DESCRIPTIVE_KEYS
        if not is_same or gained or theirs.client_keys or not ours.is_for(client):
            return False
        keys = {k: v for k, v in theirs.skill_keys.items() if ours.skill_keys.get(k) != v}
        if client in ours.client_keys or not (keys and has_own_copy):
            return keys == ours.keys_for(client)
        main = self.skill_files[SKILL_FILE]
        text = front_matter.with_keys_added(files.decode(main.data), {client: keys})
        self.skill_files[SKILL_FILE] = main._replace(data=text.encode())
        return True


def _alike(skill_files: Mapping[str, Content]) -> dict[str, bytes]:
    return {name: content.data.replace(b"\r\n", b"\n") for name, content in skill_files.items()}


def _wider_scope(one: Gathered, other: Gathered) -> dict[str, Any]:
    """One text for all the files that either was for, where two would load twice."""
    scopes = [one.item().paths, other.item().paths]
    stated = [*scopes[0], *_globs(one.keys.get("paths")), *_globs(other.keys.get("paths"))]
    if not stated or ({*scopes[0]} == {*scopes[1]} and not other.keys.get("alwaysApply")):
        return {}
    return {"paths": list(dict.fromkeys(stated))} | ({} if all(scopes) else {"alwaysApply": True})


def valid_name(kind: ItemKind, name: str) -> str:
    """With room for a suffix."""
    if kind in (ItemKind.RULE, ItemKind.SKILL):
        return re.sub(r"[^\w.-]+", "-", name).strip(".-")[:85] or kind.value
    refused = r"[^a-z0-9_.-]+" if kind is ItemKind.COMMAND else r"[^a-z0-9_-]+"
    return re.sub(refused, "-", name.lower())[:50].strip("_.-") or kind.value


def from_source(item: Item, data: bytes) -> Gathered:
    """What the source has already, so that a client's copy of it can be recognised."""
    if item.kind is ItemKind.SKILL:
        return Gathered(item.kind, item.name, skill_files=dict(item.files))
    return Gathered(item.kind, item.name, *_markdown(files.decode(data)))


def from_text(name: str, text: str) -> Gathered:
    """Instructions with no front matter, as a rule that always applies."""
    return Gathered(ItemKind.RULE, name, body=_trimmed(text))


def from_file(kind: ItemKind, name: str, client: str, form: Files, data: bytes) -> Gathered:
    """A rule, a command or a subagent. Raises `ContentError`."""
    text = files.decode(data)
    own, body, comments = _toml(text, form.body_key) if form.body_key else _markdown(text)
    found = Gathered(kind, valid_name(kind, name), {}, body, comments)
    if isinstance(form, SubagentFiles) and "name" in form.keys and "description" not in own:
        raise ContentError("has no description, so it may be a note and no subagent")
    stated = own.get("name")
    names_itself = isinstance(form, SubagentFiles) and "name" in form.keys
    if names_itself and isinstance(stated, str) and stated == valid_name(kind, stated):
        name = found.name = stated
    if stated and (stated == found.name or kind is ItemKind.RULE):
        found.keys["name"] = own.pop("name")
    about = own.pop("description", None) if isinstance(own.get("description"), str | None) else None
    if about:
        found.keys["description"] = about
    if found.name != name and kind is not ItemKind.RULE and "name" not in own:
        found.remarks.append(f"is now called {found.name}")
    if isinstance(form, RuleFiles):
        _read_scope(found, own, form, client)
        if "clients" in found.keys and found.keys.get("description"):
            return _as_skill(found, {k: v for k, v in own.items() if k != form.always_key})
    elif isinstance(form, CommandFiles):
        if form.limits(own) and not form.enforces_limits:
            raise ContentError(f"has the limit `{form.limits(own)[0]}`, which a copy would lose")
        _read_placeholders(found, form, client)
    elif isinstance(form, SubagentFiles):
        _read_limits(found, own, form, client)
    found.keys |= {client: own} if own else {}
    return found


def _markdown(text: str) -> tuple[dict[str, Any], str, list[str]]:
    document = front_matter.parse(text)
    values = "\n".join(_texts_in(document.keys))
    comments = [
        comment
        for comment in _YAML_COMMENT.findall(document.header)
        if comment.strip("\"'").partition("\\")[0] not in values
        and not rendering.is_notice(comment)
    ]
    return document.keys, _trimmed(document.body), comments


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(inner)
    else:
        yield str(value)


def _toml(text: str, body_key: str) -> tuple[dict[str, Any], str, list[str]]:
    keys = toml.parse(text)
    body = keys.pop(body_key, None)
    if not isinstance(body, str):
        raise ContentError(f"has no text under `{body_key}`")
    comments = filter(None, map(str.strip, _TOML_COMMENT.findall(text)))
    return keys, _trimmed(body), [each for each in comments if not rendering.is_notice(each)]


def _trimmed(body: str) -> str:
    body = re.sub(r"\A(?:[ \t]*\n)+", "", with_lf(body).rstrip())
    return body and f"{body}\n"


def _globs(value: object) -> list[str]:
    parts = value if isinstance(value, list) else [value] if value else []
    if not all(isinstance(part, str) for part in parts):
        raise ContentError("has globs that are not text")
    return [glob for part in parts for glob in globs.split(str(part))]


def _read_scope(rule: Gathered, own: dict[str, Any], form: RuleFiles, client: str) -> None:
    paths = _globs(own.pop(form.paths_key, None))
    if paths:
        rule.keys["paths"] = paths
    if not form.always_key:
        return
    if str(own.pop(form.always_key, None)).lower() == "true":
        rule.keys |= {"alwaysApply": True} if paths else {}
    elif not paths:
        rule.keys["clients"], own[form.always_key] = [client], False
        rule.remarks.append(f"applies only where a person names it, so it stays {client}'s alone")


def _as_skill(rule: Gathered, other_keys: Mapping[str, Any]) -> Gathered:
    """A rule that the model picks by its description is what the other clients call a skill."""
    name = valid_name(ItemKind.SUBAGENT, rule.name).replace("_", "-")
    keys = {"name": name, "description": rule.keys["description"], **other_keys}
    if rule.keys.get("name", name) != name:
        keys.setdefault("metadata", {"title": rule.keys["name"]})
    text = front_matter.render(keys, rule.body, "\n# ".join(rule.comments))
    remark = "becomes a skill, since a model loads it by its description"
    main = {SKILL_FILE: Content(text.encode())}
    return Gathered(ItemKind.SKILL, name, skill_files=main, remarks=[remark])


def _read_placeholders(command: Gathered, form: CommandFiles, client: str) -> None:
    if placeholders.skips_first_argument(command.body, form):
        # Mostly a shell's own `$1`, which no other client should get one higher.
        command.keys["clients"] = [client]
        command.remarks.append(
            f"has numbered arguments but no `$0`, the first in {client}; it stays {client}'s alone"
        )
    command.body = placeholders.from_client(command.body, form)


def _read_limits(subagent: Gathered, own: dict[str, Any], form: SubagentFiles, client: str) -> None:
    if all(own.get(key) == value for key, value in form.readonly.items()):
        subagent.keys["readonly"] = True
        for key in form.readonly:
            del own[key]
    for key, value in form.fixed.items():
        if key not in own:
            own |= {key: form.unstated[key]} if key in form.unstated else {}
        elif own[key] == value:
            del own[key]
        elif own[key] != form.unstated.get(key):
            subagent.keys["clients"] = [client]
            subagent.remarks.append(f"has `{key}: {own[key]}`, so it stays {client}'s alone")
