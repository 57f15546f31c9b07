"""A repo that harness 2.0.0 worked in opens whole.

`2.0.0/` holds what that release wrote (features in every status, approvals, receipts, loops, notes,
memories, an edited skill) and what it answered when asked about it.
"""

import pytest

from tests.mcp_server.client import in_process
from tests.stored.stored import Stored
from tests.support import harness, snapshot, write

STORED = Stored("2.0.0")
FILES = STORED.files
SKILL = ".claude/skills/harness/SKILL.md"


@pytest.fixture
def lived_in(root):
    return STORED.unpack(root)


def test_it_gives_the_answers_that_it_gave(lived_in):
    STORED.check_answers(lived_in)


def test_it_verifies_and_repair_keeps_the_work(lived_in):
    harness(lived_in, "verify")
    harness(lived_in, "repair")
    assert "1 warning" in harness(lived_in, "verify").stdout  # the edited skill
    after = snapshot(lived_in)
    work = ("specs/", ".harness/feature_", ".harness/metrics/loops/", ".harness/inbox/idea")
    notes = tuple(f".harness/progress/{name}" for name in ("current", "history", "impl", "review"))
    for path in (path for path in FILES if path.startswith((*work, *notes, SKILL))):
        assert after[path].decode() == FILES[path], path
    assert after["AGENTS.md"].startswith(b"# Rules\n\nUse tabs.\n")


def test_its_approval_and_receipt_still_close_a_feature(lived_in):
    tasks = FILES["specs/active/tasks.md"].replace("[ ]", "[x]")
    evidence = {
        f".harness/progress/{kind}_active.md": FILES[f".harness/progress/{kind}_shipped.md"]
        for kind in ("impl", "review")
    }
    with in_process(lived_in) as client:
        assert "Try the csv module" in client.text("harness_status", mode="brief_minimal")
        write(lived_in, {"specs/active/tasks.md": tasks, **evidence, "app.py": "print(2)\n"})
        assert "git --version" in client.error("harness_update", id=5, status="done")
        write(lived_in, {"app.py": FILES["app.py"]})
        assert "R1 cites test_header" in client.error("harness_update", id=5, status="done")
        write(lived_in, {".harness/progress/impl_active.md": "R1, R2 -> manual: read the file\n"})
        assert client.data("harness_update", id=5, status="done")["updated"]["status"] == "done"


def test_what_a_formatter_did_to_its_files_is_no_edit(lived_in):
    """Else its CLAUDE.md would stay, and go on hiding the team's AGENTS.md."""
    for name in ("AGENTS.md", "CLAUDE.md", ".agents/skills/harness/SKILL.md"):
        formatted = FILES[name].replace("\n- ", "\n* ").replace(" `harness_", "\n`harness_", 1)
        assert formatted != FILES[name]
        write(lived_in, {name: formatted})
    schema = ".harness/config.schema.json"
    write(lived_in, {schema: FILES[schema].replace("\n  ", "\n\t")})
    harness(lived_in, "verify")
    harness(lived_in, "repair")
    assert not (lived_in / "CLAUDE.md").exists()
    assert not (lived_in / ".git/harness/backups").exists()
    assert "1 warning" in harness(lived_in, "verify").stdout  # the edited skill


def test_doctor_says_when_its_edited_block_still_hides_the_teams_rules(lived_in):
    write(lived_in, {"CLAUDE.md": FILES["CLAUDE.md"].replace("Start with", "Begin with")})
    harness(lived_in, "repair")
    assert "Claude Code does not get AGENTS.md" in harness(lived_in, "doctor").stdout
    harness(lived_in, "repair", "--reset", "CLAUDE.md")
    assert "does not get" not in harness(lived_in, "doctor").stdout
