"""Bounded reads and atomic writes. State is read through here, so `Fresh` sees its inputs."""

import contextlib
import os
import stat
import time
from pathlib import Path

from workspace.errors import ContentError, FileError, cause_and_fix
from workspace.freshness import depends_on

MAX_FILE_BYTES = 64 * 1024 * 1024
TEMPORARY_SUFFIX = ".harness-tmp"


def exists(path: Path) -> bool:
    depends_on(path)
    return os.path.exists(path)


def list_names(folder: Path) -> list[str]:
    """Sorted; empty where there is no such folder."""
    depends_on(folder)
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """The content, or None where the file is absent."""
    depends_on(path)
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise FileError(path, "is not a regular file, but one is needed there; move it away")
        if status.st_size > limit:
            raise FileError(path, f"is larger than the limit of {limit:,} bytes; make it smaller")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FileError(path, f"cannot be read: {cause_and_fix(error)}") from error


def decode(data: bytes) -> str:
    """UTF-8 text without its BOM. Line ends stay as they are."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ContentError("is not UTF-8 text; save it as UTF-8", line) from error
    if "\0" in text:
        raise ContentError("holds NUL bytes, as UTF-16 does; save it as UTF-8")
    return text


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str | None:
    data = read_bytes(path, limit)
    try:
        return None if data is None else decode(data)
    except ContentError as error:
        raise error.in_file(path) from error


def write_atomic(
    path: Path, content: bytes | str, *, mode: int | None = None, only_writer: bool = False
) -> None:
    """Replace a file in one step: after a crash it holds the old bytes or the new ones.

    A link stays, and its target is written. The file keeps its mode unless one is given.
    An `only_writer` holds a lock, so it can reuse, and so clear, what a killed write left behind.
    """
    target = Path(os.path.realpath(path))
    tag = target.name[:100] if only_writer else os.urandom(6).hex()
    temporary = target.with_name(f".{tag}{TEMPORARY_SUFFIX}")
    data = content.encode() if isinstance(content, str) else content
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if mode is None and target.exists():
            mode = stat.S_IMODE(target.stat().st_mode)
        if only_writer:
            temporary.unlink(missing_ok=True)
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        replace(temporary, target)
    except OSError as error:
        raise FileError(path, f"cannot be written: {cause_and_fix(error)}") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def replace(source: Path, target: Path) -> None:
    """Rename over `target`. Windows refuses while a reader has it open, so try again there."""
    for pause in (0.01, 0.05, 0.2, 0.5, 1.0) if os.name == "nt" else ():
        with contextlib.suppress(PermissionError):
            os.replace(source, target)
            return
        time.sleep(pause)
    os.replace(source, target)


def make_local_folder(folder: Path) -> Path:
    """Make a folder that git ignores whole, even in a repo that was never set up."""
    marker = folder / ".gitignore"
    if not marker.exists():
        write_atomic(marker, "*\n")
    return folder
