"""Draw docs/review.svg: what `harness review` prints in the guide to running a night.

Usage: python -m scripts.review_picture [OUTPUT.svg]
"""

import io
import os
import sys
import tempfile
from itertools import takewhile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from scripts.guides import FIRST_GUIDE, GUIDES, run, steps
from scripts.screenshot import self_contained
from workspace.files import write_atomic

COMMAND = "harness review"
WIDTH = 78


def printed_in_colour(folder: Path) -> str:
    env = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "TERM": "xterm-256color"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "maintainer", f"GIT_{role}_EMAIL": "maintainer@example.com"}
    (folder / "home").mkdir()
    night = takewhile(lambda step: step.command != COMMAND, steps("night"))
    for step in (*steps(FIRST_GUIDE), *night):
        run(step.command, folder, env)
    review = run(COMMAND, folder, env | {"FORCE_COLOR": "1"})
    review.check_returncode()
    return review.stdout


def draw(printed: str) -> str:
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    console.print(Text.assemble(("$ ", "dim"), COMMAND))
    console.print(Text.from_ansi(printed.rstrip()), end="\n\n")  # or the last line is clipped
    return self_contained(console.export_svg(title="The morning after a run", theme=MONOKAI))


def main() -> None:
    target = Path(sys.argv[1]) if sys.argv[1:] else GUIDES.parent / "review.svg"
    with tempfile.TemporaryDirectory() as folder:
        write_atomic(target, draw(printed_in_colour(Path(folder))))


if __name__ == "__main__":
    main()
