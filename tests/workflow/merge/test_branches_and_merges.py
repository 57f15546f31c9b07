import json
import os
import random
import shutil

import pytest

from tests.support import git, read_json
from tests.workflow.project import Project, list_only
from workflow.actions import write_notes
from workflow.actions.repair import apply_repairs, pending_repairs
from workflow.merge.attributes import DRIVER_COMMAND, MERGED_BY_FORMAT, MERGED_FILES
from workflow.merge.records import merge_features
from workflow.progress.notes import NEXT_STEP, PLAN
from workflow.sequences import merge_items
from workflow.views.loop_status import loop_status
from workspace.errors import FileError

IN_BOTH_FORMATS = True

BACKLOG = ".harness/feature_list.json"


@pytest.fixture
def project(project):
    patterns = MERGED_BY_FORMAT["files"] if project.in_files else MERGED_FILES
    project.write({".harness/.gitattributes": "".join(f"{p} merge=harness\n" for p in patterns)})
    project.git("config", "merge.harness.driver", DRIVER_COMMAND)
    project.commit()
    return project


def worktree(project, name, *options):
    path = project.root.parent / name
    project.git("worktree", "add", "--quiet", *options, path)
    return Project(path)


def clone(project):
    path = project.root.parent / "clone"
    git(project.root.parent, "clone", "--quiet", project.root, path)
    return Project(path)


def merge(project, other, **options):
    project.commit()
    other.commit()
    project.git("fetch", "--quiet", other.root, "HEAD")
    return project.git("merge", "--no-edit", "FETCH_HEAD", **options)


def names(features):
    return [(feature["id"], feature["name"]) for feature in features]


@pytest.mark.parametrize("options", [(), ("--detach",)])
@list_only
def test_a_worktree_starts_its_own_feature_and_the_merge_verifies(project, options):
    project.start("a")
    write_notes.set_section(project.repo, PLAN, "Plan of a")
    project.commit()
    other = worktree(project, "side", *options)
    assert other.summary.active is None
    assert "in another worktree" in other.refusal(1, "in_progress")
    assert (project.add("b"), other.start("c"), project.add("d")) == (2, 3, 4)
    assert "Plan of a" not in other.current
    write_notes.log(project.repo, "ours")
    write_notes.log(other.repo, "theirs")
    merge(project, other)
    assert project.failures() == {}
    assert (project.summary.active["id"], other.summary.active["id"]) == (1, 3)
    assert sorted(names(project.backlog)) == [(1, "a"), (2, "b"), (3, "c"), (4, "d")]
    apply_repairs(project.repo)
    assert all(words in project.current for words in ("1:a", "Plan of a", "ours", "theirs"))


def test_a_close_in_a_worktree_does_not_take_the_notes_of_the_main_one(project):
    project.start("a")
    write_notes.set_section(project.repo, NEXT_STEP, "Step of a")
    project.commit()
    other = worktree(project, "side")
    other.close(other.start("b"))
    merge(project, other)
    assert project.summary.next_step == "Step of a"
    write_notes.set_section(project.repo, NEXT_STEP, "Later step of a")
    apply_repairs(project.repo)
    assert project.summary.next_step == "Later step of a"


def test_a_new_worktree_neither_shows_nor_replaces_the_next_step_of_another(project):
    project.start("a")
    write_notes.set_section(project.repo, NEXT_STEP, "Step of a")
    project.commit()
    other = worktree(project, "side")
    assert other.summary.next_step is None
    write_notes.set_section(other.repo, NEXT_STEP, "Step of b")
    other.start("b")
    assert other.summary.next_step == "Step of b"
    other.close(2)
    merge(project, other)
    assert project.summary.next_step == "Step of a"


def test_a_new_branch_keeps_the_active_feature(project):
    project.start("a")
    project.git("switch", "--quiet", "--create", "topic")
    assert project.summary.active["id"] == 1
    assert "1:a is in progress here" in project.refusal(project.add("b"), "in_progress")
    assert project.update(1, "in_progress")["updated"]["branch"] == "topic"


def test_a_removed_worktree_holds_no_branch(project):
    other = worktree(project, "side")
    other.start("a")
    merge(project, other)
    assert project.summary.active is None
    shutil.rmtree(other.root)
    assert project.summary.active["id"] == 1


