"""What a person reads says no more than is so."""

from tests.reconciler.scenes import cli
from tests.support import write


def test_a_folded_line_does_not_give_one_files_reason_for_all(root):
    write(root, {f".claude/commands/git/{name}.md": f"Do {name}.\n" for name in "abcd"})
    folded = [
        line for line in cli(root, "import", "--plan").out.splitlines() if "(4 files)" in line
    ]
    with_a_name = [line for line in folded if "a.md" in line]
    assert with_a_name and all(line.endswith(", and so on") for line in with_a_name)


def test_doctor_awaits_no_hook_in_a_repo_that_has_none(root):
    cli(root, "setup", "--team")
    assert "not_fired" in cli(root, "doctor").out
    cli(root, "uninstall")
    assert "not_fired" not in cli(root, "doctor", code=1).out
