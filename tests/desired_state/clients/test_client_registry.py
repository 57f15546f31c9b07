"""A client is one module and one word in the registry."""

import ast
import json
import re
import shutil
import subprocess
import sys
from typing import get_args

from tests.support import PROJECT, read_json, write
from workspace.config.model import ClientName
from workspace.installation import PACKAGES

# The recipes' own examples, so that they stay true.
EXAMPLES = re.findall(r"(?s)```python\n(.*?)```", (PROJECT / "CONTRIBUTING.md").read_text("utf-8"))
MODULE, HEALTH_CHECK = EXAMPLES[:2]


def with_client(module, root, code):
    """A way to run commands in `root`, from a copy of the source that has these additions."""
    for package in PACKAGES:
        shutil.copytree(PROJECT / package, code / package, ignore=shutil.ignore_patterns("*.pyc"))
    model = (code / "workspace/config/model.py").read_text("utf-8")
    registered = model.replace("ClientName = Literal[", 'ClientName = Literal["quill", ')
    write(code, {"workspace/config/model.py": registered, "desired_state/clients/quill.py": module})
    checks = code / "reconciler/health/checks.py"
    checks.write_text(checks.read_text("utf-8") + HEALTH_CHECK, "utf-8")

    def run(*args, stdin=""):
        start = f"import sys; sys.path.insert(0, {str(code)!r})\n"
        start += "from cli.app import run; run(sys.argv[1:])"
        command = [sys.executable, "-c", start, *args]
        done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_a_client_needs_no_hooks_commands_or_subagents(root, tmp_path):
    module = re.sub(r"(?s)    hooks = .*?\n    \)\n", "", MODULE)
    module = re.sub(r" +(commands|subagents)=.*\n", "", module)
    run = with_client(module, root, tmp_path / "code")
    reader = "---\ndescription: Reads\nreadonly: true\n---\nRead.\n"
    write(root, {".claude/commands/go.md": "Go.\n", ".cursor/agents/reader.md": reader})
    write(root, {".claude/rules/short.md": "Be short.\n"})
    run("setup", "--clients", "quill,claude")
    run("import")
    assert sorted(path.name for path in (root / ".quill").iterdir()) == ["mcp.json", "rules"]
    report = run("doctor")
    assert "hooks.claude" in report and "hooks.quill" not in report


def test_a_made_up_client_gets_its_binding_flag_help_and_protected_paths(root, tmp_path):
    run = with_client(MODULE, root, tmp_path / "code")
    assert "--quill" in run("init", "--help") and "quill" in run("setup", "--help")
    run("init", "--quill")
    assert read_json(root / ".quill/mcp.json")["servers"]["harness"]["command"] == "harness"
    assert "harness_status" in (root / "QUILL.md").read_text()
    assert not (root / ".opencode").exists()
    report = run("doctor")
    assert "Dip it in ink." in report and "no README.md" in report
    assert "harness status: " in run("hook", "--client", "quill")
    run("config", "set", "gates.hooks", "true")
    run("repair")
    assert "scribble" in read_json(root / ".quill/hooks.json")["hooks"]["PreToolUse"][0]["matcher"]

    paths = [".quill/mcp.json", ".quill/hooks.json", ".quill/notes.md"]
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "quill", "version": "1"}
    messages = [{"id": "hello", "method": "initialize", "params": hello}]
    messages.append({"method": "notifications/initialized"})
    for path in paths:
        call = {"name": "write_file", "arguments": {"path": path, "content": "{}"}}
        messages.append({"id": path, "method": "tools/call", "params": call})
    lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    replies = {
        reply.get("id"): reply for reply in map(json.loads, run("mcp", stdin=lines).splitlines())
    }
    assert [bool(replies[path]["result"].get("isError")) for path in paths] == [True, True, False]


# Where a client's name may stand outside its own module, and why.
NAMED_ELSEWHERE = {
    "workspace/config/model.py": "the list of names",
    "agent/access.py": "agent mode's providers, some of which are a client's program",
    "agent/providers.py": "the same",
    "agent/request.py": "their flags",
    "cli/commands/agent.py": "the same",
    "cli/help.py": "examples",
    "desired_state/legacy.py": "the names of arufheim-harness's files",
}


def words_in_code(path):
    """Names and strings, without the comments and docstrings."""
    tree = ast.parse(path.read_text("utf-8"))
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and id(node) not in docstrings:
            yield str(node.value)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""
        yield from (str(getattr(node, field, "")) for field in ("id", "attr", "arg", "name"))


def test_a_client_is_named_only_in_its_own_module():
    # `cursor` is also a word for a place in a list, so only its paths count here.
    names = "|".join(name for name in get_args(ClientName) if name != "cursor")
    named = re.compile(rf"(?i){names}|(?:^|/)\.cursor")
    own = tuple(f"desired_state/clients/{name}" for name in get_args(ClientName))
    naming = {
        path.relative_to(PROJECT).as_posix()
        for package in PACKAGES
        for path in (PROJECT / package).rglob("*.py")
        if named.search(path.read_text("utf-8")) and any(map(named.search, words_in_code(path)))
    }
    assert {path for path in naming if not path.startswith(own)} == set(NAMED_ELSEWHERE)


def test_no_other_module_compares_with_a_clients_name():
    naming = [
        f"{path.relative_to(PROJECT)}:{node.lineno}"
        for package in PACKAGES
        for path in (PROJECT / package).rglob("*.py")
        if path.parent != PROJECT / "desired_state/clients"
        for test in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(test, ast.Compare | ast.MatchValue)
        for node in ast.walk(test)
        if isinstance(node, ast.Constant) and node.value in get_args(ClientName)
    ]
    assert naming == []
