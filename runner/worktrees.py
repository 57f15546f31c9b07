"""The runner's worktrees, and the notes from which a killed run finds its place in one.

An agent works in its feature's own worktree. All judging happens in a fresh one.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from runner.clone import Clone
from runner.locks import holding
from runner.results import Role
from workspace import files, git, json_text
from workspace.config.model import Config
from workspace.errors import HarnessError
from workspace.git import branching, worktrees
from workspace.repo import Repo

INCLUDE_FILE = ".worktreeinclude"
FRESH_SUFFIX = "-fresh"

_NEVER_WORK = frozenset({"__pycache__", "node_modules", ".DS_Store"})
_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")


class PinnedRepo(Repo):
    """A worktree under the config that the run began with, whatever its own file says now."""

    def __init__(self, root: Path, config_path: Path, config: Config) -> None:
        super().__init__(root, config_path)
        self._pinned = config

    def config(self) -> Config:
        return self._pinned


@dataclass
class WorktreeNotes:
    made: bool = False  # git has finished the worktree
    role: Role | None = None  # of the agent whose work has not been taken in yet
    checkpoint: str = ""  # the commit on which that agent started
    before: str = ""  # the files as it found them, which differ from that commit in a merge
    merging: str = ""  # the commit that it was to merge in
    trailers: list[list[str]] = field(default_factory=list)  # of the commit for its work
    worked: list[str] = field(default_factory=list)  # the requests that it was given
    finished: bool = False  # it ended by itself, and well
    generated: dict[str, str] = field(default_factory=dict)  # path to hash, from setup or tests
    withheld: dict[str, str] = field(default_factory=dict)  # path to hash, of which a copy is kept
    included: list[str] = field(default_factory=list)  # copied from the checkout
    ignored: list[str] = field(default_factory=list)  # what git ignored before any agent came

    @property
    def is_interrupted(self) -> bool:
        return self.role is not None


def read_notes(clone: Clone, key: str) -> WorktreeNotes:
    """Without notes, what lies in a worktree may be work."""
    with contextlib.suppress(HarnessError, TypeError, AttributeError):
        stored = json_text.read_json(clone.private_folder / f"{key}.json")
        stored.pop("set_up", None)  # These two are 2.1.0's.
        stored.setdefault("generated", stored.pop("litter", {}))
        if stored.get("role") or (clone.worktrees_folder / key / ".git").exists():
            return WorktreeNotes(**stored)
    return WorktreeNotes(made=True)


class Worktree:
    """Paths are relative to `top`, as git gives them."""

    def __init__(self, clone: Clone, key: str) -> None:
        self._clone, self.key, self.top = clone, key, clone.worktrees_folder / key
        root = clone.in_worktree(self.top, clone.repo.root)
        config_path = clone.repo.config_path
        if config_path.is_relative_to(clone.top):
            config_path = clone.in_worktree(self.top, config_path)
        self.repo = PinnedRepo(root, config_path, clone.config)
        self.notes = read_notes(clone, key)
        self.is_set_up = False
        self._notes_path = clone.private_folder / f"{key}.json"

    @property
    def exists(self) -> bool:
        return (self.top / ".git").exists() and self.notes.made

    def save(self) -> None:
        files.write_atomic(self._notes_path, json_text.pretty(asdict(self.notes)))

    def forget_agent(self) -> None:
        """Its work has been taken in."""
        self.notes.role = None
        self.save()

    def path(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix()

    def open(self, commit: str) -> None:
        """Bring the files to `commit`. The caller puts HEAD where it belongs."""
        if self.exists:
            if git.is_merging(self.top):  # A kill came before its agent.
                worktrees.discard_edits(self.top)
            worktrees.follow(self.top, commit)
            return
        self.notes = WorktreeNotes()
        self.save()
        shutil.rmtree(self.top, ignore_errors=True)  # A kill cut it short, before any agent saw it.
        worktrees.add(self._clone.checkout, self.top, commit)
        self.notes.made = True
        self.save()

    def fill(self) -> None:
        """Add what no commit holds: the submodules, and the ignored files that the team lists."""
        main = self._clone.top
        worktrees.fill_submodules(self.top, main)
        if not (main / INCLUDE_FILE).is_file():
            return
        listed = worktrees.ignored_files_matching(main, main / INCLUDE_FILE)
        ignored = git.ignored(main, (path for path in listed if not path.endswith("/")))
        self.notes.included = sorted(ignored)
        self.save()
        for path in self.notes.included:
            target = self.top / path
            is_inside = target.parent.resolve().is_relative_to(self.top)
            if is_inside and (main / path).is_file() and not target.is_symlink():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(main / path, target)

    def return_to(self, checkpoint: str, ref: str | None) -> str:
        """An agent may have switched, reset or rebased. Its files stay. Returns the commit."""
        checkout = git.find_checkout(self.top)
        if checkout and checkout.top == self.top:
            (checkout.git_dir / "index.lock").unlink(missing_ok=True)  # of a git that was killed
        head, on = worktrees.head_of(self.top)
        is_kept = ref and (head == checkpoint or git.is_ancestor(self.top, checkpoint, head))
        kept = head if is_kept else checkpoint
        if (kept, ref or "HEAD") != (head, on):
            self.put_head(kept, ref)
        return kept

    def put_head(self, commit: str, ref: str | None) -> None:
        if ref:
            branching.move_ref(self.top, ref, commit)
            worktrees.attach(self.top, ref)
        else:
            worktrees.detach(self.top, commit)

    def _unstaged_work(self) -> dict[str, bool]:
        """Path to whether git tracks it."""
        unstaged = worktrees.unstaged_files(self.top).items()
        return {path: tracked for path, tracked in unstaged if self._is_work(path, tracked)}

    def _is_work(self, path: str, tracked: bool) -> bool:
        if not tracked and (path in self.notes.included or _NEVER_WORK & {*path.split("/")}):
            return False
        return path not in self.notes.generated or self.notes.generated[path] != self.hash(path)

    def hash(self, path: str) -> str:
        if not (self.top / path).is_file():
            return ""
        with open(self.top / path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def note_generated(self, *, tracked_too: bool) -> list[str]:
        """What a command has just written is nobody's work. Returns the tracked files among it."""
        written = {
            path: tracked
            for path, tracked in self._unstaged_work().items()
            if not self._clone.is_state(path) and not self._is_withheld(path)
        }
        generated = [path for path, tracked in written.items() if tracked_too or not tracked]
        if generated:
            self.notes.generated |= {path: self.hash(path) for path in generated}
            self.save()
        return [path for path, tracked in written.items() if tracked]

    def _is_withheld(self, path: str) -> bool:
        return self.notes.withheld.get(path) == self.hash(path)

    def stage(self) -> list[str]:
        """All the work. Returns the repos inside whose edits no commit of this one can hold."""
        work = self._unstaged_work()
        inner = [path for path in work if (self.top / path / ".git").exists()]
        edited = [p for p in inner if not work[p] or self.holds_own_work(p)]
        worktrees.stage_files(self.top, [path for path in work if path not in edited])
        return edited

    def holds_own_work(self, path: str) -> bool:
        """Whether a repo inside has an edit, or a commit that none of its remotes has."""
        inner = self.top / path
        edits = [*worktrees.unstaged_files(inner), *worktrees.staged_since(inner, "HEAD")]
        is_edited = any(_NEVER_WORK.isdisjoint(each.split("/")) for each in edits)
        return is_edited or worktrees.has_unpushed_head(inner)

    def staged_tree(self) -> str:
        self.stage()
        return worktrees.staged_tree(self.top)

    def staged_since(self, old: str, kinds: str = "") -> list[str]:
        return worktrees.staged_since(self.top, old, kinds=kinds)

    def restore(self, source: str, paths: Collection[str], *, on_disk: bool = True) -> None:
        worktrees.restore(self.top, source, paths, on_disk=on_disk)

    def new_ignored(self) -> list[str]:
        """What agents wrote where git ignores it, less the tools' caches."""

        def is_cache(path: str) -> bool:
            is_marked = any((self.top / path / mark).exists() for mark in _CACHE_MARKS)
            return is_marked or bool(_NEVER_WORK & {*path.split("/")}) or self._clone.is_state(path)

        new = (path for path in git.ignored_below(self.top) if path not in self.notes.ignored)
        copied = self.notes.included
        found = [p for p in new if not (is_cache(p) or any(each.startswith(p) for each in copied))]
        # Git also lists a folder that only holds ignored things.
        return sorted(git.ignored(self.top, found))

    def keep_copies(self, paths: Collection[str]) -> Path:
        """Of files that go into no commit. They lie in git's own folder, which is never pushed."""
        folder = self._clone.private_folder / f"{self.key}-kept"
        for path in paths:
            source, target = self.top / path, folder / path
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir() and not source.is_symlink():
                shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
            elif source.is_file():
                shutil.copy2(source, target)
        return folder

    def remove_if_saved(self) -> bool:
        """Where it holds work that is nowhere else, it stays, and only lets go of the branch."""
        if self.notes.is_interrupted:
            return False
        unsaved = (path for path in self._unstaged_work() if not self._is_withheld(path))
        if any(not self._clone.is_state(path) for path in unsaved):
            worktrees.detach(self.top, "HEAD")
            return False
        self.remove()
        return True

    def remove(self) -> None:
        self.notes.made = False
        self.save()
        worktrees.remove(self._clone.checkout, self.top)
        self._notes_path.unlink(missing_ok=True)
        self.is_set_up = False


@contextlib.contextmanager
def fresh_worktree(clone: Clone, key: str, commit: str) -> Iterator[Worktree]:
    """What a new clone would hold at `commit`, on no branch. Hold the lock of `key`."""
    tree = Worktree(clone, key + FRESH_SUFFIX)
    tree.notes.made = False
    try:
        tree.open(commit)
        yield tree
    finally:
        tree.remove()


def remove_abandoned(clone: Clone) -> None:
    """The worktrees that a killed run left, where they hold no work."""
    for name in files.list_names(clone.worktrees_folder):
        lock = holding(clone.checkout, name.removesuffix(FRESH_SUFFIX), wait=0)
        with lock as held, contextlib.suppress(HarnessError, OSError):
            tree = Worktree(clone, name)
            if held and name.endswith(FRESH_SUFFIX):
                tree.remove()
            elif held and tree.exists:
                tree.remove_if_saved()
