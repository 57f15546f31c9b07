"""A feature's result comes from its branch, whatever the agent says."""

import pytest

from tests.runner.team import BREAKS, SPEC, WORKS
from tests.support import commit_all, git, harness, snapshot, write
from workflow.actions.approve import approve, waiting_request
from workspace.repo import Repo

pytestmark = pytest.mark.slow

FEATURE_FILE = '$(grep -l "$HARNESS_FEATURE" .harness/features/*.json)'


def test_a_failed_attempt_and_then_a_close_that_the_pull_request_s_check_passes(team):
    team.add("greet", description="Say hello")
    team.agent(f'if [ "$HARNESS_ATTEMPT" = 1 ]; then {BREAKS}; else rm broken; {WORKS}; fi')
    before = snapshot(team.root)
    greet = team.one()
    assert (greet["result"], greet["branch"], greet["attempts"]) == ("done", "harness/greet", 2)
    assert team.noted("prompts").count("Say hello") == 2
    assert team.noted("prompts").count("FAILED: it is broken") == 1
    assert [event for event in team.events("greet") if event[0] == "verify"] == [
        ("verify", "failed"),
        ("verify", "success"),
    ]
    assert {k: v for k, v in snapshot(team.root).items() if "/logs/" not in k} == before
    assert (git(team.root, "status", "--porcelain").stdout, team.worktrees) == ("", [])
    assert "it is broken" in (team.root / greet["logs"] / "02-tests.log").read_text()

    assert "git merge harness/greet" in team.command().stdout
    assert len(team.starts) == 2
    git(team.root, "switch", "--quiet", "harness/greet")
    harness(team.root, "verify", "--base", "main", "--run")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo All done", "changed nothing"),
        ("harness test; harness feature set greet done", "changed nothing"),
        (BREAKS, "exited with 1"),
        (f"{WORKS}; echo $HARNESS_ATTEMPT >> greet.txt; exit 3", "exited with 3"),
    ],
)
def test_an_agent_s_word_closes_nothing(team, script, cause):
    team.configure("loopPolicy", maxAttemptsTotal=2)
    team.add("greet")
    team.agent(script)
    greet = team.one(code=1)
    assert (greet["result"], greet["attempts"], greet["findings"]) == ("blocked", 2, [])
    assert cause in greet["reason"]
    assert ("Work so far" in team.noted("prompts")) == (cause != "changed nothing")
    assert team.stored("greet")["status"] == "blocked"


@pytest.mark.parametrize(
    ("script", "result", "told"),
    [
        ("rm tests/test_old.py", "needs_review", "test_old"),
        ("echo 'exit 0' > check.sh; touch broken", "needs_review", "check.sh"),
        (f"{BREAKS}; harness config set testing.fastCommand '\"true\"'", "blocked", "config"),
        (f"{BREAKS}; harness config set loopPolicy.maxAttemptsTotal 9", "blocked", "config"),
        ("harness config set toolsets '[\"repo\"]'", "needs_review", "harness.config.json"),
        (
            f"sed -i.x s/in_progress/done/ {FEATURE_FILE}; rm .harness/features/*.x",
            "needs_review",
            "without passing",
        ),
        (f"rm {FEATURE_FILE}", "needs_review", "removed or broke"),
        ("rm .harness/metrics/loops/*", "needs_review", "rewrote the feature's loop"),
        ("harness feature set other blocked", "needs_review", "other features"),
    ],
)
def test_a_shortcut_goes_to_a_person(team, script, result, told):
    team.configure("loopPolicy", maxAttemptsTotal=1)
    team.add("greet", "other")
    team.agent(f"{WORKS}; {script}")
    greet = team.one("greet", code=1)
    assert (greet["result"], greet["attempts"]) == (result, 1)
    assert told in " ".join(greet["findings"])


def test_a_later_run_repeats_what_a_person_must_see(team):
    team.add("greet")
    team.agent(f"{WORKS}; rm tests/test_old.py")
    first = team.one(code=1)
    assert first["findings"][0] in team.command(code=1).stdout
    assert len(team.starts) == 1


@pytest.mark.parametrize(
    "script",
    [
        "harness test; harness feature add follow_up; harness feature set greet done",
        "git add --all; git commit --quiet -m mine",
        "git switch --quiet -c mine; git add --all; git commit --quiet -m mine",
        "git reset --quiet --soft HEAD~",
    ],
)
def test_an_agent_may_use_harness_and_git(team, script):
    team.add("greet")
    team.agent(f"set -e; {WORKS}; {script}")
    greet = team.one()
    assert (greet["result"], greet["attempts"]) == ("done", 1)
    assert team.on_branch("greet", "greet.txt") == "greet\n"


