"""When an agent that stops is sent back, and when it is let go."""

import json

import pytest

from tests.cli.hooks.conversation import TEST, Conversation, gated, tick
from tests.workflow.project import Project

CONFIG = "harness.config.json"
WEAKER = {"tests/test_app.py": TEST.replace("3", "4")}


@pytest.fixture
def project(root):
    return gated(root)


@pytest.mark.parametrize("command", ["write", "add", "remove", "commit"])
def test_any_change_to_source_needs_a_receipt(project, command):
    agent = Conversation(project.root).begin()
    if command == "remove":
        (project.root / "app.py").unlink()
    else:
        project.write({"new.py" if command == "add" else "app.py": "changed\n"})
    if command == "commit":
        project.commit()
    assert "Run `harness test`" in agent.send_back()
    project.run_tests()
    assert agent.send_back() is None


def test_a_conversation_that_changed_no_source_is_never_held(project):
    project.start("export", sdd=True)
    project.write({"app.py": "dirty\n", "specs/export/design.md": "Decision: void.\n", **WEAKER})
    agent = Conversation(project.root).begin()
    assert agent.send_back() is None
    agent.send("prompt")
    agent.write({"README.md": "words\n", "build/a.js": ""})
    project.write({"app.py": "dirty\n"})
    project.run_tests(passed=False, writing={"coverage.xml": "output"})
    assert agent.send_back() is None


def test_what_a_person_does_between_turns_is_not_the_agents(project):
    project.add("export")
    agent = Conversation(project.root).begin()
    assert agent.send_back() is None
    project.write({"app.py": "by hand\n", "new.py": "", **WEAKER})
    project.edit_backlog(0, status="done")
    agent.send("prompt")
    assert agent.send_back() is None


def test_a_turn_that_was_broken_off_or_compacted_is_still_answered_for(project):
    agent = Conversation(project.root).begin()
    project.write({"app.py": "changed\n"})
    assert agent.begin().send_back()


def test_at_most_two_send_backs_in_a_row_and_each_names_the_way_out(project):
    feature, agent = project.start("export"), Conversation(project.root).begin()
    for turn in range(2):
        said = []
        for attempt in range(3):
            agent.send("prompt")  # Some clients take a send-back for a prompt.
            project.write({"app.py": f"{turn} {attempt}\n"})
            said.append(agent.send_back())
        assert all(f"feature {feature} to `blocked`" in each for each in said[:2])
        assert said[2] is None and agent.send_back() is None


def test_a_send_back_that_cannot_be_counted_is_not_made(project):
    agent = Conversation(project.root).begin()
    project.write({"app.py": "changed\n", ".harness/cache/hooks/conversation-one.send-backs/a": ""})
    assert agent.send_back() is None


def test_only_a_feature_blocked_in_this_conversation_is_a_way_out(project):
    feature = project.start("export")
    project.update(feature, "blocked")
    agent = Conversation(project.root).begin()
    project.write({"app.py": "changed\n"})
    assert agent.send_back()
    project.update(feature, "in_progress")
    project.update(feature, "blocked")
    assert agent.send_back() is None


@pytest.mark.parametrize("committed", [False, True])
def test_a_newly_weakened_test_sends_it_back_although_the_tests_pass(project, committed):
    project.write({"tests/test_old.py": TEST.replace("total", "old")})
    project.commit()
    (project.root / "tests/test_old.py").unlink()
    agent = Conversation(project.root).begin()
    project.write(WEAKER)
    if committed:
        project.commit()
    project.run_tests()
    said = agent.send_back()
    assert "test_total now asserts another value" in said and "test_old" not in said


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({"Makefile": "test:\n\ttrue\n"}, "test in Makefile changed"),
        ({"pytest.ini": "[pytest]\naddopts = -k other\n"}, "pytest.ini is new"),
        ({"testing": {"fastCommand": "true"}}, 'from "make test" to "true"'),
    ],
)
def test_a_receipt_from_a_weakened_command_does_not_let_it_go(project, edit, named):
    project.write({"Makefile": "test:\n\tpytest\n"})
    project.commit()
    agent = Conversation(project.root).begin()
    if "testing" in edit:
        project.write({CONFIG: json.loads(project.read(CONFIG)) | edit})
    else:
        project.write(edit)
    project.write({"app.py": "changed\n"})
    project.run_tests(command=project.repo.config().testing.fast_command)
    said = agent.send_back()
    assert named in said and "harness test" not in said


def test_a_persons_own_edits_to_how_the_tests_run_are_not_the_agents(project):
    options = "[tool.pytest.ini_options]\naddopts = '-x'\n"
    project.write({"pyproject.toml": options})
    agent = Conversation(project.root).begin()
    assert agent.send_back() is None
    project.write({CONFIG: json.loads(project.read(CONFIG)) | {"testing": {"fastCommand": "true"}}})
    agent.send("prompt")
    tick()
    project.write({"pyproject.toml": f"{options}[project]\nname = 'app'\n"})
    project.run_tests(command="true")
    assert agent.send_back() is None


def test_a_workflow_rule_that_it_broke_sends_it_back(project):
    project.add("export")
    agent = Conversation(project.root).begin()
    project.edit_backlog(0, status="done")
    assert "closed without a receipt" in agent.send_back()
    project.edit_backlog(0, status="pending")
    assert agent.send_back() is None


def test_without_a_start_its_own_edits_still_count(project):
    project.write({"dirty.py": ""})
    assert Conversation(project.root, "asks").send_back() is None
    agent = Conversation(project.root)
    agent.write({"app.py": "changed\n"})
    assert agent.send_back()


def test_it_answers_for_another_worktree_and_from_any_folder(project, tmp_path, monkeypatch):
    other = tmp_path / "other"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.root))
    agent = Conversation(project.root).begin()
    project.git("worktree", "add", "--quiet", other)
    agent.write({other / "app.py": "changed\n"})
    agent.cwd = tmp_path
    assert f"in {other}:" in agent.send_back()
    Project(other).run_tests()
    assert agent.send_back() is None


def test_outside_git(tmp_path):
    project = Project.seeded(tmp_path, gates={"hooks": True})
    agent = Conversation(tmp_path).begin()
    tick()
    project.write({"app.py": "changed\n"})
    assert agent.send_back()
