"""`harness run --pr` against the emulator of GitHub. It has no git, so the remote is a folder."""

from tests.hosting.github_server import GitHubRepo
from tests.hosting.mock_site import MockSite
from tests.runner.site.hosted import ADDS_A_LINE
from tests.support import commit_all, git, harness


def test_from_an_issue_through_a_draft_and_a_review_to_a_ready_pull_request(team):
    site = GitHubRepo()
    remote = team.root.parent / site.owner / f"{site.name}.git"
    git(team.root, "init", "--quiet", "--bare", remote)
    git(team.root, "remote", "add", "origin", remote)
    site.commit("harness/greet", start="main")
    issue = site.issue("Greet", labels=["agent"])
    team.env["GH_TOKEN"] = site.token(site.user("write"))
    with MockSite(site.answer) as front:
        team.configure("hosting", kind="github", url=front.url)
        harness(team.root, "feature", "import", "--label", "agent", env=team.env)
        commit_all(team.root)
        git(team.root, "push", "--quiet", "origin", "main")
        team.agent('harness feature set "$HARNESS_FEATURE" blocked; echo "Whom?"')
        number = team.one("--pr", code=1)["pull_request"]["number"]
        [pull] = site.pulls()
        assert pull["draft"] and f"Closes #{issue}." in pull["body"]

        team.agent(ADDS_A_LINE)
        site.review(number, "changes_requested", "The world.")
        site.comment(number, "/harness OUTSIDE", by=site.user("triage"))
        assert [team.one("--pr")["result"] for _ in range(2)] == ["done", "done"]
    [pull] = site.pulls()
    assert not pull["draft"] and "[x] The world." in pull["body"]
    assert len(team.starts) == 2 and "OUTSIDE" not in team.noted("prompts")
    assert ["The world." in each["body"] for each in site.comments(number)] == [False, True]
