"""Whether the tests' Python loaded the project from this checkout, as seen in the run itself."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from testing.runners.model import HOOKS, Hook, Watch
from testing.scripts import measures_every_python_file, read_script
from testing.toolchain import is_same_project
from workspace import files, git
from workspace.errors import FileError

_LIBRARIES = r"[\\/](?:site|dist)-packages[\\/]|[\\/]lib[\\/]python\d"
_MADE_BY_A_BUILD = ("_version.py", "version.py")


def imports_hook(watch: Watch) -> Hook:
    if measures_every_python_file(watch.script, watch.cwd):
        return Hook()
    folder = watch.records / "python"
    folder.mkdir(exist_ok=True)
    shutil.copyfile(HOOKS / "imports.py", folder / "sitecustomize.py")
    return Hook((("PYTHONPATH", str(folder)),))


def foreign_code(watch: Watch) -> str | None:
    """What the run loaded in place of this checkout's code, and how to mend that."""
    ours = git.find_checkout(watch.root)
    top = (ours.top if ours else watch.root).resolve()
    loaded = sorted(set(_loaded(watch)))
    installed = [(name, file) for name, file in loaded if re.search(_LIBRARIES, file)]
    sources = [(name, Path(file).resolve()) for name, file in set(loaded).difference(installed)]
    holds_our_project = cache(lambda holder: ours is not None and is_same_project(holder, ours))
    holder_of = cache(git.find_checkout)
    for _, file in sorted(sources):
        holder = holder_of(file.parent)
        if holder and holds_our_project(holder) and not _is_in_a_venv(file):
            return (
                f"loaded {file}, which is in another checkout. "
                "Give this one a .venv with the project installed"
            )
    # A tool such as Poetry may itself depend on a release of the project.
    from_here = {name.partition(".")[0] for name, file in sources if file.is_relative_to(top)}
    for name, copy in installed:
        if name.partition(".")[0] not in from_here and _is_stale_copy(watch.cwd, name, Path(copy)):
            return (
                f"loaded {copy}, an installed copy that differs from this checkout. "
                "Install the project as editable, with `pip install -e .`"
            )
    return None


def _is_in_a_venv(file: Path) -> bool:
    """As pytest's own script is, where a worktree borrows the main checkout's environment."""
    return any(os.path.isfile(folder / "pyvenv.cfg") for folder in file.parents)


def _loaded(watch: Watch) -> Iterator[tuple[str, str]]:
    for record in watch.records.glob("imports-*.tsv"):
        for line in os.fsdecode(record.read_bytes()).splitlines():
            name, _, file = line.partition("\t")
            is_standard = name.partition(".")[0] in sys.stdlib_module_names
            if os.path.isabs(file) and not is_standard:
                yield name, file


def _is_stale_copy(cwd: Path, module: str, copy: Path) -> bool:
    depth = module.count(".") + (copy.stem == "__init__")
    if copy.suffix != ".py" or copy.name in _MADE_BY_A_BUILD or depth >= len(copy.parents):
        return False
    packages = copy.parents[depth]
    inside = copy.relative_to(packages)
    source = next((p for p in (cwd / "src" / inside, cwd / inside) if os.path.isfile(p)), None)
    if source is None or not _installs_the_project(packages, cwd, inside):
        return False
    with contextlib.suppress(FileError):
        return files.read_bytes(source) != files.read_bytes(copy)
    return False


def _installs_the_project(packages: Path, cwd: Path, file: Path) -> bool:
    """A library can share a name with one of the project's modules, as `src/redis.py`."""
    manifests = "\n".join(read_script(cwd / n) for n in ("pyproject.toml", "setup.cfg", "setup.py"))
    names = re.findall(r"""(?m)(?:^|[(,])\s*name *= *["']?([\w.-]+)""", manifests)
    wanted = {re.sub(r"[-_.]+", "_", name).lower() for name in names}
    return any(
        f"{file.as_posix()}," in read_script(about / "RECORD")
        for about in packages.glob("*.dist-info")
        if about.name.partition("-")[0].lower().replace(".", "_") in wanted
    )
