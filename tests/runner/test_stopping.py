"""Deadlines, limits, Ctrl+C and kills: no agent outlives them, and no work is lost."""

import json
import os
import signal
import sys

import pytest

from runner.waiting import waiting_branches
from tests.runner.team import WORKS, is_alive, wait_until
from tests.support import commit_all, harness, write
from workspace.repo import Repo

pytestmark = pytest.mark.slow

DETACHED = f"{sys.executable} -c 'import os, time; os.setsid(); time.sleep(300)' >/dev/null 2>&1 &"
HANGS = f'echo half > half.txt; {DETACHED} echo $$ $! > "$OUTSIDE/pids"; sleep 300'


def test_an_agent_that_hangs_is_ended_with_its_children(team):
    team.configure("runner", attemptMinutes=0.02)
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.add("greet")
    team.agent(HANGS)
    greet = team.one(code=1)
    assert (greet["result"], "attemptMinutes" in greet["reason"]) == ("blocked", True)
    assert not any(map(is_alive, team.wait_for("pids")))
    assert team.on_branch("greet", "half.txt") == "half\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_the_same_command_resumes(team, stop):
    team.add("first", "second")
    team.agent(f'if [ "$HARNESS_FEATURE" = second ]; then {HANGS}; fi; {WORKS}')
    runner = team.start()
    pids = team.wait_for("pids")
    assert all(map(is_alive, pids))
    assert [run.stage for run in waiting_branches(Repo(team.root))] == [None, "attempt 1"]
    assert "in this clone" in team.one("second")["reason"]
    runner.send_signal(stop)
    printed = runner.communicate()[0]
    wait_until(lambda: not any(map(is_alive, pids)))
    assert [run.result for run in waiting_branches(Repo(team.root))] == ["done", "waiting"]
    if stop == signal.SIGINT:
        assert (runner.returncode, json.loads(printed)["stopped"]["code"]) == (130, "interrupted")
        assert team.on_branch("second", "half.txt") == "half\n"
    else:
        assert "was killed" in team.review("second", "--request-changes", "More", code=1).stderr

    team.agent(WORKS)
    assert [(f["result"], f["attempts"]) for f in team.run()["features"]] == [("done", 1)] * 2
    assert team.starts == ["first implement", "second implement", "second implement"]
    assert (team.on_branch("second", "half.txt"), team.worktrees) == ("half\n", [])


@pytest.mark.parametrize("run_number", [2, 3], ids=["the tests", "the branch's check"])
def test_finished_work_is_not_done_again_after_a_kill_during(team, run_number):
    count = 'echo >> "$OUTSIDE/runs"; [ $(wc -l < "$OUTSIDE/runs") -ne %d ]' % run_number  # noqa: UP031
    write(team.root, {"check.sh": f'{count} || {{ echo $$ > "$OUTSIDE/pids"; sleep 300; }}\n'})
    team.add("greet")
    runner = team.start()
    [pid] = team.wait_for("pids")
    runner.kill()
    runner.communicate()
    greet = team.one()
    assert (greet["result"], greet["attempts"], len(team.starts)) == ("done", 1, 1)
    assert not is_alive(pid)


def test_the_run_s_time_limit_leaves_features_waiting(team):
    team.add("first", "second")
    team.agent(HANGS)
    report = team.run("first", "second", "--max-minutes", "0.03")
    assert report["stopped"]["code"] == "max_minutes"
    assert [(f["result"], f["attempts"]) for f in report["features"]] == [("waiting", 0)] * 2
    assert report["features"][1]["branch"] is None
    assert report["next"] == ["harness run first second --max-minutes 0.03"]


def as_claude(team, script):
    write(
        team.outside,
        {"bin/claude": '#!/bin/sh\necho "$@" >> "$OUTSIDE/args"; sh "$OUTSIDE/agent.sh"\n'},
    )
    (team.outside / "bin/claude").chmod(0o755)
    team.env["PATH"] = f"{team.outside / 'bin'}{os.pathsep}{os.environ['PATH']}"
    team.agent(script)


def test_the_cost_limit_closes_what_is_paid_for_and_starts_no_more(team):
    team.add("first", "second")
    result = {
        "type": "result",
        "total_cost_usd": 0.6,
        "usage": {"input_tokens": 7, "output_tokens": 2},
    }
    as_claude(team, f"{WORKS}; echo '{json.dumps(result)}'")
    report = team.run("--client", "claude", "--max-cost", "0.5")
    first, second = report["features"]
    assert (first["result"], first["cost_usd"], first["input_tokens"]) == ("done", 0.6, 7)
    assert (second["result"], report["stopped"]["code"]) == ("waiting", "max_cost")
    assert "--max-budget-usd 0.5" in team.noted("args")


@pytest.mark.parametrize("client", [(), ("--client", "claude")])
def test_a_client_that_cannot_work_stops_the_run_and_spends_no_budget(team, client):
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.add("first", "second")
    error = {"type": "result", "subtype": "success", "is_error": True, "result": "Out of quota"}
    midway = f"touch half.txt; echo '{json.dumps(error)}'; exit 1"
    as_claude(team, midway if client else "echo Out of quota >&2; exit 1")
    report = team.run(*client, code=1)
    assert (report["stopped"]["code"], len(team.starts)) == ("client", 1)
    assert "Out of quota" in report["stopped"]["message"]
    assert [(f["result"], f["attempts"]) for f in report["features"]] == [("waiting", 0)] * 2
    team.agent(WORKS)
    assert team.one("first", *client)["result"] == "done"


def test_jobs_run_side_by_side_and_tools_stay_out_of_the_checkout(team):
    team.add("a", "b", "c")
    team.env["HARNESS_REPO_PATH"] = str(team.root)
    meet = 'until [ $(wc -l < "$OUTSIDE/starts") -ge 3 ]; do sleep 0.05; done'
    team.agent(f'{meet}; {WORKS}; [ $HARNESS_FEATURE != a ] || harness feature add "found"')
    assert [f["result"] for f in team.run("--jobs", "3")["features"]] == ["done"] * 3
    commit_all(team.root)
    assert "found" not in harness(team.root, "feature", "list").stdout
