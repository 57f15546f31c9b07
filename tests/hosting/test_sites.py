"""From a remote's URL, the config and the environment to a site and its token."""

import os
import sys
import threading

import httpx
import pytest

from hosting import sites
from hosting.address import SiteAddress
from hosting.model import SiteError
from workspace.config.hosting import Hosting
from workspace.errors import HarnessError
from workspace.secrets import masking

GITHUB, ENTERPRISE = "git@github.com:acme/app.git", "git@git.example.com:acme/app.git"
TOKEN = "the-token-1234567890"


@pytest.fixture
def reach(monkeypatch, tmp_path):
    """Connects, and returns the first request. It is caught before it leaves the process."""
    monkeypatch.setenv("PATH", str(tmp_path))  # The caller's gh is not asked.
    sent = []

    def catch(transport, request):
        sent.append(request)
        return httpx.Response(404)

    def reach(remote, variables, **settings):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        reach.connection = sites.connect(remote, Hosting(**settings), threading.Event())
        assert sent == []
        with pytest.raises(SiteError):
            reach.connection.site.default_branch()
        return sent.pop()

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", catch)
    return reach


@pytest.mark.parametrize(
    "remote",
    [
        GITHUB,
        "github.com:acme/app",
        "git@github.com:/acme/app.git/",
        "org-123@github.com:acme/app.git",
        "ssh://git@github.com/acme/app.git",
        "ssh://git@ssh.github.com:443/acme/app.git",
        "git://github.com/acme/app.git",
        "https://github.com/acme/app",
        "https://GitHub.com:443/acme/app.git/",
        "https://www.github.com/acme/app",
        "http://github.com/acme/app",
        "https://me:pass%40word@github.com/acme/app.git",
    ],
)
def test_each_form_of_a_github_remote(reach, remote):
    assert reach(remote, {"GH_TOKEN": TOKEN}).url == "https://api.github.com/repos/acme/app"
    assert reach.connection.site.address == ("https://github.com", "acme", "app")


@pytest.mark.parametrize(
    ("remote", "settings", "api"),
    [
        (ENTERPRISE, {"kind": "github"}, "https://git.example.com/api/v3"),
        ("acme@acme.ghe.com:acme/app.git", {}, "https://api.acme.ghe.com"),
        ("git@work:acme/app.git", {"url": "https://github.com/"}, "https://api.github.com"),
        ("git@codeberg.org:acme/app.git", {}, "https://codeberg.org/api/v1"),
        ("https://gitea.com/acme/app", {}, "https://gitea.com/api/v1"),
        ("ssh://git@example.com:2222/acme/app", {"kind": "gitea"}, "https://example.com/api/v1"),
        ("git@[2001:db8::1]:acme/app.git", {"kind": "gitea"}, "https://[2001:db8::1]/api/v1"),
        (
            "http://example.com:3000/git/acme/app",
            {"kind": "gitea"},
            "http://example.com:3000/git/api/v1",
        ),
        (
            ENTERPRISE,
            {"kind": "gitea", "url": "https://git.example.com/x"},
            "https://git.example.com/x/api/v1",
        ),
        (
            "C:\\repos\\acme\\app.git",
            {"kind": "gitea", "url": "http://localhost:3000"},
            "http://localhost:3000/api/v1",
        ),
    ],
)
def test_enterprise_gitea_and_forgejo(reach, remote, settings, api):
    host = "acme.ghe.com" if "ghe" in remote else "git.example.com" * (remote == ENTERPRISE)
    request = reach(remote, {"GH_TOKEN": "gh", "GITEA_TOKEN": "tea", "GH_HOST": host}, **settings)
    assert request.url == f"{api}/repos/acme/app"
    assert request.headers["Authorization"] == ("Bearer tea" if "/v1" in api else "Bearer gh")


