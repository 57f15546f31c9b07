"""What `Site` promises, of a real Gitea and of GitHub's emulator alike."""

import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from hosting import rest
from hosting.model import Author, Discussion, Proposal, SiteError
from tests.hosting.gitea_server import gitea_repo
from tests.hosting.github_server import GitHubRepo
from tests.hosting.mock_site import HANG_UP

BRANCH = "harness/csv_export"
TEXT = 'Añade 中文 "and" `code` \\ <b>\n\n- a list'
PROPOSAL = Proposal(BRANCH, "main", "Export as CSV", TEXT, is_draft=False)


@pytest.fixture(params=[gitea_repo, GitHubRepo], ids=["gitea", "github"])
def repo(request):
    return request.param()


@pytest.fixture
def site(repo, connect):
    return connect(repo)


def changes_sent(site):
    return [each for each in site.front.requests if each.method != "GET"]


def test_a_writers_token_has_the_rights_and_asking_changes_nothing(repo, connect):
    site = connect(repo, repo.token(repo.user("write")))
    site.require_rights(with_checks=True)
    assert site.default_branch() == "main"
    assert repo.pulls() == []


def test_a_repo_that_is_archived_or_absent_is_named(repo, connect):
    repo.api("PATCH", "", {"archived": True})
    with pytest.raises(SiteError, match="is archived"):
        connect(repo).require_rights(with_checks=False)
    repo.name = "absent"
    with pytest.raises(SiteError, match=r"may not read http.*/absent") as refusal:
        connect(repo).require_rights(with_checks=False)
    assert refusal.value.status == 404


def test_only_people_who_may_push_may_write(repo, connect):
    people = {right: repo.user(right) for right in (None, "read", "write", "admin")}
    people |= {"owner": repo.admin, "unknown": "nobody-at-all", "deleted": ""}
    for asker in (repo.admin, people["write"]):
        site = connect(repo, repo.token(asker))
        writers = {right for right, login in people.items() if site.may_write(Author(login))}
        assert writers == {"write", "admin", "owner"}
        assert not site.may_write(Author(repo.admin, is_bot=True))
        asked = len(site.front.requests)
        assert site.may_write(Author(repo.admin)) and len(site.front.requests) == asked


def test_a_pull_request_is_opened_once_edited_and_merged(repo, site):
    repo.commit("harness/parent", "parent.txt", start="main")
    head = repo.commit(BRANCH, start="harness/parent")
    assert site.pull_requests([BRANCH], None) == []
    proposal = PROPOSAL._replace(target="harness/parent", is_draft=True)
    pull = site.open(proposal)
    assert (pull.state, pull.branch, pull.head) == ("open", BRANCH, head)
    assert (pull.target, pull.body, pull.is_draft) == ("harness/parent", TEXT, True)
    assert (pull.author, pull.merge_commit) == (Author(repo.admin), None)
    assert pull.title.endswith("Export as CSV") and pull.url.endswith(f"/{pull.number}")
    assert abs(datetime.now(UTC) - pull.created_at) < timedelta(minutes=5)
    assert site.open(proposal) == pull and len(repo.pulls()) == 1
    assert site.pull_requests([BRANCH], None) == [pull] == site.pull_requests([BRANCH, "x"], None)

    site.front.requests.clear()
    site.edit(pull, body=TEXT, target="harness/parent", is_draft=True)
    assert site.front.requests == []
    site.edit(pull, body="New.", target="main", is_draft=False)
    assert changes_sent(site)[-1].body == {"body": "New."}
    ready = pull._replace(body="New.", target="main", is_draft=False, title="Export as CSV")
    assert site.pull_request(pull.number) == ready
    site.edit(ready, body="", target="main", is_draft=True)
    draft = site.pull_request(pull.number)
    assert draft == pull._replace(body="", target="main")
    site.edit(draft, body="", target="main", is_draft=False)

    commit = repo.merge(pull.number, "squash", delete_branch=True)
    [merged] = site.pull_requests([BRANCH], pull.created_at)
    assert (merged.state, merged.merge_commit) == ("merged", commit)
    assert (merged.branch, merged.head, merged.target) == (BRANCH, head, "main")
    assert site.pull_request(pull.number) == merged


