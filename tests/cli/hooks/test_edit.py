"""What is denied before an edit, and what is not."""

import json
import shutil

import pytest

from cli.hooks import compiler
from reconciler.protected_paths import writable
from tests.cli.hooks.conversation import Conversation, gated
from tests.support import read_json
from tests.workflow.project import SPEC, Project
from workspace.errors import FileError

RULES = ".harness/cache/hooks/rules.json"
in_both_formats = pytest.mark.parametrize("state", ["list", "files"])


@pytest.fixture
def compilations(monkeypatch):
    calls, real = [], compiler.compile_rules
    monkeypatch.setattr(compiler, "compile_rules", lambda *a: calls.append(a) or real(*a))
    return calls


def test_it_denies_what_write_file_refuses_and_nothing_else(root):
    project, agent = gated(root), Conversation(root)
    for name in (
        *("harness.config.json", "HARNESS.config.json. ", "sub/harness.config.json"),
        *(".harness/feature_list.json", ".harness/presets/a/b.md", RULES, ".git/hooks/pre-commit"),
        *(".mcp.json", ".claude/settings.local.json", ".codex/hooks.json"),
        *(".github/hooks/harness.json", ".opencode/plugins/harness-gates.js"),
    ):
        with pytest.raises(FileError) as refused:
            writable(project.repo, name)
        assert refused.value.cause in agent.denial(name)
    for name in ("app.py", ".harness/progress/impl_a.md", ".harness/inbox/a.md", "specs/a/spec.md"):
        assert writable(project.repo, name) and agent.denial(root / name) is None


@pytest.mark.parametrize("header", ["Add File", "Update File", "Delete File", "Move to"])
def test_one_protected_file_denies_the_whole_patch(root, header):
    gated(root)
    agent = Conversation(root)
    assert agent.patch_denial("Update File: app.py", f"{header}: other.py") is None
    assert "config" in agent.patch_denial("Update File: app.py", f"{header}: harness.config.json\r")


def test_a_readonly_subagent_of_codex_may_patch_nothing(root):
    modes = {"audit": "read-only", "fix": "workspace-write"}
    gated(root).write(
        {f".codex/agents/{n}.toml": f'sandbox_mode = "{m}"\n' for n, m in modes.items()}
    )
    call = {"tool_name": "apply_patch", "tool_input": {"command": "*** Add File: a.md"}}
    for name in (*modes, "worker", None):
        said = Conversation(root).send("edit", "codex", agent_type=name, **call)
        assert ("read-only subagent" in str(said)) == bool(said) == (name == "audit")


def test_a_path_that_is_relative_or_goes_through_a_link(root, tmp_path):
    gated(root)
    (root / "src/deep").mkdir(parents=True)
    (root / "src/state").symlink_to("../.harness")
    (root / "down").symlink_to("src/deep")
    (root / "alias.txt").symlink_to("harness.config.json")
    (tmp_path / "door").symlink_to(root)
    (tmp_path / "file").symlink_to(root / ".harness/feature_list.json")
    agent = Conversation(root / "src")
    for path in (
        *("../harness.config.json", "state/feature_list.json", "../alias.txt"),
        *("../down/../../alias.txt", "../down/../alias.txt"),
        *(tmp_path / "door/harness.config.json", tmp_path / "file"),
    ):
        assert "is protected" in agent.denial(path), path
    assert agent.denial(tmp_path / "door/app.py") is None


def test_the_target_of_a_guarded_link_is_protected_as_soon_as_it_is_one(root):
    project, agent = gated(root), Conversation(root)
    project.write({"shared/servers.json": {}})
    assert agent.denial("shared/servers.json") is None
    (root / ".mcp.json").symlink_to("shared/servers.json")
    assert "binding" in agent.denial("shared/servers.json")


def test_a_file_is_judged_by_the_checkout_that_holds_it(root, tmp_path):
    project = gated(root, requireFeature=True)
    other = root / ".claude/worktrees/other"
    project.git("worktree", "add", "--quiet", other)
    Project(other).start("there")
    for cwd in (root, other, tmp_path):
        agent = Conversation(cwd)
        assert agent.denial(root / "app.py") and agent.denial(other / "harness.config.json")
        assert agent.denial(other / "app.py") is None
        assert agent.denial(tmp_path / "elsewhere/.mcp.json") is None


@in_both_formats
def test_source_needs_a_feature_only_where_the_team_asks(root, state):
    project, agent = gated(root, state), Conversation(root)
    assert agent.denial("app.py") is None
    project.configure(gates={"hooks": True, "requireFeature": True, "freePaths": ["scratch/"]})
    assert "harness_add" in agent.denial("app.py") and agent.denial("specs/app_spec.rb")
    for free in ("README.md", "scratch/a.py", "build/a.js", "specs/a/contracts/api.yaml"):
        assert agent.denial(free) is None, free
    feature = project.start("export")
    assert agent.denial("app.py") is None
    project.close(feature)
    assert agent.denial("app.py")


@in_both_formats
def test_a_void_approval_locks_source_until_a_person_approves(root, state):
    project, agent = gated(root, state), Conversation(root)
    feature = project.start("export", sdd=True)
    agent.write({"app.py": "1", "specs/export/tasks.md": SPEC["tasks.md"].replace("[ ]", "[x]")})
    agent.write({"app.py": "2", "specs/export/design.md": "Decision: another.\n"})
    assert f"`harness approve {feature}`" in agent.denial("app.py")
    agent.write({"specs/export/design.md": "Decision: a third.\n", "docs/a.md": ""})
    project.approve(feature)
    assert agent.denial("app.py") is None


