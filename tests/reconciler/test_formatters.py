"""A formatter and `verify` both pass. The real ones run where they are on PATH."""

import os
import shutil
import subprocess
import sys

import pytest

from desired_state import prose
from tests.reconciler.scenes import actions, cli, edit, pending
from tests.support import read_json, snapshot, write

SKILL = ".claude/skills/harness/SKILL.md"
# How to write, and how to check.
FORMATTERS = {
    "prettier": (["--write", "."], ["--check", "."]),
    "oxfmt": (["."], ["--check", "."]),
    "biome": (["format", "--write", "."], ["format", "."]),
}


def run(root, name, arguments):
    result = subprocess.run(
        [shutil.which(name), *arguments], cwd=root, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("state", ["list", "files"])
@pytest.mark.parametrize("layout", ["thin", "full"])
@pytest.mark.parametrize("name", FORMATTERS)
def test_after_one_run_the_real_formatter_and_verify_stay_green(root, name, layout, state):
    if not shutil.which(name):
        pytest.skip(f"{name} is not on PATH")
    fix, check = FORMATTERS[name]
    passing = f"{os.path.basename(sys.executable)} --version"
    config = {"scaffold": {"state": state, "hooks": True}, "testing": {"fastCommand": passing}}
    write(root, {".oxfmtrc.json": {}} if name == "oxfmt" else {})
    write(root, {"harness.config.json": config})
    cli(root, "setup", "--layout", layout, "--clients", "claude")
    run(root, name, fix)
    cli(root, "verify", "--strict")
    assert actions(root, "repair") == []

    cli(root, "feature", "add", "first", "--description", "Takes *stars*,  | bars and __this__")
    cli(root, "feature", "add", "second", "--sdd", "--depends-on", "first")
    cli(root, "feature", "set", "first", "in_progress")
    cli(root, "verify", "--run")
    cli(root, "feature", "set", "first", "done")
    cli(root, "config", "set", "allowedCommands", '["make", "make test"]')
    edit(root / "AGENTS.md", "harness_status", "nothing")
    for path in (".mcp.json", ".harness/config.schema.json"):
        (root / path).unlink()
    cli(root, "repair")
    cli(root, "setup", "--layout", "full", "--clients", "all")
    run(root, name, check)
    cli(root, "verify", "--strict")


OWN_STYLE = {"useTabs": True, "printWidth": 120, "singleQuote": True}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("oxfmt", {"package.json": {"scripts": {"check": "oxfmt --check"}}}),
        ("oxfmt", {".oxfmtrc.json": OWN_STYLE}),
        ("prettier", {".prettierrc": {"tabWidth": 4}}),
        ("prettier", {".prettierrc.json": OWN_STYLE}),
        ("biome", {"biome.json": {"markdown": {"formatter": {"enabled": False}}}}),
    ],
)
def test_a_check_that_passed_still_passes_after_setup(root, name, settings):
    if not shutil.which(name):
        pytest.skip(f"{name} is not on PATH")
    fix, check = FORMATTERS[name]
    write(root, settings)
    run(root, name, fix)
    cli(root, "setup", "--team", "--layout", "full", "--clients", "all")
    cli(root, "feature", "add", "first", "--description", "Takes *stars*,  | bars and __this__")
    run(root, name, check)


def test_a_wider_formatter_gets_our_lists_on_one_line_and_keeps_the_teams(root):
    theirs = '{\n  "permissions": {\n    "deny": [\n      "Read(a)"\n    ]\n  }\n}\n'
    write(root, {".oxfmtrc.json": {}, ".claude/settings.json": theirs})
    cli(root, "setup", "--clients", "claude")
    cli(root, "setup", "--clients", "all")
    assert '"localClients": ["claude", "codex",' in (root / "harness.config.json").read_text()
    cli(root, "uninstall")
    assert (root / ".claude/settings.json").read_text() == theirs


