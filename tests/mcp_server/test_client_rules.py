"""No tool or resource gives a client what its own settings withhold."""

import json
import unicodedata

import pytest
from mcp import MCPError

from desired_state.clients.read_rules import on_drive
from tests.mcp_server.client import GENERATIONS, in_process
from tests.support import commit_all, git, write

FILES = (".env", ".env.example", "app/.env", "app/secrets/k.txt", "secrets/k.txt", "src/main.py")
ENV = {".env", "app/.env"}
SECRETS = {"secrets/k.txt", "app/secrets/k.txt"}
NO_SECRETS = {"harness.config.json": {"notSecret": ["*"]}}  # So only the client's rules withhold.
CLAUDE, LOCAL = ".claude/settings.json", ".claude/settings.local.json"


def claude(*rules, effect="deny"):
    return {"permissions": {effect: list(rules)}}


def opencode(read):
    return {"permission": {"read": read}}


def codex(entries, more=""):
    return f'default_permissions = "p"\n{more}\n[permissions.p.filesystem]\n{entries}\n'


def withheld(root, name):
    """The files of FILES that `read_file` refuses, which `search_repo` must leave out too."""
    write(root, dict.fromkeys(FILES, "marker\n") | NO_SECRETS)
    with in_process(root, name=name) as client:
        refused = {path for path in FILES if client.call("read_file", path=path).is_error}
        for regex in (False, True):
            matches = client.data("search_repo", query="marker", regex=regex)["matches"]
            assert {match["path"] for match in matches} == set(FILES) - refused
    return refused


GEMINI_POLICY = """[[rule]]
toolName = "read_file"
argsPattern = 'secrets/'
decision = "deny"
priority = 10
"""
CASES = [
    ("claude-code", {}, set()),
    ("claude-code", {CLAUDE: claude("Read(./.env)")}, ENV),
    ("claude-code", {LOCAL: claude("Read(.env*)", "Read(!.env.example)")}, ENV),
    ("claude-code", {"~/" + CLAUDE: claude("Read(**/secrets/**)")}, SECRETS),
    ("claude-code", {CLAUDE: claude("Read(secrets/**)", effect="ask")}, SECRETS),
    ("claude-code", {CLAUDE: claude("Read(/secrets)")}, {"secrets/k.txt"}),
    ("claude-code", {"~/" + CLAUDE: claude("Read(/secrets)")}, set()),
    ("claude-code", {CLAUDE: claude("Read(/ROOT/app/**)")}, {"app/.env", "app/secrets/k.txt"}),
    ("claude-code", {CLAUDE: claude("Read(//**/.ENV)")}, ENV),
    ("claude-code", {CLAUDE: claude("Read(secrets/**)", "Read(!secrets/k.txt)")}, SECRETS),
    ("claude-code", {CLAUDE: claude("Read(/secrets/*)", "Read(!k.txt)")}, {"secrets/k.txt"}),
    ("claude-code", {CLAUDE: claude("Read(*.txt)", "Read(!./secrets/k.txt)")}, SECRETS),
    ("claude-code", {CLAUDE: claude("Read(*.txt)", "Read(!/secrets/k.txt)")}, SECRETS),
    ("claude-code", {CLAUDE: claude("Read(*.txt)", "Read(!secrets/k.txt)")}, {"app/secrets/k.txt"}),
    ("cursor-vscode", {".cursorignore": "secrets/\n!k.txt\n"}, SECRETS),
    ("claude-code", {CLAUDE: claude("Read")}, set(FILES)),
    ("claude-code", {CLAUDE: claude("Edit(.env)", "Bash(cat:*)", 7, "Read(\\)")}, set()),
    ("claude-code", {CLAUDE: claude("Read(.env)"), LOCAL: claude("Read(!.env)")}, ENV),
    ("claude-code", {CLAUDE: claude("Read(.env)"), LOCAL: claude("Read", effect="allow")}, ENV),
    ("claude-code", {CLAUDE: "\ufeff" + json.dumps(claude("Read(.env)")) + "\r\n"}, ENV),
    ("codex-mcp-client", {CLAUDE: claude("Read(.env)")}, set()),
    ("opencode", {}, ENV),
    ("opencode", {"opencode.json": opencode("allow")}, set()),
    ("opencode", {"opencode.jsonc": opencode({"secrets/*": "deny"})}, ENV | {"secrets/k.txt"}),
    ("opencode", {"~/.config/opencode/opencode.json": opencode({"*.txt": "ask"})}, ENV | SECRETS),
    (
        "opencode",
        {".opencode/opencode.json": opencode({"*": "deny", "src/*": "allow"})},
        set(FILES) - {"src/main.py"},
    ),
    ("opencode", {"opencode.json": {"permission": {"*": "ask"}}}, set(FILES)),
    ("opencode", {"opencode.json": {"permission": {"*": "ask", "read": "allow"}}}, set()),
    ("opencode", {"opencode.json": {"tools": {"read": False}}}, set(FILES)),
    (
        "opencode",
        {"opencode.json": {"agent": {"build": opencode({"*.txt": "deny"})}}},
        ENV | SECRETS,
    ),
    (
        "opencode",
        {
            "opencode.json": {
                "permissions": [{"action": "read", "resource": "*.txt", "effect": "deny"}]
            }
        },
        ENV | SECRETS,
    ),
    ("gemini-cli-mcp-client", {".geminiignore": "# keys\r\nsecrets/\r\n"}, SECRETS),
    ("gemini-cli-mcp-client", {"~/.gemini/policies/own.toml": GEMINI_POLICY}, SECRETS),
    ("cursor-vscode", {".cursorignore": ".env*\n!*.example\n"}, ENV),
    (
        "gemini-cli-mcp-client",
        {
            "~/.gemini/settings.json": {"policyPaths": ["~/own.toml"]},
            "~/own.toml": GEMINI_POLICY.replace("secrets/", r'\x00"file_path":".*secrets/'),
        },
        SECRETS,
    ),
    ("cursor-agent", {".cursor/cli.json": claude("Read(.env)")}, ENV),
    (
        "codex-mcp-client",
        {".codex/config.toml": codex('":workspace_roots" = { "**/.env" = "deny", "." = "write" }')},
        ENV,
    ),
    (
        "codex-mcp-client",
        {"~/.codex/config.toml": codex('"ROOT/app/secrets" = "read"\n"ROOT/app" = "none"')},
        {"app/.env"},
    ),
    ("codex-mcp-client", {".codex/config.toml": '[permissions.p.filesystem]\n"/" = "deny"'}, set()),
]


