"""The sites that harness knows, and the way from a remote's URL to one of them."""

import os
import re
import threading
from typing import NamedTuple

from hosting import gitea, github
from hosting.address import RemoteUrl, address_of
from hosting.model import Site
from workspace.config.hosting import Hosting
from workspace.errors import HarnessError
from workspace.secrets import masking

SITES = (github.KIND, gitea.KIND)


class Connection(NamedTuple):
    site: Site
    git_login: str | None  # the token as git stores it, where git reaches this site by HTTP
    withheld: list[str]  # other variables that held the token

    def __repr__(self) -> str:
        return f"Connection({self.site.address})"


def connect(remote_url: str, settings: Hosting, cancel: threading.Event) -> Connection:
    """It makes no request. From here on, no process that harness starts inherits a token."""
    remote = RemoteUrl.read(remote_url)
    address = address_of(remote, settings.url)
    known = (
        each
        for each in SITES
        if (each.name == settings.kind if settings.kind else each.is_at(address.host))
    )
    kind = next(known, None)
    if kind is None:
        raise HarnessError(
            f"harness cannot tell what kind of site {address.url} is. Run `harness config set "
            f"hosting.kind KIND`, with {' or '.join(each.name for each in SITES)}. "
            "If that is not its address, as with an alias for SSH, set hosting.url too."
        )
    token = kind.token_for(address, remote)
    if not re.fullmatch(r"[\w.~+/=-]+", token, re.ASCII):
        raise HarnessError(
            f"The token for {address.url} holds a space, a quote or another character that no "
            f"token has. Check {kind.token_variables[0]}."
        )
    login = address.origin.replace("://", f"://x-access-token:{token.replace('/', '%2F')}@", 1)
    git_login = login if remote.web_origin == address.origin else None
    return Connection(kind.connect(address, token, cancel), git_login, _withdraw(token))


def _withdraw(token: str) -> list[str]:
    """Take every site's token out of our environment. Returns the other names that held ours."""
    tokens = [os.environ.pop(name, "") for each in SITES for name in each.token_variables]
    masking.keep_masking([token, *tokens])
    whole = re.compile(rf"(?<![A-Za-z0-9]){re.escape(token)}(?![A-Za-z0-9])")
    copies = [name for name, value in os.environ.items() if whole.search(value)]
    for name in copies:
        del os.environ[name]
    return copies
