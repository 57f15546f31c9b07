"""A team's repo that harness 2.1.0 worked in opens whole.

`2.1.0/` is in the `files` format, with a preset that gives the testing command, a rule and a skill.
It has features in every status, a cancelled and a reopened one, notes, loops and a memory.
"""

import pytest

from tests.mcp_server.client import in_process
from tests.stored.stored import Stored
from tests.support import harness, harness_json, snapshot, write

STORED = Stored("2.1.0")
WORK = ("specs/", ".harness/features/", ".harness/metrics/loops/", ".harness/presets/")
NOTES = tuple(f".harness/progress/{name}" for name in ("notes_", "history/", "impl_", "review_"))


@pytest.fixture
def team_repo(root):
    return STORED.unpack(root)


def test_it_gives_the_answers_that_it_gave(team_repo):
    STORED.check_answers(team_repo)


def test_it_verifies_and_repair_keeps_the_work_and_the_preset(team_repo):
    harness(team_repo, "verify")
    harness(team_repo, "repair")
    harness(team_repo, "verify")
    after = snapshot(team_repo)
    for path in (path for path in STORED.files if path.startswith((*WORK, *NOTES))):
        assert after[path].decode() == STORED.files[path], path
    assert after["AGENTS.md"].startswith(b"# Rules\n\nUse tabs.\n")
    assert b"Name things after the manual." in after[".claude/rules/style.md"]
    assert b"Tag it, then publish it." in after[".claude/skills/release/SKILL.md"]
    assert '"maxAttemptsTotal": 5' in harness(team_repo, "config", "show").stdout


def test_its_approval_and_receipt_still_close_a_feature(team_repo):
    closing = {
        "id": "active",
        "status": "done",
        "evidence": STORED.files[".harness/progress/impl_shipped.md"],
        "review": "Verdict: APPROVED",
    }
    with in_process(team_repo) as client:
        assert "Try the csv module" in client.text("harness_status", mode="brief_minimal")
        assert "cancelled" in client.error("harness_update", id="dropped", status="in_progress")
        write(team_repo, {"app.py": "print(2)\n"})
        assert "git --version" in client.error("harness_update", **closing)
        write(team_repo, {"app.py": STORED.files["app.py"]})
        assert client.data("harness_update", **closing)["updated"]["status"] == "done"


def test_it_goes_to_the_lists_with_every_feature_and_note(team_repo):
    before = harness_json(team_repo, "feature", "list", "--all")["features"]
    harness(team_repo, "migrate", "--state", "list")
    assert harness_json(team_repo, "feature", "list", "--all")["features"] == before
    notes = b"".join(v for k, v in snapshot(team_repo).items() if "/progress/" in k)
    for words in (b"Wrote the header", b"Ask which delimiter", b"Try the csv", b"The outcome"):
        assert words in notes
