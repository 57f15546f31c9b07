"""Kinds that own a whole file or folder."""

import os
from collections.abc import Collection, Mapping

from resources.kinds.protocol import DiffForm, Kind
from resources.meaning import of_file
from resources.model import Content, Fields, Key
from resources.storage import Medium

CONTENT = "content"


def as_text(data: bytes) -> str:
    """Any bytes, reversibly: a user's file in our place need not be text."""
    return data.decode(errors="surrogateescape")


class WholeFile(Kind):
    """One field, `content`, read without a BOM and with LF line ends."""

    shares_file = False

    def __init__(self, medium: Medium, form: DiffForm = DiffForm.TEXT) -> None:
        self.medium, self.form = medium, form

    def subject(self, key: Key, names: Collection[str]) -> str:
        return ""

    def meaning(self, path: str, text: str) -> str | None:
        return of_file(path, text)

    def read(self, content: Content, key: Key) -> Fields:
        return {CONTENT: as_text(content.data).removeprefix("\ufeff").replace("\r\n", "\n")}

    def put(self, content: Content | None, key: Key, fields: Fields) -> Content:
        data: bytes = fields[CONTENT].encode(errors="surrogateescape")
        if content is None:
            return Content(data)
        return content._replace(
            data=data.replace(b"\n", b"\r\n") if b"\r\n" in content.data else data
        )

    def remove(
        self, content: Content, key: Key, names: Collection[str], keep: Mapping[str, str]
    ) -> Content:
        return Content(b"")


class Script(WholeFile):
    """A file that only runs with LF line ends, no BOM, and its run bit."""

    incidental = ("unix_text", "executable")
    must_run = True

    def read(self, content: Content, key: Key) -> Fields:
        text = super().read(content, key)[CONTENT]
        unix_text = text == as_text(content.data)
        return {CONTENT: text, "unix_text": unix_text, "executable": content.executable}

    def put(self, content: Content | None, key: Key, fields: Fields) -> Content:
        present = self.read(content, key) if content else {}
        return super().put(None, key, {**present, **fields})._replace(executable=True)


class Copy(WholeFile):
    """A file of exact bytes, such as an image, with or without a run bit."""

    is_exact_copy = True
    incidental = ("executable", "crlf")  # Git changes the line ends of text as it checks out.

    def meaning(self, path: str, text: str) -> None:
        return None

    def read(self, content: Content, key: Key) -> Fields:
        return copy_fields(content.data, content.executable)

    def put(self, content: Content | None, key: Key, fields: Fields) -> Content:
        merged = {**self.read(content or Content(b""), key), **fields}
        data = merged[CONTENT].encode(errors="surrogateescape")
        return Content(
            data.replace(b"\n", b"\r\n") if merged["crlf"] else data, merged["executable"]
        )


def copy_fields(data: bytes, executable: bool) -> Fields:
    """Windows has no run bit, and `Disk` calls every file there executable."""
    crlf = 0 < data.count(b"\n") == data.count(b"\r\n")
    text = as_text(data.replace(b"\r\n", b"\n") if crlf else data)
    return {CONTENT: text, "executable": executable or os.name == "nt", "crlf": crlf}


def script_fields(text: str) -> Fields:
    return {CONTENT: text, "unix_text": True, "executable": True}
