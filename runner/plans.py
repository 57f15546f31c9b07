"""The plan of an inbox file: new features and their specs, and nothing else."""

from runner.job import Job
from runner.state import Setback
from runner.worktrees import Worktree
from workflow import inbox
from workflow.backlog.cycles import find_cycle
from workflow.backlog.feature import Feature, dependencies, label, status_of
from workflow.backlog.paths import SPECS_NAME
from workflow.backlog.store import Backlog
from workspace import git, text

_EARNED = ("approval", "receipts", "closed_at", "started_at")


def is_part_of_a_plan(job: Job, tree: Worktree, path: str) -> bool:
    """The inbox file, or a feature or spec that the base lacks."""
    places, base = Backlog(tree.repo).places, job.clone.base
    moved = (places.inbox / str(job.item.inbox_file), places.inbox / "processed")
    if f"{path}/".startswith(tuple(f"{tree.path(each)}/" for each in moved)):
        return path == tree.path(moved[0]) or git.file_at(tree.top, base, path) is None
    specs = f"{tree.path(tree.repo.root / SPECS_NAME)}/"
    if path.startswith(specs):
        folder = specs + path.removeprefix(specs).partition("/")[0]
        return not git.is_folder(tree.top, f"{base}:{folder}")
    is_feature = path.startswith(f"{tree.path(places.features)}/")
    return is_feature and git.file_at(tree.top, base, path) is None


def planned_features(tree: Worktree, onto: str) -> list[Feature]:
    before = Backlog(tree.repo, revision=onto)
    return [each for each in Backlog(tree.repo).everything if not before.find(each["id"])]


def plan_setback(tree: Worktree, onto: str) -> Setback | None:
    backlog, added = Backlog(tree.repo), planned_features(tree, onto)
    new_paths = tree.staged_since(onto)
    broken = (f.error for f in backlog.flaws if f.error and tree.path(f.path) in new_paths)
    problems = [tree.repo.describe(error) for error in broken]
    for feature in added:
        name = f"Feature {label(feature)}"
        if status_of(feature) not in ("pending", "spec_ready") or feature.keys() & {*_EARNED}:
            problems.append(f"{name} must be new: not approved, started or closed.")
        if any(type(each) is not int or not backlog.find(each) for each in dependencies(feature)):
            problems.append(f"{name} depends on a feature that does not exist.")
        if len(backlog.named(feature["name"])) > 1:
            problems.append(f"{name} has the name of another.")
    cycle = find_cycle(added)
    if cycle:
        problems.append(f"Features {text.listed(cycle)} depend on each other.")
    if not added:
        problems.append("The agent added no feature.")
    return Setback("execute", " ".join(problems)) if problems else None


def consume_brief(job: Job, tree: Worktree) -> None:
    name = str(job.item.inbox_file)
    if name in inbox.pending_names(Backlog(tree.repo).places):
        inbox.consume(tree.repo, name)
