"""Each decision of the runner, as a table."""

import pytest

from runner.history import ChangeRequest, Commit, History, message
from runner.items import WorkItem
from runner.next_step import BranchRecord, Parent, next_step
from runner.results import Conclusion
from workspace.git.branching import LoggedCommit

ITEM = WorkItem({"id": 1, "name": "greet"}, "harness/greet")
ASKED = (ChangeRequest("1", "terminal", "Louder"),)
PARENT = Parent("first", "harness/first", "p", is_done=True)
UNDONE = (PARENT, PARENT._replace(name="second", is_done=False))


def ended(result):
    return {"tip": "t", "progress": "ended", "verdict": Conclusion(result, "Because.")}


DONE, BLOCKED, SPEC = ended("done"), ended("blocked"), ended("awaiting_approval")
FLAGGED = ended("needs_review")


@pytest.mark.parametrize(
    ("observed", "action", "told"),
    [
        ({"obstacle": Conclusion("done", "Merged."), "requests": ASKED}, None, "done"),
        ({}, "attempt", "waiting"),
        ({"needs_spec": True}, "attempt", "waiting"),
        ({"written_spec": SPEC["verdict"]}, None, "awaiting_approval"),
        ({"written_spec": SPEC["verdict"], "tip": "t", "requests": ASKED}, "attempt", "waiting"),
        ({"parents": (PARENT,)}, "attempt", "waiting"),
        ({"parents": UNDONE}, None, "waiting"),
        (DONE | {"parents": UNDONE, "behind": True}, None, "waiting"),
        (BLOCKED | {"parents": UNDONE}, None, "blocked"),
        (DONE, None, "done"),
        (BLOCKED, None, "blocked"),
        (SPEC, None, "awaiting_approval"),
        (FLAGGED, None, "needs_review"),
        (DONE | {"requests": ASKED}, "attempt", "waiting"),
        (BLOCKED | {"requests": ASKED}, "attempt", "waiting"),
        (SPEC | {"requests": ASKED}, "attempt", "waiting"),
        (DONE | {"behind": True}, "catch_up", "waiting"),
        (DONE | {"behind": True, "requests": ASKED}, "catch_up", "waiting"),
        (BLOCKED | {"behind": True}, "catch_up", "blocked"),
        (DONE | {"progress": "unjudged"}, "judge", "waiting"),
        ({"tip": "t", "progress": "unjudged"}, "judge", "waiting"),
        ({"tip": "t", "progress": "due"}, "attempt", "waiting"),
        (DONE | {"clashes_with": "harness/first"}, "stack", "waiting"),
        (FLAGGED | {"clashes_with": "harness/first"}, None, "needs_review"),
        (DONE | {"interrupted": True, "behind": True}, "recover", "waiting"),
        (DONE | {"parted": True}, "join", "waiting"),
        (DONE | {"parted": True, "superseded": True}, None, "done"),
        (DONE | {"parted": True, "superseded": True, "behind": True}, "join", "waiting"),
        (DONE | {"unpushed": True}, "push", "done"),
        (DONE | {"held": "It is checked out."}, None, "done"),
        (DONE | {"held": "It is checked out.", "behind": True}, None, "waiting"),
        (BLOCKED | {"held": "It is checked out.", "behind": True}, None, "blocked"),
        ({"held": "Another runner has it."}, None, "waiting"),
    ],
)
def test_the_next_step(observed, action, told):
    step = next_step(BranchRecord(ITEM, **observed))
    assert (step.action, step.conclusion.result) == (action, told)


@pytest.mark.parametrize(
    ("observed", "may_pay"),
    [
        (DONE, True),
        (FLAGGED, True),
        (BLOCKED, False),
        (SPEC, False),
        (BLOCKED | {"requests": ASKED}, True),
    ],
)
def test_a_conflict_goes_to_an_agent_unless_a_person_must_answer_first(observed, may_pay):
    assert next_step(BranchRecord(ITEM, behind=True, **observed)).may_pay == may_pay


def history_of(*events):
    """The oldest first. `edit` is a person's commit, and a result stands for its `end`."""
    commits, tree = {}, 0
    for number, event in enumerate(events):
        tree += event in ("edit", "attempt")
        trailers = [("Result", event)] if event in ("done", "blocked") else []
        said = (
            "Mine" if event == "edit" else message("Ours", "end" if trailers else event, trailers)
        )
        logged = LoggedCommit(str(number), f"tree{tree}", (str(number - 1),), said.strip())
        commits[logged.id] = Commit.read(logged)
    return History(commits, str(len(events) - 1))


@pytest.mark.parametrize(
    ("events", "progress"),
    [
        ("start", "due"),
        ("start attempt pause", "unjudged"),
        ("start unfinished merge", "due"),
        ("start retry claim", "due"),
        ("start retry merge", "unjudged"),
        ("start done request stack join", "ended"),
        ("start done edit", "unjudged"),
        ("start done merge", "unjudged"),
        ("start done request resume", "due"),
        ("start blocked merge edit", "ended"),
        ("start blocked approve", "due"),
    ],
)
def test_what_the_commits_of_a_branch_say(events, progress):
    assert history_of(*events.split()).progress == progress
