"""One feature's review page: its data, and its Markdown form for a pull request's body."""

import re
import shlex
from typing import NamedTuple

from runner.clone import Clone
from runner.history import ChangeRequest, defused
from runner.next_step import BranchRecord
from runner.reports import describe
from runner.results import FeatureRun
from workflow.backlog.feature import dependencies, goal, is_sdd, status_of
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog
from workspace import git, text
from workspace.git import branching
from workspace.git.branching import LineCount

LEFT_OPEN = "It is still open on its branch, so a merge would not close it."

_FILES_SHOWN = 100
_DESCRIPTION_CHARACTERS, _REVIEW_CHARACTERS = 10_000, 3000
_MARKUP = r"[\\`*_\[\]<>&|~$!#]|^[-+=]|:(?=//|\w+:)|(?<=\bwww)\."
_HEADLINES = {
    "done": "Ready to merge",
    "needs_review": "Needs a person",
    "awaiting_approval": "The spec awaits approval",
    "blocked": "Blocked",
    "waiting": "Not finished",
}


class RequirementProof(NamedTuple):
    id: str
    status: str
    tests: str
    seen: str  # what its test was seen to catch


class PlannedFeature(NamedTuple):
    name: str
    description: str
    depends_on: list[str]
    sdd: bool

    @property
    def summary(self) -> str:
        notes = [f"after {text.listed(self.depends_on)}"] if self.depends_on else []
        notes += ["with a spec"] * self.sdd
        named = f"{self.name} ({'; '.join(notes)})" if notes else self.name
        return text.one_line(f"{named}: {self.description}", 1000)


