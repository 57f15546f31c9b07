"""What it takes for the state to be in one format, with nothing left in the other."""

from workflow.backlog.paths import Places
from workflow.backlog.strays import strays
from workflow.migration.changes import FileChange, FileChanges
from workflow.progress.seeds import FEATURES_README
from workspace import files
from workspace.config.model import StateFormat
from workspace.errors import HarnessError
from workspace.repo import Repo


def present_format(repo: Repo) -> StateFormat:
    """For a migration to report."""
    return Places(repo).format


def is_pending(places: Places, target: StateFormat) -> bool:
    return places.format != target or files.exists(places.migration_flag) or bool(strays(places))


def plan_migration(repo: Repo, target: StateFormat) -> list[FileChange]:
    """In the order of writing. Planned again after any part of it, it gives the rest.

    Raises `FileError` where a file that it needs does not parse.
    """
    places, changes = Places(repo), FileChanges()
    if not is_pending(places, target):
        return []
    if repo.workflow_layout == "root-legacy":
        raise HarnessError(
            "The backlog is at the repo's root, and the files format lives in .harness/. "
            "Run `harness init --update` first, which copies it there."
        )
    from workflow.migration import features, notes

    united = features.unite(places)
    if target == "files":
        features.as_files(places, united, changes)
        notes.as_files(places, united, changes)
        if not files.exists(places.features_readme):
            changes.put(places.features_readme, FEATURES_README)
    else:
        features.as_lists(places, united, changes)
        notes.as_lists(places, united, changes)
        changes.remove(places.features_readme)
    return changes.in_order(switch=places.features_readme)
