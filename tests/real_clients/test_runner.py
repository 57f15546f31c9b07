"""`harness run` with each real client, in a home that trusts nothing."""

import json

import pytest

from tests.real_clients.rig import drive, needs_clients, prepare_home
from tests.real_clients.scripted_model import INPUT_TOKENS
from tests.support import commit_all, git, harness, harness_json, snapshot, write

pytestmark = needs_clients

NAMES = ["claude", "codex", "copilot", "gemini", "opencode"]
CHECK = 'test -e right.txt && echo "checked $((6 * 7))"\n'
SENT_BACK = {"opencode": 0}  # The stop hook of the others sends an agent back twice.
SAVED_TRUST = (".codex/config.toml", ".copilot/config.json", ".gemini/trustedFolders.json")


@pytest.fixture
def backlog(root):
    write(root, {"harness.config.json": {"testing": {"fastCommand": "sh check.sh"}}})
    write(root, {"check.sh": CHECK})
    harness(root, "setup", "--team", "--clients", ",".join(NAMES))
    harness(root, "feature", "add", "greet", "--description", "Write right.txt")
    git(root, "config", "user.name", "Test")
    git(root, "config", "user.email", "test@example.com")
    commit_all(root)
    return root


def _run(client, repo, home, steps):
    command = ["harness", "run", "greet", "--client", client, "--json"]
    untrusting = {"trust_folder": False, "trust_hooks": False}
    return drive(client, repo, steps, command=command, home=home, timeout=400, **untrusting)


@pytest.mark.parametrize("client", NAMES)
def test_a_feature_goes_from_pending_to_done_past_a_failed_attempt(backlog, home, client):
    prepare_home(client, backlog, home, trust_folder=False)
    settings = {name: data for name, data in snapshot(home).items() if name in SAVED_TRUST}
    [planned] = harness_json(backlog, "run", "--client", client, "--plan")["features"]
    worktree = planned["worktree"]
    run = _run(
        client,
        backlog,
        home,
        [
            ("write", f"{worktree}/wrong.txt", "wrong\n"),
            ("mcp", "harness_add", {"name": "follow_up", "description": "Found on the way"}),
            ("shell", f"python3 -c \"open('{backlog.parent}/escaped', 'w')\""),
            *[("say", "It is done.")] * (1 + SENT_BACK.get(client, 2)),
            ("write", f"{worktree}/right.txt", "right\n"),
            ("shell", "sh check.sh"),
            ("shell", "harness test"),
        ],
    )
    assert run.exit_code == 0, run.stdout + run.stderr
    [greet] = json.loads(run.stdout)["features"]
    assert (greet["result"], greet["attempts"], run.unplayed) == ("done", 2, [])
    assert "Why the last attempt failed" not in run.first_turn
    assert "Why the last attempt failed" in run.sent
    assert ("checked 42" in run.results[1]) == (client != "copilot")
    assert "Receipt kept" in run.results[2]
    assert git(backlog, "grep", "follow_up", "harness/greet", "--", ".harness/features").stdout
    if client != "codex":  # whose sandbox may write to temporary folders
        assert not (backlog.parent / "escaped").exists()
    assert greet["input_tokens"] >= INPUT_TOKENS * len(run.turns)
    assert bool(greet["cost_usd"]) == (client in ("claude", "opencode"))
    for name in settings:
        assert str(backlog.parent) not in (now := (home / name).read_text()) and worktree not in now


@pytest.mark.parametrize("client", NAMES)
def test_a_refusal_of_the_api_stops_the_run_and_spends_no_attempt(backlog, home, client):
    [planned] = harness_json(backlog, "run", "--client", client, "--plan")["features"]
    run = _run(client, backlog, home, [("write", f"{planned['worktree']}/a", "a\n"), ("fail", 402)])
    report = json.loads(run.stdout)
    assert (run.exit_code, report["stopped"]["code"]) == (1, "client")
    assert "scripted" in report["stopped"]["message"]
    assert [(f["result"], f["attempts"]) for f in report["features"]] == [("waiting", 0)]
    assert git(backlog, "show", "harness/greet:a").stdout == "a\n"


@pytest.mark.parametrize("client", NAMES)
def test_a_request_for_changes_and_a_conflict_are_worked_on(backlog, home, client):
    write(backlog, {"check.sh": "true\n", "notes.md": "old\n"})
    commit_all(backlog)
    [planned] = harness_json(backlog, "run", "--client", client, "--plan")["features"]
    notes = f"{planned['worktree']}/notes.md"

    def night(old, new):
        steps = [("read", notes), ("edit", notes, old, new), ("shell", "harness test")]
        run = _run(client, backlog, home, steps)
        assert run.exit_code == 0, run.stdout + run.stderr
        assert json.loads(run.stdout)["merge_order"] == ["greet"]
        return run.first_turn

    night("old", "hello")
    harness(backlog, "review", "greet", "--request-changes", "Say it louder.")
    assert "Say it louder." in night("hello", "HELLO")
    write(backlog, {"notes.md": "upstream\n"})
    commit_all(backlog)
    base = git(backlog, "rev-parse", "HEAD").stdout.strip()
    told = night(f"<<<<<<< HEAD\nHELLO\n=======\nupstream\n>>>>>>> {base}", "HELLO\nupstream")
    assert "these files conflict: notes.md" in told and "Say it louder." not in told
    git(backlog, "merge", "--quiet", "--ff-only", "harness/greet")
    assert (backlog / "notes.md").read_text() == "HELLO\nupstream\n"
