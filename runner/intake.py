"""Take in what an agent left in a worktree, less what was not its to change or must not leak."""

from typing import NamedTuple

from runner.history import Commit
from runner.job import Job
from runner.plans import is_part_of_a_plan
from runner.results import Role
from runner.screening import Leak, agents_words, leaks_between, quoted_safely
from runner.state import FeatureState, Left
from runner.worktrees import Worktree
from workflow.backlog.paths import Places
from workflow.gates.spec import spec_folder
from workspace import git, text
from workspace.git import branching, worktrees
from workspace.secrets.names import NOT_SECRET

_WRITERS: dict[Role, str] = {"plan": "planner", "spec": "spec's author", "review": "reviewer"}


class Taken(NamedTuple):
    tree: str
    head: str  # the checkpoint, or the last of the agent's own commits
    changed: bool  # anything but the workflow's files
    blocked: str | None  # the agent set it to blocked, with this note
    trailers: list[tuple[str, str]]  # what a person is to be told


def take_in(job: Job, tree: Worktree, ref: str | None) -> Taken:
    """It can be done again after a kill. Without `ref`, the worktree is on no branch."""
    notes = tree.notes
    assert notes.role
    before = notes.before or notes.checkpoint
    head = tree.return_to(notes.checkpoint, ref)
    inner_repos = tree.stage()
    if notes.merging:
        worktrees.forget_merge(tree.top)
    left = Left(False, "", [])
    if notes.role != "plan":
        left = FeatureState(tree, job.item.feature).take_back(before)
    changed = tree.staged_since(before)
    allowed, undone = _undo_what_strays(job, tree, before, changed)
    trailers = [("Concern", each) for each in left.findings]
    trailers += [("Concern" if notes.role == "review" else "Notice", each) for each in undone]
    trailers += _hold_back_repos(tree, before, inner_repos)
    trailers += withhold_secrets(job, tree, before)
    if head != notes.checkpoint and not _may_keep_commits(job, tree, head):
        head = notes.checkpoint
        tree.put_head(head, ref)
        said = "The agent's own commits held a secret or harness's trailers, and became one commit."
        trailers.append(("Notice", said))
    trailers = [(key, quoted_safely(job.clone, said)) for key, said in trailers]
    blocked = left.last_note if left.blocked else None
    is_changed = bool(allowed or inner_repos)
    return Taken(worktrees.staged_tree(tree.top), head, is_changed, blocked, trailers)


def _undo_what_strays(
    job: Job, tree: Worktree, before: str, changed: list[str]
) -> tuple[list[str], list[str]]:
    """Returns the work that stays, and a sentence on what does not."""
    role, places = tree.notes.role, Places(tree.repo)
    assert role
    if role == "plan":
        allowed = [path for path in changed if is_part_of_a_plan(job, tree, path)]
        strayed = [path for path in changed if path not in allowed]
    else:
        feature = FeatureState(tree, job.item.feature).feature
        spec = f"{tree.path(tree.repo.root / spec_folder(places, feature))}/"
        review = tree.path(places.progress_file("review", feature["name"]))
        work = [path for path in changed if job.clone.is_work(path) or path.startswith(spec)]
        if role == "implement":
            tree.restore(before, {review} & {*changed})  # Nobody approves their own work.
            return work, []
        allowed = [p for p in changed if (p == review if role == "review" else p.startswith(spec))]
        strayed = [path for path in work if path not in allowed]
    if not strayed:
        return allowed, []
    patch = branching.patch_between(tree.top, before, worktrees.staged_tree(tree.top))
    job.logs.new_log(f"{role}-undone.patch").write_bytes(patch)
    tree.restore(before, strayed)
    edits = [path for path in strayed if path not in tree.notes.generated]
    said = f"The {_WRITERS[role]} changed {text.listed(edits, 3)}, which was undone."
    return allowed, [said] if edits else []


def _hold_back_repos(tree: Worktree, before: str, edited: list[str]) -> list[tuple[str, str]]:
    """A commit names a submodule's commit, and holds none of its files."""
    changes = branching.tree_changes(tree.top, before, worktrees.staged_tree(tree.top))
    moved = [each.path for each in changes if each.mode == git.SUBMODULE_MODE]
    is_here = (path for path in moved if (tree.top / path / ".git").exists())
    local = [path for path in is_here if tree.holds_own_work(path)]
    tree.restore(before, local, on_disk=False)
    return [
        ("Withheld", f"The work in {path} is in another repo, so the branch does not hold it.")
        for path in dict.fromkeys([*edited, *local])
    ]


def withhold_secrets(job: Job, tree: Worktree, before: str) -> list[tuple[str, str]]:
    """Unstage each file that would leak one. It stays on disk, and a copy is kept."""
    staged = worktrees.staged_tree(tree.top)
    leaks = leaks_between(job.clone, before, staged, tree.notes.included)
    if not leaks:
        return []
    paths = [leak.path for leak in leaks]
    tree.restore(before, paths, on_disk=False)
    kept = job.clone.repo.display(tree.keep_copies(paths))
    tree.notes.withheld |= {path: tree.hash(path) for path in paths}
    tree.save()
    trailers = [("Notice", _told(leak, kept)) for leak in leaks]
    return trailers + [("Withheld", _told(leak, kept)) for leak in leaks if leak.is_in_work]


def _told(leak: Leak, kept: str) -> str:
    verb = "holds" if leak.is_in_work else "is"
    return (
        f"{leak.path} {verb} {leak.what}, so it was not committed. A copy is in {kept}/. "
        f"For a test fixture, add its path to {NOT_SECRET} in the config."
    )


def _may_keep_commits(job: Job, tree: Worktree, head: str) -> bool:
    """The agent's own. A trailer of ours in one would pass for a verdict or a person's word."""
    notes = tree.notes
    known = filter(None, (notes.checkpoint, notes.merging, job.clone.base))
    before = notes.before or notes.checkpoint
    for logged in branching.commits_between(tree.top, known, [head]):
        tells_a_secret = agents_words(job.clone, logged.message) != logged.message
        if tells_a_secret or Commit.read(logged).trailers:
            return False
        if leaks_between(job.clone, before, logged.id, notes.included):
            return False
    return True
