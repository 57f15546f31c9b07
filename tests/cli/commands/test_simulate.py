import math
import tempfile

import pytest

from cli import rehearsal
from tests.cli.dashboard.driving import call, set_up
from tests.mcp_server.client import in_process
from tests.support import harness, harness_json, snapshot, write
from workspace.errors import HarnessError


def test_the_sizes_are_those_of_the_real_replies_and_nothing_is_written(root):
    repo = set_up(root)
    call(repo, "harness_add", name="导出报表", description="Añadir sesión")
    call(repo, "harness_update", id=1, status="in_progress")
    before = snapshot(root)
    flows = harness_json(root, "simulate")["flows"]
    assert snapshot(root) == before

    commands = {
        "cli:status:brief_minimal:json": ("status", "--brief-minimal"),
        "cli:status:brief_only:json": ("status", "--brief"),
        "cli:doctor:json": ("doctor",),
    }
    sent = {name: harness(root, *words, "--json").stdout for name, words in commands.items()}
    with in_process(root) as client:
        sent["tool:harness_loop_status:json"] = client.text("harness_loop_status")
    steps = {step["surface"]: step for flow in flows for step in flow["steps"]}
    assert {name: step["bytes"] for name, step in steps.items()} == {
        name: len(text.encode()) for name, text in sent.items()
    }
    assert all(step["tokens"] == math.ceil(step["bytes"] / 4) for step in steps.values())
    assert steps["tool:harness_loop_status:json"]["detail"] == "plan:a1"
    assert [flow["flow"] for flow in flows] == ["startup", "activation", "loop", "triage"]
    assert flows[3]["total_bytes"] == sum(step["bytes"] for step in flows[3]["steps"])


def test_flows_are_chosen_by_name_and_keep_their_order(root):
    printed = harness(root, "simulate", "--flow", "loop, Startup").stdout
    assert [row.split()[0] for row in printed.splitlines() if row[:1].islower()] == [
        "startup",
        "loop",
    ]
    assert "exists=false" in printed
    assert "'warm' is not one of" in harness(root, "simulate", "--flow=warm", code=2).stderr
    assert snapshot(root) == {}


def test_a_broken_backlog_is_an_error_and_not_a_small_reply(root):
    write(root, {".harness/feature_list.json": "[1,]"})
    assert "feature_list.json:1" in harness(root, "simulate", "--flow", "loop", code=1).stderr


@pytest.mark.parametrize("state", ["list", "files"])
def test_a_feature_takes_eight_calls_with_its_edits_and_a_fix_three_without(root, home, state):
    write(root, {"harness.config.json": {"scaffold": {"state": state}}})
    before = snapshot(root), snapshot(home)
    report = harness_json(root, "simulate", "--flow", "fix,feature")
    assert (snapshot(root), snapshot(home)) == before
    feature, fix = report["paths"]
    assert report["flows"] == [] and (feature["flow"], fix["flow"]) == ("feature", "fix")
    assert feature["calls"] + feature["edits"] == len(feature["steps"]) <= 8
    assert fix["calls"] == len(fix["steps"]) - fix["edits"] <= 3
    assert (feature["approvals"], fix["approvals"]) == (1, 0)


@pytest.mark.parametrize(
    ("path", "left_out", "refusal"),
    [
        ("feature", "the spec", "Write specs/mean"),
        ("feature", "harness test", "No test run has passed"),
        ("fix", "prices.py", "Failed with exit code 1"),
    ],
)
def test_the_rehearsal_meets_the_real_gates_and_leaves_no_folder(
    root, monkeypatch, path, left_out, refusal
):
    steps = [step for step in rehearsal.PATHS[path] if step.detail != left_out]
    monkeypatch.setitem(rehearsal.PATHS, path, steps)
    monkeypatch.setattr(tempfile, "tempdir", str(root))
    with pytest.raises(HarnessError, match=refusal):
        rehearsal.rehearse(path, "list")
    assert not list(root.glob("harness-*"))
