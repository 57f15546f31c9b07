"""The people's part in test_hosting.py. It runs with Gitea in the client's network namespace."""

import sys
import tempfile
from pathlib import Path

from tests.hosting.gitea_server import gitea_repo, wait_for
from tests.support import commit_all, git, harness, harness_json


def from_issues_to_merges(root):
    site = gitea_repo(is_empty=True)
    env = {"GITEA_TOKEN": site.token(site.user("write"))}
    git(root, "remote", "add", "origin", site.remote_url)

    def night():
        report = harness_json(root, "run", "--pr", "--client", "claude", env=env)
        assert {each["result"] for each in report["features"]} == {"done"}, report
        return [each["pull_request"]["number"] for each in report["features"]]

    def merge(number):
        site.merge(number, "squash")
        git(root, "pull", "--quiet", "--ff-only", "origin", "main")

    issues = [site.issue(title, labels=["agent"]) for title in ("Say hello", "Say goodbye")]
    harness(root, "feature", "import", "--label", "agent", env=env)
    harness(root, "feature", "set", "say_goodbye", "--depends-on", "say_hello")
    commit_all(root)
    git(root, "push", "--quiet", site.push_url(), "main")
    site.await_content()
    parent, child = night()
    assert site.pull(child)["base"]["ref"] == "harness/say_hello"

    site.review(parent, "changes_requested", "Too quiet.", [("hello.md", 1, "In capitals.")])
    night()
    [reply] = site.comments(parent)
    assert "Now it is loud." in reply["body"]

    merge(parent)
    assert night() == [child] and site.pull(child)["base"]["ref"] == "main"
    merge(child)
    wait_for(lambda: site.api("GET", "/issues?state=open") == [], f"the issues {issues} to close")
    assert len(site.pulls()) == 2


if __name__ == "__main__":
    tempfile.tempdir = "/tmp"  # Gitea's user may not enter the client's own.
    from_issues_to_merges(Path(sys.argv[1]))
