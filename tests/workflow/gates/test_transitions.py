"""Specs where they lie, evidence in the closing call, real tests, and approval by merging."""

import sys

import pytest

from tests.support import git, harness
from tests.workflow.gates.test_spec_forms import KIRO, ONE_FILE
from tests.workflow.project import PYTHON, Project
from workflow.actions.approve import waiting_request
from workflow.backlog.store import Backlog
from workflow.gates.approval import approval_of
from workflow.gates.run_tests import run_declared_commands
from workflow.gates.spec import spec_of
from workflow.gates.transitions import may_become
from workflow.views.trail import read_trail
from workspace.errors import HarnessError

IN_BOTH_FORMATS = True

TESTS = "def test_header():\n    assert 1 == 1\n\ndef test_quoting():\n    assert 2 == 2\n"
REAL = "R1 -> tests/test_a.py::test_header\nR2 -> tests/test_a.py::test_quoting"
GHOST = REAL.replace("tests/test_a.py::test_quoting", "tests/nope.py::test_ghost")
YES = "Verdict: APPROVED"


def codes(project, name, status):
    backlog = Backlog(project.repo)
    return may_become(backlog, backlog.named(name)[0], status, None).codes


def test_a_spec_is_taken_where_it_lies(project):
    project.write({f".kiro/specs/export/{name}": content for name, content in KIRO.items()})
    project.add("a", spec=str(project.root / ".kiro/specs/export/requirements.md"))
    project.update("a", "spec_ready", name="b")
    assert project.backlog[0]["spec_folder"] == ".kiro/specs/export"
    assert codes(project, "b", "in_progress") == {"approval"}
    assert "SHALL quote commas" in waiting_request(project.repo, "b").details()
    project.approve("b")
    project.update("b", "in_progress")
    project.write({"tests/test_a.py": TESTS})
    project.run_tests()
    project.write({".kiro/specs/export/design.md": "Another.\n"})
    assert "approval" in codes(project, "b", "done")
    project.write({".kiro/specs/export/design.md": KIRO["design.md"]})
    project.write({".kiro/specs/export/tasks.md": KIRO["tasks.md"].replace("[ ]", "[x]")})
    assert "Map Requirement 2 to" in project.refusal("b", "done", evidence="1 -> test_header")
    project.update("b", "done", evidence="1.1, 1.2 -> test_header\n2.1 -> test_quoting", review=YES)
    (project.root / ".kiro").rename(project.root / "archive")
    assert project.failures() == {}
    assert read_trail(project.repo, "b")["spec"]["problems"] == []


@pytest.mark.parametrize(
    ("folder", "why"),
    [
        ("nowhere", "no such folder"),
        (".", "not the folder of one spec"),
        (".git", "not the folder of one spec"),
        (".harness", "not the folder of one spec"),
        ("..", "outside the repo"),
    ],
)
def test_what_is_no_spec_folder(project, folder, why):
    with pytest.raises(HarnessError, match=why):
        project.add("a", spec=folder)
    assert project.backlog == []


def test_giving_an_approved_feature_another_spec_voids_the_approval(project):
    project.start("a", sdd=True)
    project.write({"easy/spec.md": ONE_FILE["spec.md"]})
    project.update("a", spec="easy")
    assert "approval" in codes(project, "a", "done")


def test_a_spec_that_2_0_0_approved_still_closes(project):
    project.add("a", sdd=True)
    project.write_spec("a", requirements="```\nR1: a\nR2: b\n```\n")
    assert codes(project, "a", "spec_ready") == {"spec"}
    digest = spec_of(Backlog(project.repo).places, project.backlog[0]).digest
    project.edit_backlog(0, approval={"by": "x", "at": "x", "spec_digest": digest})
    project.write({"tests/test_a.py": TESTS})
    project.run_tests()
    assert "Map R1, R2" in project.refusal("a", "done")
    project.update("a", "done", evidence=REAL, review=YES)


@pytest.fixture
def worked(project):
    project.write({"specs/a/spec.md": ONE_FILE["spec.md"], "tests/test_a.py": TESTS})
    project.commit()
    project.approve(project.add("a", sdd=True))
    project.update("a", "in_progress")
    return project


