"""The contract of a resource kind."""

import codecs
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from typing import Protocol

from resources.model import Content, Fields, Key
from resources.storage import Medium
from workspace import files


class DiffForm(Enum):
    """What a kind's fields are to a person who reads a diff of them."""

    TEXT = auto()  # lines, in the field `content`
    ITEMS = auto()  # the items of a list
    MEMBERS = auto()  # named values
    OPAQUE = auto()  # nothing to show


class Kind(Protocol):
    """Pure edits of one file's content. Each raises `ContentError` where it is not safe.

    `remove` undoes `put` byte for byte, given what `empty_containers` said before the `put`.
    """

    medium: Medium
    form: DiffForm = DiffForm.MEMBERS
    shares_file: bool = True  # what else the file holds is somebody else's
    is_exact_copy: bool = False  # it holds another file's bytes, not a text that harness made
    must_run: bool = False  # it is of no use without its run bit
    follows_link_text: bool = False  # a file that holds only another's name stands for that one
    # Fields that tools and checkouts change by accident. They never count as a person's edit.
    incidental: tuple[str, ...] = ()

    def read(self, content: Content, key: Key) -> Fields | None:
        """All fields at `key`, ours and others', or None where there is nothing."""

    def put(self, content: Content | None, key: Key, fields: Fields) -> Content:
        """Set these fields and leave the rest."""

    def remove(
        self, content: Content, key: Key, names: Collection[str], keep: Mapping[str, str]
    ) -> Content:
        """Take these fields out, with containers that they leave empty, except those in `keep`."""

    def subject(self, key: Key, names: Collection[str]) -> str:
        """What a plan calls these fields. Empty where the path says it all."""
        return ".".join(key) or ", ".join(names)

    def laid_out(self, text: str) -> str:
        """A text field as this kind stores it."""
        return text

    def meaning(self, path: str, text: str) -> str | None:
        """A digest of a text field that formatting leaves unchanged. None: every byte counts."""
        return None

    def empty_containers(self, content: Content, key: Key) -> dict[str, str]:
        return {}

    def has_comments(self, content: Content, key: Key, names: Collection[str]) -> bool:
        """Whether replacing or removing these fields would lose a comment."""
        return False


def edit_text(content: Content | None, edit: Callable[[str], str]) -> Content:
    """Apply a text edit, and keep the BOM and the mode."""
    content = content or Content(b"")
    bom = codecs.BOM_UTF8 if content.data.startswith(codecs.BOM_UTF8) else b""
    return content._replace(data=bom + edit(files.decode(content.data)).encode())
