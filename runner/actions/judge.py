"""Judge a branch's last commit in a fresh worktree, and commit the verdict."""

from runner.actions.attempt import role_in
from runner.actions.closing import Closing
from runner.history import DONE, TREE_DIGITS, BranchEvent, Commit, Trailers
from runner.intake import withhold_secrets
from runner.job import Job
from runner.next_step import BranchRecord
from runner.plans import consume_brief, plan_setback, planned_features
from runner.repairs import files_with_markers
from runner.results import Conclusion, Role
from runner.screening import quoted_safely
from runner.state import FeatureState, Setback
from runner.worktrees import Worktree, fresh_worktree
from workflow.gates.spec import spec_of
from workflow.loop.reducer import BUDGET_STOPS
from workspace import text
from workspace.git import branching, worktrees

_ENDINGS = {
    "done": "Close {}",
    "needs_review": "Hand {} to a person",
    "awaiting_approval": "Have the spec of {} approved",
    "blocked": "Block {}",
}
_ONLY_FOR_THE_JUDGE = ("Step", "Runner", "Until", "Failed", "Blocked", "Unchanged", "Ignored")


def judge(job: Job, seen: BranchRecord) -> None:
    assert seen.tip
    with fresh_worktree(job.clone, job.item.key, seen.tip) as tree:
        role, trailers = role_in(tree, job), list[tuple[str, str]]()
        found = _weigh(job, seen, tree, role, trailers)
        if isinstance(found, Setback):
            trailers += [("Told", found.told)] if found.told else []
            found = _count(job, seen, tree, role, _with_what_is_missing(seen, found))
        else:
            found = _with_unmet_requests(seen, found, trailers)
        tree.stage()
        withheld = withhold_secrets(job, tree, seen.tip) if _was_rewritten(job, seen, tree) else []
        if withheld and isinstance(found, Conclusion) and found.result == "done":
            found = Conclusion("needs_review", "The tests or the review wrote a secret.")
        trailers += withheld
        _commit(job, seen, tree, found, trailers)


def _weigh(
    job: Job, seen: BranchRecord, tree: Worktree, role: Role, trailers: list[tuple[str, str]]
) -> Conclusion | Setback:
    attempt, footing = seen.history.unjudged_attempt, seen.history.footing
    assert footing
    if attempt and attempt.get("Blocked"):
        FeatureState(tree, job.item.feature).set_status("blocked")
        return Conclusion("blocked", f"The agent set it to blocked: {attempt.get('Blocked')}")
    if attempt and attempt.get("Failed"):
        return Setback("execute", attempt.get("Failed"), progress=not attempt.get("Unchanged"))
    marked = files_with_markers(job.clone, seen.history, seen.history.entries[0].id)
    if marked:
        return Setback("execute", f"Conflict markers are left in {text.listed(marked, 5)}.")
    if role == "implement":
        return Closing(job, seen, tree, trailers).weigh()
    if role == "plan":
        setback = plan_setback(tree, footing.onto)
        if setback:
            return setback
        consume_brief(job, tree)
        names = text.listed(each["name"] for each in planned_features(tree, footing.onto))
        return Conclusion("done", f"It plans {names}.")
    state = FeatureState(tree, job.item.feature)
    spec = spec_of(state.read()[0].places, state.feature)
    if spec.problems():
        return Setback("execute", " ".join(spec.problems()))
    state.set_status("spec_ready")
    return Conclusion("awaiting_approval", f"The spec is in {spec.folder}/.")


def _with_unmet_requests(
    seen: BranchRecord, found: Conclusion, trailers: list[tuple[str, str]]
) -> Conclusion:
    """To call it done would drop a request in silence. It is closed, so a merge accepts it."""
    unmet = [] if found.result == "blocked" else seen.history.unmet_requests
    trailers += [("Unmet", each) for each in unmet]
    if unmet and found.result == "done":
        return Conclusion("needs_review", "The requested changes were not made.", (*unmet,))
    return found._replace(findings=(*unmet, *found.findings))


