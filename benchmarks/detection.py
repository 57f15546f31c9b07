"""How many of the checks in public repos' CI `harness setup` requires, and `doctor` names.

    python -m benchmarks.detection FOLDER

FOLDER holds a clone of each repo in `detection.json`, under the repo's own name. That file is
model-labelled from the repos' workflows: the linters, formatters and type checkers of the main
language, and spell checkers. `TOOL=WORD` is a tool that CI starts through a task named WORD.
Each repo is set up in a temporary clone, and none of its code is run.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from testing.detection.commands import tools_of
from workspace import git
from workspace.repo import Repo

_LABELS = Path(__file__).with_suffix(".json")
_HARNESS = str(Path(sys.executable).with_name("harness"))


def outcomes(clone: Path, commit: str, labels: list[str]) -> Iterator[tuple[str, str]]:
    """Each tool, as `required`, `named` by doctor, `missed`, or `extra` where CI lacks it."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        git.require(root, "clone", "--quiet", "--shared", "--no-checkout", str(clone), ".")
        git.require(root, "checkout", "--quiet", "--detach", commit)
        setup = [_HARNESS, "setup", "--clients", "claude"]
        subprocess.run(setup, cwd=root, capture_output=True, check=True)
        doctor = subprocess.run([_HARNESS, "doctor"], cwd=root, capture_output=True, text=True)
        named = " ".join(re.findall(r"CI runs `(.*)`, and", doctor.stdout))
        commands = Repo(root).config().testing.required(None)
        required = {tool for c in commands for tool in tools_of(c.command, root / c.folder)}
    words = {label.partition("=")[0]: label.rpartition("=")[2] for label in labels}
    for tool, word in words.items():
        yield tool, "required" if tool in required else "named" if word in named else "missed"
    yield from ((tool, "extra") for tool in sorted(required - words.keys()))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder, totals = parser.parse_args(arguments).folder.resolve(), Counter[str]()
    for name, repo in json.loads(_LABELS.read_text()).items():
        found = list(outcomes(folder / name.partition("/")[2], repo["commit"], repo["checks"]))
        totals.update(outcome for _, outcome in found)
        print(f"{name}: {', '.join(f'{tool} {outcome}' for tool, outcome in found)}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in totals.most_common()))


if __name__ == "__main__":
    main()