@list_only
def test_closes_on_two_branches_merge_without_conflict(project):
    for name in "abc":
        project.add(name)
    project.commit()
    other = worktree(project, "side")
    for side, feature_id in ((project, 1), (other, 2)):
        side.update(feature_id, "in_progress")
        write_notes.log(side.repo, f"note {feature_id}")
        side.close(feature_id)
        write_notes.append_session(side.repo, {"agent": f"agent {feature_id}"})
    project.update(3, name="renamed")
    other.update(3, description="described")
    other.update(1, description="edited while the other side closed it")
    merge(project, other)
    assert names(project.history) == [(1, "a"), (2, "b")]
    assert project.summary.total_features == 1
    apply_repairs(project.repo)
    assert [(f["name"], f["description"]) for f in project.backlog] == [("renamed", "described")]
    past = project.read(".harness/progress/history.md")
    assert [past.count(words) for words in ("note 1", "note 2", "agent 1", "agent 2")] == [1] * 4
    assert "edited while" in json.dumps(project.history[0])


def test_events_of_one_loop_from_two_branches_are_all_kept(project):
    project.start("a")
    project.event(1, "plan")
    project.commit()
    other = clone(project)
    project.event(1, "execute", verification="ours")
    other.event(1, "execute", verification="theirs")
    merge(project, other)
    events = loop_status(project.repo)["loop"]["events"]
    assert [event.get("verification") for event in events] == [None, "ours", "theirs"]
    assert project.failures() == {}


@pytest.mark.parametrize("their_name", ["theirs", "ours"])
@list_only
def test_clones_that_chose_one_id_keep_both_features(project, their_name):
    other = clone(project)
    other.git("switch", "--quiet", "--create", "topic")
    project.start("ours")
    project.add("after ours", depends_on=[1])
    other.event(other.start(their_name), "plan")
    other.add("after theirs", depends_on=[1])
    merge(project, other, check=their_name != "ours")
    assert project.failures()["workflow.ids.unique"] == "error"
    apply_repairs(project.repo)
    assert [(f["id"], f["name"], f.get("depends_on")) for f in project.backlog] == [
        (1, "ours", None),
        (2, "after ours", [1]),
        (3, their_name, None),
        (4, "after theirs", [3]),
    ]
    assert [loop_status(project.repo, n)["loop"]["phase"] for n in (1, 3)] == ["plan", "execute"]
    assert "error" not in project.failures().values()
    assert project.git("ls-files", "--unmerged").stdout == ""

    other.update(2, description="edited under its old id")
    merge(project, other)
    assert len(project.backlog) == 4
    assert project.backlog[3]["description"] == "edited under its old id"


@pytest.mark.parametrize("trouble", ["no driver", "not on PATH"])
@list_only
def test_without_the_driver_a_merge_stops_with_markers_and_repair_keeps_both(project, trouble):
    other = worktree(project, "side")
    for side, name in ((project, "ours"), (other, "theirs")):
        side.start(name)
        write_notes.log(side.repo, f"note of {name}")
    folders = os.environ["PATH"].split(os.pathsep)
    path = os.pathsep.join(each for each in folders if not shutil.which("harness", path=each))
    if trouble == "no driver":
        project.git("config", "--remove-section", "merge.harness")
    assert merge(project, other, check=False, env={"PATH": path}).returncode == 1
    assert all(words in project.read(BACKLOG) for words in ("<<<<<<<", '"ours"', '"theirs"'))
    assert project.failures().keys() == {"workflow.feature_list.valid", "workflow.progress.valid"}
    with pytest.raises(FileError, match=r"current\.md:5: holds merge conflict markers"):
        write_notes.log(project.repo, "would be lost")
    assert len(pending_repairs(project.repo)) == 2
    apply_repairs(project.repo)
    project.git("commit", "--no-edit")
    assert names(project.backlog) == [(1, "ours"), (2, "theirs")]
    assert all(f"note of {name}" in project.current for name in ("ours", "theirs"))
    assert project.failures() == {}
    assert project.git("status", "--porcelain").stdout == ""


