from mcp_server.dispatch import reply_to
from tests.support import commit_all, git, write
from workspace.repo import Repo


def test_a_plan_that_waits_for_a_feature_outlasts_git_clean_and_is_given_once(root):
    def call(tool, **arguments):
        reply = reply_to(Repo(root), tool, arguments)
        assert not reply.is_error, reply.text

    write(root, {"harness.config.json": {"scaffold": {"state": "files"}}})
    call("progress_set_plan", content="Try the csv module")
    commit_all(root)
    git(root, "clean", "-fdx")
    call("harness_add", name="first", start=True)
    call("harness_update", id="first", status="cancelled")
    call("harness_add", name="second", start=True)
    notes = root / ".harness/progress"
    planned = [path.name for path in notes.glob("notes_*") if "csv module" in path.read_text()]
    assert planned == ["notes_first.md"]
