import pytest

from tests.support import commit_all, write
from tests.support import git as run_git
from workspace import git


@pytest.fixture(params=["files", "reftable"])
def clone(request, tmp_path):
    """A repo with one commit, in each of git's two ways to store branches."""
    folder = tmp_path.resolve() / "clone"
    storage = ["--ref-format=reftable"] if request.param == "reftable" else []
    if run_git(tmp_path, "init", "-b", "main", *storage, folder, check=False).returncode:
        pytest.skip("reftable needs git 2.45")
    commit_all(folder)
    return folder


def test_each_worktree_has_its_branch(clone):
    run_git(clone, "worktree", "add", "-b", "topic/a", "../topic")
    run_git(clone, "worktree", "add", "--detach", "../detached")
    checkout = git.find_checkout(clone)
    others = {other.top.name: git.branch_of(other) for other in git.other_checkouts(checkout)}
    assert (git.branch_of(checkout), others) == ("main", {"topic": "topic/a", "detached": None})


def test_a_branch_that_is_being_rebased_is_still_the_branch(clone):
    for branch in ("ours", "theirs"):
        run_git(clone, "switch", "-c", branch, "main")
        write(clone, {"a.txt": branch})
        commit_all(clone, branch)
    assert run_git(clone, "rebase", "ours", check=False).returncode
    assert git.branch_of(git.find_checkout(clone)) == "theirs"
    assert git.unmerged_files(clone) == ["a.txt"]


def test_a_revision_that_looks_like_an_option_is_no_option(root):
    commit_all(root)
    assert git.commit_id(root, "HEAD")
    assert git.commit_id(root, "--all") is None
    assert git.merge_base(root, "--octopus", "HEAD") is None


def test_a_failure_names_the_command_and_gits_own_words(root):
    with pytest.raises(git.GitError, match=r"`git diff` failed: bad revision 'nowhere'"):
        git.differences(root, "nowhere")
