"""What can get a branch: a feature, or a file in the inbox. And what the backlog says of it."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from runner.clone import BRANCH_PREFIX, Clone, short_hash
from runner.results import Conclusion
from workflow import inbox
from workflow.backlog import names
from workflow.backlog.feature import Feature, is_sdd, label, status_of
from workflow.backlog.lookup import id_of
from workflow.backlog.store import Backlog, read_backlog
from workflow.gates import rules
from workflow.gates.spec import spec_folder, spec_of
from workflow.loop.store import Loops
from workflow.views.listing import Listing
from workspace import git, text
from workspace.errors import HarnessError

_NO_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\/]|\.\.|@\{|^\.|\.$|\.lock$|^@?$")


class WorkItem(NamedTuple):
    feature: Feature  # for a file in the inbox, a stand-in with the id 0
    branch: str
    inbox_file: str | None = None

    @property
    def name(self) -> str:
        return text.one_line(self.feature["name"], 150)

    @property
    def key(self) -> str:
        """Names its worktree, logs and lock."""
        number = short_hash(self.branch) if self.inbox_file else self.feature["id"]
        return f"{names.slug(self.feature['name'])[:40]}-{number}"


class Standing(NamedTuple):
    """What the backlog at the base says of an item, whatever its branch holds."""

    obstacle: Conclusion | None = None
    dependencies: tuple[WorkItem, ...] = ()  # those that are not merged
    needs_spec: bool = False
    written_spec: Conclusion | None = None  # where the base holds a spec that awaits its approval


class Items:
    """The checkout's backlog and inbox, read once for a run."""

    def __init__(self, clone: Clone) -> None:
        self._clone, self._repo = clone, clone.repo
        self.backlog = read_backlog(clone.repo)
        self._listing, self._loops = Listing(self.backlog), Loops(self.backlog)
        self._standings: dict[str, Standing] = {}

    @cached_property
    def committed(self) -> Backlog:
        return Backlog(self._repo, revision=self._clone.base)

    @property
    def warnings(self) -> list[str]:
        errors = (flaw.error for flaw in self.backlog.flaws if flaw.error)
        return [f"{self._repo.describe(error)}. It is left out." for error in errors]

    @property
    def ready(self) -> list[WorkItem]:
        """By priority."""
        return list(map(self._item, self._listing.with_status("spec_ready", "pending")))

    @cached_property
    def plans(self) -> list[WorkItem]:
        pending = inbox.pending_names(self.backlog.places)
        stems = [names.slug(name.rpartition(".")[0] or name)[:60] for name in pending]
        plans = []
        for file_name, stem in zip(pending, stems, strict=True):
            name = f"plan_{stem}"
            if stems.count(stem) > 1 or self.backlog.named(name):
                name += f"_{short_hash(file_name)[:4]}"
            feature = Feature(id=0, name=name, description=f"Plan the work of {file_name}")
            plans.append(WorkItem(feature, BRANCH_PREFIX + name, file_name))
        return plans

    def find(self, reference: str) -> WorkItem:
        plan = next((each for each in self.plans if each.name == reference), None)
        return plan or self._item(self.backlog.get(id_of(self.backlog, reference)))

    def named(self, references: Sequence[str]) -> list[WorkItem]:
        chosen = list({each.branch: each for each in map(self.find, references)}.values())
        for feature in (each.feature for each in chosen):
            if status_of(feature) == "cancelled":
                raise HarnessError(
                    f"Feature {label(feature)} is cancelled. `harness feature reopen "
                    f"{feature['id']}` makes it pending again."
                )
        return chosen

    @cached_property
    def unmerged(self) -> dict[str, WorkItem]:
        """All that the base has neither closed nor cancelled, by branch."""
        features = (each for each in self.committed.open if status_of(each) != "cancelled")
        here = (self.backlog.find(each["id"]) or each for each in features)
        return {each.branch: each for each in (*map(self._item, here), *self.plans)}

    def _item(self, feature: Feature) -> WorkItem:
        name = feature["name"]
        if _NO_REF.search(name) or len(name.encode()) > 200 or len(self.backlog.named(name)) > 1:
            name = f"{names.slug(name)}-{feature['id']}"
        return WorkItem(feature, BRANCH_PREFIX + name)

    def standing(self, item: WorkItem) -> Standing:
        if item.branch not in self._standings:
            self._standings[item.branch] = self._read_standing(item)
        return self._standings[item.branch]

    def _read_standing(self, item: WorkItem) -> Standing:
        feature = item.feature
        if item.inbox_file:
            path = self._repo.display(self.backlog.places.inbox / item.inbox_file)
            is_committed = git.file_at(self._repo.root, self._clone.base, path) is not None
            return Standing(self._commit_first([path], is_committed))
        obstacle = self._obstacle(feature)
        if obstacle:
            return Standing(obstacle)
        others = filter(None, map(self.committed.find, self.committed.waits_for(feature)))
        dependencies = tuple(self._item(self.backlog.find(each["id"]) or each) for each in others)
        needs_spec = self._listing.spec_state(feature) not in (None, "approved")
        is_handed_in = status_of(feature) == "spec_ready" or self._listing.approvals.mode == "local"
        written = None
        if needs_spec and is_handed_in:
            spec = spec_of(self.backlog.places, feature)
            if not spec.problems():
                written = Conclusion("awaiting_approval", f"The spec is in {spec.folder}/.")
        return Standing(None, dependencies, needs_spec, written)

    def _obstacle(self, feature: Feature) -> Conclusion | None:
        status, committed = status_of(feature), self.committed
        if status == "done":
            return Conclusion("done", "It is closed on the base.")
        loop = self._loops.find(feature)
        spent = rules.budget_problems(feature, loop)
        if spent:
            return Conclusion("blocked", spent[0])
        if status not in ("pending", "spec_ready"):
            how = f"To hand it over, run `harness feature set {feature['id']} pending` and commit."
            return Conclusion(
                "blocked" if status == "blocked" else "waiting", f"It is {status}. {how}"
            )
        own = [self._repo.display(self.backlog.path_of(feature))]
        own += [self._repo.display(loop.path)] if loop else []
        own += [spec_folder(self.backlog.places, feature)] if is_sdd(feature) else []
        uncommitted = self._commit_first(own, committed.find(feature["id"]) is not None)
        if uncommitted:
            return uncommitted
        waiting = committed.waits_for(feature)
        is_unknown = any(type(each) is not int or not committed.find(each) for each in waiting)
        if is_unknown or rules.cancelled_dependencies(committed, feature):
            return Conclusion("waiting", rules.dependency_problems(committed, feature)[0])
        claim = self._listing.claims.on(feature)
        if claim and not claim.root.is_relative_to(self._clone.worktrees_folder):
            return Conclusion("waiting", f"It is in progress on {claim.branch}, in {claim.root}.")
        return None

    def _commit_first(self, own: list[str], is_committed: bool) -> Conclusion | None:
        prefixes = tuple(f"{path}/" for path in own)
        changed = [path for path in self._uncommitted if f"{path}/".startswith(prefixes)]
        if is_committed and not changed:
            return None
        paths = text.listed(changed or own[:1], 3)
        return Conclusion("waiting", f"Branches start from HEAD: commit {paths} first.")

    @cached_property
    def _uncommitted(self) -> list[str]:
        root = self._repo.root
        return [*git.changed_files(root, "HEAD"), *git.untracked_files(root)]