@list_only
def test_a_rebase_through_a_renumbering_keeps_the_feature_with_its_loop(project):
    other = clone(project)  # It has no driver, so the rebase stops.
    project.start("upstream")
    write_notes.log(project.repo, "a note")
    project.commit()
    other.git("switch", "--quiet", "--create", "topic")
    other.start("mine")
    other.commit()
    other.event(1, "plan")
    other.close(1)
    other.commit()
    other.git("fetch", "--quiet")
    assert other.git("rebase", "origin/main", check=False).returncode == 1
    other.git("config", "merge.harness.driver", DRIVER_COMMAND)
    apply_repairs(other.repo)
    other.git("rebase", "--continue", env={"GIT_EDITOR": "true"})
    assert other.git("status", "--porcelain").stdout == ""
    apply_repairs(other.repo)
    assert (names(other.backlog), names(other.history)) == ([(1, "upstream")], [(2, "mine")])
    assert loop_status(other.repo, 2)["loop"]["phase"] == "done"
    assert other.failures() == {}


@list_only
def test_a_loop_started_under_a_former_id_keeps_its_spent_budget(project):
    other = clone(project)
    project.add("ours")
    other.add("theirs")
    merge(project, other)
    apply_repairs(project.repo)
    other.update(1, "in_progress")
    other.spend_budget(1)
    merge(project, other)
    apply_repairs(project.repo)
    project.run_tests()
    assert "harness approve 2" in project.refusal(2, "done")
    project.approve(2)
    assert os.listdir(project.root / ".harness/metrics/loops") == ["2_theirs.json"]


def test_a_close_stands_although_the_other_branch_spent_the_budget(project):
    project.start("a")
    project.commit()
    other = clone(project)
    project.spend_budget(1)
    other.close(1)
    merge(project, other)
    assert project.failures() == {}
    assert len(loop_status(project.repo, 1)["loop"]["events"]) == 3


@list_only
def test_two_edits_of_one_field_stop_the_merge_and_neither_is_lost(project):
    project.add("a")
    project.commit()
    other = worktree(project, "side")
    project.update(1, description="our words")
    other.update(1, description="their words")
    assert merge(project, other, check=False).returncode == 1
    conflicted = project.read(BACKLOG)
    project.write({BACKLOG: {"features": []}})
    assert pending_repairs(project.repo) == []  # It has been resolved by hand.
    project.write({BACKLOG: conflicted})
    apply_repairs(project.repo)
    [feature] = project.backlog
    assert feature["description"] == "our words"
    assert feature["merge_conflicts"] == [{"description": "their words"}]
    assert project.failures() == {"workflow.merge_conflicts": "warn"}


@list_only
def test_features_without_a_uid_merge_by_id_and_name(project):
    def feature(number, name, status="pending"):
        return {"id": number, "name": name, "status": status}

    project.write({BACKLOG: [feature(1, "a")]})
    project.commit()
    other = clone(project)
    project.write({BACKLOG: [feature(1, "renamed", "spec_ready"), feature(2, "ours")]})
    other.write({BACKLOG: {"x": 1, "features": [feature(1, "a", "blocked"), feature(2, "theirs")]}})
    merge(project, other)
    assert read_json(project.root / BACKLOG) == {
        "features": [feature(1, "renamed", "blocked"), feature(2, "ours"), feature(2, "theirs")],
        "x": 1,
    }


@pytest.mark.parametrize("seed", range(20))
def test_a_merge_keeps_what_either_side_added_and_drops_what_either_removed(seed):
    generator = random.Random(seed)
    base = list(range(generator.randint(0, 8)))
    sides = []
    for start in (100, 200):
        side = [item for item in base if generator.random() < 0.7]
        for item in range(start, start + generator.randint(0, 4)):
            side.insert(generator.randint(0, len(side)), item)
        sides.append(side)
    ours, theirs = sides
    merged = merge_items(base, ours, theirs)
    assert sorted(merged) == sorted({*ours} & {*theirs} | {*ours, *theirs} - {*base})
    for side in sides:
        assert [item for item in merged if item in side] == [i for i in side if i in merged]
    features = ([{"id": n, "name": str(n)} for n in side] for side in (base, ours, theirs))
    assert [f["id"] for f in merge_features(*features, "features", False)["features"]] == merged


def test_the_driver_merges_two_edits_of_one_feature(project):
    project.add("a")
    project.commit()
    other = worktree(project, "side")
    project.update(1, description="described")
    other.update(1, "blocked")
    merge(project, other)
    assert [(f["description"], f["status"]) for f in project.backlog] == [("described", "blocked")]
