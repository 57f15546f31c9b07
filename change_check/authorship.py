"""Which changes to a checkout were written there, as against those that git only moved.

A switch of branch, a pull, a merge, a rebase and a stash all rewrite files, and none is the work
of whoever ran it. An edit is, and so is a commit that was made here and is still on the branch.
"""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from workspace import git, stamps
from workspace.diff import Diff, Edit
from workspace.git import moves

# Past these, a file's stamp stands for its content.
_MOST_FILES_READ, _MOST_BYTES_READ = 2000, 1024 * 1024
_STASHES_KEPT = 5


class GitStanding(NamedTuple):
    """Where a checkout stood in git at one moment."""

    commit: str | None
    second: int
    moves: int  # that HEAD had made in that second already
    uncommitted: dict[str, list[str]]  # the `_marks` of each file
    stashes: list[str]


def standing(root: Path) -> GitStanding | None:
    """None outside git, and before the first commit."""
    commit, second = git.commit_id(root), int(time.time()) - 1  # Git's clock may lag by a tick.
    if commit is None:
        return None
    made, stashes = moves.moves_since(root, second), moves.stashes(root)[:_STASHES_KEPT]
    return GitStanding(commit, second, len(made), _uncommitted(root, commit), stashes)


def _uncommitted(root: Path, commit: str) -> dict[str, list[str]]:
    diff = Diff(root, commit)
    stamped = {path: stamps.read(root / path) for path in diff.paths}
    small = [path for path, stamp in stamped.items() if not stamp or stamp[2] <= _MOST_BYTES_READ]
    read = {edit.path: _marks(edit) for edit in diff.edits(small[:_MOST_FILES_READ])}
    return {path: read.get(path) or [str(stamp)] for path, stamp in stamped.items()}


def _marks(edit: Edit) -> list[str]:
    """A digest of the result, and one of the changed lines, which outlasts a change of base."""
    before, after = (Counter((side or b"").splitlines()) for side in (edit.before, edit.after))
    changed = sorted((before - after).items()), sorted((after - before).items())
    result = None if edit.after is None else edit.after.replace(b"\r\n", b"\n")
    parts = [result, changed] if any(changed) else [result]
    return [hashlib.sha256(repr(part).encode()).hexdigest()[:16] for part in parts]


class Authorship:
    """What was written between two standings of one checkout."""

    def __init__(self, root: Path, before: GitStanding, now: GitStanding) -> None:
        self._root, self._before, self._now = root, before, now

    @cached_property
    def _moves(self) -> list[moves.Move]:
        return moves.moves_since(self._root, self._before.second)[self._before.moves :]

    @cached_property
    def _merged_tree(self) -> str | None:
        checkout = git.find_checkout(self._root)
        return moves.uncommitted_merge(checkout) if checkout else None

    @cached_property
    def _new_commits(self) -> list[moves.ReachedCommit]:
        return moves.commits_after(self._root, self._before.commit)

    @cached_property
    def _own_commits(self) -> list[tuple[moves.Move, moves.ReachedCommit]]:
        """Each as it was made, and as it stands on the branch now."""
        written = [move for move in self._moves if move.is_written_here]
        present = {each.identity: each for each in self._new_commits} if written else {}
        return [(m, present[m.commit.identity]) for m in written if m.commit.identity in present]

    @property
    def git_has_moved_files(self) -> bool:
        """Whether anything but an edit or a commit has happened."""
        has_stashed = self._before.stashes != self._now.stashes
        has_moved = any(not m.is_written_here or len(m.commit.parents) > 1 for m in self._moves)
        return has_moved or has_stashed or self._merged_tree is not None

    @cached_property
    def changed_uncommitted(self) -> set[str]:
        """The files whose uncommitted edit is new, different or gone, whoever did that."""
        before, now = self._before.uncommitted, self._now.uncommitted
        return {path for path in before | now if before.get(path) != now.get(path)}

    @cached_property
    def paths(self) -> set[str]:
        """The files that were written here."""
        return {*self._edited(), *self._committed()}

    @property
    def taken_back(self) -> set[str]:
        """The files whose uncommitted edit is gone, and is in no commit or stash."""
        if self._moves or self.git_has_moved_files:
            return set()
        return self._before.uncommitted.keys() - self._now.uncommitted.keys()

    @property
    def bases(self) -> list[str]:
        """The commits that the work was built on. What one of them holds is not part of it."""
        merged_in = [self._merged_tree and git.commit_id(self._root, "MERGE_HEAD")]
        if not self._own_commits:
            return list(filter(None, [self._now.commit, *merged_in]))
        move, first = self._own_commits[0]
        is_rebased = first.id != move.commit.id or len(first.parents) > 1
        start = first.parents[:1] if is_rebased else [move.origin]
        later = self._new_commits[self._new_commits.index(first) :]
        merged_in += [parent for commit in later for parent in commit.parents[1:]]
        return list(filter(None, [*start, *merged_in]))

    def _edited(self) -> list[str]:
        now = self._now.uncommitted
        paths = [path for path in now if not self._was_there(path, now[path])]
        if not (paths and self._merged_tree):
            return paths
        merged = self._marks_between(None, self._merged_tree, paths)
        return [path for path in paths if path not in merged or merged[path][0] != now[path][0]]

    def _committed(self) -> Iterator[str]:
        for move, _ in self._own_commits:
            commit = move.commit
            if len(commit.parents) > 1:
                yield from moves.resolved_in(self._root, commit.id)
                continue
            paths = moves.paths_between(self._root, move.origin, commit.id)
            older = [p for p in paths if p in self._before.uncommitted or p in self._stashed]
            marks = self._marks_between(move.origin, commit.id, older)
            yield from (path for path in paths if not self._was_there(path, marks.get(path, [])))

    def _was_there(self, path: str, marks: list[str]) -> bool:
        """Whether this edit lay in the checkout or in a stash at the start."""
        earlier = self._before.uncommitted.get(path, [])
        if {*marks} & {*(earlier if self._moves else earlier[:1])}:
            return True
        return bool({*marks} & self._stashed.get(path, set()))

    @cached_property
    def _stashed(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for stash in self._before.stashes:
            for old, new in moves.stashed_changes(self._root, stash):
                paths = moves.paths_between(self._root, old, new)
                for path, marks in self._marks_between(old, new, paths).items():
                    found.setdefault(path, set()).update(marks)
        return found

    def _marks_between(
        self, old: str | None, new: str, paths: Iterable[str]
    ) -> dict[str, list[str]]:
        asked = [path for path in paths if "\n" not in path][:_MOST_FILES_READ]
        sides = (moves.contents_at(self._root, side, asked) for side in (old, new))
        return {path: _marks(Edit(path, *both)) for path, *both in zip(asked, *sides, strict=True)}