def rewrap(path):
    """As a formatter might: other list markers, and one more line break."""
    text = path.read_text()
    front, gap, body = text.rpartition("\n---\n")
    body = body.replace("\n- ", "\n* ").replace(" the ", "\nthe ", 1)
    assert front + gap + body != text
    path.write_text(front + gap + body)


@pytest.fixture
def formatted(root):
    cli(root, "setup")
    rewrap(root / SKILL)
    rewrap(root / "AGENTS.md")
    write(root, {".harness/config.schema.json": read_json(root / ".harness/config.schema.json")})
    return root


def test_formatting_is_no_drift_but_a_changed_word_is(formatted):
    before = snapshot(formatted)
    assert actions(formatted, "repair") == []
    assert snapshot(formatted) == before
    edit(formatted / SKILL, "harness_status", "other_status")
    edit(formatted / "AGENTS.md", "harness_status", "other_status")
    assert pending(formatted) == [("preserved_override", SKILL), ("update", "AGENTS.md")]


def test_a_formatted_file_follows_a_new_template(formatted, monkeypatch):
    old = prose.template
    monkeypatch.setattr(
        prose, "template", lambda name: old(name) + ("\nNew.\n" if name == "skill.md" else "")
    )
    assert ("update", SKILL) in actions(formatted, "repair")
    assert (formatted / SKILL).read_text().endswith("New.\n")
    assert not (formatted / ".git/harness/backups").exists()


def test_uninstall_takes_formatted_files_away(formatted):
    cli(formatted, "uninstall", "--purge", "--yes")
    assert snapshot(formatted) == {}


def test_an_inventory_without_meanings_serves_as_it_is(formatted):
    """As 2.0.0 wrote it."""
    inventory = read_json(formatted / ".harness/inventory.json")
    del inventory["meanings"]
    write(formatted, {".harness/inventory.json": inventory})
    assert pending(formatted) == []


def test_new_files_take_the_style_of_the_old(root):
    write(root, {"harness.config.json": '{\n\t"version": 1\n}\n'})
    cli(root, "setup", "--clients", "claude")
    assert (root / ".mcp.json").read_text().startswith('{\n\t"mcpServers": {\n\t\t"harness"')
    edit(root / SKILL, "---\n", "---\n\n")
    cli(root, "setup", "--layout", "full")
    assert (root / ".claude/agents/leader.md").read_text().startswith("---\n\nname:")
    assert pending(root) == []


def test_no_parser_is_loaded_while_the_bytes_match(root):
    def loads_parser():
        script = (
            "import sys, pathlib, repo_harness;"
            "sys.path.insert(0, str(repo_harness.code_folder()));"
            "from reconciler.health.report import examine; from workspace.repo import Repo;"
            "examine(Repo(pathlib.Path.cwd())); print('markdown_it' in sys.modules)"
        )
        return subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"True"

    cli(root, "setup", "--layout", "full")
    assert not loads_parser()
    rewrap(root / SKILL)
    assert loads_parser()


RULE, COPY = ".agents/rules/ts.md", ".claude/rules/ts.md"


def with_a_rule(root, front_matter):
    config = {"scaffold": {"content": True, "localClients": ["claude"]}}
    write(root, {"harness.config.json": config, RULE: f"---\n{front_matter}\n---\n\nBe strict.\n"})
    cli(root, "setup")


def test_other_quotes_in_a_copy_are_no_edit(root):
    with_a_rule(root, 'paths: "**/*.ts"')
    edit(root / COPY, '"**/*.ts"', "'**/*.ts'")
    assert pending(root) == []
    edit(root / RULE, "strict", "kind")
    assert actions(root, "repair") == [("update", COPY)]


def test_a_copy_keeps_the_quotes_of_its_source(root):
    with_a_rule(root, """description: "It's: ours"\npaths: ['**/*.ts']""")
    text = (root / COPY).read_text()
    assert "- '**/*.ts'" in text
    if shutil.which("prettier"):
        run(root, "prettier", ["--single-quote", "--check", RULE, COPY])
