"""Whether a repair after a merge kept the work of both sides."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from runner.clone import Clone
from runner.history import History
from testing.weakened import weakened_tests
from workspace import git, text
from workspace.git import branching
from workspace.repo import Repo

_MARKER = re.compile(r"(?m)^(?:<{7}|>{7})(?: |\r?$)")
_WORD = re.compile(r"\w+")


class Sides(NamedTuple):
    """The merge that the attempts of this round have worked on."""

    shared: str  # what the branch stood on before
    ours: str
    theirs: str
    conflicts: list[str]
    ours_had_passed: bool  # and nobody has asked for changes, so all of its work must stay


def sides_of(history: History) -> Sides | None:
    """None where no agent has worked on a merge since the last result or request."""
    recent = history.since("end", "request")
    merges = [each for each in recent if each.get("Base") and each.event != "start"]
    if not merges or history.footing is None:
        return None
    first, earlier = merges[-1], history.before(merges[-1])
    if not any(each.get("Attempt") for each in recent[: recent.index(first) + 1]):
        return None
    if earlier.footing is None:
        return None
    conflicts = [path for each in merges for path in each.all("Conflict")]
    # An agent may have made commits of its own before the one that ends its merge.
    ours = next((each.id for each in earlier.entries if each.event), first.parents[0])
    was_asked = any(each.get("Worked") for each in history.round)
    had_ended = len(recent) < len(history.entries) and not earlier.unjudged_attempt
    had_passed = had_ended and not was_asked and not any(e.get("Attempt") for e in earlier.round)
    return Sides(earlier.footing.onto, ours, history.footing.onto, conflicts, had_passed)


def files_with_markers(clone: Clone, history: History, tip: str) -> list[str]:
    """Of those that a merge ever left in conflict on this branch."""
    merges = [each for each in history.entries if each.get("Conflict")]
    marked = []
    for merge in merges:
        for path in merge.all("Conflict"):
            now, *sides = _texts(clone, [tip, *merge.parents], path)
            had = min((len(_MARKER.findall(side)) for side in sides), default=0)
            if len(_MARKER.findall(now)) > had:
                marked.append(path)
    return list(dict.fromkeys(marked))


def dropped_work(clone: Clone, repo: Repo, sides: Sides, tip: str) -> list[str]:
    """A sentence for each side that lost something. `repo` is a worktree at `tip`."""
    ours, theirs = (_changed(clone, sides.shared, side) for side in (sides.ours, sides.theirs))
    if not sides.ours_had_passed:
        ours &= {*sides.conflicts}
    lost = {
        "the base's": _lost(clone, theirs & _changed(clone, sides.theirs, tip), sides, tip, True),
        "the feature's own": _lost(
            clone, ours & _changed(clone, sides.ours, tip), sides, tip, False
        ),
    }
    said = [
        f"The repair dropped {whose} change of {text.listed(paths, 3)}."
        for whose, paths in lost.items()
        if paths
    ]
    return [*said, *_weakened(clone, repo, sides, ours)]


def _changed(clone: Clone, old: str, new: str) -> set[str]:
    changes = branching.tree_changes(clone.top, old, new)
    return {each.path for each in changes if clone.is_work(each.path)}


def _lost(clone: Clone, paths: set[str], sides: Sides, tip: str, of_base: bool) -> list[str]:
    """Where the file is as the other side had it, or lacks every word that this side added."""
    order = (sides.theirs, sides.ours) if of_base else (sides.ours, sides.theirs)
    lost = []
    for path in sorted(paths):
        shared, side, other, now = _texts(clone, [sides.shared, *order, tip], path)
        added = _words(side) - _words(shared) - _words(other)
        is_undone = now == other and not _holds(other, side, shared)
        # Outside a conflict, a line with a new word may be the old one, adapted to a new name.
        is_adapted = path not in sides.conflicts and _words(now) - _words(f"{side} {other}")
        is_suspect = is_undone or (added and not added & _words(now) and not is_adapted)
        if is_suspect and not (added and not now and added <= _new_words(clone, order[0], tip)):
            lost.append(path)
    return lost


def _new_words(clone: Clone, old: str, tip: str) -> set[str]:
    """Of the files that `tip` has added, into which a removed file's work may have moved."""
    added = (each for each in branching.tree_changes(clone.top, old, tip) if not each.old_blob)
    contents = git.read_objects(clone.top, [each.new_blob or "" for each in added])
    return _words(" ".join((each or b"").decode(errors="replace") for each in contents))


def _holds(other: str, side: str, shared: str) -> bool:
    """Whether the other side had made this side's edit too."""
    has, wanted, old = ({*each.splitlines()} for each in (other, side, shared))
    return wanted != old and wanted - old <= has and not (old - wanted) & has


def _weakened(clone: Clone, repo: Repo, sides: Sides, ours: Collection[str]) -> Iterator[str]:
    """The feature's own tests, which the check against the base does not know of."""
    own = {clone.in_repo(path) for path in ours}
    if not own:
        return
    found = [each for each in weakened_tests(repo, sides.ours) if each.path in own]
    for each in found:
        old = git.file_at(repo.root, sides.shared, each.path) or b""
        name = re.split(r"::| > ", each.test)[-1]
        if not (old and name.encode() in old):  # An older test is the base's to change.
            yield f"In the repair, the feature's own test {each.message}."


def _texts(clone: Clone, commits: list[str], path: str) -> list[str]:
    contents = git.read_objects(clone.top, [f"{commit}:{path}" for commit in commits])
    return [text.with_lf((each or b"").decode(errors="replace")) for each in contents]


def _words(content: str) -> set[str]:
    return set(_WORD.findall(content))
