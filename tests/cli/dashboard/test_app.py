import json

import pytest

from tests.cli.dashboard.driving import (
    add_waiting_spec,
    call,
    first_feature,
    in_event_loop,
    record,
    set_up,
    viewing,
)
from tests.support import git, snapshot, write
from workflow.actions.approve import waiting_request
from workspace.repo import Repo

pytestmark = pytest.mark.slow

HOSTILE = "[bold]x[/] [/nope] \x1b[2J"
SHOWN = "[bold]x[/] [/nope] \\x1b[2J"


@pytest.fixture
def repo(root):
    return set_up(root)


@in_event_loop
async def test_every_part_is_reachable_at_80_by_24_and_looking_writes_nothing(repo):
    call(repo, "harness_add", name="retries", description="Retry requests")
    call(repo, "harness_update", id=1, status="in_progress")
    record(repo, "plan", "failed", "No idea", progress_delta="partial", error_signature="E42")
    call(repo, "progress_next_step", content="Ask about limits")
    call(repo, "mem_save", type="decision", title="Cents only", content="No floats")
    write(repo.root, {".harness/inbox/refunds.md": "Please."})
    (repo.root / ".mcp.json").unlink()
    before = snapshot(repo.root)
    async with viewing(repo) as viewer:
        await viewer.sees("In progress 1", "[analyze]", "1 of 3", "E42", "No idea", "1 error")
        await viewer.sees("Ask about limits", "refunds.md", ".mcp.json")
        await viewer.press("2")
        await viewer.sees("Cents only", "No floats")
        await viewer.press("3")
        await viewer.sees("→ harness repair", "+ .mcp.json", "always_allow", "No tool calls")
        await viewer.press("end")
        await viewer.sees("Codex", "not started")
        await viewer.pilot.click("#to-work")
        await viewer.sees("Backlog")
    assert snapshot(repo.root) == before


@in_event_loop
async def test_it_follows_the_files_and_keeps_the_cursor(repo):
    for name in ("first", "second"):
        call(repo, "harness_add", name=name)
    async with viewing(repo, size=(130, 30)) as viewer:
        await viewer.press("down")
        await viewer.sees("#2 second")
        call(repo, "harness_update", id=1, status="in_progress")
        await viewer.sees("In progress 1", "#2 second")
        await viewer.press("up")
        record(repo, "plan", "success", "In a folder that is new")
        await viewer.sees("In a folder that is new")
        call(repo, "mem_save", type="note", title="Fresh note", content="x")
        git(repo.root, "switch", "--quiet", "--create", "topic")
        await viewer.sees("Fresh note", "repo on topic")


@in_event_loop
async def test_only_a_yes_approves_and_it_covers_the_spec(repo):
    add_waiting_spec(repo)
    digest = waiting_request(repo, 1).digest
    async with viewing(repo) as viewer:
        await viewer.sees("needs you", "Read and approve")
        await viewer.press("a")
        await viewer.sees("<!-- and log the token -->", "T1 Retry (R1)")
        await viewer.press("a", "a", "enter")
        await viewer.sees("waits for your approval", without=["Cancel"])
        assert "approval" not in first_feature(repo)
        await viewer.press("a", "y")
        await viewer.sees("approved by", "Read spec", without=["needs you"])
        await viewer.press("enter", "a")
        await viewer.sees("nothing to approve", without=["Cancel"])
    approval = first_feature(repo)["approval"]
    assert (approval["spec_digest"], approval["via"]) == (digest, "dashboard")
    call(repo, "harness_update", id=1, status="in_progress")


@in_event_loop
async def test_a_spec_that_changes_while_it_is_read_is_not_approved(repo):
    add_waiting_spec(repo)
    async with viewing(repo) as viewer:
        await viewer.press("a")
        await viewer.sees("Retry three times")
        write(repo.root, {"specs/retries/requirements.md": "- R1: Retry for ever.\n"})
        await viewer.press("a", "y")
        await viewer.sees("changed after", "Backlog")
    assert "approval" not in first_feature(repo)


@in_event_loop
async def test_a_person_can_grant_a_new_budget(repo):
    call(repo, "harness_add", name="retries")
    call(repo, "harness_update", id=1, status="in_progress")
    record(repo, "plan", "failed", "Stuck")
    record(repo, "analyze", "retry", "Still stuck")
    async with viewing(repo) as viewer:
        await viewer.sees("The budget is spent")
        await viewer.press("a")
        await viewer.sees("The loop stopped in attempt 1")
        await viewer.press("a", "y")
        await viewer.sees("Backlog", without=["needs you"])
    assert waiting_request(repo, 1) is None


@in_event_loop
async def test_memory_is_searched_as_one_types(repo):
    call(repo, "mem_save", type="note", title="Queue 3 redelivers", content="Twice")
    call(repo, "mem_save", type="note", title="Cents only", content="No floats")
    async with viewing(repo) as viewer:
        await viewer.press("slash", *"queue 3")
        await viewer.sees("Matches", "Twice", without=["Cents only"])
        await viewer.press("escape")
        await viewer.sees("Recent", "No floats")
        await viewer.press("slash", *'"zz')
        await viewer.sees("Nothing matches")


@in_event_loop
async def test_a_path_can_be_typed_into_the_search(repo):
    async with viewing(repo) as viewer:
        await viewer.press("slash", *"src/queue.py")
        await viewer.sees("src/queue.py")


@in_event_loop
async def test_markup_and_escape_codes_show_as_text(repo):
    feature = {"id": 1, "name": f"{HOSTILE}\ud800", "status": "pending"}
    (repo.harness_dir / "feature_list.json").write_text(json.dumps([feature]))
    call(repo, "mem_save", type="note", title=HOSTILE, content=HOSTILE)
    async with viewing(repo, size=(110, 24)) as viewer:
        await viewer.sees(f"○ 1 {SHOWN}\\ud800", f"#1 {SHOWN}")
        await viewer.press("2")
        await viewer.sees(f"note     {SHOWN}")
        assert viewer.text.count(SHOWN) == 3


@in_event_loop
async def test_broken_files_are_alerts_until_they_are_mended(repo):
    call(repo, "harness_add", name="retries")
    good = snapshot(repo.root)
    broken = ("harness.config.json", ".harness/feature_list.json", ".harness/memory.sqlite")
    write(repo.root, dict.fromkeys(broken, "{ cut off" * 50))
    async with viewing(repo) as viewer:
        await viewer.sees("harness.config.json:1", "feature_list.json:1", without=["No features"])
        await viewer.press("2")
        await viewer.sees("damaged")
        write(repo.root, {name: good[name] for name in broken[:2]})
        await viewer.press("1")
        await viewer.sees("#1 retries", "healthy")


@in_event_loop
async def test_a_folder_that_was_never_set_up_says_what_to_do(tmp_path):
    async with viewing(Repo(tmp_path)) as viewer:
        await viewer.press("a", "enter", "down", "r")
        await viewer.sees("not set up yet", "harness feature add")
    assert snapshot(tmp_path) == {}


@in_event_loop
async def test_without_colour_the_cursor_still_shows(repo, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    add_waiting_spec(repo)
    async with viewing(repo) as viewer:
        await viewer.sees("◆ 1 retries")
        backlog = viewer.pilot.app.screen.query_one("#backlog")
        drawn = [part for row in backlog.render_lines(backlog.region.reset_offset) for part in row]
    styles = [part.style for part in drawn if part.style]
    assert all(c is None or c.is_default for style in styles for c in (style.color, style.bgcolor))
    assert "retries" in "".join(part.text for part in drawn if part.style and part.style.reverse)
