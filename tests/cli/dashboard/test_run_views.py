import contextlib

from cli.dashboard import app
from cli.dashboard.report import print_report
from cli.dashboard.snapshot import take_snapshot
from runner.locks import holding
from runner.logs import Logs
from runner.results import FeatureRun
from tests.cli.dashboard.driving import call, in_event_loop, set_up, viewing
from tests.support import commit_all, git
from workspace.git import find_checkout


def test_a_run_under_way_is_shown_and_then_the_branch_that_it_left(root, capsys):
    repo = set_up(root)
    call(repo, "harness_add", name="greet")
    commit_all(root)
    Logs(repo, "greet-1").save(FeatureRun(1, "greet", stage="attempt 2"))
    with holding(find_checkout(root), "greet-1"):
        print_report(take_snapshot(repo))
    assert "Run\n  ● greet attempt 2\n    harness review\n" in capsys.readouterr().out
    print_report(take_snapshot(repo))
    assert "harness review" not in capsys.readouterr().out
    said = "Block greet\n\nHarness-Step: end\nHarness-Result: blocked\nHarness-Reason: Which name?"
    ended = git(root, "commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", said).stdout.strip()
    git(root, "branch", "harness/greet", ended)
    print_report(take_snapshot(repo))
    assert "✗ greet blocked: Which name?" in capsys.readouterr().out


@in_event_loop
async def test_a_runner_that_dies_is_no_longer_shown_as_working(root, monkeypatch):
    monkeypatch.setattr(app, "_RUNS_PAUSE", 0.1)
    repo = set_up(root)
    call(repo, "harness_add", name="greet")
    commit_all(root)
    Logs(repo, "greet-1").save(FeatureRun(1, "greet", stage="attempt 2"))
    with contextlib.ExitStack() as runner:
        runner.enter_context(holding(find_checkout(root), "greet-1"))
        async with viewing(repo, size=(130, 30)) as viewer:
            await viewer.sees("attempt 2")
            await viewer.pilot.pause(0.5)
            runner.close()
            await viewer.sees("greet", without=["attempt 2"])
