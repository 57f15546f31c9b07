"""The implementer's map from requirements to tests, and the reviewer's verdict."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from workflow.backlog.feature import Feature
from workflow.backlog.paths import Places
from workflow.gates.requirements import Names, covered
from workflow.gates.spec import Spec, read_document
from workspace import text
from workspace.markdown import prose, without_colours, without_comments
from workspace.patterns import deferred

Verdict = Literal["approved", "not_approved"]

_ARROW = deferred(r"(->|→)")
_NO_TEST = deferred(
    r"\W*+(?:(?:todo|tbd|none|n/?a|pending|pendiente|missing|no tests?)\W*)?$"
    r"|\W*+(?:todo:|tbd\b|untested\b|not (?:yet )?(?:tested|covered)\b|no tests? (?:yet|needed)\b)",
    re.IGNORECASE,
)
_MANUAL = deferred(r"[*_`\s]*+manual(?:ly)?[*_`]*+\s*+:[*_`]*+\s*+(.*)", re.IGNORECASE)
_UNCHANGED = deferred(
    r"[*_`\s]*+(?:unchanged|keeps|kept|existing)(?: existing)?(?: behaviou?r)?[*_`]*+\s*+:(?!:)"
    r"[*_]*+\s*+",
    re.IGNORECASE,
)

# These match a line in lower case, without its emphasis marks and with `_` as a space.
_ROUND = r"(?:review|revisi[oó]n)(?: ?#?[0-9]+)?"
_NEW_ROUND = deferred(r"#+ (?:review|revisi[oó]n) ?#?[0-9]")
_LEAD = deferred(r"(?>\[x\]|[^\w\[>~]|[0-9]+[.)])*+")
_VERDICT_LABEL = deferred(r"(?:final |overall )?(?:verdict|veredicto)(?: final)?\b\W*+")
_OTHER_LABEL = deferred(rf"(?:{_ROUND}|result|resultado|status|estado|decisi[oó]n)\b\W*+")
_APPROVES = deferred(r"(?:approved|aprobad[oa])(?:$|(?! ?[?/|]) ?[^\w ]| (?:by|por|with|con) )")
_ON_ITS_OWN = deferred(r"[^\w#|+-]*+(?:approved|aprobad[oa])(?! ?:)")
_HEDGE = deferred(r"\b(?:if|unless|once|until|when|pending|provided|si|cuando)\b|: (?:no|false)\b")
_OPENS_REJECTING = deferred(
    r"(?:rejected|rechazad[oa]|blocked|needs (?:work|changes))"
    r"(?! (?!(?:by|por|because|for|until) )\w)"
)
_REJECTS = deferred(
    r"(?:\b(?:not|no|never|cannot)|n['’]t)[ -](?:\w+ ){0,2}(?:approved?|aprobad[oa])\b"
    r"|\b(?:un|dis)approved\b|(?<!no )\bchanges requested\b|\brequest changes\b|\breview rejected\b"
    r"|\bcambios (?:solicitados|requeridos)\b"
)


def mapped_tests(markdown: str, requirements: Collection[str]) -> dict[str, list[str]]:
    """What stands right of an arrow, by the requirement on its left. Code fences are read too."""
    names = Names(requirements)
    plain = without_comments(without_colours(markdown))
    for name in filter(_ARROW.search, requirements):
        plain = plain.replace(name, _ARROW.sub(" ", name))
    mapped: dict[str, list[str]] = defaultdict(list)
    for line in plain.split("\n"):
        for left, right in _mappings(line, names):
            if right.strip() != "<test>":
                for name in left:
                    mapped[name].append(right.partition(" | ")[0].strip(" |\t"))
    return dict(mapped)


def _mappings(line: str, names: Names) -> Iterator[tuple[list[str], str]]:
    """An arrow with no requirement on its left is part of the test's title."""
    parts = _ARROW.split(line)  # texts, with the arrows between them
    lefts = ((i, names.in_text(parts[i - 1])) for i in range(1, len(parts), 2))
    arrows = [(position, left) for position, left in lefts if left]
    for (start, left), (end, _) in pairwise([*arrows, (len(parts), [])]):
        manual = _MANUAL.match(parts[start + 1])
        if not _NO_TEST.match(manual[1] if manual else parts[start + 1]):
            yield left, "".join(parts[start + 1 : end])


def last_verdict(markdown: str) -> Verdict | None:
    """A line that opens with the verdict approves; a rejection counts anywhere in a line."""
    verdict: Verdict | None = None
    for raw in prose(markdown):
        line = " ".join(re.sub(r"[*`]", "", raw).replace("_", " ").lower().split())
        if _NEW_ROUND.match(line):
            verdict = None
        said = _verdict_of(line)
        # Under a rejection, `- Approved: R1` is about a part of the work.
        if said and (said == "not_approved" or verdict != "not_approved" or _is_overall(line)):
            verdict = said
    return verdict


