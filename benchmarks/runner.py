"""`harness run` and `harness review`, with an agent that only sleeps and writes one file."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.lab import HARNESS, Lab
from benchmarks.rows import Row, medians
from tests.hosting import gitea_server
from tests.runner.site.relay import Relay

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


def unchanged_pull_requests(lab: Lab) -> Iterator[Row]:
    """On a real Gitea. Each has a comment, an approval and a check that passed."""
    count = 2 if lab.quick else 50
    measure = f"Requests for each of {count} unchanged pull requests"
    if not gitea_server.PROGRAM:
        yield Row(measure, None, 3, against="needs HARNESS_GITEA")
        return
    site, root = gitea_server.gitea_repo(is_empty=True), _backlog(lab, count, 0)
    lab.run(root, HARNESS, "config", "set", "hosting.kind", "gitea")
    lab.commit(root)
    _run(lab, root, _JOBS)
    lab.run(root, "git", "push", "--all", site.push_url())
    site.await_content()
    command = ("env", f"GITEA_TOKEN={site.token(site.user('write'))}", HARNESS, "run", "--pr")
    with Relay(site.site_url) as relay:
        url = site.remote_url.replace(site.site_url, relay.url)
        lab.run(root, "git", "remote", "add", "origin", url)
        lab.run(root, *command)
        for pull in site.pulls():
            site.comment(pull["number"], "Thanks.")
            site.review(pull["number"], "approved")
            site.status(pull["head"]["sha"], "success")
        relay.calls.clear()
        (lab.home / "agents").write_text("")
        features = json.loads(lab.run(root, *command, "--json"))["features"]
    assert len({each["pull_request"]["number"] for each in features}) == count
    yield Row(measure, len(relay.calls) / count, 3, "requests")
    started = (lab.home / "agents").read_text().count("\n")
    yield Row("Agents that this run starts", started, 0, "starts")
