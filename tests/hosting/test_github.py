"""What only GitHub has. Where the emulator cannot show it, a mock gives described replies."""

import jsonschema
import pytest
from httpx import Response
from pydantic import BaseModel

from hosting.model import Author, SiteError
from tests.hosting.github_description import descriptions
from tests.hosting.github_server import GitHubRepo
from tests.hosting.mock_site import in_turn


@pytest.fixture
def repo():
    return GitHubRepo()


def replacing(repo, replies):
    """An `answer` with these replies, by the end of a path, in the place of the emulator's."""

    def answer(request):
        usual = repo.answer(request)
        reply = next((replies[end] for end in replies if request.path.endswith(end)), usual)
        if isinstance(reply, Response):
            return reply
        descriptions()[0].check_reply("GET", request.path.removeprefix("/api/v3"), reply)
        return Response(200, json=reply)

    return answer


def test_the_description_finds_a_wrong_request_and_a_wrong_field():
    class Wrong(BaseModel):
        body: str
        draft: bool
        colour: str = ""

    described, path = descriptions()[0], "/repos/a/b/pulls"
    found = described.misreadings("GET", path, list[Wrong])
    assert {each.rpartition(": ")[2] for each in found} == {
        ".body may be null",
        ".draft may be left out",
        ".colour is not described",
    }
    for method, where, query, body in [
        ("GET", f"{path}/1/nothing", {}, None),
        ("GET", path, {"limit": "1"}, None),
        ("GET", path, {"state": "merged"}, None),
        ("PATCH", f"{path}/1", {}, {"draft": True}),
    ]:
        with pytest.raises((AssertionError, jsonschema.ValidationError)):
            described.check_request(method, where, query, body)


def test_a_maintainer_may_write_and_a_triager_may_not(repo, connect):
    site = connect(repo)
    assert site.may_write(Author(repo.user("maintain")))
    assert not site.may_write(Author(repo.user("triage")))


def test_a_right_that_the_token_lacks_is_named(repo, connect):
    refused = Response(403, json={"message": "Resource not accessible by integration"})
    with pytest.raises(SiteError, match="may not open pull requests"):
        connect(repo, answer=replacing(repo, {"/pulls": refused})).require_rights(with_checks=False)
    site = connect(repo, answer=replacing(repo, {"/check-runs": refused}))
    site.require_rights(with_checks=False)
    with pytest.raises(SiteError, match="may not read checks"):
        site.require_rights(with_checks=True)


def test_a_comment_on_a_line_has_its_number(repo, connect):
    commit = repo.commit("work", start="main")
    number, site = repo.open_pull("work"), connect(repo)
    comment = {"body": "Why?", "path": "file.txt", "line": 2, "commit_id": commit}
    repo.api("POST", f"/pulls/{number}/comments", comment)
    [found] = site.discussions([site.pull_request(number)])[number].line_comments
    assert (found.text, found.path, found.line) == ("Why?", "file.txt", 2)


def test_only_a_commit_that_has_not_passed_is_asked_about(repo, connect):
    red, green = (repo.commit("main", f"{n}.txt") for n in range(2))
    runs = [(red, "failure"), (red, "timed_out"), (red, "cancelled"), (green, "success")]
    for commit, end in runs:
        run = {"name": end, "head_sha": commit, "status": "completed", "conclusion": end}
        repo.api("POST", "/check-runs", {**run, "output": {"title": "Title", "summary": "Why"}})
    expected = [(name, "Title\nWhy", red, "") for name in ("failure", "timed_out")]
    site = connect(repo)
    assert site.failed_checks([red, green]) == expected
    assert not any(green in each.path for each in site.front.requests)
    without_graphql = connect(repo, answer=replacing(repo, {"/graphql": Response(403)}))
    assert without_graphql.failed_checks([red, green]) == expected


@pytest.mark.parametrize(("later_workflow", "failed"), [(1, []), (2, ["1"])])
def test_a_later_job_of_the_same_name_counts_only_in_the_same_workflow(
    repo, connect, serve, later_workflow, failed
):
    commit, example = repo.commit("main"), descriptions()[0].example
    job = example("check-run-paginated")["check_runs"][0] | {"pull_requests": []}
    job["app"] = job["app"] | {"slug": "github-actions"}
    jobs = [
        job | {"id": n, "check_suite": {"id": n}, "conclusion": end}
        for n, end in [(2, "success"), (1, "failure")]
    ]
    run = example("workflow-run-paginated")["workflow_runs"][0]
    runs = [run | {"check_suite_id": n, "workflow_id": w} for n, w in [(1, 1), (2, later_workflow)]]
    logs = serve(in_turn(Response(200, text="1 failed\n##[error]Exit code 1.\nCleaning up")))
    replies = {
        "/graphql": Response(403),
        "/check-runs": {"total_count": 2, "check_runs": jobs},
        "/actions/runs": {"total_count": 2, "workflow_runs": runs},
        "/actions/jobs/1/logs": Response(302, headers={"Location": logs.url}),
    }
    site = connect(repo, answer=replacing(repo, replies))
    checks = site.failed_checks([commit])
    assert [each.job for each in checks] == failed
    for check in checks:
        assert site.log_of(check) == "1 failed\n##[error]Exit code 1."
        logs.answer = in_turn(Response(410))
        assert site.log_of(check) == ""
