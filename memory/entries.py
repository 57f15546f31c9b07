"""One memory, and the forms in which it is shown."""

from typing import Any, Literal, NamedTuple, get_args

from workspace import json_text
from workspace.errors import ContentError
from workspace.text import clip, one_line

EntryType = Literal["decision", "learning", "note", "blocker", "session"]

MAX_ENTRY_CHARACTERS = 100_000
MAX_ID = 2**53  # the largest integer that every JSON reader keeps exact

# In the order that the content hash fixes.
TEXT_FIELDS = (
    "type",
    "title",
    "content",
    "feature",
    "topic_key",
    "why",
    "where",
    "learned",
    "session_key",
)
_SUMMARY_LENGTH = 160
_DETAIL_LENGTH = 400


class Entry(NamedTuple):
    """`id` and `timestamp` are set when it is stored."""

    type: str
    title: str
    content: str
    feature: str | None = None
    topic_key: str | None = None
    why: str | None = None
    where: str | None = None
    learned: str | None = None
    session_key: str | None = None
    timestamp: str = ""
    id: int = 0

    @property
    def texts(self) -> dict[str, str]:
        """The fields that hold something."""
        return {name: getattr(self, name) for name in TEXT_FIELDS if getattr(self, name)}

    @property
    def headline(self) -> str:
        return one_line(self.title, _SUMMARY_LENGTH)

    @property
    def content_hash(self) -> str:
        """The same digest as arufheim-harness computes, so that its entries deduplicate too."""
        from hashlib import sha256

        fields = {name: getattr(self, name) or None for name in TEXT_FIELDS}
        return sha256(json_text.compact(fields).encode()).hexdigest()

    def supersedes(self, other: "Entry | None") -> bool:
        """The newer entry on a topic wins. The hash settles a tie the same way in every clone."""
        if other is None:
            return True
        return (self.timestamp, self.content_hash) > (other.timestamp, other.content_hash)

    def full(self) -> dict[str, Any]:
        stored = {"id": self.id, "timestamp": self.timestamp}
        return {**stored, **self.texts, "content_hash": self.content_hash}

    def compact(self) -> dict[str, Any]:
        details = ("type", "title", "feature", "timestamp", "why", "where", "learned")
        texts = {name: getattr(self, name) for name in details if getattr(self, name)}
        return {
            "id": self.id,
            **{name: clip(text, _DETAIL_LENGTH) for name, text in texts.items()},
            "summary": clip(self.content, _SUMMARY_LENGTH),
        }


def checked(entry: Entry) -> Entry:
    """`entry` as it is stored: blank fields are absent, and half a surrogate pair becomes `?`."""
    texts: dict[str, Any] = {
        name: text.encode(errors="replace").decode() if text.strip() else None
        for name, text in entry._asdict().items()
        if name in TEXT_FIELDS and text is not None
    }
    entry = entry._replace(**texts)
    if entry.type not in get_args(EntryType):
        raise ContentError(f"`type` must be one of {', '.join(get_args(EntryType))}")
    for name in ("title", "content"):
        if not getattr(entry, name):
            raise ContentError(f"`{name}` must not be blank")
    return entry


def session_summary(
    title: str,
    what: str,
    *,
    why: str | None = None,
    where: str | None = None,
    learned: str | None = None,
    next_step: str | None = None,
    feature: str | None = None,
    topic_key: str | None = None,
    session_key: str | None = None,
) -> Entry:
    if not what.strip():
        raise ContentError("`what` must not be blank")
    lines = {"What": what, "Why": why, "Where": where, "Learned": learned, "Next": next_step}
    content = "\n".join(f"{label}: {text}" for label, text in lines.items() if text)
    topic_key = topic_key or session_key
    return Entry("session", title, content, feature, topic_key, why, where, learned, session_key)
