"""What a person is told to do after a run."""

from tests.runner.team import WORKS


def test_the_command_to_go_on_keeps_the_choice_and_the_limits(team):
    first = team.add("first")
    team.add("second", depends_on=[first])
    report = team.run("second", "--jobs", "2", "--max-minutes", "1.5")
    assert report["next"] == ["harness run second --jobs 2 --max-minutes 1.5"]


def test_after_a_failed_setup_there_is_no_diff_to_read(team):
    team.agent(WORKS)
    team.add("greet")
    team.configure("runner", setupCommand="false")
    assert team.run(code=1)["next"] == ["harness run"]


def test_a_blocked_branch_is_reported_again_with_its_logs_and_the_way_to_answer(team):
    team.agent("true")
    number = team.add("greet")
    for _ in range(2):
        said = team.command(code=1).stdout
        assert f"Logs: .harness/logs/runs/greet-{number}/" in said
        assert "harness review greet --request-changes" in said


def test_the_plan_says_why_a_branch_needs_a_person(team):
    team.agent(f"{WORKS}; rm tests/test_old.py")
    team.add("greet")
    team.run(code=1)
    assert "test_old was removed" in team.command("--plan").stdout


def test_an_agent_that_cannot_start_is_reported_once(team):
    team.configure("runner", command="no-such-agent")
    team.add("one")
    result = team.command(code=1)
    assert "Cannot start" in result.stderr and "Cannot start" not in result.stdout
    assert "Cannot start" in team.one(code=1)["reason"]
