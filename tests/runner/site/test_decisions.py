"""What a pull request should be, and whose words steer, as tables. They need no server."""

from datetime import UTC, datetime

import pytest

from hosting.model import (
    Author,
    Comment,
    Discussion,
    FailedCheck,
    Issue,
    LineComment,
    PullRequest,
    Review,
)
from runner.history import ChangeRequest, defused
from runner.items import WorkItem
from runner.next_step import BranchRecord, Parent
from runner.results import Conclusion
from runner.site import decisions, issues, steering
from runner.site.body import MAX_CHARACTERS, Mark, with_page

WRITER, OUTSIDER, APP = Author("writer"), Author("outsider"), Author("app", is_bot=True)
ROUNDS = {"created_at": "2020-01-01", "earlier": [{"reopened_at": "2022-01-01"}]}
ITEM = WorkItem({"id": 1, "name": "greet", **ROUNDS}, "harness/greet")
WORK = decisions.work_of(ITEM)
READY, DRAFT = Mark(WORK, is_draft=False), Mark(WORK, is_draft=True)
EARLIER = with_page("", "page", Mark("earlier", is_draft=False))


def may_write(author):
    return author == WRITER


def pull(number=1, state="open", **fields):
    body, now = with_page("", "page", READY), datetime.now(UTC)
    usual = PullRequest(number, "url", state, WRITER, "b", "c", "main", "t", body, False, now)
    return usual._replace(**fields)


@pytest.mark.parametrize(
    ("pulls", "current"),
    [
        ([], None),
        ([pull(1), pull(2, "closed")], 1),
        ([pull(1), pull(2, body="By hand")], 1),
        ([pull(1, body="By hand")], 1),
        ([pull(1, "merged"), pull(2, "closed")], 2),
        ([pull(1, "closed", author=APP)], 1),
        ([pull(1, "closed", author=OUTSIDER)], None),
        ([pull(1, "closed"), pull(2, "closed", author=OUTSIDER)], 1),
        ([pull(1, "closed", body=EARLIER)], None),
        ([pull(1, "closed", body="By hand")], 1),
        ([pull(1, "closed", body="By hand", created_at=datetime(2021, 1, 1, tzinfo=UTC))], None),
    ],
)
def test_which_pull_request_is_a_branchs(pulls, current):
    found = decisions.current_one(pulls, ITEM, may_write)
    assert (found and found.number) == current


@pytest.mark.parametrize(
    ("found", "awaits_a_pull", "said"),
    [
        (pull(), False, None),
        (pull(state="closed"), False, "was closed"),
        (pull(state="merged"), True, "git pull"),
        (pull(state="merged"), False, None),
        (pull(state="merged", target="harness/first"), False, "comes with that"),
    ],
)
def test_why_a_feature_is_left_alone(found, awaits_a_pull, said):
    seen = BranchRecord(ITEM, parents=(Parent("first", "harness/first", "p", is_done=True),))
    why = decisions.why_left_alone(found, seen, awaits_a_pull=awaits_a_pull)
    assert why is None if said is None else said in why.reason


@pytest.mark.parametrize(
    ("found", "result", "target", "is_draft"),
    [
        (None, "done", "harness/new", False),
        (None, "awaiting_approval", "harness/new", False),
        (None, "needs_review", "harness/new", True),
        (None, "blocked", "harness/new", True),
        (pull(), "waiting", "harness/new", True),
        (pull(target="harness/old"), "done", "harness/new", False),
        (pull(body=with_page("", "page", DRAFT), is_draft=True), "done", "harness/new", False),
        # What a person chose stays.
        (pull(target="release"), "done", "release", False),
        (pull(is_draft=True), "done", "harness/new", True),
        (pull(body=with_page("", "page", DRAFT)), "needs_review", "harness/new", False),
    ],
)
def test_the_target_and_the_draft(found, result, target, is_draft):
    known = {"page": "page", "work": WORK, "target": "harness/new", "base": "main"}
    wanted = decisions.wanted_of(found, result=result, **known)
    assert (wanted.target, wanted.is_draft) == (target, is_draft)


