"""An attempt: claim the feature, give it to a fresh agent, and draft a commit of its work."""

import contextlib
from itertools import takewhile

from runner import prompts
from runner.agents import Assignment, Turn, ask
from runner.branches import Branch
from runner.footing import catch_up_with, commit_to_merge
from runner.history import LINE_BREAK, ChangeRequest, Footing, History, defused, usage_trailer
from runner.intake import Taken, take_in
from runner.job import Job
from runner.next_step import BranchRecord
from runner.results import PauseError, Role, Usage
from runner.screening import agents_words
from runner.state import FeatureState
from runner.worktrees import Worktree
from workflow.actions.update import GateError
from workflow.backlog.feature import Feature, goal, is_sdd, status_of
from workflow.backlog.paths import Places
from workflow.gates.approval import approval_of
from workflow.gates.spec import spec_of
from workspace import files, git, text
from workspace.errors import HarnessError
from workspace.git import branching, worktrees

_SUBJECT_CHARACTERS = 72
_BRIEF_BYTES = 200_000


def attempt(job: Job, seen: BranchRecord, moving_to: Footing | None = None) -> None:
    """`moving_to` is a footing whose merge conflicts, which the agent is to resolve."""
    job.wait_for_an_agent()
    footing = (seen.history.footing if seen.tip else None) or job.footing_for(seen)
    if not (job.item.inbox_file or seen.needs_spec):
        job.require_sound_base(seen)
    job.show("preparing")
    tree, branch = job.tree, job.branch(seen)
    role, head = _begin(job, seen, branch, footing)
    if role == "spec" and not (seen.tip or _spec_problems(job)):
        words = f"Hand in the spec of {job.item.name}"
        branch.draft(branch.commit(f"{head}^{{tree}}", [head], words, "attempt"), head)
        return
    _set_up(job, seen.history)
    notes, requests = tree.notes, _requests_of_the_round(seen)
    notes.checkpoint, notes.before, notes.merging, notes.trailers = head, head, "", []
    notes.worked = [each.id for each in seen.requests]
    conflicts = _start_merge(job, seen, head, moving_to) if moving_to else []
    onto, number = (moving_to or footing).onto, seen.history.attempts + 1
    known = _circumstances(job, seen, onto, requests, conflicts)
    prompt = prompts.prompt(tree.repo, job.item, _as_told(job), role, known)
    job.show(f"attempt {number}" if role == "implement" else f"{role}, attempt {number}")
    turn = ask(job, tree, branch.ref, Assignment(role, prompt, number, onto))
    _keep(job, seen, turn)
    if turn.pause:
        raise turn.pause


def recover(job: Job, seen: BranchRecord) -> None:
    """Take in what an agent left when its runner was killed."""
    job.commands.end_leftovers()
    notes = job.tree.notes
    if seen.draft or not (job.tree.exists or seen.local):
        job.tree.forget_agent()  # The kill came just after its commit, or nothing is left.
        return
    if not job.tree.exists:  # Its folder was deleted, but the agent's own commits need a look.
        worktrees.add(job.clone.checkout, job.tree.top, seen.local or notes.checkpoint)
        notes.finished = False
    taken = take_in(job, job.tree, job.branch(seen).ref)
    is_finished = notes.finished and notes.role != "review"
    _keep(job, seen, Turn(taken, Usage(), is_cut_short=not is_finished))


def role_in(tree: Worktree, job: Job) -> Role:
    if job.item.inbox_file:
        return "plan"
    backlog, feature, _ = FeatureState(tree, job.item.feature).read()
    if not is_sdd(feature) or status_of(feature) in ("in_progress", "done"):
        return "implement"
    approval = approval_of(backlog.repo, feature, spec_of(backlog.places, feature))
    return "implement" if approval.state == "valid" else "spec"


def _set_up(job: Job, history: History) -> None:
    """Where an earlier attempt broke the setup, only another attempt can mend it."""
    try:
        job.commands.set_up(job.tree)
    except HarnessError:
        if not any(each.get("Told") == "setup" for each in history.entries):
            raise


def _spec_problems(job: Job) -> list[str]:
    backlog, feature, _ = FeatureState(job.tree, job.item.feature).read()
    return spec_of(backlog.places, feature).problems()


