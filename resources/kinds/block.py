"""The kind for our lines, between markers, in a text file that people own."""

import re
from collections.abc import Collection, Mapping

from resources.editors import block
from resources.kinds.file import CONTENT
from resources.kinds.protocol import DiffForm, Kind, edit_text
from resources.meaning import of_markdown
from resources.model import Content, Fields, Key
from resources.storage import Disk
from workspace import files
from workspace.errors import ContentError

MARKDOWN = block.Markers(
    "<!-- harness-agents-managed:start -->", "<!-- harness-agents-managed:end -->", markdown=True
)
GIT_LINES = block.Markers("# harness-managed:start", "# harness-managed:end", markdown=False)

_ANY_MARKER = re.compile(r"^\s*(<!-- harness-agents|# harness)-managed(:.+)?:(start|end)\b", re.M)


class MarkedBlock(Kind):
    """A file can hold several. The key names a block, and the name stands in its markers."""

    medium = Disk()
    form = DiffForm.TEXT

    def __init__(self, markers: block.Markers) -> None:
        self.markers = markers
        self.follows_link_text = markers.markdown

    def subject(self, key: Key, names: Collection[str]) -> str:
        return " ".join(("managed block", *key))

    def meaning(self, path: str, text: str) -> str | None:
        return of_markdown(text) if self.markers.markdown else None

    def laid_out(self, text: str) -> str:
        """Formatters set Markdown off from the markers with blank lines."""
        return "\n" + text.strip("\n") + "\n\n" if self.markers.markdown else text

    def read(self, content: Content, key: Key) -> Fields | None:
        body = block.read(files.decode(content.data), self._markers(key))
        return None if body is None else {CONTENT: body}

    def put(self, content: Content | None, key: Key, fields: Fields) -> Content:
        if _ANY_MARKER.search(fields[CONTENT]):
            raise ContentError("cannot take a block that holds the marker of a managed block")
        return edit_text(content, lambda text: block.put(text, self._markers(key), fields[CONTENT]))

    def remove(
        self, content: Content, key: Key, names: Collection[str], keep: Mapping[str, str]
    ) -> Content:
        return edit_text(content, lambda text: block.remove(text, self._markers(key)))

    def _markers(self, key: Key) -> block.Markers:
        named = ":".join(("", *key, ""))
        start, end, markdown = self.markers
        return block.Markers(start.replace(":", named), end.replace(":", named), markdown)
