"""Remove the temporary files that killed writes have left behind."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from reconciler.plan import Action, Plan, Write
from reconciler.planner import Observation
from reconciler.site import RepoSite
from resources.storage import Disk
from workspace import files
from workspace.errors import FileError

_REASON, _CODE = "left by an interrupted write", "scaffold.leftover"


def plan_leftovers(site: RepoSite, seen: Observation) -> Plan:
    """One that a writer is still using is gone by the time the applier has the lock."""
    writes = {}
    for place in _temporary_files(site, seen):
        with contextlib.suppress(FileError):  # Not a file of ours, or not in this repo.
            content = None if place.is_symlink() else Disk().load(place)
            if content:
                path = site.resolve(str(place))
                writes[path] = Write(path, "file", content, None)
    actions = [Action("prune", path, "file", _REASON, _CODE) for path in sorted(writes)]
    return Plan(actions, list(writes.values()))


def _temporary_files(site: RepoSite, seen: Observation) -> Iterator[Path]:
    """Beside the managed files, and anywhere in the state and the specs."""
    state = site.repo.state_dir
    folders = {site.root, *(site.locate(path).parent for path in seen.actual)}
    for top in (site.own_folder, state / "progress", state / "inbox", site.root / "specs"):
        folders |= {Path(folder) for folder, _, _ in os.walk(top)}
    for folder in folders:
        with contextlib.suppress(OSError):
            for name in os.listdir(folder):
                if name.startswith(".") and name.endswith(files.TEMPORARY_SUFFIX):
                    yield folder / name
