"""`--push`: runners in several clones share one backlog."""

import json
import re

import pytest

from tests.runner.team import WORKS, Team
from tests.support import git, write

pytestmark = pytest.mark.slow

HANGS = 'echo half > half.txt; cd "$OUTSIDE"; echo $$ > pids; until [ -e go ]; do sleep 0.05; done'


def second_clone(team):
    beside = team.root.parent
    git(beside, "clone", "--quiet", "--bare", team.root, "remote.git")
    git(team.root, "remote", "add", "origin", beside / "remote.git")
    git(team.root, "fetch", "--quiet", "origin")
    git(beside, "clone", "--quiet", "remote.git", "other")
    return Team(beside / "other", team.outside)


def test_each_feature_is_worked_on_once(team):
    team.add("a", "b", "c")
    other = second_clone(team)
    runners = [each.start("--push", "--jobs", "2") for each in (team, other)]
    reports = [json.loads(runner.communicate()[0]) for runner in runners]
    assert [report["stopped"] for report in reports] == [None, None]
    assert sorted(team.starts) == ["a implement", "b implement", "c implement"]
    assert [f["result"] for f in other.run("--push")["features"]] == ["done"] * 3
    assert len(team.starts) == 3


def test_a_claim_that_lost_the_race_starts_no_agent(team):
    team.add("greet")
    other = second_clone(team)
    rival = f"cd '{other.root}' && env -u GIT_DIR harness run --push >&2"
    write(team.root, {".git/hooks/pre-push": f"#!/bin/sh\n{rival}\n"})
    (team.root / ".git/hooks/pre-push").chmod(0o755)
    greet = team.one("--push")
    assert (greet["result"], "Another runner" in greet["reason"]) == ("waiting", True)
    assert len(team.starts) == 1


def test_a_feature_that_was_merged_elsewhere_is_not_done_again(team):
    team.add("greet")
    other = second_clone(team)
    team.one()
    assert team.one("--push")["result"] == "done"
    git(team.root, "push", "--quiet", "origin", "origin/harness/greet:main", ":harness/greet")
    assert "git pull" in other.one("--push")["reason"]
    assert len(team.starts) == 1


def test_a_clone_from_before_the_default_branch_was_renamed_can_push(team):
    team.add("greet")
    other = second_clone(team)
    git(team.root.parent / "remote.git", "branch", "--move", "main", "trunk")
    assert other.one("--push")["result"] == "done"
    assert "harness/greet" in git(other.root, "ls-remote", "origin").stdout


def test_a_claim_is_taken_over_and_its_runner_keeps_its_work(team):
    team.add("greet")
    other = second_clone(team)
    team.agent(HANGS)
    first = team.start("--push")
    team.wait_for("pids")
    assert "--take-over" in other.one("--push")["reason"]
    (team.outside / "agent.sh").unlink()
    team.agent(WORKS)
    assert other.one("--push", "--take-over", "greet")["result"] == "done"
    write(team.outside, {"go": ""})
    assert json.loads(first.communicate()[0])["features"][0]["result"] == "waiting"
    assert team.on_branch("greet", "half.txt") == "half\n"
    assert team.run("--push")["next"] == ["git merge origin/harness/greet"]


@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_a_claim_ends_with_its_run_or_with_its_time(team, end):
    team.add("greet")
    other = second_clone(team)
    team.agent(HANGS)
    first = team.start("--push")
    team.wait_for("pids")
    getattr(first, end)()
    first.communicate()
    team.agent(WORKS)
    if end == "kill":
        assert other.one("--push")["result"] == "waiting"
        remote = team.root.parent / "remote.git"
        said = git(remote, "log", "-1", "--format=%B", "harness/greet").stdout
        long_ago = re.sub(r"Until: \d+", "Until: 2001", said)
        aged = git(
            remote, "commit-tree", "harness/greet^{tree}", "-p", "harness/greet", "-m", long_ago
        )
        git(remote, "update-ref", "refs/heads/harness/greet", aged.stdout.strip())
    assert other.one("--push")["result"] == "done"
    assert other.on_branch("greet", "half.txt") == ("half\n" if end == "terminate" else "")
