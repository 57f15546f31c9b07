"""Where a testing command finds its program and this checkout's code, and why it would not.

An editable install names one checkout. In any other, PYTHONPATH has to outrank it.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

from testing.scripts import expanded, task_file
from workspace import files, git, paths, processes
from workspace.config.testing import DeclaredCommand
from workspace.errors import HarnessError

_SITE_PACKAGES = ("lib/*/site-packages", "Lib/site-packages")
_RUNS_NODE = r"\b(?:npm|npx|pnpm|yarn|bun|node|jest|vitest|mocha)\b"
_WORKING_FOLDER = r"^\$[({]?(?:PWD|CURDIR|pwd|shell pwd)[)}]?"
# A module's name and its file or folder, in the finder that setuptools or hatch writes.
_MAPPED = re.compile(r"""['"]([\w.]+)['"][:,] ['"]([^'"]+?)(?:[/\\]+__init__)?(?:\.py)?['"]""")


def project_variables(root: Path, folder: str = ".", words: Sequence[str] = ()) -> dict[str, str]:
    """What the command `words` needs for the project's virtual environment and its own code."""
    toolchain = _Toolchain(root, folder, words)
    return toolchain.venv_variables | toolchain.import_variables()


def keeping_imports(words: Sequence[str], variables: processes.Variables) -> list[str]:
    """`env PYTHONPATH=lib pytest` would drop what `variables` has there."""
    ours = variables.get("PYTHONPATH")
    return [f"{w}{os.pathsep}{ours}" if ours and w.startswith("PYTHONPATH=") else w for w in words]


def import_problem(root: Path, declared: DeclaredCommand) -> str | None:
    """Why the command could load another checkout's code, whatever PYTHONPATH says."""
    words = processes.command_words(declared.command)
    toolchain = _Toolchain(root, declared.folder, words)
    path = next(chain(toolchain.stray_imports(), toolchain.unturned_imports()), None)
    if path:
        return (
            f"{declared.label} cannot start: an editable install would have it test {path}, "
            "which is in another checkout. Give this one a .venv with the project installed."
        )
    path = toolchain.linked_package()
    if path:
        return (
            f"{declared.label} cannot start: node_modules would have it test {path}, "
            "which is in another checkout. Install the packages in this one."
        )
    return None


def is_same_project(other: git.Checkout, ours: git.Checkout) -> bool:
    """Whether `other` is another worktree of our clone, or a second clone of its repo."""
    if other.top.resolve() == ours.top.resolve():
        return False
    if other.common_dir.resolve() == ours.common_dir.resolve():
        return True
    theirs = git.first_commits(other.top)
    return bool(theirs) and theirs == git.first_commits(ours.top)


def start_problem(root: Path, declared: DeclaredCommand) -> str | None:
    """Why the command could not start on this machine. Nothing is run."""
    try:
        folder = paths.confine(root, declared.folder)
        program = processes.command_words(declared.command)[0]
    except HarnessError as error:
        return str(error)
    if not folder.is_dir():
        return f"{declared.label} cannot start: there is no such folder."
    variables = processes.environment(project_variables(root, declared.folder))
    if processes.locate(program, folder, variables):
        return import_problem(root, declared)
    return f"{declared.label} cannot start: no `{program}`. {processes.start_advice(program)}"


class _Toolchain:
    def __init__(self, root: Path, folder: str, words: Sequence[str]) -> None:
        checkout, active = git.find_checkout(root), _active_environment()
        self._cwd, self._words, self._checkout = root / folder, words, checkout
        self._top = (checkout.top if checkout else root).resolve()
        self._others = _other_checkouts(checkout, active) if checkout else set()
        holder = self._holder(active) if active else None
        linked = checkout and checkout.git_dir != checkout.common_dir
        borrowed = holder != self._top if holder else linked  # made for another checkout
        self.venv_variables: dict[str, str] = {}
        homes = (root / each / name for each in (folder, ".") for name in (".venv", "venv"))
        home = next((each for each in homes if os.path.isfile(each / "pyvenv.cfg")), None)
        if home and (not active or borrowed):
            scripts = home / ("Scripts" if os.path.isdir(home / "Scripts") else "bin")
            self.venv_variables["PATH"] = os.pathsep.join([str(scripts), *os.get_exec_path()])
            self.venv_variables |= {"VIRTUAL_ENV": str(home)} if active else {}

    def import_variables(self) -> dict[str, str]:
        given = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
        turned = [str(self._ours(each) or each) for each in given]
        for name, _, ours, _ in self._installed():
            turned.append(str(_import_root(name, ours)))
        return {} if turned == given else {"PYTHONPATH": os.pathsep.join(dict.fromkeys(turned))}

    def stray_imports(self) -> Iterator[Path]:
        """What is missing here or lies under another name, and what a finder serves first."""
        for name, theirs, ours, comes_first in self._installed():
            if name:
                here = ours.exists() or ours.with_suffix(".py").exists()
                if comes_first or not here or not ours.match(name.replace(".", "/")):
                    yield theirs
            else:
                loose = () if theirs in self._others else theirs.glob("*.py")  # as against scripts
                modules = (*theirs.glob("*/__init__.py"), *loose)
                yield from (m for m in modules if not (ours / m.relative_to(theirs)).exists())

    def unturned_imports(self) -> Iterator[Path]:
        """What stays with the other checkout, because a script drops or ignores PYTHONPATH."""
        installed = list(self._installed())
        if not installed:
            return
        scripts = f"{self._script}\n{task_file('make', self._cwd) * ('make' in self._words)}"
        # `keeping_imports` mends an assignment that is a word of the command.
        scripts = re.sub(r"\A(?:\S*/)?env .*?PYTHONPATH=", "", scripts)
        values = re.findall(r"""\bPYTHONPATH *:?= *["']?((?:\$\(.*?\)|[^\s"';])*)""", scripts)
        dropping = [value for value in values if "PYTHONPATH" not in value]
        if re.search(r"\bpython[\d.]* +(?:-\w+ +)*-[a-zA-Z]*[IE]", scripts):
            dropping.append("")
        for value in dropping:
            entries = [re.sub(_WORKING_FOLDER, ".", each) for each in value.split(":") if each]
            entries += ["."] if re.search(r"\bpython[\d.]* +-m", scripts) else []
            kept = {(self._cwd / each).resolve() for each in entries}
            yield from (t for name, t, o, _ in installed if _import_root(name, o) not in kept)

    def linked_package(self) -> Path | None:
        """Where Node would find a package of this project in another checkout."""
        ours = self._checkout
        places = (folder / "node_modules" for folder in (self._cwd, *self._cwd.parents))
        installed = list(filter(os.path.isdir, places))
        if ours is None or not installed or not re.search(_RUNS_NODE, self._script):
            return None
        is_another = cache(lambda holder: is_same_project(holder, ours))
        nearer: set[str] = set()
        for modules in installed:
            names = _package_names(modules)
            for name in sorted(n for n in names - nearer if os.path.islink(modules / n)):
                real = (modules / name).resolve()
                holder = None if "node_modules" in real.parts else git.find_checkout(real)
                if holder and is_another(holder):
                    return real
            nearer |= names
        return None

    @cached_property
    def _script(self) -> str:
        return expanded(" ".join(self._words), self._cwd)

    def _installed(self) -> Iterator[tuple[str, Path, Path, bool]]:
        """What editable installs name in another checkout.

        The module's name, which a .pth file's folder lacks, its place there, its place here, and
        whether its finder is asked before PYTHONPATH.
        """
        if not self._others:
            return
        for packages in self._site_packages():
            for file in sorted([*packages.glob("*.pth"), *packages.glob("_*editable*.py")]):
                text = (files.read_bytes(file) or b"").decode(errors="replace")
                lines = [("", line.rstrip()) for line in text.splitlines()]
                for name, path in lines if file.suffix == ".pth" else _MAPPED.findall(text):
                    ours = self._ours(path)
                    if ours:
                        yield name, Path(path).resolve(), ours, "meta_path.insert" in text

    def _site_packages(self) -> list[Path]:
        """Of the Python on PATH, and of the programs that the command and its scripts name."""
        variables = processes.environment(self.venv_variables)
        named = (
            "python",
            *self._words[:1],
            *filter(os.path.dirname, [*self._words, *self._script.split()]),
        )
        programs = filter(None, (processes.locate(each, self._cwd, variables) for each in named))
        homes = [Path(program).parent.parent for program in programs]
        if not any(os.path.isfile(home / "pyvenv.cfg") for home in homes):
            homes.append(Path.home() / ".local")
        return sorted({p for home in homes for glob in _SITE_PACKAGES for p in home.glob(glob)})

    def _holder(self, path: Path) -> Path | None:
        """The innermost, since a worktree may lie in the main checkout."""
        tops = {self._top, *self._others}
        return next((each for each in (path, *path.parents) if each in tops), None)

    def _ours(self, path: str) -> Path | None:
        """The same place in this checkout, if `path` is another's code and no library."""
        if not os.path.isabs(path):
            return None
        real = Path(path).resolve()
        holder = self._holder(real)
        if holder is None or holder == self._top:
            return None
        inside = real.relative_to(holder)
        in_venv = any(os.path.isfile(holder / each / "pyvenv.cfg") for each in inside.parents[:-1])
        return None if in_venv else self._top / inside


def _import_root(name: str, place: Path) -> Path:
    return place.parents[name.count(".")] if name else place


def _package_names(modules: Path) -> set[str]:
    names = set(files.list_names(modules))
    scopes = {name for name in names if name.startswith("@")}
    return (names - scopes) | {f"{s}/{n}" for s in scopes for n in files.list_names(modules / s)}


def _active_environment() -> Path | None:
    venv = os.environ.get("VIRTUAL_ENV")
    if venv:
        return Path(venv).resolve()
    conda = os.environ.get("CONDA_DEFAULT_ENV", "base")
    return None if conda == "base" else Path(os.environ.get("CONDA_PREFIX", conda)).resolve()


def _other_checkouts(checkout: git.Checkout, active: Path | None) -> set[Path]:
    """The clone's other worktrees, and a second clone that holds the active environment."""
    tops = {other.top.resolve() for other in git.other_checkouts(checkout)}
    holder = git.find_checkout(active) if active else None
    if holder and is_same_project(holder, checkout):
        tops.add(holder.top)
    return tops - {checkout.top.resolve()}
