"""Files that people own: harness changes its own part, and no other byte."""

import os

import pytest

from tests.reconciler.scenes import (
    END,
    START,
    actions,
    alerts,
    cli,
    data,
    edit,
    parsed,
    pending,
    peoples_files,
)
from tests.support import commit_all, git, snapshot, write

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links and file modes")
BOM = "\ufeff"


def round_trip(root, contents):
    """Set up and uninstall. Returns the files as they were in between."""
    write(root, contents)
    before = snapshot(root)
    cli(root, "setup")
    between = snapshot(root)
    assert pending(root) == []
    cli(root, "uninstall")
    assert peoples_files(root) == before
    return {name: content.decode() for name, content in between.items()}


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md"])
@pytest.mark.parametrize(
    "text",
    [
        "# Team\nRun lint first.",
        "",
        BOM + "# Équipe\r\n\r\n\r\n",
        f"```\n{START}\n```\nA block ends at {END} here.\n",
    ],
)
def test_instructions_get_one_block(root, name, text):
    result = round_trip(root, {name: text})[name]
    assert result.startswith(text)
    assert result.count(START) == text.count(START) + 1


@posix_only
@pytest.mark.parametrize(
    ("link", "target"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")]
)
def test_a_link_stays_and_its_target_gets_one_block(root, link, target):
    (root / link).symlink_to(target)
    assert round_trip(root, {target: "Rules\n"})[target].count(START) == 1
    assert (root / link).is_symlink()


@pytest.mark.parametrize(
    ("link", "target"), [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")]
)
def test_a_link_checked_out_as_text_is_left_alone(root, link, target):
    between = round_trip(root, {link: target, target: "Rules\n"})
    assert between[link] == target
    assert between[target].count(START) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("AGENTS.md", f"Rules\n{START}\n", "line 2"),
        ("AGENTS.md", f"{START}\n{END}\n{START}\n{END}\n", "line 3"),
        ("CLAUDE.md", f"{END}\n{START}\n", "line 1"),
        ("CLAUDE.md", "Règles\n".encode("cp1252"), "UTF-8"),
        ("CLAUDE.md", "Rules\n".encode("utf-16"), "UTF-8"),
        (".mcp.json", '{"mcpServers":{"db":{"command":"db"}', "line 1, column 37"),
        (".mcp.json", "[]", "object"),
        (".mcp.json", '{"mcpServers": []}', "mcpServers should be an object"),
        (".mcp.json", '{"mcpServers": {"harness": {"url": "https://example.com"}}}', "rename"),
        (".mcp.json", '{"a":' * 5000 + "1" + "}" * 5000, "nested"),
        (".codex/config.toml", "model = \n", "line 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_edited_safely_blocks_the_whole_plan(root, name, content, cause):
    write(root, {name: content})
    before = snapshot(root)
    [refusal] = [a for a in data(root, "setup", code=1)["actions"] if a["action"] == "blocked"]
    assert refusal["path"] == name and cause in refusal["reason"]
    assert "Nothing was written" in cli(root, "setup", code=1).out
    assert snapshot(root) == before


@posix_only
@pytest.mark.parametrize("name", ["AGENTS.md", ".codex", ".harness"])
def test_a_link_that_leaves_the_repo_is_never_followed(root, tmp_path, name):
    outside = tmp_path / "outside"
    outside.mkdir()
    (root / name).symlink_to(outside / "rules.md" if name.endswith(".md") else outside)
    printed = cli(root, "setup", code=1)
    assert "outside the repo" in printed.out + printed.err
    assert list(outside.iterdir()) == []


@posix_only
def test_a_link_into_gits_folder_is_never_followed(root):
    (root / "AGENTS.md").symlink_to(".git/HEAD")
    assert "git's own folder" in cli(root, "setup", code=1).out


def test_a_broken_file_of_an_unselected_client_is_no_obstacle(root):
    assert round_trip(root, {".cursor/mcp.json": "{oops"})[".cursor/mcp.json"] == "{oops"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        '{"servers": {\n}}\n',
        BOM + '{\r\n\t// ours\r\n\t"servers": {\r\n\t\t"db": {"command": "db",},\r\n\t},\r\n}\r\n',
    ],
)
def test_a_client_config_is_edited_in_its_own_style(root, text):
    result = round_trip(root, {".vscode/mcp.json": text})[".vscode/mcp.json"]
    assert '"harness"' in result
    assert result.startswith(BOM) == text.startswith(BOM)
    assert "\r" not in text or (result.count("\n") == result.count("\r\n") and "\n  " not in result)


def test_a_form_that_the_client_rejects_gets_a_warning(root):
    write(root, {".mcp.json": '{ // ours\n"mcpServers": {}}', ".vscode/mcp.json": "{ // fine\n}"})
    warnings = data(root, "setup")["warnings"]
    assert warnings and all(warning.startswith(".mcp.json has comments") for warning in warnings)
    readiness = data(root, "doctor")["client_readiness"]
    assert readiness["claude_code"]["state"] == "invalid_manual_fix_required"
    assert readiness["vscode"]["state"] == "configured_needs_activation"


def test_a_bom_is_a_warning_only_for_the_clients_that_reject_it(root):
    write(root, {".mcp.json": BOM + "{}"})
    assert data(root, "setup")["warnings"] == [
        ".mcp.json has a BOM, so Copilot CLI will not read it"
    ]


def test_opencodes_own_config_is_used_and_other_permissions_stay(root):
    text = '{\n  // ours\n  "permission": {"bash": "deny", "harness_read_file": "deny"}\n}\n'
    write(root, {"opencode.jsonc": text})
    cli(root, "setup")
    assert not (root / ".opencode/opencode.json").exists()
    permission = parsed(root / "opencode.jsonc")["permission"]
    assert permission["bash"] == permission["harness_read_file"] == "deny"
    assert "harness_*" not in permission and permission["harness_write_file"] == "ask"
    cli(root, "uninstall")
    assert (root / "opencode.jsonc").read_bytes() == text.encode()


def test_a_permission_for_all_tools_at_once_is_left_as_it_is(root):
    write(root, {"opencode.json": {"permission": "ask"}})
    cli(root, "setup")
    assert parsed(root / "opencode.json")["permission"] == "ask"
    cli(root, "verify")


@pytest.mark.parametrize(
    "text",
    [
        'model = "m"\n[mcp_servers."harness"]\ncommand = "old/harness"\nargs = ["mcp"]\n',
        'mcp_servers = { db = { command = "x" } }\nmodel = "m"\n',
        'mcp_servers.db.command = "x"\nmodel = "m"',
    ],
)
def test_codex_configs_of_every_spelling_stay_valid(root, text):
    write(root, {".codex/config.toml": text})
    cli(root, "setup")
    config = parsed(root / ".codex/config.toml")
    assert config["model"] == "m" and config["mcp_optional_startup_grace_ms"] == 8000
    assert config["mcp_servers"]["harness"] == {"command": "harness", "args": ["mcp"]}
    assert pending(root) == []


def test_the_users_startup_grace_wins_before_and_after_setup(root):
    cli(root, "setup")
    edit(root / ".codex/config.toml", "8000", "20000")
    assert pending(root) == []
    cli(root, "uninstall")
    cli(root, "setup")
    assert parsed(root / ".codex/config.toml")["mcp_optional_startup_grace_ms"] == 20000


def test_a_client_that_rewrites_its_config_causes_no_drift(root):
    server = {"command": "db", "timeout": 30}
    write(root, {"harness.config.json": {"mcpServers": {"db": server}}, ".mcp.json": "{ // x\n}"})
    cli(root, "setup")
    servers = parsed(root / ".mcp.json")["mcpServers"]
    servers["db"]["timeout"] = 30.0
    flipped = {name: dict(reversed(entry.items())) for name, entry in reversed(servers.items())}
    write(root, {".mcp.json": {"mcpServers": flipped}})
    assert pending(root) == []


def test_repair_mends_our_field_and_keeps_the_users(root):
    cli(root, "setup")
    edit(root / ".mcp.json", '"command": "harness"', '"command": "oops", "timeout": 90')
    edit(root / ".mcp.json", '"mcp"', '"serve"')
    broken = (root / ".mcp.json").read_bytes()
    cli(root, "verify", code=1)
    shown = cli(root, "repair", "--plan").out
    assert 'command: "oops" → "harness"' in shown and 'args[0]: "serve" → "mcp"' in shown

    [backup] = data(root, "repair")["backups"]
    assert (root / backup).read_bytes() == broken
    entry = parsed(root / ".mcp.json")["mcpServers"]["harness"]
    assert (entry["command"], entry["timeout"]) == ("harness", 90)
    assert ("preserved_override", ".mcp.json") in actions(root, "uninstall")
    assert parsed(root / ".mcp.json")["mcpServers"]["harness"] == entry


def test_a_comment_inside_our_entry_is_not_pruned(root):
    cli(root, "setup")
    edit(root / ".vscode/mcp.json", '"type": "stdio",', '"type": "stdio", // ask the team')
    cli(root, "uninstall")
    assert "// ask the team" in (root / ".vscode/mcp.json").read_text()


def test_an_edited_block_is_put_back_after_a_backup(root):
    write(root, {"AGENTS.md": "Above\n"})
    cli(root, "setup")
    edit(root / "AGENTS.md", END, f"Inside\n{END}\nBelow")
    [backup] = data(root, "repair")["backups"]
    text = (root / "AGENTS.md").read_text()
    assert text.startswith("Above\n") and text.endswith("Below\n") and "Inside" not in text
    assert "Inside" in (root / backup).read_text()
    assert "backups" not in git(root, "status", "--porcelain", "-uall").stdout


def test_crlf_everywhere_is_no_drift(root):
    cli(root, "setup", "--layout", "full", "--clients", "all")
    text_files = {n: c for n, c in snapshot(root).items() if n.endswith((".md", ".json", ".toml"))}
    write(root, {name: content.replace(b"\n", b"\r\n") for name, content in text_files.items()})
    assert pending(root) == []


@posix_only
@pytest.mark.parametrize("name", [".harness/runtime/harness", "init.sh"])
@pytest.mark.parametrize("harm", ["crlf", "mode"])
def test_a_script_needs_lf_and_its_run_bit(root, name, harm):
    cli(root, "setup", "--layout", "full")
    script, good = root / name, (root / name).read_bytes()
    if harm == "crlf":
        script.write_bytes(good.replace(b"\n", b"\r\n"))
    else:
        script.chmod(0o644)
    assert pending(root) == [("update", name)]
    cli(root, "repair")
    assert script.read_bytes() == good and os.access(script, os.X_OK)


@posix_only
def test_a_shared_file_keeps_its_mode(root):
    write(root, {".mcp.json": "{}"})
    (root / ".mcp.json").chmod(0o600)
    cli(root, "setup")
    assert (root / ".mcp.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("ignored", [".vscode/", ".harness/"])
def test_a_file_that_git_ignores_may_be_absent_from_a_clone(root, tmp_path, ignored):
    write(root, {".gitignore": f"{ignored}\n"})
    cli(root, "setup")
    commit_all(root)
    git(tmp_path, "clone", "--quiet", root, "clone")
    clone = tmp_path / "clone"
    assert not (clone / ignored).exists()
    cli(clone, "verify")
    cli(clone, "setup")
    assert (clone / ignored).is_dir()


def test_the_users_own_role_and_command_are_never_replaced_or_pruned(root):
    theirs = {".claude/agents/reviewer.md": b"Mine\n", ".claude/commands/mine.md": b"Mine\n"}
    write(root, theirs)
    assert ("preserved_override", ".claude/agents/reviewer.md") in actions(
        root, "setup", "--layout", "full"
    )
    cli(root, "migrate", "--to", "thin")
    cli(root, "uninstall")
    assert peoples_files(root) == theirs


def test_reset_takes_the_template_back_after_a_backup(root):
    cli(root, "setup", "--layout", "full")
    template = (root / "CHECKPOINTS.md").read_bytes()
    write(root, {"CHECKPOINTS.md": "Ours\n"})
    assert alerts(root)["scaffold.checkpoints"]["fix_command"].endswith("--reset CHECKPOINTS.md")
    [backup] = data(root, "repair", "--reset", "CHECKPOINTS.md")["backups"]
    assert (root / "CHECKPOINTS.md").read_bytes() == template
    assert (root / backup).read_text() == "Ours\n"
    for path in ("README.md", ".harness/feature_list.json"):
        assert "no template" in cli(root, "repair", "--reset", path, code=1).err


def test_unmanaged_paths_are_left_alone(root):
    cli(root, "setup", "--layout", "full")
    write(root, {"CLAUDE.md": f"{START}\n", ".harness-docs/specs.md": "Ours\n"})
    cli(root, "config", "set", "scaffold.unmanaged", '["CLAUDE.md", ".harness-docs/"]')
    assert pending(root) == []
    cli(root, "uninstall")
    assert len(peoples_files(root)) == 18


def test_a_file_in_the_place_of_a_folder_blocks_the_plan_by_name(root):
    write(root, {".claude/skills": "../.agents/skills"})
    before = snapshot(root)
    assert "needs skills to be a folder" in cli(root, "setup", code=1).out
    assert snapshot(root) == before


def test_reset_is_not_advised_where_it_would_change_nothing(root):
    write(root, {"opencode.json": {"permission": "ask"}})
    assert "--reset" not in cli(root, "setup").out
    assert not alerts(root)["bindings.repo.opencode.settings"]["fix_available"]


def test_a_pasted_secret_is_in_no_diff_when_its_field_goes(root):
    server = {"command": "db", "env": {"TOKEN": "${TOKEN}"}}
    write(root, {"harness.config.json": {"mcpServers": {"db": server}}})
    cli(root, "setup", "--clients", "claude")
    edit(root / ".mcp.json", "${TOKEN}", "hush")
    cli(root, "config", "set", "mcpServers.db.env", "null")
    shown = cli(root, "repair", "--plan").out
    assert "-env: (hidden)" in shown and "hush" not in shown
