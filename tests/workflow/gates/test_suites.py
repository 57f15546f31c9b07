import pytest

from tests.mcp_server.programs import PYTHON
from tests.support import git, harness, read_json
from tests.workflow.project import Project
from workflow.gates.receipts import closed_receipt_problems, missing_receipts
from workflow.gates.run_tests import run_declared
from workspace.config.load import parse_config
from workspace.errors import ContentError

COMMAND = f"{PYTHON} job.py"
SUITES = {
    "api": {"command": COMMAND, "folder": "api"},
    "web": {"command": COMMAND, "folder": "./web/", "paths": ["web/**", "shared"]},
}


@pytest.fixture
def monorepo(root):
    project = Project.seeded(root, testing={"suites": SUITES})
    project.write({"api/job.py": "print('api')", "web/job.py": "print('web')", "shared/a": "1"})
    project.commit()
    return project


def needed(project):
    return [each.name for each in missing_receipts(project.repo)]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    ("path", "suites"),
    [
        ("api/new.py", ["api"]),
        ("shared/a", ["web"]),
        ("README.md", []),
        ("docs/conf.py", []),
        ("common/in_no_suite.py", ["api", "web"]),
    ],
)
def test_a_change_needs_the_suites_that_it_touches(monorepo, path, suites, committed):
    monorepo.start("a")
    monorepo.write({path: "changed"})
    if committed:
        monorepo.commit()
    assert needed(monorepo) == suites


def test_code_in_no_suite_is_left_to_the_repo_s_own_test_command(monorepo):
    monorepo.configure(testing={"suites": SUITES, "fastCommand": "make test"})
    monorepo.commit()
    monorepo.start("a")
    monorepo.write({"common/in_no_suite.py": "changed"})
    assert needed(monorepo) == ["fast"]


def test_a_move_touches_both_sides_and_a_branch_counts_from_its_start(monorepo):
    monorepo.git("switch", "-qc", "work")
    assert needed(monorepo) == []
    monorepo.git("mv", "shared/a", "api/a")
    monorepo.commit()
    assert needed(monorepo) == ["api", "web"]


def test_what_the_remote_has_is_not_part_of_the_change(monorepo, tmp_path):
    git(tmp_path, "clone", "--quiet", monorepo.root, "clone")
    clone = Project(tmp_path / "clone")
    clone.write({"api/new.py": ""})
    clone.commit()
    assert needed(clone) == ["api"]


def test_where_nothing_marks_the_start_every_suite_is_needed(monorepo):
    assert needed(monorepo) == ["api", "web"]
    monorepo.start("a")
    assert needed(monorepo) == []
    for start in (None, "0" * 40, "--quiet"):
        monorepo.edit_backlog(0, started_from=start)
        assert needed(monorepo) == ["api", "web"]


def test_one_command_in_two_folders_earns_two_receipts(monorepo):
    feature_id, config = monorepo.start("a"), monorepo.repo.config()
    api, web = config.testing.commands
    monorepo.write({"api/b": "", "web/b": ""})
    assert run_declared(monorepo.repo, config, api).printed == "api"
    assert "harness test web" in monorepo.refusal(feature_id, "done")
    assert run_declared(monorepo.repo, config, web).printed == "web"
    feature = monorepo.update(feature_id, "done")["updated"]
    assert [receipt["folder"] for receipt in feature["receipts"]] == ["api", "web"]
    assert "workflow.receipts" not in monorepo.failures()
    del feature["receipts"][1]
    assert closed_receipt_problems(feature, config.testing, ["api/b"]) == []
    assert "in web/" in closed_receipt_problems(feature, config.testing, ["web/b"])[0]


def test_a_suite_named_in_required_to_close_is_always_needed(monorepo):
    monorepo.configure(testing={"suites": SUITES, "requiredToClose": ["web"]})
    monorepo.start("a")
    assert needed(monorepo) == ["web"]


@pytest.mark.parametrize(
    ("suites", "cause"),
    [
        ('{"a": {"command": "x", "folder": "../b"}}', "relative path"),
        ('{"a": {"command": "x", "paths": ["/b"]}}', "relative path"),
        ('{"a": {"folder": "b"}}', "command is required"),
        ('{"fast": {"command": "x"}}', "another name"),
    ],
)
def test_a_bad_suite_is_named(suites, cause):
    with pytest.raises(ContentError, match=cause):
        parse_config(f'{{"testing": {{"suites": {suites}}}}}')


def test_a_suite_is_declared_key_by_key(root):
    harness(root, "config", "set", "testing.suites.web.command", "npm test")
    harness(root, "config", "set", "testing.suites.web.folder", "web")
    suites = read_json(root / "harness.config.json")["testing"]["suites"]
    assert suites == {"web": {"command": "npm test", "folder": "web"}}
