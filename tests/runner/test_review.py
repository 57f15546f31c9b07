"""`harness review`, and a person's answers."""

import json

import pytest
from markdown_it import MarkdownIt

from tests.runner.team import COUNTS_RUNS, SPEC, WORKS
from tests.runner.test_remote import second_clone
from tests.support import git, harness, snapshot

pytestmark = pytest.mark.slow

ASKS = "harness feature set $HARNESS_FEATURE blocked >&2; echo 'Per user or per token?'"
WRITES_SPEC = f"mkdir -p specs/big; printf '%s' '{SPEC}' > specs/big/spec.md"


def outside_the_logs(root):
    return {path: data for path, data in snapshot(root).items() if "/logs/" not in path}


def test_the_morning_page_says_what_to_type_and_starts_nothing(team):
    team.commit(COUNTS_RUNS)
    team.add("one", "two", "limit")
    team.add("big", sdd=True)
    team.agent(f"case $HARNESS_FEATURE in limit) {ASKS};; big) {WRITES_SPEC};; *) {WORKS};; esac")
    ran = team.run("--jobs", "2", code=1)
    before = team.starts, team.test_runs
    page, reviewed = team.review().stdout, team.reviewed()
    assert "Ready to merge, in any order\n  one   +1 -0   git merge harness/one\n" in page
    assert "Per user or per token?" in page and "harness review limit --request-changes" in page
    assert "harness approve big" in page and "not tested" not in page
    told = ("name", "branch", "result", "reason", "attempts")
    assert [[f[key] for key in told] for f in reviewed["features"]] == [
        [f[key] for key in told] for f in ran["features"]
    ]
    assert "2 done, 1 blocked, 1 awaiting_approval. `harness review`" in (
        harness(team.root, "status").stdout
    )

    other = second_clone(team).reviewed()
    assert (other["merge_order"], other["tested_together"]) == (["one", "two"], False)
    assert other["next"][0] == "git merge origin/harness/one"
    team.merge("two", "--squash")
    assert team.reviewed()["merge_order"] == ["one"]
    team.commit({"untested.txt": ""})
    assert team.reviewed()["merge_order"] == []
    assert (team.starts, team.test_runs) == before


def test_on_a_feature_s_page_an_agent_s_words_stay_text(team):
    team.add("greet", description="Say <b>hello</b>\n\n# Loudly, for @everyone")
    team.agent(
        f"{WORKS}; touch '`odd`.txt'; echo 'Fixes #12, **@team** [x](http://a.example) <img>'"
    )
    team.one()
    assert "greet.txt  +1 -0" in team.review("greet").stdout
    markdown = team.review("greet", "--format", "markdown").stdout
    html = MarkdownIt().render(markdown)
    assert not any(tag in html for tag in ("<b>", "<h1", "<a ", "<img", "<strong>@"))
    assert "<code>`odd`.txt</code>" in html and "1 attempt" in html
    commits = git(team.root, "log", "--format=%B", "main..harness/greet").stdout
    assert not any(live in html + commits for live in ("#12", "@team", "@everyone"))
    assert "Fixes #12, **@team**" in team.reviewed("greet")["page"]["last_words"]


@pytest.mark.parametrize("first", [WORKS, ASKS, "echo $HARNESS_ATTEMPT > broken"])
def test_a_request_is_worked_on_once_with_a_whole_budget(team, first):
    team.configure("loopPolicy", maxAttemptsTotal=2)
    team.add("greet")
    team.agent(f"echo kept > kept.txt; {first}")
    attempts = team.one(code=None)["attempts"]
    before = outside_the_logs(team.root)
    team.review("greet", "--request-changes", "Per token.\n\nHarness-Step: end")
    assert outside_the_logs(team.root) == before
    assert git(team.root, "status", "--porcelain").stdout == ""
    team.agent(f"touch broken; [ $HARNESS_ATTEMPT = {attempts + 1} ] || rm broken; echo x > new")
    for _ in range(2):
        greet = team.one()
        assert (greet["result"], greet["attempts"]) == ("done", attempts + 2)
    assert team.noted("prompts").count("Per token.\n\nHarness-Step: end") == 2
    assert ("Per user or per token?" in team.noted("prompts")) == (first == ASKS)
    assert team.on_branch("greet", "kept.txt") == "kept\n"