def _with_what_is_missing(seen: BranchRecord, setback: Setback) -> Setback:
    """The agent saw files that the fresh worktree lacks, so its own test run may have passed."""
    attempt = seen.history.unjudged_attempt
    if attempt is None or setback.told in ("proof", "repair"):
        return setback
    said, ignored = [setback.cause, *attempt.all("Withheld")], attempt.all("Ignored")
    if ignored:
        said.append(f"Git ignores {text.listed(ignored)}, so a fresh clone lacks that.")
    return setback._replace(cause=" ".join(said))


def _count(
    job: Job, seen: BranchRecord, tree: Worktree, role: Role, setback: Setback
) -> Conclusion | Setback:
    """Only an agent's attempt costs budget. The loop counts it, or before a start the branch."""
    setback = setback._replace(cause=quoted_safely(job.clone, text.one_line(setback.cause, 900)))
    job.show(f"failed: {text.one_line(setback.cause, 100)}")
    job.logs.note_failure(f"{setback.cause}\n{setback.printed}")
    if seen.history.unjudged_attempt is None:
        return setback
    state = FeatureState(tree, job.item.feature)
    if role == "implement":
        spent = None if state.is_closed else state.record(setback)
    else:
        tried = sum(bool(each.get("Attempt")) for each in seen.history.since("end", "request"))
        is_spent = tried >= job.clone.config.loop_policy.max_attempts_total
        spent = "max_attempts_total" if is_spent else None
    if spent is None:
        return setback
    if role != "plan":
        state.set_status("blocked")
    return Conclusion("blocked", f"{BUDGET_STOPS[spent]}. Last: {setback.cause}")


def _was_rewritten(job: Job, seen: BranchRecord, tree: Worktree) -> bool:
    """By the reviewer, or by the tests, which run code that the agent wrote."""
    assert seen.tip
    return not all(map(FeatureState(tree, job.item.feature).is_own, tree.staged_since(seen.tip)))


def _commit(
    job: Job,
    seen: BranchRecord,
    tree: Worktree,
    found: Conclusion | Setback,
    trailers: list[tuple[str, str]],
) -> None:
    """A draft and its verdict become one commit."""
    last, attempt = seen.history.entries[0], seen.history.unjudged_attempt
    content = worktrees.staged_tree(tree.top)
    event: BranchEvent
    if isinstance(found, Conclusion):
        event, words = "end", _ENDINGS[found.result].format(job.item.name)
        verdict = _result_trailers(job, seen, tree, found, trailers)
    else:
        is_untested = bool(attempt and attempt.get("Failed"))
        event, words = "unfinished" if is_untested else "retry", f"Try {job.item.name} again"
        verdict = [("Cause", found.cause)]
    parents, own = [last.id], list[tuple[str, str]]()
    # A rebase drops merge commits, and would drop a close that lay in one.
    if seen.draft and not (last.event == "merge" and content != last.tree):
        parents, words, own = list(last.parents), last.words, _lasting(last)
    every: Trailers = [*own, *trailers, *verdict, ("Tree", content[:TREE_DIGITS])]
    branch = job.branch(seen)
    commit = branch.commit(content, parents, words, event, every, holding=event != "end")
    branch.publish(commit, is_paid_for=attempt is not None)


def _lasting(draft: Commit) -> list[tuple[str, str]]:
    return [(key, value) for key, value in draft.trailers if key not in _ONLY_FOR_THE_JUDGE]


def _result_trailers(
    job: Job, seen: BranchRecord, tree: Worktree, found: Conclusion, new: list[tuple[str, str]]
) -> list[tuple[str, str]]:
    history = seen.history
    assert history.footing
    onto = history.footing.onto
    findings = [*history.noted("Notice"), *(history.concerns if found.result != "done" else ())]
    findings += [said for key, said in new if key in ("Notice", "Concern")]
    if not job.item.inbox_file:
        findings += FeatureState(tree, job.item.feature).findings_since(onto)
    findings += [quoted_safely(job.clone, each) for each in found.findings]
    counts = branching.line_counts(tree.top, onto, worktrees.staged_tree(tree.top))
    work = [each for each in counts if not job.clone.is_state(each.path)]
    return [
        ("Result", found.result),
        *([] if found.reason == DONE else [("Reason", found.reason)]),
        *(("Finding", each) for each in findings),
        ("Lines", f"+{sum(each.added for each in work)} -{sum(each.removed for each in work)}"),
    ]
