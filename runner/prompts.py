"""What each agent is told. It has no other memory of the feature."""

from collections.abc import Sequence
from typing import NamedTuple

from runner.history import ChangeRequest
from runner.items import WorkItem
from runner.results import Role
from workflow.backlog.feature import Feature, goal, is_sdd
from workflow.backlog.paths import SPECS_NAME, Places
from workflow.backlog.store import Backlog
from workflow.gates.spec import ONE_FILE, ONE_FILE_SHAPE, spec_of
from workflow.progress.keeping import notebook
from workspace import text
from workspace.repo import Repo

_SPEC_CHARACTERS, _NOTES_CHARACTERS, _FAILURE_CHARACTERS = 24_000, 4000, 4000

_ALONE = """\
Nobody is watching, and nobody will answer a question. This folder is a git worktree of your own.
`harness run` commits your work, records the loop and sets the status, so you need not.
Do not edit harness.config.json, or .harness/features/ and .harness/metrics/ by hand."""
_IF_STUCK = """\
If only a person can take this further, run `harness feature set {id} blocked` (or call
harness_update), and give your question as your last message."""
_TASKS: dict[Role, str] = {
    "plan": """\
Turn the brief below into features, each small enough for one pull request. Read the code and
`harness feature list` first. Add each with harness_add, or with
`harness feature add NAME --description TEXT`, and `--depends-on NAMES` where it needs another.
Give `--sdd` to one that needs a spec, which you may write in {specs}/NAME/{one_file} as
{shape}.
Change nothing else, and write no code: a person reads the plan and merges it.""",
    "spec": """\
Write the spec of the feature below. Change nothing else: a person approves it before any code is
written. Read the code that it touches first. In {spec}/{one_file}, write
{shape}.
If the folder already holds a spec in another form, complete that one.""",
    "implement": """\
Implement the feature below, with tests that fail without it. Run `harness test` before you stop.
The work is judged by running {tests} afterwards, on a fresh checkout of what git does
not ignore. Deleting, skipping or loosening a test that is there sends the work to a person.
A server that you start can have the port in $HARNESS_PORT.""",
    "review": """\
Review the work on the feature below, which another agent did: `git diff {base}` shows it. Its tests
pass. Check that the code does what is asked, and that the tests would notice if it did not.
Change no source, test or spec. Add your findings to {review}, or give them as your
last message. End with the line `Verdict: APPROVED` or `Verdict: CHANGES_REQUESTED`.""",
}
_EVIDENCE: dict[Role, str] = {
    "implement": """\
Leave the spec as it is, apart from ticking its tasks. In {impl}, give each
requirement a line such as `- {first} -> FILE::TEST`. A second agent checks the work after you.""",
    "review": "Check each requirement against the code and the test that {impl} cites.",
}
_CONFLICT = """\
The branch was merged with its newer base, and these files conflict: {paths}.
Edit them so that no conflict marker is left and the work of both sides is kept, tests included.
Do not abort the merge."""
_REPAIR = """\
The feature passed on an older base, and the newer one has been merged in. Adapt the feature to it.
Undo neither the base's changes nor the feature's own tests."""


class Circumstances(NamedTuple):
    """What an agent must know of the earlier work."""

    onto: str
    requests: Sequence[ChangeRequest] = ()
    question: str = ""  # on which the last agent stopped
    conflicts: Sequence[str] = ()
    is_repair: bool = False
    failure: str = ""
    has_work: bool = False


def prompt(repo: Repo, item: WorkItem, feature: Feature, role: Role, known: Circumstances) -> str:
    places = Places(repo)
    spec = spec_of(places, feature) if is_sdd(feature) else None
    task = [_TASKS[role], *([_EVIDENCE[role]] if spec and role in _EVIDENCE else []), _ALONE]
    task += [_IF_STUCK] if role in ("spec", "implement") else []
    testing = repo.config().testing
    filled = "\n\n".join(task).format(
        id=feature["id"],
        base=known.onto[:12],
        tests=" and ".join(each.label for each in testing.required(None) or testing.commands),
        spec=spec and spec.folder,
        specs=SPECS_NAME,
        first=next(iter(spec.requirements if spec else ()), "R1"),
        one_file=ONE_FILE,
        shape=ONE_FILE_SHAPE,
        impl=repo.display(places.progress_file("impl", feature["name"])),
        review=repo.display(places.progress_file("review", feature["name"])),
    )
    if item.inbox_file:
        sections = {f"The brief, {text.one_line(item.inbox_file)}": goal(feature)}
    else:
        sections = {f"Feature {feature['id']}: {text.one_line(feature['name'])}": goal(feature)}
        for name, content in spec.texts.items() if spec else ():
            room = _SPEC_CHARACTERS // len(spec.texts if spec else [name])
            rest = "\n[Read the rest in the file.]" if len(content) > room else ""
            sections[f"{spec and spec.folder}/{name}"] = content[:room] + rest
        notes = notebook(Backlog(repo)).read(feature)
        sections["Its notes"] = "" if notes.is_blank else str(notes)[-_NOTES_CHARACTERS:]
    sections |= _earlier_work(known)
    parts = (f"## {title}\n\n{body.strip()}" for title, body in sections.items() if body.strip())
    return "\n\n".join([filled, *parts]) + "\n"


def _earlier_work(known: Circumstances) -> dict[str, str]:
    cause, _, printed = known.failure.partition("\n")
    conflict = _CONFLICT.format(paths=text.listed(known.conflicts, 50))
    return {
        "Work so far": f"`git diff {known.onto[:12]}` shows it. Go on from there." * known.has_work,
        "Where the work stopped": known.question,
        "Changes that were requested": "\n\n---\n\n".join(each.text for each in known.requests),
        "The base has moved": conflict if known.conflicts else _REPAIR * known.is_repair,
        "Why the last attempt failed": f"{cause}\n{printed[-_FAILURE_CHARACTERS:]}",
    }
