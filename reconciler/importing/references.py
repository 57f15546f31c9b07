"""Keep what names a moved file working: links and paths in the texts that move, and in the rest."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from desired_state.clients.registry import CLIENTS, client_folders
from desired_state.content.links import Exists, relinked
from desired_state.content.model import SKILL_FILE, ItemKind
from desired_state.content.placement import places
from reconciler.content.planning import ALL_FORMS
from reconciler.importing.groups import ItemGroup
from reconciler.importing.saved import FOLDER
from resources.kinds.file import as_text
from resources.model import Content
from workspace import git
from workspace.conditions import Condition
from workspace.repo import Repo

_MOST_MENTIONS = 10
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")


class Relocation:
    """Where files and skill folders go. Those in `gone` leave no copy in their old place."""

    def __init__(self, moved: Mapping[str, str], gone: Collection[str], exists: Exists) -> None:
        self.moved, self.gone, self.exists = moved, gone, exists
        names = "|".join(map(re.escape, sorted(gone, key=len, reverse=True)))
        self._mention = re.compile(rf"(?<![\w.-])(?<!~/)(?:{names or '(?!)'})(?![\w-]|\.\w)")

    def new_place(self, path: str) -> str:
        folder = path
        while folder and folder not in self.moved:
            folder = folder.rpartition("/")[0]
        return self.moved[folder] + path.removeprefix(folder) if folder else path

    def text(self, text: str, old_path: str, new_path: str) -> str:
        """Markdown, for its new place."""
        return self._renamed(relinked(text, old_path, new_path, self.exists, self.new_place))

    def file(self, content: Content, old_path: str, new_path: str) -> Content:
        """A file of a skill, which may be a script or an image."""
        if b"\0" in content.data:
            return content
        text = as_text(content.data)
        text = (
            self.text(text, old_path, new_path) if new_path.endswith(".md") else self._renamed(text)
        )
        return content._replace(data=text.encode(errors="surrogateescape"))

    def _renamed(self, text: str) -> str:
        return self._mention.sub(lambda match: self.moved[match[0]], text)


def relocation_of(
    groups: Sequence[ItemGroup], clients: Iterable[str], exists: Exists
) -> Relocation:
    selected = {name: ALL_FORMS[name] for name in clients}
    moved, gone = {}, set()
    for group in groups:
        copies = (place.path for place in places(group.gathered.item(), selected))
        kept = {path.removesuffix(f"/{SKILL_FILE}") for path in copies}
        for original in (original for original in group.originals if original.files):
            becomes_skill = original.kind is not ItemKind.SKILL and group.gathered.skill_files
            moved[original.path] = f"{group.path}/{SKILL_FILE}" if becomes_skill else group.path
            gone |= {original.path} if original.kind and original.path not in kept else set()
    return Relocation(moved, gone, exists)


def rewrite_references(group: ItemGroup, relocation: Relocation) -> None:
    """In an item that is new to the source."""
    gathered, first = group.gathered, group.originals[0]
    gathered.body = relocation.text(gathered.body, first.place, group.path)
    for name, content in gathered.skill_files.items():
        old_path = f"{first.path}/{name}" if first.kind is ItemKind.SKILL else first.path
        gathered.skill_files[name] = relocation.file(content, old_path, f"{group.path}/{name}")


def mentions(
    repo: Repo, groups: Sequence[ItemGroup], relocation: Relocation
) -> list[tuple[str, str]]:
    """Each committed file that stays and names a path which goes, with that path."""
    if not relocation.gone:
        return []
    going = {path for group in groups for original in group.originals for path in original.files}
    found = git.mentions(repo.root, relocation.gone)
    staying = ((file, path) for file, path in found if file not in going)
    return [
        (f, path) for f, path in staying if path in relocation.gone and not f.startswith(FOLDER)
    ]


def is_acted_on(path: str) -> bool:
    """Whether a program or an agent follows the paths in this file, and not only a reader."""
    instructions = {name for client in CLIENTS for name in client.instruction_files}
    in_client_folder = path.partition("/")[0] in client_folders()
    return not path.endswith(_PROSE) or in_client_folder or path.rpartition("/")[2] in instructions


def outdated_prose(found: Sequence[tuple[str, str]], relocation: Relocation) -> Iterator[Condition]:
    lines = [f"{file}: {path} is now {relocation.moved[path]}" for file, path in found]
    if lines:
        message = f"{len(lines)} mentions of a moved file need a new path"
        more = [f"and {len(lines) - _MOST_MENTIONS} more"] if len(lines) > _MOST_MENTIONS else []
        detail = "\n".join([*lines[:_MOST_MENTIONS], *more])
        yield Condition("import.mentioned", "warn", message, detail=detail)
