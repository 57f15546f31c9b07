"""Find the clients' own rules, skills, commands and subagents, and read those that can move."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from desired_state.clients.loading import SHARED_INSTRUCTIONS, imports
from desired_state.clients.model import Client
from desired_state.clients.registry import CLIENTS
from desired_state.clients.repo_files import setting_in
from desired_state.content import gathering, model
from desired_state.content.forms import RulesInSetting
from desired_state.content.gathering import Gathered
from desired_state.content.links import AT_ROOT
from desired_state.content.model import (
    INSTRUCTIONS_NAME,
    LITTER,
    OWN_NAME,
    SKILL_FILE,
    SOURCE_FOLDER,
    ItemKind,
)
from reconciler.content.entries import real_path
from reconciler.importing.credentials import line_with_token
from reconciler.importing.literals import literal_of
from reconciler.importing.saved import SavedEntry, SavedField
from reconciler.inventory import Inventory
from reconciler.repo_files import as_spelled, look_at
from resources.kinds.file import CONTENT, as_text
from resources.kinds.registry import KINDS
from resources.model import Address, Content
from resources.storage import Disk
from workspace import files, git
from workspace.conditions import Condition
from workspace.errors import ContentError, FileError
from workspace.repo import Repo
from workspace.secrets.names import is_secret_file


class Original(NamedTuple):
    client: str
    kind: ItemKind | None  # None: plain instructions, such as a CLAUDE.md
    path: str  # a file, or a skill's folder
    gathered: Gathered
    files: dict[str, Content]  # those that go
    without_blocks: Content | None = None  # the team's part of the one file
    setting: SavedEntry | None = None  # where the text is a setting in a client's config

    @property
    def place(self) -> str:
        """What its relative links start from."""
        return AT_ROOT if self.setting else self.path


class _Candidate(NamedTuple):
    client: Client
    kind: ItemKind
    name: str
    path: str
    paths: list[str]  # a skill's files, or the one file


def left_in_place(path: str, cause: str, hint: str | None = None) -> Condition:
    return Condition("import.left", "warn", f"{path} stays: {cause}", fix_hint=hint, path=path)


class Finder:
    """`is_passed_over` names what is not a client's own: the source, and `scaffold.unmanaged`."""

    def __init__(
        self, repo: Repo, inventory: Inventory, is_passed_over: Callable[[str], bool]
    ) -> None:
        self.repo, self.inventory, self.is_passed_over = repo, inventory, is_passed_over
        self.notes: list[Condition] = []
        self._recorded = {record.path for record in inventory.resources}
        self._generated = {record.path for record in inventory.resources if not record.found}
        self._files = look_at(repo.root, inventory)
        self._link_targets: dict[str, str] = {}  # each with a link that leads to it
        self._seen: set[str] = set()

    def originals(self) -> Iterator[Original]:
        found = [each for place in _places() for each in self._in_place(*place)]
        ignored = git.ignored(self.repo.root, (path for each in found for path in each.paths))
        for each in found:
            main = f"{each.path}/{SKILL_FILE}" if each.kind is ItemKind.SKILL else each.path
            if main in ignored:
                self.notes.append(
                    left_in_place(each.path, "git ignores it")._replace(severity="info")
                )
                continue
            private = [path for path in each.paths if path in ignored]
            if private and main != each.client.content.skills.path_of(each.name):
                cause = f"git ignores {private[0]}, which the skill would no longer lie beside"
                self.notes.append(left_in_place(each.path, cause))
                continue
            try:
                original = self._read(each, [path for path in each.paths if path not in ignored])
            except ContentError as error:
                self._refuse(each.path, error)
                continue
            for path in private:
                self.notes.append(left_in_place(path, "git ignores it, and its skill moves"))
            yield original
        yield from self._instructions()
        yield from self._settings()
        self.notes += _nested_folders(self.repo)

    def _refuse(self, path: str, error: ContentError) -> None:
        subject = error.path if isinstance(error, FileError) and error.path != path else "it"
        subject = subject.removeprefix(f"{self.repo.root}{os.sep}").removeprefix(f"{path}/")
        line = f" (line {error.line})" if error.line else ""
        self.notes.append(left_in_place(path, f"{subject} {error.cause}{line}"))

    def _in_place(self, client: Client, kind: ItemKind, pattern: str) -> Iterator[_Candidate]:
        folder, suffix = pattern.split("/{}")
        if self._is_link(folder):
            return
        is_skill = kind is ItemKind.SKILL
        children = [f"{folder}/{name}" for name in files.list_names(self.repo.root / folder)]
        for path in children if is_skill else self._files_below(folder):
            main = path + suffix if is_skill else path
            name = main.removeprefix(f"{folder}/").removesuffix(suffix)
            is_item = main.endswith(suffix) and "/." not in f"/{name}"
            is_item = is_item and name != OWN_NAME and not f"/{name}".lower().endswith("/readme")
            if not is_item or main in self._seen or main in self._recorded:
                continue
            self._seen.add(main)
            if self.is_passed_over(main) or self._is_link(path):
                continue
            if (self.repo.root / main).is_file():
                paths = list(self._files_below(path)) if is_skill else [path]
                theirs = [each for each in paths if each not in self._generated]
                yield _Candidate(client, kind, name, path, theirs)

    def _files_below(self, folder: str, depth: int = 1) -> Iterator[str]:
        """Links are listed and not followed."""
        if depth >= model.MAX_DEPTH:
            raise FileError(folder, f"lies deeper than the limit of {model.MAX_DEPTH} folders")
        for name in files.list_names(self.repo.root / folder):
            place = self.repo.root / folder / name
            if name in LITTER:
                continue
            if place.is_dir() and not place.is_symlink():
                yield from self._files_below(f"{folder}/{name}", depth + 1)
            else:
                yield f"{folder}/{name}"

    def _is_link(self, path: str) -> bool:
        """A link and its target both stay: one file cannot become two clients' copies."""
        real = real_path(self.repo, path)
        if real == path or not files.exists(self.repo.root / path):
            return real != path
        source = real_path(self.repo, SOURCE_FOLDER)
        if not (f"{real}/".startswith(f"{source}/") or self.is_passed_over(real)):
            self._link_targets[real] = path
            hint = f"Move what it leads to into {SOURCE_FOLDER}/, and remove the link."
            self.notes.append(left_in_place(path, f"it is a link to {real}", hint))
        return True

    def _read(self, found: _Candidate, paths: list[str]) -> Original:
        for target, link in self._link_targets.items():
            if f"{found.path}/".startswith(f"{target}/"):
                raise ContentError(f"is shared through the link {link}")
        if len(paths) > model.MAX_SKILL_FILES:
            raise ContentError(f"holds more than the limit of {model.MAX_SKILL_FILES:,} files")
        contents, room = dict[str, Content](), model.MAX_SKILL_BYTES
        for path in paths:
            is_text = path in (found.path, f"{found.path}/{SKILL_FILE}")
            contents[path] = self._load(path, model.MAX_TEXT_BYTES if is_text else room)
            room -= len(contents[path].data)
        client, kind = found.client, found.kind
        if kind is ItemKind.SKILL:
            inside = {path.removeprefix(f"{found.path}/"): each for path, each in contents.items()}
            gathered = Gathered(kind, gathering.valid_name(kind, found.name), skill_files=inside)
        else:
            form = client.content.files(kind)
            assert form, "a client has places only for the kinds that it has a form for"
            data = contents[found.path].data
            gathered = gathering.from_file(kind, found.name, client.name, form, data)
        gathered.item()
        return Original(client.name, kind, found.path, gathered, contents)

    def _load(self, path: str, limit: int) -> Content:
        if os.path.islink(self.repo.root / path):
            raise FileError(path, "is a link")
        if self.is_passed_over(path):
            raise FileError(path, "is in scaffold.unmanaged")
        if is_secret_file(path.rpartition("/")[2]):
            raise FileError(path, "is named like a file of secrets; have git ignore it")
        try:
            content = Disk().load(self.repo.root / path, limit) or Content(b"")
        except ContentError as error:
            raise error.in_file(path) from error
        line = line_with_token(as_text(content.data))
        if line:
            raise FileError(path, "seems to hold a secret", line)
        return content

    def _instructions(self) -> Iterator[Original]:
        """A CLAUDE.md or its like moves where it is the team's only such text.

        Where there are several, the team chose what each client gets, and they mostly overlap.
        """
        read, text_of = self._files.read, self._files.team_text
        owners = {path: c for c in reversed(CLIENTS) for path in own_instructions(c)}
        loaded = {file.path for client in CLIENTS for file in client.loaded_instructions(read)}
        known = (record for record in self.inventory.resources if record.kind in KINDS)
        generated = {record.path for record in known if not KINDS[record.kind].shares_file}
        paths = [p for p in sorted({*loaded, *owners} - generated) if text_of(p)]
        ignored = git.ignored(self.repo.root, paths)
        texts = {
            path: text_of(path).replace("\r\n", "\n")
            for path in paths
            if path not in ignored and not path.startswith((f"{SOURCE_FOLDER}/", ".harness/"))
        }
        own = [path for path in texts if path in owners and not self.is_passed_over(path)]
        if len(own) < len(texts) or len({*texts.values()}) > 1:
            for path in own:
                follows_shared = SHARED_INSTRUCTIONS in imports(path, texts[path])
                if not follows_shared and texts[path] != texts.get(SHARED_INSTRUCTIONS):
                    others = ", ".join(other for other in texts if other != path)
                    hint = f"Move what every client should get to {SOURCE_FOLDER}/rules/."
                    note = left_in_place(path, f"it may overlap with {others}", hint)
                    self.notes.append(note._replace(severity="info"))
            return
        if any(real_path(self.repo, path) != path for path in own):
            return  # The team shares it through links already.
        if any(as_spelled(self.repo.root, path) != path for path in own):
            return  # Whether a client loads it depends on the system.
        for path in own:
            try:
                content = self._load(path, model.MAX_TEXT_BYTES)
                gathered = gathering.from_text(INSTRUCTIONS_NAME, texts[path])
                gathered.item()
                theirs = self._without_blocks(path, content)
            except ContentError as error:
                self._refuse(path, error)
                continue
            yield Original(owners[path].name, None, path, gathered, {path: content}, theirs)

    def _without_blocks(self, path: str, content: Content) -> Content:
        blocks = KINDS["block"]
        in_the_file = (record for record in self.inventory.resources if record.path == path)
        keys = (record.key for record in in_the_file if KINDS.get(record.kind) is blocks)
        for key in sorted({(), *keys}):
            content = blocks.remove(content, key, [CONTENT], {})
        return content

    def _settings(self) -> Iterator[Original]:
        for client in CLIENTS:
            form = client.content.rules
            if not isinstance(form, RulesInSetting):
                continue
            path = client.hosts[0].new_repo_file
            text = setting_in(self._files.read, path, *form.key)
            if not isinstance(text, str) or not text.strip() or self.is_passed_over(path):
                continue
            address = Address(path, "toml_text", form.key)
            if self._files.written(address) or real_path(self.repo, path) != path:
                continue
            name = f"{path} {'.'.join(form.key)}"
            if git.ignored(self.repo.root, [path]) or line_with_token(text):
                self.notes.append(left_in_place(name, "git ignores it, or it holds a secret"))
            else:
                gathered = gathering.from_text(client.name, text)
                content = Disk().load(self.repo.root / path) or Content(b"")
                field = SavedField(value=text, literal=literal_of(content, address, CONTENT))
                entry = SavedEntry.model_validate({**address._asdict(), "fields": {CONTENT: field}})
                yield Original(client.name, None, name, gathered, {}, setting=entry)


