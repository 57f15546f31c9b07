"""A broken base, rate limits, the inbox, a second opinion and the proof."""

import json
import sys
import time

import pytest

from tests.runner.team import WORKS
from tests.runner.test_stopping import as_claude
from tests.support import git, harness, write

pytestmark = pytest.mark.slow


def refusal(words):
    error = {"type": "result", "subtype": "success", "is_error": True, "result": words}
    return f"echo '{json.dumps(error)}'; exit 1"


def test_on_a_broken_base_only_a_named_feature_gets_an_agent(team):
    team.commit({"broken": ""})
    team.add("mend", "other")
    report = team.run(code=1)
    assert (report["stopped"]["code"], team.starts) == ("base", [])
    assert [(f["result"], f["branch"]) for f in report["features"]] == [("waiting", None)] * 2
    assert "stopped early. The tests already fail on the base" in team.review().stdout
    team.agent("rm broken")
    assert team.one("mend")["result"] == "done"
    assert "stopped early" not in team.review().stdout


def test_no_agent_is_paid_where_the_base_fails_verify_as_after_an_upgrade(team):
    team.commit({".harness/config.schema.json": "{}\n"})
    team.add("greet")
    stopped = team.run(code=1)["stopped"]
    assert (stopped["code"], team.starts) == ("base", [])
    assert "config.schema.json" in stopped["message"] and "`harness repair`" in stopped["message"]
    harness(team.root, "repair")
    team.commit({})
    assert team.one()["result"] == "done"


def test_a_spent_budget_names_the_tests_that_failed(team):
    team.configure("testing", fastCommand=f"{sys.executable} -m pytest -q -p no:cacheprovider")
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.add("greet")
    team.agent("printf 'def test_loud():\\n    assert 0\\n' > tests/test_new.py")
    assert "Failed: tests/test_new.py::test_loud." in team.one(code=1)["reason"]


def test_a_base_that_has_no_test_yet_is_not_broken(team):
    git(team.root, "rm", "--quiet", "-r", "tests")
    team.configure("testing", fastCommand=f"{sys.executable} -m pytest -q -p no:cacheprovider")
    team.add("greet")
    team.agent("printf 'def test_it():\\n    assert 1\\n' > test_it.py")
    assert team.one()["result"] == "done"


def test_a_rate_limit_is_sat_out_and_costs_no_attempt(team):
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.add("greet")
    info = '{"status": "rejected", "resetsAt": \'$(($(date +%s) + 2))\'}'
    resets = f"""echo '{{"type": "rate_limit_event", "rate_limit_info": {info}}}'"""
    once = f"[ -e half.txt ] || {{ touch half.txt; {resets}; {refusal('API Error: 429')}; }}"
    as_claude(team, f"{once}; {WORKS}")
    result = team.command("--client", "claude", "--json")
    [greet] = json.loads(result.stdout)["features"]
    assert (greet["result"], greet["attempts"], len(team.starts)) == ("done", 1, 2)
    assert "for the rate limit" in result.stderr


def test_a_rate_limit_that_outlasts_the_run_is_not_waited_for(team):
    team.add("first", "second")
    info = {"status": "rejected", "resetsAt": time.time() + 7200}
    event = json.dumps({"type": "rate_limit_event", "rate_limit_info": info})
    as_claude(team, f"echo '{event}'; {refusal('API Error: 429')}")
    report = team.run("--client", "claude", "--max-minutes", "60")
    assert (report["stopped"]["code"], len(team.starts)) == ("max_minutes", 1)
    assert [(f["result"], f["attempts"]) for f in report["features"]] == [("waiting", 0)] * 2


def test_a_prompt_that_is_too_long_fails_one_feature_and_the_run_goes_on(team):
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.add("huge", "small")
    as_claude(
        team, f"[ $HARNESS_FEATURE = small ] || {{ {refusal('Prompt is too long')}; }}; {WORKS}"
    )
    assert team.results("--client", "claude", code=1) == {"huge": "blocked", "small": "done"}


