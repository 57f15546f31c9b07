"""What each agent is told. It has no other memory of the feature."""

from runner.results import Role
from workflow.backlog.feature import Feature, goal, is_sdd
from workflow.backlog.paths import Places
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
harness_update), and say why in your last message."""
_TASKS: dict[Role, str] = {
    "spec": """\
Write the spec of the feature below. Change nothing else: a person approves it before any code is
written. Read the code that it touches first. In {spec}/{one_file}, write
{shape}.
If the folder already holds a spec in another form, complete that one.""",
    "implement": """\
Implement the feature below, with tests that fail without it. Run `harness test` before you stop.
The work is judged by running {tests} afterwards, not by what you say.
Deleting, skipping or loosening a test that is there sends the work to a person.""",
    "review": """\
Review the work on the feature below, which another agent did: `git diff {base}` shows it. Its tests
pass. Check each requirement against the code and the test that {impl} cites.
Change no source, test or spec. Add your findings to {review}, or give them as your
last message. End with the line `Verdict: APPROVED` or `Verdict: CHANGES_REQUESTED`.""",
}
_EVIDENCE = """\
Leave the spec as it is, apart from ticking its tasks. In {impl}, give each
requirement a line such as `- {first} -> FILE::TEST`. A second agent checks the work after you."""


def prompt(
    repo: Repo, feature: Feature, role: Role, *, base: str, failure: str = "", resumed: bool = False
) -> str:
    places = Places(repo)
    spec = spec_of(places, feature) if is_sdd(feature) else None
    task = [_TASKS[role], *([_EVIDENCE] if spec and role == "implement" else []), _ALONE]
    task += [] if role == "review" else [_IF_STUCK]
    testing = repo.config().testing
    filled = "\n\n".join(task).format(
        id=feature["id"],
        base=base[:12],
        tests=" and ".join(each.label for each in testing.required(None) or testing.commands),
        spec=spec and spec.folder,
        first=next(iter(spec.requirements if spec else ()), "R1"),
        one_file=ONE_FILE,
        shape=ONE_FILE_SHAPE,
        impl=repo.display(places.progress_file("impl", feature["name"])),
        review=repo.display(places.progress_file("review", feature["name"])),
    )
    sections = {f"Feature {feature['id']}: {text.one_line(feature['name'])}": goal(feature)}
    if spec:
        for name, content in spec.texts.items():
            room = _SPEC_CHARACTERS // len(spec.texts)
            rest = "\n[Read the rest in the file.]" if len(content) > room else ""
            sections[f"{spec.folder}/{name}"] = content[:room] + rest
    if not (notes := notebook(Backlog(places.repo)).read(feature)).is_blank:
        sections["Its notes"] = str(notes)[-_NOTES_CHARACTERS:]
    if failure:
        cause, _, printed = failure.partition("\n")
        sections["Why the last attempt failed"] = f"{cause}\n{printed[-_FAILURE_CHARACTERS:]}"
    if resumed:
        sections["Work so far"] = f"`git diff {base[:12]}` shows it. Go on from there."
    parts = (f"## {title}\n\n{body.strip()}" for title, body in sections.items() if body.strip())
    return "\n\n".join([filled, *parts]) + "\n"
