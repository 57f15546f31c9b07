"""What a run takes from the user's checkout: its committed rules, and none of its code."""

import pytest

from tests.reconciler.presets.test_update import publish
from tests.runner.team import config
from tests.support import commit_all, git, harness, write
from tests.testing.installs import COMMAND, FILES, activated, install, make_venv


@pytest.fixture
def python_team(team):
    """The user's venv is active, and has their checkout as an editable install."""
    ignored = (team.root / ".gitignore").read_text() if (team.root / ".gitignore").exists() else ""
    write(team.root, FILES | {".gitignore": ignored + FILES[".gitignore"]})
    install(make_venv(team.root / ".venv"), team.root / "src")
    team.env |= activated(team.root / ".venv")
    team.configure("testing", fastCommand=COMMAND)
    team.add("one")
    return team


def test_broken_code_is_blocked_though_the_users_checkout_passes(python_team):
    python_team.agent("echo 'add = max' > src/calc/sums.py")
    assert python_team.one(code=1)["result"] == "blocked"


def test_new_code_is_found_by_the_agents_shell_and_by_the_tests(python_team):
    python_team.agent(
        "echo 'ONE = 1' > src/calc/new.py; echo 'import calc.new' >> src/calc/sums.py\n"
        """python -c 'import calc.new; print(calc.new.ONE)' > "$OUTSIDE/seen" """
    )
    assert python_team.one()["result"] == "done"
    assert python_team.noted("seen") == "1\n"


def test_rules_from_a_preset_count_once_they_are_committed(team, tmp_path):
    settings = config()
    preset = publish(tmp_path / "base", {"harness.config.json": {"testing": settings["testing"]}})
    del settings["testing"]
    settings["extends"] = [{"git": str(preset), "ref": "v1"}]
    write(team.root, {"harness.config.json": settings})
    harness(team.root, "update", "--yes")
    git(team.root, "commit", "--message=Extend", "harness.config.json")
    assert "its pinned presets" in team.command("--plan", code=1).stderr
    commit_all(team.root)
    team.add("one")
    assert team.one()["result"] == "done"
