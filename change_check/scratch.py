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
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from workspace import git
from workspace.diff import Diff
from workspace.errors import HarnessError
from workspace.git.scratch import clone_without_files, restore

MAX_IGNORED_BYTES = 4 * 1024**3

_PREFIX = "harness-trial-"
_ABANDONED_SECONDS = 2 * 86_400  # twice the longest timeout of a command
_NEVER_COPIED = ("__pycache__", ".harness")
_NAMES_ITS_HOME = (  # in a virtual environment
    "bin/*",
    "Scripts/*",
    *(
        f"{packages}/{name}"
        for packages in ("lib/*/site-packages", "Lib/site-packages")
        for name in ("*.pth", "*.egg-link", "_*editable*.py", "*.dist-info/direct_url.json")
    ),
)


class Mix(NamedTuple):
    """What a copy holds. The default is the change as it is."""

    from_base: Collection[str] = ()  # changed paths that are as the base had them
    written: Mapping[str, str] = MappingProxyType({})  # paths with a text of ours


class Scratch:
    def __init__(self, diff: Diff, top: Path, folder: Path) -> None:
        self._diff, self._top, self._folder = diff, top, folder
        self.root = folder / diff.root.relative_to(top)
        self._altered: set[str] = set()
        self._stamps: dict[str, float] = {}
        self._moves = dict(zip(_spellings(top), _spellings(folder), strict=True))
        self._names_top = re.compile(rf"(?:{'|'.join(map(re.escape, self._moves))})(?![\w.-])")

    def fill(self) -> None:
        clone_without_files(self._top, self._folder)
        for path in git.visible_files(self._top):
            self._copy(path)
        room, last = MAX_IGNORED_BYTES, "\0"
        # What a build can make again gets the room that is left.
        ignored = sorted(git.ignored_below(self._top), key=lambda p: (_is_built(self._top / p), p))
        for path in ignored:
            source = self._top / path
            if path.startswith(last) or _is_cache(source) or _is_worktree(source):
                continue
            last = path if path.endswith("/") else last
            size = _size(source, room)
            if size <= room:
                room -= size
                self._copy(path)

    def show(self, mix: Mix) -> None:
        """Make the copy hold `mix`, and every other file as it is in the checkout."""
        wanted = {*mix.from_base, *mix.written}
        touched, self._altered = self._altered | wanted, wanted
        for path in sorted(touched, reverse=True):
            self._remove(path)
        inside = self.root.relative_to(self._folder)
        for path in touched - wanted:
            self._copy((inside / path).as_posix())
        old = wanted - self._diff.added - set(mix.written)
        if old:
            restore(self._folder, self._diff.commit, [(inside / path).as_posix() for path in old])
        for path, content in mix.written.items():
            self._write(path, content)
        for path in touched:
            self._stamp(path)

    def moved(self, text: str) -> str:
        """`text` with the checkout's path replaced by that of the copy."""
        return self._names_top.sub(lambda found: self._moves[found[0]], text)

    def _write(self, path: str, content: str) -> None:
        target = self._confined(self.root / path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode())
        with contextlib.suppress(OSError):  # A script stays executable.
            shutil.copymode(self._diff.root / path, target)

    def _stamp(self, path: str) -> None:
        """Each version gets a later second than the last.

        Python's bytecode, like other caches, takes a file of the same size and second for the one
        that it has compiled.
        """
        target = self.root / path
        if target.is_file() and not target.is_symlink():
            self._stamps[path] = max(time.time(), self._stamps.get(path, 0) + 1)
            os.utime(target, (self._stamps[path],) * 2)

    def _confined(self, target: Path) -> Path:
        if not target.parent.resolve().is_relative_to(self._folder):
            raise HarnessError(
                f"{target.name} lies behind a link that leaves the repo. "
                "Replace the link with a folder."
            )
        return target

    def _remove(self, path: str) -> None:
        target = self._confined(self.root / path)
        if target.is_symlink() or target.is_file():
            self._stamps.setdefault(path, target.lstat().st_mtime)
            target.unlink()
            for parent in target.parents:  # An empty folder still imports as a package.
                if parent == self.root or parent.is_symlink() or any(parent.iterdir()):
                    break
                parent.rmdir()

    def _copy(self, path: str) -> None:
        source, target = self._top / path, self._confined(self._folder / path)
        if os.path.lexists(source) and not _is_worktree(source):
            target.parent.mkdir(parents=True, exist_ok=True)
            self._copy_entry(str(source), str(target))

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
            ours = file.is_file() and file.resolve().is_relative_to(self._folder)
            content = file.read_bytes().decode(errors="surrogateescape") if ours else ""
            moved = self.moved(content)
            if moved != content and "\0" not in content:
                file.chmod(file.stat().st_mode | stat.S_IWUSR)
                file.write_bytes(moved.encode(errors="surrogateescape"))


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


def _spellings(path: Path) -> tuple[str, str, str]:
    """Windows has three: as it is, with slashes, and as in a Python string."""
    return str(path), path.as_posix(), str(path).replace("\\", "\\\\")


def _is_built(path: Path) -> bool:
    """Cargo's `target/`, without which a copy would compile every dependency again."""
    return os.path.exists(path / ".rustc_info.json")


def _is_cache(path: Path) -> bool:
    if not set(_NEVER_COPIED).isdisjoint(path.parts[-2:]):
        return True
    if path.is_symlink():
        return _is_built(path)  # Our builds must not land in the checkout's.
    needed = os.path.exists(path / "pyvenv.cfg") or _is_built(path)
    return os.path.exists(path / "CACHEDIR.TAG") and not needed


def _is_worktree(path: Path) -> bool:
    """A worktree's submodule is none, though its git folder lies further below `worktrees/`."""
    marker = path / ".git"
    return os.path.isfile(marker) and Path(git.read_line(marker)).parent.name == "worktrees"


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
