"""Presets, with local git repos as their remotes."""

import os
import shutil
import subprocess

import pytest

from change_check.base import read_change
from change_check.check import ClientFiles, check_change
from mcp_server.reply_cache import open_cache
from reconciler.health.report import examine
from reconciler.presets import fetch
from reconciler.presets.update import draft_update
from reconciler.protected_paths import writable
from reconciler.reconcile import converge, execute, prepare
from reconciler.request import Request
from tests.reconciler.content.team import PNG, SOURCE
from tests.support import commit_all, git, harness, harness_json, read_json, snapshot, write
from workspace.errors import FileError, HarnessError
from workspace.repo import Repo

COPY = ".harness/presets/base"
DEFAULTS = {
    "gates": {"requireFeature": True, "hooks": True},
    "mcpServers": {"db": {"command": "db", "args": ["--preset"]}},
}
RULE = {".agents/rules/style.md": "ONE_TEXT\n"}


def publish(folder, contents):
    if not folder.exists():
        folder.mkdir()
        git(folder, "init", "--quiet", "--initial-branch", "main")
    write(folder, contents)
    commit_all(folder)
    git(folder, "tag", "--force", "v1")
    return folder


@pytest.fixture
def remote(tmp_path):
    return tmp_path / "base"


def extend(root, *remotes, entry=None, **config):
    presets = [{"git": str(remote), "ref": "v1", **(entry or {})} for remote in remotes]
    write(root, {"harness.config.json": {"extends": presets, **config}})


def update(root):
    found = draft_update(Repo(root))
    execute(prepare(Repo(root), Request(repair_workflow=True), found.draft))
    return [question.subject for question in found.questions]


def faults(root):
    return [c.message for c in examine(Repo(root)).alerts if c.code.startswith("presets.")]


def test_a_config_in_another_folder_finds_the_presets_at_the_root(root, remote):
    publish(remote, {"harness.config.json": {"mcpServers": {"db": {"command": "db"}}}})
    extend(root, remote)
    update(root)
    write(root, {"ci/other.json": read_json(root / "harness.config.json")})
    arguments = ("--repo-path", root, "--config", root / "ci/other.json")
    write(root, {f"ci/{COPY}/harness.config.json": "not the preset"})
    harness(root, "config", "set", "gates.requireFeature", "true", *arguments)
    assert harness(root, "config", "get", "mcpServers.db.command", *arguments).stdout == "db\n"


def test_update_shows_asks_pins_and_converges(root, remote):
    publish(remote, {**SOURCE, "harness.config.json": DEFAULTS, "README.md": "Not taken."})
    extend(root, remote)
    before = snapshot(root)
    assert ".claude/commands/ship.md" in harness(root, "update", "--plan").stdout
    refused = harness(root, "update", code=1)
    for shown in ('"command": "db"', "gates.requireFeature", "COMMAND_TEXT", "echo drawn"):
        assert shown in refused.stdout
    assert "--yes" in refused.stderr and snapshot(root) == before

    done = harness_json(root, "update", "--yes")
    commit = git(remote, "rev-parse", "HEAD").stdout.strip()
    assert done["applied"] and done["presets"][0]["commit"] == commit
    assert read_json(root / COPY / "pin.json")["commit"] == commit
    assert (root / ".claude/skills/charts/logo.png").read_bytes() == PNG
    assert "db" in read_json(root / ".mcp.json")["mcpServers"]
    assert not (root / COPY / "README.md").exists()
    assert "Nothing to change" in harness(root, "update").stdout


def test_a_clone_uses_the_pinned_copy_whatever_became_of_the_remote(root, remote, tmp_path):
    extend(root, publish(remote, RULE))
    update(root)
    commit_all(root)
    publish(remote, {".agents/rules/style.md": "MOVED_TEXT\n"})
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "--quiet", "--config", "core.autocrlf=true", root, clone)
    (clone / ".claude/rules/style.md").unlink()
    harness(clone, "repair")
    assert "ONE_TEXT" in (clone / ".claude/rules/style.md").read_text()
    shutil.move(remote, tmp_path / "gone")
    harness(clone, "verify")
    before = snapshot(clone)
    assert "cannot be fetched" in harness(clone, "update", "--yes", code=1).stderr
    assert snapshot(clone) == before


def test_several_repos_and_one_that_fails(root, remote, tmp_path):
    other = publish(tmp_path / "other", {})
    extend(other, tmp_path / "absent")
    extend(root, "../base")
    publish(remote, RULE)
    rows = harness_json(tmp_path, "update", other, root, code=1)["repos"]
    assert [row["passed"] for row in rows] == [False, True]
    assert (root / ".claude/rules/style.md").exists()


