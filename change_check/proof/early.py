"""`harness test --proof`: what the pull request's check will find, before a feature is closed."""

import os
from collections.abc import Sequence

from change_check.base import read_change
from change_check.copies import Caller, Copies
from change_check.parts import Parts
from change_check.proof.claims import Claims
from change_check.proof.prove import Prover, with_proof
from change_check.report import ChangeReport, FeatureWork
from change_check.scripts import Scripts
from change_check.trail import read_trail
from desired_state.clients.registry import managed_paths
from testing.running import CommandRun
from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature, is_sdd
from workflow.backlog.store import read_backlog
from workflow.gates.spec import spec_folder
from workspace import git
from workspace.config.testing import DeclaredCommand, distinct
from workspace.errors import HarnessError
from workspace.repo import Repo


class EarlyProof:
    """The caller runs `commands`, and hands the runs to `prove` if they passed."""

    def __init__(self, repo: Repo, base: str | None = None) -> None:
        self._backlog = read_backlog(repo)
        self._active = active_feature(self._backlog)
        base = base or os.environ.get("HARNESS_BASE") or _start_of_the_work(repo, self._active)
        self._change = change = read_change(repo, base)
        scripts = Scripts(change.diff, change.rules.testing.commands)
        self._parts = Parts(change, scripts.whole_files, managed_paths())

    def commands(self, others: Sequence[DeclaredCommand]) -> list[DeclaredCommand]:
        """`others`, and the testing commands that the proof needs as well."""
        declared = self._change.repo.config().testing.commands
        wanted = {each.key for each in (*others, *self._parts.testing(declared))}
        return distinct([each for each in declared if each.key in wanted])

    def prove(self, passed: Sequence[CommandRun], caller: Caller) -> ChangeReport:
        """The feature in progress counts as closed. The findings are only those of the proof."""
        change, features = self._change, self._features()
        about = (change.ref, change.merge_base, len(change.diff.paths))
        report = ChangeReport(*about, features=features)
        with Copies(change.diff, caller) as copies:
            prover = Prover(change, self._parts, copies, passed)
            return with_proof(report, Claims(change, features), prover).masked(change.repo.root)

    def _features(self) -> list[FeatureWork]:
        features = [work for work in read_trail(self._change, (), None)[0] if work.closed]
        active = self._active
        if active:
            spec = spec_folder(self._backlog.places, active) if is_sdd(active) else None
            features.append(FeatureWork(active["id"], active["name"], False, spec))
        return features


def _start_of_the_work(repo: Repo, feature: Feature | None) -> str:
    """The default branch, or for work on a default branch with no remote, the feature's start."""
    checkout = git.find_checkout(repo.root)
    if checkout is None or git.commit_id(repo.root) is None:
        raise HarnessError("The proof compares with a git commit, and there is none. Commit first.")
    default = git.default_branch(repo.root, or_local=True)
    if default and default != f"refs/heads/{git.branch_of(checkout)}":
        return default
    started = (feature or {}).get("started_from")
    return (isinstance(started, str) and git.commit_id(repo.root, started)) or "HEAD"