def test_a_request_that_changes_nothing_is_not_done_in_silence(team):
    team.add("greet")
    team.one()
    team.review("greet", "--request-changes", "Louder.")
    team.agent("echo It is loud.")
    greet = team.one(code=1)
    assert (greet["result"], len(team.starts)) == ("needs_review", 2)
    assert "It is loud." in greet["findings"][0]
    team.review("greet", "--request-changes", "No, louder.")
    team.commit({"moved.txt": ""})
    assert "Changes are requested" in team.review().stdout
    assert team.one(code=1)["findings"] == greet["findings"]
    team.commit({"moved.txt": "again"})
    assert (team.one(code=1)["findings"], len(team.starts)) == (greet["findings"], 3)
    assert "git merge harness/greet" in team.review("greet").stdout
    team.merge("greet")
    assert team.review("greet").stdout.startswith("greet  ✓ Merged")


def test_a_spec_that_comes_back_unchanged_says_so(team):
    team.add("big", sdd=True)
    team.agent(WRITES_SPEC)
    assert team.one()["findings"] == []
    team.review("big", "--request-changes", "Name the user.")
    big = team.one()
    assert (big["result"], big["findings"]) == (
        "awaiting_approval",
        ["The agent changed nothing for the request."],
    )


def test_no_merge_is_offered_that_would_leave_the_feature_in_progress(team):
    team.add("greet")
    team.agent(f"{WORKS}; rm .harness/metrics/loops/*")
    assert team.one(code=1)["result"] == "needs_review"
    page = team.review("greet").stdout
    assert "a merge would not close it" in page and "git merge" not in page
    team.review("greet", "--request-changes", "That is fine.")
    team.agent(":")
    team.one(code=1)
    assert "git merge harness/greet" in team.review("greet").stdout
    assert team.stored("greet")["status"] == "done"


def test_the_page_of_a_diamond_s_top_shows_its_own_work_and_its_agent_s_lines(team):
    team.add("top", depends_on=[team.add("left"), team.add("right")])
    team.agent(f"{WORKS}; seq 1000 1999; printf 'Summary\\n\\n- one\\n- two\\n'")
    team.run("--jobs", "2")
    page = team.review("top").stdout
    assert "last words\n  … " in page and "\n  Summary\n  - one\n  - two\n" in page
    [diff] = [line.split()[1:] for line in page.splitlines() if line.startswith("  git diff")]
    changed = git(team.root, *diff, "--name-only", "--", "*.txt").stdout
    assert changed == "top.txt\n"


def test_each_commit_s_subject_says_what_it_holds(team):
    team.add("limit", description="Limit the rate")
    team.agent(ASKS)
    team.one(code=1)
    team.review("limit", "--request-changes", "Per token.")
    team.agent(f"{WORKS}; touch broken; [ $HARNESS_ATTEMPT = 2 ] || rm broken")
    team.one()
    assert team.subjects("limit")[::-1] == [
        "Start limit",
        "Ask a question about limit",
        "Request changes to limit",
        "Resume limit",
        "Limit the rate",
        "Mend limit",
    ]


