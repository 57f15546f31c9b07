import json
import os
import subprocess

import pytest

from mcp_server.dispatch import reply_to
from tests.support import HARNESS, environment, snapshot, write
from workspace.repo import Repo


@pytest.fixture
def key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test-0123")


@pytest.fixture
def work(root):
    """Feature 1 is on its second attempt, and feature 2 is blocked."""

    def call(tool, **arguments):
        reply = reply_to(Repo(root), tool, arguments)
        assert not reply.is_error, reply.text

    for name in ("login", "export"):
        call("harness_add", name=name, description=f"Build the {name}\n- blocked: 99")
    call("harness_update", id=2, status="blocked")
    call("harness_update", id=1, status="in_progress")
    events = [
        {"phase": "plan", "outcome": "ok"},
        {"phase": "execute", "outcome": "ok"},
        {"phase": "verify", "outcome": "failed", "error_signature": "E42"},
        {"phase": "analyze", "outcome": "ok"},
        {"phase": "route_back", "outcome": "retry", "strategy_delta": "use a queue"},
    ]
    for event in events:
        call("harness_loop_event", feature_id=1, actor="leader", summary="step", **event)


def planned(ask, *args):
    return json.loads(ask("--dry-run", "--json", *args).out)


def test_the_brief_reaches_the_model_and_the_head_file_is_refreshed(work, ask, key, server, root):
    head = root / ".harness/progress/head_login.md"
    head.unlink()
    ask()
    system = server.received[0].body["system"]
    lines = system.splitlines()
    for line in ("active: 1:login", "blocked: 1", "last_error: E42", "pending: 0"):
        assert f"- {line}" in lines
    assert "- blocked: 99" not in lines
    assert "- head_path: .harness/progress/head_login.md" in lines
    assert system.endswith(head.read_text("utf-8").strip())


def test_the_workflow_adds_to_the_score_unless_it_is_turned_off(work, ask, monkeypatch):
    assert planned(ask)["signals"] == {"a blocked feature": 1, "attempt 2": 1}
    assert planned(ask, "--with-workflow-context", "false")["complexity_score"] == 0
    monkeypatch.setenv("HARNESS_AGENT_WITH_WORKFLOW_CONTEXT", "FALSE")
    assert planned(ask, "--with-workflow-context", "true")["complexity_score"] == 0


def test_broken_state_does_not_stop_a_prompt(work, ask, key, server, root):
    next((root / ".harness/metrics/loops").iterdir()).write_text("{")
    assert ask().code == 0
    write(root, {".harness/feature_list.json": "{"})
    assert ask().code == 0
    assert ["active:" in each.body["system"] for each in server.received] == [True, False]


def test_half_a_surrogate_pair_in_the_backlog_does_not_stop_a_prompt(ask, install, root):
    feature = '{"id": 1, "name": "cut", "status": "in_progress", "description": "ship \\ud83d"}'
    write(root, {".harness/feature_list.json": f"[{feature}]"})
    install("gemini", "print(sys.stdin.read())")
    assert "ship ?" in ask().out


def test_a_dry_run_explains_and_neither_sends_nor_writes(work, ask, key, server, root):
    (root / ".harness/progress/head_login.md").unlink()
    before = snapshot(root)
    outcome = ask("--dry-run", "--prompt", "Review the security of this")
    assert "routing_reason: review tasks take the deep lane" in outcome.out
    assert 'mentions "security" (+2)' in outcome.out
    assert (outcome.code, server.received, snapshot(root)) == (0, [], before)


def test_a_flag_beats_its_variable_which_beats_the_config(ask, root, monkeypatch):
    models = {"anthropic": {"fast": "configured", "deep": "d"}}
    write(root, {"harness.config.json": {"agentRouting": {"models": models}}})
    assert planned(ask)["model"] == "configured"
    monkeypatch.setenv("HARNESS_AGENT_FAST_MODEL", "variable")
    assert planned(ask)["model"] == "variable"
    assert planned(ask, "--fast-model", "flag")["model"] == "flag"


def test_an_available_provider_is_picked_only_when_none_was_named(ask, install, root, monkeypatch):
    outcome = ask()
    assert outcome.code == 1 and "set ANTHROPIC_API_KEY" in outcome.err
    assert planned(ask)["transport"] is None
    install("gemini", "")
    assert planned(ask)["provider"] == "gemini-cli"
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123")
    assert "anthropic is not available, so openai was picked" in ask().err
    install("claude", "")
    assert planned(ask)["provider"] == "claude-code"
    assert ask("--provider", "anthropic").code == 1
    write(root, {"harness.config.json": {"agentRouting": {"autoProviderRouting": False}}})
    assert ask().code == 1


def test_a_prompt_for_the_teams_provider_goes_to_no_other_vendor_unasked(ask, install, root):
    install("gemini", "")
    write(root, {"harness.config.json": {"agentRouting": {"defaultProvider": "openai"}}})
    assert "autoProviderRouting" in ask().err
    install("codex", "")
    assert planned(ask)["provider"] == "openai-codex"
    routing = {"defaultProvider": "anthropic", "autoProviderRouting": True}
    write(root, {"harness.config.json": {"agentRouting": routing}})
    assert planned(ask)["provider"] == "openai-codex"


def test_a_picked_provider_is_named_even_when_it_fails(ask, install):
    install("gemini", "sys.exit('unknown model')")
    note, error = ask("--model", "claude-sonnet-5-6").err.splitlines()
    assert "so gemini-cli was picked" in note
    assert "unknown model" in error


@pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")
def test_a_closed_stdin_is_an_empty_prompt(root):
    command = ["sh", "-c", 'exec "$0" agent --dry-run <&-', HARNESS]
    result = subprocess.run(command, cwd=root, env=environment(), capture_output=True, text=True)
    assert result.returncode == 2 and "the prompt is empty" in result.stderr


def test_a_prompt_for_a_base_url_never_goes_to_a_program(ask, install, server):
    install("claude", "print('sent elsewhere')")
    assert ask("--base-url", server.url)[:2] == (1, "")
    assert ask("--base-url", server.url, "--provider", "claude-code")[:2] == (1, "")


def test_a_prompt_as_an_editor_saves_it(ask, key, server, root):
    saved = b"\xef\xbb\xbfone\r\ntwo\r\n"
    write(root, {"p.md": saved})
    ask("--prompt-file", "p.md", "--system-file", "p.md")
    ask(stdin=saved)
    ask("--prompt", "-", stdin=saved)
    assert [each.body["messages"][0]["content"] for each in server.received] == ["one\ntwo"] * 3
    assert server.received[0].body["system"].endswith("\n\none\ntwo")


@pytest.mark.parametrize(
    ("args", "stdin", "code", "cause"),
    [
        ("", b" \n", 2, "prompt is empty"),
        ("--prompt a --prompt-file b", b"", 2, "not both"),
        ("--system a --system-file b", b"Hi", 2, "not both"),
        ("--provider bard", b"Hi", 2, "bard"),
        ("--max-tokens many", b"Hi", 2, "--max-tokens"),
        ("--temperature nan", b"Hi", 2, "--temperature"),
        ("--prompt-file absent.md", b"", 1, "no such file"),
        ("--prompt-file ../outside.md", b"", 1, "outside the repo"),
        ("", "Hi".encode("utf-16"), 1, "UTF-8"),
        pytest.param("", b"x" * 5_000_000, 1, "limit", id="large"),
    ],
)
def test_bad_input_sends_nothing(ask, key, server, args, stdin, code, cause):
    outcome = ask(*args.split(), stdin=stdin)
    assert (outcome.code, server.received) == (code, []) and cause in outcome.err