@pytest.mark.parametrize(("name", "settings", "expected"), CASES)
def test_what_each_clients_settings_withhold(root, home, name, settings, expected):
    for path, content in settings.items():
        text = content if isinstance(content, str) else json.dumps(content)
        folder = home if path.startswith("~/") else root
        write(folder, {path.removeprefix("~/"): text.replace("ROOT", root.as_posix())})
    assert withheld(root, name) == expected


@pytest.mark.parametrize(
    ("pattern", "drive", "from_top"),
    [
        ("//c/work/.env", "C:", "//work/.env"),
        ("//*/work/.env", "C:", "//work/.env"),
        ("//**/.env", "C:", "//**/.env"),
        ("//d/work/.env", "C:", "//d/work/.env"),
        ("//c/work/.env", "", "//c/work/.env"),
    ],
)
def test_on_windows_an_absolute_rule_starts_with_the_drive(pattern, drive, from_top):
    assert on_drive(pattern, drive) == from_top


def test_settings_count_from_where_the_client_started_and_from_its_variables(
    root, home, monkeypatch
):
    write(root, {"app/" + CLAUDE: claude("Read(./secrets/k.txt)")})
    write(home, {"elsewhere/settings.json": claude("Read(.env)")})
    assert withheld(root, "claude-code") == set()
    monkeypatch.chdir(root / "app")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    assert withheld(root, "claude-code") == ENV | SECRETS
    monkeypatch.setenv("OPENCODE_PERMISSION", '{"read": {"*.txt": "deny"}}')
    assert withheld(root, "opencode") == ENV | SECRETS


def test_a_worktree_follows_the_local_settings_of_its_main_checkout(root):
    commit_all(root)
    git(root, "worktree", "add", "--quiet", root.parent / "tree")
    write(root, {LOCAL: claude("Read(.env)")})
    assert withheld(root.parent / "tree", "claude-code") == ENV


