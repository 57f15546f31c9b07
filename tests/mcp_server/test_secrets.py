"""With nothing configured, no tool or resource shows a secret or stores one."""

import shutil
import sys

import pytest

from tests.mcp_server.client import in_process
from tests.support import commit_all, git, snapshot, write

TOKEN = "ghp_" + "a1B2c3" * 6
PYTHON = sys.executable.replace("\\", "/")


def seen_by_each_tool(client, names):
    """For reading, listing, and searching by text and by regex: those of `names` that it shows."""
    read = [name for name in names if not client.call("read_file", path=name).is_error]
    listed = [name for name in client.data("list_files")["files"] if name in names]
    searches = (client.data("search_repo", query="hush", regex=regex) for regex in (False, True))
    return [sorted(read), listed, *([m["path"] for m in each["matches"]] for each in searches)]


@pytest.mark.parametrize("kind", ["git", "no git", "broken git", "ignored whole"])
def test_git_ignored_and_secret_files_are_withheld_until_let_through(root, kind):
    hidden = [".env", "api/.env.local", "out/a/b.txt", "pkg/local", "secrets.yml", "tls/a.key"]
    shown = [".env.example", "a.txt", "pkg/secrets.yml"]
    rules = {".gitignore": "\ufeffsecrets.yml\r\nout/", "pkg/.gitignore": "/local\n!secrets.yml\n"}
    write(root, dict.fromkeys(hidden + shown, "hush") | rules)
    write(root, {"harness.config.json": {"ignored": ["vendor/**"]}})
    if kind == "broken git":
        write(root, {".git/config": "[broken"})
    elif kind != "git":
        shutil.rmtree(root / ".git")
    if kind == "ignored whole":
        git(root.parent, "init")
        write(root.parent, {".gitignore": "/repo"})
    with in_process(root) as client:
        assert seen_by_each_tool(client, hidden + shown) == [shown] * 4
        for name in (*hidden, ".ENV", "SECRETS.yml", "OUT/a/b.txt", "pkg/../.env", ".env::$DATA"):
            assert "`notSecret`" in client.error("read_file", path=name), name
        write(root, {"harness.config.json": {"notSecret": ["out/**", "*.key", "pkg/local"]}})
        opened = sorted([*shown, "out/a/b.txt", "pkg/local", "tls/a.key"])
        assert seen_by_each_tool(client, hidden + shown) == [opened] * 4


def test_every_source_of_ignore_rules_counts(root, home):
    hidden = ["by-user", "by-clone", "module/by-module", "clones/a/file", "module/by-user"]
    shown = ["forced", "module/a"]
    write(root, dict.fromkeys(hidden + shown, "hush"))
    write(home, {".config/git/ignore": "by-user"})
    write(root, {".git/info/exclude": "by-clone\nforced\nclones", ".gitmodules": ""})
    for folder in ("module", "clones/a"):
        git(root / folder, "init")
    write(root, {"module/.git/info/exclude": "by-module"})
    commit_all(root / "module")
    git(root, "add", "--force", "forced", "module")
    with in_process(root) as client:
        assert seen_by_each_tool(client, hidden + shown) == [shown] * 4
        shutil.rmtree(root / ".git")  # a folder of checkouts
        assert "module/by-module" not in str(seen_by_each_tool(client, hidden))


def test_a_repo_in_which_git_ignores_every_file_shows_none(root, home):
    write(home, {".config/git/ignore": "*.yml"})
    write(root, {"a.yml": "hush"})
    with in_process(root, name="harness-probe") as client:
        assert seen_by_each_tool(client, ["a.yml"]) == [[]] * 4


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_no_link_opens_a_withheld_file(root):
    write(root, {".gitignore": "private/", "private/a.md": "# hush", "plain": "hush"})
    links = ["notes.md", ".harness/inbox/a.md", ".harness-docs/specs.md", "specs/a/design.md"]
    for link in links:
        (root / link).parent.mkdir(parents=True, exist_ok=True)
        (root / link).symlink_to(root / "private/a.md")
    (root / ".harness/progress").symlink_to(root / "private")
    (root / ".env").symlink_to("plain")
    write(root, {".harness/inbox/prod.env": "hush"})
    with in_process(root) as client:
        for name in (*links, ".harness/progress/a.md", ".env"):
            assert "withheld" in client.error("read_file", path=name), name
        for name in ("a.md", "prod.env"):
            assert "withheld" in client.error("inbox_consume", filename=name)
        with pytest.raises(Exception, match="withheld"):
            client.request("read_resource", "harness://docs/specs")
        assert "hush" not in str(client.request("read_resource", "harness://docs/index"))


