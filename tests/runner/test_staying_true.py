"""Chains, a base that moves, and branches that must go together."""

import pytest

from tests.runner.team import COUNTS_RUNS, RESOLVES, WORKS
from tests.support import git, harness, read_json

pytestmark = pytest.mark.slow

ADDS_A_LINE = '{ echo "$HARNESS_FEATURE"; cat notes.md; } > new; mv new notes.md'
CONFLICTED = "git diff --name-only --diff-filter=U | grep -q ."
# Each file in calls/ names a file in defined/.
CALLS = {
    "check.sh": 'for f in c*s/*; do [ -e "defined/$(cat $f)" ] || exit 1; done\n',
    "calls/old": "stable\n",
    "defined/stable": "",
    "defined/greet": "greeting\n",
}


def test_a_chain_is_built_in_one_night_and_a_second_run_does_nothing(team):
    team.commit(COUNTS_RUNS)
    left, right = team.add("left"), team.add("right")
    team.add("top", depends_on=[left, right], priority="high", description="Join the two.")
    plan = team.run("--plan")["features"]
    assert [(f["name"], f["followed_by"]) for f in plan] == [("left", ["top"]), ("right", ["top"])]
    team.agent(f"[ $HARNESS_FEATURE != top ] || cat left.txt right.txt > both; {WORKS}")
    report = team.run("--jobs", "2")
    assert (report["merge_order"], report["merge_any_order"]) == (
        ["left", "right", "top"],
        ["left", "right"],
    )
    assert report["features"][0]["parents"] == ["harness/left", "harness/right"]
    assert team.on_branch("top", "both") == "left\nright\n"
    assert team.subjects("left") == ["Implement left", "Start left"]
    assert team.subjects("top")[:2] == ["Join the two", "Start top"]
    before = team.test_runs, team.starts, team.tip("top")
    assert team.run()["merge_order"] == report["merge_order"]
    assert (team.test_runs, team.starts, team.tip("top")) == before
    assert team.passes_merged(report["merge_order"])


def test_nothing_is_built_on_work_that_needs_a_person(team):
    team.add("second", depends_on=[team.add("first")])
    team.agent(f"{WORKS}; rm tests/test_old.py")
    assert team.results(code=1) == {"first": "needs_review", "second": "waiting"}
    assert team.starts == ["first implement"]


@pytest.mark.parametrize("how", ["--no-ff", "--squash", "--rebase"])
def test_a_child_follows_its_merged_parent_with_no_agent(team, how):
    team.add("second", depends_on=[team.add("first")])
    team.agent('echo "$HARNESS_FEATURE" > same.txt')
    team.run()
    old_tip = team.tip("second")
    team.commit({"other.txt": "other\n"})
    team.merge("first", how)
    second = team.one()
    assert (second["result"], second["parents"], len(team.starts)) == ("done", [], 2)
    git(team.root, "merge-base", "--is-ancestor", old_tip, "harness/second")
    team.merge("second")
    assert (team.root / "same.txt").read_text() == "second\n"


def test_a_child_follows_its_changed_parent_also_where_only_the_child_is_named(team):
    team.add("second", depends_on=[team.add("first")])
    team.run()
    team.review("first", "--request-changes", "Louder.")
    assert [f["result"] for f in team.reviewed()["features"]] == ["waiting", "waiting"]
    team.agent("echo FIRST > first.txt")
    assert team.one("second")["result"] == "done"
    assert (team.on_branch("second", "first.txt"), len(team.starts)) == ("FIRST\n", 3)


@pytest.mark.parametrize(
    ("change", "order"),
    [
        (("second", "--depends-on", "none"), ["first", "second"]),
        (("first", "cancelled"), ["second"]),
    ],
)
def test_a_parent_s_work_leaves_its_child_only_once_it_is_cancelled(team, change, order):
    team.add("second", depends_on=[team.add("first")])
    team.run()
    harness(team.root, "feature", "set", "second", "--depends-on", "none")
    harness(team.root, "feature", "set", *change)
    team.commit({})
    assert (team.run()["merge_order"], len(team.starts)) == (order, 2)
    assert bool(team.on_branch("second", "first.txt")) == ("first" in order)


