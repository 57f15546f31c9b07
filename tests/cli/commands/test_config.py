import json

import pytest

from tests.reconciler.scenes import cli, data, parsed
from tests.support import harness, snapshot, write

STYLED = (
    '\ufeff{\r\n\t// ours\r\n\t"team": "shop",\r\n\t"loopPolicy": {"maxAttemptsTotal": 3},\r\n}'
)


def test_set_changes_only_the_value(root):
    write(root, {"harness.config.json": STYLED})
    cli(root, "config", "set", "loopPolicy.maxAttemptsTotal", "5")
    assert (root / "harness.config.json").read_bytes() == STYLED.replace("3", "5").encode()
    assert "unknown key team" in cli(root, "config", "show").err


@pytest.mark.parametrize(
    ("key", "typed", "stored"),
    [
        ("testing.fastCommand", "pytest -q", "pytest -q"),
        ("testing.fastCommand", "true", "true"),
        ("scaffold.hooks", "true", True),
        ("allowedCommands", '["ls"]', ["ls"]),
        ("agentRouting.taskRouting.debug", "fast", "fast"),
        ("agentRouting.models.openai.deep", "big", "big"),
        ("mcpServers.db", '{"command": "db", "args": ["-v"], "env": {}, "headers": {}}', None),
        ("version", "2", 2),
    ],
)
def test_any_key_can_be_set_and_read(root, key, typed, stored):
    (root / "src").mkdir()
    cli(root / "src", "config", "set", key, typed)
    assert data(root, "config", "get", key) == (json.loads(typed) if stored is None else stored)


def test_null_removes_an_unknown_key_too(root):
    write(root, {"harness.config.json": {"version": 1, "team": "shop"}})
    cli(root, "config", "set", "team", "null")
    assert parsed(root / "harness.config.json") == {"version": 1}
    assert "Unknown config key" in cli(root, "config", "set", "team", "null", code=1).err


def test_a_declared_server_takes_keys_that_harness_does_not_know(root):
    cli(root, "config", "set", "mcpServers.db.command", "db")
    cli(root, "config", "set", "mcpServers.db.timeout", "90")
    assert data(root, "config", "get", "mcpServers.db.timeout") == 90


@pytest.mark.parametrize("routing", [None, {"models": 3}])
def test_a_key_below_something_that_is_no_object_is_refused(root, routing):
    write(root, {"harness.config.json": {"agentRouting": routing}})
    refusal = cli(root, "config", "set", "agentRouting.models.openai.fast", "m", code=1)
    assert "must be an object" in refusal.err


def test_null_removes_a_key_and_its_default_applies_again(root):
    write(root, {"harness.config.json": {"loopPolicy": {"maxAttemptsTotal": 9}}})
    cli(root, "config", "set", "loopPolicy.maxAttemptsTotal", "null")
    assert parsed(root / "harness.config.json") == {}
    assert cli(root, "config", "get", "loopPolicy.maxAttemptsTotal").out == "3\n"
    assert cli(root, "config", "get", "testing.fastCommand").out == "null\n"


@pytest.mark.parametrize(
    ("key", "typed", "message"),
    [
        ("scaffold.layout", "fat", "scaffold.layout should be 'thin' or 'full', not \"fat\""),
        ("loopPolicy.maxAttemptsTotal", "-1", "greater than or equal to 1"),
        ("allowedCommands", "ls", "should be a list"),
        ("testing.fastComand", "x", "did you mean fastCommand"),
        ("testing.requiredToClose", '["build"]', "undeclared"),
        ("mcpServers.harness", '{"command": "x"}', "another name"),
        ("mcpServers.db", "{}", "needs either"),
    ],
)
def test_a_bad_value_is_refused_and_nothing_changes(root, key, typed, message):
    write(root, {"harness.config.json": STYLED})
    before = snapshot(root)
    assert message in cli(root, "config", "set", key, typed, code=1).err
    assert snapshot(root) == before


@pytest.mark.parametrize("command", [["setup"], ["status"], ["config", "show"]])
def test_an_invalid_config_names_the_file_the_key_and_what_is_allowed(root, command):
    write(root, {"harness.config.json": {"permissionPolicy": {"mode": "never"}}})
    message = cli(root, *command, code=1).err
    assert all(
        part in message for part in ("harness.config.json", "permissionPolicy.mode", "allow_list")
    )


def test_a_whole_number_may_have_a_point(root):
    write(root, {"harness.config.json": '{"loopPolicy": {"maxAttemptsTotal": 4.0}}'})
    assert cli(root, "config", "get", "loopPolicy.maxAttemptsTotal").out == "4\n"


def test_set_can_mend_an_invalid_value(root):
    write(root, {"harness.config.json": {"scaffold": {"layout": "fat"}}})
    cli(root, "config", "set", "scaffold.layout", "thin")
    assert data(root, "config", "show")["scaffold"]["layout"] == "thin"


def test_outside_a_repo_the_users_own_config_is_meant(root, home, tmp_path):
    assert cli(root, "config", "path").out.strip() == str(root / "harness.config.json")
    own = cli(tmp_path, "config", "path").out
    assert own.startswith(str(home)) and cli(root, "config", "path", "--global").out == own
    cli(tmp_path, "config", "set", "repoPath", str(root))
    status = data(tmp_path, "status", "--brief-minimal")
    assert (status["repo_path"], status["config_scope"]) == (str(root), "external")


def test_the_config_flag_beats_the_repos_own_file(root, tmp_path):
    write(root, {"harness.config.json": {}})
    write(tmp_path, {"other.json": {"scaffold": {"layout": "full"}}})
    status = data(tmp_path, "status", "--repo-path", root, "--config", "other.json")
    assert (status["repo_path"], status["scaffold_layout"]) == (str(root), "full")


def test_init_never_overwrites(root):
    cli(root, "config", "init")
    cli(root, "config", "set", "scaffold.hooks", "true")
    cli(root, "config", "init")
    assert parsed(root / "harness.config.json")["scaffold"] == {"hooks": True}


def test_a_repo_path_that_is_no_folder_names_the_file_and_the_key(root):
    write(root, {"harness.config.json": {"repoPath": "gone"}})
    assert "harness.config.json: repoPath" in harness(root, "status", code=1).stderr
