"""The one applier. It carries out writes and knows no modes."""

import contextlib
import os
import stat
from pathlib import Path

from reconciler.plan import Backup, Plan, Write
from reconciler.site import Target
from resources.kinds.registry import KINDS
from resources.model import Content
from workspace import backups, files, git
from workspace.errors import HarnessError


class StalePlanError(HarnessError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} has changed since the plan was made. Make the plan again.")


def apply(site: Target, plan: Plan) -> list[str]:
    """Returns the backups that it made. After a kill every file is whole, old or new."""
    if plan.is_blocked:
        raise HarnessError("A plan with a blocked action cannot be applied.")
    if not plan.writes:
        return []
    folders = [write for write in plan.writes if _removes_folder(write)]
    with site.lock():
        current = {write.path: write.before for write in plan.writes}
        for write in plan.writes:
            _expect(site, write, write.before)
        moment = backups.moment()
        made = list(filter(None, (_back_up(site, write, moment) for write in plan.writes)))
        for write in plan.writes:
            if write not in folders:
                # Clients do not take our lock, and an earlier write may have been slow.
                _expect(site, write, current[write.path])
                _store(site, write)
                current[write.path] = write.after
    for write in folders:  # One of them may hold the lock file, or the backups.
        _store(site, write)
    return [backup for backup in made if site.locate(backup).exists()]


def _removes_folder(write: Write) -> bool:
    return write.after is None and KINDS[write.kind].medium.is_folder


def _expect(site: Target, write: Write, expected: Content | None) -> None:
    found = KINDS[write.kind].medium.load(site.locate(write.path))
    moved = site.resolve(write.path) != write.path
    if moved or (found and found.data) != (expected and expected.data):
        raise StalePlanError(write.path)


def _store(site: Target, write: Write) -> None:
    place = site.locate(write.path)
    KINDS[write.kind].medium.store(place, write.after)
    if write.after is None:
        _remove_emptied_folders(site.root, place)
    if write.ends_conflict:
        git.stage(site.root, [write.path])


def _back_up(site: Target, write: Write, moment: str) -> str | None:
    if write.backup is Backup.NONE or write.before is None:
        return None
    original = site.locate(write.path)
    mode = stat.S_IMODE(original.stat().st_mode)  # Client files can hold secrets.
    if write.backup is Backup.BESIDE:
        backup = original.with_name(f"{original.name}.harness-backup.{moment}")
        files.write_atomic(backup, write.before.data, mode=mode)
        return site.resolve(str(backup))
    relative = write.path.removeprefix("~").replace(":", "").lstrip("/")
    return site.back_up(f"{moment}/{relative}", write.before.data, mode)


def _remove_emptied_folders(root: Path, place: Path) -> None:
    with contextlib.suppress(OSError):
        for folder in place.parents:
            if folder == root or not folder.is_relative_to(root):
                return
            os.rmdir(folder)