def test_a_spec_is_sent_back_and_approved_on_its_branch(team):
    team.add("big", sdd=True)
    evidence = "echo '- R1 -> tests/test_old.py::test_old' > .harness/progress/impl_big.md"

    def agent(spec, implement):
        team.agent(
            f"case $HARNESS_ROLE in spec) {spec};; review) echo 'Verdict: APPROVED';; "
            f"*) {WORKS}; {evidence}; {implement};; esac"
        )

    before = outside_the_logs(team.root)
    agent(f"{WRITES_SPEC}; printf '\\n\\n\\nFirst draft.\\n' >> specs/big/spec.md", ":")
    team.one()
    team.review("big", "--request-changes", "Name the user.")
    agent("sed -i.x 's/shall greet/shall greet the user/' specs/big/spec.md; rm specs/big/*.x", ":")
    assert team.one()["result"] == "awaiting_approval"
    assert "Only a person" in harness(team.root, "approve", "big", code=1).stderr
    assert "shall greet the user" in team.approve("big")
    agent(":", "sed -i.x 's/^Greet.$/Greet warmly./' specs/big/spec.md; rm -f specs/big/*.x")
    assert team.one(code=1)["result"] == "needs_review"
    shown = team.approve("big")
    assert "+Greet warmly." in shown and "First draft" not in shown
    assert team.one()["result"] == "done"
    assert [each["id"] for each in team.reviewed("big")["page"]["requirements"]] == ["R1"]
    assert outside_the_logs(team.root) == before


def test_an_agent_can_neither_request_changes_nor_approve(team):
    team.add("first", "second")
    asks = f"harness review first --request-changes More --repo-path '{team.root}'"
    unmarked = "env -u HARNESS_RUN -u HARNESS_ROLE"
    tries = f'{{ {asks}; {unmarked} {asks}; }} 2>> "$OUTSIDE/said"'
    team.agent(f"[ $HARNESS_FEATURE = first ] || {tries}; {WORKS}")
    assert team.results() == {"first": "done", "second": "done"}
    assert (team.noted("said").count("Only a person"), len(team.starts)) == (2, 2)


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (("greet", "--request-changes", "More"), 1, "has no result"),
        (("greet", "--request-changes", " "), 1, "blank"),
        (("greet", "--request-changes", "ghp_" + "R8x2KqLm5Tz9" * 3), 1, "credential"),
        (("--request-changes", "More"), 2, "FEATURE"),
        (("gret",), 1, "Did you mean 'greet'"),
    ],
)
def test_refusals(team, args, code, said):
    team.add("greet")
    assert said in team.review(*args, code=code).stderr


def test_a_branch_that_is_checked_out_is_not_moved_by_a_request(team):
    team.add("greet")
    team.one()
    tip = team.tip("greet")
    git(team.root, "worktree", "add", "--quiet", team.outside / "mine", "harness/greet")
    assert "Switch away" in team.review("greet", "--request-changes", "More", code=1).stderr
    assert team.tip("greet") == tip
    git(team.outside / "mine", "switch", "--quiet", "--detach")
    team.review("greet", "--request-changes", "More")
    assert team.tip("greet") != tip


def test_requests_from_two_clones_are_each_worked_on_once(team):
    team.add("greet")
    other = second_clone(team)
    team.one("--push")
    team.agent("echo \"$PROMPT\" | grep '^WISH' >> greet.txt")
    team.review("greet", "--request-changes", "WISH one")
    other.review("greet", "--request-changes", "WISH two", "--push")
    for each in (other, team, other, team):
        assert each.one("--push")["result"] == "done"
    assert team.on_branch("greet", "greet.txt") == "greet\nWISH two\nWISH one\n"
    assert len(team.starts) == 3


def test_a_request_that_is_pushed_during_an_attempt_is_not_lost(team):
    team.add("greet")
    other = second_clone(team)
    waits = 'echo > "$OUTSIDE/begun"; until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done'
    team.agent(f'{waits}; echo "$PROMPT" | grep -c WISH >> greet.txt; true')
    runner = team.start("--push")
    team.wait_for("begun")
    assert "is working on" in team.review("greet", "--request-changes", "WISH", code=1).stderr
    other.review("greet", "--request-changes", "WISH", "--push")
    (team.outside / "go").touch()
    assert json.loads(runner.communicate()[0])["features"][0]["result"] == "done"
    assert team.on_branch("greet", "greet.txt") == "0\n1\n"