def test_evidence_in_the_closing_call_passes_the_same_gates_and_is_kept(worked):
    worked.run_tests()
    impl = worked.root / ".harness/progress/impl_a.md"
    assert "no verdict" in worked.refusal("a", "done", evidence=REAL)
    assert "does not approve" in worked.refusal("a", "done", evidence=REAL, review="REJECTED")
    assert "with the status done" in worked.refusal("a", "blocked", evidence=REAL)
    assert not impl.exists()
    impl.write_text("My notes.\n")
    worked.update("a", "done", name="b", evidence=REAL, review=YES)
    assert worked.read(".harness/progress/impl_b.md") == f"My notes.\n\n{REAL}\n"
    assert worked.failures() == {}


def test_a_refusal_of_evidence_in_the_call_names_the_argument_and_no_file(worked):
    worked.run_tests()
    inline = "Self-reviewed. Verdict: APPROVED"
    refusal = worked.refusal("a", "done", evidence="Both are tested.", review=inline)
    assert "The verdict in `review` needs a line of its own" in refusal
    assert "Map R1, R2 to a test in `evidence`" in refusal and ".md" not in refusal
    assert ".md" not in worked.refusal("a", "done", evidence=REAL, review="REJECTED")
    worked.update("a", "done", evidence=REAL, review=inline.replace(". ", ".\n"))


def test_the_layouts_of_a_spec_are_told_once_and_the_one_file_first(project):
    added = harness(project.root, "feature", "add", "x", "--sdd", "--start", code=1)
    assert "Write its spec first" in added.stderr
    for said in (added.stdout + added.stderr, project.refusal("x", "spec_ready")):
        assert said.count("specs/x/spec.md") == said.count("specs/x/design.md") == 1
        assert said.index("specs/x/spec.md") < said.index("specs/x/spec_summary.md")


def test_a_missing_test_keeps_it_open_with_nothing_configured(worked):
    worked.write_evidence("a", impl=GHOST)
    said = "R2 cites tests/nope.py::test_ghost, but there is no such file."
    assert read_trail(worked.repo, "a")["tests_missing"][0]["message"] == said
    worked.run_tests()
    assert said in worked.refusal("a", "done")
    worked.write_evidence("a", impl=REAL)
    assert "tests_missing" not in worked.update("a", "done")["updated"]


def test_a_feature_that_closed_on_a_missing_test_before_still_verifies(worked):
    worked.write_evidence("a", impl=REAL)
    worked.close("a")
    worked.write_evidence("a", impl=GHOST)
    assert worked.failures() == {}


def test_a_check_by_hand_closes_once_it_says_how(worked):
    worked.run_tests()
    first = "R1 -> unchanged: tests/test_a.py::test_header"
    assert "Map R2" in worked.refusal("a", "done", evidence=f"{first}\nR2 -> manual:", review=YES)
    by_hand = "R2 -> **Manual:** opened tests/nope.py's page"
    ghost = f"R1 -> unchanged: tests/test_a.py::test_ghost\n{by_hand}"
    assert "no test of that name" in worked.refusal("a", "done", evidence=ghost, review=YES)
    worked.update("a", "done", evidence=f"{first}\n{by_hand}", review=YES)
    evidence = read_trail(worked.repo, "a")["evidence"]
    assert (evidence["manual"], evidence["unchanged"], evidence["tests"]) == (
        {"R2": "opened tests/nope.py's page"},
        ("R1",),
        {"R1": ["tests/test_a.py::test_header"]},
    )


@pytest.mark.skipif(sys.platform == "win32", reason="the command quotes a POSIX path")
def test_under_real_pytest_a_skipped_test_proves_nothing(worked):
    command = f"{PYTHON} -B -m pytest -q -p no:cacheprovider"
    worked.configure(testing={"fastCommand": command})
    skipping = TESTS.replace("assert 2 == 2", "import pytest; pytest.skip()")
    worked.write({"tests/test_a.py": skipping})
    list(run_declared_commands(worked.repo, worked.repo.config()))
    refusal = worked.refusal("a", "done", evidence=REAL, review=YES)
    assert "test_quoting, which was skipped" in refusal and "R1" not in refusal
    worked.write({"tests/test_a.py": TESTS})
    list(run_declared_commands(worked.repo, worked.repo.config()))
    worked.update("a", "done", evidence=REAL, review=YES)


