"""Names, cancelling, reopening, priorities, and claims among worktrees."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reconciler.health.status import StatusReader
from tests.support import git
from tests.workflow.project import Project
from workflow.actions import update
from workflow.actions.reopen import reopen_feature
from workflow.backlog.lookup import id_of
from workflow.backlog.store import Backlog
from workflow.checks.registry import check_workflow
from workflow.views.listing import Listing
from workflow.views.trail import read_trail
from workspace.errors import HarnessError
from workspace.json_text import compact

IN_BOTH_FORMATS = True


def worktree(project, name="side"):
    project.commit()
    project.git("worktree", "add", "--quiet", project.root.parent / name)
    return Project(project.root.parent / name)


def ready(project):
    return [feature["name"] for feature in Listing(Backlog(project.repo)).ready()]


def test_a_name_works_where_an_id_does(project):
    first = project.add("Export CSV")
    project.add("import", depends_on=["export csv"])
    assert read_trail(project.repo, "import")["waits_for"] == [first]
    assert project.update(f"{first}:Export CSV", "in_progress")["updated"]["id"] == first
    assert "Did you mean 'import'?" in project.refusal("improt", "blocked")


def test_an_id_wins_over_a_name(project):
    first = project.add("a")
    project.add(str(first))
    year = project.add("20240001")
    assert [id_of(Backlog(project.repo), each) for each in (str(first), "20240001")] == [
        first,
        year,
    ]


def test_a_name_that_two_features_have_is_refused(project):
    first, second = project.add("a"), project.add("b")
    project.edit_backlog(1, name="A")
    assert f"{first}:a, {second}:A. Give the id" in project.refusal("a", "blocked")


def test_a_cancelled_feature_needs_no_proof_and_satisfies_no_dependency(project):
    dropped = project.start("a", sdd=True)
    project.add("b", depends_on=[dropped])
    assert project.update("a", "cancelled")["updated"]["status"] == "cancelled"
    assert project.backlog[0]["status"] == "cancelled"
    work = project.summary
    assert (work.active, work.blocked, work.next_ready, ready(project)) == (None, [], None, [])
    assert "which is cancelled" in project.refusal("b", "in_progress")
    shutil.rmtree(project.root / "specs")
    (named,) = (each for each in check_workflow(project.repo, 0) if not each.ok)
    assert (named.code, named.severity) == ("workflow.dependencies", "warn")
    assert f":b depends on {dropped}:a, which is cancelled" in named.message


def test_only_a_person_takes_up_a_cancelled_feature(project):
    project.start("a")
    project.update("a", "cancelled", by_agent=True)
    for status in ("pending", "blocked", "in_progress", "done"):
        assert "harness feature reopen" in project.refusal("a", status, by_agent=True)
    feature = project.update("a", "in_progress")["updated"]
    assert (feature["status"], feature["earlier"][0]["status"]) == ("in_progress", "cancelled")
    assert project.update("a", "blocked")["updated"]["status"] == "blocked"


def test_a_reopened_feature_keeps_its_trail_and_proves_itself_again(project):
    project.start("a", sdd=True)
    project.write_evidence("a")
    closed = project.close("a")["updated"]
    project.add("b", depends_on=["a"])
    project.close("b")
    assert "harness feature reopen" in project.refusal("a", "pending")
    reopen_feature(project.repo, "a")
    trail = read_trail(project.repo, "a")
    assert trail["feature"]["earlier"][0]["receipts"] == closed["receipts"]
    assert (trail["approval"]["state"], trail["events"][-1]["outcome"]) == ("valid", "done")
    assert ([each["name"] for each in project.history], project.failures()) == (["b"], {})
    project.update("a", "in_progress")
    project.write({"app.py": "print(2)\n"})
    refusal = project.refusal("a", "done")
    assert "There is no verdict" in refusal and "Files have changed" in refusal
    project.run_tests()
    project.update("a", "done", review="Verdict: APPROVED")
    assert (project.backlog, project.failures()) == ([], {})


def test_what_cannot_be_reopened(project):
    project.close(project.add("a"))
    project.add("b", depends_on=["a"])
    project.update("b", "in_progress")
    for name, why in (("a", "is in progress and depends on"), ("b", "is open")):
        with pytest.raises(HarnessError, match=why):
            reopen_feature(project.repo, name)


def test_ready_features_come_by_priority_then_age(project):
    for name, priority in (("late", "low"), ("old", None), ("new", 2), ("first", "P0")):
        project.add(name, priority=priority)
    project.add("waits", depends_on=["old"], priority=0)
    for name in ("draft", "waiting", "approved"):
        project.add(name, sdd=True, priority=1)
        project.write_spec(name)
    project.update("waiting", "spec_ready")
    project.approve("approved")
    assert ready(project) == ["first", "approved", "old", "new", "late"]
    assert project.summary.next_ready["name"] == "first"
    project.write_spec("approved", design="Decision: another.")
    backlog = Backlog(project.repo)
    states = [Listing(backlog).spec_state(each) for each in backlog.open[-3:]]
    assert (states, "approved" in ready(project)) == (["draft", "waiting", "changed"], False)


def test_a_priority_and_a_ticket_are_set_checked_and_cleared(project):
    project.add("a", priority="high", ticket=" https://tracker.example/7 ")
    assert [project.backlog[0][key] for key in ("priority", "ticket")] == [
        1,
        "https://tracker.example/7",
    ]
    assert "from 0" in project.refusal("a", priority="7")
    assert "one line" in project.refusal("a", ticket="a\nb")
    cleared = project.update("a", priority="none", ticket="")["updated"]
    assert not {"priority", "ticket"} & cleared.keys()


def test_the_minimal_brief_names_a_spec_that_waits(project):
    name = "é" * 70
    feature_id = project.add(name, sdd=True)
    project.write_spec(name)
    project.add("ü" * 70)
    project.update(name, "spec_ready")
    brief = StatusReader(project.repo).read("brief_minimal")
    assert f"awaits_approval={feature_id}:éé" in brief["startup_brief"]
    assert len(compact(brief["startup_brief"]).encode()) < 300
    project.approve(feature_id)
    assert "awaits" not in StatusReader(project.repo).read("brief_minimal")["startup_brief"]


def test_a_teammate_starts_beside_a_feature_that_was_merged_in_part(project):
    project.git("switch", "--quiet", "--create", "first")
    project.start("a")
    project.add("b")
    assert "is in progress here" in project.refusal("b", "in_progress")
    project.commit()
    git(project.root.parent, "clone", "--quiet", project.root, "teammate")
    teammate = Project(project.root.parent / "teammate")
    teammate.git("switch", "--quiet", "--create", "second")
    teammate.update("b", "in_progress")
    assert (teammate.summary.active["name"], teammate.failures()) == ("b", {})


@pytest.mark.parametrize("switched", [False, True])
def test_a_start_claims_the_feature_among_worktrees(project, switched):
    project.add("a")
    side = worktree(project)
    side.update("a", "in_progress")
    if switched:
        side.git("switch", "--quiet", "--create", "later")
    project.run_tests()
    for status in ("in_progress", "done", "cancelled"):
        assert f"in another worktree, {side.root}" in project.refusal("a", status)
    assert (ready(project), project.summary.next_ready) == ([], None)
    side.update("a", "pending")
    assert ready(project) == ["a"]
    project.update("a", "in_progress")
    assert str(project.root) in side.refusal("a", "in_progress")


def test_a_worktree_that_only_inherited_a_feature_has_no_claim(project):
    project.start("a")
    side = worktree(project)
    side.run_tests()
    assert "in another worktree" in side.refusal("a", "done")
    project.update("a", "blocked")
    project.update("a", "in_progress")
    assert project.close("a")["updated"]["status"] == "done"


def test_a_removed_worktree_has_no_claim(project):
    project.add("a")
    side = worktree(project)
    side.update("a", "in_progress")
    shutil.rmtree(side.root)
    assert project.update("a", "in_progress")["updated"]["branch"] == "main"


def test_of_two_starts_at_once_one_wins(project, monkeypatch):
    project.add("a")
    sides = project, worktree(project)
    both_checked, judge = threading.Barrier(2), update.may_become

    def judge_then_wait(*arguments):
        ruling = judge(*arguments)
        try:
            both_checked.wait(0.5)
        finally:
            return ruling  # noqa: B012 (under the lock the other never comes)

    monkeypatch.setattr(update, "may_become", judge_then_wait)
    with ThreadPoolExecutor() as pool:
        starts = [pool.submit(side.update, "a", "in_progress") for side in sides]
    assert sorted(start.exception() is None for start in starts) == [False, True]


def test_with_files_two_clones_each_work_on_their_own_main(root):
    ours = Project.seeded(root, scaffold={"state": "files"})
    ours.add("a")
    ours.add("b")
    ours.commit()
    git(root.parent, "clone", "--quiet", root, "teammate")
    theirs = Project(root.parent / "teammate")
    ours.update("a", "in_progress")
    ours.commit()
    theirs.git("pull", "--quiet")
    assert theirs.summary.active is None
    theirs.update("b", "in_progress")
    theirs.commit()
    ours.git("pull", "--quiet", theirs.root)
    assert [side.summary.active["name"] for side in (ours, theirs)] == ["a", "b"]
    assert ours.failures() == {}


def test_a_dependency_is_named_and_not_only_numbered(project):
    first = project.add("hex_codec")
    project.add("rotate", depends_on=[first])
    assert f"feature {first}:hex_codec" in project.refusal("rotate", "in_progress")
    assert read_trail(project.repo, "rotate")["waits_for_labels"] == [f"{first}:hex_codec"]


def test_an_unknown_name_gets_a_hint_that_fits(project):
    project.add("hex_codec")
    dropped = project.add("dropme")
    assert "Did you mean 'hex_codec'?" in project.refusal("HEX", "blocked")
    assert "Did you mean" not in project.refusal("nope", "blocked")
    backlog = Backlog(project.repo)
    path = backlog.path_of(backlog.get(dropped))
    path.write_text("{ x")
    with pytest.raises(HarnessError, match=f"{path.name}:1:3"):
        read_trail(project.repo, "dropme")
