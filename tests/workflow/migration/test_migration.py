"""`migrate --state`, `setup --team`, and folding in what was written in the other format."""

import itertools
import os
import shutil

import pytest

from reconciler import apply
from reconciler.reconcile import converge
from reconciler.request import Request
from tests.support import harness, harness_json, read_json, snapshot
from tests.workflow.project import Project
from workflow.actions import write_notes
from workflow.backlog.store import Backlog
from workflow.progress.notes import NEXT_STEP, PLAN
from workspace.errors import HarnessError

LIST = ".harness/feature_list.json"


def migrate(project, state):
    run, _ = converge(project.repo, Request(state=state))
    assert not run.plan.is_blocked
    assert Backlog(project.repo).places.format == state


def repair(project):
    run, _ = converge(project.repo, Request(repair_workflow=True))
    assert not run.plan.is_blocked


def state_files(project):
    """Those that git would commit."""
    listed = project.git("ls-files", "--cached", "--others", "--exclude-standard").stdout.split()
    content = snapshot(project.root)
    return {path: content[path] for path in listed if path in content and "config" not in path}


def as_read(project):
    backlog = Backlog(project.repo)
    return backlog.open, backlog.closed, project.summary.next_step


@pytest.fixture
def project(project):
    project.configure(scaffold={"localClients": ["claude"]})
    repair(project)
    return project


@pytest.fixture
def lived_in(project):
    closed = project.start("closed", sdd=True)
    project.write_evidence("closed")
    write_notes.log(project.repo, "note of closed")
    project.close(closed)
    project.update(project.start("blocked"), "blocked")
    write_notes.log(project.repo, "note of blocked")
    project.add("waiting", depends_on=[2])
    project.start("active")
    write_notes.set_section(project.repo, NEXT_STEP, "step of active")
    write_notes.append_session(project.repo, {"changes": "a session"})
    project.commit()
    return project


def test_to_files_and_back_gives_the_same_bytes(lived_in):
    before, read = state_files(lived_in), as_read(lived_in)
    migrate(lived_in, "files")
    assert as_read(lived_in) == read and lived_in.failures() == {}
    shared = {LIST, ".harness/feature_history.json", ".harness/progress/current.md"}
    assert not (shared | {".harness/progress/history.md"}) & state_files(lived_in).keys()
    migrate(lived_in, "list")
    assert state_files(lived_in) == before


def test_order_other_keys_and_inherited_features_survive(project):
    features = [{"id": n, "name": f"f{n}", "status": "pending", "own": [n]} for n in (3, 1, 2)]
    features.append({"id": 9, "name": "left", "status": "done", "closed_at": "2020"})
    project.write(
        {
            LIST: {"project": "shop", "features": features, "rules": {"one": True}},
            ".harness/feature_history.json": {"archived_features": [{"id": 4, "name": "old"}]},
        }
    )
    write_notes.set_section(project.repo, PLAN, "nobody's plan")
    write_notes.set_section(project.repo, NEXT_STEP, "nobody's step")
    before, read = state_files(project), as_read(project)
    migrate(project, "files")
    assert as_read(project) == read
    assert any(b"nobody's plan" in content for content in state_files(project).values())
    migrate(project, "list")
    assert state_files(project) == before


def test_work_done_in_files_survives_the_way_back_and_forth(project):
    migrate(project, "files")
    first = project.start("a")
    write_notes.log(project.repo, "note of a")
    project.close(first)
    write_notes.log(project.repo, "between")
    project.add("later")
    project.start("b")
    write_notes.set_section(project.repo, NEXT_STEP, "step of b")
    write_notes.append_session(project.repo, {"changes": "a session"})
    read = as_read(project)
    for state in ("list", "files"):
        migrate(project, state)
        assert as_read(project) == read and project.failures() == {}
        words = ("note of a", "between", "step of b", "a session")
        assert [project.notes.count(each) for each in words] == [1] * 4


class KilledError(BaseException):
    pass