def test_the_repo_wins_and_then_the_later_preset(root, remote, tmp_path):
    both = {".agents/rules/both.md": "EARLY_TEXT\n"}
    publish(
        remote,
        {**RULE, **both, "harness.config.json": DEFAULTS | {"repoPath": "/", "ignored": ["a"]}},
    )
    late = {"rules/both.md": "LATE_TEXT\n", "harness.config.json": {"ignored": ["b"]}}
    own = {"gates": {"requireFeature": False}, "mcpServers": {"db": {"command": "own"}}}
    extend(root, remote, publish(tmp_path / "a-late", late), **own)
    write(root, {".agents/rules/style.md": "OWN_TEXT\n"})
    update(root)
    config = Repo(root).config()
    assert (config.gates.require_feature, config.gates.hooks) == (False, True)
    assert (config.ignored, config.repo_path, config.mcp_servers["db"].args) == (["b"], ".", [])
    assert "OWN_TEXT" in (root / ".claude/rules/style.md").read_text()
    assert "LATE_TEXT" in (root / ".claude/rules/both.md").read_text()


def test_an_edit_makes_a_presets_skill_the_repos_own(root, remote):
    extend(root, publish(remote, SOURCE))
    update(root)
    own, copy = (root / top / "skills/charts/SKILL.md" for top in (".agents", ".claude"))
    own.write_text(own.read_text().replace("SKILL_TEXT", "OWN_TEXT"))
    publish(remote, {".agents/skills/charts/scripts/draw.sh": "changed\n"})
    update(root)
    assert "OWN_TEXT" in own.read_text() and "OWN_TEXT" in copy.read_text()
    assert "drawn" in (copy.parent / "scripts/draw.sh").read_text()
    shutil.rmtree(own.parent)
    converge(Repo(root), Request())
    assert "SKILL_TEXT" in own.read_text() and "SKILL_TEXT" in copy.read_text()


def test_only_what_is_new_and_can_act_needs_a_yes(root, remote):
    extend(root, publish(remote, {**SOURCE, "harness.config.json": DEFAULTS}))
    update(root)
    skill, audit = ".agents/skills/charts/SKILL.md", ".agents/agents/audit.md"
    publish(remote, {**RULE, skill: SOURCE[skill] + "More.\n", audit: SOURCE[audit] + "More.\n"})
    assert update(root) == []
    changes = {
        skill: SOURCE[skill] + "!`make`\n",
        audit: SOURCE[audit].replace("readonly: true\n", ""),
        ".agents/commands/ship.md": "Other.\n",
        "harness.config.json": {
            "testing": {"fastCommand": "make"},
            "gates": {"hooks": True},
        },
    }
    publish(remote, changes)
    assert sorted(update(root)) == [
        *("agents/audit.md", "commands/ship.md", "gates.requireFeature", "mcpServers.db"),
        *("skills/charts/SKILL.md", "testing.fastCommand"),
    ]


def test_nothing_from_a_preset_runs(root, remote, tmp_path):
    mark = tmp_path / "ran"
    touch = ["touch", str(mark)]
    git(root, "config", "--global", "filter.mark.smudge", " ".join(touch))
    config = {
        "testing": {"fastCommand": " ".join(touch)},
        "mcpServers": {"x": {"command": touch[0], "args": touch[1:]}},
    }
    extend(
        root,
        publish(
            remote, {**RULE, "harness.config.json": config, ".gitattributes": "* filter=mark\n"}
        ),
    )
    harness(root, "update", "--yes")
    assert not mark.exists()
    git(tmp_path, "clone", "--quiet", remote, "control")
    assert mark.exists()


def test_a_folder_and_a_commit_can_be_named(root, remote):
    publish(remote, {"py/.agents/rules/a.md": "A_TEXT\n"})
    commit = git(remote, "rev-parse", "HEAD").stdout.strip()
    publish(remote, {"py/.agents/rules/a.md": "B_TEXT\n"})
    extend(root, remote, entry={"ref": commit, "path": "py"})
    update(root)
    assert (root / f"{COPY}-py/rules/a.md").read_text() == "A_TEXT\n"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"git": "--upload-pack=false"}, "URL or the path"),
        ({"git": "ext::false"}, "URL or the path"),
        ({"git": "https://me:word@example.test/a.git"}, "no password"),
        ({"ref": "--upload-pack=false"}, "branch or a tag"),
        ({"ref": "+v1:refs/heads/x"}, "branch or a tag"),
        ({"ref": "v9"}, "cannot be fetched"),
        ({"path": "../up"}, "no `..`"),
        ({"path": "absent"}, "has no folder"),
        ({"path": ".agents/rules"}, "is `path` right"),
    ],
)
def test_a_bad_entry_is_refused(root, remote, entry, cause):
    extend(root, publish(remote, RULE), entry=entry)
    with pytest.raises(HarnessError, match=cause):
        draft_update(Repo(root))


