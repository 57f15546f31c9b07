"""A team whose repo is on a real Gitea. harness has an account of its own, and only its token."""

from tests.hosting.gitea_server import wait_for
from tests.runner.team import Team
from tests.support import git, harness, harness_json

ADDS_A_LINE = 'echo "$HARNESS_ATTEMPT" >> "$HARNESS_FEATURE.txt"'


class Hosted(Team):
    def __init__(self, root, outside, site, relay, token):
        super().__init__(root, outside)
        self.site, self.relay, self.token = site, relay, token
        self.env["GITEA_TOKEN"] = token
        self.url = site.remote_url.replace(site.site_url, relay.url)

    def add(self, *names, **details):
        first = super().add(*names, **details)
        self.push()
        return first

    def push(self, branch="main"):
        """As a person, with their own password."""
        git(self.root, "push", "--quiet", self.site.push_url(), branch)
        self.site.await_content()

    def pull(self):
        git(self.root, "pull", "--quiet", "--ff-only", "origin", "main")

    def another_clone(self, name="other"):
        git(self.root.parent, "clone", "--quiet", self.url, name)
        return Hosted(self.root.parent / name, self.outside, self.site, self.relay, self.token)

    def night(self, *args, code=0):
        """Each feature by its name."""
        return {each["name"]: each for each in self.run("--pr", *args, code=code)["features"]}

    def opened(self, name="greet", **details):
        """The number of the pull request of a new feature."""
        self.add(name, **details)
        return self.night()[name]["pull_request"]["number"]

    def fail_check(self, number, name, description=""):
        tip = self.tip(name)
        wait_for(lambda: self.site.pull(number)["head"]["sha"] == tip, "the new head")
        self.site.status(tip, "failure", "lint", description)

    def replies(self, number):
        said = (each["body"] for each in self.site.comments(number))
        return [each for each in said if each.startswith("<!-- harness:reply")]

    def import_issues(self, *args):
        command = ("feature", "import", "--label", "agent", *args)
        return harness_json(self.root, *command, env=self.env)["issues"]

    def refused(self, *args, **env):
        return harness(self.root, *args, code=1, env=self.env | env).stderr