class ReviewPage(NamedTuple):
    run: FeatureRun  # with the time and the cost of all the work on the branch
    description: str
    files: list[LineCount]  # without the workflow's own
    requirements: list[RequirementProof]
    proof: str
    requests: list[tuple[ChangeRequest, bool]]  # with whether each has been worked on
    last_words: str
    onto: str | None = None  # the commit against which `files` is counted
    is_left_open: bool = False  # it needs a person, and a merge would not close it
    review: str = ""  # the second agent's last one
    planned: tuple[PlannedFeature, ...] = ()  # by the plan of an inbox file
    fails_on_site: bool = False  # its pull request's checks do, and no agent will mend them

    @property
    def headline(self) -> str:
        if self.fails_on_site:
            return "Its checks fail"
        if self.run.result == "done" and not self.run.branch:
            return "Merged"
        return _HEADLINES[self.run.result or "waiting"]

    @property
    def effort(self) -> str:
        run, (minutes, seconds) = self.run, divmod(round(self.run.agent_seconds), 60)
        tokens = (run.input_tokens or 0) + (run.output_tokens or 0)
        parts = [
            f"{run.attempts} attempt{'s' * (run.attempts != 1)}",
            (f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s") + " of agent time",
            f"{tokens:,} tokens" if tokens else "",
            "" if run.cost_usd is None else f"${run.cost_usd:.2f}",
        ]
        return ", ".join(filter(None, parts))


def requirements_of(seen: BranchRecord) -> list[RequirementProof]:
    """As the last verdict has them."""
    ended = seen.history.latest("Result") if seen.verdict else None
    rows = (f"{each} ".split(" | ", 3) for each in (ended.all("Requirement") if ended else ()))
    padded = ([*row, "", "", ""][:4] for row in rows)
    return [RequirementProof(*(cell.strip(" |") for cell in row)) for row in padded]


def page_of(clone: Clone, seen: BranchRecord) -> ReviewPage:
    history, run = seen.history, describe(clone, seen)
    for usage in history.usage:
        run.spend(usage)
    run.seconds = run.agent_seconds
    counts = []
    if seen.tip and history.footing:
        counts = branching.line_counts(clone.top, history.footing.onto, seen.tip)
    files = [each for each in counts if seen.item.inbox_file or not clone.is_state(each.path)]
    ended = history.latest("Result") if seen.verdict else None
    attempt = history.latest("Attempt")
    return ReviewPage(
        run,
        goal(seen.item.feature),
        files,
        requirements_of(seen),
        ended.get("Proof") if ended else "",
        [(each, each not in seen.requests) for each in history.requests(seen.item.branch)],
        attempt.said if attempt else "",
        history.footing.onto if seen.tip and history.footing else None,
        run.result == "needs_review" and _is_open_on_its_branch(clone, seen),
        _last_review(clone, seen),
        _planned(clone, seen),
    )


def _last_review(clone: Clone, seen: BranchRecord) -> str:
    if not (seen.tip and seen.history.latest("Reviewer")):
        return ""
    path = Places(clone.repo).progress_file("review", seen.item.feature["name"])
    written = git.file_at(clone.repo.root, seen.tip, clone.repo.display(path)) or b""
    rounds = re.split(r"(?im)^#+ review\b.*$", written.decode(errors="replace"))
    lines = text.clip(rounds[-1], _REVIEW_CHARACTERS).splitlines()
    return "\n".join(line for line in lines if line.strip())


def _planned(clone: Clone, seen: BranchRecord) -> tuple[PlannedFeature, ...]:
    footing = seen.history.footing
    if not (seen.item.inbox_file and seen.tip and footing):
        return ()
    before, after = (Backlog(clone.repo, revision=each) for each in (footing.onto, seen.tip))
    names = {each["id"]: each["name"] for each in after.everything}
    return tuple(
        PlannedFeature(
            each["name"],
            goal(each),
            [names[other] for other in dependencies(each) if type(other) is int and other in names],
            is_sdd(each),
        )
        for each in after.everything
        if not before.find(each["id"])
    )


def _is_open_on_its_branch(clone: Clone, seen: BranchRecord) -> bool:
    feature = Backlog(clone.repo, revision=seen.tip).find(seen.item.feature["id"])
    return feature is not None and status_of(feature) != "done"


def as_markdown(page: ReviewPage) -> str:
    """All that an agent or a person wrote stays text: no markup, mention or closing keyword."""
    run = page.run
    status = f"**{page.headline}.** {as_text(run.reason)}"
    if page.is_left_open:
        status += f" {LEFT_OPEN}"
    if run.parents:
        status += f" It stands on {', '.join(map(_code, run.parents))}, to be merged first."
    files = [f"- {_code(f.path)} +{f.added} -{f.removed}" for f in page.files[:_FILES_SHOWN]]
    files += [f"- and {len(page.files) - _FILES_SHOWN} more"] * (len(page.files) > _FILES_SHOWN)
    proofs = [
        f"- **{as_text(each.id)}** {as_text(each.status.replace('_', ' '))}: "
        + " ".join(filter(None, [each.tests and _code(each.tests), as_text(each.seen)]))
        for each in page.requirements
    ]
    sections = {
        "Findings": "\n".join(f"- {as_text(each)}" for each in run.findings),
        "Planned features": "\n".join(f"- {as_text(each.summary)}" for each in page.planned),
        "Proof": "\n\n".join(filter(None, ["\n".join(proofs), as_text(page.proof)])),
        "Files changed": "\n".join(files),
        "Requested changes": "\n".join(
            f"- [{'x' if worked else ' '}] {as_text(each.for_people[:500])}"
            for each, worked in page.requests
        ),
        "The agent's last words": _quoted(page.last_words),
        "The second opinion": _quoted(page.review),
    }
    paragraphs = re.split(r"\n\s*\n", page.description[:_DESCRIPTION_CHARACTERS])
    parts = ["\\\n".join(map(as_text, each.strip().split("\n"))) for each in paragraphs]
    parts += [status, *(f"### {title}\n\n{body}" for title, body in sections.items() if body)]
    return "\n\n".join([*parts, f"_{page.effort}_"]) + "\n"


def _quoted(words: str) -> str:
    return "\\\n".join(f"> {as_text(line)}" for line in words.splitlines())


def as_text(words: str) -> str:
    """On one line. Only a code span keeps its meaning."""
    plain = re.sub(r"[\x00-\x1f\x7f]", " ", " ".join(words.split()))
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", plain)
    return "".join(_code(part) if n % 2 else _escaped(part) for n, part in enumerate(parts))


def _escaped(words: str) -> str:
    escaped = re.sub(_MARKUP, r"\\\g<0>", defused(words))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped)


def _code(words: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    pad = " " * (len(fence) > 1)
    return f"{fence}{pad}{defused(' '.join(words.split()))}{pad}{fence}"


def request_command(name: str) -> str:
    return f'harness review {shlex.quote(name)} --request-changes "..."'
