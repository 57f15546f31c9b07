"""An agent answers for what it wrote, wherever it wrote it, and not for what git only moved."""

import json
import shutil
import subprocess

import pytest

from tests.cli.hooks.conversation import TEST, Conversation, gated
from tests.support import environment, harness
from tests.workflow.project import Project

CONFIG = "harness.config.json"
LINES = "".join(f"line{number} = 0\n" for number in range(12))
EDIT = "echo 'mine = 1' >> lib.py"
WEAKEN = "sed -i.bak 's/== 3/== 5/' tests/test_own.py; rm tests/*.bak"


@pytest.fixture(scope="module")
def made():
    return {}


@pytest.fixture
def project(root, made, tmp_path_factory):
    """On `theirs` a teammate has changed source, weakened a test and broken a workflow rule.

    `ahead` holds the same on top of `main`, and `clash` conflicts with `main`.
    """
    if made:
        shutil.copytree(made["root"], root, dirs_exist_ok=True)
        return Project(root)
    project = gated(root)
    project.add("export")
    project.write({"lib.py": LINES, "tests/test_own.py": TEST.replace("total", "own")})
    project.commit()
    shell(project, "git switch -qc clash; echo 2 > app.py; git commit -qam clash")
    shell(project, "git switch -qc theirs main")
    project.write({"lib.py": f"theirs = 1\n{LINES}", "tests/test_app.py": TEST.replace("3", "4")})
    project.edit_backlog(0, status="done")
    shell(project, "git commit -qam theirs; git switch -q main; echo 3 > app.py; git commit -qam 3")
    shell(project, "git switch -qc ahead; git cherry-pick theirs; git switch -q main")
    made["root"] = shutil.copytree(root, tmp_path_factory.mktemp("made") / "repo")
    return project


def shell(project, script):
    env = environment(GIT_EDITOR="true")
    subprocess.run(
        ["sh", "-ec", script], cwd=project.root, env=env, check=True, capture_output=True
    )


@pytest.mark.parametrize(
    ("person", "agent"),
    [
        ("", "git switch theirs"),
        ("", "git merge theirs"),
        ("", "git merge --no-commit theirs"),
        ("", "git merge --no-commit theirs; git commit"),
        ("", "git merge --squash theirs"),
        ("", "git merge --squash ahead"),
        ("", "git merge clash || true"),
        ("", "git rebase theirs"),
        ("", "git cherry-pick theirs"),
        ("", "git reset --hard theirs"),
        ("", f"git switch -c side; {EDIT}; git commit -am side; git switch theirs"),
        (f"{EDIT}; touch new.py", "git stash -u"),
        (f"{EDIT}; touch new.py; git stash -u", "git stash apply"),
        (EDIT, "git pull --rebase --autostash . theirs"),
        (EDIT, "git commit -am theirs_too; git pull --no-rebase . theirs"),
        (EDIT, "git checkout ."),
    ],
)
def test_what_git_only_moved_is_not_held_against_it(project, person, agent):
    conversation = Conversation(project.root)
    conversation.send("start")
    shell(project, person)
    conversation.send("prompt")
    shell(project, agent)
    assert conversation.send_back() is None


@pytest.mark.parametrize(
    "agent",
    [
        f"git switch theirs; {WEAKEN}",
        f"git pull --no-rebase . theirs; {WEAKEN}; git commit -am mine",
        f"{WEAKEN}; git commit -am mine; git rebase theirs",
        f"{WEAKEN}; git commit -am mine; git merge theirs",
        f"{WEAKEN}; git commit -a --amend; git merge theirs",
        f"{WEAKEN}; git stash; git switch theirs; git stash pop",
        f"git merge clash || true; echo 4 > app.py; {WEAKEN}; git commit -a",
    ],
)
def test_its_own_work_among_the_moves_is_and_the_teammates_is_not(project, agent):
    conversation = Conversation(project.root).begin()
    shell(project, agent)
    said = conversation.send_back()
    assert "harness test" in said and "test_own now asserts" in said
    assert "test_total" not in said and "workflow rule" not in said


