"""A feature's spec, in any of its forms: whether it is complete, and its digest."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from workflow.backlog.feature import Feature
from workflow.backlog.paths import SPEC_FILES, SPECS_NAME, Places
from workflow.gates import requirements as notation
from workflow.gates.requirements import Requirements, cited
from workspace import files, git, markdown, text
from workspace.errors import ContentError, FileError
from workspace.patterns import deferred

Form = Literal["four_files", "one_file", "kiro", "spec_kit", "openspec", "unknown"]

MAX_DOCUMENT_BYTES = 1024 * 1024
MAX_LINES_WITH_FENCES = 25_000  # The Markdown parser takes half a minute for ten times as many.
MAX_FOLDER_ENTRIES = 500
ONE_FILE = "spec.md"

SHAPES = {
    "spec_summary.md": "the lines Goal:, Touch:, Constraints:, Verify: and Tasks:",
    "requirements.md": "one testable requirement a line, as `- R1: When X, the system shall Y`",
    "design.md": "the lines Decision:, Touch:, Constraints: and Verify:",
    "tasks.md": "lines such as `- [ ] T1 Do Z (R1)`, citing every R<n>",
}
ONE_FILE_SHAPE = (
    "the goal, requirements as `- R1: When X, the system shall Y`, "
    "and tasks as `- [ ] T1 Do Z (R1)`"
)

_LIST_MARK = r"(?:[-*+•]|[0-9]+[.)])"
_TICKED = deferred(rf"^([^\S\n]*+{_LIST_MARK}[^\S\n]++)\[[xX]\]", re.MULTILINE)
# Kiro also marks a task as running or queued.
_MARKED = deferred(rf"^(\s*+{_LIST_MARK}\s++)\[[xX~-]\]")
_TASK_LINE = deferred(rf"\s|{_LIST_MARK}\s|\||\W*+T[0-9]")
_TASK_AMONG_PROSE = deferred(rf"\s*+{_LIST_MARK}\s++\[[ xX~-]\]|[\W0-9]*+T[0-9]")
_TASKS_HEADING = deferred(r"\s*+#++\W*+(?:tasks?|tareas)\b", re.IGNORECASE)
_OPEN_TASK = deferred(rf"\s*+{_LIST_MARK}\s++\[\s\]")
_BARE_HEADING = deferred(r"\s*+#++(?!\W*+[RT][0-9])")
_TICKED_IN_PLACE = deferred(
    rf"{SPECS_NAME}/[^/]+/(?:{'|'.join(map(re.escape, (*SPEC_FILES, ONE_FILE)))})"
    r"|(?:.*/)?(?:\.kiro/specs|openspec/changes)/[^/]+/tasks\.md"
)
_QUESTION = deferred(r"(?im)^.*?\[NEEDS[ _]CLARIFICATION\b(?:[^\]]{0,1000}+\])?.*")
# How spec-kit's templates and checklists speak of the marker.
_ABOUT_QUESTIONS = deferred(r"(?i)CLARIFICATION(?:\]\W*+markers?\b|: specific question\])")


class Spec(NamedTuple):
    folder: str  # relative to the repo
    texts: dict[str, str]  # by path in the folder

    @property
    def form(self) -> Form:
        return self._defined()[0]

    @property
    def requirements(self) -> list[str]:
        return list(self.criteria)

    @property
    def criteria(self) -> Requirements:
        form, found = self._defined()
        if form == "four_files" and not found:
            # 2.0.0 also read code fences, and what it approved still needs its evidence.
            return notation.r_numbers(
                markdown.without_comments(self.texts["requirements.md"]).split("\n")
            )
        return found

    @property
    def is_unwritten(self) -> bool:
        return not any(self.texts.values())

    @property
    def overview(self) -> str:
        """The file to read first."""
        return min(self.texts, key=_reading_order, default="")

    @property
    def digest(self) -> str:
        """Ticked boxes aside, and whatever an editor changes by saving."""
        digest = hashlib.sha256()
        if "spec_summary.md" in self.texts:
            parts = [_TICKED.sub(r"\1[ ]", self.texts[name]) for name in SPEC_FILES]
        else:
            parts = sorted(f"{name}\0{_unticked(content)}" for name, content in self.texts.items())
        for part in parts:
            lines = unicodedata.normalize("NFC", part).rstrip().split("\n")
            joined = "\n".join(line.rstrip() for line in lines)
            digest.update(joined.encode(errors="replace") + b"\0")
        return f"sha256:{digest.hexdigest()}"

    @property
    def open_requirements(self) -> list[str]:
        """The `R<n>` of the tasks that are not ticked."""
        unticked = filter(_OPEN_TASK.match, self._task_lines())
        return list(dict.fromkeys(name for line in unticked for name in cited(line)))

    @property
    def open_questions(self) -> list[str]:
        """Each line with a `[NEEDS CLARIFICATION]`, after the name of its file."""
        found = []
        for name in self.texts:
            for line in _QUESTION.findall("\n".join(self._lines(name))):
                is_marked = _QUESTION.search(markdown.without_inline_code(line))
                if is_marked and not _ABOUT_QUESTIONS.search(line):
                    found.append(f"{name}: {text.one_line(line.lstrip('-+• '), 500)}")
        return found

    def problems(self) -> list[str]:
        """What is missing, each with the way to supply it."""
        form, defined = self._defined()
        if form == "four_files":
            return self._four_file_problems(defined)
        if form == "one_file":
            return self._task_problems(defined, ONE_FILE)
        if form != "unknown":
            return []  # The tool that wrote it has its own rules for tasks.
        return [
            f"No requirement was found in {self.folder}/. In {ONE_FILE}, write {ONE_FILE_SHAPE}. "
            "Also read: `### Requirement 1` in requirements.md (Kiro), `- **FR-001**:` in spec.md "
            "(spec-kit) and `### Requirement: Name` in any spec.md (OpenSpec)."
        ]

    def _lines(self, name: str) -> list[str]:
        return markdown.prose(self.texts.get(name, ""))

    def _defined(self) -> tuple[Form, Requirements]:
        if "spec_summary.md" in self.texts:
            return "four_files", notation.r_numbers(self._lines("requirements.md"))
        main = self._lines(ONE_FILE)
        deltas = [name for name in self.texts if name.endswith(f"/{ONE_FILE}")]
        listed = self._lines("requirements.md")
        found = notation.kiro_headings(listed)
        if found:
            return "kiro", found
        found = notation.spec_kit_ids(main) or notation.spec_kit_ids(listed)
        if found:
            return "spec_kit", found
        in_deltas = (line for name in deltas for line in ("#  .", *self._lines(name)))
        found = notation.openspec_headings([*main, *in_deltas])
        if found:
            return "openspec", found
        found = notation.r_numbers(main)
        return "one_file" if found else "unknown", found

    def _task_lines(self) -> Iterator[str]:
        yield from filter(_TASK_LINE.match, self._lines("tasks.md"))
        under_tasks = False
        for line in self._lines(ONE_FILE):
            if line.startswith("#"):
                under_tasks = bool(_TASKS_HEADING.match(line))
            if _TASK_AMONG_PROSE.match(line) or (under_tasks and _TASK_LINE.match(line)):
                yield line

    def _has_content(self, name: str) -> bool:
        lines = markdown.without_comments(self.texts[name]).split("\n")
        body = (line for line in lines if not _BARE_HEADING.match(line))
        return any(character.isalnum() for line in body for character in line)

    def _four_file_problems(self, defined: Requirements) -> list[str]:
        if self.is_unwritten:
            four = " ".join(f"{self.folder}/{name}: {shape}." for name, shape in SHAPES.items())
            return [
                f"Write {self.folder}/{ONE_FILE} (and no spec_summary.md): {ONE_FILE_SHAPE}.",
                f"Or, for a large design, write four files. {four}",
            ]
        empty = [name for name in SPEC_FILES if not self._has_content(name)]
        found = [f"Write {self.folder}/{name}: {SHAPES[name]}." for name in empty]
        if "requirements.md" not in empty and not defined:
            found.append(
                f"No line of {self.folder}/requirements.md opens with R<n>, outside code fences. "
                f"Write {SHAPES['requirements.md']}."
            )
        return found if "tasks.md" in empty else found + self._task_problems(defined, "tasks.md")

    def _task_problems(self, defined: Requirements, file: str) -> list[str]:
        covered = {name for line in self._task_lines() for name in cited(line)}
        uncovered = [name for name in defined if name not in covered]
        if uncovered:
            return [
                f"Add a task for {text.listed(uncovered)} to {self.folder}/{file}, "
                f"as `- [ ] T1 Do Z ({uncovered[0]})`."
            ]
        return []


def _unticked(content: str) -> str:
    code = markdown.fenced_lines(content)
    lines = enumerate(content.split("\n"))
    return "\n".join(line if i in code else _MARKED.sub(r"\1[ ]", line) for i, line in lines)


def is_spec_file(path: str) -> bool:
    """Whether tasks are ticked in this file. That is no change to what the tests ran on."""
    return bool(_TICKED_IN_PLACE.fullmatch(path))


def spec_folder(places: Places, feature: Feature, revision: str | None = None) -> str:
    """Relative to the repo: the folder that the feature was given, else `specs/<name>`."""
    given = feature.get("spec_folder")
    if given and isinstance(given, str):
        return _after_archiving(places, given, revision)
    return places.repo.display(places.spec_folder(feature["name"]))


def _after_archiving(places: Places, folder: str, revision: str | None) -> str:
    """OpenSpec moves a finished change from `changes/NAME` to `changes/archive/DATE-NAME`."""
    changes, _, name = folder.rstrip("/").rpartition("/")
    if not f"/{changes}".endswith("/openspec/changes"):
        return folder
    root, archive = places.repo.root, f"{changes}/archive"
    if revision is None:
        in_place = files.exists(root / folder)
        names = [] if in_place else files.list_names(root / archive)
    else:
        paths = git.files_at(root, revision, changes)
        in_place = any(path.startswith(f"{name}/") for path in paths)
        names = [path.split("/")[1] for path in paths if path.startswith("archive/")]
    dated = [each for each in names if re.fullmatch(rf"(?:[0-9-]{{10}}-)?{re.escape(name)}", each)]
    return f"{archive}/{max(dated)}" if dated and not in_place else folder


def read_document(places: Places, path: Path) -> str:
    """A spec or evidence file with LF line ends; empty where it is absent."""
    content = files.read_text(path, MAX_DOCUMENT_BYTES)
    if content and path.is_symlink():
        places.inside(path)
    return _parsable(content or "", path)


def _parsable(content: str, path: object) -> str:
    """With LF line ends, and refused where finding its code fences would take too long."""
    content = text.with_lf(content)
    if content.count("\n") > MAX_LINES_WITH_FENCES and markdown.may_hold_fences(content):
        cause = f"has code fences and more than {MAX_LINES_WITH_FENCES:,} lines"
        raise FileError(path, f"{cause}. Move the long listings out of it")
    return content


def spec_of(places: Places, feature: Feature, revision: str | None = None) -> Spec:
    """The feature's spec in the working tree, or as it was committed at `revision`."""
    folder = spec_folder(places, feature, revision)
    return _read_folder(places, folder, "spec_folder" in feature, revision)


