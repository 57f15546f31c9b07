"""What is particular to the `files` format. The workflow's other tests run in both."""

import subprocess
import sys
import time

import pytest

from tests.support import snapshot
from tests.workflow.project import FILES, Project
from workflow.actions import write_notes
from workflow.actions.repair import apply_repairs
from workflow.backlog import ids
from workflow.backlog.store import Backlog, read_backlog
from workflow.checks.registry import check_workflow
from workflow.progress.notes import NEXT_STEP, PLAN
from workspace import files
from workspace.errors import HarnessError


@pytest.fixture
def project(root):
    return Project.seeded(root, **FILES)


def names(features):
    return [feature["name"] for feature in features]


def fill(project, count):
    project.write(
        {
            f".harness/features/{n}.json": {"id": n, "name": f"f{n}", "status": "pending"}
            for n in range(1, count + 1)
        }
    )


def test_ids_are_random_and_short_and_the_order_is_by_age(project):
    added = [project.add(f"f{n}") for n in range(20)]
    assert all(100_000 <= each <= 999_999 for each in added) and added != sorted(added)
    assert [feature["id"] for feature in Backlog(project.repo).open] == added


def test_an_id_is_not_drawn_twice_even_where_its_file_is_broken(project, monkeypatch):
    monkeypatch.setattr(ids, "_RANDOM_IDS", range(1, 12))
    project.write({".harness/features/1.json": "{"})
    assert {project.add(f"f{n}") for n in range(10)} == set(range(2, 12))
    assert project.read(".harness/features/1.json") == "{"


def test_a_feature_closes_in_place_and_touches_no_file_of_another(project):
    other = project.start("other")
    write_notes.log(project.repo, "on other")
    project.update(other, "pending")
    project.commit()
    feature_id = project.start("a")
    write_notes.log(project.repo, "on a")
    project.close(feature_id)
    changed = project.git("status", "--porcelain", "--untracked-files=all").stdout.splitlines()
    assert changed == [
        f"?? .harness/features/{feature_id}.json",
        f"?? .harness/metrics/loops/{feature_id}_a.json",
        "?? .harness/progress/head_a.md",
        "?? .harness/progress/notes_a.md",
    ]
    assert "on a" in project.read(".harness/progress/notes_a.md")


def test_a_plan_from_before_the_start_goes_to_the_feature_and_a_log_to_the_history(project):
    project.commit()
    write_notes.set_section(project.repo, NEXT_STEP, "Read the ticket")
    assert project.summary.next_step == "Read the ticket"
    assert project.git("status", "--porcelain").stdout == ""
    write_notes.log(project.repo, "nothing in hand")
    [entry] = project.root.glob(".harness/progress/history/*.md")
    assert "nothing in hand" in entry.read_text("utf-8")
    feature_id = project.start("a")
    assert "Read the ticket" in project.read(".harness/progress/notes_a.md")
    project.close(feature_id)
    assert project.summary.next_step is None


def test_notes_stay_with_a_blocked_feature_on_its_branch_only(project):
    project.update(project.start("a"), "blocked")
    write_notes.set_section(project.repo, PLAN, "Ask for the key")
    assert "Ask for the key" in project.read(".harness/progress/notes_a.md")
    project.git("switch", "--quiet", "--create", "other")
    write_notes.set_section(project.repo, PLAN, "Something else")
    assert "Something else" not in project.read(".harness/progress/notes_a.md")


@pytest.mark.parametrize(
    ("content", "line"),
    [(b'{\n"id": 2,\n"name" "f2"}', 3), (b"[]", 1), (b'{"id": 2}', 1), (b"", 1), (b"\n\xff", 2)],
)
def test_a_broken_file_is_named_kept_and_hides_no_other(project, content, line):
    fill(project, 3)
    project.edit_backlog(2, depends_on=[2])
    project.write({".harness/features/2.json": content})
    [error] = [c for c in check_workflow(project.repo, 0) if c.severity == "error"][:1]
    assert (error.path, error.line) == (".harness/features/2.json", line)
    with pytest.raises(HarnessError, match=rf"2\.json:{line}.*does not write over it"):
        project.update(2, "blocked")
    with pytest.raises(HarnessError, match="cannot become in_progress"):
        project.update(3, "in_progress")
    project.close(1)
    project.add("new")
    apply_repairs(project.repo)
    assert names(read_backlog(project.repo).everything) == ["f1", "f3", "new"]
    assert (project.root / ".harness/features/2.json").read_bytes() == content


def test_a_file_with_a_bom_crlf_and_unknown_fields_is_read_and_keeps_them(project):
    record = b'\xef\xbb\xbf{\r\n"id": "7", "name": "a", "status": "pending", "team": {"x": 1}}\r\n'
    project.write({".harness/features/7.json": record})
    assert project.update(7, "blocked")["updated"]["team"] == project.backlog[0]["team"] == {"x": 1}


def test_a_change_reads_a_bounded_number_of_files(project, monkeypatch):
    fill(project, 60)
    time.sleep(0.03)  # Younger files are read again.
    project.add("first")  # reads them all
    read, read_bytes = set(), files.read_bytes
    monkeypatch.setattr(files, "read_bytes", lambda p, *a: read.add(p) or read_bytes(p, *a))
    project.update(30, "in_progress", description="changed")
    assert 1 <= len({path for path in read if path.parent.name == "features"}) < 20


def test_kept_outlines_follow_other_writers(project, watching):
    fill(project, 10)
    project.add("first")
    script = "from tests.workflow.project import *; import pathlib; "
    script += "Project(pathlib.Path(sys.argv[1])).add('theirs')"
    subprocess.run([sys.executable, "-c", script, project.root], check=True)
    assert names(read_backlog(project.repo).named("theirs")) == ["theirs"]
    project.edit_backlog(8, name="by_hand")
    assert names(Backlog(project.repo).named("by_hand")) == ["by_hand"]
    assert names(read_backlog(project.repo).named("by_hand")) == ["by_hand"]


def test_kept_outlines_follow_git(project, watching):
    fill(project, 10)
    project.commit()
    project.add("dropped")
    project.git("clean", "--quiet", "--force", ".harness/features")
    assert read_backlog(project.repo).open_count == 10


@pytest.mark.parametrize("config", [{}, FILES])
def test_the_backlog_is_read_at_a_revision_in_a_subfolder(root, config):
    project = Project.seeded(root / "service", **config)
    first = project.add("a")
    project.commit()
    project.close(first)
    project.add("b")
    before = snapshot(root)
    then = read_backlog(project.repo, revision="HEAD")
    assert (names(then.open), then.closed, then.get(first)["status"]) == (["a"], [], "pending")
    assert snapshot(root) == before
    with pytest.raises(HarnessError, match="does not know the revision 'nope'"):
        read_backlog(project.repo, revision="nope")
