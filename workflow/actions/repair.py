"""What `repair` does for the workflow. It never rewrites an attempt or closes a feature."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from workflow.actions.close import end_loop, transaction
from workflow.actions.rename import gather, stray_files
from workflow.actions.renumber import renumber, twins
from workflow.backlog.branches import active_feature
from workflow.backlog.feature import Feature, closed_by_harness, label
from workflow.backlog.paths import Places
from workflow.backlog.store import Backlog, read_backlog
from workflow.loop.store import Loops
from workflow.merge import stopped
from workflow.progress import head
from workflow.progress.keeping import notebook
from workspace import files
from workspace.errors import FileError
from workspace.repo import Repo


class Repair(NamedTuple):
    path: str
    reason: str


def pending_repairs(repo: Repo) -> list[Repair]:
    """Writes nothing. A file that is broken beyond repair is left to the checks."""
    repairs = []
    try:
        for file in stopped.stopped_files(Places(repo)):
            repairs.append(Repair(file.path, "resolve the merge conflict, keeping both sides"))
        for repair in _state_repairs(read_backlog(repo)):
            repairs.append(repair)
    except FileError:
        pass
    return repairs


def _temporary_files(places: Places) -> list[Path]:
    """Every write to these folders holds the lock, so under the lock these are a killed one's."""
    folders = (places.backlog.parent, places.features, places.progress, places.past_entries)
    found = (f / name for f in (*folders, places.loops) for name in files.list_names(f))
    return [path for path in found if path.name.endswith(files.TEMPORARY_SUFFIX)]


def _closed_with_open_loop(backlog: Backlog, loops: Loops) -> Iterator[Feature]:
    """A close in place that was cut short leaves no other trace."""
    for feature in filter(closed_by_harness, backlog.closed_in_place):
        loop = loops.find(feature)
        if loop and loop.state.status == "open":
            yield feature


def _state_repairs(backlog: Backlog) -> Iterator[Repair]:
    places, display, loops = backlog.places, backlog.repo.display, Loops(backlog)
    for path in _temporary_files(places):
        yield Repair(display(path), "remove what a killed write left")
    for feature in backlog.everything:
        for source, target in stray_files(backlog, feature):
            yield Repair(display(target), f"move {display(source)} after the rename")
    for feature in _closed_with_open_loop(backlog, loops):
        yield Repair(display(backlog.path_of(feature)), f"finish the close of {label(feature)}")
    for leftover, _ in backlog.half_closed:
        yield Repair(display(backlog.path), f"finish the close of {label(leftover)}")
    for twin in twins(backlog):
        yield Repair(display(backlog.path_of(twin)), f"give {label(twin)} an id of its own")
    for feature in backlog.with_status("in_progress"):
        if loops.find(feature) is None:
            yield Repair(display(loops.free_path(feature)), f"start the loop of {label(feature)}")
    active = active_feature(backlog)
    if active:
        path = places.progress_file("head", active["name"])
        if not head.is_current(backlog, active, loops.find(active)):
            yield Repair(display(path), f"refresh the head file of {label(active)}")
        if not notebook(backlog).is_following(active):
            yield Repair(display(places.current_notes), f"name {label(active)} as active")


def apply_repairs(repo: Repo) -> None:
    """Raises only where a repair that `pending_repairs` names cannot be made."""
    if not pending_repairs(repo):
        return
    with repo.lock():
        places = Places(repo)
        resolved = list(stopped.stopped_files(places))
        for file in resolved:
            stopped.resolve(places, file)
        if pending_repairs(repo):
            # So that the merge is committed as repaired: each id once, with its loop and notes.
            with stopped.staging_changes(places) if resolved else nullcontext():
                _repair_state(repo)


def _repair_state(repo: Repo) -> None:
    with transaction(repo) as backlog:
        for twin in twins(backlog):
            renumber(backlog, twin)
    backlog = read_backlog(repo)
    loops = Loops(backlog)
    for path in _temporary_files(backlog.places):
        path.unlink()
    for feature in backlog.everything:
        for move in list(stray_files(backlog, feature)):
            gather(backlog, *move)
    for feature in list(_closed_with_open_loop(backlog, loops)):
        end_loop(backlog, feature)
    loops = Loops(backlog)
    for feature in backlog.with_status("in_progress"):
        if loops.find(feature) is None:
            loops.save(loops.find_or_start(feature), feature)
    head.refresh_head(repo)
    notebook(backlog).follow_active()