def tree_with(remote, mode, *names):
    """Git's own commands refuse to add some of these, so the trees are made directly."""

    def made(*words, text):
        done = subprocess.run(
            ["git", *words], cwd=remote, input=text.encode(), capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    entry = f"{mode} blob {made('hash-object', '-w', '--stdin', text='../../outside')}"
    for name in reversed(names):
        tree = made("mktree", "-z", text=f"{entry}\t{name}\0")
        entry = f"040000 tree {tree}"
    git(remote, "tag", "--force", "v1", made("commit-tree", tree, text="x"))


@pytest.mark.parametrize(
    ("mode", "names", "cause"),
    [
        ("120000", (".agents", "rules", "a.md"), "holds a link"),
        ("120000", (".agents",), "holds a link"),
        ("120000", ("harness.config.json",), "holds a link"),
        ("100644", ("rules", "..", "..", "a.md"), "leaves its folder"),
        ("100644", ("rules", "..\\a.md"), "leaves its folder"),
        ("100644", ("skills", "a", ".GIT", "config"), "leaves its folder"),
        ("100644", ("rules", *"abcdefghij"), "deeper than the limit"),
    ],
)
def test_links_and_paths_that_leave_are_refused(root, remote, mode, names, cause):
    extend(root, publish(remote, RULE))
    tree_with(remote, mode, *names)
    with pytest.raises(HarnessError, match=cause):
        draft_update(Repo(root))


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BYTES", "_MAX_LISTING_BYTES"])
def test_a_preset_past_a_limit_is_refused(root, remote, monkeypatch, limit):
    extend(root, publish(remote, SOURCE))
    monkeypatch.setattr(fetch, limit, 3)
    with pytest.raises(HarnessError, match="than the limit"):
        draft_update(Repo(root))


@pytest.mark.parametrize(
    ("contents", "said"),
    [
        ({".agents/rules/bad.md": "---\npaths: [a\n---\n"}, "rules/bad.md"),
        (
            {"harness.config.json": {"gates": {"hooks": "yes"}}},
            "gates.hooks should be true or false",
        ),
        ({"harness.config.json": "{"}, "not valid JSON"),
    ],
)
def test_a_bad_preset_writes_nothing(root, remote, contents, said):
    extend(root, publish(remote, contents))
    before, result = snapshot(root), harness(root, "update", "--yes", code=1)
    assert said in result.stdout + result.stderr and snapshot(root) == before


def test_verify_holds_the_copy_to_the_config_and_the_pin(root, remote):
    extend(root, publish(remote, {**RULE, "harness.config.json": DEFAULTS}))
    converge(Repo(root), Request())
    assert "not pinned yet" in faults(root)[0]
    update(root)
    assert faults(root) == []
    write(root, {f"{COPY}/rules/more.md": "More.\n"})
    assert "not as it was pinned" in faults(root)[0]
    write(root, {f"{COPY}/config.json": "{"})
    with pytest.raises(FileError, match=r"config\.json.*harness update"):
        Repo(root).config()
    update(root)
    assert faults(root) == []
    extend(root, remote, entry={"ref": "main"})
    assert "pinned for another" in faults(root)[0]
    extend(root)
    assert "has no effect" in faults(root)[0]
    update(root)
    assert not (root / ".harness/presets").exists() and not (root / ".claude/rules").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_update_writes_through_no_link(root, remote):
    extend(root, publish(remote, RULE))
    write(root, {"docs/style.md": "Ours.\n", f"{COPY}/pin.json": "{}"})
    (root / COPY / "rules").symlink_to(root / "docs")
    with pytest.raises(FileError, match="is a link"):
        update(root)


def test_the_copy_is_guarded_as_the_config_is(root, remote):
    extend(root, publish(remote, {"harness.config.json": DEFAULTS}))
    update(root)
    commit_all(root)
    repo = Repo(root)
    with pytest.raises(FileError, match="protected"):
        writable(repo, f"{COPY}/config.json")
    open_cache(str(root), str(repo.config_path)).put("tools", "old")
    assert open_cache(str(root), str(repo.config_path)).get("tools") == "old"

    git(root, "checkout", "--quiet", "-b", "work")
    write(root, {f"{COPY}/config.json": {}, "app.py": "x = 1\n"})
    assert not repo.config().gates.require_feature
    assert open_cache(str(root), str(repo.config_path)).get("tools") is None
    assert read_change(repo, "main").rules.gates.require_feature
    codes = {finding.code for finding in check_change(repo, "main", ClientFiles()).findings}
    assert {"gates.preset_changed", "gates.config_changed"} <= codes
