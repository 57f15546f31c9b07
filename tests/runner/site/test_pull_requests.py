"""`harness run --pr` against a real Gitea: which pull requests there are, and what they say."""

import pytest

from tests.hosting.gitea_server import wait_for
from tests.runner.site.hosted import ADDS_A_LINE
from tests.runner.team import SPEC
from tests.support import commit_all, git, harness, harness_json


def test_each_result_gets_one_pull_request_which_is_a_draft_unless_it_can_merge(hosted, site):
    hosted.agent(f"""case $HARNESS_FEATURE in
        stuck) harness feature set stuck blocked; echo "Per user?";;
        loose) echo > tests/test_old.py;;
        specified) mkdir -p specs/specified; printf %s '{SPEC}' > specs/specified/spec.md;;
        *) {ADDS_A_LINE};;
    esac""")
    hosted.add("specified", sdd=True)
    hosted.add("later", depends_on=[hosted.add("stuck", "loose", "greet")])
    night = hosted.night(code=1)
    pulls = {each["head"]["ref"].removeprefix("harness/"): each for each in site.pulls()}
    assert {name: (night[name]["result"], each["draft"]) for name, each in pulls.items()} == {
        "greet": ("done", False),
        "specified": ("awaiting_approval", False),
        "loose": ("needs_review", True),
        "stuck": ("blocked", True),
    }
    assert night["later"]["pull_request"] is None
    for name, each in pulls.items():
        assert night[name]["pull_request"] == {"number": each["number"], "url": each["html_url"]}
        assert hosted.review(name, "--format", "markdown").stdout.strip() in each["body"]
    assert "To answer, start a comment with `/harness`" in pulls["stuck"]["body"]
    assert f"harness approve {night['specified']['id']} --push" in pulls["specified"]["body"]

    hosted.relay.calls.clear()
    said = hosted.another_clone().command("--pr", code=1).stdout
    assert pulls["greet"]["html_url"] in said and "harness approve specified --push" in said
    assert {each.split()[0] for each in hosted.relay.calls} == {"GET"}
    assert (len(site.pulls()), len(hosted.starts)) == (4, 4)

    hosted.agent(ADDS_A_LINE)
    site.comment(pulls["stuck"]["number"], "/harness Per token.")
    assert hosted.night("stuck")["stuck"]["result"] == "done"
    assert not site.pull(pulls["stuck"]["number"])["draft"]


@pytest.mark.parametrize(("how", "delete_branch"), [("squash", True), ("rebase", False)])
def test_a_child_targets_its_parent_until_that_merges(hosted, site, how, delete_branch):
    hosted.add("child", depends_on=[hosted.add("parent")])
    night = hosted.night()
    parent, child = (night[name]["pull_request"]["number"] for name in ("parent", "child"))
    assert [site.pull(n)["base"]["ref"] for n in (parent, child)] == ["main", "harness/parent"]

    site.merge(parent, how, delete_branch)
    assert "git pull" in hosted.night()["parent"]["reason"]
    before_the_pull = site.pull(child)
    assert (before_the_pull["base"]["ref"], before_the_pull["draft"]) == ("main", False)

    hosted.pull()
    assert {name: each["result"] for name, each in hosted.night().items()} == {"child": "done"}
    assert "harness/parent" not in site.pull(child)["body"]
    site.merge(child, "squash")
    hosted.pull()
    assert hosted.night() == {}
    assert (hosted.root / "parent.txt").exists() and (hosted.root / "child.txt").exists()
    assert (len(site.pulls()), len(hosted.starts)) == (2, 2)


def test_what_a_person_wrote_and_committed_stays(hosted, site):
    number = hosted.opened()
    body = site.pull(number)["body"].replace("### Files", "Mine, inside.\n\n### Files")
    edited = f"Mine, above.\n\n{body}\n\nMine, below.".replace("\n", "\r\n")
    site.api("PATCH", f"/pulls/{number}", {"body": edited, "title": "My title"})
    theirs = site.commit("harness/greet", "mine.txt")
    site.comment(number, "/harness Louder.")
    assert hosted.night()["greet"]["result"] == "done"
    now = site.pull(number)
    for words in ("Mine, above.", "Mine, inside.", "Mine, below.", "[x] Louder.", "### Files"):
        assert now["body"].count(words) == 1
    assert now["title"] == "My title"
    git(hosted.root, "merge-base", "--is-ancestor", theirs, "origin/harness/greet")
    assert hosted.on_branch("greet", "mine.txt")


def test_a_closed_pull_request_leaves_its_feature_alone(hosted, site):
    number = hosted.opened()
    site.comment(number, "/harness Louder.")
    site.close(number)
    hosted.commit({"moved.txt": "The base moves.\n"})
    hosted.push()
    tip = hosted.tip("greet")
    report = hosted.run("--pr")
    assert ("was closed" in report["features"][0]["reason"], report["next"]) == (True, [])
    assert hosted.tip("greet") == tip

    hosted.push(":harness/greet")
    assert "was closed" in hosted.another_clone().night("greet")["greet"]["reason"]
    assert ([each["state"] for each in site.pulls()], len(hosted.starts)) == (["closed"], 1)

    harness(hosted.root, "feature", "set", "greet", "cancelled")
    harness(hosted.root, "feature", "reopen", "greet")
    commit_all(hosted.root)
    hosted.push()
    git(hosted.root, "branch", "-D", "harness/greet")
    assert hosted.night()["greet"]["result"] == "done"
    assert [each["state"] for each in site.pulls()] == ["closed", "open"]


def test_a_plan_tells_of_requests_and_missing_pull_requests_and_changes_nothing(hosted, site):
    number = hosted.opened()
    hosted.add("pushed")
    hosted.run()
    hosted.push("refs/heads/harness/*")
    site.comment(number, "/harness Louder.")
    tip = hosted.tip("greet")
    hosted.relay.calls.clear()
    plan = harness_json(hosted.root, "run", "--pr", "--plan", env=hosted.env)
    steps = {each["name"]: each["step"] for each in plan["features"]}
    assert steps == {"greet": "attempt", "pushed": "pull_request"}
    assert {each.split()[0] for each in hosted.relay.calls} == {"GET"}
    assert hosted.tip("greet") == tip


def test_an_agents_words_mention_nobody_and_close_nothing(hosted, site):
    bystander, issue = site.user("read"), site.issue("Unrelated")
    url = site.api("GET", f"/issues/{issue}")["html_url"]
    repo = f"{site.owner}/{site.name}"
    words = f"cc @{bystander} closes #{issue} fixes {url} resolves {repo}#{issue} [skip ci]"
    hosted.agent(f"{ADDS_A_LINE}; echo '{words}'")
    number = hosted.opened(description=words)
    site.comment(number, "/harness Louder.")
    hosted.night()
    assert "closes" in site.pull(number)["body"] and "closes" in hosted.replies(number)[0]
    assert "[skip ci]" not in git(hosted.root, "log", "main..harness/greet").stdout
    site.merge(number, "merge")

    def mentions():
        return site.server.api(bystander, "GET", "/repos/issues/search?mentioned=true&state=all")

    control = site.issue("The same words from a person", words)
    assert [each["number"] for each in wait_for(mentions, "the mention")] == [control]
    assert site.api("GET", f"/issues/{issue}")["state"] == "open"
