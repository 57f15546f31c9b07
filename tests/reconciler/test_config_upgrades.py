"""What a new config states, and what becomes of an older one."""

import pytest

from tests.reconciler.scenes import alerts, cli, data, pending
from tests.support import read_json, write
from workspace.config.retired import RETIRED_KEYS

CONFIG = "harness.config.json"


def has_gates(root):
    return "--event stop" in (root / ".claude/settings.json").read_text()


@pytest.mark.parametrize("before", [(), ("config", "init"), ("config", "set", "version", "1")])
def test_a_new_config_has_the_hooks_on(root, before):
    if before:
        cli(root, *before)
    cli(root, "setup", "--clients", "claude")
    assert read_json(root / CONFIG)["gates"] == {"hooks": True}
    assert has_gates(root) and pending(root) == []


def test_an_older_config_gets_no_hooks_unasked_and_is_told_how(root):
    write(root, {CONFIG: {"version": 1}})
    cli(root, "setup", "--clients", "claude")
    assert not has_gates(root)
    assert "harness config set gates.hooks true" in cli(root, "doctor").out
    cli(root, "config", "set", "gates.hooks", "false")
    assert "hooks.unset" not in cli(root, "doctor").out


@pytest.fixture
def retired(monkeypatch):
    monkeypatch.setitem(RETIRED_KEYS, "gates.moat", "the moat is always full")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            '\ufeff{\r\n  // Ours.\r\n  "gates": { "moat": true, "hooks": false }\r\n}',
            '\ufeff{\r\n  // Ours.\r\n  "gates": { "hooks": false }\r\n}',
        ),
        ('{"gates": {"moat": false}}\n', "{}\n"),
    ],
)
def test_repair_takes_a_retired_key_out_and_until_then_all_passes(root, retired, before, after):
    write(root, {CONFIG: after})
    cli(root, "setup")
    write(root, {CONFIG: before})
    assert not [code for code in alerts(root) if code.startswith(("config", "scaffold"))]
    assert cli(root, "config", "show").err == ""
    [action] = data(root, "repair", "--plan")["actions"]
    assert action["reason"] == "gates.moat is retired: the moat is always full"
    assert (root / CONFIG).read_bytes() == before.encode()
    cli(root, "repair")
    assert (root / CONFIG).read_bytes() == after.encode()


def test_a_retired_key_cannot_be_set(root, retired):
    assert "always full" in cli(root, "config", "set", "gates.moat", "true", code=1).err
