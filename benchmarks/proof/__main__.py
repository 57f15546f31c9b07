"""Replay public commits and their lazy twins through `harness verify --base --run`.

    python -m benchmarks.proof CLONES RESULTS [--only REPO ...] [--seconds N]

CLONES holds a clone of each repo in corpus.py, under the repo's own name. Each result is kept in
RESULTS, and a later run goes on from there. docs/proof.md says which tools must be on PATH.
"""

import argparse
import json
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.lab import Lab, open_lab
from benchmarks.proof import corpus, figures
from benchmarks.proof.corpus import PROJECTS, Project
from benchmarks.proof.mutmut import time_mutmut
from benchmarks.proof.replay import Replay
from benchmarks.proof.twins import TWINS, Files, twin_files

_VARIANTS = ["real", *TWINS, "mutmut"]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clones", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", nargs="+", choices=[each.folder for each in PROJECTS])
    parser.add_argument("--seconds", type=float, help="start nothing new after this long")
    parser.add_argument("--variants", nargs="+", choices=_VARIANTS, default=_VARIANTS)
    parser.add_argument("--choose", action="store_true", help="only write commits.json anew")
    options = parser.parse_args(arguments)
    projects = [each for each in PROJECTS if each.folder in (options.only or [each.folder])]
    clones = options.clones.resolve()
    for project in projects:
        if not (clones / project.folder).is_dir():
            parser.error(f"Clone https://github.com/{project.name} into {clones}.")
    options.results.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + (float("inf") if options.seconds is None else options.seconds)
    with open_lab() as lab:
        if options.choose:
            _choose(lab, projects, clones)
            return
        for project in projects:
            wanted = _wanted(project, options.results, options.variants)
            _measure(lab, project, clones / project.folder, list(wanted), deadline)
    _report(projects, options.results, options.variants)


def _choose(lab: Lab, projects: list[Project], clones: Path) -> None:
    commits = corpus.chosen()
    for project in projects:
        clone = clones / project.folder
        found = corpus.choose(project, clone, Replay(lab, project, clone).passes)
        commits[project.name] = list(islice(found, project.wanted))
    corpus.COMMITS_FILE.write_text(json.dumps(commits, indent=2) + "\n")


def _wanted(
    project: Project, results: Path, variants: list[str]
) -> Iterator[tuple[str, str, Path]]:
    variants = [each for each in variants if each != "mutmut" or project.language == "Python"]
    for commit in corpus.chosen()[project.name]:
        for variant in variants:
            yield commit, variant, results / f"{project.folder}-{commit[:10]}-{variant}.json"


def _measure(
    lab: Lab, project: Project, clone: Path, wanted: list[tuple[str, str, Path]], deadline: float
) -> None:
    replay = None
    for commit, variant, file in wanted:
        if file.exists() or time.monotonic() >= deadline:
            continue
        replay = replay or Replay(lab, project, clone)
        edits = corpus.edits_of(clone, commit)
        twin = next((each for each in TWINS if each == variant), None)
        files = twin_files(edits, twin) if twin else {}
        seen: dict[str, Any] = {}
        if variant == "mutmut":
            seen = time_mutmut(replay, project, commit, edits)
        elif not twin:
            seen = replay.judge(commit, {})
        elif files:
            seen = _judge_twin(replay, commit, files)
        file.with_suffix(".part").write_text(json.dumps(seen))
        file.with_suffix(".part").replace(file)


def _judge_twin(replay: Replay, commit: str, files: Files) -> dict[str, Any]:
    """Most twins are plain after a few runs. Only the others get the default time."""
    first = replay.judge(commit, files, short=True)
    if first["proof"] is None or any(f["code"] == "proof.untested" for f in first["findings"]):
        return first
    second = replay.judge(commit, files)
    return second | {"seconds": first["seconds"] + second["seconds"]}


def _report(projects: list[Project], folder: Path, variants: list[str]) -> None:
    wanted = [
        (project, *each) for project in projects for each in _wanted(project, folder, variants)
    ]
    results = [
        figures.Result(project, commit, variant, json.loads(file.read_text()))
        for project, commit, variant, file in wanted
        if file.exists()
    ]
    print(*figures.surprises(results), "", *figures.tables(results), sep="\n")
    if len(results) < len(wanted):
        raise SystemExit(f"{len(wanted) - len(results)} of {len(wanted)} are left. Run it again.")


if __name__ == "__main__":
    main()
