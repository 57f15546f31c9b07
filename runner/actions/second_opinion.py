"""Have a fresh agent review work that has passed its tests."""

import re

from runner import prompts
from runner.agents import Assignment, Turn, ask
from runner.history import usage_trailer
from runner.job import Job
from runner.next_step import BranchRecord
from runner.results import Conclusion
from runner.state import FeatureState, Setback
from runner.worktrees import Worktree
from workflow.backlog.paths import Places
from workflow.gates.evidence import last_verdict
from workflow.gates.spec import read_document
from workflow.progress.notes import write_markdown
from workspace import text


def second_opinion(
    job: Job, seen: BranchRecord, tree: Worktree, trailers: list[tuple[str, str]], *, anew: bool
) -> Conclusion | Setback | None:
    """None where it approves. The work of one attempt is reviewed once, also on a newer base."""
    places, state = Places(tree.repo), FeatureState(tree, job.item.feature)
    path = places.progress_file("review", state.feature["name"])
    if anew or not _is_reviewed(seen):
        earlier = read_document(places, path)
        rounds = len(re.findall(r"(?im)^#+ review\b", earlier))
        opened = f"{earlier.rstrip()}\n\n## Review {rounds + 1}\n".lstrip()
        write_markdown(places, path, opened)  # An earlier round's verdict counts no more.
        turn = _ask(job, seen, tree, trailers)
        written = read_document(places, path)
        if last_verdict(written) is None and turn.said:
            said = text.clean(turn.said, "the review")
            write_markdown(places, path, f"{written.rstrip()}\n\n{said}\n")
        trailers.append(("Reviewer", job.context.reviewer.label))
    written = read_document(places, path)
    verdict = last_verdict(written)
    if verdict == "not_approved":
        return Setback("review", "The reviewer asked for changes.", written)
    if verdict is None:
        return Conclusion("needs_review", "The tests pass, but the reviewer gave no verdict.")
    return None


def _is_reviewed(seen: BranchRecord) -> bool:
    for commit in seen.history.entries:
        if commit.get("Reviewer") or commit.event == "review":
            return True
        if commit.get("Attempt") or not commit.event:
            break
    return False


def _ask(job: Job, seen: BranchRecord, tree: Worktree, trailers: list[tuple[str, str]]) -> Turn:
    history = seen.history
    assert seen.tip and history.footing
    onto, feature = history.footing.onto, FeatureState(tree, job.item.feature).feature
    known = prompts.Circumstances(onto, history.requests(job.item.branch))
    prompt = prompts.prompt(tree.repo, job.item, feature, "review", known)
    while True:
        job.wait_for_an_agent()
        job.show("review")
        tree.notes.checkpoint, tree.notes.before = seen.tip, tree.staged_tree()
        turn = ask(job, tree, None, Assignment("review", prompt, history.attempts, onto))
        trailers += [usage_trailer(turn.usage), *turn.taken.trailers]
        if turn.pause:
            raise turn.pause
        if not turn.is_cut_short:
            return turn
