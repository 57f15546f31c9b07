"""Where a testing command finds its program on this machine, and why it would not."""

import os
from pathlib import Path

from workspace import paths, processes
from workspace.config.testing import DeclaredCommand
from workspace.errors import HarnessError


def project_variables(root: Path, folder: str = ".") -> dict[str, str]:
    """A PATH that starts with the project's virtual environment, unless another one is active."""
    if os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_DEFAULT_ENV", "base") != "base":
        return {}
    for home in (root / each / name for each in (folder, ".") for name in (".venv", "venv")):
        if os.path.isfile(home / "pyvenv.cfg"):
            scripts = home / ("Scripts" if os.name == "nt" else "bin")
            return {"PATH": os.pathsep.join([str(scripts), *os.get_exec_path()])}
    return {}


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
        return None
    return f"{declared.label} cannot start: no `{program}`. {processes.start_advice(program)}"
