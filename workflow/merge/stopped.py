"""Resolve conflicts in the workflow's files: from git's three stages, else from the markers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from workflow.backlog.paths import Places
from workflow.backlog.strays import is_stray
from workflow.merge.attributes import MERGED_FILES
from workflow.merge.driver import merge_file
from workflow.merge.records import OtherFeatureError
from workspace import backups, files, git
from workspace.errors import ContentError
from workspace.patterns import deferred

_MARKER = deferred(rb"^<{7} ", re.MULTILINE)
# One conflict as git leaves it, in any of its styles.
_CONFLICT = deferred(
    rb"""^<{7}\ .*\n (?P<ours>(?>(?![<|=>]{7}).*\n)*+)
    (?:\|{7}.*\n (?>(?![<|=>]{7}).*\n)*+)?
    ={7}\r?\n (?P<theirs>(?>(?![<|=>]{7}).*\n)*+) >{7}\ .*\n?""",
    re.MULTILINE | re.VERBOSE,
)


class Stopped(NamedTuple):
    path: str
    base: bytes | None
    ours: bytes | None
    theirs: bytes | None


def unmerged_paths(root: Path) -> list[str]:
    return git.unmerged_files(root) if git.find_checkout(root) else []


def stopped_files(places: Places) -> Iterator[Stopped]:
    """Not those that a person has resolved by hand and has yet to add."""
    root = places.repo.root
    unmerged = unmerged_paths(root)
    for path in filter(lambda each: _is_ours(places, each), _state_files(places)):
        name, content = places.repo.display(path), files.read_bytes(path) or b""
        stages = git.conflict_stages(root, name) if name in unmerged else None
        if stages:
            stopped = Stopped(name, *stages)
            untouched = stopped.theirs if stopped.ours is None else stopped.ours
            # A file of the other format is folded in, which needs the stages as they are.
            if _MARKER.search(content) or (content == untouched and not is_stray(places, path)):
                yield stopped
        elif _MARKER.search(content) and _CONFLICT.search(content):
            ours, theirs = (_CONFLICT.sub(side, content) for side in (rb"\g<ours>", rb"\g<theirs>"))
            yield Stopped(name, None, ours, theirs)


def _state_files(places: Places) -> list[Path]:
    paths = [places.backlog, places.history]
    for folder in (places.progress, places.past_entries, places.features, places.loops):
        paths += (folder / name for name in files.list_names(folder))
    return [path for path in paths if path.is_file()]


def _is_ours(places: Places, path: Path) -> bool:
    if path.parent in (places.loops, places.features):
        return path.suffix == ".json"
    relative = PurePosixPath(path.relative_to(places.backlog.parent).as_posix())
    return path.parent == places.past_entries or any(map(relative.match, MERGED_FILES))


def resolve(places: Places, stopped: Stopped) -> None:
    root = places.repo.root
    results = _merged(stopped)
    # A person may have begun to edit between the markers.
    conflicted = files.read_bytes(root / stopped.path) or b""
    backups.save(places.repo, f"merge-{backups.moment()}/{stopped.path}", conflicted)
    for path, content in results.items():
        places.write(root / path, content)
    if git.find_checkout(root):
        git.stage(root, results)


def _merged(stopped: Stopped) -> dict[str, bytes]:
    path, base, ours, theirs = stopped
    if ours is None or theirs is None:
        return {path: ours or theirs or b""}
    try:
        return {path: merge_file(path, base or b"", ours, theirs, keep_both=True)}
    except OtherFeatureError as error:
        return {f"{path.removesuffix('.json')}_{error.their_slug}.json": theirs, path: ours}
    except ContentError as error:
        cause = f"cannot be merged, because one side of it {error.cause}. Resolve it by hand"
        raise ContentError(cause).in_file(path) from error


@contextmanager
def staging_changes(places: Places) -> Iterator[None]:
    """Add to git's index the state that the block writes, moves or removes."""
    before = _state(places)
    yield
    changed = {path for path, _ in before.items() ^ _state(places).items()}
    if git.find_checkout(places.repo.root):
        git.stage(places.repo.root, changed - git.ignored(places.repo.root, changed))


def _state(places: Places) -> dict[str, bytes]:
    return {places.repo.display(path): path.read_bytes() for path in _state_files(places)}
