"""What an agent has left undone when it stops: the checkout now, against a baseline from before."""

import contextlib
import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

from change_check.authorship import Authorship, GitStanding, standing
from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature, times_resumed
from workflow.backlog.store import Backlog
from workflow.checks.registry import check_workflow
from workflow.gates.receipts import generated_files, missing_receipts
from workflow.gates.spec import spec_folder
from workflow.gates.tree import TreeContent, read_tree
from workspace import stamps, text
from workspace.conditions import Condition
from workspace.errors import FileError, HarnessError
from workspace.repo import Repo

_NAMED = 3


class Baseline(NamedTuple):
    """What was so already, and is not the agent's doing."""

    pattern: str  # of the source files. It holds for the turn, whatever the config then says.
    source: str  # a digest of those files
    standing: GitStanding | None
    weakened: list[str]
    faults: list[str]
    blocked: list[str]


def parse_baseline(stored: Any) -> Baseline | None:
    try:
        baseline = Baseline(*stored)
        return baseline._replace(standing=baseline.standing and GitStanding(*baseline.standing))
    except TypeError:
        return None


class Undone(NamedTuple):
    code: Literal["receipt", "weakened", "workflow"]
    message: str  # says how to clear it


class Look:
    """One look at a checkout, in which `pattern` tells the source files."""

    def __init__(self, repo: Repo, pattern: str, inherited_through_id: int) -> None:
        self.repo, self.pattern, self.backlog = repo, pattern, Backlog(repo)
        self._inherited_through_id = inherited_through_id

    def is_source(self, path: str) -> bool:
        return re.match(self.pattern, path) is not None

    @cached_property
    def source(self) -> TreeContent:
        places = self.backlog.places
        hashes, generated = read_tree(places, remember=True).hashes, generated_files(places)
        own = {p: h for p, h in hashes.items() if generated.get(p) != h and self.is_source(p)}
        return TreeContent(own, set())

    @cached_property
    def digest(self) -> str:
        return self.source.digest({})

    @cached_property
    def standing(self) -> GitStanding | None:
        return standing(self.repo.root)

    @cached_property
    def faults(self) -> list[Condition]:
        found = check_workflow(self.repo, self._inherited_through_id)
        return [condition for condition in found if condition.severity == "error"]

    @cached_property
    def blocked(self) -> list[str]:
        blocked = self.backlog.with_status("blocked")
        return [f"{feature['id']}:{times_resumed(feature)}" for feature in blocked]

    @cached_property
    def active(self) -> Feature | None:
        return None if self.backlog.error else active_feature(self.backlog)

    def baseline(self, earlier: Baseline | None = None) -> Baseline:
        """A feature that this conversation blocked stays its way out in later turns."""
        now, then = self.standing, earlier and earlier.standing
        if not (now and now.commit and now.uncommitted):
            weakened = []
        elif earlier and then and (then.commit, then.uncommitted) == (now.commit, now.uncommitted):
            weakened = earlier.weakened
        else:
            weakened = list(self.weakened_since(now.commit))
        faults = [fault.message for fault in self.faults]
        blocked = earlier.blocked if earlier else self.blocked
        return Baseline(self.pattern, self.digest, now, weakened, faults, blocked)

    def weakened_since(self, commit: str) -> dict[str, str | None]:
        """Each finding with its file: the tests, and what runs them.

        A receipt is also earned by making the command `true`.
        """
        # These load the parsers, which a turn that changed nothing does without.
        from change_check.base import read_change
        from change_check.guards import config_findings
        from change_check.runners import runner_findings
        from change_check.scripts import Scripts
        from testing.weakened import weakened_in

        with contextlib.suppress(HarnessError):
            change = read_change(self.repo, commit)
            findings = [
                *config_findings(change),
                *Scripts(change.diff, change.rules.testing.commands).findings,
                *runner_findings(change.diff),
            ]
            tests = weakened_in(change.diff, self.repo.config())
            return {f.message: f.path for f in findings} | {w.message: w.path for w in tests}
        return {}