@pytest.mark.parametrize("target", ["files", "list"])
def test_a_migration_that_stops_at_any_write_hides_nothing_and_is_finished(
    lived_in, target, tmp_path, monkeypatch
):
    if target == "list":
        migrate(lived_in, "files")
    features, store, refused = as_read(lived_in)[:2], apply._store, 0
    whole = Project(shutil.copytree(lived_in.root, tmp_path / "whole"))
    migrate(whole, target)
    for fatal in itertools.count():
        copy, writes = (
            Project(shutil.copytree(lived_in.root, tmp_path / str(fatal))),
            itertools.count(),
        )

        def store_or_die(site, write, fatal=fatal, writes=writes):
            if next(writes) == fatal:
                raise KilledError
            store(site, write)

        with monkeypatch.context() as patch:
            patch.setattr(apply, "_store", store_or_die)
            try:
                migrate(copy, target)
                break
            except KilledError:
                pass
        assert as_read(copy)[:2] == features
        if copy.failures().get("workflow.state.format") == "error":
            with pytest.raises(HarnessError, match="cut short"):
                copy.add("meanwhile")
            refused += 1
            repair(copy)
        else:
            migrate(copy, target)
        assert state_files(copy) == state_files(whole), fatal
        assert copy.failures() == {}
    assert refused > 5


@pytest.mark.parametrize("way", ["stopped", "committed", "into the branch", "rebase"])
def test_a_branch_from_before_the_migration_is_folded_in(lived_in, way):
    branch = Project(shutil.copytree(lived_in.root, lived_in.root.parent / "branch"))
    lived_in.update(3, description="edited before the migration")
    lived_in.commit()
    migrate(lived_in, "files")
    lived_in.commit()
    lived_in.update(2, "pending")
    new = lived_in.add("new")
    write_notes.log(branch.repo, "note on the branch")
    branch.close(4)
    branch.add("from_branch", depends_on=[4])
    merged = lived_in if way in ("stopped", "committed") else branch
    if way == "rebase":
        branch.commit()
        lived_in.commit()
        branch.git("pull", "--rebase", lived_in.root, "main", check=False)
    else:
        merged.merge(branch if merged is lived_in else lived_in, check=False)
    if way == "committed":
        merged.commit()
        assert merged.failures()["workflow.state.format"] == "warn"
    repair(merged)
    if way != "committed":  # All is staged, ready for git to go on.
        changes = merged.git("status", "--porcelain").stdout.splitlines()
        assert [line for line in changes if line[1] != " "] == []
    backlog = Backlog(merged.repo)
    assert {f["id"]: f["status"] for f in backlog.everything} == {
        1: "done",
        2: "pending",
        3: "pending",
        4: "done",
        5: "pending",
        new: "pending",
    }
    assert backlog.get(3)["description"] == "edited before the migration"
    assert merged.notes.count("note on the branch") == merged.notes.count("a session") == 1
    assert merged.failures() == {} and not (merged.root / LIST).exists()


def test_what_an_older_harness_adds_under_a_used_id_gets_a_new_one(lived_in):
    migrate(lived_in, "files")
    before = as_read(lived_in)
    added = {"id": 3, "name": "by_old", "status": "pending", "uid": "0ld"}
    dependent = {"id": 5, "name": "next", "status": "pending", "uid": "n3xt", "depends_on": [3]}
    lived_in.write({LIST: {"features": [added, dependent | {"depends_on_uids": ["0ld"]}]}})
    assert as_read(lived_in) == before
    assert lived_in.failures() == {"workflow.state.format": "warn"}
    repair(lived_in)
    by_name = {feature["name"]: feature for feature in lived_in.backlog}
    assert (by_name["waiting"]["id"], by_name["next"]["id"]) == (3, 5)
    assert by_name["next"]["depends_on"] == [by_name["by_old"]["id"]] != [3]
    assert lived_in.failures() == {}


