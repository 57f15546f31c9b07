"""What harness took over from a team, kept in `.harness/originals/` so that any clone can undo it.

Each run saves one JSON file, so two branches never conflict here. JSON keeps every byte safe from
git's line ends and from formatters, and no client takes it for instructions.
"""

import base64
import hashlib
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from desired_state.content.model import ItemKind
from resources.model import Address, Content
from workspace import files, json_text
from workspace.config.model import ClientName
from workspace.errors import FileError
from workspace.repo import Repo

FOLDER = ".harness/originals"


class _Saved(BaseModel):
    model_config = ConfigDict(defer_build=True)


class SavedFile(_Saved):
    """How a file differed from the source file that it became. Most of a skill's do not."""

    text: str | None = None
    encoded: str | None = None  # in base 64, where the bytes are not UTF-8
    executable: bool | None = None

    @classmethod
    def of(cls, content: Content, source: Content | None = None) -> Self:
        differs = content.executable != bool(source and source.executable)
        executable = content.executable if differs else None
        if source and source.data == content.data:
            return cls(executable=executable)
        try:
            return cls(text=content.data.decode(), executable=executable)
        except UnicodeDecodeError:
            return cls(encoded=base64.b64encode(content.data).decode(), executable=executable)

    def content(self, source: Content | None = None) -> Content | None:
        """None where only the source had the bytes, and it is gone."""
        source_bit = bool(source and source.executable)
        executable = source_bit if self.executable is None else self.executable
        if self.text is not None:
            return Content(self.text.encode(errors="replace"), executable)
        if self.encoded is not None:
            return Content(base64.b64decode(self.encoded), executable)
        return Content(source.data, executable) if source else None


class SavedField(_Saved):
    """One field of a team's entry in a config file. Nothing else of that file is saved."""

    value: Any = None  # None: the team had no such field
    literal: str | None = None  # the value as the team spelled it
    written: str = ""  # the digest of what harness put in its place


class SavedEntry(_Saved):
    path: str
    kind: Literal["json_entry", "toml_entry", "toml_text"]
    key: tuple[str, ...]
    fields: dict[str, SavedField]

    @property
    def address(self) -> Address:
        return Address(self.path, self.kind, self.key)


class SavedOriginal(_Saved):
    """One client's file, skill folder or setting."""

    client: ClientName
    kind: ItemKind | None = None  # None: plain instructions, such as a CLAUDE.md
    path: str
    files: dict[str, SavedFile] = {}
    setting: SavedEntry | None = None


class SavedMove(_Saved):
    """One item of the source, with the originals that went into it."""

    source: str  # its file, or a skill's folder
    digests: dict[str, str]  # of each of its files after the move
    header_digest: str = ""  # of its front matter
    is_new: bool = False  # the move made it
    replaced: dict[str, SavedFile] = {}  # otherwise: its files that the move edited, as they were
    originals: list[SavedOriginal]


class Takeover(_Saved):
    format_version: Literal[1]
    moves: list[SavedMove] = []
    entries: list[SavedEntry] = []

    def as_file(self, repo: Repo) -> tuple[str, Content]:
        """The names sort in the order of the runs."""
        data = json_text.pretty(self.model_dump(mode="json", exclude_defaults=True)).encode()
        number = len(_names(repo)) + 1
        return f"{FOLDER}/{number:04}-{digest_of(data)[:8]}.json", Content(data)


def digest_of(data: bytes) -> str:
    """The same in a checkout with other line ends."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:32]


def _names(repo: Repo) -> list[str]:
    return [name for name in files.list_names(repo.root / FOLDER) if name.endswith(".json")]


def read_takeovers(repo: Repo) -> dict[str, Takeover]:
    """By path, the newest first. Raises `FileError`."""
    found = {}
    for path in (f"{FOLDER}/{name}" for name in reversed(_names(repo))):
        try:
            found[path] = Takeover.model_validate(json_text.read_json(repo.root / path))
        except ValidationError as error:
            cause = "is damaged, or from a newer harness; restore it from git, or upgrade harness"
            raise FileError(path, cause) from error
    return found
