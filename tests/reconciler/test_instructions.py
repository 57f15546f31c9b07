"""Setup hides no instruction from any client, and ours arrives.

These tests use each client module's account of what it loads. tests/real_clients checks that.
"""

import pytest

from desired_state.clients.registry import CLIENTS, client_named
from reconciler.repo_files import reader
from resources.model import digest
from tests.reconciler.scenes import END, START, alerts, cli, data, parsed, pending, peoples_files
from tests.support import commit_all, write

RULE = "Run the linter before lunch.\n"
OURS = "harness_status"
FILES = sorted({name for client in CLIENTS for name in client.instruction_files})
BLOCK_OF_2_0 = f"{START}\n## Working with harness\n\nRead `AGENTS.md` for the rules.\n{END}\n"


@pytest.fixture(autouse=True)
def _declared_tests(root):
    """So that doctor has nothing else to warn of."""
    write(root, {"harness.config.json": {"testing": {"fastCommand": "git --version"}}})


def received(root, client):
    return "\n".join(file.text for file in client_named(client).loaded_instructions(reader(root)))


def reached(root, text):
    return {client.name for client in CLIENTS if text in received(root, client.name)}


def notes(root):
    return {found["code"]: found for found in data(root, "doctor")["diagnostics"]}


@pytest.mark.parametrize("selected", ["all", "claude", "codex"])
@pytest.mark.parametrize("name", FILES)
def test_a_lone_file_still_reaches_whom_it_reached(root, name, selected):
    write(root, {name: RULE})
    before = reached(root, RULE)
    assert before and not reached(root, OURS)
    cli(root, "config", "set", "scaffold.localClients", "[]")
    cli(root, "setup", "--clients", selected)
    # A client that was not chosen gets no config to list a hidden file in. Our block names it.
    assert reached(root, RULE) | reached(root, f"`{name}` has this repo's other rules") >= before
    assert reached(root, RULE) >= before or selected != "all"
    assert reached(root, OURS) >= ({c.name for c in CLIENTS} if selected == "all" else {selected})
    assert pending(root) == [] and alerts(root) == {}
    cli(root, "uninstall")
    assert peoples_files(root) == {name: RULE.encode()}


def test_a_lone_claude_md_takes_the_block_until_a_chosen_client_needs_agents_md(root):
    write(root, {"CLAUDE.md": RULE})
    before = reached(root, RULE)
    cli(root, "setup", "--clients", "claude")
    assert reached(root, RULE) == before and not (root / "AGENTS.md").exists()
    write(root, {"opencode.json": {}})
    cli(root, "setup", "--clients", "claude,codex")
    assert reached(root, RULE) == before and OURS in received(root, "codex")
    assert pending(root) == []


def test_nor_does_claude_alone_hide_a_claude_md_in_a_subfolder(root):
    write(root, {"web/CLAUDE.md": RULE})
    cli(root, "setup", "--clients", "claude")
    assert OURS in received(root, "claude") and not (root / "AGENTS.md").exists()
    assert pending(root) == []


def test_the_teams_agents_md_reaches_every_client_once(root):
    write(root, {"AGENTS.md": RULE})
    cli(root, "setup", "--clients", "all")
    assert {received(root, client.name).count(RULE) for client in CLIENTS} == {1}
    assert not (root / "CLAUDE.md").exists()


def test_a_file_in_a_subfolder_is_not_hidden_either(root):
    write(root, {"api/AGENTS.md": RULE, "web/CLAUDE.md": RULE})
    cli(root, "setup")
    assert not (root / "CLAUDE.md").exists()
    assert parsed(root / ".opencode/opencode.json")["instructions"] == ["CLAUDE.md"]
    assert pending(root) == []


def test_rules_written_after_setup_arrive_with_no_repair(root):
    cli(root, "setup", "--clients", "all")
    write(root, {"AGENTS.md": RULE + (root / "AGENTS.md").read_text()})
    assert len(reached(root, RULE)) == len(CLIENTS) and pending(root) == []
    (root / "CLAUDE.md").unlink()  # Claude then reads AGENTS.md itself.
    cli(root, "repair")
    assert not (root / "CLAUDE.md").exists() and RULE in received(root, "claude")


def test_a_later_claude_md_is_a_warning_and_opencode_keeps_it_for_good(root):
    cli(root, "setup")
    write(root, {"CLAUDE.md": RULE + (root / "CLAUDE.md").read_text()})
    assert {alert["severity"] for alert in alerts(root).values()} == {"warn"}
    cli(root, "repair")
    write(root, {"AGENTS.md": "More.\n" + (root / "AGENTS.md").read_text()})
    assert RULE in received(root, "opencode") and pending(root) == []


