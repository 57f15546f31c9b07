import pytest

from tests.workflow.project import IMPL, SPEC
from workflow.actions.approve import approve, waiting_request
from workflow.backlog.paths import SPEC_FILES
from workflow.gates.evidence import last_verdict, mapped_tests
from workflow.gates.spec import Spec
from workspace.errors import HarnessError

IN_BOTH_FORMATS = True


def spec_with(**texts):
    return Spec("specs/x", SPEC | {f"{name}.md": content for name, content in texts.items()})


@pytest.mark.parametrize(
    "content", ["", " \n\t", "# Title\n\n## Later\n", "<!-- write me -->", "---"]
)
def test_files_without_content_are_no_spec(project, content):
    feature_id = project.add("a", sdd=True)
    project.write({f"specs/a/{name}": content for name in SPEC})
    for status in ("spec_ready", "in_progress", "done"):
        refusal = project.refusal(feature_id, status)
        assert all(f"specs/a/{name}: " in refusal for name in SPEC_FILES)
    with pytest.raises(HarnessError, match="incomplete"):
        project.approve(feature_id)


@pytest.mark.parametrize(
    "line",
    [
        "R7 x",
        "- R7: x",
        "1. **R7** x",
        "### R7: x",
        "| R7 | x |",
        "- [x] R07 x",
        "* [R7] x",
        "__R7__ x",
        "### Requirement R7: x",
    ],
)
def test_the_ways_to_write_a_requirement(line):
    text = f"Files go to Cloudflare R2.\n{line}\nR2D2 beeps.\n<!--\nR3 dropped\n-->"
    assert spec_with(requirements=text).requirements == ["R7"]


@pytest.mark.parametrize(
    ("tasks", "uncovered"),
    [
        ("- [ ] T1 all (R1-R2)", None),
        ("1. both\n   Covers: R1, R2", None),
        ("- [ ] T1 (R1, R20)", "R2"),
        ("- [ ] T1 (R1)\n\nWe may get to R2 later.", "R2"),
        ("- [ ] T1 everything", "R1, R2"),
    ],
)
def test_each_requirement_needs_a_task(tasks, uncovered):
    named = [problem.split(" to ")[0] for problem in spec_with(tasks=tasks).problems()]
    assert named == ([f"Add a task for {uncovered}"] if uncovered else [])


def test_a_comment_mark_in_inline_code_hides_no_requirement():
    text = "- R1: It keeps `<!--` in a cell.\n- R2: It quotes commas."
    assert spec_with(requirements=text).requirements == ["R1", "R2"]


def test_a_spec_needs_a_requirement():
    assert "opens with R<n>" in spec_with(requirements="Make it fast.").problems()[0]


@pytest.mark.parametrize("status", ["pending", "spec_ready", "blocked"])
def test_no_status_is_a_way_around_approval(project, status):
    feature_id = project.add("a", sdd=True)
    project.write_spec("a")
    project.write_evidence("a")
    project.run_tests()
    project.update(feature_id, status)
    for target in ("in_progress", "done"):
        for changes in ({}, {"name": "b"}, {"description": "new"}):
            refusal = project.refusal(feature_id, target, **changes)
            assert "Stop and ask a person to run `harness approve 1`" in refusal
    assert (project.root / "specs/a").is_dir()


def test_an_approval_says_who_when_and_what(project):
    project.git("config", "user.name", "Some One")
    feature_id = project.add("a", sdd=True)
    project.write_spec("a")
    feature = project.approve(feature_id)
    assert feature["status"] == "spec_ready"
    assert feature["approval"]["by"] == "Some One"
    assert feature["approval"]["spec_digest"] == spec_with().digest
    assert waiting_request(project.repo, feature_id) is None


def test_a_changed_spec_voids_the_approval(project):
    feature_id = project.start("a", sdd=True)
    project.write_evidence("a")
    project.run_tests()
    project.write_spec("a", requirements="- R1: It writes a header.\n")
    assert "has changed since it was approved" in project.refusal(feature_id, "done")
    assert project.failures(inherited_through_id=9) == {"workflow.approval": "error"}
    project.approve(feature_id)
    project.update(feature_id, "done")
    project.write_spec("a", requirements="- R9: A later idea.\n")
    assert project.failures() == {}


def test_ticked_boxes_and_the_way_of_saving_keep_the_approval(project):
    feature_id = project.start("a", sdd=True)
    for name, content in SPEC.items():
        saved = "\ufeff" + content.replace("[ ]", "[x]").rstrip().replace("\n", "\r\n")
        project.write({f"specs/a/{name}": saved})
    project.write_evidence("a")
    assert project.close(feature_id)["updated"]["requirements_proved"] == ["R1", "R2"]


def test_accents_in_either_form_are_one_spec():
    assert spec_with(design="menú").digest == spec_with(design="menu\u0301").digest