def test_a_close_records_the_tests_weakened_since_the_start(worked):
    worked.write({"tests/test_a.py": TESTS.partition("\n\n")[0]})
    worked.commit()
    worked.write_evidence("a", impl="R1, R2 -> test_header")
    said = "tests/test_a.py::test_quoting was removed"
    assert said in worked.close("a")["next"]
    assert [each["message"] for each in read_trail(worked.repo, "a")["tests_weakened"]] == [said]
    assert "tests_weakened" not in worked.close(worked.start("b"))["updated"]


def test_tests_that_the_default_branch_removed_are_not_held_against_a_feature(project):
    project.write({"tests/test_a.py": TESTS})
    project.commit()
    project.git("switch", "--quiet", "--create", "topic")
    project.start("a")
    project.commit()
    project.git("switch", "--quiet", "main")
    project.write({"tests/test_a.py": ""})
    project.commit()
    project.git("switch", "--quiet", "topic")
    project.git("merge", "--quiet", "--no-edit", "main")
    assert "tests_weakened" not in project.close("a")["updated"]


@pytest.fixture
def cloned(project):
    """A clone of `project`, where a spec counts once `project` has it."""
    project.configure(gates={"approval": "merged"})
    project.commit()
    git(project.root.parent, "clone", "--quiet", project.root, "clone")
    clone = Project(project.root.parent / "clone")
    clone.git("switch", "--quiet", "--create", "topic")
    clone.write({"specs/a/spec.md": ONE_FILE["spec.md"]})
    clone.add("a", sdd=True)
    return clone


def merge(project, clone):
    clone.commit()
    project.git("pull", "--quiet", "--ff-only", clone.root, "topic")
    clone.git("fetch", "--quiet")


def test_a_merged_spec_is_approved(project, cloned):
    merge(project, cloned)  # but only as pending
    cloned.update("a", "spec_ready")
    assert "is not on origin/main" in cloned.refusal("a", "in_progress")
    assert (cloned.failures(), len(cloned.summary.awaiting_approval)) == ({}, 1)
    merge(project, cloned)
    assert cloned.summary.next_ready["name"] == "a"
    approval = cloned.update("a", "in_progress")["updated"]["approval"]
    assert (approval["via"], approval["by"]) == ("merged", "origin/main")
    cloned.write({"specs/a/spec.md": ONE_FILE["spec.md"] + "\nLess.\n", "tests/test_a.py": TESTS})
    cloned.run_tests()
    assert "differs from origin/main's" in cloned.refusal("a", "done", evidence=REAL, review=YES)
    assert cloned.failures() == {"workflow.approval": "error"}
    cloned.write({"specs/a/spec.md": ONE_FILE["spec.md"].replace("[ ]", "[x]")})
    cloned.update("a", "done", evidence=REAL, review=YES)
    assert cloned.failures() == {}


def test_no_edit_on_the_branch_forges_a_merged_approval(cloned):
    with pytest.raises(HarnessError, match="review and merge"):
        cloned.approve("a")
    spec = spec_of(Backlog(cloned.repo).places, cloned.backlog[0])
    forged = {"by": "origin/main", "at": "x", "via": "merged", "spec_digest": spec.digest}
    cloned.edit_backlog(0, status="spec_ready", approval=forged)
    cloned.commit()
    assert codes(cloned, "a", "in_progress") == {"approval"}
    cloned.configure()
    feature = cloned.backlog[0]
    assert approval_of(cloned.repo, feature, spec, mode="merged", base="main").state == "missing"
    assert approval_of(cloned.repo, feature, spec, mode="merged", base="topic").state == "valid"


def test_without_a_remote_a_merged_approval_says_what_to_fetch(project):
    project.configure(gates={"approval": "merged"})
    project.add("a", sdd=True)
    project.write_spec("a")
    assert "git fetch origin" in project.refusal("a", "in_progress")
