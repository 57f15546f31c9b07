"""What mutmut costs on a Python commit, when it is given only the functions that changed."""

import re
import time
from typing import Any

from benchmarks.proof.corpus import Project, is_test
from benchmarks.proof.replay import Replay
from testing.changed_code import changed_functions
from workspace.diff import Edit

_CONFIG = """[mutmut]
source_paths = {source}
only_mutate = {paths}
also_copy =
    README.rst
    LICENSE-MIT
pytest_add_cli_args =
    -oaddopts=
    -ofilterwarnings=
    -opythonpath=src
"""


def time_mutmut(replay: Replay, project: Project, commit: str, edits: list[Edit]) -> dict[str, Any]:
    """`seconds` is None where mutmut tried nothing, as in a decorated function, which it skips."""
    code = [e for e in edits if re.fullmatch(project.source, e.path) and not is_test(e.path)]
    code = [each for each in code if each.after is not None]
    functions = [f for each in code for f in changed_functions(each.path, *each.texts()) if f.name]
    patterns = [_mutants_of(each.path, each.name) for each in functions]
    if not patterns:
        return {"seconds": None, "mutants": 0}
    paths = "\n    ".join(each.path for each in code)
    config = _CONFIG.format(source=code[0].path.partition("/")[0], paths=paths)
    replay.show(commit, {"setup.cfg": config.encode()})
    started = time.monotonic()
    replay.run(project.command)  # Timed here, under the load that mutmut meets.
    test_seconds, started = time.monotonic() - started, time.monotonic()
    done = replay.run(["mutmut", "run", *patterns])
    seconds = time.monotonic() - started
    mutants = done.stdout.partition("Mutant results")[2].count("__mutmut_")
    return {
        "seconds": seconds if mutants else None,
        "mutants": mutants,
        "test_seconds": test_seconds,
    }


def _mutants_of(path: str, function: str) -> str:
    module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__")
    *classes, name = function.partition(" ")[0].split(".")
    mangled = f"xǁ{classes[-1]}ǁ{name}" if classes else f"x_{name}"
    return f"{module.replace('/', '.')}.{mangled}__mutmut_*"
