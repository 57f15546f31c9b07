"""`harness run` and `harness review`, with an agent that only sleeps and writes one file."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.lab import HARNESS, Lab
from benchmarks.rows import Row, medians

_JOBS = 4


def _backlog(lab: Lab, features: int, seconds: float) -> Path:
    """Each agent and each test run leaves a line in a file of the home folder."""
    agent = f"sh -c 'echo >> ~/agents; sleep {seconds}; echo done > $HARNESS_FEATURE.md'"
    root = lab.repo(
        {
            "scaffold": {"state": "files"},
            "testing": {"fastCommand": "sh -c 'ls feature_*.md 2>/dev/null | wc -l >> ~/tests'"},
            "runner": {"command": agent},
        }
    )
    lab.run(root, "git", "config", "user.name", "Benchmark")
    lab.run(root, "git", "config", "user.email", "benchmark@example.com")
    with lab.server(root) as server:
        for number in range(features):
            server.call("harness_add", name=f"feature_{number}")
    lab.commit(root)
    return root


def _run(lab: Lab, root: Path, jobs: int) -> Any:
    for name in ("agents", "tests"):
        (lab.home / name).write_text("")
    report = json.loads(lab.run(root, HARNESS, "run", "--jobs", str(jobs), "--json"))
    assert len(report["merge_order"]) == len(report["features"])
    return report


def side_by_side(lab: Lab) -> Iterator[Row]:
    features, seconds = (1, 0) if lab.quick else (8, 5)
    alone, together = (_run(lab, _backlog(lab, features, seconds), jobs) for jobs in (1, _JOBS))
    measure = f"`run --jobs {_JOBS}`, {features} features, an agent that sleeps {seconds} s"
    yield Row(measure, together["seconds"], 0.333, "s", "`--jobs 1`", alone["seconds"])
    own = statistics.median(f["seconds"] - f["agent_seconds"] for f in alone["features"])
    yield Row("The runner's own time for a feature", 1000 * own, 2000)


def many_branches(lab: Lab) -> Iterator[Row]:
    count = lab.size(100)
    root = _backlog(lab, count, 0)
    _run(lab, root, _JOBS)
    features_seen = map(int, (lab.home / "tests").read_text().split())
    joint = sum(seen > 1 for seen in features_seen)
    yield Row(f"Joint test runs for {count} branches that go together", joint, 1, "runs")
    _run(lab, root, _JOBS)
    started = sum((lab.home / name).read_text().count("\n") for name in ("agents", "tests"))
    yield Row("Agents and tests that a run with nothing to do starts", started, 0, "starts")
    review, status = medians(
        lab.rounds(5),
        lambda: lab.run(root, HARNESS, "review"),
        lambda: lab.run(root, HARNESS, "status", "--brief"),
    )
    yield Row(f"`review`, {count} branches", review, 3, "ms", "`status --brief`", status)