def test_a_branch_with_feature_files_is_folded_into_the_lists(lived_in):
    migrate(lived_in, "files")
    lived_in.commit()
    branch = lived_in.clone()
    migrate(lived_in, "list")
    added = branch.add("from_branch")
    branch.update(3, description="edited on the branch")
    lived_in.merge(branch, check=False)
    repair(lived_in)
    descriptions = {f["id"]: f["description"] for f in lived_in.backlog}
    assert descriptions == {2: "", 3: "edited on the branch", 4: "", added: ""}
    assert lived_in.failures() == {} and not (lived_in.root / ".harness/features").exists()


@pytest.mark.parametrize("content", ["{", '{"features": [{"name": "no id"}]}'])
def test_a_broken_list_blocks_the_migration_and_nothing_is_written(project, content):
    project.write({LIST: content})
    before = snapshot(project.root)
    assert LIST in harness(project.root, "setup", "--team", code=1).stdout
    assert snapshot(project.root) == before


def test_nothing_migrates_until_a_command_is_asked_to(lived_in):
    lived_in.configure(scaffold={"localClients": ["claude"], "state": "files"})
    assert lived_in.add("more") == 5 and not lived_in.in_files
    assert lived_in.failures() == {"workflow.state.format": "warn"}
    before = snapshot(lived_in.root)
    saved = lived_in.root.parent / "plan.json"
    plan = harness_json(lived_in.root, "migrate", "--state", "files", "--plan", "--out", saved)
    assert (plan["from_state"], plan["to_state"]) == ("list", "files")
    assert {"action": "prune", "path": LIST}.items() <= plan["actions"][-4].items()
    assert snapshot(lived_in.root) == before
    harness(lived_in.root, "apply", saved)
    assert lived_in.in_files and lived_in.failures() == {}


def test_setup_names_team_where_there_is_a_remote_and_team_sets_four_keys(root):
    assert "--team" not in harness(root, "setup", "--clients", "claude").stdout
    project = Project(root)
    project.git("remote", "add", "origin", os.devnull)
    project.add("a")
    assert "harness setup --team" in harness(root, "setup").stdout.splitlines()[-1]
    assert "setup --team" not in harness(root, "setup", "--team").stdout
    config = read_json(root / "harness.config.json")
    assert config["scaffold"].items() >= {"state": "files", "content": True}.items()
    assert config["gates"] == {"hooks": True}
    assert [feature["id"] for feature in project.backlog] == [1] and project.in_files
    assert harness_json(root, "setup", "--team", "--plan")["actions"] == []


def test_team_as_the_first_setup_writes_no_list_and_a_purge_leaves_nothing(root):
    harness(root, "setup", "--team", "--clients", "claude")
    harness(root, "feature", "add", "a")
    harness(root, "verify")
    assert not (root / LIST).exists() and len(Project(root).backlog) == 1
    harness(root, "uninstall", "--purge", "--yes")
    assert not (root / ".harness").exists()


def test_a_backlog_at_the_root_is_copied_first_and_does_not_come_back(root):
    project = Project(root)
    project.write(
        {"feature_list.json": {"features": [{"id": 1, "name": "a", "status": "pending"}]}}
    )
    assert "harness init --update" in harness(root, "setup", "--team", code=1).stderr
    converge(project.repo, Request(copy_legacy_state=True))
    migrate(project, "files")
    assert project.repo.workflow_layout == "hidden" and project.backlog[0]["name"] == "a"


def test_a_broken_stray_list_is_named_and_kept(project):
    migrate(project, "files")
    project.write({LIST: '{"features": [\n}'})
    run, _ = converge(project.repo, Request(repair_workflow=True))
    assert [(each.path, each.line) for each in run.plan.warnings] == [(LIST, 2)]
    assert project.read(LIST) == '{"features": [\n}'


def test_one_run_resolves_a_conflict_in_the_lists_and_then_migrates(project):
    project.commit()
    other = project.clone()
    project.add("ours")
    other.add("theirs")
    assert project.merge(other, check=False, env={"PATH": os.defpath}).returncode
    converge(project.repo, Request(repair_workflow=True, team=True))
    assert project.in_files and [f["name"] for f in project.backlog] == ["ours", "theirs"]
    assert project.failures() == {}