def _is_overall(line: str) -> bool:
    opening = _LEAD.sub("", line, count=1)
    return bool(
        _VERDICT_LABEL.match(opening) or re.match(_ROUND, opening) or _ON_ITS_OWN.match(line)
    )


def _verdict_of(line: str) -> Verdict | None:
    if line.startswith(("- [ ]", ">")):
        return None
    line = _LEAD.sub("", line, count=1)
    labelled = _VERDICT_LABEL.match(line)
    label = labelled or _OTHER_LABEL.match(line)
    said = line[label.end() :] if label else line
    if _REJECTS.search(said) or _OPENS_REJECTING.match(said):
        return "not_approved"
    if _APPROVES.match(said) and not _HEDGE.search(said) and "[ ]" not in line:
        return "approved"
    return "not_approved" if labelled and said else None


class Given(NamedTuple):
    """Evidence that comes with the closing call. It is added to the two files."""

    impl: str = ""
    review: str = ""


class Evidence(NamedTuple):
    impl_path: str
    review_path: str
    unmapped: list[str]
    verdict: Verdict | None
    tests: dict[str, list[str]] = {}  # noqa: RUF012 (never changed); as cited, by requirement
    open_criteria: tuple[str, ...] = ()  # of the requirements that are mapped in part
    given: Given = Given()
    manual: dict[str, str] = {}  # noqa: RUF012 (never changed); how a person checked it
    unchanged: tuple[str, ...] = ()  # These keep existing behaviour, which old tests show.

    def problems(self) -> list[str]:
        """Each names the place that the caller used: the closing call, or else the file."""
        found = []
        if self.unmapped:
            shape = f"as `- {self.unmapped[0]} -> <test>`"
            where = (
                f"`evidence`, each on a line of its own, {shape}"
                if self.given.impl
                else f"{self.impl_path}, {shape}, or in `evidence` (--evidence)"
            )
            found.append(f"Map {text.listed(self.unmapped)} to a test in {where}.")
        if self.open_criteria:
            found.append(f"Criteria that still lack a test: {text.listed(self.open_criteria)}.")
        if self.verdict != "approved":
            found.append(self._review_problem())
        return found

    def _review_problem(self) -> str:
        approving = "a review that approves ends with the line `Verdict: APPROVED`"
        if not self.given.review:
            state = "The last verdict does not approve" if self.verdict else "There is no verdict"
            return (
                f"{state} in {self.review_path}. Have the work reviewed; {approving}, "
                "there or in `review` (--review)."
            )
        if last_verdict(self.given.review) is None:
            return f"The verdict in `review` needs a line of its own: {approving}."
        return (
            f"The last verdict does not approve. Have the work reviewed; in `review`, {approving}."
        )


def evidence_of(
    places: Places,
    feature: Feature,
    requirements: list[str],
    spec: Spec | None = None,
    given: Given | None = None,
) -> Evidence:
    """With the `spec`, a requirement that is mapped criterion by criterion needs all of them."""
    impl, review = (places.progress_file(kind, feature["name"]) for kind in Given._fields)
    given = given or Given()
    mapped = mapped_tests(_joined(read_document(places, impl), given.impl), requirements)
    criteria = spec.criteria if spec else {}
    lines = {name: covered(name, criteria.get(name, []), mapped) for name in requirements}
    unmapped = [name for name in requirements if not lines[name]]
    tests = {name: [each for each in lines[name] if not _MANUAL.match(each)] for name in lines}
    checks = {name: [m[1] for m in map(_MANUAL.match, lines[name]) if m] for name in lines}
    begun = [criteria[name] for name in unmapped if mapped.keys() & criteria.get(name, ())]
    return Evidence(
        places.repo.display(impl),
        places.repo.display(review),
        unmapped,
        last_verdict(_joined(read_document(places, review), given.review)),
        {name: list(map(_without_label, cited)) for name, cited in tests.items() if cited},
        tuple(number for numbers in begun for number in numbers if number not in mapped),
        given,
        {name: "; ".join(how) for name, how in checks.items() if how},
        tuple(name for name, cited in tests.items() if cited and all(map(_UNCHANGED.match, cited))),
    )


def _without_label(cited: str) -> str:
    label = _UNCHANGED.match(cited)
    return cited[label.end() :] if label else cited


def documents_with(places: Places, feature: Feature, given: Given) -> dict[Path, str]:
    """The evidence files that `given` changes, each with its new text."""
    added = {places.progress_file(k, feature["name"]): v for k, v in given._asdict().items() if v}
    return {path: _joined(read_document(places, path), new) for path, new in added.items()}


def _joined(written: str, given: str) -> str:
    if not given or written.rstrip().endswith(f"\n{given}") or written.strip() == given:
        return written
    return f"{written.rstrip()}\n\n{given}\n".lstrip("\n")