def test_a_closed_pull_request_shows_until_its_branch_has_an_open_one(repo, site):
    repo.commit(BRANCH, start="main")
    first = repo.open_pull(BRANCH, body="Saved by\r\na browser")
    repo.close(first)
    [closed] = site.pull_requests([BRANCH, "harness/other"], None)
    assert (closed.state, closed.merge_commit, closed.body) == (
        "closed",
        None,
        "Saved by\na browser",
    )
    second = repo.open_pull(BRANCH)
    for branches in ([BRANCH], [BRANCH, "harness/other"]):
        assert [each.number for each in site.pull_requests(branches, None)] == [second]
    assert site.pull_requests(["harness/other"], None) == []


def test_a_forks_pull_request_is_not_taken_for_the_branchs(repo, site):
    repo.commit(BRANCH, start="main")
    stranger = repo.user()
    repo.api("POST", "/forks", {}, by=stranger)
    repo.open_pull(f"{stranger}:{BRANCH}", by=stranger)
    assert site.pull_requests([BRANCH, "x"], None) == [] == site.pull_requests([BRANCH], None)
    ours = repo.open_pull(BRANCH)
    assert [each.number for each in site.pull_requests([BRANCH, "x"], None)] == [ours]


def test_nothing_is_made_twice_when_its_answer_is_lost(repo, connect):
    def lose_answers(request):
        reply = repo.answer(request)
        return HANG_UP if request.method == "POST" else reply

    repo.commit(BRANCH, start="main")
    site = connect(repo, answer=lose_answers)
    pull = site.open(PROPOSAL)
    assert [each["number"] for each in repo.pulls()] == [pull.number]
    with pytest.raises(SiteError, match="Cannot reach"):
        site.add_comment(pull.number, "Done.")
    assert [each["body"] for each in repo.comments(pull.number)] == ["Done."]
    assert len(changes_sent(site)) == 2


def test_a_refusal_to_retarget_counts_unless_the_site_retargeted_first(repo, connect):
    def refuse_targets(request):
        if request.method == "PATCH" and "base" in request.body:
            return httpx.Response(409, json={"message": "It already exists"})
        return repo.answer(request)

    repo.commit("harness/parent", "parent.txt", start="main")
    repo.commit(BRANCH, start="harness/parent")
    site = connect(repo, answer=refuse_targets)
    pull = site.open(PROPOSAL._replace(target="harness/parent"))
    with pytest.raises(SiteError, match="already exists"):
        site.edit(pull, body="New.", target="main", is_draft=False)
    assert site.pull_request(pull.number) == pull

    repo.api("PATCH", f"/pulls/{pull.number}", {"base": "main"})
    site.edit(pull, body="New.", target="main", is_draft=False)
    assert site.pull_request(pull.number) == pull._replace(body="New.", target="main")


def test_a_refusal_to_open_gives_the_sites_reason(site):
    with pytest.raises(SiteError, match=r"answered 4\d\d to POST \S+/pulls: \w+"):
        site.open(PROPOSAL._replace(branch="main"))


def test_comments_are_added_read_and_deleted(repo, site):
    number, stranger = repo.issue("A wish"), repo.user()
    theirs = repo.comment(number, "/harness do it", by=stranger)
    ours = site.add_comment(number, TEXT)
    assert (ours.author, ours.text, ours.is_edited) == (Author(repo.admin), TEXT, False)
    assert site.comments(number) == [(theirs, Author(stranger), "/harness do it", False), ours]
    site.delete_comment(ours)
    site.delete_comment(ours)
    time.sleep(1.1)  # A site counts whole seconds.
    repo.api("PATCH", f"/issues/comments/{theirs}", {"body": "Other words"}, by=stranger)
    assert site.comments(number) == [(theirs, Author(stranger), "Other words", True)]