@pytest.mark.parametrize("own_text", ["Only for Claude.\n", "@AGENTS.md\n"])
def test_a_team_with_both_files_gets_no_import_from_us(root, own_text):
    write(root, {"AGENTS.md": RULE, "CLAUDE.md": own_text})
    cli(root, "setup")
    assert (root / "CLAUDE.md").read_text().count("@AGENTS.md") == own_text.count("@")


@pytest.mark.parametrize(("name", "client"), [("AGENTS.md", "claude"), ("CLAUDE.md", "opencode")])
def test_repair_mends_what_2_0_0_hid(root, name, client):
    cli(root, "setup")
    blocks = dict.fromkeys(("AGENTS.md", "CLAUDE.md"), BLOCK_OF_2_0)
    inventory = parsed(root / ".harness/inventory.json") | {"harness_version": "2.0.0"}
    body = BLOCK_OF_2_0.removeprefix(f"{START}\n").removesuffix(f"{END}\n")
    for record in inventory["resources"]:
        if record["path"] in blocks:
            record["digests"] = dict.fromkeys(record["digests"], digest(body))
    write(root, blocks | {name: f"{RULE}\n{BLOCK_OF_2_0}", ".harness/inventory.json": inventory})
    assert RULE not in received(root, client)
    assert {alert["severity"] for alert in alerts(root).values()} == {"warn"}
    cli(root, "repair")
    assert RULE in received(root, client) and pending(root) == []


def test_codex_gets_our_block_after_32_kib_or_doctor_says_why(root):
    write(root, {"AGENTS.md": RULE * 1200})
    cli(root, "setup")
    assert OURS in received(root, "codex") and "client.codex.reach" not in notes(root)

    write(root, {".codex/config.toml": "project_doc_max_bytes = 2000\n"})
    cli(root, "repair")
    assert "only the first 2,000 bytes of AGENTS.md" in cli(root, "doctor").out
    rules, _, block = (root / "AGENTS.md").read_text().partition(START)
    write(root, {"AGENTS.md": f"{START}{block}\n{rules}"})
    assert "client.codex.reach" not in notes(root) and pending(root) == []


@pytest.mark.parametrize(
    ("name", "client"), [("AGENTS.override.md", "codex"), ("CLAUDE.local.md", "claude")]
)
def test_a_personal_file_is_left_alone_and_doctor_says_what_it_hides(root, name, client):
    write(root, {".gitignore": name, name: "Mine.\n", "AGENTS.md": RULE})
    cli(root, "setup")
    assert (root / name).read_text() == "Mine.\n"
    assert f"reads {name} in place of" in notes(root)[f"client.{client}.reach"]["message"]
    cli(root, "verify", "--strict")


@pytest.mark.parametrize(
    ("client", "settings"),
    [
        ("codex", {".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]\n'}),
        ("gemini", {".gemini/settings.json": {"context": {"fileName": "TEAM.md"}}}),
    ],
)
def test_a_file_that_the_clients_settings_name(root, client, settings):
    write(root, {"TEAM.md": RULE, **settings})
    cli(root, "setup", "--clients", "all")
    assert RULE in received(root, client)
    assert reached(root, OURS) == {client.name for client in CLIENTS} and pending(root) == []


def test_a_name_in_another_case_is_the_same_file(root):
    write(root, {"claude.md": RULE})
    commit_all(root)
    cli(root, "setup")
    assert [path.name for path in root.iterdir() if path.name.lower() == "claude.md"] == [
        "claude.md"
    ]
    assert (root / "claude.md").read_text().count(START) == 1 and pending(root) == []
    cli(root, "uninstall")
    assert peoples_files(root) == {"claude.md": RULE.encode()}


def test_imports_are_followed_outside_code_and_inside_the_repo():
    files = {
        "CLAUDE.md": "See @docs/a.md and me@b.md, `@b.md`, @../b.md\n```\n@b.md\n```\n",
        "docs/a.md": "@../CLAUDE.md @c.md",
        "docs/c.md": "",
        "b.md": "",
    }
    loaded = client_named("claude").loaded_instructions(files.get)
    assert [(file.path, file.via) for file in loaded] == [
        ("CLAUDE.md", None),
        ("docs/a.md", "CLAUDE.md"),
        ("docs/c.md", "docs/a.md"),
    ]