def _read_folder(places: Places, folder: str, given: bool, revision: str | None) -> Spec:
    """Four files where there is a summary, or where nothing shows another form to be meant."""
    path = places.repo.root / folder
    places.inside(path)
    if revision is not None:
        listed = _committed_names(places, folder, revision)
    elif files.exists(path / "spec_summary.md"):
        listed = list(SPEC_FILES)
    else:
        listed = _names_on_disk(path)

    def read(name: str) -> str:
        if name not in listed:
            return ""
        if revision is None:
            return read_document(places, path / name)
        return _committed_document(places, f"{folder}/{name}", revision)

    if "spec_summary.md" not in listed:
        documents = sorted(filter(_is_document, listed), key=_reading_order)
        spec = Spec(folder, {name: read(name) for name in documents})
        unfinished = not given or notation.r_numbers(spec._lines("requirements.md"))
        if ONE_FILE in listed or not unfinished or spec.form != "unknown":
            return spec
    return Spec(folder, {name: read(name) for name in SPEC_FILES})


def _reading_order(name: str) -> tuple[int, str]:
    first = ("spec_summary.md", "proposal.md", ONE_FILE, "requirements.md", name)
    return first.index(name), name


def _is_document(name: str) -> bool:
    """Markdown, and spec-kit's contracts. Other files there are their tool's own state."""
    if any(part.startswith(".") for part in name.split("/")):
        return False
    contract = name.startswith("contracts/") and not name.endswith((".png", ".jpg", ".pdf", ".pyc"))
    return contract or name.endswith(".md")


def _names_on_disk(folder: Path) -> list[str]:
    found, waiting = [], files.list_names(folder)
    for name in waiting:
        if len(waiting) > MAX_FOLDER_ENTRIES:
            cause = (
                f"holds more than {MAX_FOLDER_ENTRIES} files, so it is not the folder of one spec"
            )
            raise FileError(folder, cause)
        if not os.path.isdir(folder / name):
            found.append(name)
        elif not os.path.islink(folder / name):
            waiting += [f"{name}/{inner}" for inner in files.list_names(folder / name)]
    return found


def _committed_names(places: Places, folder: str, revision: str) -> list[str]:
    return git.files_at(places.repo.root, revision, folder)[:MAX_FOLDER_ENTRIES]


def _committed_document(places: Places, path: str, revision: str) -> str:
    data = git.file_at(places.repo.root, revision, path) or b""
    try:
        return _parsable(files.decode(data), path)
    except ContentError as error:
        raise error.in_file(f"{revision}:{path}") from error
