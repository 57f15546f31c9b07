from cli.dashboard.report import print_report
from cli.dashboard.snapshot import take_snapshot
from runner.records import Records, holding
from runner.results import FeatureRun
from tests.cli.dashboard.driving import call, set_up
from workspace.git import find_checkout


def test_the_run_is_shown_for_open_features_and_a_dead_runner_is_told(root, capsys):
    repo = set_up(root)
    call(repo, "harness_add", name="greet")
    Records(repo, "greet-1").save(FeatureRun(1, "greet", stage="attempt 2"))
    Records(repo, "merged-9").save(FeatureRun(9, "merged", result="done"))
    with holding(find_checkout(root), "greet-1"):
        print_report(take_snapshot(repo))
    assert "Run\n  ● greet attempt 2\n\n" in capsys.readouterr().out
    print_report(take_snapshot(repo))
    assert "○ greet waiting: Its runner is gone" in capsys.readouterr().out