@pytest.mark.parametrize(
    ("parents", "beneath", "target"),
    [([], [], "main"), (["a"], [], "a"), (["a", "b"], [], "b"), (["a", "b"], ["b"], "a")],
)
def test_a_stacked_branch_targets_its_topmost_parent(parents, beneath, target):
    assert decisions.target_for(parents, beneath, "main") == target


def test_a_target_that_was_merged_gives_way_to_its_own():
    others = {"a": pull(state="merged"), "b": pull(state="merged", target="a"), "c": pull()}
    targets = [decisions.only_retargeted(pull(target=each), others).target for each in "abc"]
    assert targets == ["main", "main", "c"]


@pytest.mark.parametrize(
    ("result", "progress", "follows"),
    [
        ("done", "ended", True),
        ("done", "unjudged", True),
        ("awaiting_approval", "ended", True),
        ("needs_review", "ended", False),
        ("blocked", "ended", False),
        ("done", "due", False),
    ],
)
def test_whose_checks_are_followed(result, progress, follows):
    seen = BranchRecord(ITEM, "t", progress=progress, verdict=Conclusion(result, ""))
    assert decisions.follows_checks(pull(), seen) == follows


@pytest.mark.parametrize(
    ("edit", "kept"),
    [
        (lambda body: body, ("", "")),
        (lambda body: f"Above\n\n{body}\n\nBelow", ("Above", "Below")),
        (lambda body: body.replace("old two", "Inside\nold two"), ("", "Inside")),
        (lambda body: body.replace("old two", "old two, says Ann"), ("", "old two, says Ann")),
        (lambda body: body.replace("<!-- harness:end -->", "Below"), ("", "Below")),
        (lambda body: "All mine", ("All mine", "")),
    ],
)
def test_a_new_page_keeps_what_a_person_wrote(edit, kept):
    body = with_page(edit(with_page("", "old one\n\nold two", READY)), "new", READY)
    assert body == f"{kept[0]}\n\n{with_page('', 'new', READY)}\n\n{kept[1]}".strip()
    assert with_page(body, "new", READY) == body


def test_a_long_page_gives_way_to_a_persons_text():
    mine = "x" * 30_000
    body = with_page(mine, "\n".join(f"line {n}" for n in range(20_000)), READY)
    assert body.startswith(mine) and "shows the rest" in body and len(body) < MAX_CHARACTERS + 500


def asks(number, words="Louder.", author=WRITER, verdict="changes_requested"):
    return Review(number, author, words, verdict)


def line(words, author=WRITER):
    return LineComment(7, author, words, "a.py", 3, review_id=1)


