"""The files of the running harness and of the libraries that it needs, and copies of them."""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from workspace.errors import HarnessError

DISTRIBUTION = "repo-harness"
CODE_FOLDER = Path(__file__).resolve().parents[1]
PACKAGES = (
    "agent",
    "change_check",
    "cli",
    "desired_state",
    "hosting",
    "mcp_server",
    "memory",
    "reconciler",
    "resources",
    "runner",
    "testing",
    "workflow",
    "workspace",
)
_CHECKOUTS_ENTRY = CODE_FOLDER / "entry" / "repo_harness"  # In a wheel it holds the packages.
ENTRY_FILE = (_CHECKOUTS_ENTRY if _CHECKOUTS_ENTRY.is_dir() else CODE_FOLDER.parent) / "__init__.py"
MEANING_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")

_HOMEBREW_BUILD = re.compile(r"/Cellar/([^/]+)/[^/]+/")


def base_python() -> Path:
    """The interpreter behind the virtual environment, which outlives it.

    A patch upgrade removes the file that the links end at, so this takes the first link that
    names the minor version, which the copied libraries were built for.
    """
    real = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    links = [Path(sys.executable)]
    while links[-1].is_symlink():
        links.append(links[-1].parent / links[-1].readlink())
    links.append(Path(_HOMEBREW_BUILD.sub(r"/opt/\1/", str(real))))
    name = "python{}.{}".format(*sys.version_info)
    for link in links:
        in_venv = sys.prefix != sys.base_prefix and link.is_relative_to(sys.prefix)
        if link.name == name and not in_venv and "Cellar" not in link.parts and link.exists():
            return link
    return real


def git_source() -> str:
    """The commit that this harness was installed from, as pip takes it. Else empty."""
    origin = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    revision = origin.get("vcs_info", {})
    if revision.get("vcs") != "git":
        return ""
    folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"git+{origin['url']}@{revision['commit_id']}{folder}"


def _libraries() -> Iterator[metadata.Distribution]:
    # The copy can search by meaning where the original can.
    extra = "meaning" if all(map(find_spec, MEANING_LIBRARIES)) else ""
    wanted, seen = [(DISTRIBUTION, extra)], set()
    while wanted:
        name, extra = wanted.pop()
        if (name, extra) in seen:
            continue
        seen.add((name, extra))
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError as error:
            raise HarnessError(f"Cannot copy harness: {name} is not installed.") from error
        yield distribution
        for needed in map(Requirement, distribution.requires or ()):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                wanted += [(canonicalize_name(needed.name), e) for e in ("", *needed.extras)]


def _own_files() -> dict[str, Path]:
    """In the wheel's layout. Found on disk, because an editable install does not list them."""
    entry = ENTRY_FILE.parent
    found = {f"repo_harness/{path.name}": path for path in entry.glob("*.py")}
    found |= {f"repo_harness/__pycache__/{p.name}": p for p in entry.glob("__pycache__/*.pyc")}
    for path in (p for name in PACKAGES for p in (CODE_FOLDER / name).rglob("*")):
        found[f"repo_harness/packages/{path.relative_to(CODE_FOLDER).as_posix()}"] = path
    return {name: path for name, path in found.items() if path.is_file()}


@cache
def _sources() -> dict[str, Path]:
    sources = {}
    for library in _libraries():
        if library.files is None:
            raise HarnessError(
                f"Cannot copy harness: {library.name} does not list its files. "
                "Install harness with pip, pipx or uv."
            )
        ours = canonicalize_name(library.name) == DISTRIBUTION
        for file in library.files:
            needed = file.parts[0].endswith(".dist-info") if ours else file.parts[0] != ".."
            source = str(file.locate())
            if needed and os.path.isfile(source):
                sources[file.as_posix()] = Path(source)
    return sources | _own_files()


def _listing(sources: Mapping[str, Path]) -> str:
    """A digest of names and sizes. Bytecode is left out: Python adds to it."""
    names = sorted(name for name in sources if "__pycache__" not in name)
    lines = "".join(f"{name} {sources[name].stat().st_size}\n" for name in names)
    return hashlib.sha256(os.fsencode(lines)).hexdigest()


def listing() -> str:
    return _listing(_sources())


def listing_of_copy(folder: Path) -> str:
    found = (path for path in folder.rglob("*") if path.is_file())
    return _listing({path.relative_to(folder).as_posix(): path for path in found})


def fingerprint() -> str:
    """Tells apart builds of one version, and the Pythons that their libraries were built for."""
    summary = hashlib.sha256(f"{listing()} {sys.implementation.cache_tag}".encode())
    for name, path in sorted(_own_files().items()):
        if "__pycache__" not in name:
            summary.update(path.read_bytes())
    return summary.hexdigest()[:12]


def copy_to(folder: Path) -> None:
    """The copy appears whole or not at all."""
    partial, damaged = (folder.with_name(f".{stage}") for stage in ("partial", "damaged"))
    try:
        shutil.rmtree(partial, ignore_errors=True)
        for name, source in _sources().items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, partial / name)  # With its time, or the bytecode goes stale.
        if folder.exists():
            shutil.rmtree(damaged, ignore_errors=True)
            folder.rename(damaged)
        partial.rename(folder)
    finally:
        for leftover in (partial, damaged):
            shutil.rmtree(leftover, ignore_errors=True)