def test_text_that_moves_between_files_is_a_change():
    one = spec_with(spec_summary="a\nb", requirements="c")
    assert one.digest != spec_with(spec_summary="a", requirements="b\nc").digest


def test_a_yes_covers_only_what_was_shown(project):
    feature_id = project.add("a", sdd=True)
    project.write_spec("a")
    request = waiting_request(project.repo, feature_id)
    assert all(content.strip() in request.details() for content in SPEC.values())
    project.write_spec("a", design="Decision: drop the database.")
    with pytest.raises(HarnessError, match="changed after it was shown"):
        approve(project.repo, feature_id, request.digest, "terminal")
    assert "approval" not in project.backlog[0]


def test_a_yes_to_a_spec_is_no_yes_to_a_budget(project):
    feature_id = project.start("a", sdd=True)
    project.write_spec("a", design="Decision: two functions.")
    request = waiting_request(project.repo, feature_id)
    project.spend_budget(feature_id)
    with pytest.raises(HarnessError, match="changed after it was shown"):
        approve(project.repo, feature_id, request.digest, "elicitation")


def test_taking_the_sdd_flag_off_keeps_the_gates(project):
    feature_id = project.start("a", sdd=True)
    project.edit_backlog(0, sdd=False)
    project.run_tests()
    assert "Map R1, R2 to a test" in project.refusal(feature_id, "done")


def test_a_close_names_all_that_it_lacks_at_once(project):
    feature_id = project.start("a", sdd=True)
    project.write_evidence("a", impl="R1 -> test_a\nR2 -> TODO", review="- [x] ok\nNOT APPROVED")
    refusal = project.refusal(feature_id, "done")
    assert "Map R2 to a test in .harness/progress/impl_a.md" in refusal
    assert "does not approve in .harness/progress/review_a.md" in refusal
    assert "Run `make test`" in refusal


@pytest.mark.parametrize(
    ("markdown", "mapped"),
    [
        (IMPL, {"R1", "R2"}),
        ("**R1**, R2 → tests/test_a.py", {"R1", "R2"}),
        ("| R1 -> a | R3 -> b |", {"R1", "R3"}),
        ("R1 ->\nR2 -> <test>\nR3 -> n/a\nR4 is tested\nR10 -> x", {"R10"}),
        ("<!-- R1 -> example -->", set()),
        ("R1 -> TODO: write it\nR2 -> not tested\nR3 -> todo.test.js", {"R3"}),
    ],
)
def test_requirements_mapped_to_tests(markdown, mapped):
    assert set(mapped_tests(markdown, ())) == mapped


@pytest.mark.parametrize(
    "review",
    [
        "APPROVED",
        "- [x] R1 comprobado\n\nAPROBADO",
        "**Verdict:** ✅ Approved.",
        "## Verdict\n\nAPPROVED",
        "## Review 2 — APPROVED",
        "CHANGES_REQUESTED\n\n## Review 2\n\nAPPROVED with two remarks",
        "Verdict: APPROVED\n\n- Bad input is rejected.\n- Rejected rows are logged.",
        "Verdict: APPROVED (no changes requested)",
        "NOT APPROVED\n\nMended since.\n\nAPPROVED",
        "Verdict: REJECTED\n\n- Verdict: APPROVED",
        "Review 1: rejected\nReview 2: approved",
    ],
)
def test_reviews_that_approve(review):
    assert last_verdict(review) == "approved"


@pytest.mark.parametrize(
    "review",
    [
        "",
        "NOT APPROVED",
        "Not\u00a0**approved**",
        "NO APROBADO",
        "Verdict: not_approved",
        "UNAPPROVED",
        "APPROVED\n\nCHANGES_REQUESTED",
        "APPROVED\n\nOn second thought this can't be approved.",
        "APPROVED\n\nVerdict: pending",
        "APPROVED\n\nREJECTED by the second reviewer",
        "APPROVED\n\n## Review 2\n\nStill reading.",
        "Verdict: APPROVED | CHANGES_REQUESTED",
        "Verdict: CHANGES_REQUESTED\n\n- Approved: R1\n- Missing: R2",
        "Verdict: CHANGES_REQUESTED\n\nApproved: R1 only",
        "Verdict: REJECTED\n\n### Approved\n\n- R1",
        "Verdict: REJECTED\n\n### R2\n\nStatus: approved",
        "Approved? No.",
        "Approved: no",
        "APPROVED, once R2 has a test",
        "It will be APPROVED later",
        "The approved spec asks for more.",
        "Approved spec asks for more.",
        "- [ ] APPROVED",
        "~~APPROVED~~",
        "> APPROVED",
        "```\nAPPROVED\n```",
        "<!-- APPROVED -->",
    ],
)
def test_reviews_that_do_not(review):
    assert last_verdict(review) != "approved"
