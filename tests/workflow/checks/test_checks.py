import subprocess

import pytest

from tests.support import read_json, snapshot
from tests.workflow.project import list_only
from workflow.actions.repair import apply_repairs, pending_repairs
from workflow.checks.registry import check_workflow
from workflow.views.loop_status import loop_status
from workspace.errors import HarnessError

IN_BOTH_FORMATS = True

BACKLOG, HISTORY = ".harness/feature_list.json", ".harness/feature_history.json"


def old(number, name, status, **fields):
    """A feature as arufheim-harness stores it."""
    return {"id": number, "name": name, "status": status, **fields}


def test_looking_writes_nothing_and_starts_no_process(project, monkeypatch):
    project.start("a", sdd=True)
    before = snapshot(project.root)
    monkeypatch.delattr(subprocess, "Popen")
    conditions = check_workflow(project.repo, 0)
    assert len(conditions) > 10
    assert all(each.ok for each in conditions)
    assert project.summary.active["name"] == "a"
    assert snapshot(project.root) == before


@pytest.mark.parametrize(
    ("status", "codes"),
    [
        ("spec_ready", {"workflow.specs"}),
        ("in_progress", {"workflow.specs", "workflow.approval", "loop.active.missing"}),
        ("done", {"workflow.receipts", "workflow.approval", "workflow.evidence"}),
        ("finished", {"workflow.feature_list.valid"}),
    ],
)
def test_a_status_set_by_hand_fails_unless_it_is_inherited(project, status, codes):
    project.add("a", sdd=True)
    project.edit_backlog(0, status=status)
    assert project.failures(inherited_through_id=1) == dict.fromkeys(codes, "error")
    project.store([old(1, "a", status, sdd=True)])
    assert project.failures() == dict.fromkeys(codes, "error")
    assert project.failures(inherited_through_id=1) == dict.fromkeys(codes, "warn")


def test_an_inherited_feature_meets_the_gates_when_it_moves(project):
    project.store([old(1, "a", "in_progress", sdd=True)])
    project.write_spec("a")
    project.write_evidence("a")
    project.update(1, "in_progress", description="An edit is no move.")
    project.run_tests()
    assert "has no approval" in project.refusal(1, "done")
    project.approve(1)
    project.update(1, "done")
    assert project.failures(inherited_through_id=1) == {}
    project.write_evidence("a", review="NOT APPROVED")
    assert project.failures(inherited_through_id=1) == {"workflow.evidence": "error"}


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"receipts": []}, "workflow.receipts"),
        ({"receipts": [{"command": "make test"}]}, "workflow.receipts"),
        ({"receipts": "yes"}, "workflow.receipts"),
        ({"approval": True}, "workflow.approval"),
        ({"requirements_proved": ["R3"]}, "workflow.evidence"),
        ({"depends_on": [2]}, "workflow.dependencies"),
    ],
)
def test_the_record_of_a_closed_feature_must_be_whole(project, fields, code):
    project.start("a", sdd=True)
    project.write_evidence("a")
    project.close(1)
    project.add("b")
    project.store(project.backlog, [project.history[0] | fields])
    assert project.failures() == {code: "error"}


def test_a_second_feature_set_in_progress_by_hand_is_seen(project):
    project.start("a")
    assert "1:a is in progress here" in project.refusal(project.add("b"), "in_progress")
    project.edit_backlog(1, status="in_progress")
    assert project.failures()["workflow.single_in_progress"] == "error"


@pytest.mark.parametrize("value", [None, 5, "x", [], [[]], {}, {"a": {}}, True, 1.5])
def test_any_value_in_any_field_is_survived(project, value):
    project.start("a", sdd=True)
    project.write_evidence("a")
    whole = project.backlog[0] | {"receipts": [], "depends_on": [], "renumbered_from": 1}
    loop = read_json(project.root / ".harness/metrics/loops/1_a.json")
    event = dict.fromkeys(("phase", "outcome", "progress_delta", "next_actor"), value)
    for field in [*whole, *loop]:
        odd = whole | {field: value}
        odd_loop = loop | {"events": [event, value], field: value}
        project.store([odd], [odd | {"id": 2, "name": "b", "uid": "b"}])
        project.write({".harness/metrics/loops/1_a.json": odd_loop})
        assert project.summary.archived_count == 1
        assert check_workflow(project.repo, 0)


def test_a_thousand_faults_make_a_short_report(project):
    project.store(closed=[old(n, f"f{n}", "done") for n in range(1, 1001)])
    [inherited] = [each for each in check_workflow(project.repo, 1000) if not each.ok]
    assert inherited.message.endswith("1:f1, 2:f2, 3:f3 and 997 more")
    failures = [each for each in check_workflow(project.repo, 0) if not each.ok]
    assert len(failures) == 11
    assert failures[-1].message.startswith("990 more")


def test_repair_seeds_a_loop_and_then_has_nothing_to_do(project):
    project.store([old(1, "a", "in_progress")])
    before = snapshot(project.root)
    paths = [repair.path for repair in pending_repairs(project.repo)]
    assert snapshot(project.root) == before
    apply_repairs(project.repo)
    after = snapshot(project.root)
    changed = [path for path in after if after[path] != before.get(path)]
    changed = [path for path in changed if path.split("/")[1] not in ("locks", "cache")]
    assert changed == sorted(paths)
    assert pending_repairs(project.repo) == []
    assert project.failures() == {}


@list_only
def test_repair_separates_a_new_feature_from_the_closed_one_whose_id_it_took(project):
    ended = {"feature_id": 1, "feature_name": "first", "events": [{"phase": "done"}]}
    project.write(
        {
            HISTORY: [old(1, "first", "done")],
            BACKLOG: [old(1, "second", "in_progress"), old(1, "first", "pending")],
            ".harness/metrics/loops/1_first.json": ended,
        }
    )
    assert project.failures(inherited_through_id=1)["workflow.ids.unique"] == "warn"
    with pytest.raises(HarnessError, match="2 features have the id 1"):
        project.update(1, "blocked")
    apply_repairs(project.repo)
    assert [(f["id"], f["name"]) for f in project.backlog] == [(2, "second"), (3, "first")]
    assert loop_status(project.repo, 1)["loop"]["phase"] == "done"
    assert loop_status(project.repo, 2)["loop"]["phase"] == "plan"
    assert set(project.failures(inherited_through_id=1).values()) == {"warn"}