def test_a_rule_holds_at_once_and_for_every_name_of_the_file(root):
    decomposed = unicodedata.normalize("NFD", "clés.txt")
    write(root, {".env": "marker", decomposed: "marker", ".harness/inbox/a.md": "wish"})
    write(root, NO_SECRETS)
    (root / "link").symlink_to(".env")
    (root / ".harness/inbox/e.md").symlink_to("../../.env")
    names = (".env", "./x/../.env", str(root / ".env"), "link", decomposed, "clés.txt")
    with in_process(root, name="claude-code") as client:
        assert all(client.data("read_file", path=name)["content"] == "marker" for name in names)
        write(root, {CLAUDE: claude("Read(./.env)", "Read(clés.*)")})
        for name in names:
            assert f"in {CLAUDE}" in client.error("read_file", path=name)
        assert "Read(./.env)" in client.error("inbox_consume", filename="e.md")
        assert "wish" in client.text("inbox_consume", filename="a.md")
        assert client.data("list_files")["files"] == [CLAUDE, *NO_SECRETS]
        hit, miss = (client.data("search_repo", query=query) for query in ("marker", "absent"))
        assert hit | {"query": "absent"} == miss
        assert hit["skipped"] == {"byClientRules": {"count": 2}}


@pytest.mark.parametrize("generation", GENERATIONS)
def test_a_rule_that_says_ask_asks(root, generation):
    write(root, {".env": "marker", CLAUDE: claude("Read(.env)", effect="ask")} | NO_SECRETS)
    options = {"name": "claude-code", "generation": generation}
    with in_process(root, answer=True, **options) as client:
        assert client.data("read_file", path=".env")["content"] == "marker"
        assert "'.env'" in client.questions[0]
    with in_process(root, answer=False, **options) as client:
        assert "declined" in client.error("read_file", path=".env")
    with in_process(root, **options) as client:
        assert "client's own tool" in client.error("read_file", path=".env")


def test_broken_settings_withhold_files_and_leave_the_workflow_working(root):
    write(root, {"a": "marker", CLAUDE: '{"permissions": {"deny": ["Read(a)"'})
    with in_process(root, name="claude-code") as client:
        assert f"{CLAUDE}:1:" in client.error("read_file", path="a")
        assert f"{CLAUDE}:1:" in client.error("search_repo", query="marker")
        assert client.data("harness_status", mode="brief_minimal")["startup_brief"]
        write(root, {CLAUDE: {}})
        assert client.data("read_file", path="a")["content"] == "marker"


def test_resources_and_records_follow_the_rules(root):
    write(root, {"harness.config.json": {}, ".harness-docs/specs.md": "# marker\n"})
    uris = ("config/raw", "config/resolved", "docs/specs", "logs/main", "loop/active", "health")
    tools = ("harness_status", "harness_loop_status", "mem_context", "inbox_list")
    with in_process(root, name="claude-code") as client:

        def read(uri):
            return client.request("read_resource", f"harness://{uri}").contents[0].text

        assert all(read(uri) is not None for uri in uris) and "marker" in read("docs/index")
        write(root, {CLAUDE: claude("Read", "Read(*.sqlite)")})
        assert all(client.text(tool) for tool in tools)
        write(root, {CLAUDE: claude("Read(harness.config.json)", "Read(.harness*/**)")})
        assert "marker" not in read("docs/index")
        for uri in uris:
            with pytest.raises(MCPError, match="denied"):
                read(uri)
        assert all("denied" in client.error(tool) for tool in tools)


OFF = {"tools": {"harness_*": False}}
NO_STATUS = {"action": "*_status", "resource": "*", "effect": "deny"}


@pytest.mark.parametrize(
    ("own", "refused"),
    [
        ({}, set()),
        ({"permission": {"harness_read_file": "deny"}}, {"read_file"}),
        ({"permission": {"harness_*": "deny", "*_file": "allow"}}, {"harness_status"}),
        ({"permission": {"*": "deny", "read": "allow", "harness_*": "allow"}}, set()),
        ({"permissions": [NO_STATUS]}, {"harness_status"}),
        (OFF, {"read_file", "harness_status"}),
        (OFF | {"agent": {"a": {"tools": {"bash": True}}}}, {"read_file", "harness_status"}),
        (OFF | {"agent": {"a": {"tools": {"harness_read_*": True}}}}, {"harness_status"}),
    ],
)
def test_a_tool_that_the_users_own_opencode_config_denies_stays_denied(root, home, own, refused):
    """OpenCode itself lets the repo's `allow` win."""
    ours = {"harness_*": "ask", "harness_read_file": "allow", "harness_harness_status": "allow"}
    write(root, {".opencode/opencode.json": {"permission": ours}, "a.txt": "text\n"})
    write(home, {".config/opencode/opencode.json": own})
    with in_process(root, name="opencode") as client:
        answers = {
            "read_file": client.call("read_file", path="a.txt"),
            "harness_status": client.call("harness_status"),
        }
    assert {tool for tool, answer in answers.items() if answer.is_error} == refused
    assert all(".config/opencode/opencode.json" in answers[tool].text for tool in refused)
