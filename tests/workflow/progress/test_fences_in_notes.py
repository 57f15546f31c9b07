import pytest

from workflow.actions import write_notes
from workflow.progress import notes
from workflow.progress.notes import LOG, NEXT_STEP, PLAN, Notes
from workflow.progress.seeds import CURRENT_NOTES

SCRIPT = "Run this:\n\n```sh\n# build it\n## twice\nmake\n```"


def test_a_fence_in_a_plan_is_stored_as_it_was_written(project):
    project.start("a")
    path = write_notes.set_section(project.repo, PLAN, f"{SCRIPT}\n\n## Later")
    write_notes.log(project.repo, "went well")
    assert f"{SCRIPT}\n\n\\## Later" in project.read(path)
    write_notes.set_section(project.repo, PLAN, "Another")
    assert "twice" not in project.read(path) and "went well" in project.read(path)


@pytest.mark.parametrize(
    "plan", [SCRIPT, "```\nnever closed\n## x", "```\n## Log\n\\## Log\n<<<<<<< a\n>>>>>>> b\n```"]
)
def test_no_fence_swallows_or_opens_a_section(plan):
    written = Notes(CURRENT_NOTES.replace("## Log", f"## Mine\n\n{SCRIPT}\n\n## Log"))
    written.set_body(PLAN, notes.as_text(plan))
    read = Notes(str(written))
    assert list(map(notes.title_of, read.sections)) == [PLAN, "Mine", LOG, NEXT_STEP]
    assert (read.words(PLAN), read.words("Mine")) == (plan, SCRIPT)
    assert "\n<<<<<<<" not in str(read)
