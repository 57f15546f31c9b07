"""What stands before a checker's program, so that the project's own version of it runs."""

from pathlib import Path

from testing.detection.checkers import Checker
from testing.detection.stacks import depends_on, package_manager, python_launcher

_RUNS_A_PACKAGE = {"npm": "npm exec --no -- ", "yarn": "yarn ", "bun": "bun run "}


def launcher_for(checker: Checker, folder: Path, root: Path) -> str:
    """Empty, or words with a space after them."""
    if checker.ecosystem == "javascript":
        manager = package_manager(folder)
        manager = package_manager(root) if manager == "npm" else manager
        return _RUNS_A_PACKAGE.get(manager, f"{manager} exec ")
    return (
        python_tool_launcher(checker.name.split()[0], folder)
        if checker.ecosystem == "python"
        else ""
    )


def python_tool_launcher(program: str, folder: Path) -> str:
    launcher = python_launcher(folder, program)
    if launcher and depends_on(folder, program):
        return f"{launcher} "
    return f"uv run --with {program} " if launcher.startswith("uv ") else ""