def test_a_new_test_on_the_base_is_repaired_and_an_edit_of_the_feature_merges(team):
    team.add("greet")
    team.one()
    git(team.root, "config", "--remove-section", "merge.harness", check=False)
    harness(team.root, "feature", "set", "greet", "--description", "Greet politely")
    team.commit({"check.sh": "[ ! -e greet.txt ] || grep -q please greet.txt\n"})
    assert team.reviewed()["merge_order"] == []
    team.agent("echo please >> greet.txt")
    assert (team.one()["result"], len(team.starts)) == ("done", 2)
    assert "The base has moved" in team.noted("prompts")
    assert team.stored("greet")["description"] == "Greet politely"


def test_a_new_testing_command_on_the_base_needs_no_agent(team):
    team.add("greet")
    team.one()
    team.configure("testing", lintCommand="true")
    assert (team.one()["result"], len(team.starts)) == ("done", 1)


@pytest.mark.parametrize(
    ("repair", "result", "told"),
    [
        (RESOLVES, "done", ""),
        (":", "blocked", "Conflict markers are left in notes.md"),
        ("git checkout --ours notes.md", "needs_review", "the base's change of notes.md"),
        ("git checkout --theirs notes.md", "needs_review", "own change of notes.md"),
        ("git merge --abort", "needs_review", "the base's change of"),
        (f"{RESOLVES}; echo 'def test_a(): pass' > tests/test_a.py", "needs_review", "test_a"),
    ],
)
def test_a_conflict_is_repaired_without_dropping_a_side(team, repair, result, told):
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.commit({"notes.md": "old\n"})
    team.add("greet")
    team.agent(f"{ADDS_A_LINE}; printf 'def test_a():\\n    assert a() == 1\\n' > tests/test_a.py")
    team.one()
    team.commit({"notes.md": "upstream\nold\n"})
    team.agent(repair)
    greet = team.one(code=int(result != "done"))
    assert (greet["result"], len(team.starts)) == (result, 2)
    assert told in " ".join([greet["reason"], *greet["findings"]])
    assert "these files conflict: notes.md" in team.noted("prompts")
    if result == "done":
        assert team.on_branch("greet", "notes.md") == "greet\nupstream\nold\n"
    elif "ours" in repair:
        team.commit({"later.txt": ""})
        assert team.one(code=1)["result"] == result


def test_branches_that_conflict_are_stacked_with_one_repair_each(team):
    team.commit({"notes.md": "old\n"})
    team.add("a", "b", "c")
    team.agent(f"if {CONFLICTED}; then {RESOLVES}; else {ADDS_A_LINE}; fi")
    report = team.run("--jobs", "3")
    assert (report["merge_order"], report["merge_any_order"]) == (["a", "b", "c"], ["a"])
    assert len(team.starts) == 5 and team.passes_merged(report["merge_order"])
    assert "on top of a" in team.review().stdout


@pytest.mark.parametrize("mends", [True, False])
def test_branches_that_only_pass_alone_are_found(team, mends):
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.commit(CALLS)
    team.add("renames", "aside", "calls")
    name = "$(ls defined | grep -v stable)" if mends else "greet"
    team.agent(
        f"""case $HARNESS_FEATURE in
        renames) mv defined/greet defined/welcome;;
        calls) echo {name} > calls/new;;
        *) {WORKS};;
        esac"""
    )
    report = team.run(code=int(not mends))
    assert report["merge_order"] == ["renames", "aside", "calls"][: 2 + mends]
    assert report["features"][2]["parents"] == ["harness/renames"]
    assert team.passes_merged(report["merge_order"])


def test_head_on_another_branch_or_behind_is_not_merged_in(team):
    team.add("greet")
    team.commit({"newest.txt": ""})
    tip = team.one() and team.tip("greet")
    git(team.root, "switch", "--quiet", "-c", "topic")
    team.commit({"mine.txt": ""})
    assert "built on main" in team.one()["reason"]
    git(team.root, "switch", "--quiet", "main")
    git(team.root, "reset", "--quiet", "--hard", "HEAD~")
    git(team.root, "branch", "--quiet", "--set-upstream-to", "topic")
    result = team.command()
    assert "HEAD is 2 commits behind topic" in result.stderr and "git pull" in result.stdout
    assert team.tip("greet") == tip


def test_a_close_that_follows_a_merge_of_the_base_survives_a_rebase(team):
    team.add("greet")
    team.one()
    team.configure("testing", fastCommand="sh ./check.sh")
    assert team.one()["result"] == "done"
    closed = team.stored("greet")
    team.merge("greet", "--rebase")
    assert read_json(team.root / f".harness/features/{closed['id']}.json") == closed