@pytest.mark.parametrize("state", [".harness/", ""])
def test_our_own_state_is_readable_where_a_team_keeps_it_out_of_git(root, state):
    own = [f"{state}progress/impl_a.md", f"{state}inbox/a.md", "specs/a/design.md"]
    write(root, dict.fromkeys([*own, "specs/a/local.yml"], "x") | {".gitignore": "*"})
    write(root, {f"{state}feature_list.json": {"features": []}})
    with in_process(root) as client:
        assert [client.data("read_file", path=name)["content"] for name in own] == ["x"] * 3
        assert "withheld" in client.error("read_file", path="specs/a/local.yml")


def test_a_command_shows_no_secret(root, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "fr0m-the-environment")
    monkeypatch.setenv("POSTGRES_PASSWORD", "postgres")
    show = "import os; print(open('.env').read(), os.environ['DEPLOY_TOKEN'], 'postgres')"
    allowed = ["git diff", "git show *", f"{PYTHON} show.py"]
    write(root, {"harness.config.json": {"allowedCommands": allowed}, "show.py": show})
    write(root, {".env": "", "a.txt": "", "z.txt": "", ".gitignore": "*.yml", "a.yml": "hush"})
    commit_all(root)
    env = 'export API_KEY="fr0m-the-file"\nDB=pg://u:in-an-addre55@db\nMODE=hush\n'
    write(root, {".env": env, "a.txt": f"\x1b[31m{TOKEN}\n", "z.txt": "plain\n"})
    with in_process(root) as client:
        diff = client.data("run_command", command="git diff")["stdout"]
        assert "hush" not in diff and TOKEN not in diff and "+plain" in diff
        printed = client.data("run_command", command=allowed[2])["stdout"]
        assert printed.count("[secret]") == 3 and printed.endswith("[secret] postgres\n")
        for word in ("HEAD:.env", "a.yml", f"--file={root}/a.yml", "../other/.env"):
            assert "`notSecret`" in client.error("run_command", command=f"git show '{word}'")
        assert client.data("run_command", command="git show HEAD:show.py")["stdout"] == show


def test_the_config_resources_mask_a_servers_secrets(root):
    env = {"API_KEY": 'l1"teral-key', "OTHER_KEY": "${OTHER_KEY}", "MODE": "production"}
    server = {"command": "db", "args": [TOKEN], "env": env}
    write(root, {"harness.config.json": {"mcpServers": {"db": server}}})
    with in_process(root) as client:
        for form in ("raw", "resolved"):
            text = client.request("read_resource", f"harness://config/{form}").contents[0].text
            assert text.count('"[secret]"') == 2 and "${OTHER_KEY}" in text and "production" in text


def test_no_credential_is_stored_in_the_backlog_or_the_memory(root):
    with in_process(root, name="harness-probe") as client:
        for tool, arguments in {
            "harness_add": {"name": "a", "description": f"Use {TOKEN}"},
            "harness_log": {"entry": TOKEN},
            "mem_save": {"type": "note", "title": "a", "content": f"token:\n{TOKEN}"},
        }.items():
            message = client.error(tool, **arguments)
            assert "holds a credential" in message and TOKEN not in message
        assert snapshot(root) == {}
        client.text("harness_add", name="a", description="Use the ghp_ token in $GH_TOKEN")


def test_a_file_that_an_agent_may_not_read_is_not_replaced(root):
    held = dict.fromkeys([".env", "secrets.yml", "vendor/a"], "hush\n")
    config = {"harness.config.json": {"ignored": ["vendor/**"]}}
    write(root, held | config | {".gitignore": "secrets.yml\nout/\n", "a.txt": "old"})
    with in_process(root) as client:
        for name in held:
            client.data("write_file", path=name, content="more\n", append=True)
            assert "would be lost" in client.error("write_file", path=name, content="new")
            assert (root / name).read_text() == "hush\nmore\n"
        for name in ("a.txt", "out/own", "out/own"):
            client.data("write_file", path=name, content="new")
        write(root, {"out/own": "a person's edit"})
        assert "would be lost" in client.error("write_file", path="out/own", content="new")
