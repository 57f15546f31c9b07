"""From a repo to its hosting site."""

import threading
from typing import NamedTuple

from hosting import sites
from hosting.model import Site
from runner.remote import remote_name
from workspace.errors import HarnessError
from workspace.git import logins
from workspace.repo import Repo


class Access(NamedTuple):
    site: Site
    login: logins.Login | None  # for git, where it has none of its own
    warnings: list[str]


def access_site(repo: Repo, cancel: threading.Event) -> Access:
    """Call it before git fetches or pushes: it takes the token out of the hooks' environment."""
    name = remote_name(repo.root)
    if name is None:
        raise HarnessError("The remote tells the hosting site: run `git remote add origin URL`.")
    url = logins.remote_url(repo.root, name)
    site, stored, withheld = sites.connect(url, repo.config().hosting, cancel)
    login = logins.Login(stored) if stored and not logins.has_login(repo.root, url) else None
    warnings = [
        f"{variable} holds the site's token, so no agent or test gets it. Give it one of its own."
        for variable in withheld
    ]
    return Access(site, login, warnings)
