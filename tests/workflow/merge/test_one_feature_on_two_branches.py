"""Merges that do conflict, or that git gets wrong by itself, and what `repair` makes of them."""

import itertools
import os
import shutil

import pytest

from tests.workflow.project import FILES, Project, list_only
from workflow.actions import write_notes
from workflow.actions.repair import apply_repairs, pending_repairs
from workflow.backlog import ids
from workflow.checks.registry import check_workflow
from workflow.views.loop_status import loop_status
from workflow.views.trail import read_trail

IN_BOTH_FORMATS = True


def merge_and_repair(project, other):
    project.merge(other, check=False)
    apply_repairs(project.repo)
    assert project.git("ls-files", "--unmerged").stdout == ""
    assert pending_repairs(project.repo) == []


@pytest.mark.parametrize("closer_merges", [True, False])
def test_the_evidence_is_found_after_a_rename_here_and_a_close_there(project, closer_merges):
    feature_id = project.add("old", sdd=True)
    project.write_spec("old")
    project.approve(feature_id)
    project.commit()
    closer = project.clone()
    project.update(feature_id, name="new")
    closer.update(feature_id, "in_progress")
    closer.write_evidence("old")
    closer.close(feature_id)
    merged, other = (closer, project) if closer_merges else (project, closer)
    merge_and_repair(merged, other)
    assert [(f["name"], f["status"]) for f in merged.history + merged.backlog] == [("new", "done")]
    assert "test_header" in str(read_trail(merged.repo, feature_id)["evidence"])
    assert merged.failures() == {}


@pytest.mark.parametrize("aside", ["blocked", "pending"])
@pytest.mark.parametrize("started_on_main", [True, False])
def test_a_feature_resumed_after_a_squash_stays_in_progress(project, aside, started_on_main):
    feature_id = project.start("a") if started_on_main else project.add("a")
    project.commit()
    project.git("switch", "--quiet", "--create", "topic")
    project.update(feature_id, "in_progress")
    project.update(feature_id, aside)
    project.commit()
    project.git("switch", "--quiet", "main")
    project.git("merge", "--squash", "topic")
    project.git("commit", "--message", "squashed")
    project.git("switch", "--quiet", "topic")
    project.update(feature_id, "in_progress")
    project.commit()
    project.git("merge", "--no-edit", "main", check=False)
    apply_repairs(project.repo)
    assert project.summary.active["id"] == feature_id
    assert loop_status(project.repo)["loop"]["termination"]["status"] == "open"
    assert project.failures() == {}


def test_both_dependencies_stay_when_two_clones_chose_one_id(project):
    project.add("first")
    project.commit()
    other = project.clone()
    for side, name in ((project, "ours"), (other, "theirs")):
        assert side.add(name) == 2
        side.update(1, depends_on=[2])
    merge_and_repair(project, other)
    by_name = {feature["name"]: feature for feature in project.backlog}
    assert by_name["ours"]["id"] == 2 != by_name["theirs"]["id"]
    assert by_name["first"]["depends_on"] == [2, by_name["theirs"]["id"]]
    assert project.failures() == {}


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("committed", [True, False])
def test_markers_that_were_staged_or_committed_are_resolved(project, style, committed):
    feature_id = project.start("a")
    project.git("config", "merge.conflictStyle", style)
    project.commit()
    other = Project(shutil.copytree(project.root, project.root.parent / "copy"))
    for side, word in ((project, "ours"), (other, "theirs")):
        side.update(feature_id, description=word)
        write_notes.log(side.repo, f"{word} was here")
        side.event(feature_id, "plan", verification=word)
    assert project.merge(other, check=False).returncode
    project.commit() if committed else project.git("add", "--all")
    errors = [c for c in check_workflow(project.repo, 0) if c.severity == "error"]
    assert errors and {error.fix_command for error in errors} == {"harness repair"}
    apply_repairs(project.repo)
    [feature] = project.backlog
    assert (feature["description"], feature["merge_conflicts"]) == (
        "ours",
        [{"description": "theirs"}],
    )
    assert "ours was here" in project.notes and "theirs was here" in project.notes
    assert project.git("grep", "--cached", "<<<<<<<", check=False).stdout == ""
    assert project.failures() == {"workflow.merge_conflicts": "warn"}


@list_only
def test_committed_markers_between_two_added_features_keep_both(project):
    project.commit()
    other = project.clone()
    project.add("ours")
    other.add("theirs")
    project.merge(other, check=False)
    project.commit()
    apply_repairs(project.repo)
    assert [(f["id"], f["name"]) for f in project.backlog] == [(1, "ours"), (2, "theirs")]


class KilledError(BaseException):
    pass


def test_a_rename_that_stops_at_any_write_is_finished_or_undone(project, tmp_path, monkeypatch):
    feature_id = project.start("old", sdd=True)
    project.write_evidence("old")
    write_notes.log(project.repo, "a note")
    project.run_tests()
    replace, outcomes = os.replace, set()
    for fatal in itertools.count():
        copy, writes = (
            Project(shutil.copytree(project.root, tmp_path / str(fatal))),
            itertools.count(),
        )

        def replace_or_die(source, target, fatal=fatal, writes=writes):
            if next(writes) == fatal:
                shutil.copy(source, f"{source}.harness-tmp") if "-tmp" in str(source) else None
                raise KilledError
            replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", replace_or_die)
            try:
                copy.update(feature_id, name="new")
                break
            except KilledError:
                pass
        apply_repairs(copy.repo)
        name = copy.backlog[0]["name"]
        outcomes.add(name)
        assert os.listdir(copy.root / "specs") == [name]
        assert not list(copy.root.rglob("*.harness-tmp"))
        assert copy.failures() == {} and copy.notes.count("a note") == 1
        copy.close(feature_id)
    assert outcomes == {"old", "new"}


def test_a_file_under_a_former_name_stays_with_the_feature_that_took_the_name(project):
    project.update(project.add("a"), name="b")
    project.add("a")
    project.write_evidence("a")
    apply_repairs(project.repo)
    assert (project.root / ".harness/progress/impl_a.md").exists()


def test_two_clones_that_repair_one_collision_draw_the_same_id(root, monkeypatch):
    project = Project.seeded(root, **FILES)
    project.commit()
    other = project.clone()
    with monkeypatch.context() as patch:
        patch.setattr(ids, "_RANDOM_IDS", [7])
        project.start("ours")
        other.start("theirs")
    project.merge(other, check=False)
    twin = Project(shutil.copytree(root, root.parent / "twin"))
    for each in (project, twin):
        apply_repairs(each.repo)
    assert project.backlog == twin.backlog and project.failures() == {}
    assert loop_status(project.repo, project.backlog[1]["id"])["feature_name"] == "theirs"
    stored = {path.stem for path in root.glob(".harness/features/*.json")}
    assert stored == {str(feature["id"]) for feature in project.backlog}
