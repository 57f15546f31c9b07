import pytest

from workflow.loop.reducer import Budgets, progress_of, replay
from workflow.progress.head import refresh_head
from workflow.views.loop_status import loop_status
from workspace.errors import FileError, HarnessError

IN_BOTH_FORMATS = True

TO_REVIEW = "plan/success execute/completed verify/passed "
RETRY = "analyze/retry/partial route_back/retry "
REJECTED = "review/changes_requested " + RETRY + "execute/done verify/passed "


def events(script):
    """`phase/outcome[/progress[/signature]]`, separated by spaces."""
    for step in script.split():
        phase, outcome, progress, signature = [*step.split("/"), None, None][:4]
        progress = progress_of(phase, outcome, progress, None)
        yield {
            "phase": phase,
            "outcome": outcome,
            "summary": "why",
            "progress_delta": progress,
            "error_signature": signature,
        }


@pytest.mark.parametrize(
    ("script", "budgets", "expected"),
    [
        ("", {}, ("plan", 1, 0, "leader", None)),
        (TO_REVIEW, {}, ("review", 1, 0, "reviewer", None)),
        (TO_REVIEW + "review/APPROVED plan/failed", {}, ("done", 1, 1, "leader", None)),
        ("plan/ok", {}, ("analyze", 1, 0, "leader", None)),
        ("verify/passed", {}, ("review", 1, 0, "reviewer", None)),
        ("nonsense/x", {}, ("route_back", 1, 0, "leader", None)),
        ("execute/failed " + RETRY, {}, ("execute", 2, 0, "implementer", None)),
        ("execute/failed analyze/needs_human", {}, ("blocked", 1, 0, "human", "why")),
        ("execute/failed analyze/retry", {}, ("blocked", 1, 0, "human", "max_no_progress_rounds")),
        (
            ("execute/failed " + RETRY) * 2 + "execute/failed",
            {},
            ("blocked", 3, 0, "human", "max_attempts_total"),
        ),
        (
            "route_back/retry",
            {"max_attempts_total": 1},
            ("blocked", 1, 0, "human", "max_attempts_total"),
        ),
        (
            TO_REVIEW + REJECTED * 2 + "review/rejected",
            {"max_attempts_total": 9},
            ("blocked", 3, 3, "human", "max_review_route_backs"),
        ),
        (
            "execute/failed/partial/E1 analyze/retry/partial/E1",
            {},
            ("blocked", 1, 0, "human", "repeated_error_signature"),
        ),
    ],
)
def test_replay(script, budgets, expected):
    state = replay(Budgets(**budgets), events(script))
    assert (*state[:4], state.blocked_reason) == expected


def test_ok_and_pass_advance_the_loop(project):
    project.start("a")
    project.event(1, "plan", "ok")
    reply = project.event(1, "execute", " PASS ", next_actor="human")
    assert reply["loop_summary"] == {
        "feature_id": 1,
        "phase": "verify",
        "attempt_index": 1,
        "review_round": 0,
        "next_actor": "human",
        "last_outcome": "success",
        "can_retry": True,
        "budget_remaining": {"attempts": 2, "review_route_backs": 2, "no_progress_rounds": 2},
    }


@pytest.mark.parametrize(
    ("phase", "outcome", "message"),
    [
        ("review", "approved", "in phase plan, so a review event is out of turn"),
        ("done", "done", "out of turn"),
        ("plan", "fine", "Unknown outcome 'fine'. Use one of: success"),
    ],
)
def test_events_must_come_in_turn_with_a_known_outcome(project, phase, outcome, message):
    project.start("a")
    with pytest.raises(HarnessError, match=message):
        project.event(1, phase, outcome)
    assert loop_status(project.repo)["loop"]["events"] == []


def test_only_a_feature_in_progress_takes_events(project):
    project.add("a")
    with pytest.raises(HarnessError, match="is pending, not in_progress"):
        project.event(1, "plan")
    assert loop_status(project.repo, 1) == {"exists": False, "feature_id": 1, "feature_name": "a"}
    assert loop_status(project.repo) == loop_status(project.repo, 9) == {"exists": False}


def test_a_retry_needs_a_new_strategy(project):
    project.start("a")
    project.event(1, "plan", "failed", error_signature="E1")
    with pytest.raises(HarnessError, match="same error_signature"):
        project.event(1, "analyze", "retry", error_signature="E1")
    project.event(1, "analyze", "retry", progress_delta="partial")
    with pytest.raises(HarnessError, match="needs a strategy_delta"):
        project.event(1, "route_back", "retry", strategy_delta=" ")
    project.event(1, "route_back", "retry", strategy_delta="Use a queue")
    assert "- last_strategy_delta: Use a queue" in project.read(".harness/progress/head_a.md")


