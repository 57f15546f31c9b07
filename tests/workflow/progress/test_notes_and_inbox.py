import pytest

from tests.workflow.project import Project, list_only
from workflow import inbox
from workflow.actions import write_notes
from workflow.progress.notes import LOG, NEXT_STEP, PLAN, Notes
from workflow.progress.seeds import CURRENT_NOTES
from workspace.errors import HarnessError

IN_BOTH_FORMATS = True

CURRENT = ".harness/progress/current.md"
PAST = ".harness/progress/history.md"
SPANISH = """\
# Sesión actual

- **Feature en curso:** _ninguna_
- **Inicio:** _—_
- **Agente:** _—_

## Plan

_Sin plan activo._

## Bitácora

_Sin entradas._

## Próximo paso

_Nada pendiente._

## Dudas

¿Y los festivos?
"""


def test_fifty_log_lines_are_all_kept(root):
    project = Project(root)
    lines = [write_notes.log(project.repo, f"entry {n} _—_") for n in range(50)]
    assert Notes(project.current).body(LOG).split("\n") == lines


@pytest.mark.parametrize(
    "words",
    [
        "$& \\1 \\g<0>",
        "a\n## Plan\nb",
        "## Log",
        "\\## x",
        "<<<<<<< a\n=======\n>>>>>>> b",
        "a\n\n b",
    ],
)
@list_only
def test_text_stays_text_in_its_own_section(project, words):
    write_notes.set_section(project.repo, PLAN, words)
    write_notes.log(project.repo, words)
    write_notes.set_section(project.repo, NEXT_STEP, words)
    write_notes.append_session(project.repo, {"agent": words})
    current = Notes(project.current)
    assert len(current.sections) == 3
    assert current.words(PLAN) == project.summary.next_step == words
    assert all(line.strip() in current.body(LOG) for line in words.split("\n"))
    assert len(Notes(project.read(PAST)).sections) == 1
    assert project.failures() == {}


@list_only
def test_text_that_no_file_should_hold(project):
    write_notes.log(project.repo, "a\0b\ud800c\r## d")
    assert "a\ufffdb?c\n  \\## d" in project.current
    for words, message in ((" \n", "blank"), ("x" * 100_001, "limit of 100,000")):
        with pytest.raises(HarnessError, match=message):
            write_notes.log(project.repo, words)


@list_only
def test_spanish_notes_are_edited_in_their_own_style(project):
    project.write({CURRENT: "\ufeff" + SPANISH.replace("\n", "\r\n")})
    assert project.summary.next_step is None
    line = write_notes.log(project.repo, "hecho")
    write_notes.set_section(project.repo, NEXT_STEP, "seguir")
    expected = SPANISH.replace("_Sin entradas._", line).replace("_Nada pendiente._", "seguir")
    assert project.current == "\ufeff" + expected.replace("\n", "\r\n")
    project.start("a")
    assert "- **Feature en curso:** 1:a\r\n" in project.current
    project.close(1)
    assert "### Dudas\n\n¿Y los festivos?" in project.read(PAST)


@list_only
def test_a_missing_section_is_added(project):
    project.write({CURRENT: "My own notes"})
    write_notes.set_section(project.repo, PLAN, "1. Go")
    project.close(project.start("a"))
    assert project.current.startswith("My own notes\n")
    assert "1. Go" in project.read(PAST)


@list_only
def test_the_notes_name_the_active_feature_and_move_to_the_history(project):
    project.start("a")
    assert "- **Active feature:** 1:a\n- **Started:** 2" in project.current
    write_notes.set_section(project.repo, PLAN, "Plan of a")
    project.close(project.add("side job"))
    assert "Plan of a" in project.current
    project.close(1)
    assert project.current == CURRENT_NOTES
    assert project.read(PAST).endswith("— Closed 1:a\n\n### Plan\n\nPlan of a\n")


@list_only
def test_the_notes_of_a_feature_that_is_set_aside_come_back_with_it(project):
    project.start("a")
    write_notes.set_section(project.repo, NEXT_STEP, "Ask the vendor")
    project.update(1, "blocked")
    assert "1:a (blocked)" in project.current
    assert project.summary.next_step == "Ask the vendor"
    project.start("b")
    assert project.summary.next_step is None
    project.close(2)
    project.update(1, "in_progress")
    assert project.summary.next_step == "Ask the vendor"
    assert "vendor" not in project.read(PAST)
    assert not (project.root / ".harness/progress/notes_a.md").exists()


def test_a_second_item_of_one_name_is_kept_too(project):
    for content in ("first", "\ufeffsecond\r\nline"):
        project.write({".harness/inbox/req.md": content})
        consumed = inbox.consume(project.repo, "req.md")
    assert consumed == ("second\nline", ".harness/inbox/processed/req-2.md")
    assert project.read(".harness/inbox/processed/req.md") == "first"


@pytest.mark.parametrize(
    "name", ["", "README.md", ".hidden", "../feature_list.json", "sub", "sub/x"]
)
def test_only_pending_items_are_listed_and_consumed(project, name):
    names = ("README.md", ".hidden", "sub/x", "menu\u0301 nuevo.txt")
    project.write({f".harness/inbox/{each}": "abc" for each in names})
    [item] = inbox.list_items(project.repo)
    assert (item["name"], item["size"], item["modified"][-1]) == (names[3], 3, "Z")
    with pytest.raises(HarnessError, match="not a pending inbox item"):
        inbox.consume(project.repo, name)
    assert inbox.consume(project.repo, "menú nuevo.txt").content == "abc"


def test_an_item_that_cannot_be_read_stays(project, tmp_path):
    project.write({".harness/inbox/old.txt": "café".encode("cp1252"), "../outside": "private"})
    (project.root / ".harness/inbox/link.md").symlink_to(tmp_path / "outside")
    for name, message in (("old.txt", "save it as UTF-8"), ("link.md", "outside the repo")):
        with pytest.raises(HarnessError, match=f"{message}.* It stays in the inbox"):
            inbox.consume(project.repo, name)
    assert project.summary.inbox == ["link.md", "old.txt"]
