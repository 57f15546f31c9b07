"""What only Gitea has, against a real one."""

import pytest

from hosting.model import Author, SiteError
from tests.hosting.gitea_server import USUAL_SCOPES, gitea_repo, wait_for
from tests.support import git

WORKFLOW = "on: push\njobs:\n  tests:\n    runs-on: here\n    steps:\n      - run: pytest\n"


def test_a_right_that_the_token_lacks_is_named(connect):
    repo = gitea_repo()
    for token, cause in [
        ("0" * 40, "may not read"),
        (repo.token(repo.user("read")), "may not write to"),
        (repo.token(scopes=["read:repository", "write:issue"]), "may not open pull requests"),
        (repo.token(scopes=["write:repository", "read:issue"]), "may not write comments"),
    ]:
        with pytest.raises(SiteError, match=cause):
            connect(repo, token).require_rights(with_checks=True)
    repo.api("PATCH", "", {"has_pull_requests": False})
    with pytest.raises(SiteError, match="Turn them on"):
        connect(repo).require_rights(with_checks=True)


def test_in_an_organization_the_right_to_the_code_counts(connect):
    repo = gitea_repo(in_organization=True)
    coder = repo.team_member({"repo.code": "write", "repo.pulls": "write", "repo.wiki": "read"})
    triager = repo.team_member({"repo.code": "read", "repo.pulls": "write", "repo.issues": "write"})
    writer = repo.team_member({"repo.code": "write", "repo.pulls": "write"})
    with pytest.raises(SiteError, match=f"team {coder}, .* read:organization"):
        connect(repo).require_rights(with_checks=True)
    account = repo.user("admin")
    site = connect(repo, repo.token(account, [*USUAL_SCOPES, "read:organization"]))
    with pytest.raises(SiteError, match="add its account"):
        site.require_rights(with_checks=True)
    for team in repo.api("GET", "/teams"):
        if team["name"] in (coder, writer):
            repo.server.api(repo.admin, "PUT", f"/teams/{team['id']}/members/{account}")
    site.require_rights(with_checks=True)
    assert [site.may_write(Author(each)) for each in (coder, writer, triager)] == [
        True,
        True,
        False,
    ]
    with pytest.raises(SiteError, match="only an administrator may"):
        connect(repo, repo.token(repo.user("write"))).require_rights(with_checks=True)


def test_a_pull_request_that_a_stranger_pushed_without_a_branch_is_not_the_branchs(
    connect, tmp_path
):
    repo = gitea_repo()
    stranger = repo.user()
    git(tmp_path, "clone", repo.remote_url, ".")
    git(tmp_path, "commit", "--allow-empty", "--message", "Theirs")
    git(tmp_path, "push", repo.push_url(stranger), "HEAD:refs/for/main/work")
    site = connect(repo)
    assert site.pull_request(1).state == "open"
    assert site.pull_requests(["work", f"{stranger}/work"], None) == []


def test_a_review_stands_when_its_author_asks_for_more_and_has_its_lines(connect):
    repo = gitea_repo()
    repo.commit("work", start="main")
    number, writer, site = repo.open_pull("work"), repo.user("write"), connect(repo)
    for line in (1, 3):
        repo.review(number, "changes_requested", "Mend it.", [("file.txt", line, "Here.")], writer)
    found = site.discussions([site.pull_request(number)])[number]
    assert [each.verdict for each in found.reviews] == ["changes_requested"] * 2
    assert [each.line for each in found.line_comments] == [1, 3]


def test_a_failed_job_of_actions_has_its_log(connect):
    """The test speaks to Gitea as its runner would."""
    repo, login = gitea_repo(), {}

    def as_runner(call, body):
        path = f"/api/actions/runner.v1.RunnerService/{call}"
        return repo.server.client.post(path, json=body, headers=login).raise_for_status().json()

    ticket = repo.api("POST", "/actions/runners/registration-token")["token"]
    runner = as_runner("Register", {"name": "r", "token": ticket, "labels": ["here"]})["runner"]
    login |= {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
    commit = repo.commit("main", ".gitea/workflows/ci.yml", WORKFLOW)
    task = wait_for(lambda: as_runner("FetchTask", {}).get("task"), "a job")
    rows = [{"time": "2026-01-01T12:00:00Z", "content": "FAILED test_export"}]
    as_runner("UpdateLog", {"taskId": task["id"], "rows": rows, "noMore": True})
    as_runner("UpdateTask", {"state": {"id": task["id"], "result": "RESULT_FAILURE"}})
    site = connect(repo)
    [check] = wait_for(lambda: site.failed_checks([commit]), "the job's status")
    assert "tests" in check.name and "FAILED test_export" in site.log_of(check)
