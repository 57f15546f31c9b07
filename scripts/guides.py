"""Read the commands of a guide in docs/guides/, and run them as its reader would.

An `sh` block runs as a whole. A `console` block has commands after `$ `, each with some of its
output. A `shell` block needs a model or a hosting site, and is not run.
"""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

GUIDES = Path(__file__).resolve().parents[1] / "docs/guides"
FIRST_GUIDE = "adopt"  # It makes the practice repo, from which each of the others starts.


class Step(NamedTuple):
    command: str
    shown: list[str]


def steps(guide: str) -> Iterator[Step]:
    page = (GUIDES / f"{guide}.md").read_text("utf-8")
    for kind, body in re.findall(r"^```(sh|console)\n(.*?)^```", page, re.S | re.M):
        if kind == "sh":
            yield Step(body, [])
            continue
        for example in re.split(r"^\$ ", body, flags=re.M)[1:]:
            command, *shown = example.splitlines()
            yield Step(command, list(filter(None, shown)))


def run(command: str, folder: Path, env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    """In the practice repo below `folder`, at a terminal where the reader answers yes."""
    project = folder / "tally"
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, b"y\n")
        return subprocess.run(
            ["sh", "-ec", command],
            cwd=project if project.exists() else folder,
            env=env,
            stdin=terminal,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
    finally:
        os.close(keyboard)
        os.close(terminal)
