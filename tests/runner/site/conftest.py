import pytest

from tests.hosting.gitea_server import gitea_repo
from tests.runner.site.hosted import ADDS_A_LINE, Hosted
from tests.runner.site.relay import Relay
from tests.support import git


@pytest.fixture
def site():
    return gitea_repo(is_empty=True)


@pytest.fixture
def hosted(site, team):
    with Relay(site.site_url) as relay:
        made = Hosted(team.root, team.outside, site, relay, site.token(site.user("write")))
        git(team.root, "remote", "add", "origin", made.url)
        made.configure("hosting", kind="gitea")
        made.agent(ADDS_A_LINE)
        yield made
