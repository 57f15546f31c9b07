"""What a change may and may not do to the backlog, in both of its formats."""

import pytest

from change_check.report import ChangeReport, Finding, Requirement
from cli.change.render import markdown
from tests.change_check.pull_request import BROKEN, PYTEST, TESTS, PullRequest
from tests.cli.hooks.conversation import Conversation
from workflow.actions.reopen import reopen_feature
from workflow.backlog.store import Backlog
from workflow.checks.registry import check_workflow
from workspace.checks import folded
from workspace.conditions import Condition

IMPL = f"- R1 -> {TESTS}::test_zero\n- R2 -> {TESTS}::test_sum\n"
PERSON = "needs_person"


@pytest.fixture(params=["list", "files"])
def opened(request, root):
    def open_with(**gates):
        pr = PullRequest.opened(root, gates=gates, scaffold={"state": request.param})
        assert Backlog(pr.repo).places.format == request.param
        return pr

    return open_with


def edit(pr, feature_id, *dropped, **fields):
    backlog = Backlog(pr.repo)
    feature = backlog.get(feature_id)
    feature.update(fields)
    for key in dropped:
        del feature[key]
    backlog.put(feature)


def finish(pr, impl=IMPL):
    feature_id = pr.start("export", sdd=True)
    pr.write_evidence("export", impl)
    pr.close(feature_id)
    return feature_id


def test_an_earned_close_is_listed_with_its_approver_and_tests(opened):
    pr = opened(requireFeature=True)
    pr.git("config", "user.name", "Reviewer")
    pr.write({"calc.py": BROKEN})
    finish(pr)
    report = pr.check()
    (work,) = report.features
    assert (report.findings, work.closed, work.approved_by) == ([], True, "Reviewer")
    assert work.requirements[1] == Requirement("R2", (f"{TESTS}::test_sum",))
    pr.merge()
    assert pr.check().features == []


def test_source_needs_a_feature_of_this_branch(opened):
    pr = opened(requireFeature=True, freePaths=["*.lock"])
    pr.start("earlier")
    pr.merge()
    pr.write({"docs/a.png": "", "README.md": "", "uv.lock": "", ".mcp.json": {}})
    assert pr.found() == {}
    pr.write({"calc.py": BROKEN})
    assert pr.found() == {"trail.no_feature": "fails"}
    pr.update(Backlog(pr.repo).named("earlier")[0]["id"], "pending")
    pr.start("mine")
    assert pr.found() == {}


@pytest.mark.parametrize("folder", ["specs/001-x", "design/x"])
def test_the_hook_and_the_check_take_a_contract_for_spec_and_code_beside_it_for_source(
    opened, folder
):
    pr = opened(requireFeature=True, approval="merged", hooks=True)
    agent, contract = Conversation(pr.root), f"{folder}/contracts/api.yaml"
    pr.write({f"{folder}/spec.md": "- **FR-001**: It exports.\n", contract: "path: /export\n"})
    pr.update(pr.add("x", spec=folder), "spec_ready")
    assert pr.found() == {} and agent.denial(contract) is None
    code = [f"{folder}/{name}" for name in ("contracts/a_spec.rb", "contracts/a.py", "data.json")]
    for path in [*code, "specs/contracts/a.json", "design/y/contracts/a.json"]:
        assert agent.denial(path), path
        pr.write({path: ""})
        assert pr.found() == {"trail.no_feature": "fails"}, path
        (pr.root / path).unlink()


def test_a_feature_may_be_renamed_but_not_vanish(opened):
    pr = opened()
    pr.add("first")
    pr.merge()
    pr.git("branch", "before")
    second = pr.add("second")
    pr.merge()
    pr.update(second, name="renamed")
    assert pr.found() == {}
    pr.commit()
    pr.git("restore", "--source=before", "--staged", "--worktree", ".harness")
    assert pr.found() == {"trail.feature_vanished": PERSON}


def test_sdd_cannot_be_taken_off_quietly(opened):
    pr = opened()
    feature_id = pr.add("export", sdd=True)
    pr.merge()
    edit(pr, feature_id, "sdd")
    assert pr.found() == {"trail.sdd_removed": PERSON}


def test_a_closed_features_spec_and_evidence_stay_true(opened):
    pr = opened()
    finish(pr)
    pr.merge()
    pr.write_spec("export", tasks=pr.read("specs/export/tasks.md").replace("[ ]", "[x]"))
    assert pr.found() == {}
    pr.write_spec("export", requirements="- R1: It does anything.\n- R2: Or nothing.\n")
    pr.write_evidence("export", IMPL.replace("test_sum", "test_ghost"))
    assert pr.found() == {"trail.spec_rewritten": PERSON, "trail.evidence": "fails"}


def test_a_close_with_the_command_unset_and_put_back_fails(opened):
    pr = opened()
    config = pr.read("harness.config.json")
    feature_id = pr.start("quick")
    pr.write({"harness.config.json": config.replace("fastCommand", "unused")})
    pr.update(feature_id, "done")
    assert pr.found() == {"trail.receipts": PERSON, "gates.config_changed": PERSON}
    pr.write({"harness.config.json": config})
    assert pr.found() == {"trail.receipts": "fails"}
    assert pr.check().verdict(accept=True) == "fails"


