"""The Markdown of the notes, edited by section. Headings in Spanish are read too."""

import codecs
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from workflow.backlog import names
from workflow.backlog.paths import Places
from workflow.backlog.store import AdvisedError
from workspace import files, text
from workspace.errors import MergeConflictError
from workspace.markdown import fenced_lines
from workspace.patterns import deferred

PLAN, LOG, NEXT_STEP = "Plan", "Log", "Next step"
EMPTY = "_—_"

_TITLES = {
    "plan": PLAN,
    "log": LOG,
    "bitácora": LOG,
    "next step": NEXT_STEP,
    "próximo paso": NEXT_STEP,
}
_PLACEHOLDERS = ("", EMPTY, "_Sin plan activo._", "_Sin entradas._", "_Nada pendiente._")
_CONFLICT = deferred(r"^<{7} ", re.MULTILINE)
_HEADING = deferred(r"##\s")
_FEATURE = deferred(r"^(- \*\*(?:Active feature|Feature en curso):\*\*).*", re.MULTILINE)
_STARTED = deferred(r"^(- \*\*(?:Started|Inicio):\*\*).*", re.MULTILINE)
_OWNER = deferred(r"\*\*\s*([0-9]{1,15}):(.*?)(?: \((?:pending|spec_ready|blocked)\))?\s*$")
_STRUCTURE = deferred(r"^( {0,3})(\\*+(?:##?(?:\s|$)|<{7}|>{7}|```+[^`]*$|~~~))")
_ESCAPED = deferred(r"^( {0,3})\\(\\*+(?:##?(?:\s|$)|<{7}|>{7}|```+[^`]*$|~~~))")


def as_text(words: str) -> str:
    """`words`, unable to open a section, to leave a fence open or to pass for a merge conflict."""
    return _outside_code(_STRUCTURE, r"\1\\\2", words)


def _outside_code(pattern: re.Pattern[str], replacement: str, words: str) -> str:
    """Code fences are literal, but for the few lines that are read as structure even there."""
    code, lines = fenced_lines(words), words.split("\n")
    for index, line in enumerate(lines):
        bare = line.lstrip("\\")
        if index not in code or _is_own_heading(bare) or bare.startswith(("<" * 7, ">" * 7)):
            lines[index] = pattern.sub(replacement, line)
    return "\n".join(lines)


def _is_own_heading(line: str) -> bool:
    return bool(_HEADING.match(line)) and names.folded(line[2:].strip()) in _TITLES


def _split(markdown: str) -> list[str]:
    """The header, then each section. A `## ` in a code fence opens none."""
    parts: list[str] = []
    for chunk in _cut_before(markdown, lambda _, line: _is_own_heading(line)):
        code = fenced_lines(chunk)
        pieces = _cut_before(chunk, lambda i, line: i not in code and bool(_HEADING.match(line)))  # noqa: B023 (called at once)
        parts += pieces[1:] if parts else pieces
    return parts


def _cut_before(markdown: str, opens: Callable[[int, str], bool]) -> list[str]:
    starts, offset = [0], 0
    for index, line in enumerate(markdown.split("\n")):
        if line.startswith("##") and opens(index, line):
            starts.append(offset)
        offset += len(line) + 1
    return [markdown[start:end] for start, end in pairwise([*starts, len(markdown)])]


def as_list_item(words: str) -> str:
    return "- " + re.sub(r"\n(?=.)", "\n  ", as_text(words))


def is_placeholder(body: str) -> bool:
    return body.strip() in _PLACEHOLDERS


def title_of(section: str) -> str:
    heading = section.partition("\n")[0].removeprefix("##").strip()
    return _TITLES.get(names.folded(heading), heading)


def body_of(section: str) -> str:
    body = section.partition("\n")[2].strip("\n").rstrip()
    return "" if is_placeholder(body) else body


class Notes:
    """`header` is what stands before the first `## `; each section begins with its heading."""

    def __init__(self, markdown: str) -> None:
        self.header, *self.sections = _split(markdown)

    def __str__(self) -> str:
        return self.header + "".join(self.sections)

    @property
    def owner(self) -> tuple[int, str] | None:
        """The id and name of the feature that the notes are about."""
        line = _FEATURE.search(self.header)
        named = _OWNER.search(line[0]) if line else None
        return (int(named[1]), named[2]) if named else None

    @property
    def is_blank(self) -> bool:
        return not any(map(body_of, self.sections))

    def feature_lines(self) -> tuple[str | None, str | None]:
        """What the header says of the feature and of its start."""
        lines = (pattern.search(self.header) for pattern in (_FEATURE, _STARTED))
        feature, started = (
            line[0].removeprefix(line[1]).strip() if line else None for line in lines
        )
        return feature, started

    def name_feature(self, feature: str, started: str | None) -> None:
        if not _FEATURE.search(self.header):
            self.header = f"{self.header.rstrip()}\n\n- **Active feature:**\n\n".lstrip()
        self.header = _FEATURE.sub(lambda line: f"{line[1]} {feature}", self.header, count=1)
        if started:
            self.header = _STARTED.sub(lambda line: f"{line[1]} {started}", self.header, count=1)

    def body(self, title: str) -> str:
        return next((body_of(each) for each in self.sections if title_of(each) == title), "")

    def words(self, title: str) -> str:
        """A section's body as it was handed in."""
        return _outside_code(_ESCAPED, r"\1\2", self.body(title))

    def log(self, line: str) -> None:
        self.set_body(LOG, f"{self.body(LOG)}\n{line}".lstrip("\n"))

    def set_body(self, title: str, body: str) -> None:
        titles = [title_of(section) for section in self.sections]
        if title not in titles:
            whole = f"{str(self).rstrip()}\n\n## {title}\n\n{body}\n".lstrip()
            self.header, *self.sections = _split(whole)
            return
        index = titles.index(title)
        heading = self.sections[index].partition("\n")[0]
        gap = "\n" if index < len(titles) - 1 else ""
        self.sections[index] = f"{heading}\n\n{body}\n{gap}"


def read_markdown(path: Path, seed: str) -> str:
    """Refuses a conflict: what was written between the markers would not survive `repair`."""
    content = text.with_lf(files.read_text(path) or "")
    marker = _CONFLICT.search(content) if "\n>>>>>>> " in content else None
    if marker:
        line = content.count("\n", 0, marker.start()) + 1
        raise AdvisedError(MergeConflictError(line).in_file(path))
    return content if content.strip() else seed


def write_markdown(places: Places, path: Path, markdown: str) -> None:
    """Keeps the file's BOM and line ends. Writes nothing where nothing changes."""
    before = files.read_bytes(path) or b""
    after = in_style_of(before, markdown)
    if after != before:
        places.write(path, after)


def in_style_of(model: bytes, markdown: str) -> bytes:
    content = markdown.encode(errors="replace")
    if model.partition(b"\n")[0].endswith(b"\r"):
        content = content.replace(b"\n", b"\r\n")
    return codecs.BOM_UTF8 + content if model.startswith(codecs.BOM_UTF8) else content
