"""A copy of the checkout, in which any changed file can be put back as the base had it.

Ignored files are copied too, never linked: `uv run` or `npm ci` would write through a link.
"""

import contextlib
import os
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from workspace import git
from workspace.diff import Diff
from workspace.errors import HarnessError

MAX_IGNORED_BYTES = 4 * 1024**3

_PREFIX = "harness-trial-"
_ABANDONED_SECONDS = 2 * 86_400  # twice the longest timeout of a command
_NEVER_COPIED = ("__pycache__", ".harness")
_NAMES_ITS_HOME = (  # in a virtual environment
    "bin/*",
    *(
        f"{packages}/{name}"
        for packages in ("lib/*/site-packages", "Lib/site-packages")
        for name in ("*.pth", "*.egg-link", "_*editable*.py", "*.dist-info/direct_url.json")
    ),
)


class Scratch:
    def __init__(self, diff: Diff, top: Path, folder: Path) -> None:
        self._diff, self._top, self._folder = diff, top, folder
        self.root = folder / diff.root.relative_to(top)
        self._altered: set[str] = set()
        self._names_top = re.compile(re.escape(str(top)) + r"(?![\w.-])")

    def fill(self) -> None:
        # A repo of its own, for tests that ask git. It borrows our objects and has no remote.
        clone = ("clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin")
        git.require(self._top, *clone, "--", str(self._top), str(self._folder))
        self._git("config", "--remove-section", "remote.origin")
        self._git("read-tree", "HEAD")
        for path in git.visible_files(self._top):
            self._copy(path)
        room, last = MAX_IGNORED_BYTES, "\0"
        ignored = git.ignored_below(self._top)
        for path in sorted(ignored):
            source = self._top / path
            if path.startswith(last) or _is_cache(source) or _is_worktree(source):
                continue
            last = path if path.endswith("/") else last
            if (size := _size(source, room)) <= room:
                room -= size
                self._copy(path)

    def show(self, from_base: Collection[str] = ()) -> None:
        """Make these changed paths as the base had them, and every other as it is now."""
        altered, self._altered = self._altered, set(from_base)
        for path in sorted(altered | self._altered, reverse=True):
            self._remove(path)
        inside = self.root.relative_to(self._folder)
        for path in altered - self._altered:
            self._copy((inside / path).as_posix(), fresh=True)
        if old := self._altered - self._diff.added:
            restore = ("restore", f"--source={self._diff.commit}", "--pathspec-from-file=-")
            listed = os.fsencode("\0".join((inside / path).as_posix() for path in old))
            self._git("--literal-pathspecs", *restore, "--pathspec-file-nul", stdin=listed)

    def write(self, path: str, content: str) -> None:
        """Until the next `show`."""
        self._altered.add(path)
        self._remove(path)
        target = self._confined(self.root / path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode())

    def moved(self, text: str) -> str:
        """`text` with the checkout's path replaced by that of the copy."""
        return self._names_top.sub(lambda _: str(self._folder), text)

    def _git(self, *args: str, stdin: bytes = b"") -> None:
        git.require(self._folder, "-c", f"core.hooksPath={os.devnull}", *args, stdin=stdin)

    def _confined(self, target: Path) -> Path:
        if not target.parent.resolve().is_relative_to(self._folder):
            raise HarnessError(f"{target.name} lies behind a link that leaves the repo.")
        return target

    def _remove(self, path: str) -> None:
        target = self._confined(self.root / path)
        if target.is_symlink() or target.is_file():
            target.unlink()
            for parent in target.parents:  # An empty folder still imports as a package.
                if parent == self.root or parent.is_symlink() or any(parent.iterdir()):
                    break
                parent.rmdir()

    def _copy(self, path: str, *, fresh: bool = False) -> None:
        """`fresh` gives a new time stamp, so that a build tool sees the file as changed."""
        source, target = self._top / path, self._confined(self._folder / path)
        if os.path.lexists(source) and not _is_worktree(source):
            target.parent.mkdir(parents=True, exist_ok=True)
            self._copy_entry(str(source), str(target))
            if fresh and not target.is_symlink():
                os.utime(target)

    def _copy_entry(self, source: str, target: str) -> None:
        with contextlib.suppress(PermissionError, FileNotFoundError, FileExistsError):
            mode = os.lstat(source).st_mode
            if stat.S_ISLNK(mode):
                os.symlink(self.moved(os.readlink(source)), target)
            elif stat.S_ISREG(mode) and not os.path.islink(target):
                shutil.copy2(source, target)
            elif stat.S_ISDIR(mode):
                os.makedirs(target, exist_ok=True)
                names = set(os.listdir(source)) - {".git"}
                for name in names:
                    self._copy_entry(f"{source}/{name}", f"{target}/{name}")
                if "pyvenv.cfg" in names:
                    self._rehome(Path(target))

    def _rehome(self, venv: Path) -> None:
        """A virtual environment names its own path in its scripts, and ours if editable."""
        for file in (each for glob in _NAMES_ITS_HOME for each in venv.glob(glob)):
            ours = file.resolve().is_relative_to(self._folder)
            if ours and file.is_file() and b"\0" not in (content := file.read_bytes()):
                moved = os.fsencode(self.moved(os.fsdecode(content)))
                if moved != content:
                    file.chmod(file.stat().st_mode | stat.S_IWUSR)
                    file.write_bytes(moved)


@contextlib.contextmanager
def scratch_copy(diff: Diff) -> Iterator[Scratch]:
    """Outside the checkout, so that even a kill leaves nothing in it."""
    checkout = git.find_checkout(diff.root)
    assert checkout
    _sweep()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as made:
        if Path(made).resolve().is_relative_to(checkout.top):
            raise HarnessError("The temporary folder lies in the repo. Set TMPDIR to another.")
        scratch = Scratch(diff, checkout.top, Path(made).resolve() / (checkout.top.name or "repo"))
        scratch.fill()
        yield scratch


def _sweep() -> None:
    """Copies that a killed run left behind."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            if time.time() - folder.lstat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(folder)


def _is_cache(path: Path) -> bool:
    tagged = os.path.exists(path / "CACHEDIR.TAG") and not os.path.exists(path / "pyvenv.cfg")
    return (tagged and not path.is_symlink()) or not set(_NEVER_COPIED).isdisjoint(path.parts[-2:])


def _is_worktree(path: Path) -> bool:
    marker = path / ".git"
    return os.path.isfile(marker) and "/worktrees/" in git.read_line(marker)


def _size(path: Path, limit: int) -> int:
    """Stops counting past `limit`."""
    total = path.lstat().st_size
    for folder, _, names in () if path.is_symlink() else os.walk(path):
        for name in names:
            with contextlib.suppress(OSError):
                total += os.lstat(f"{folder}/{name}").st_size
        if total > limit:
            break
    return total
