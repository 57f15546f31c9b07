"""The applier's guards. Each test fails where its guard is taken out."""

import os
import shutil

import pytest

from desired_state.graph import file
from reconciler.apply import StalePlanError, apply
from reconciler.reconcile import execute, prepare
from reconciler.request import Request
from reconciler.site import RepoSite
from resources.model import Policy
from resources.storage import Disk
from tests.reconciler.scenes import cli, data, edit, plan_for
from tests.support import commit_all, git, snapshot, write
from workspace.errors import HarnessError
from workspace.repo import Repo

INVENTORY = ".harness/inventory.json"


def ours(path, *needs):
    return file(path, "ours\n", Policy.ENFORCED, "test", needs)


@pytest.fixture
def stores(root, monkeypatch):
    """Calls each of its functions with the path that the applier has just stored."""
    listeners, store = [], Disk.store

    def watched(self, place, content):
        store(self, place, content)
        for listener in listeners:
            listener(place.relative_to(root).as_posix())

    monkeypatch.setattr(Disk, "store", watched)
    return listeners


def test_a_file_that_changed_since_the_plan_stops_every_write(root):
    plan = plan_for(root, ours("a"), ours("b"))
    write(root, {"b": "theirs"})
    with pytest.raises(StalePlanError, match="b has changed"):
        apply(RepoSite(Repo(root)), plan)
    assert [path for path in snapshot(root) if "/locks/" not in path] == ["b"]


def test_a_file_that_changes_between_two_writes_is_kept(root, stores):
    plan = plan_for(root, ours("a"), ours("b", "a"))
    stores.append(lambda path: path == "a" and write(root, {"b": "theirs"}))
    with pytest.raises(StalePlanError, match="b has changed"):
        apply(RepoSite(Repo(root)), plan)
    assert (root / "b").read_text() == "theirs"


def test_a_file_is_written_after_those_it_needs_and_removals_come_last(root, stores):
    apply(RepoSite(Repo(root)), plan_for(root, ours("0")))
    stores.append((order := []).append)
    apply(RepoSite(Repo(root)), plan_for(root, ours("a", "b"), ours("b", "c"), ours("c")))
    assert order == [INVENTORY, "c", "b", "a", "0", INVENTORY]


def test_setup_writes_the_config_first_a_shim_before_its_binding_and_the_backlog_last(root, stores):
    stores.append((order := []).append)
    execute(prepare(Repo(root), Request()))
    assert order[:2] == ["harness.config.json", INVENTORY]
    assert order.index(".harness/runtime/harness") < order.index(".vscode/mcp.json")
    assert order[-2:] == [".harness/feature_list.json", INVENTORY]


def test_files_that_need_each_other_are_refused(root):
    with pytest.raises(HarnessError, match="each need the next"):
        plan_for(root, ours("a", "b"), ours("b", "a"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_backup_is_as_private_as_its_original(root, mode):
    cli(root, "setup")
    edit(root / ".mcp.json", '"mcp"', '"secret"')
    (root / ".mcp.json").chmod(mode)
    cli(root, "repair")
    [backup] = (root / ".git/harness/backups").glob("*/.mcp.json")
    assert "secret" in backup.read_text()
    assert backup.stat().st_mode & 0o777 == (root / ".mcp.json").stat().st_mode & 0o777 == mode


def edited_block(root, words):
    cli(root, "setup", "--clients", "claude")
    edit(root / "AGENTS.md", "## Working", f"{words}\n## Working")


def backed_up(root):
    return sorted(path.read_text() for path in root.glob(".git/harness/backups/*/AGENTS.md"))


def test_backups_outlast_git_clean_and_go_with_a_purge(root):
    edited_block(root, "BY HAND")
    earlier = {".gitignore": "*\n", "2026-01-02T03-04-05-678Z/AGENTS.md": "FROM 2.1.0"}
    write(root / ".harness/backups", earlier)
    cli(root, "repair")
    commit_all(root)
    git(root, "clean", "-fdx")
    assert [("BY HAND" in text, "2.1.0" in text) for text in backed_up(root)] == [
        (True, False),
        (False, True),
    ]
    cli(root, "uninstall")
    assert len(backed_up(root)) == 2
    cli(root, "uninstall", "--purge", "--yes")
    assert backed_up(root) == []


def test_a_backup_is_made_where_gits_folder_cannot_take_it(root):
    edited_block(root, "BY HAND")
    write(root, {".git/harness/backups": "in the way"})
    [backup] = data(root, "repair")["backups"]
    assert backup.startswith(".harness/backups/") and "BY HAND" in (root / backup).read_text()


@pytest.mark.parametrize("has_git", [True, False])
def test_a_purge_names_only_backups_that_are_there(root, has_git):
    if not has_git:
        shutil.rmtree(root / ".git")
    write(root, {".claude/rules/a.md": "RULE\n"})
    cli(root, "import")
    edit(root / ".agents/rules/a.md", "RULE", "EDITED")
    named = data(root, "uninstall", "--purge", "--yes").get("backups", [])
    assert [(root / path).exists() for path in named] == [True] * has_git
