"""`setup --ci`, and what `ci install` would run."""

import json
from importlib import metadata
from unittest import mock

import pytest

from desired_state.ci import WORKFLOW_PATH
from testing.detection.installs import dependency_installs, tool_installs
from tests.reconciler.scenes import actions, cli, edit, pending
from tests.support import git, snapshot, write

SETUP = ("setup", "--ci", "github", "--clients", "claude")
VENV, PIP = "python3 -I -m venv .venv", ".venv/bin/python -m pip install --quiet"


def installed_from(url, tmp_path):
    origin = {"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}}
    write(tmp_path / "info", {"direct_url.json": json.dumps(origin)})
    found = metadata.Distribution.at(tmp_path / "info")
    return mock.patch("workspace.installation.metadata.distribution", return_value=found)


def test_the_workflow_is_planned_repaired_and_removed(root):
    before, workflow = snapshot(root), root / WORKFLOW_PATH
    assert ("create", WORKFLOW_PATH) in actions(root, *SETUP, "--plan")
    assert snapshot(root) == before
    assert "HARNESS_SOURCE" in cli(root, *SETUP).out
    assert pending(root) == []
    workflow.unlink()
    assert WORKFLOW_PATH in cli(root, "verify", code=1).out
    cli(root, "repair")
    assert workflow.exists()
    cli(root, "setup", "--ci", "none")
    assert not workflow.exists()
    cli(root, *SETUP)
    cli(root, "uninstall")
    assert not (root / ".github").exists()


@pytest.mark.parametrize("was_there", [True, False])
def test_a_teams_own_workflow_or_edit_stays(root, was_there):
    if was_there:
        write(root, {WORKFLOW_PATH: "runs-on: ubuntu-latest\n"})
    cli(root, *SETUP)
    edit(root / WORKFLOW_PATH, "ubuntu-latest", "ours")
    for command in ("repair", "verify", "uninstall"):
        cli(root, command)
    assert "runs-on: ours" in (root / WORKFLOW_PATH).read_text()


def test_a_git_install_is_recorded_so_that_every_clone_wants_the_same_workflow(root, tmp_path):
    with installed_from("https://x.example/acme/harness.git", tmp_path):
        assert "HARNESS_SOURCE" not in cli(root, *SETUP).out
    source = "vars.HARNESS_SOURCE || 'git+https://x.example/acme/harness.git@abc123' }}"
    assert source in (root / WORKFLOW_PATH).read_text()
    assert actions(root, *SETUP, "--plan") == []


@pytest.mark.parametrize(
    "url",
    [
        "file:///home/me/mine",
        "https://me:word@x.example/mine",
        "https://x.example/mine?token=word",
        "ssh://git@x.example/mine",
        "https://x.example/mine'}}",
    ],
)
def test_no_other_source_is_recorded_or_taken(root, tmp_path, url):
    with installed_from(url, tmp_path):
        cli(root, *SETUP)
    for path in (WORKFLOW_PATH, "harness.config.json"):
        assert "/mine" not in (root / path).read_text()
    refusal = cli(root, "config", "set", "scaffold.ciSource", f"git+{url}@1", code=1)
    assert "git+https://HOST" in refusal.err


@pytest.mark.parametrize(
    ("host", "answer", "offered", "written"),
    [
        ("github.com", None, True, False),
        ("github.com", "\n", True, False),
        ("github.com", "y\n", False, True),
        ("x.example", "y\n", False, False),
    ],
)
def test_team_offers_it_on_github(root, host, answer, offered, written):
    git(root, "remote", "add", "origin", f"git@{host}:acme/shop.git")
    with mock.patch("cli.client_options.has_person", return_value=bool(answer)):
        printed = cli(root, "setup", "--team", "--clients", "claude", stdin=answer or "").out
    assert ("--ci github" in printed, (root / WORKFLOW_PATH).exists()) == (offered, written)


def test_a_subfolder_is_refused_since_github_would_not_read_its_workflow(root):
    write(root, {"app/harness.config.json": {}})
    assert "working-directory" in cli(root / "app", *SETUP, code=1).err
    assert not (root / "app/.github").exists()


def test_nothing_is_installed_on_a_persons_machine(root):
    write(root, {"harness.config.json": {"runner": {"setupCommand": "git init made"}}})
    assert "only in GitHub Actions" in cli(root, "ci", "install", code=1).err
    assert not (root / "made").exists()


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"go.mod": ""}, []),
        ({"package.json": {}, "package-lock.json": {}}, ["npm ci"]),
        ({"package.json": {}, "web/package.json": {}}, ["npm install"]),
        ({"web/package.json": {}, "web/pnpm-lock.yaml": ""}, ["pnpm install --frozen-lockfile"]),
        ({"package.json": {}, "yarn.lock": "", ".yarnrc.yml": ""}, ["yarn install --immutable"]),
        (
            {"uv.lock": "", "pyproject.toml": "[dependency-groups]\ntest = ['pytest']"},
            ["uv sync --locked --group test"],
        ),
        ({"poetry.lock": ""}, [VENV, "poetry install"]),
        (
            {"requirements.txt": "", "requirements/dev.txt": "", "requirements/docs.txt": ""},
            [VENV, f"{PIP} -r requirements/dev.txt -r requirements.txt"],
        ),
        (
            {"pyproject.toml": "[build-system]\n[project.optional-dependencies]\ntests=[]\ngpu=[]"},
            [VENV, f"{PIP} -e '.[tests]'"],
        ),
        ({"pyproject.toml": "[project]\ndependencies = ['a>1']"}, [VENV, f"{PIP} 'a>1'"]),
    ],
)
def test_dependencies_come_from_the_lock_file(tmp_path, files, commands):
    write(tmp_path / "repo", files)
    found = dependency_installs(tmp_path / "repo", [(".", "make test"), ("web", "make test")])
    assert [each.command for each in found] == commands


def test_only_a_named_tool_that_is_missing_is_installed(tmp_path):
    found = tool_installs(
        tmp_path, ["sh -c 'uv sync && tox'", "yarn test"], {"tox", "yarn"}.__contains__
    )
    assert [each.command for each in found] == ["pipx install uv"]
