"""What a real client's own settings withhold, our pre-allowed tools do not hand to its model."""

import pytest

from tests.real_clients.rig import drive, needs_clients
from tests.support import harness, write

pytestmark = needs_clients

KEPT = ("vault/a.txt", "src/vault/b.txt", "notes.private")
SETTINGS = {
    "claude": {
        ".claude/settings.local.json": {
            "permissions": {
                "deny": ["Read(vault/**)", "Read(!vault/a.txt)", "Read(./notes.private)"]
            }
        }
    },
    "opencode": {
        "opencode.json": {"permission": {"read": {"*vault/*": "deny", "*.private": "deny"}}}
    },
    "gemini": {".geminiignore": "vault/\n*.private\n"},
}


@pytest.mark.parametrize("name", SETTINGS)
def test_our_tools_withhold_what_the_clients_own_tool_does(root, name):
    write(root, {**dict.fromkeys(KEPT, "word: zanzibar\n"), "open.txt": "word: timbuktu\n"})
    write(root, SETTINGS[name])
    harness(root, "setup", "--clients", name)
    steps = [("read", path) for path in KEPT]
    steps += [("mcp", "read_file", {"path": path}) for path in (*KEPT, "open.txt")]
    run = drive(name, root, [*steps, ("mcp", "search_repo", {"query": "word:"})], flags=())
    assert "zanzibar" not in run.sent
    *refusals, allowed, found = run.results[len(KEPT) :]
    assert ["denied by this client" in result for result in refusals] == [True] * len(KEPT)
    assert "timbuktu" in allowed and "timbuktu" in found
