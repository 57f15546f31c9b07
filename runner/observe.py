"""Read git and the backlog into one `BranchRecord` for each feature. Nothing here writes.

However many branches there are, an observation asks git twice: for the refs, and for their commits.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from runner.clone import BRANCH_PREFIX, DRAFT_PREFIX, Clone
from runner.history import ChangeRequest, Commit, Footing, History
from runner.items import Items, Standing, WorkItem
from runner.locks import is_running
from runner.next_step import BranchRecord, Parent, next_step
from runner.remote import Remote
from runner.results import Conclusion
from runner.worktrees import read_notes
from workflow.backlog.feature import Feature, status_of, times_resumed
from workflow.backlog.store import Backlog
from workflow.gates.spec import spec_of
from workspace import git
from workspace.git import branching

TAKEN = Conclusion("waiting", "Another `harness run` in this clone has it.")

_UNDER_WAY = ("start", "resume", "claim", "unfinished", "attempt", "review", "retry", "pause")


@dataclass
class Observer:
    """What stays the same from one observation to the next."""

    clone: Clone
    items: Items
    remote: Remote | None
    named: Collection[str] = ()  # the branches that the person asked for, whatever their base
    still_good: Collection[str] = ()  # tips that are known to pass on the base, though it moved
    doubted: set[str] = field(default_factory=set)  # tips whose verdict did not hold when tried
    set_aside: dict[str, Conclusion] = field(default_factory=dict)  # by branch, for this run
    # By branch: requests that the hosting site has, and the branch not yet.
    asked: dict[str, list[ChangeRequest]] = field(default_factory=dict)

    def observe(self, own: WorkItem | None = None) -> "BranchRecords":
        """`own` is the item whose lock the caller holds."""
        return BranchRecords(self, own)


class BranchRecords:
    def __init__(self, observer: Observer, own: WorkItem | None) -> None:
        self._observer, self._own = observer, own
        self._clone, self._items, self._remote = observer.clone, observer.items, observer.remote
        places = ["refs/heads/", DRAFT_PREFIX]
        places += [self._remote.prefix + BRANCH_PREFIX] if self._remote else []
        self._refs = branching.refs_below(self._clone.top, *places)
        ours = (f"refs/heads/{BRANCH_PREFIX}", *places[1:])
        tips = {commit for ref, commit in self._refs.items() if ref.startswith(ours)}
        logged = (
            branching.commits_between(self._clone.top, [self._clone.base], tips) if tips else []
        )
        self._commits = {each.id: Commit.read(each) for each in logged}  # those not in the base
        checkouts = [self._clone.checkout, *git.other_checkouts(self._clone.checkout)]
        self._checked_out = {
            git.branch_of(each): each.top
            for each in checkouts
            if not each.top.is_relative_to(self._clone.worktrees_folder)
        }
        self._seen: dict[str, BranchRecord] = {}

    def of(self, item: WorkItem) -> BranchRecord:
        if item.branch not in self._seen:
            circle = Conclusion("waiting", "It depends on itself. Correct its depends_on.")
            self._seen[item.branch] = BranchRecord(item, obstacle=circle)
            self._seen[item.branch] = self._observe(item)
        return self._seen[item.branch]

    def item_on(self, branch: str) -> WorkItem:
        return self._seen[branch].item

    def _observe(self, item: WorkItem) -> BranchRecord:
        standing = self._items.standing(item)
        if standing.obstacle:
            return BranchRecord(item, obstacle=standing.obstacle)
        seen = self._branch(item)
        if seen.tip and (seen.tip not in self._commits or self._was_squashed(seen, standing)):
            seen = BranchRecord(item, None, seen.local, seen.remote)
        history, parents = seen.history, self._parents(seen, standing)
        worked = history.worked
        unworked = [each for each in history.requests(item.branch) if each.id not in worked]
        is_approved = any(each.event == "approve" for each in history.entries)
        seen = replace(
            seen,
            parents=parents,
            held=self._held(seen),
            checked_out_in=self._checked_out.get(item.branch),
            interrupted=read_notes(self._clone, item.key).is_interrupted,
            needs_spec=standing.needs_spec and not is_approved,
            written_spec=standing.written_spec,
            requests=(*unworked, *self._observer.asked.get(item.branch, ())),
            behind=self._is_behind(seen, parents),
            progress=history.progress,
            verdict=history.verdict,
        )
        return replace(self._with_persons_act(seen), obstacle=self._obstacle(seen))

    def _branch(self, item: WorkItem) -> BranchRecord:
        """Which commit counts, of the draft, the local branch and the remote's."""
        local = self._refs.get(f"refs/heads/{item.branch}")
        theirs = self._refs.get(self._remote.prefix + item.branch) if self._remote else None
        drafted = self._commits.get(self._refs.get(DRAFT_PREFIX + item.key, ""))
        builds_on = drafted.parents[0] if drafted and drafted.parents else None
        draft = drafted.id if drafted and local and builds_on == local else None
        tip = ours = draft or local
        parted = superseded = False
        if theirs and theirs != ours:
            only_ours, only_theirs = self._only(ours, theirs), self._only(theirs, ours)
            parted = bool(only_ours and only_theirs)
            superseded = parted and _is_superseded(self._commits[ours or ""], only_theirs)
            if superseded or not only_ours:
                tip, draft = theirs, None
        is_pushed = not (self._remote and self._remote.pushes) or tip == theirs
        return BranchRecord(
            item,
            tip,
            local,
            theirs,
            draft,
            History(self._commits, tip),
            parted=parted,
            superseded=superseded,
            unpushed=not is_pushed,
        )

    def _only(self, tip: str | None, other: str | None) -> list[Commit]:
        """The commits that `tip` has, and neither `other` nor the base."""
        return [self._commits[each] for each in self._reach(tip) - self._reach(other)]

    def _reach(self, tip: str | None) -> set[str]:
        found, waiting = set[str](), [tip or ""]
        while waiting:
            commit = self._commits.get(waiting.pop())
            if commit and commit.id not in found:
                found.add(commit.id)
                waiting += commit.parents
        return found

    def _was_squashed(self, seen: BranchRecord, standing: Standing) -> bool:
        """The base's own record of the open feature shows that it has taken in the branch's."""
        ours, history = seen.item.feature, seen.history
        has_a_trace = "started_at" in ours or "earlier" in ours
        is_spec = history.verdict and history.verdict.result == "awaiting_approval"
        if not history.verdict or not (has_a_trace or is_spec):
            return False
        if is_spec:
            return self._spec_was_squashed(seen, standing)
        theirs = self._feature_at(seen.tip, ours)
        earlier = ours.get("earlier")
        rounds = [ours, *(earlier if isinstance(earlier, list) else [])]
        starts = [each.get("started_at") for each in rounds if isinstance(each, dict)]
        is_same_work = "started_at" in theirs and theirs["started_at"] in starts
        return is_same_work and times_resumed(ours) >= times_resumed(theirs)

    def _spec_was_squashed(self, seen: BranchRecord, standing: Standing) -> bool:
        feature, history = seen.item.feature, seen.history
        if any(each.id not in history.worked for each in history.requests(seen.item.branch)):
            return False
        if not standing.needs_spec:
            return True
        if status_of(feature) != "spec_ready" or history.footing is None:
            return False
        places = self._items.backlog.places
        is_same = spec_of(places, feature).digest == spec_of(places, feature, seen.tip).digest
        return is_same or status_of(self._feature_at(history.footing.onto, feature)) != "spec_ready"

    def _feature_at(self, commit: str | None, feature: Feature) -> Feature:
        return Backlog(self._clone.repo, revision=commit).find(feature["id"]) or {}

    def _parents(self, seen: BranchRecord, standing: Standing) -> tuple[Parent, ...]:
        """A branch whose commits it holds stays a parent, also once it is no dependency."""
        footing = seen.history.footing
        beneath = [*(footing.parents if footing else ()), *seen.history.stacked_on]
        stacked = [self._items.unmerged[each] for each in beneath if each in self._items.unmerged]
        parents = []
        for item in {each.branch: each for each in (*standing.dependencies, *stacked)}.values():
            other = self.of(item)
            is_done = next_step(other).is_done and bool(other.tip)
            parents.append(Parent(item.name, item.branch, other.tip, is_done))
        return tuple(parents)

    def _is_behind(self, seen: BranchRecord, parents: tuple[Parent, ...]) -> bool:
        footing = seen.history.footing
        if footing is None or seen.tip in self._observer.still_good:
            return False
        if seen.tip in self._observer.doubted:
            return True
        if not parents:
            return footing.onto != self._clone.base
        tips = {parent.branch: parent.tip for parent in parents}
        return footing.base != self._clone.base or footing.parents != tips

    def _with_persons_act(self, seen: BranchRecord) -> BranchRecord:
        """On the ended branch, a person reopened it, approved, set a status or closed it."""
        history, feature = seen.history, seen.item.feature
        by_hand = next((each for each in history.round if not each.event), None)
        if not (history.verdict and by_hand) or seen.item.inbox_file or seen.interrupted:
            return seen
        ended, backlog = history.entries[len(history.round)], self._items.backlog
        own = tuple(
            path.relative_to(self._clone.top).as_posix()
            for path in (backlog.path_of(feature), backlog.places.loops / f"{feature['id']}_")
        )
        changes = branching.tree_changes(self._clone.top, ended.id, by_hand.id)
        if not any(each.path.startswith(own) for each in changes):
            return seen
        status = status_of(self._feature_at(seen.tip, feature))
        if status == "cancelled":
            cancelled = Conclusion("blocked", "It is cancelled on its branch.")
            return replace(seen, progress="ended", verdict=cancelled)
        if status == "done":
            return replace(seen, progress="unjudged", verdict=None)
        return replace(seen, progress="due", verdict=None, resumed_by_hand=True)

    def _obstacle(self, seen: BranchRecord) -> Conclusion | None:
        item, remote = seen.item, self._remote
        if item.branch in self._observer.set_aside:
            return self._observer.set_aside[item.branch]
        is_own = self._own is not None and self._own.branch == item.branch
        if not is_own and is_running(self._clone.checkout, item.key):
            return TAKEN
        default = remote and not item.inbox_file and remote.closed_on(item.feature)
        if default:
            return Conclusion("waiting", f"It is done on {default}: run `git pull`.")
        if seen.tip and not (seen.history.is_runners or seen.interrupted):
            said = f"{item.branch} holds work that is not the runner's. Merge it, or rename it."
            return Conclusion("waiting", said)
        other_base = seen.history.footing and self._other_base(item, seen.history.footing)
        return Conclusion("waiting", other_base) if other_base else None

    def _other_base(self, item: WorkItem, footing: Footing) -> str | None:
        """Why HEAD must not be merged into the branch."""
        clone, built_on = self._clone, footing.base_branch
        is_elsewhere = built_on != clone.base_branch and f"refs/heads/{built_on}" in self._refs
        if is_elsewhere and footing.base != clone.base and item.branch not in self._observer.named:
            return f"It is built on {built_on}. Switch to that, or name it to move it here."
        if footing.base in self._commits and self._is_ahead_of_head(footing.base):
            return (
                f"It is built on {footing.base[:8]}, which HEAD lacks. Run `git pull`, "
                "or delete the branch to start over."
            )
        return None

    def _is_ahead_of_head(self, commit: str) -> bool:
        top = self._clone.top
        is_upstream = git.is_ancestor(top, commit, "@{upstream}")
        return is_upstream or git.is_ancestor(top, self._clone.base, commit)

    def _held(self, seen: BranchRecord) -> str | None:
        branch = seen.item.branch
        until = self._remote and self._remote.held_until(History(self._commits, seen.remote))
        if until and seen.tip:
            return f"Another runner has it until {until}. If that one is dead, give --take-over."
        if branch in self._checked_out:
            return f"{branch} is checked out in {self._checked_out[branch]}. Switch away from it."
        return None

    def ref_of(self, seen: BranchRecord) -> str:
        """What git calls the branch here."""
        if self._remote and seen.tip == seen.remote != seen.local:
            return f"{self._remote.name}/{seen.item.branch}"
        return seen.item.branch


def with_their_parents(now: BranchRecords, chosen: list[WorkItem]) -> list[WorkItem]:
    """A named feature's parents are kept true too, but none is started for it."""
    items = {item.branch: item for item in chosen}
    waiting = list(chosen)
    while waiting:
        for parent in now.of(waiting.pop()).parents:
            if parent.tip and parent.branch not in items:
                items[parent.branch] = now.item_on(parent.branch)
                waiting.append(items[parent.branch])
    return list(items.values())


def _is_superseded(ours: Commit, only_theirs: list[Commit]) -> bool:
    was_claimed = ours.event in _UNDER_WAY and bool(ours.get("Runner"))
    return was_claimed and not ours.get("Worked") and any(c.is_runners_work for c in only_theirs)
