"""The files that carry a feature's name move with it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from workflow.backlog.feature import Feature, former_names, is_sdd
from workflow.backlog.store import Backlog
from workflow.progress import notes
from workflow.progress.note_merges import joined_notes
from workspace import files
from workspace.errors import HarnessError

Move = tuple[Path, Path]

_KINDS = ("impl", "review", "spec", "notes", "head")


def _named_places(backlog: Backlog, feature: Feature, old: str, new: str) -> list[Move]:
    places = backlog.places
    moves = [(places.progress_file(kind, old), places.progress_file(kind, new)) for kind in _KINDS]
    if is_sdd(feature) and "spec_folder" not in feature:  # A spec taken where it lay stays there.
        moves.append((places.spec_folder(old), places.spec_folder(new)))
    return [(source, target) for source, target in moves if source.exists()]


def planned_moves(backlog: Backlog, feature: Feature, name: str) -> list[Move]:
    old = feature["name"]
    if name == old or sum(other["name"] == old for other in backlog.named(old)) > 1:
        return []
    moves = _named_places(backlog, feature, old, name)
    for source, target in moves:
        backlog.places.inside(source)
        if target.exists() and not target.samefile(source):
            raise HarnessError(
                f"The rename would move {backlog.repo.display(source)} over "
                f"{backlog.repo.display(target)}. Choose another name, or remove one of the two."
            )
    return moves


def rename(backlog: Backlog, feature: Feature, old: str, new: str, moves: list[Move]) -> None:
    """Storing the name decides it. `stray_files` finds what a kill or a merge leaves behind."""
    feature["name"] = new
    feature["former_names"] = [*(n for n in former_names(feature) if n not in (old, new)), old]
    if moves:
        backlog.put(feature)
        move_files(moves)


def move_files(moves: list[Move]) -> None:
    for source, target in moves:
        files.replace(source, target)


def stray_files(backlog: Backlog, feature: Feature) -> Iterator[Move]:
    """Files that still lie under a former name, which no feature has taken since."""
    for old in former_names(feature):
        if any(other is not feature for other in backlog.named(old)):
            continue
        for source, target in _named_places(backlog, feature, old, feature["name"]):
            if target.exists() and target.samefile(source):
                continue  # The names differ in case only, and this file system ignores that.
            if not (source.is_dir() and target.exists()):
                yield source, target
                continue
            for name in files.list_names(source):
                if not (target / name).exists():
                    yield source / name, target / name


def gather(backlog: Backlog, source: Path, target: Path) -> None:
    """Move a stray file. Where both names have one, both texts stay."""
    places = backlog.places
    places.inside(source)
    if not target.exists():
        files.replace(source, places.inside(target))
        if source.parent != places.progress:
            with contextlib.suppress(OSError):
                source.parent.rmdir()
        return
    kept, stray = notes.read_markdown(target, ""), notes.read_markdown(source, "")
    if source.name.startswith("notes_"):
        notes.write_markdown(places, target, str(joined_notes(stray, notes.Notes(kept))))
    elif not source.name.startswith("head_") and stray not in kept:
        notes.write_markdown(places, target, stray if kept in stray else f"{kept}\n{stray}")
    source.unlink()
