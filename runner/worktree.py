"""The worktree of one feature, and the journal from which a killed run finds its place in it."""

import contextlib
import hashlib
import os
import threading
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path

from runner.history import is_ancestor
from runner.results import Role
from runner.setting import Setting, key_of
from workflow.backlog.feature import Feature
from workspace import files, git, json_text
from workspace.config.model import Config
from workspace.errors import HarnessError
from workspace.repo import Repo

# With a timeout, git runs in a group of its own, where Ctrl+C does not cut a commit short.
GIT_SECONDS = 600

_NEVER_WORK = frozenset({"__pycache__", "node_modules", ".DS_Store"})
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
_registry = threading.Lock()  # git's list of worktrees does not bear two writers


class PinnedRepo(Repo):
    """A worktree under the config that the run began with, whatever its own file says now."""

    def __init__(self, root: Path, config_path: Path, config: Config) -> None:
        super().__init__(root, config_path)
        self._pinned = config

    def config(self) -> Config:
        return self._pinned


@dataclass
class Journal:
    made: bool = False  # git has finished the worktree
    set_up: bool = False
    role: Role | None = None  # of the agent whose work has not been taken in yet
    checkpoint: str = ""  # the commit on which that agent started
    finished: bool = False  # it ended by itself, and well
    litter: dict[str, str] = field(default_factory=dict)  # path to hash, as setup or tests left it