@in_both_formats
def test_a_spent_budget_locks_source(root, state):
    project, agent = gated(root, state), Conversation(root)
    feature = project.start("export")
    assert agent.denial("app.py") is None
    project.spend_budget(feature)
    assert "new budget" in agent.denial("app.py")
    assert agent.denial(".harness/progress/impl_export.md") is None
    project.approve(feature)
    assert agent.denial("app.py") is None


@in_both_formats
def test_a_spec_that_awaits_approval_locks_source_for_its_writer_alone(root, state):
    project, writer = gated(root, state), Conversation(root)
    writer.write({f"specs/export/{name}": text for name, text in SPEC.items()} | {"app.py": ""})
    feature = project.add("export", sdd=True)
    assert f"`harness approve {feature}`" in writer.denial("app.py")
    assert Conversation(root, "two").denial("app.py") is None
    other = project.start("other")
    assert writer.denial("app.py") is None
    project.update(other, "pending")
    assert writer.denial("app.py")
    project.approve(feature)
    assert writer.denial("app.py") is None


def test_spec_and_source_in_one_patch_and_a_spec_in_another_tools_folder(root):
    project, agent = gated(root), Conversation(root)
    project.write({"openspec/changes/a/spec.md": "### Requirement: Header\n"})
    project.add("export", sdd=True)
    project.edit_backlog(0, spec_folder="openspec/changes/a")
    spec = "Update File: openspec/changes/a/spec.md"
    assert "approve" in agent.patch_denial(spec, "Update File: app.py")
    assert agent.denial("app.py") is None  # Nothing of that patch was written.
    assert agent.patch_denial(spec) is None and agent.denial("app.py")


def test_a_broken_backlog_frees_source_and_stays_protected(root):
    project, agent = gated(root, requireFeature=True), Conversation(root)
    project.write({".harness/feature_list.json": "{"})
    assert agent.denial("app.py") is None and agent.denial(".harness/feature_list.json")


@pytest.mark.parametrize("config", ["{", "", '{"gates": {"hooks": false}}', '{"gates": 3}'])
def test_with_the_gates_off_or_the_config_broken_the_edit_goes_through(root, config, compilations):
    project, agent = gated(root), Conversation(root)
    assert agent.denial("harness.config.json")
    project.write({"harness.config.json": config})
    assert agent.denial("harness.config.json") is None
    assert agent.denial("harness.config.json") is None and len(compilations) == 2


@in_both_formats
def test_ordinary_work_does_not_make_the_rules_stale(root, state, compilations):
    project, agent = gated(root, state), Conversation(root)
    project.start("export", sdd=True)
    project.run_tests()
    agent.write({"top.py": "", "src/a.py": "", ".harness/progress/impl_export.md": ""})
    project.commit()
    project.run_tests()
    assert agent.denial("app.py") is None and len(compilations) == 1


def test_the_rules_do_not_grow_with_the_backlog(root):
    project, agent = gated(root, "files", requireFeature=True), Conversation(root)
    feature, sizes = project.start("export"), []
    for count in (200, 400):
        entries = ({"id": n, "name": f"f{n}", "status": "pending"} for n in range(1, count))
        project.write({f".harness/features/{entry['id']}.json": entry for entry in entries})
        assert agent.denial("app.py") is None
        sizes.append(len(read_json(root / RULES)["stamps"]))
    assert sizes[0] == sizes[1] < 60
    project.update(feature, "pending")
    assert agent.denial("app.py")
    project.update(7, "in_progress")
    assert agent.denial("app.py") is None
    project.update(7, "pending")
    assert agent.denial("app.py")
    project.write({".harness/features/9.json": {"id": 9, "name": "f9", "status": "in_progress"}})
    assert agent.denial("app.py") is None  # An edit in place leaves no false denial.


def test_rules_that_came_with_a_copy_of_the_repo_are_not_trusted(root, tmp_path):
    gated(root)
    agent = Conversation(root)
    assert agent.denial("harness.config.json")
    lenient = read_json(root / RULES) | {"verdicts": None, "stamps": {}}
    (root / RULES).write_text(json.dumps(lenient) + "\n")
    assert agent.denial("harness.config.json") is None  # The control: the file is what is read.
    root.rename(tmp_path / "origin")
    shutil.copytree(tmp_path / "origin", root)
    assert agent.denial("harness.config.json")


@pytest.mark.parametrize("content", [b"", b"[]\n", b"{\n", b"\xff\n", b"[" * 100_000 + b"\n"])
def test_damaged_rules_are_made_again(root, content):
    gated(root).write({RULES: content})
    assert Conversation(root).denial("harness.config.json")


def test_no_record_is_written_through_a_link(root, tmp_path):
    gated(root)
    outside, agent = tmp_path / "outside", Conversation(root)
    outside.mkdir()
    (root / ".harness/cache").symlink_to(outside)
    assert agent.denial("harness.config.json")
    (root / ".harness/cache").unlink()
    (root / RULES).parent.mkdir(parents=True)
    for name in ("tally", "rules.json"):
        (root / RULES).with_name(name).symlink_to(outside / name)
    assert agent.denial("harness.config.json") and not list(outside.iterdir())
