import contextlib
import os
import threading
from functools import cache

import pytest

from hosting import api, sites
from tests.hosting.github_description import descriptions
from tests.hosting.mock_site import MockSite
from workspace.config.hosting import Hosting
from workspace.secrets import masking


@pytest.fixture(autouse=True)
def no_tokens(monkeypatch):
    """The caller's tokens and proxy stay out, and a test's tokens are not masked in the next."""
    for name in list(os.environ):
        if name.startswith(("GH_", "GITHUB_", "GITEA_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(masking, "_withdrawn", type(masking._withdrawn)())
    monkeypatch.setattr(api, "RETRY_PAUSES", (0.0, 0.0))


@pytest.fixture
def serve():
    """Starts a `MockSite` for this test."""
    with contextlib.ExitStack() as started:
        yield lambda answer: started.enter_context(MockSite(answer))


@pytest.fixture
def connect(serve, monkeypatch):
    """Connects to a repo as a run does. `site.front` is the `MockSite` that its requests pass."""
    misreadings, parse = set(), api.Api._parsed

    def parse_and_compare(self, method, path, shape, answer):
        if path.startswith("/v3/") and shape is not dict:
            misreadings.update(_misreadings(method, path.removeprefix("/v3"), shape))
        return parse(self, method, path, shape, answer)

    def connect(repo, token=None, answer=None):
        front = serve(answer or repo.answer)
        monkeypatch.setenv(
            "GH_TOKEN" if repo.kind == "github" else "GITEA_TOKEN", token or repo.token()
        )
        remote_url = f"{front.url}/{repo.owner}/{repo.name}.git"
        site = sites.connect(remote_url, Hosting(kind=repo.kind), threading.Event()).site
        site.front = front
        return site

    monkeypatch.setattr(api.Api, "_parsed", parse_and_compare)
    yield connect
    assert sorted(misreadings) == []


@cache
def _misreadings(method, path, shape):
    return {found for each in descriptions() for found in each.misreadings(method, path, shape)}