class Worktree:
    """Paths are relative to `top`, as git gives them."""

    def __init__(self, setting: Setting, feature: Feature, branch: str) -> None:
        self._setting, self.branch, self._ref = setting, branch, f"refs/heads/{branch}"
        self.top = setting.worktree_of(feature)
        root = setting.in_worktree(self.top, setting.repo.root)
        config_path = setting.in_worktree(self.top, setting.repo.config_path)
        self.repo = PinnedRepo(root, config_path, setting.config)
        self._journal_path = setting.private_folder / f"{key_of(feature)}.json"
        self.journal = Journal(made=True)  # Without a journal, what is there may be work.
        with contextlib.suppress(HarnessError, TypeError):
            self.journal = Journal(**json_text.read_json(self._journal_path))

    @property
    def exists(self) -> bool:
        return (self.top / ".git").exists() and self.journal.made

    def save(self) -> None:
        files.write_atomic(self._journal_path, json_text.pretty(asdict(self.journal)))

    def forget_agent(self) -> None:
        """Its work has been taken in."""
        if self.journal.role:
            self.journal.role = None
            self.save()

    def git(self, *args: str, stdin: bytes = b"") -> str:
        """Without the repo's commit hooks, which could refuse to keep unfinished work."""
        settings = {"GIT_LITERAL_PATHSPECS": "1", "GIT_CEILING_DIRECTORIES": str(self.top.parent)}
        quiet = ("-c", f"core.hooksPath={os.devnull}", "-c", "gc.auto=0")
        result = git.run(self.top, *quiet, *args, stdin=stdin, env=settings, timeout=GIT_SECONDS)
        if result.returncode:
            said = " ".join(result.stderr.decode(errors="replace").split())
            raise git.GitError(f"`git {args[0]}` failed in {self.top}: {said}")
        return os.fsdecode(result.stdout)

    def path(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix()

    @property
    def head(self) -> str:
        return self.git("rev-parse", "HEAD").strip()

    def open(self, commit: str) -> None:
        """Put the branch at `commit`, and check it out."""
        if self.exists:
            self.git("checkout", "--quiet", "-B", self.branch, commit)
            return
        root = self._setting.repo.root
        with _registry:
            if not self.journal.made:  # A kill cut it short, before any agent saw it.
                git.run(root, "worktree", "remove", "--force", "--force", str(self.top))
            self.journal = Journal()
            self.save()
            git.run(root, "worktree", "remove", str(self.top))  # if its folder was deleted
            add = ("add", "--quiet", "--no-track", "-B", self.branch, str(self.top), commit)
            git.require(root, "worktree", *add, timeout=GIT_SECONDS)
        self.journal.made = True
        self.save()

    def return_to_branch(self, checkpoint: str) -> None:
        """An agent may have switched, reset or rebased. Its files stay as they are."""
        if (checkout := git.find_checkout(self.top)) and checkout.top == self.top:
            (checkout.git_dir / "index.lock").unlink(missing_ok=True)  # of a git that was killed
        head, ref = self.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split()
        kept = head if is_ancestor(self.top, checkpoint, head) else checkpoint
        if (kept, self._ref) != (head, ref):
            self.git("update-ref", self._ref, kept)
            self.git("symbolic-ref", "HEAD", self._ref)

    def _unstaged(self) -> dict[str, bool]:
        """Path to whether git tracks it."""
        listed = self.git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return {row[3:]: row[1] != "?" for row in listed.split("\0")[:-1] if row[1] != " "}

    def _is_litter(self, path: str, tracked: bool) -> bool:
        if not tracked and not _NEVER_WORK.isdisjoint(path.split("/")):
            return True
        return path in self.journal.litter and self.journal.litter[path] == self._hash(path)

    def _hash(self, path: str) -> str:
        if not (self.top / path).is_file():
            return ""
        with open(self.top / path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def note_litter(self, *, tracked_too: bool) -> list[str]:
        """What a command has just written is nobody's work. Returns the tracked files among it."""
        own = f"{self.path(self.repo.harness_dir)}/"
        written = {
            path: tracked
            for path, tracked in self._unstaged().items()
            if not path.startswith(own) and not self._is_litter(path, tracked)
        }
        if litter := [path for path, tracked in written.items() if tracked_too or not tracked]:
            self.journal.litter |= {path: self._hash(path) for path in litter}
            self.save()
        return [path for path, tracked in written.items() if tracked]

    def stage(self) -> None:
        unstaged = self._unstaged().items()
        if work := [path for path, tracked in unstaged if not self._is_litter(path, tracked)]:
            self.git("add", "--all", *_FROM_STDIN, stdin=_listed(work))

    def staged_since(self, commit: str, *options: str) -> list[str]:
        options = ("--cached", "--name-only", "--no-renames", "-z", *options)
        return self.git("diff", *options, commit, "--").split("\0")[:-1]

    def restore(self, commit: str, paths: Collection[str]) -> None:
        """Make staged paths as they were in `commit`, or absent."""
        if paths:
            both = ("--staged", "--worktree")
            self.git("restore", f"--source={commit}", *both, *_FROM_STDIN, stdin=_listed(paths))

    def untrack(self, paths: Collection[str]) -> None:
        self.git("rm", "--quiet", "--cached", "--force", *_FROM_STDIN, stdin=_listed(paths))
        self.note_litter(tracked_too=False)

    def commit(self, message: str) -> None:
        """All the work, and none of the litter."""
        self.stage()
        options = ("--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
        self.git("commit", *options, stdin=message.encode())

    def remove(self) -> bool:
        """Only where all of its work is committed. Git itself checks that once more."""
        if self.journal.role:
            return False
        unstaged = self._unstaged()
        if not all(self._is_litter(path, tracked) for path, tracked in unstaged.items()):
            return False
        self.journal.set_up = False
        self.save()
        self.restore("HEAD", [path for path, tracked in unstaged.items() if tracked])
        for path in (path for path, tracked in unstaged.items() if not tracked):
            with contextlib.suppress(OSError):  # A repo in the worktree stays, and keeps it.
                (self.top / path).unlink()
        with _registry:
            remove = ("worktree", "remove", str(self.top))
            if git.run(self._setting.repo.root, *remove, timeout=GIT_SECONDS).returncode:
                return False
            with contextlib.suppress(OSError):
                self.top.parent.rmdir()
        self._journal_path.unlink()
        return True


def _listed(paths: Collection[str]) -> bytes:
    return os.fsencode("\0".join(paths))
