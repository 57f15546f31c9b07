import pytest

from tests.support import read_json, snapshot
from tests.workflow.project import Project, list_only
from workflow.actions.add import add_feature
from workflow.actions.repair import apply_repairs, pending_repairs
from workflow.checks.registry import check_workflow
from workflow.views.loop_status import loop_status
from workspace.errors import FileError, HarnessError

IN_BOTH_FORMATS = True

BACKLOG = ".harness/feature_list.json"


def test_an_id_is_never_used_again(project):
    project.close(project.start("first"))
    assert project.start("second") == 2
    assert loop_status(project.repo)["loop"]["events"] == []
    project.write({BACKLOG: {"features": []}})
    assert project.add("third") == 3


def test_it_works_in_a_folder_with_no_git_and_no_setup(tmp_path):
    project = Project(tmp_path)
    assert project.summary.highest_id == 0
    assert snapshot(tmp_path) == {}
    closed = project.update(project.start("one"), "done")
    assert closed["updated"]["closed_without_tests"] is True
    assert "No test was required" in closed["next"]
    assert project.failures() == {"workflow.testing.declared": "warn"}


@pytest.mark.parametrize("name", ["导出报表", "Añadir sesión", "C++ (v2.1) #3", "-x"])
def test_names_in_any_script_work(project, name):
    feature_id = project.start(name, sdd=True)
    project.write_evidence(name)
    project.close(feature_id)
    assert (project.root / f".harness/progress/head_{name}.md").is_file()
    assert project.failures() == {}


@pytest.mark.parametrize(
    "name",
    [
        "x/../../README",
        "a\\b",
        "???",
        "CON",
        "conin$",
        "COM¹",
        "nul.txt",
        " ",
        "..",
        "a.",
        "a\nb",
        "é" * 99,
        "\ud800x",
    ],
)
def test_a_name_that_no_file_can_have_is_refused(project, name):
    with pytest.raises(HarnessError, match="Use one such as '") as caught:
        project.add(name)
    assert project.add(str(caught.value).split("such as '")[1].partition("'")[0]) == 1


@pytest.mark.parametrize("name", ["Menú", "MENÚ", "Menu\u0301 "])
def test_a_used_name_is_refused_even_after_its_feature_closed(project, name):
    project.close(project.start("Menú"))
    with pytest.raises(HarnessError, match="belongs to feature 1:Menú"):
        project.add(name)
    assert "belongs to" in project.refusal(project.add("other"), name=name)


def test_an_inherited_name_never_leads_out_of_its_folder(project):
    names = ["x/../../../README", "x/../../../LICENSE"]
    features = [{"id": n, "name": name, "status": "pending"} for n, name in enumerate(names, 1)]
    project.store(features)
    before = set(snapshot(project.root))
    for feature_id in (1, 2):
        project.update(feature_id, "in_progress")
        project.update(feature_id, "pending")
    written = [path for path in snapshot(project.root).keys() - before if path.endswith(".md")]
    assert len(written) == 2
    assert all(path.startswith(".harness/progress/head_x_") for path in written)


@list_only
def test_unknown_fields_survive_every_write(project):
    feature = {"id": 1, "name": "a", "status": "pending", "scope": {"x": [1]}}
    loop_path = ".harness/metrics/loops/1_a.json"
    project.write(
        {
            BACKLOG: {"team": "blue", "features": [feature, "a stray note"]},
            ".harness/feature_history.json": {"kept": 1, "archived_features": []},
            loop_path: {"feature_name": "a", "events": [], "mine": 1, "budgets": {"tokens": 9}},
        }
    )
    project.update(1, "in_progress", description="new")
    project.event(1, "plan")
    project.close(1)
    assert read_json(project.root / BACKLOG) == {"team": "blue", "features": ["a stray note"]}
    assert read_json(project.root / ".harness/feature_history.json")["kept"] == 1
    assert project.history[0]["scope"] == {"x": [1]}
    loop = read_json(project.root / loop_path)
    assert (loop["mine"], loop["budgets"]["tokens"], loop["phase"]) == (1, 9, "done")


@pytest.mark.parametrize("path", [BACKLOG, ".harness/feature_history.json"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[\n<<<<<<< HEAD\n{}\n=======\n>>>>>>> b\n]", ":2: holds merge conflict markers"),
        ('[\n{"id": 1},]', ":2:1[01]: is not valid JSON"),
        ("", ":1:1: is not valid JSON"),
        ('[{"id": 1, "name": "a", "id": 2, "name": "b"}]', ": has the ids 1, 2 in one object"),
        ("null", ": should be an object with a list"),
        ("[]".encode("utf-16"), ":1: is not UTF-8"),
        ("[" * 100_000, ": is nested deeper"),
    ],
    ids=["markers", "comma", "empty", "fused", "null", "utf16", "deep"],
)
@list_only
def test_a_broken_file_is_reported_and_never_replaced(project, path, content, cause):
    project.start("a")
    project.write({path: content})
    before = snapshot(project.root)
    for change in (lambda: project.add("b"), lambda: project.update(1, "pending")):
        with pytest.raises(FileError, match=path.rpartition("/")[2] + cause):
            change()
    offered = [repair.path for repair in pending_repairs(project.repo)]
    assert offered == ([path] if "conflict" in cause else [])
    if not offered:
        apply_repairs(project.repo)
    assert project.summary.inbox == []
    [failure] = [each for each in check_workflow(project.repo, 0) if not each.ok]
    assert (failure.severity, failure.path) == ("error", path)
    assert snapshot(project.root) == before