def _begin(job: Job, seen: BranchRecord, branch: Branch, footing: Footing) -> tuple[Role, str]:
    """Check the branch out with its feature in progress, once the remote has taken our claim."""
    tree, name, remote = job.tree, job.item.name, job.context.remote
    head = seen.tip or footing.onto
    tree.open(head)
    worktrees.detach(tree.top, head)
    role = _open_the_feature(job, seen, footing)
    content = _staged_state(job)
    commit = head
    if seen.tip is None:
        # A squashed branch's old commits stay in it, so that no push has to be forced.
        old = [c for c in (seen.local, seen.remote) if c and not git.is_ancestor(tree.top, c, head)]
        trailers = footing.as_trailers()
        commit = branch.commit(
            content, [head, *old], f"Start {name}", "start", trailers, holding=True
        )
    elif seen.resumed_by_hand or seen.verdict or content != seen.history.entries[0].tree:
        seen_by_hand = [("Seen", "yes")] if seen.resumed_by_hand else []
        commit = branch.commit(
            content, [head], f"Resume {name}", "resume", seen_by_hand, holding=True
        )
    elif remote and not remote.is_ours(seen.history, for_a_step=True):
        commit = branch.commit(content, [head], f"Claim {name}", "claim", holding=True)
    if commit != head or seen.draft:
        branch.publish(commit)
    branch.advance(commit)
    worktrees.attach(tree.top, branch.ref)
    return role, commit


def _staged_state(job: Job) -> str:
    """Files that were withheld, or that a person left in a kept worktree, stay out of it."""
    top = job.tree.top
    changed = filter(job.clone.is_state, worktrees.unstaged_files(top))
    worktrees.stage_files(top, [path for path in changed if path not in job.tree.notes.withheld])
    return worktrees.staged_tree(top)


def _open_the_feature(job: Job, seen: BranchRecord, footing: Footing) -> Role:
    if job.item.inbox_file:
        return "plan"
    state = FeatureState(job.tree, job.item.feature)
    has_news = any(each.event == "request" for each in seen.history.since("resume", "start"))
    if seen.requests and (has_news or seen.verdict):
        state.renew("A request for changes")
    elif seen.resumed_by_hand or state.is_closed:
        state.renew("A person" if seen.resumed_by_hand else "A move of the base")
    role = role_in(job.tree, job)
    if role == "spec":
        if status_of(state.feature) == "blocked":
            state.set_status("pending")
        return role
    try:
        state.start(job.item.branch, footing.onto)
    except GateError as refusal:
        if {"branch", "dependency"}.intersection(refusal.codes):
            raise PauseError(str(refusal)) from refusal
        raise
    return role


def _start_merge(job: Job, seen: BranchRecord, head: str, footing: Footing) -> list[str]:
    """Leave the merge in the worktree as git does, and return the files in conflict."""
    tree = job.tree
    theirs = commit_to_merge(job.clone, seen, footing)
    merge = catch_up_with(job.clone, head, theirs)
    tree.restore(head, tree.notes.generated.keys() & {*git.changed_files(tree.top, head)})
    worktrees.start_merge(tree.top, theirs)
    tree.restore(merge.tree, merge.settled)
    with contextlib.suppress(git.GitError):  # The conflict may be about a submodule.
        worktrees.fill_submodules(tree.top, job.clone.top)
    on_disk = {
        path: files.read_bytes(tree.top / path) for path in merge.conflicts if _is_text(tree, path)
    }
    marked = {path: content for path, content in on_disk.items() if content}
    tree.notes.before = branching.tree_with(tree.top, merge.tree, marked)
    tree.notes.merging = footing.onto
    named = [*footing.as_trailers(), *(("Conflict", path) for path in merge.conflicts)]
    tree.notes.trailers = list(map(list, named))
    tree.is_set_up = False
    return merge.conflicts


def _is_text(tree: Worktree, path: str) -> bool:
    file = tree.top / path
    is_plain = file.is_file() and not file.is_symlink()
    return is_plain and file.stat().st_size < files.MAX_FILE_BYTES


def _as_told(job: Job) -> Feature:
    if not job.item.inbox_file:
        return FeatureState(job.tree, job.item.feature).feature
    path = Places(job.clone.repo).inbox / job.item.inbox_file
    brief = files.read_text(Places(job.clone.repo).inside(path), _BRIEF_BYTES)
    return job.item.feature | {"description": text.with_lf(brief or "")}


def _requests_of_the_round(seen: BranchRecord) -> list[ChangeRequest]:
    """Also those that an attempt has worked on, for as long as that work has no result."""
    worked = {request for each in seen.history.round for request in each.all("Worked")}
    every = seen.history.requests(seen.item.branch)
    return [each for each in every if each.id in worked or each in seen.requests]


def _circumstances(
    job: Job, seen: BranchRecord, onto: str, requests: list[ChangeRequest], conflicts: list[str]
) -> prompts.Circumstances:
    history = seen.history
    failed = next((each for each in history.round if each.get("Cause")), None)
    failure = failed.get("Cause") if failed else ""
    if failure and text.one_line(job.logs.last_failure, 2000).startswith(failure[:200]):
        failure = job.logs.last_failure  # Only the machine where it happened has the output.
    ended = history.latest("Result")
    question = ""
    if requests and ended and ended.get("Result") in ("blocked", "needs_review"):
        question = "\n".join([ended.get("Reason"), *ended.all("Finding")])
    unresolved = takewhile(
        lambda each: each.event in ("unfinished", "pause", "claim"), history.round
    )
    conflicts = conflicts or [path for each in unresolved for path in each.all("Conflict")]
    is_repair = bool(ended and not requests and any(each.get("Base") for each in history.round))
    has_work = bool(seen.tip) and _has_work(job, history, seen.tip or onto)
    return prompts.Circumstances(onto, requests, question, conflicts, is_repair, failure, has_work)


