"""The runner's branches, for `harness status` and the dashboard. Without any, no git starts."""

import contextlib

from runner.results import FeatureRun
from workspace import files, git
from workspace.errors import HarnessError
from workspace.freshness import depends_on
from workspace.repo import Repo


def waiting_branches(repo: Repo) -> list[FeatureRun]:
    """The open features that have a branch, or that a run is working on."""
    checkout = git.find_checkout(repo.root)
    if checkout is None or not _may_have_branches(checkout):
        return []
    from runner.clone import find_clone
    from runner.reports import Morning

    with contextlib.suppress(HarnessError, OSError):  # The health checks report a broken repo.
        clone = find_clone(repo)
        runs = Morning(clone).report().features if clone else []
        return [run for run in runs if run.branch or run.stage]
    return []


def _may_have_branches(checkout: git.Checkout) -> bool:
    """From git's own files, with no process."""
    common = checkout.common_dir
    remotes = (f"remotes/{name}" for name in files.list_names(common / "refs/remotes"))
    loose = (common / "refs" / place / "harness" for place in ("heads", *remotes))
    places = [*loose, common / "reftable", common / "harness/runs"]
    for place in (*places, common / "packed-refs"):
        depends_on(place)
    if any(map(files.exists, places)):
        return True
    with contextlib.suppress(OSError):
        return b"/harness/" in (common / "packed-refs").read_bytes()
    return False
