"""Which features a run takes, and what keeps it from starting."""

import pytest

from tests.support import commit_all, git, harness, snapshot, write


def test_the_plan_is_in_order_and_starts_nothing(team):
    first = team.add("plain")
    team.add("Two words.lock", priority="high")
    team.add("later", depends_on=[first])
    team.add("big", sdd=True)
    harness(team.root, "feature", "add", "fresh")
    before = snapshot(team.root)
    plan = team.run("--plan", "--client", "gemini")
    odd, plain, big = plan["features"]
    assert odd["branch"] == f"harness/two_words_lock-{odd['id']}"
    assert (plain["branch"], plain["action"], big["action"]) == (
        "harness/plain",
        "implement",
        "spec",
    )
    assert (plain["command"][0], plain["env"]) == ("gemini", {"GEMINI_CLI_TRUST_WORKSPACE": "true"})
    later, fresh = plan["skipped"]
    assert ("plain" in later["reason"], "commit .harness/features/" in fresh["reason"]) == (
        True,
        True,
    )
    assert (
        "GEMINI_CLI_TRUST_WORKSPACE=true gemini "
        in team.command("--plan", "--client", "gemini").stdout
    )
    assert (snapshot(team.root), git(team.root, "branch").stdout) == (before, "* main\n")


def test_a_feature_that_is_reopened_after_a_squash_starts_anew(team):
    team.add("later", depends_on=[team.add("first")])
    assert team.one("first")["result"] == "done"
    git(team.root, "merge", "--quiet", "--squash", "harness/first")
    commit_all(team.root)
    assert team.one()["result"] == "done"
    assert team.on_branch("later", "first.txt") == "first\n"
    harness(team.root, "feature", "reopen", "first")
    commit_all(team.root)
    team.agent("echo again > first.txt")
    assert team.one("first")["result"] == "done"
    assert team.on_branch("first", "first.txt") == "again\n"


def test_a_person_s_branch_of_the_same_name_is_left_alone(team):
    team.add("greet")
    git(team.root, "switch", "--quiet", "-c", "harness/greet")
    assert "checked out" in team.one()["reason"]
    commit_all(team.root)
    git(team.root, "switch", "--quiet", "main")
    assert "not the runner's" in team.one()["reason"]
    assert team.starts == []


def test_a_repo_that_is_not_ready_is_told_all_that_it_lacks(root):
    commit_all(root)
    said = harness(root, "run", code=1).stderr
    assert all(fix in said for fix in ("migrate --state files", "fastCommand", "--client"))


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (("--max-cost", "5"), 1, "reports no cost"),
        (("--max-cost", "5", "--client", "codex"), 1, "reports no cost"),
        (("--max-minutes", "nan"), 2, "above 0"),
        (("--client", "cursor"), 2, "runner.command"),
        (("--take-over",), 2, "--push"),
        (("--push",), 1, "git remote add"),
        (("gret",), 1, "Did you mean 'greet'"),
    ],
)
def test_refusals(team, args, code, said):
    team.add("greet")
    assert said in team.command(*args, code=code).stderr
    assert team.starts == []


def test_rules_must_be_committed(team):
    harness(team.root, "config", "set", "runner.attemptMinutes", "5")
    assert "No feature is ready" in team.command().stdout
    harness(team.root, "config", "set", "testing.lintCommand", "sh lint.sh")
    write(team.root, {"lint.sh": ""})
    assert "commit harness.config.json" in team.command(code=1).stderr
