"""A remote that refuses changes to workflow files, in the words of GitHub's docs."""

from tests.runner.team import WORKS
from tests.runner.test_remote import second_clone
from tests.support import git, write

WORKFLOW = ".github/workflows/ci.yml"
REFUSES = f"""#!/bin/sh
while read old new ref; do
    git cat-file -e $new:{WORKFLOW} 2>/dev/null || continue
    echo 'refusing to allow a GitHub App to create or update workflow `{WORKFLOW}`' >&2
    exit 1
done
"""


def test_the_work_is_handed_over_as_a_file_and_not_paid_for_again(team):
    team.add("edits", "greet")
    other = second_clone(team)
    hook = team.root.parent / "remote.git/hooks/pre-receive"
    write(hook.parent, {hook.name: REFUSES})
    hook.chmod(0o755)
    adds = f"mkdir -p .github/workflows; echo 'on: push' > {WORKFLOW}"
    team.agent(f"{WORKS}; [ $HARNESS_FEATURE = greet ] || {{ {adds}; }}")
    for clone in (team, team, other):
        edits, greet = clone.run("--push", code=1)["features"]
        assert (edits["result"], greet["result"]) == ("blocked", "done")
        assert WORKFLOW in edits["reason"] and "`workflow` permission" in edits["reason"]
    assert len(team.starts) == 2

    hook.unlink()
    [bundle] = team.root.glob(".harness/logs/runs/*/work.bundle")
    git(other.root, "fetch", bundle, "harness/edits:harness/edits")
    git(other.root, "push", "origin", "harness/edits")
    assert other.one("--push", "edits", code=None)["result"] in ("done", "needs_review")
    assert (other.on_branch("edits", WORKFLOW), len(team.starts)) == ("on: push\n", 2)
