"""Adopting harness is a diff that a teammate will read."""

import jsonschema
import pytest

from desired_state.clients.registry import CLIENTS
from tests.reconciler.scenes import cli, edit, pending
from tests.support import commit_all, git, read_json, write

SMALL_REPO = {
    "pyproject.toml": '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\n',
    "tests/test_shop.py": "def test_shop(): ...\n",
}
MOST_LINES = 350


@pytest.mark.parametrize("own", [{}, {"CLAUDE.md": "# Rules\n"}], ids=["bare", "CLAUDE.md"])
@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.name)
def test_one_client_costs_few_lines_and_no_file_for_another(root, client, own):
    write(root, SMALL_REPO | own)
    commit_all(root)
    cli(root, "setup", "--team", "--ci", "github", "--clients", client.name)
    git(root, "add", "--all")
    rows = [
        row.split("\t") for row in git(root, "diff", "--cached", "--numstat").stdout.splitlines()
    ]
    assert sum(int(added) for added, _, _ in rows) <= MOST_LINES
    others = [other.name for other in CLIENTS if other is not client]
    made = [path for _, _, path in rows if path not in own]
    assert [path for path in made if any(name in path.lower() for name in others)] == []


def test_the_schema_for_editors_is_committed_and_describes_the_config(root):
    cli(root, "setup", "--team", "--clients", "claude")
    commit_all(root)
    config = read_json(root / "harness.config.json")
    git(root, "ls-files", "--error-unmatch", config["$schema"])
    schema = read_json(root / config["$schema"])
    jsonschema.validate(config, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"gates": {"hooks": "yes"}}, schema)


def test_the_inventory_of_two_branches_that_edit_neighbouring_rules_merges(root):
    rules = {f".agents/rules/{name}.md": f"Rule {name}.\n" for name in "ab"}
    write(root, rules)
    cli(root, "setup", "--team", "--clients", "claude")
    commit_all(root)
    for path in rules:
        git(root, "switch", "--create", path[-4], "main")
        edit(root / path, "Rule", "Law")
        cli(root, "repair")
        commit_all(root)
    git(root, "merge", "--no-edit", "a")
    assert pending(root) == []
