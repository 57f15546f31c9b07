"""Which commands a close needs now. A suite is needed where the work has touched its paths."""

import re
from pathlib import Path

from testing.languages import language_of
from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature
from workflow.backlog.paths import Places
from workflow.backlog.store import read_backlog
from workflow.gates.source import source_pattern
from workflow.gates.tree import is_content, state_paths
from workspace import git
from workspace.config.testing import DeclaredCommand, Testing
from workspace.errors import HarnessError
from workspace.repo import Repo


def required_commands(
    repo: Repo, feature: Feature | None = None, testing: Testing | None = None
) -> list[DeclaredCommand]:
    """For `feature`, else for the one in progress here. Without suites, git is not asked."""
    testing = testing or repo.config().testing
    changed = _changed_paths(repo, feature) if testing.suites else set()
    return testing.required(
        None if changed and _has_stray_code(repo, testing, changed) else changed
    )


def _has_stray_code(repo: Repo, testing: Testing, changed: set[str]) -> bool:
    """Whether source changed for which no tests would run. Any suite may depend on it."""
    if any(
        not each.only_checks for each in testing.required(()) if each.name not in testing.suites
    ):
        return False
    suites = [suite for suite in testing.suites.values() if suite.runs_tests]
    stray = [path for path in changed if not any(suite.covers([path]) for suite in suites)]
    source = source_pattern(repo.config())
    # A hidden folder holds a tool's files, such as the plugins that setup writes.
    return any(language_of(p) and re.match(source, p) and not p.startswith(".") for p in stray)


def _changed_paths(repo: Repo, feature: Feature | None) -> set[str] | None:
    """Since the branch left the default one, and since the feature started. None: cannot tell."""
    root = repo.root
    try:
        feature = feature or active_feature(read_backlog(repo)) or {}
        bases = [_branch_point(root)]
        if "started_at" in feature:
            start = str(feature.get("started_from"))
            if not re.fullmatch(r"[0-9a-f]+", start):
                return None  # It was started before the first commit, or by an older harness.
            bases.append(start)
        if not any(bases):
            return None
        listed = git.untracked_files(root)
        for base in filter(None, bases):
            listed += git.changed_files(root, base)
    except HarnessError:
        return None
    state = state_paths(Places(repo))
    return {path for path in listed if is_content(path, state)}


def _branch_point(root: Path) -> str | None:
    """None on the default branch of a repo with no remote, where nothing marks the work's start."""
    default = git.default_branch(root, or_local=True)
    checkout = git.find_checkout(root)
    if default is None or (checkout and default == f"refs/heads/{git.branch_of(checkout)}"):
        return None
    return git.merge_base(root, "HEAD", default)
