"""What an agent has left undone when it stops: the checkout now, against a baseline from before."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from change_check.report import Finding
from testing.weakened import Weakening, weakened_in
from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature, status_of, times_resumed
from workflow.backlog.store import Backlog
from workflow.checks.registry import check_workflow
from workflow.gates.edits import spec_roots
from workflow.gates.receipts import generated_files, missing_receipts
from workflow.gates.tree import Tree, read_tree
from workspace import git, text
from workspace.conditions import Condition
from workspace.diff import Diff
from workspace.errors import HarnessError
from workspace.repo import Repo


class Baseline(NamedTuple):
    """What was so already, and is not the agent's doing. Its size does not grow with the tree."""

    source: str  # a digest of the source files
    names: str  # a digest of their paths alone
    commit: str | None
    weakened: list[str]
    faults: list[str]
    blocked: list[str]


class Undone(NamedTuple):
    code: Literal["receipt", "weakened", "workflow"]
    message: str  # says how to clear it


class Turn:
    """Made for one look at the checkout. Files that are older than `since_ns` are not its work."""

    def __init__(
        self,
        repo: Repo,
        is_source: Callable[[str], bool],
        inherited_through_id: int,
        since_ns: int | None = None,
    ) -> None:
        self._repo, self._is_source, self._since_ns = repo, is_source, since_ns
        self._inherited_through_id = inherited_through_id
        self._backlog = Backlog(repo)

    @cached_property
    def _source(self) -> Tree:
        places = self._backlog.places
        hashes, generated = read_tree(places, remember=True).hashes, generated_files(places)
        own = {p: h for p, h in hashes.items() if generated.get(p) != h and self._is_source(p)}
        return Tree(own, set())

    @cached_property
    def _digest(self) -> str:
        return self._source.digest({})

    @cached_property
    def _names(self) -> str:
        return Tree(dict.fromkeys(self._source.hashes, ""), set()).digest({})

    @cached_property
    def _head(self) -> str | None:
        return git.commit_id(self._repo.root)

    @cached_property
    def _faults(self) -> list[Condition]:
        found = check_workflow(self._repo, self._inherited_through_id)
        return [condition for condition in found if condition.severity == "error"]

    @cached_property
    def _blocked(self) -> list[str]:
        blocked = [f for f in self._backlog.with_status("blocked") if status_of(f) == "blocked"]
        return [f"{feature['id']}:{times_resumed(feature)}" for feature in blocked]

    @cached_property
    def active(self) -> Feature | None:
        return None if self._backlog.error else active_feature(self._backlog)

    def baseline(self, earlier: Baseline | None = None) -> Baseline:
        """A feature that this conversation blocked stays its way out in later turns."""
        faults = [fault.message for fault in self._faults]
        if earlier and earlier.source == self._digest:
            return earlier._replace(faults=faults)
        weakened = [each.message for each in self._weakened(self._head)]
        blocked = earlier.blocked if earlier else self._blocked
        return Baseline(self._digest, self._names, self._head, weakened, faults, blocked)

    def undone(self, before: Baseline | None, edited: Collection[str]) -> list[Undone]:
        """Without a baseline, `edited` and git tell what the agent has changed."""
        faults = list(self._new_faults(before)) if before else []
        changed = self._has_changed(before) if before else self._has_edited(edited)
        if not (changed or faults) or self._has_given_up(before):
            return []
        if not changed:
            return faults
        return [*self._untested(), *self._newly_weakened(before, edited), *faults]

    def _has_given_up(self, before: Baseline | None) -> bool:
        if self.active is not None:
            return False
        if before:
            return bool({*self._blocked} - {*before.blocked})
        blocked = self._backlog.with_status("blocked")
        return any(self._is_touched(self._backlog.path_of(feature)) for feature in blocked)

    def _has_changed(self, before: Baseline) -> bool:
        if before.source == self._digest:
            return False
        paths = set(self._source.hashes)
        if before.names != self._names:  # A file that is gone shows only on a folder above it.
            paths |= {str(folder) for path in paths for folder in Path(path).parents} | {"."}
        return any(map(self._is_touched, paths))

    def _has_edited(self, edited: Collection[str]) -> bool:
        """Also what is committed since, where the start of the turn is known."""
        dirty = Diff(self._repo.root, self._head).paths if self._head else edited
        if self._since_ns is None:
            return any(self._is_source(path) for path in dirty if path in edited)
        written = (path for path in edited if path in self._source.hashes)
        return any(self._is_source(p) and self._is_touched(p) for p in (*dirty, *written))

    def _is_touched(self, name: str | Path) -> bool:
        """During the turn. For a file that is gone, the nearest folder answers."""
        path = os.path.join(self._repo.root, name)
        while not os.path.lexists(path):
            path = os.path.dirname(path)
        status = os.lstat(path)
        return max(status.st_ctime_ns, status.st_mtime_ns) >= (self._since_ns or 0)

    def _untested(self) -> Iterator[Undone]:
        if missing := missing_receipts(self._repo, self.active):
            named = text.listed([command.label for command in missing], 3)
            said = f"You changed source, and {named} has not passed since. Run `harness test`."
            yield Undone("receipt", said)

    def _newly_weakened(self, before: Baseline | None, edited: Collection[str]) -> Iterator[Undone]:
        commit = self._comparable(before.commit) if before else self._head
        known = before.weakened if before else []
        found = [each for each in self._weakened(commit) if each.message not in known]
        if before is None and self._since_ns is None:
            found = [each for each in found if each.path in edited]
        if found := [each for each in found if self._is_touched(each.path or ".")]:
            named = text.listed([text.one_line(each.message, 200) for each in found], 3)
            advice = "Restore that, or tell the person why it is right."
            yield Undone("weakened", f"A test or a gate got weaker: {named}. {advice}")

    def _comparable(self, commit: str | None) -> str | None:
        """After a switch of branch or a pull, teammates' commits lie between it and HEAD."""
        if commit is None or commit == self._head:
            return commit
        if not git.is_ancestor(self._repo.root, commit, "HEAD"):
            return self._head
        default = git.default_branch(self._repo.root)
        fork = git.merge_base(self._repo.root, default, "HEAD") if default else None
        return fork if fork and git.is_ancestor(self._repo.root, commit, fork) else commit

    def _weakened(self, commit: str | None) -> list[Weakening | Finding]:
        """The tests, and what runs them: a receipt is also earned by making the command `true`."""
        from change_check.base import read_change
        from change_check.guards import config_findings
        from change_check.runners import runner_findings
        from change_check.scripts import Scripts

        if commit is None:
            return []
        with contextlib.suppress(HarnessError):
            change = read_change(self._repo, commit)
            return [
                *config_findings(change),
                *Scripts(change.diff, change.rules.testing.commands).findings,
                *runner_findings(change.diff),
                *weakened_in(change.diff, self._repo.config()),
            ]
        return []

    def _new_faults(self, before: Baseline) -> Iterator[Undone]:
        new = [fault for fault in self._faults if fault.message not in before.faults]
        if new and any(map(self._is_touched, self._workflow_paths())):
            for fault in new[:3]:
                command = fault.fix_command and f"Have a person run `{fault.fix_command}`."
                said = f"{fault.message.rstrip('.')}. {fault.fix_hint or command or ''}"
                yield Undone("workflow", text.one_line(f"A workflow rule is broken: {said}", 500))

    def _workflow_paths(self) -> Iterator[Path]:
        places = self._backlog.places
        specs = [self._repo.root / folder for folder in spec_roots(self._backlog)]
        state = (places.backlog, places.history, places.features, places.progress, places.loops)
        for place in filter(Path.exists, (*state, *specs)):
            yield place
            yield from place.rglob("*")


def parse_baseline(stored: Any) -> Baseline | None:
    fits = isinstance(stored, list) and len(stored) == len(Baseline._fields)
    return Baseline(*stored) if fits else None
