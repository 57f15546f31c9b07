"""Which features a run takes, and where each of their branches stands."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from runner.history import History, commit_of, is_ancestor, read_history
from runner.records import Records, is_running
from runner.remote import Remote
from runner.results import Conclusion, FeatureRun
from runner.setting import Setting, branch_of, key_of
from workflow.backlog.branches import other_worktrees, read_branches
from workflow.backlog.feature import Feature, is_sdd, label, status_of, times_resumed
from workflow.backlog.lookup import id_of
from workflow.backlog.store import Backlog, read_backlog
from workflow.gates import rules
from workflow.gates.spec import spec_folder, spec_of
from workflow.loop.store import Loops
from workflow.views.listing import Listing
from workspace import git, text
from workspace.errors import HarnessError


class Item(NamedTuple):
    feature: Feature
    run: FeatureRun  # has its result already where there is nothing to do
    branch: str
    needs_spec: bool
    resumes: bool = False


class RunPlan(NamedTuple):
    setting: Setting
    items: list[Item]  # by priority
    remote: Remote | None
    warnings: list[str]
    references: Sequence[str] = ()  # the features as the user named them

    @property
    def to_do(self) -> list[Item]:
        return [item for item in self.items if item.run.result is None]

    def ref_of(self, branch: str) -> str:
        """What git calls the branch here. Another runner's is only on the remote."""
        theirs = self.remote and self.remote.tip(branch)
        if self.remote and theirs and theirs != commit_of(self.setting.repo.root, branch):
            return f"{self.remote.name}/{branch}"
        return branch


class BranchState(NamedTuple):
    """A feature's branch. With a `verdict`, it is not to be worked on."""

    tip: str | None = None  # the remote's, unless the local branch is ahead of it
    local: str | None = None
    history: History = History([])
    verdict: Conclusion | None = None
    merged: bool = False  # its work is in the base, so the next starts from there


def make_plan(setting: Setting, references: Sequence[str]) -> RunPlan:
    """Changes nothing, though with `--push` it fetches."""
    repo = setting.repo
    backlog, committed = read_backlog(repo), Backlog(repo, revision=setting.base)
    listing, uncommitted = Listing(backlog), _uncommitted(setting)
    if references:
        ids = dict.fromkeys(id_of(backlog, each) for each in references)
        features = [backlog.get(each) for each in ids]
    else:
        features = listing.with_status("spec_ready", "pending")
    remote = Remote(setting) if setting.options.push else None
    if remote:
        remote.fetch()
    items = []
    for feature in features:
        needs_spec = listing.spec_state(feature) not in (None, "approved")
        branch = branch_of(backlog, feature)
        item = Item(feature, FeatureRun(feature["id"], feature["name"]), branch, needs_spec)
        verdict = _obstacle(setting, item, backlog, committed, listing, uncommitted)
        if verdict is None:
            on_branch = read_branch(setting, item, remote)
            if is_running(setting.checkout, key_of(feature)):
                on_branch = on_branch._replace(verdict=TAKEN)
            verdict = on_branch.verdict
            item = item._replace(resumes=bool(on_branch.history.entries))
            item.run.attempts = on_branch.history.attempts
            item.run.branch = branch if on_branch.tip or not verdict else None
            if on_branch.tip and (logs := Records(repo, key_of(feature)).folder).is_dir():
                item.run.logs = repo.display(logs)
        if verdict:
            item.run.settle(verdict)
        items.append(item)
    warnings = [
        f"{repo.describe(flaw.error)}. It is left out." for flaw in backlog.flaws if flaw.error
    ]
    return RunPlan(setting, items, remote, warnings, references)


TAKEN = Conclusion("waiting", "Another `harness run` in this clone has it.")


def _uncommitted(setting: Setting) -> list[str]:
    root = setting.repo.root
    listed = git.require(root, "diff", "--name-only", "--no-renames", "--relative", "-z", "HEAD")
    listed += git.require(root, "ls-files", "-z", "--others", "--exclude-standard")
    return os.fsdecode(listed).split("\0")[:-1]


