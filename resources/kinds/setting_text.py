"""The kind for one setting that holds our prose, in a config file that people own."""

from collections.abc import Collection, Mapping

from resources.kinds.entry import EntryKind, WrongShapeError
from resources.kinds.file import CONTENT
from resources.kinds.protocol import DiffForm
from resources.meaning import of_markdown
from resources.model import Content, Fields, Key


class SettingText(EntryKind):
    """The key names the setting itself, and the field `content` is its value."""

    form = DiffForm.TEXT

    def meaning(self, path: str, text: str) -> str | None:
        return of_markdown(text)

    def read(self, content: Content, key: Key) -> Fields | None:
        text = (super().read(content, key[:-1]) or {}).get(key[-1])
        if not isinstance(text, str | None):
            raise WrongShapeError(key, "text")
        return None if text is None else {CONTENT: text}

    def put(self, content: Content | None, key: Key, fields: Fields) -> Content:
        return super().put(content, key[:-1], {key[-1]: fields[CONTENT]})

    def remove(
        self, content: Content, key: Key, names: Collection[str], keep: Mapping[str, str]
    ) -> Content:
        return super().remove(content, key[:-1], key[-1:], keep)

    def empty_containers(self, content: Content, key: Key) -> dict[str, str]:
        return super().empty_containers(content, key[:-1])

    def has_comments(self, content: Content, key: Key, names: Collection[str]) -> bool:
        return False  # A string holds none.
