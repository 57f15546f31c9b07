"""The gates on input that is seldom met."""

import pytest

from tests.mcp_server.client import in_process
from tests.support import harness
from tests.workflow.project import Project
from workflow.backlog.store import Backlog
from workflow.gates import edits, spec, transitions
from workflow.gates.requirements import openspec_headings
from workflow.gates.spec import Spec, spec_of
from workspace.errors import FileError, HarnessError

ASKING = (
    "- **FR-001**: It MUST export\n"
    + "Prose.\n" * 600
    + "- **FR-002**: It MUST keep rows for [NEEDS CLARIFICATION: how\n  long?]\n"
)


@pytest.mark.parametrize(
    ("line", "is_open"),
    [
        ("R1: a limit [NEEDS CLARIFICATION: per user?]", True),
        ("R1: a limit **[Needs clarification]**", True),
        ("R1: use `x` [NEEDS CLARIFICATION: never closed", True),
        ("- [x] No [NEEDS CLARIFICATION] markers remain", False),
        ("Use [NEEDS CLARIFICATION: specific question] for any assumption", False),
        ("Write `[NEEDS CLARIFICATION]` where unsure", False),
        ("<!-- [NEEDS CLARIFICATION: an example] -->", False),
        ("```\n[NEEDS CLARIFICATION: in code]\n```", False),
    ],
)
def test_which_markers_are_open_questions(line, is_open):
    asked = Spec("specs/a", {"spec.md": f"# A\n\n{line}\n\nMore.\n"}).open_questions
    assert asked == ([f"spec.md: {line}"] if is_open else [])


def test_open_questions_are_shown_at_approval_even_past_the_cut(project):
    project.write({"specs/export/spec.md": ASKING})
    project.add("export", sdd=True)
    question = "rows for [NEEDS CLARIFICATION: how long?]"
    printed = harness(project.root, "approve", "export", code=1).stdout
    assert question in printed.partition("== Open questions")[2]
    with in_process(project.root, answer=False) as client:
        client.error("harness_update", id="export", status="in_progress")
        project.write({"specs/export/spec.md": "- **FR-001**: It MUST export\n"})
        client.error("harness_update", id="export", status="in_progress")
    asking, settled = client.questions
    assert question in asking.partition("== specs/")[0] and "cut here" in asking
    assert "Open questions" not in settled


def test_a_spec_file_may_be_a_link_only_within_the_repo(project, tmp_path):
    feature, link = project.add("a", sdd=True), project.root / "specs/a/spec.md"
    link.parent.mkdir(parents=True)
    for target in (tmp_path / "outside.md", project.root / "inside.md"):
        target.write_text("- **FR-001**: It MUST work\n")
    link.symlink_to(tmp_path / "outside.md")
    assert "outside" in project.refusal(feature, "spec_ready")
    link.unlink()
    link.symlink_to(project.root / "inside.md")
    assert project.update(feature, "spec_ready")


def test_hidden_files_and_linked_folders_are_no_part_of_a_spec(project):
    files = ("specs/a/spec.md", "specs/a/.state/notes.md", "specs/a/deep/b.md", "other/c.md")
    project.write(dict.fromkeys(files, "- **FR-001**: It MUST work\n"))
    (project.root / "specs/a/linked").symlink_to(project.root / "other")
    read = spec_of(Backlog(project.repo).places, {"name": "a"})
    assert list(read.texts) == ["spec.md", "deep/b.md"]


def test_a_committed_spec_that_is_no_text_is_named_with_its_revision(project):
    project.write({"specs/a/spec.md": "R1".encode("utf-16")})
    project.commit()
    with pytest.raises(FileError, match=r"HEAD:specs/a/spec\.md.*UTF-8"):
        spec.spec_of(Backlog(project.repo).places, {"name": "a"}, "HEAD")


def test_a_requirement_heading_needs_a_name():
    assert list(openspec_headings(["### Requirement: ** #", "### Requirement: Login"])) == ["Login"]


def test_a_copy_of_a_start_cannot_be_resumed_while_its_branch_is_checked_out(project):
    """The other worktree's own state has moved on, so it holds no claim."""
    feature, other = project.start("a"), project.root.parent / "other"
    project.commit()
    project.git("worktree", "add", "--quiet", other)
    project.update(feature, "pending")
    assert "in progress on main, in another" in Project(other).refusal(feature, "in_progress")


def test_a_close_records_a_bounded_number_of_weakened_tests(project, monkeypatch):
    monkeypatch.setattr(transitions, "_RECORDED", 2)
    tests = [f"def test_{number}():\n    assert f() == {number}\n" for number in range(6)]
    project.write({"tests/test_a.py": "".join(tests)})
    project.commit()
    feature = project.start("a")
    project.write({"tests/test_a.py": tests[0]})
    recorded = project.close(feature)["updated"]["tests_weakened"]
    assert len(recorded) == 3 and recorded[-1]["message"] == "3 more"


def test_a_close_says_so_where_the_tests_could_not_be_compared(project, monkeypatch):
    def fail(*_):
        raise HarnessError("git gave up")

    project.commit()
    monkeypatch.setattr(transitions, "weakened_tests", fail)
    [recorded] = project.close(project.start("a"))["updated"]["tests_weakened"]
    assert recorded["message"] == "Tests were not compared: git gave up"


def test_source_is_not_locked_by_a_spec_that_nobody_waits_on(project):
    for name in ("dropped", "waiting"):
        project.write_spec(name)
        project.add(name, sdd=True)
    project.update("dropped", "cancelled")
    written = ["specs/dropped/design.md", "specs/waiting/design.md"]
    assert list(edits.unapproved_specs(Backlog(project.repo), written)) == written[1:]
    project.configure(gates={"approval": "merged"})  # With no remote, this clone cannot tell.
    assert edits.unapproved_specs(Backlog(project.repo), written) == {}


@pytest.mark.parametrize("state", ["list", "files"])
def test_a_cancelling_that_was_stored_as_blocked_is_still_one(project):
    stored = {"id": 1, "name": "a", "status": "blocked", "cancelled_at": "2026-01-01T00:00:00Z"}
    project.store([stored, {"id": 2, "name": "b", "status": "blocked"}])
    assert [each["status"] for each in Backlog(project.repo).open] == ["cancelled", "blocked"]
