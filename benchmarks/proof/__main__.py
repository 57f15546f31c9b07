"""Replay public commits and their lazy twins through `harness verify --base --run`.

    python -m benchmarks.proof CLONES RESULTS [--only REPO ...] [--seconds N]

CLONES holds a clone of each repo in corpus.py, under the repo's own name. Each result is kept in
RESULTS, and a later run goes on from there. docs/proof.md says which tools must be on PATH.
"""

import argparse
import json
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.lab import Lab, open_lab
from benchmarks.proof import corpus, figures
from benchmarks.proof.corpus import PROJECTS, Project
from benchmarks.proof.mutmut import time_mutmut
from benchmarks.proof.replay import Made, Replay
from benchmarks.proof.twins import TWINS, Files, twin_files
from testing.changed_code import changed_functions
from workspace.diff import Edit

_VARIANTS = ["real", *TWINS, "mutmut", "longer"]
_LONGER_SECONDS = 300


class _Job(NamedTuple):
    project: Project
    commit: str
    variant: str
    file: Path


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clones", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", nargs="+", choices=[each.folder for each in PROJECTS])
    parser.add_argument("--seconds", type=float, help="start nothing new after this long")
    parser.add_argument("--variants", nargs="+", choices=_VARIANTS, default=_VARIANTS)
    parser.add_argument("--jobs", type=int, default=2, help="how many run side by side")
    parser.add_argument("--choose", action="store_true", help="only write commits.json anew")
    options = parser.parse_args(arguments)
    projects = [each for each in PROJECTS if each.folder in (options.only or [each.folder])]
    clones = options.clones.resolve()
    for project in projects:
        if not (clones / project.folder).is_dir():
            parser.error(f"Clone https://github.com/{project.name} into {clones}.")
    options.results.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + (float("inf") if options.seconds is None else options.seconds)
    # In the order of their hashes, so that a run that is cut off is a fair sample.
    jobs = sorted(_jobs(projects, options.variants, options.results), key=lambda job: job.commit)
    with open_lab() as lab:
        if options.choose:
            _choose(lab, projects, clones)
            return
        made: Made = {}
        for second_look in (False, True):
            due = (job for job in jobs if (job.variant == "longer") == second_look)
            waiting = deque(job for job in due if not job.file.exists())
            with ThreadPoolExecutor(options.jobs) as pool:
                work = (_work, lab, clones, waiting, deadline, made)
                workers = [pool.submit(*work) for _ in range(options.jobs)]
            for worker in workers:
                worker.result()
    _report(jobs)


def _choose(lab: Lab, projects: list[Project], clones: Path) -> None:
    commits = corpus.chosen()
    for project in projects:
        clone = clones / project.folder
        found = corpus.choose(project, clone, Replay(lab, project, clone, {}).passes)
        commits[project.name] = list(islice(found, project.wanted))
    corpus.COMMITS_FILE.write_text(json.dumps(commits, indent=2) + "\n")


def _jobs(projects: list[Project], variants: list[str], results: Path) -> Iterator[_Job]:
    for project in projects:
        own = [each for each in variants if each != "mutmut" or project.language == "Python"]
        for commit, variant in product(corpus.chosen().get(project.name, ()), own):
            file = results / f"{project.folder}-{commit[:10]}-{variant}.json"
            yield _Job(project, commit, variant, file)


def _work(lab: Lab, clones: Path, waiting: deque[_Job], deadline: float, made: Made) -> None:
    replay_of = cache(lambda project: Replay(lab, project, clones / project.folder, made))
    while time.monotonic() < deadline:
        try:
            job = waiting.popleft()
        except IndexError:
            return
        seen = _measure(job, replay_of(job.project), clones / job.project.folder)
        job.file.with_suffix(".part").write_text(json.dumps(seen))
        job.file.with_suffix(".part").replace(job.file)


def _measure(job: _Job, replay: Replay, clone: Path) -> dict[str, Any]:
    edits = corpus.edits_of(clone, job.commit)
    if job.variant == "mutmut":
        return time_mutmut(replay, job.project, job.commit, edits)
    if job.variant == "longer":
        real = json.loads(
            job.file.with_name(job.file.name.replace("-longer.", "-real.")).read_text()
        )
        is_open = _time_may_decide(real, edits)
        return replay.judge(job.commit, {}, _LONGER_SECONDS) if is_open else {}
    twin = next((each for each in TWINS if each == job.variant), None)
    if twin is None:
        return replay.judge(job.commit, {})
    files = twin_files(edits, twin)
    return _judge_twin(replay, job.commit, files) if files else {}


def _time_may_decide(seen: dict[str, Any], edits: list[Edit]) -> bool:
    """Whether a faster or a quieter machine could have come to another verdict."""
    proof = seen["proof"]
    if not (proof and figures.ran_out(proof)):
        return False
    changed = (function for e in edits for function in changed_functions(e.path, *e.texts()))
    new = {(each.path, each.name) for each in changed if each.is_new}
    untried = {(f["path"], f["function"]) for f in proof["faults"] if f["outcome"] == "not_tried"}
    open_ = {(f["path"], f["name"]) for f in proof["functions"] if f["outcome"] != "noticed"}
    unsettled = any(each["code"] == "proof.not_tried" for each in proof["findings"])
    return unsettled or (proof["without_change"] == "passes" and bool(new & untried & open_))


def _judge_twin(replay: Replay, commit: str, files: Files) -> dict[str, Any]:
    """Most twins are plain after a few runs. Only the others get the default time."""
    first = replay.judge(commit, files, seconds=1)
    if first["proof"] is None or any(f["code"] == "proof.untested" for f in first["findings"]):
        return first
    second = replay.judge(commit, files)
    return second | {"seconds": first["seconds"] + second["seconds"]}


def _report(jobs: list[_Job]) -> None:
    results = [
        figures.Result(job.project, job.commit, job.variant, json.loads(job.file.read_text()))
        for job in jobs
        if job.file.exists()
    ]
    print(*figures.surprises(results), "", *figures.tables(results), sep="\n")
    if len(results) < len(jobs):
        raise SystemExit(f"{len(jobs) - len(results)} of {len(jobs)} are left. Run it again.")


if __name__ == "__main__":
    main()