def test_nothing_but_a_person_undoes_a_spent_budget(project):
    project.start("a")
    project.run_tests()
    assert project.spend_budget(1)["recommended_feature_status"] == "blocked"
    assert project.failures() == {"loop.feature.inconsistent_terminal": "error"}
    project.configure(loopPolicy={"maxNoProgressRounds": 20})
    project.run_tests()
    for number, status in enumerate(("blocked", "pending", "spec_ready")):
        project.update(1, status, name=f"name{number}")
        assert project.summary.next_ready is None
        for target in ("in_progress", "done"):
            assert "`harness approve 1`" in project.refusal(1, target)
    project.update(1, "blocked")
    project.approve(1)
    assert project.failures() == {}
    project.update(1, "in_progress")
    assert project.summary.loop_summary["phase"] == "route_back"
    project.update(1, "done")
    assert project.failures() == {}


@pytest.mark.parametrize("attempts", [1, 2])
def test_a_new_budget_is_a_whole_one(project, attempts):
    project.configure(loopPolicy={"maxAttemptsTotal": attempts})
    project.start("a")
    project.event(1, "plan")
    failures = 0
    for budget in (1, 2, 3):
        while (phase := project.summary.loop_summary["phase"]) != "blocked":
            failures += phase == "execute"
            project.event(1, phase, "failed", progress_delta="partial", strategy_delta="other")
        assert failures == attempts * budget == project.summary.loop_summary["attempt_index"]
        project.approve(1)


def test_a_block_for_another_reason_resumes_with_what_was_left(project):
    project.start("a")
    project.event(1, "plan", "failed")
    project.event(1, "analyze", "retry", progress_delta="partial")
    project.event(1, "route_back", "retry", strategy_delta="other")
    before = project.summary.loop_summary
    project.event(1, "blocked", "needs_human")
    project.update(1, "blocked")
    project.update(1, "in_progress")
    assert project.summary.loop_summary | {"last_outcome": "retry"} == before
    project.update(1, "blocked")
    project.close(1)
    assert loop_status(project.repo, 1)["loop"]["termination"]["status"] == "done"


def test_new_budgets_apply_from_the_next_event_but_never_rewrite_the_past(project):
    project.start("a")
    project.configure(loopPolicy={"maxAttemptsTotal": 5})
    assert project.summary.loop_summary["budget_remaining"]["attempts"] == 2
    project.event(1, "plan", "failed")
    assert project.summary.loop_summary["budget_remaining"]["attempts"] == 4
    project.event(1, "analyze", "retry", progress_delta="partial")
    project.configure(loopPolicy={"maxAttemptsTotal": 1})
    reply = project.event(1, "route_back", "retry", strategy_delta="other")
    assert reply["loop_summary"]["attempt_index"] == 2


def test_a_cut_off_loop_is_reported_and_left_alone(project):
    project.start("a")
    path = ".harness/metrics/loops/1_a.json"
    cut = project.read(path)[:100]
    project.write({path: cut})
    for change in (lambda: project.event(1, "plan"), lambda: project.close(1)):
        with pytest.raises(FileError, match=r"1_a\.json:\d+:\d+: is not valid JSON"):
            change()
    assert project.failures() == {"loop.file.valid": "error"}
    assert project.summary.active["id"] == 1
    assert project.read(path) == cut


def test_a_long_loop_gives_a_short_status(project):
    project.start("a")
    event = {
        "phase": "plan",
        "outcome": "success",
        "summary": "长" * 900,
        "progress_delta": "partial",
    }
    project.write({".harness/metrics/loops/1_a.json": {"events": [event] * 300}})
    loop = loop_status(project.repo)["loop"]
    assert len(loop["events"]) + loop["events_omitted"] == 300
    assert len(str(loop).encode()) < 10_000


def test_the_head_file_stays_current_and_lists_only_files_that_exist(project):
    assert refresh_head(project.repo) is None
    project.start("a", sdd=True)
    project.write_spec("a", tasks="- [x] T1 Header (R1)\n- [ ] T2 Quoting (R2)\n")
    project.update(1, description="one\n## two")
    project.event(1, "plan")
    head = project.read(".harness/progress/head_a.md")
    assert "- goal: one ## two\n- loop: phase=execute attempt=1 review=0 next=implementer\n" in head
    assert "- requirements_focus: R2\n" in head
    listed = head.split("## Minimal Files")[1].split("##")[0].split()[1::2]
    assert listed == ["specs/a/spec_summary.md", "specs/a/tasks.md"]
    project.write_evidence("a")
    assert "impl_a.md" in refresh_head(project.repo).read_text("utf-8")