def _nested_folders(repo: Repo) -> Iterator[Condition]:
    """A client loads such a folder only for work below it, which the source has no way to say."""
    folders = {pattern.partition("/{}")[0] for _, _, pattern in _places()}
    tops = {folder.partition("/")[0] for folder in folders} - {".github"} | {SOURCE_FOLDER}
    pathspecs = [f"*/{folder}/*" for folder in sorted({*folders, *tops})]
    marks = "|".join(map(re.escape, sorted({*tops, ".github"})))
    found = (
        re.match(rf".+?/(?:{marks})(?=/)", path)
        for path in git.visible_files(repo.root, *pathspecs)
    )
    for folder in sorted({match[0] for match in found if match}):
        cause = f"it applies only below {folder.rpartition('/')[0]}/"
        yield left_in_place(f"{folder}/", cause)._replace(code="import.nested", severity="info")


def _places() -> Iterator[tuple[Client, ItemKind, str]]:
    """Each pattern once, with the client that owns it. Skills come first, to keep their names."""
    forms = ((client, kind, client.content.files(kind)) for client in CLIENTS for kind in ItemKind)
    own = [(client, kind, form.path) for client, kind, form in forms if form]
    own += [(c, kind, path) for c in CLIENTS for kind, path in c.content.further_places]
    others = [(c, other.kind, other.path) for c in CLIENTS for other in c.content.also_reads]
    places: dict[str, tuple[Client, ItemKind, str]] = {}
    for client, kind, path in (*own, *others):
        if "{}" in path and not path.startswith(f"{SOURCE_FOLDER}/"):
            is_skill = path.endswith(f"/{SKILL_FILE}")  # where a client's commands are skills too
            places.setdefault(path, (client, ItemKind.SKILL if is_skill else kind, path))
    yield from sorted(places.values(), key=lambda place: place[1] is not ItemKind.SKILL)


def own_instructions(client: Client) -> list[str]:
    named = [client.prompts.instructions[0]] if client.prompts.instructions else []
    further = [path for _, path in client.content.further_places if "{}" not in path]
    return [*(path for path in named if path in client.instruction_files), *further]