def test_the_agent_blocks_it_and_a_person_has_it_resumed(team):
    team.add("greet")
    team.agent("echo half > half.txt; harness feature set greet blocked >&2; echo I need the key")
    greet = team.one(code=1)
    assert (greet["result"], greet["attempts"]) == ("blocked", 1)
    assert "I need the key" in greet["reason"]
    git(team.root, "switch", "--quiet", "harness/greet")
    harness(team.root, "feature", "set", "greet", "pending")
    commit_all(team.root)
    git(team.root, "switch", "--quiet", "main")
    team.agent(WORKS)
    assert team.one()["result"] == "done"
    assert team.on_branch("greet", "half.txt") == "half\n"


def test_what_setup_and_the_tests_write_is_no_work_and_is_not_committed(team):
    write(team.root, {"check.sh": "test -e secret.env && echo $$ > coverage.out\n"})
    team.configure("runner", setupCommand="touch secret.env")
    team.add("greet")
    team.agent(f'sh check.sh; if [ "$HARNESS_ATTEMPT" = 2 ]; then {WORKS}; fi')
    greet = team.one()
    assert (greet["result"], greet["attempts"], team.worktrees) == ("done", 2, [])
    committed = git(team.root, "ls-tree", "--name-only", "harness/greet").stdout.split()
    assert {"greet.txt", "secret.env", "coverage.out"} & {*committed} == {"greet.txt"}


def test_a_failed_setup_starts_no_agent_and_is_tried_again(team):
    team.configure("runner", setupCommand="sh -c 'test -e $OUTSIDE/online'")
    team.add("greet")
    assert "runner.setupCommand exited with 1" in team.one(code=1)["reason"]
    assert team.starts == []
    write(team.outside, {"online": ""})
    assert team.one()["result"] == "done"


def test_a_worktree_stays_where_git_cannot_hold_all_of_its_work(team):
    team.add("greet")
    team.agent(
        f"{WORKS}; git init --quiet inner; git -C inner commit --quiet --allow-empty -m kept"
    )
    assert "kept" in git(f"{team.one(code=1)['worktree']}/inner", "log").stdout


def _approve(team, name):
    repo = Repo(team.root)
    approve(repo, name, waiting_request(repo, name).digest, "terminal")
    commit_all(team.root)


def _with_reviewer(team, reviewer):
    team.agent(
        f"""case $HARNESS_ROLE in
        spec) mkdir -p specs/greet; printf '%s' '{SPEC}' > specs/greet/spec.md; touch early.txt;;
        implement) {WORKS}; echo $HARNESS_ATTEMPT >> greet.txt; cd .harness/progress
            echo '- R1 -> tests/test_old.py::test_old' > impl_greet.md
            echo 'Verdict: APPROVED' >> review_greet.md;;
        review) {reviewer};;
        esac"""
    )


@pytest.mark.parametrize("merge", ["--ff", "--squash"])
def test_a_spec_is_written_and_after_the_approval_the_work_is_reviewed(team, merge):
    team.add("greet", sdd=True)
    rejects = "echo 'It mumbles.'; echo 'Verdict: CHANGES_REQUESTED'"
    approves = "echo 'Verdict: APPROVED' >> .harness/progress/review_greet.md"
    _with_reviewer(team, f"if grep -q 2 greet.txt; then {rejects}; else {approves}; fi")
    greet = team.one()
    assert (greet["result"], team.stored("greet")["status"]) == ("awaiting_approval", "spec_ready")
    assert "early.txt, which was undone" in greet["findings"][0]
    assert "approval" not in team.stored("greet")
    git(team.root, "merge", "--quiet", merge, "harness/greet")
    commit_all(team.root)
    assert team.one()["result"] == "awaiting_approval"
    _approve(team, "greet")
    _with_reviewer(team, f"if grep -q 1 greet.txt; then {rejects}; else {approves}; fi")
    assert team.one()["result"] == "done"
    roles = [start.split()[1] for start in team.starts]
    assert roles == ["spec", "implement", "review", "implement", "review"]
    assert "It mumbles." in team.noted("prompts")
    assert not (team.root / "early.txt").exists()


@pytest.mark.parametrize(
    ("reviewer", "told"),
    [
        ("echo mended > greet.txt; echo 'Verdict: APPROVED'", "outside its task"),
        (":", "no verdict"),
    ],
)
def test_only_a_reviewer_that_changes_nothing_approves(team, reviewer, told):
    write(team.root, {"specs/greet/spec.md": SPEC})
    team.add("greet", sdd=True)
    _approve(team, "greet")
    _with_reviewer(team, reviewer)
    greet = team.one(code=1)
    assert (greet["result"], team.stored("greet")["status"]) == ("needs_review", "in_progress")
    assert told in greet["reason"]
    assert team.on_branch("greet", "greet.txt") == "greet\n1\n"