def test_a_discussion_has_all_that_was_sent_however_it_is_asked_for(repo, site, monkeypatch):
    writer, admin = repo.user("write"), repo.user("admin")
    for branch in (BRANCH, "quiet"):
        repo.commit(branch, start="main")
    number, quiet = repo.open_pull(BRANCH), repo.open_pull("quiet")
    repo.comment(repo.issue("Elsewhere"), "Not on a pull request")
    said = [repo.comment(number, f"Comment {n}", by=writer) for n in range(3)]
    lines = [("file.txt", 2, "Rename it."), ("file.txt", 3, "Drop it.")]
    changes = repo.review(number, "changes_requested", TEXT, lines, by=writer)
    remark = repo.review(number, "commented", "A remark", by=writer)
    dismissed = repo.review(number, "changes_requested", "No.", by=admin)
    repo.dismiss(number, dismissed)
    approval = repo.review(number, "approved", by=admin)
    repo.review(number, "unsent", "A draft", [("file.txt", 1, "Unsent.")], by=repo.admin)

    pulls = site.pull_requests([BRANCH, "quiet"], None)
    found = site.discussions(pulls)
    assert found[quiet] == Discussion([], [], [])
    assert [(each.id, each.author.login) for each in found[number].comments] == [
        (each, writer) for each in said
    ]
    assert found[number].reviews == [
        (changes, Author(writer), TEXT, "changes_requested"),
        (remark, Author(writer), "A remark", "commented"),
        (dismissed, Author(admin), "No.", "withdrawn"),
        (approval, Author(admin), "", "approved"),
    ]
    assert [(e.author, e.text, e.path, e.review_id) for e in found[number].line_comments] == [
        (Author(writer), text, path, changes) for path, _, text in lines
    ]

    site.page_size = dict.fromkeys(site.page_size, 1)
    assert site.discussions(site.pull_requests([BRANCH, "quiet"], None)) == found
    monkeypatch.setattr(rest, "_FEW_PULL_REQUESTS", 1)
    assert site.discussions(pulls) == found
    assert any(each.path.endswith("/issues/comments") for each in site.front.requests)


def test_a_check_counts_by_its_latest_status(repo, site):
    red, green, unchecked = (repo.commit("main", f"{n}.txt") for n in range(3))
    for name, states in {
        "mended": ["failure", "success"],
        "waiting": ["failure", "pending"],
        "tests": ["success", "failure"],
        "build": ["error"],
    }.items():
        for state in states:
            repo.status(red, state, name, f"{name}: {state}")
    repo.status(green, "success")
    for size in (50, 1):
        site.page_size = dict.fromkeys(site.page_size, size)
        failed = sorted(site.failed_checks([red, green, unchecked]))
        assert [each[:3] for each in failed] == [
            ("build", "build: error", red),
            ("tests", "tests: failure", red),
        ]
    assert site.log_of(failed[0]) == ""


def test_issues_are_the_open_ones_with_the_label(repo, site):
    stranger = repo.user()
    first = repo.issue("First", TEXT, ["for agents", "a,b"], by=stranger)
    second = repo.issue("Second", labels=["for agents"])
    repo.issue("Another label", labels=["bug"])
    repo.close(repo.issue("Closed", labels=["for agents"]))
    repo.commit(BRANCH, start="main")
    repo.api("POST", f"/issues/{repo.open_pull(BRANCH)}/labels", {"labels": ["for agents"]})
    site.page_size = dict.fromkeys(site.page_size, 1)
    found = site.issues("for agents")
    assert [(each.number, each.author.login, each.title, each.body) for each in found] == [
        (first, stranger, "First", TEXT),
        (second, repo.admin, "Second", ""),
    ]
    assert found[0].url.endswith(f"/{repo.owner}/{repo.name}/issues/{first}")
    assert site.issues("a,b") == found[:1]
    assert site.issues("no such label") == []
