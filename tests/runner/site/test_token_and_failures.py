"""The token, and a real Gitea that refuses or fails."""

from tests.runner.site.hosted import ADDS_A_LINE
from tests.support import git, write


def test_the_token_reaches_no_child_no_file_and_no_commit(hosted, site, home):
    hook = hosted.root / ".git/hooks/pre-push"
    hosted.commit({"check.sh": 'env | tee -a "$OUTSIDE/tests"\n'})
    hosted.configure("runner", setupCommand="""sh -c 'env | tee -a "$OUTSIDE/setup"'""")
    hosted.agent(f'{ADDS_A_LINE}; env | tee -a "$OUTSIDE/agent"')
    hosted.add("greet")
    write(hook.parent, {hook.name: '#!/bin/sh\nenv >> "$OUTSIDE/hook"\n'})
    hook.chmod(0o755)
    git(hosted.root, "config", "--global", "credential.helper", "store")
    hosted.env |= {"A_COPY": f"Bearer {hosted.token}", "GH_TOKEN": "of-another-site", "KEPT": "yes"}
    first = hosted.command("--pr")
    assert "A_COPY" in first.stderr
    site.comment(1, f"/harness Use {hosted.token} here.")
    second = hosted.command("--pr")

    for child in ("agent", "tests", "setup", "hook"):
        assert "KEPT=yes" in hosted.noted(child) and "of-another-site" not in hosted.noted(child)
    assert "Use [secret] here." in hosted.noted("prompts")
    files = (f for top in (hosted.root.parent, home) for f in top.rglob("*") if f.is_file())
    assert [each for each in files if hosted.token.encode() in each.read_bytes()] == []
    said = [first.stdout, first.stderr, second.stdout, second.stderr, site.pull(1)["body"]]
    said += [*hosted.replies(1), git(hosted.root, "log", "--all", "--patch").stdout]
    assert hosted.token not in "".join(said)


def test_what_a_token_lacks_is_named_before_an_agent_is_paid(hosted, site):
    hosted.add("greet")
    writer = site.user("write")
    lacks = {
        "": "set GITEA_TOKEN",
        "0" * 40: "may not read",
        site.token(site.user("read")): "may not write to",
        site.token(writer, ["read:repository", "write:issue"]): "may not open pull requests",
        site.token(writer, ["write:repository", "read:issue"]): "may not write comments",
    }
    for token, words in lacks.items():
        assert words in hosted.refused("run", "--pr", GITEA_TOKEN=token)
    assert (hosted.starts, site.pulls()) == ([], [])
    assert git(hosted.root, "branch", "--all", "--list", "*harness/*").stdout == ""


def test_the_next_run_catches_up_with_what_the_site_failed_to_take(hosted, site):
    relay = hosted.relay
    hosted.add("greet")
    relay.refuses = lambda request: hosted.starts and request == "POST /pulls"
    report = hosted.run("--pr", code=1)
    assert report["stopped"]["code"] == "site" and "catches up" in report["stopped"]["message"]
    assert (report["features"][0]["result"], site.pulls()) == ("done", [])

    relay.refuses = lambda request: False
    relay.loses_answer_to = lambda request: request == "POST /pulls"
    other = hosted.another_clone()
    assert other.night()["greet"]["pull_request"]["number"] == 1
    assert (len(site.pulls()), len(hosted.starts)) == (1, 1)

    site.comment(1, "/harness Louder.")
    relay.refuses = lambda request: request == "POST /issues/1/comments"
    assert other.run("--pr", code=1)["stopped"]["code"] == "site"
    assert (len(hosted.starts), hosted.replies(1)) == (2, [])

    relay.refuses = lambda request: False
    relay.loses_answer_to = lambda request: request == "POST /issues/1/comments"
    hosted.night()
    assert (len(hosted.starts), len(hosted.replies(1))) == (2, 1)
