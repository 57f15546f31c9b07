"""How each form of spec names its requirements, and how a task or evidence cites them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from workflow.backlog.names import folded
from workspace.patterns import deferred

# Each requirement by its name, with the numbers of its acceptance criteria where it has any.
Requirements = dict[str, list[str]]

_MAX_RANGE = 200
_LEAD = r"(?>\[[xX]\]|[^\w\n]|[0-9_]|(?i:req(?:uirement|uisito)?)\b)*+"
_HEADING = deferred(r" {0,3}(#{1,6})\s++(.*)")

_R_DEFINED = deferred(rf"{_LEAD}R([0-9]{{1,6}})(?![^\W_])")
_R_CITED = deferred(r"(?<![^\W_])R([0-9]{1,6})(?:(?:[-–]|\.\.)R([0-9]{1,6}))?(?![^\W_])")
_R_NAME = deferred(r"R[0-9]+")

_ID = r"((?:N?FR|REQ)(?:-[A-Z]{1,12})?-)([0-9]{1,6})((?>\.[0-9]{1,3})*+[a-z]?)(?![A-Za-z0-9])"
_ID_DEFINED = deferred(rf"(?>\[[xX]\]|[^\w\n]|[0-9_])*+{_ID}")
_ID_CITED = deferred(rf"(?<![A-Za-z0-9]){_ID}(?:(?:[-–]|\.\.)\1([0-9]{{1,6}}))?")

_NUMBER = r"[0-9]{1,6}(?:\.[0-9]{1,6}){0,3}"
_WORD = r"(?:requirement|requisito|requerimiento|exigence|anforderung|要件|需求|요구사항)"
_NUMBERED = deferred(rf"\W*+{_WORD}\s*+({_NUMBER})(?![0-9])", re.IGNORECASE)
_NUMBERED_NAME = deferred(rf"Requirement ({_NUMBER})")
_CRITERION = deferred(r" ?(?:[0-9]{1,6}\.)??([0-9]{1,3})[.)]?\s")
_LIST_NUMBER = deferred(r"\s*+[0-9]+[.)]\s++(?=\S)")
_NUMBERS = deferred(
    rf"(?>\W|_|{_WORD}s?|reqs?\b|R(?=[0-9])|and\b|(?<![0-9.]){_NUMBER})*+", re.IGNORECASE
)
_NUMBER_CITED = deferred(rf"({_NUMBER})(?:\s?(?:[-–]|\.\.)\s?({_NUMBER}))?")

_TITLED = deferred(r"[*_]*+Requirement:[*_]*+\s*+(.*\S)", re.IGNORECASE)


def _span(first: str, last: str) -> Iterable[int]:
    start, end = int(first), int(last or first)
    return range(start, end + 1) if 0 <= end - start <= _MAX_RANGE else (start, end)


def r_numbers(lines: Iterable[str]) -> Requirements:
    """Each `R<n>` that opens a line. One in mid-sentence may be the name of something else."""
    return {f"R{int(found[1])}": [] for found in map(_R_DEFINED.match, lines) if found}


def spec_kit_ids(lines: Iterable[str]) -> Requirements:
    """Each `FR-001`, `NFR-001` or `REQ-001` that opens a line."""
    return {"".join(found.groups()): [] for found in map(_ID_DEFINED.match, lines) if found}


def kiro_headings(lines: Iterable[str]) -> Requirements:
    """Each heading `Requirement 1`. The numbered list under it holds criteria 1.1, 1.2 and on."""
    found: Requirements = {}
    number, depth = "", 0
    for line in lines:
        heading = _HEADING.match(line)
        if heading:
            numbered = _NUMBERED.match(heading[2])
            if numbered:
                number, depth = numbered[1], len(heading[1])
                found.setdefault(f"Requirement {number}", [])
            elif len(heading[1]) <= depth:
                number = ""
        elif number and _CRITERION.match(line):
            criteria = found[f"Requirement {number}"]
            criteria.append(f"{number}.{len(criteria) + 1}")
    return found


def openspec_headings(lines: Iterable[str]) -> Requirements:
    """Each heading `Requirement: Name`. Removed ones count only in a change that has no other."""
    kept: Requirements = {}
    removed: Requirements = {}
    section = kept
    for heading in filter(None, map(_HEADING.match, lines)):
        titled = _TITLED.match(heading[2])
        if titled:
            name = " ".join(titled[1].strip("*# ").split())
            if name:
                section[name] = []
        elif len(heading[1]) <= 2:
            section = removed if heading[2].upper().startswith("REMOVED") else kept
    return kept or removed


def cited(line: str) -> list[str]:
    """The `R<n>` that a line names. `R1-R3` names three."""
    return [f"R{n}" for first, last in _R_CITED.findall(line) for n in _span(first, last)]


class Names:
    """Finds the requirements of one spec in a text, in the notation that their names show."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._find: Callable[[str], list[str]] = self._titles
        if all(map(_R_NAME.fullmatch, names)):
            self._find = cited
        elif all(map(_NUMBERED_NAME.fullmatch, names)):
            self._find = self._numbers
        elif all(map(_ID_CITED.fullmatch, names)):
            self._find = self._ids
        self._by_id = {_id_key(name): name for name in names}
        self._longest_first = [(_words(n), n) for n in sorted(names, key=len, reverse=True)]

    def in_text(self, text: str) -> list[str]:
        """A criterion is given by its number, as `1.2`."""
        return self._find(text)

    def _numbers(self, text: str) -> list[str]:
        """Only those that open the text: later on, a number is just a number."""
        numbered = _LIST_NUMBER.match(text)
        opening = _NUMBERS.match(re.sub(r"\[[xX]\]", "", text[numbered.end() if numbered else 0 :]))
        found = []
        for first, last in _NUMBER_CITED.findall(opening[0] if opening else ""):
            stem, dot, start = first.rpartition(".")
            same_stem = last.rpartition(".")[0] in ("", stem)
            numbers = _span(start, last.rpartition(".")[2] if same_stem else "")
            found += [f"{stem}{dot}{number}" for number in numbers]
        return [f"Requirement {n}" if f"Requirement {n}" in self._names else n for n in found]

    def _ids(self, text: str) -> list[str]:
        keys = [
            f"{prefix}{number}{suffix}"
            for prefix, first, suffix, last in _ID_CITED.findall(text)
            for number in _span(first, last)
        ]
        return [self._by_id[key] for key in keys if key in self._by_id]

    def _titles(self, text: str) -> list[str]:
        """Longest first, so that `Login timeout` does not also cite `Login`."""
        found, words = [], _words(text)
        for title, name in self._longest_first:
            if title in words and title.strip():
                found.append(name)
                words = words.replace(title, " | ")
        return found


def _id_key(name: str) -> str:
    return re.sub(r"-0+(?=[0-9])", "-", name)


def _words(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+[+#]*", folded(text))) + " "


def covered(requirement: str, criteria: list[str], tests: Mapping[str, list[str]]) -> list[str]:
    """The tests of a requirement: its own, or those of its criteria where each has one."""
    number = _NUMBERED_NAME.fullmatch(requirement)
    parts = [name for name in tests if number and name.startswith(f"{number[1]}.")]
    if requirement not in tests and not set(criteria) <= set(parts):
        return []
    return list(dict.fromkeys(t for name in (requirement, *parts) for t in tests.get(name, ())))