def _has_work(job: Job, history: History, tip: str) -> bool:
    assert history.footing
    changes = branching.tree_changes(job.clone.top, history.footing.onto, tip)
    return any(job.item.inbox_file or not job.clone.is_state(each.path) for each in changes)


def _keep(job: Job, seen: BranchRecord, turn: Turn) -> None:
    """Only the work of an agent that came to its end is ever tested, also after a kill."""
    tree, taken, notes = job.tree, turn.taken, job.tree.notes
    branch = job.branch(seen)
    branch.local = taken.head
    parents = [taken.head]
    if notes.merging and not git.is_ancestor(tree.top, notes.merging, taken.head):
        parents.append(notes.merging)
    trailers = [*((key, value) for key, value in notes.trailers), *taken.trailers]
    trailers += [usage_trailer(turn.usage)] if turn.usage.seconds else []
    if not turn.is_cut_short:
        trailers += _of_a_whole_turn(job, seen, turn)
        commit = branch.commit(taken.tree, parents, _words(job, seen, taken), "attempt", trailers)
        branch.draft(commit, taken.head)
        tree.forget_agent()
        return
    untouched = taken.tree == git.tree_id(tree.top, notes.before or notes.checkpoint)
    if untouched and taken.head == notes.checkpoint and not taken.trailers:
        worktrees.follow(tree.top, taken.head)  # This also takes an unresolved merge back.
        tree.forget_agent()
        return
    words = f"Keep unfinished work on {job.item.name}"
    branch.draft(branch.commit(taken.tree, parents, words, "unfinished", trailers), taken.head)
    tree.forget_agent()


def _of_a_whole_turn(job: Job, seen: BranchRecord, turn: Turn) -> list[tuple[str, str]]:
    notes, taken = job.tree.notes, turn.taken
    trailers = [("Attempt", str(seen.history.attempts + 1))]
    trailers += [("Worked", request) for request in notes.worked]
    trailers += [("Said", _ending(turn.said, 900, LINE_BREAK))] if turn.said else []
    trailers += [("Ignored", path) for path in job.tree.new_ignored()[:5]]
    if taken.blocked is not None:
        reason = " ".join(filter(None, [taken.blocked, _ending(turn.said, 400, " ")]))
        trailers.append(("Blocked", agents_words(job.clone, reason) or "It gave no reason."))
    elif turn.failure:
        trailers.append(("Failed", turn.failure))
    return trailers + ([] if taken.changed else [("Unchanged", "yes")])


def _ending(said: str, limit: int, line_break: str) -> str:
    """On one line. Where it is cut, it starts with a whole word."""
    line = line_break.join(" ".join(each.split()) for each in said.splitlines() if each.strip())
    return line if len(line) <= limit else f"… {line[-limit:].split(' ', 1)[-1]}"


def _words(job: Job, seen: BranchRecord, taken: Taken) -> str:
    """The subject and the body of the commit, as a team would write them."""
    name, notes, history = job.item.name, job.tree.notes, seen.history
    about = defused(goal(job.item.feature))
    if notes.merging and not notes.worked:
        return f"Resolve the conflicts of {name} with its base"
    if not (taken.changed or notes.merging):
        asks = taken.blocked is not None
        return f"Ask a question about {name}" if asks else f"Note an attempt at {name}"
    is_first_code = notes.role == "implement" and not _has_code(job, seen)
    if notes.worked and not is_first_code:
        return f"Make the requested changes to {name}"
    if notes.role == "spec":
        return f"Write the spec of {name}\n\n{about}"
    failed = next((each for each in history.round if each.get("Cause")), None)
    if failed and notes.role == "implement" and not is_first_code:
        return f"Mend {name}\n\n{defused(failed.get('Cause'))}"
    subject, _, body = about.partition("\n")
    if subject != job.item.feature["name"] and len(subject) <= _SUBJECT_CHARACTERS:
        return f"{subject.removesuffix('.')}\n\n{body.strip()}"
    return f"Implement {name}\n\n{about * (about != name)}"


def _has_code(job: Job, seen: BranchRecord) -> bool:
    """Before this attempt. A spec is none."""
    footing = seen.history.footing
    if not (footing and seen.tip):
        return False
    changes = branching.tree_changes(job.clone.top, footing.onto, seen.tip)
    return any(job.clone.is_work(each.path) for each in changes)