@pytest.mark.parametrize(
    ("remote", "settings", "fix"),
    [
        ("https://me:secret@example.com/acme/app", {}, "hosting.kind KIND.*hosting.url"),
        ("https://github.com.example.com/acme/app", {}, "hosting.kind"),
        ("/srv/acme/app.git", {"kind": "gitea"}, "is a folder"),
        ("file:///srv/acme/app.git", {}, "is a folder"),
        ("https://github.com/acme", {}, "OWNER/REPO"),
        ("https://github.com/acme/%2E%2E", {}, "OWNER/REPO"),
        ("https://codeberg.org/acme/app", {}, "set GITEA_TOKEN"),
        (GITHUB, {}, "set GH_TOKEN, or run `gh auth login`"),
    ],
)
def test_what_is_missing_is_named(reach, remote, settings, fix):
    with pytest.raises(HarnessError, match=fix) as refusal:
        reach(remote, {}, **settings)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("remote", "variables"),
    [
        (GITHUB, {"GH_TOKEN": f" {TOKEN}\r\n", "GITHUB_TOKEN": "no"}),
        (GITHUB, {"GH_TOKEN": "", "GITHUB_TOKEN": TOKEN, "GITHUB_SERVER_URL": ""}),
        (GITHUB, {"GITHUB_TOKEN": TOKEN, "GITHUB_SERVER_URL": "https://github.com"}),
        (GITHUB, {"GH_TOKEN": TOKEN, "GH_ENTERPRISE_TOKEN": "no", "GH_HOST": "git.example.com"}),
        (
            ENTERPRISE,
            {"GH_TOKEN": "no", "GH_ENTERPRISE_TOKEN": TOKEN, "GH_HOST": "git.example.com"},
        ),
        (ENTERPRISE, {"GITHUB_TOKEN": TOKEN, "GITHUB_SERVER_URL": "https://git.example.com"}),
        (
            "a@a.ghe.com:a/b",
            {"GH_TOKEN": TOKEN, "GH_ENTERPRISE_TOKEN": "no", "GH_HOST": "a.ghe.com"},
        ),
    ],
)
def test_which_variable_gives_githubs_token(reach, remote, variables):
    assert reach(remote, variables, kind="github").headers["Authorization"] == f"Bearer {TOKEN}"


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for gh is a shell script.")
def test_gh_is_asked_last_and_only_for_what_it_has_stored(reach, tmp_path):
    (tmp_path / "gh").write_text('#!/bin/sh\necho "${GH_TOKEN:-$1-$2-for-$4}"\n')
    (tmp_path / "gh").chmod(0o755)
    assert reach(GITHUB, {"GH_TOKEN": TOKEN}).headers["Authorization"] == f"Bearer {TOKEN}"
    assert reach(GITHUB, {}).headers["Authorization"] == "Bearer auth-token-for-github.com"
    request = reach(ENTERPRISE, {"GH_TOKEN": TOKEN}, kind="github")
    assert request.headers["Authorization"] == "Bearer auth-token-for-git.example.com"


@pytest.mark.parametrize(
    ("remote", "kind", "url", "variables"),
    [
        (GITHUB, "github", "https://example.com", {}),
        (GITHUB, "github", "http://github.com", {}),
        (GITHUB, "github", "http://localhost:3000", {}),
        (GITHUB, "github", None, {"GITHUB_SERVER_URL": "https://git.example.com"}),
        (GITHUB, "github", None, {"GH_HOST": "git.example.com"}),
        (ENTERPRISE, "github", None, {}),
        ("http://localhost:3000/acme/app", "github", "http://localhost:3001", {}),
        ("http://localhost:3000/acme/app", "gitea", "http://localhost:3001", {}),
        (ENTERPRISE, "gitea", "https://example.com", {}),
        (ENTERPRISE, "gitea", "http://git.example.com", {}),
        (ENTERPRISE, "gitea", None, {"GITEA_SERVER_URL": "https://codeberg.org"}),
    ],
)
def test_a_token_goes_to_another_site_only_if_the_environment_says_so(
    reach, remote, kind, url, variables
):
    variables = {"GH_TOKEN": TOKEN, "GITEA_TOKEN": TOKEN, **variables}
    with pytest.raises(HarnessError, match="cannot choose where") as refusal:
        reach(remote, variables, kind=kind, url=url)
    name, value = str(refusal.value).rpartition(" set ")[2].split()[0].rstrip(".").split("=")
    request = reach(remote, {**variables, name: value}, kind=kind, url=url)
    assert request.headers["Authorization"] == f"Bearer {TOKEN}"


def test_a_mangled_token_is_refused_and_not_shown(reach):
    with pytest.raises(HarnessError, match="Check GH_TOKEN") as refusal:
        reach(GITHUB, {"GH_TOKEN": f'"{TOKEN}"'})
    assert TOKEN not in str(refusal.value)


def test_no_token_stays_in_the_environment(reach):
    others = {"GITEA_TOKEN": "another-token-123456", "MY_URL": f"https://x:{TOKEN}@example.com"}
    reach("https://github.com/acme/app", {"GH_TOKEN": TOKEN, "KEPT": "yes", **others})
    assert {"GH_TOKEN", "KEPT", *others} & {*os.environ} == {"KEPT"}
    assert reach.connection.withheld == ["MY_URL"]
    assert reach.connection.git_login == f"https://x-access-token:{TOKEN}@github.com"
    assert TOKEN not in repr(reach.connection)
    assert {TOKEN, others["GITEA_TOKEN"]} <= {*masking._withdrawn}
    reach(GITHUB, {"GH_TOKEN": TOKEN})
    assert reach.connection.git_login is None


def test_a_ticket_is_an_issue_only_of_this_repo():
    address = SiteAddress("https://github.com", "acme", "app")
    ours = ["#7", "https://github.com/Acme/app/issues/7/", f"{address}/issues/7#issuecomment-1"]
    others = ["7", "ABC-7", "acme/lib#7", "https://github.com/acme/lib/issues/7"]
    assert [*map(address.issue_number, ours + others)] == [7] * 3 + [None] * 4