@pytest.mark.parametrize("merged", [False, True])
def test_a_junk_receipt_fails(opened, merged):
    pr = opened()
    feature_id = pr.start("quick")
    pr.close(feature_id)
    assert pr.found() == {}
    if merged:
        pr.merge()
    edit(pr, feature_id, receipts=[{"command": "x", "tree": "x", "at": "x"}])
    assert pr.found() == {"trail.receipts": "fails"}


def test_evidence_for_a_ghost_fails(opened):
    pr = opened()
    finish(pr)
    pr.write_evidence("export", IMPL.replace(f"{TESTS}::test_sum", "tests/nope.py::test_ghost"))
    (finding,) = pr.check().findings
    assert (finding.kind, finding.code) == ("fails", "trail.evidence")
    assert "tests/nope.py::test_ghost" in finding.message


def test_a_start_by_hand_needs_its_approval(opened):
    pr = opened()
    feature_id = pr.add("export", sdd=True)
    pr.write_spec("export")
    edit(pr, feature_id, status="in_progress")
    assert pr.found() == {"trail.approval": "fails"}


def test_a_merged_approval_cannot_be_forged_in_the_change(opened):
    pr = opened(approval="merged")
    config = pr.read("harness.config.json")
    pr.write({"harness.config.json": config.replace("merged", "local")})
    feature_id = pr.start("export", sdd=True)
    pr.write({"harness.config.json": config})
    assert pr.found() == {"trail.approval": "fails"}
    edit(pr, feature_id, "approval", status="spec_ready")
    pr.merge()
    edit(pr, feature_id, status="in_progress")
    assert (pr.found(), pr.check().features[0].approved_by) == ({}, "main")
    pr.write_spec("export", design="Decision: another.\n")
    assert pr.found() == {"trail.approval": "fails"}


def test_with_a_report_a_cited_test_must_have_run(root):
    command = f"{PYTEST} --junitxml=out.xml -k zero"
    pr = PullRequest.opened(root, testing={"fastCommand": command, "report": "out.xml"})
    feature_id = pr.start("export", sdd=True)
    pr.write_evidence("export", IMPL)
    pr.configure(testing={"fastCommand": command})
    pr.close(feature_id, command)
    pr.git("restore", "harness.config.json")
    assert (pr.found(), pr.found(run=True)) == ({}, {"trail.evidence": "fails"})


def failures_with_plain_verify(pr):
    errors = [each for each in check_workflow(pr.repo, 0) if each.severity == "error"]
    return sorted((each.code, each.feature) for each in pr.check().failing_on(errors).findings)


def test_a_fault_is_listed_once_and_hides_no_other_features(opened):
    pr = opened()
    older, newer = pr.add("older"), pr.add("newer", sdd=True)
    edit(pr, older, status="done")
    pr.merge()
    pr.write_spec("newer")
    edit(pr, newer, status="done")
    found = failures_with_plain_verify(pr)
    about_newer = [code for code, feature in found if feature == newer]
    assert about_newer == ["trail.approval", "trail.evidence", "trail.receipts"]
    assert ("workflow.receipts", older) in found


def test_a_broken_file_is_one_failure_and_no_vanished_feature(opened):
    pr = opened()
    feature_id = pr.add("export")
    pr.merge()
    backlog = Backlog(pr.repo)
    backlog.path_of(backlog.get(feature_id)).write_text("{ x")
    assert failures_with_plain_verify(pr) == [("trail.unreadable", None)]
    assert pr.check().findings[0].line == 1


def test_the_steps_that_pass_no_gate_are_shown_and_do_not_block(opened):
    pr = opened()
    closed = pr.start("quick")
    pr.close(closed)
    export = pr.add("export", sdd=True)
    later = pr.add("later", depends_on=[export])
    pr.merge()
    pr.update(later, description="Reworded")
    assert pr.check().backlog_edits == []
    pr.update(export, "cancelled")
    edit(pr, later, "depends_on", "depends_on_uids")
    reopen_feature(pr.repo, closed)
    report = pr.check()
    assert sorted(report.backlog_edits) == [
        f"Cancelled {export}:export, which needed a spec",
        f"Reopened {closed}:quick, which was done",
        f"Took the unfinished {export}:export off the dependencies of {later}:later",
    ]
    assert report.verdict() == "passed"
    assert f"- Cancelled {export}:export" in markdown(report, accept=False)


def test_the_count_of_further_faults_is_not_taken_for_one_of_them():
    faults = [Condition("workflow.receipts", "error", str(n), feature=n) for n in range(1, 13)]
    report = ChangeReport("main", "", 1, [Finding("fails", "trail.receipts", "", feature=11)])
    assert report.failing_on(folded(faults)).findings[-1].message.startswith("2 more")