def test_each_job_has_a_port_of_its_own(team):
    team.add("a", "b")
    meet = 'until [ $(wc -l < "$OUTSIDE/ports") -ge 2 ]; do sleep 0.05; done'
    team.agent(f'echo $HARNESS_PORT >> "$OUTSIDE/ports"; {meet}; {WORKS}')
    team.run("--jobs", "2")
    assert len({int(port) for port in team.noted("ports").split()}) == 2


def test_a_brief_becomes_a_plan_that_a_person_merges(team):
    team.add("old")
    team.commit({".harness/inbox/Export ideas.md": "We need CSV, and then headers.\n"})
    assert [f["name"] for f in team.run("--plan")["features"]] == ["old"]
    team.agent(
        f"""[ $HARNESS_ROLE = plan ] || {{ {WORKS}; exit; }}
        harness feature add csv; harness feature add headers --depends-on csv
        harness feature set old blocked; echo early > code.txt"""
    )
    plan = team.run("--inbox")["features"][1]
    assert (plan["result"], plan["branch"]) == ("done", "harness/plan_export_ideas")
    assert "We need CSV" in team.noted("prompts") and "code.txt" in plan["findings"][0]
    assert "It plans csv, headers" in team.review().stdout
    assert "\n  headers (after csv): " in team.review("plan_export_ideas").stdout
    team.merge("plan_export_ideas", "--squash")
    assert (team.root / ".harness/inbox/processed/Export ideas.md").exists()
    assert not (team.root / "code.txt").exists()
    planned = team.run("--inbox", "--plan")["features"]
    assert [(f["name"], f["followed_by"]) for f in planned] == [("old", []), ("csv", ["headers"])]


@pytest.mark.parametrize(
    ("script", "told"),
    [
        (":", "added no feature"),
        ("harness feature add x; harness feature set x in_progress", "new"),
    ],
)
def test_a_plan_that_is_none_does_not_consume_the_brief(team, script, told):
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.commit({".harness/inbox/idea.md": "An idea.\n"})
    team.agent(script)
    plan = team.one("--inbox", code=1)
    assert (plan["result"], told in plan["reason"]) == ("blocked", True)
    assert team.on_branch("plan_idea", ".harness/inbox/idea.md") == "An idea.\n"


def test_another_command_reviews_a_feature_without_a_spec_once_for_each_attempt(team):
    verdict = "grep -q 2 greet.txt && echo 'Verdict: APPROVED' || echo 'Verdict: CHANGES_REQUESTED'"
    write(team.outside, {"review.sh": f'echo >> "$OUTSIDE/reviews"; echo Mumbles.; {verdict}\n'})
    team.configure("runner", reviewer=f"sh {team.outside / 'review.sh'}")
    team.add("greet")
    team.agent("echo $HARNESS_ATTEMPT > greet.txt")
    assert team.one()["result"] == "done"
    team.commit({"later.txt": ""})
    assert team.one()["result"] == "done"
    assert (team.starts, team.noted("reviews")) == (["greet implement"] * 2, "\n\n")
    assert "Mumbles." in team.noted("prompts")
    assert team.reviewed("greet")["page"]["review"] == "Mumbles.\nVerdict: APPROVED"


@pytest.mark.parametrize(("learns", "result"), [(True, "done"), (False, "needs_review")])
def test_the_agent_hears_the_proof_s_findings_before_a_person_does(team, learns, result):
    team.configure("testing", fastCommand=f"{sys.executable} -S -m unittest -q")
    team.configure("gates", proof=True)
    old = "import unittest\nclass T(unittest.TestCase):\n    def test_it(_):\n        assert 1\n"
    team.commit({"test_old.py": old, "calc.py": ""})
    team.add("double")
    new = old.replace("unittest\n", "unittest, calc\n").replace("assert 1", "assert calc.f(3) == 6")
    write(team.outside, {"test_new.py": new})
    adds = 'echo "$PROMPT" | grep -q "No test notices" && cp "$OUTSIDE/test_new.py" .'
    team.agent(f"printf 'def f(x):\\n    return 2 * x\\n' > calc.py; {adds if learns else ':'}; :")
    double = team.one(code=int(not learns))
    assert (double["result"], double["attempts"]) == (result, 2)
    git(team.root, "switch", "--quiet", "harness/double")
    harness(team.root, "verify", "--base", "main", "--run", code=None if not learns else 0)