def _obstacle(
    setting: Setting,
    item: Item,
    backlog: Backlog,
    committed: Backlog,
    listing: Listing,
    uncommitted: list[str],
) -> Conclusion | None:
    """What the checkout's backlog has against working on the feature."""
    feature, repo = item.feature, setting.repo
    status = status_of(feature)
    if status == "cancelled":
        raise HarnessError(
            f"Feature {label(feature)} is cancelled. `harness feature reopen {feature['id']}` "
            "makes it pending again."
        )
    if status == "done":
        return Conclusion("done", "It was closed before this run.")
    loop = Loops(backlog).find(feature)
    if spent := rules.budget_problems(feature, loop):
        return Conclusion("blocked", spent[0])
    if status not in ("pending", "spec_ready"):
        advice = f"To hand it over, run `harness feature set {feature['id']} pending` and commit."
        return Conclusion(
            "blocked" if status == "blocked" else "waiting", f"It is {status}. {advice}"
        )
    own = [repo.display(path) for path in (backlog.path_of(feature), loop and loop.path) if path]
    own += [spec_folder(backlog.places, feature)] if is_sdd(feature) else []
    prefixes = tuple(f"{path}/" for path in own)
    changed = [path for path in uncommitted if f"{path}/".startswith(prefixes)]
    if changed or not committed.find(feature["id"]):
        paths = text.listed(changed or own[:1], 3)
        return Conclusion("waiting", f"Branches start from HEAD: commit {paths} first.")
    if waiting := committed.waits_for(feature):
        others = [committed.find(each) if type(each) is int else None for each in waiting]
        if None in others or rules.cancelled_dependencies(committed, feature):
            return Conclusion("waiting", rules.dependency_problems(committed, feature)[0])
        names = text.listed(other["name"] for other in others if other)
        return Conclusion("waiting", f"It depends on {names}, which is not done and merged.")
    claim = listing.claims.on(feature)
    if claim and not claim.root.is_relative_to(setting.worktree_of(feature)):
        return Conclusion("waiting", f"It is in progress on {claim.branch}, in {claim.root}.")
    if item.needs_spec and (status == "spec_ready" or listing.approvals.mode == "local"):
        spec = spec_of(backlog.places, feature)
        if not spec.problems():
            return Conclusion("awaiting_approval", f"The spec is in {spec.folder}/.")
    return None


def read_branch(setting: Setting, item: Item, remote: Remote | None) -> BranchState:
    root, branch = setting.repo.root, item.branch
    tip = local = commit_of(root, f"refs/heads/{branch}")
    theirs = remote.tip(branch) if remote else None
    if theirs and not (local and is_ancestor(root, theirs, local)):
        tip = theirs
    if remote and (default := remote.closed_on(item.feature)):
        return BranchState(
            verdict=Conclusion("waiting", f"It is done on {default}: run `git pull`.")
        )
    if tip is None:
        return BranchState()
    history = read_history(root, setting.base, tip)
    merged = is_ancestor(root, tip, setting.base) or _was_squashed(setting, item, tip, history)
    on_branch = BranchState(tip, local, History([]) if merged else history, merged=merged)
    verdict = None
    if not (merged or history.entries or setting.worktree_of(item.feature).exists()):
        said = f"{branch} holds work that is not the runner's. Merge it, or rename it."
        verdict = Conclusion("waiting", said)
    elif not merged and history.verdict and not _person_has_acted(setting, item, tip, history):
        verdict = history.verdict
    elif (
        remote
        and tip == theirs
        and (until := history.entries and remote.held_until(history.entries[0]))
    ):
        said = f"Another runner has it until {until}. If that one is dead, give --take-over."
        verdict = Conclusion("waiting", said)
    elif place := _checked_out_in(setting, item):
        verdict = Conclusion("waiting", f"{branch} is checked out in {place}. Switch away from it.")
    return on_branch._replace(verdict=verdict)


def _checked_out_in(setting: Setting, item: Item) -> str | None:
    root, ours = setting.repo.root, setting.worktree_of(item.feature)
    places = {root: read_branches(root).here, **other_worktrees(root)}
    taken = (p for p, on in places.items() if on == item.branch and not p.is_relative_to(ours))
    return next(map(str, taken), None)


def _was_squashed(setting: Setting, item: Item, tip: str, history: History) -> bool:
    """The base's own record of the feature shows that it has taken in the branch's."""
    if history.verdict is None:
        return False
    theirs = Backlog(setting.repo, revision=tip).find(item.feature["id"]) or {}
    if "started_at" not in theirs:
        return not item.needs_spec
    earlier = item.feature.get("earlier")
    rounds = [item.feature, *(earlier if isinstance(earlier, list) else [])]
    starts = [each.get("started_at") for each in rounds if isinstance(each, dict)]
    return theirs["started_at"] in starts and times_resumed(item.feature) >= times_resumed(theirs)


def _person_has_acted(setting: Setting, item: Item, tip: str, history: History) -> bool:
    """On the finished branch: approved the spec, granted a budget, or set the status back."""
    ended, number = history.entries[0].commit, item.feature["id"]
    if ended == tip:
        return False
    backlog = Backlog(setting.repo, revision=tip)
    feature = backlog.find(number)
    if feature is None or status_of(feature) in ("done", "cancelled"):
        return False
    own = [str(backlog.path_of(feature)), f"{backlog.places.loops}/{number}_*"]
    return bool(git.output(setting.repo.root, "diff", "--name-only", ended, tip, "--", *own))