@pytest.mark.parametrize(
    ("said", "texts"),
    [
        ({"comments": [Comment(1, WRITER, "/harness Louder.")]}, ["Louder."]),
        ({"comments": [Comment(1, WRITER, " /harness:\r\nOne\r\nTwo")]}, ["One\nTwo"]),
        ({"comments": [Comment(1, WRITER, "/harness")]}, ["Try again."]),
        ({"comments": [Comment(1, WRITER, "/harness A<!-- unseen -->")]}, ["A"]),
        ({"comments": [Comment(1, WRITER, "/harness/config.json is odd")]}, []),
        ({"comments": [Comment(1, WRITER, "> /harness Louder.")]}, []),
        ({"comments": [Comment(1, WRITER, "/harness Louder.", is_edited=True)]}, []),
        ({"comments": [Comment(1, OUTSIDER, "/harness Louder.")]}, []),
        ({"reviews": [asks(1)], "line_comments": [line("No")]}, ["Louder.\n\na.py, line 3: No"]),
        ({"reviews": [asks(1, "")], "line_comments": [line("No")]}, ["a.py, line 3: No"]),
        ({"reviews": [asks(1)], "line_comments": [line("No", OUTSIDER)]}, ["Louder."]),
        ({"reviews": [asks(1, author=OUTSIDER)]}, []),
        ({"reviews": [asks(1, verdict="withdrawn")]}, []),
        ({"reviews": [asks(1, verdict="commented")], "line_comments": [line("No")]}, []),
        ({"reviews": [asks(1, "/harness Louder.", verdict="commented")]}, ["Louder."]),
        (
            {"reviews": [asks(1, "/harness", verdict="commented")], "line_comments": [line("No")]},
            ["a.py, line 3: No"],
        ),
        ({"reviews": [asks(1), asks(2, verdict="approved")]}, []),
        ({"reviews": [asks(1), asks(2, author=OUTSIDER, verdict="approved")]}, ["Louder."]),
        ({"line_comments": [line("/harness No")]}, ["a.py, line 3: No"]),
        ({"line_comments": [line("/harness No", OUTSIDER)]}, []),
    ],
)
def test_what_becomes_a_request(said, texts):
    assert [e.text for e in steering.requests_in(1, Discussion(**said), may_write)] == texts


@pytest.mark.parametrize(("author", "counts"), [(WRITER, True), (APP, True), (OUTSIDER, False)])
def test_whose_reply_counts(author, counts):
    comments, due = [Comment(1, author, steering.as_reply("a", "Done"))], {"a": "", "b": ""}
    assert list(steering.unanswered(due, comments, may_write)) == ["a", "b"][counts:]


@pytest.mark.parametrize(
    ("sources", "count"), [("", 0), ("check check", 2), ("check review check", 1)]
)
def test_a_persons_request_renews_the_budget_for_checks(sources, count):
    requests = [ChangeRequest("", each, "") for each in sources.split()]
    assert steering.checks_in_a_row(requests) == count


def test_a_failed_check_brings_the_end_of_its_log_as_a_quotation():
    log = "".join(f"2026-01-01T00:00:00.1Z \x1b[31mline {n}\x1b[0m\r\n" for n in range(1000))
    failed = [FailedCheck("lint", "2 errors", "c" * 40)]
    told = steering.check_request(1, failed, lambda check: log).text
    assert "> lint\n> 2 errors\n> line 940\n" in told and told.endswith("> line 999")


@pytest.mark.parametrize(
    "words", ["@ann", "fixes #1", "fixes !1", "GH-1", "x/issues/1", "[skip ci]", "[CI skip]"]
)
def test_words_that_a_site_acts_on_are_defused(words):
    assert words not in defused(words)
    assert defused(words).replace("\N{WORD JOINER}", "") == words


@pytest.mark.parametrize(
    ("author", "comments", "words"),
    [
        (WRITER, [], "Title\n\nBody"),
        (OUTSIDER, [], ""),
        (OUTSIDER, [Comment(1, OUTSIDER, "/harness Mine")], ""),
        (OUTSIDER, [Comment(1, WRITER, "/harness")], ""),
        (OUTSIDER, [Comment(1, WRITER, "/harness Ours", is_edited=True)], ""),
        (OUTSIDER, [Comment(1, WRITER, "/harness Old"), Comment(2, WRITER, "/harness New")], "New"),
    ],
)
def test_which_words_of_an_issue_are_taken(author, comments, words):
    issue = Issue(1, "url", author, "Title", "Body<!-- a template's hint -->")
    assert issues.trusted_words(issue, comments, may_write) == words


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Export as CSV!", "export_as_csv"),
        ("Taken name", "taken_name_7"),
        ("20260101", "issue_7_20260101"),
        ("CON", "issue_7_con"),
        ("???", "issue_7"),
        ("word " * 30, "_".join(["word"] * 8)),
    ],
)
def test_the_name_of_an_issues_feature(title, name):
    assert issues.name_for(title, 7, {"taken_name"}) == name
