"""Carry the edits of a source file into the original that it came from. Pure."""

from desired_state.content import placeholders, rendering
from desired_state.content.forms import CommandFiles
from desired_state.content.links import AT_ROOT
from desired_state.content.model import SKILL_FILE, ItemKind
from desired_state.content.source import parse_item
from reconciler.content.planning import ALL_FORMS
from reconciler.importing.references import Relocation
from reconciler.importing.saved import SavedMove, SavedOriginal, digest_of
from resources.model import Content
from workspace import files, front_matter
from workspace.errors import ContentError
from workspace.text import with_lf

_NO_KEYS = "---\n---\n\n"


def header_digest(data: bytes) -> str:
    return digest_of(front_matter.parse(files.decode(data)).header.encode())


def with_edits(
    move: SavedMove,
    original: SavedOriginal,
    path: str,
    before: Content | None,
    source: str,
    current: Content,
    back: Relocation,
) -> Content | None:
    """The file at `path`, which held `before`, now that `source` holds `current`.

    A source that no longer parses gives `before`. It stays itself, so nothing is lost.
    """
    try:
        if original.kind is ItemKind.SKILL:
            current = (
                _with_own_keys(current, original.client) if source.endswith(SKILL_FILE) else current
            )
            return back.file(current, source, path) if move.is_new else current
        old = files.decode(before.data) if before else ""
        text = _edited_text(move, original, old, source, current.data, back)
    except ContentError:
        return before or current
    text = text.replace("\n", "\r\n") if "\r\n" in old else text
    return Content(text.encode(), bool(before and before.executable))


def _with_own_keys(skill_file: Content, client: str) -> Content:
    """The keys under the client's name go to the top level, where it reads them."""
    parsed = front_matter.parse(files.decode(skill_file.data))
    own = parsed.keys.get(client)
    if not isinstance(own, dict):
        return skill_file
    keys = {key: value for key, value in parsed.keys.items() if key != client} | own
    return skill_file._replace(data=front_matter.render(keys, parsed.body.lstrip("\n")).encode())


def _edited_text(
    move: SavedMove, original: SavedOriginal, old: str, source: str, data: bytes, back: Relocation
) -> str:
    kind, place = original.kind, original.path if original.files else AT_ROOT
    became_skill = source != move.source
    name = source.rpartition("/")[2].removesuffix(".md")
    item = parse_item(kind if kind and not became_skill else ItemKind.RULE, name, source, data)
    item = item._replace(body=back.text(item.body, source, place))
    form = ALL_FORMS[original.client].files(kind) if kind else None
    if form is None:
        return item.body
    if form.body_key or not (became_skill or header_digest(data) == move.header_digest):
        return rendering.file_text(item, form, original.client, _ignore, "").removeprefix(_NO_KEYS)
    parts = front_matter.split(old)
    header = with_lf(old).removesuffix(parts.body.lstrip("\n")) if parts else ""
    if isinstance(form, CommandFiles) and form.arguments:
        return header + placeholders.for_client(item.body, form, _ignore)
    return header + item.body


def _ignore(loss: str) -> None:
    """The source stays, with all that this client's form cannot hold."""