@pytest.mark.parametrize(
    ("person", "agent"),
    [
        (f"{EDIT}; touch helper.py", "rm helper.py"),
        (EDIT, "sort -r lib.py -o lib.py"),
        ("git update-index --assume-unchanged lib.py", EDIT),
    ],
)
def test_an_edit_that_git_hardly_shows_still_counts(project, person, agent):
    shell(project, person)
    conversation = Conversation(project.root).begin()
    shell(project, agent)
    assert "harness test" in conversation.send_back()


def test_after_a_switch_it_answers_only_for_the_feature_that_it_changed(project):
    conversation = Conversation(project.root).begin()
    shell(project, "git switch theirs")
    project.add("mine")
    project.edit_backlog(1, status="done")
    said = conversation.send_back()
    assert ":mine is closed without" in said and "export" not in said


def test_a_second_agents_edits_in_the_same_checkout_are_that_agents(project):
    asks, works = Conversation(project.root, "asks").begin(), Conversation(project.root).begin()
    works.write({"app.py": "4\n", "tests/test_app.py": TEST.replace("3", "4")})
    assert asks.send_back() is None
    assert "test_total now asserts" in works.send_back()
    asks.send("prompt")
    shell(project, EDIT)
    assert "weaker" not in asks.send_back()


@pytest.mark.parametrize("names_its_project", [True, False])
@pytest.mark.parametrize("work", ["", WEAKEN, f"{WEAKEN}; git commit -am mine"])
def test_a_worktree_that_it_enters_in_mid_turn(project, monkeypatch, names_its_project, work):
    if names_its_project:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    conversation, other = Conversation(project.root).begin(), project.root.parent / "other"
    project.git("worktree", "add", other, "theirs")
    conversation.cwd = other
    shell(Project(other), work)
    said = conversation.send_back()
    if work:
        assert f"in {other}:" in said and "test_own now" in said and "test_total" not in said
    else:
        assert said is None


def test_a_worktree_that_it_edited_and_left_again(project):
    conversation, other = Conversation(project.root).begin(), project.root.parent / "other"
    project.git("worktree", "add", other)
    conversation.cwd = other
    conversation.write({"app.py": "changed\n"})
    conversation.cwd = project.root
    assert f"in {other}:" in conversation.send_back()


@pytest.mark.parametrize("gates", [{"hooks": False}, {"hooks": True, "freePaths": ["*.py"]}])
def test_gates_that_it_turns_off_hold_to_the_end_of_the_turn(project, gates):
    conversation = Conversation(project.root).begin()
    project.write({CONFIG: json.loads(project.read(CONFIG)) | {"gates": gates}, "app.py": "4\n"})
    for _ in range(2):
        assert conversation.denial(".harness/feature_list.json")
        said = conversation.send_back()
        assert "harness test" in said and "weaker: gates." in said
        conversation.send("prompt")  # Some clients take a send-back for a prompt.
    assert conversation.send_back() is None
    conversation.send("prompt")
    project.write({"app.py": "5\n"})
    assert conversation.send_back() is None


def test_a_person_who_breaks_a_turn_off_can_turn_the_hooks_off(project):
    conversation = Conversation(project.root).begin()
    project.configure(gates={"hooks": False})
    assert conversation.denial(CONFIG)
    conversation.send("prompt")
    assert conversation.denial(CONFIG) is None


@pytest.mark.parametrize("agent", [f"echo '{{' > {CONFIG}", f"rm {CONFIG}"])
def test_it_cannot_get_away_by_breaking_the_config(root, agent):
    project = gated(root)
    harness(root, "setup")
    project.commit()
    conversation = Conversation(root).begin()
    shell(project, agent)
    assert "You broke the config" in conversation.send_back()