@list_only
def test_a_bom_and_crlf_are_simply_read(project):
    project.write({BACKLOG: '\ufeff[\r\n{"id": 7, "name": "a", "status": "pending"}\r\n]'})
    assert project.add("b") == 8


def test_adding_an_sdd_feature_says_what_to_write(project):
    reply = add_feature(project.repo, "export", sdd=True)
    assert len(reply["write"]) == 4
    assert "R1" in reply["write"]["specs/export/requirements.md"]


def test_dependencies_bar_a_start_and_a_close(project):
    base = project.add("base")
    project.update(base, "blocked")
    top = project.add("top", depends_on=[base])
    assert project.summary.next_ready is None
    project.run_tests()
    for status in ("in_progress", "done"):
        assert "depends on feature 1" in project.refusal(top, status)
    project.edit_backlog(0, status="done")
    assert "depends on feature 1" in project.refusal(top, "in_progress")
    project.close(base)
    assert project.summary.next_ready["id"] == top
    project.update(top, "in_progress")
    assert "cannot wait for 3" in project.refusal(top, depends_on=[project.add("late")])


def test_cycles_and_unknown_dependencies_are_refused(project):
    project.add("a")
    project.add("b", depends_on=[1])
    project.add("c", depends_on=[2])
    assert "cycle (1, 3, 2)" in project.refusal(1, depends_on=[3])
    assert "cycle (1)" in project.refusal(1, depends_on=[1])
    with pytest.raises(HarnessError, match="names 4, but there is no such"):
        project.add("d", depends_on=[4])
    project.edit_backlog(0, depends_on=[3])
    assert project.failures() == {"workflow.dependencies": "error"}
    project.update(1, depends_on=[])
    assert project.failures() == {}


@list_only
def test_a_long_chain_of_dependencies_needs_no_recursion(project):
    chain = [
        {"id": n, "name": f"f{n}", "status": "pending", "depends_on": [n - 1] * (n > 1)}
        for n in range(1, 3001)
    ]
    project.write({BACKLOG: chain})
    assert project.failures() == {}
    with pytest.raises(HarnessError, match="cycle"):
        project.update(1, depends_on=[3000])


def test_next_ready_skips_a_spec_that_waits_for_a_person(project):
    waiting, plain = project.add("waiting", sdd=True), project.add("plain")
    project.write_spec("waiting")
    project.update(waiting, "spec_ready")
    assert project.summary.next_ready["id"] == plain
    project.approve(waiting)
    assert project.summary.next_ready["id"] == waiting


def test_a_rename_takes_spec_evidence_and_loop_along(project):
    feature_id = project.start("old", sdd=True)
    project.write_evidence("old")
    project.event(feature_id, "plan")
    project.write({"specs/taken/design.md": "mine"})
    assert "would move specs/old over specs/taken" in project.refusal(feature_id, name="taken")
    project.update(feature_id, "in_progress", name="new")
    assert not [path for path in snapshot(project.root) if "old" in path]
    assert project.summary.loop_summary["phase"] == "execute"
    assert project.in_files or "1:new" in project.current
    project.close(feature_id)
    assert project.failures() == {}


def test_a_closed_feature_cannot_change(project):
    project.close(project.start("a"))
    assert "is closed" in project.refusal(1, "pending")
    assert "no feature 9" in project.refusal(9, "pending")


def test_the_root_layout_keeps_its_files_at_the_root(root):
    project = Project(root)
    project.write({"feature_list.json": [{"id": 2, "name": "a", "status": "in_progress"}]})
    project.configure()
    project.commit()
    assert project.failures(inherited_through_id=2) == {"loop.active.missing": "warn"}
    apply_repairs(project.repo)
    project.run_tests()
    project.event(2, "plan")
    project.add("b")
    project.update(2, "done")
    assert [feature["id"] for feature in project.history] == [2]
    assert "Closed 2:a" in project.read("progress/history.md")
    assert not (root / ".harness/progress").exists()


def test_state_is_not_written_through_a_link_that_leaves_the_repo(project, tmp_path):
    outside = tmp_path / "outside"
    (project.root / ".harness/progress").mkdir(exist_ok=True)
    (project.root / ".harness/progress").rename(outside)
    (project.root / ".harness/progress").symlink_to(outside, target_is_directory=True)
    before = snapshot(outside)
    assert "outside the repo" in project.refusal(project.add("a"), "in_progress")
    assert snapshot(outside) == before
