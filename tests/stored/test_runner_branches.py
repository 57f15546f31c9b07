"""The branches of a night with harness 2.1.0, from a git bundle that holds them and their base."""

import sys
from pathlib import Path

import pytest

from tests.runner.team import Team
from tests.support import git

BUNDLE = Path(__file__).with_name("2.1.0") / "runner.bundle"


@pytest.mark.skipif(sys.platform == "win32", reason="the agent is a shell script")
def test_they_are_shown_answered_and_brought_up_to_date(root, tmp_path):
    git(root, "fetch", "--quiet", "--update-head-ok", BUNDLE, "refs/heads/*:refs/heads/*")
    git(root, "reset", "--quiet", "--hard", "main")
    team = Team(root, tmp_path / "outside")
    team.agent('echo more >> "$HARNESS_FEATURE.md"')
    results = {"finished": "done", "asks": "blocked", "specified": "awaiting_approval"}
    shown = {each["name"]: each["result"] for each in team.reviewed()["features"]}
    assert shown == results | {"interrupted": "waiting"}
    assert team.results(code=1) == results | {"interrupted": "done"}
    assert team.starts == ["interrupted implement"]

    tips = {name: team.tip(name) for name in shown}
    team.commit({"later.md": ""})
    team.review("asks", "--request-changes", "Per token.")
    report = team.run()
    assert report["merge_order"] == ["finished", "asks", "interrupted"]
    assert team.passes_merged(report["merge_order"])
    assert (team.on_branch("asks", "asks.md"), len(team.starts)) == ("half\nmore\n", 2)
    assert "shall greet" in team.approve("specified")
    for name, tip in tips.items():
        git(root, "merge-base", "--is-ancestor", tip, f"harness/{name}")