class ConversationTurn:
    """An agent's turn in one checkout.

    Where it came in mid-turn there is no baseline. Its work is then what has been written since
    `began_ns` or, where even that is not known, what its tools have `edited`. The files of
    `other_agents` in the same checkout are not its work.
    """

    def __init__(
        self,
        look: Look,
        before: Baseline | None,
        began_ns: int | None,
        edited: Collection[str],
        other_agents: Collection[str],
    ) -> None:
        self._look, self._before, self._began_ns, self._edited = look, before, began_ns, edited
        self._repo, self._other_agents = look.repo, other_agents

    def undone(self) -> list[Undone]:
        try:
            self._repo.config()
        except FileError as error:
            said = f"You broke the config: {self._repo.describe(error)}. Mend it."
            is_own = self._is_own(self._repo.display(self._repo.config_path))
            return [Undone("workflow", text.one_line(said, 500))] if is_own else []
        faults, has_changed_source = list(self._new_faults()), self._has_changed_source()
        if not (has_changed_source or faults) or self._has_given_up():
            return []
        if not has_changed_source:
            return faults
        return [*self._untested(), *self._newly_weakened(), *faults]

    @cached_property
    def _authorship(self) -> Authorship | None:
        """None where git cannot tell. Every change is then the agent's."""
        now = self._look.standing
        if now is None:
            return None
        if self._before:
            then = self._before.standing
        elif self._began_ns:
            then = GitStanding(None, self._began_ns // 10**9, 0, {}, now.stashes)
        else:
            then = now._replace(uncommitted={})
        return Authorship(self._repo.root, then, now) if then else None

    @cached_property
    def _own_paths(self) -> Collection[str]:
        written = {*(self._authorship.paths if self._authorship else self._edited)}
        written.difference_update(self._other_agents)
        return written if self._before else set(filter(self._may_have_written, written))

    def _may_have_written(self, path: str) -> bool:
        if path in self._edited or self._began_ns is None:
            return path in self._edited
        return stamps.written_since(os.path.join(self._repo.root, path), self._began_ns)

    def _is_own(self, path: str | None) -> bool:
        return not path or bool(self._before and not self._authorship) or path in self._own_paths

    def _is_source(self, path: str) -> bool:
        """Not what a testing command wrote."""
        if os.path.lexists(self._repo.root / path):
            return path in self._look.source.hashes
        return self._look.is_source(path)

    def _has_changed_source(self) -> bool:
        if self._before and self._before.source == self._look.digest:
            return False
        if any(map(self._is_source, self._own_paths)):
            return True
        if self._before is None:
            return False
        authorship, now = self._authorship, self._look.standing
        if authorship is None or now is None:
            return True
        if authorship.git_has_moved_files or any(map(self._is_source, authorship.paths)):
            return False  # Git or another agent accounts for the change.
        if any(map(self._is_source, authorship.taken_back)):
            return any(map(self._is_source, now.uncommitted))  # Else it is back at its commit.
        # An edit that git does not show, such as one inside a submodule.
        return not any(map(self._is_source, authorship.changed_uncommitted))

    def _has_given_up(self) -> bool:
        look = self._look
        if look.active is not None:
            return False
        if self._before:
            return bool({*look.blocked} - {*self._before.blocked})
        paths = map(look.backlog.path_of, look.backlog.with_status("blocked"))
        return any(stamps.written_since(str(path), self._began_ns or 0) for path in paths)

    def _untested(self) -> Iterator[Undone]:
        missing = missing_receipts(self._repo, self._look.active)
        if missing:
            named = text.listed([command.label for command in missing], _NAMED)
            said = f"You changed source, and {named} has not passed since. Run `harness test`."
            yield Undone("receipt", said)

    def _newly_weakened(self) -> Iterator[Undone]:
        bases = self._authorship.bases if self._authorship else []
        first, *others = [self._look.weakened_since(base) for base in bases] or [{}]
        known = self._before.weakened if self._before else []
        found = [
            text.one_line(message, 200)
            for message, path in first.items()
            if message not in known and self._is_own(path) and all(message in o for o in others)
        ]
        if found:
            named = text.listed(found, _NAMED)
            advice = "Restore that, or tell the person why it is right."
            yield Undone("weakened", f"A test or a gate got weaker: {named}. {advice}")

    def _new_faults(self) -> Iterator[Undone]:
        known = self._before.faults if self._before else []
        new = [fault for fault in self._look.faults if fault.message not in known]
        if new and (
            not self._before or (self._authorship and self._authorship.git_has_moved_files)
        ):
            new = list(filter(self._has_caused, new))
        for fault in new[:_NAMED]:
            command = fault.fix_command and f"Have a person run `{fault.fix_command}`."
            said = f"{fault.message.rstrip('.')}. {fault.fix_hint or command or ''}"
            yield Undone("workflow", text.one_line(f"A workflow rule is broken: {said}", 500))

    def _has_caused(self, fault: Condition) -> bool:
        """As against having met it on another branch."""
        backlog = self._look.backlog
        feature = backlog.find(fault.feature) if fault.feature else None
        if feature is None or self._authorship is None:
            return fault.path in self._own_paths
        spec = f"{spec_folder(backlog.places, feature)}/"
        if any(path.startswith(spec) for path in self._own_paths):
            return True
        # One file may hold every feature.
        bases = (Backlog(self._repo, revision=base) for base in self._authorship.bases)
        return fault.path in self._own_paths and all(
            b.find(feature["id"]) != feature for b in bases
        )
