"""What `setup` asks and says about the pull request's check."""

import sys

from cli.render import output
from desired_state.ci import WORKFLOW_PATH
from hosting import github
from hosting.address import RemoteUrl
from reconciler.modes.ci import is_where_ci_looks
from workspace import files, git
from workspace.git import logins
from workspace.repo import Repo


def is_worth_offering(repo: Repo) -> bool:
    """The repo is on GitHub, and nobody has decided yet."""
    config = repo.config()
    if "ci" in config.scaffold.model_fields_set or files.exists(repo.root / WORKFLOW_PATH):
        return False
    if not (git.find_checkout(repo.root) and is_where_ci_looks(repo)):
        return False
    if config.hosting.kind:
        return config.hosting.kind == github.KIND.name
    urls = (logins.remote_url(repo.root, name) for name in git.remotes(repo.root))
    return any(github.KIND.is_at(RemoteUrl.read(url).host) for url in urls)


def is_wanted() -> bool:
    question = f"Check each pull request on GitHub? It adds {WORKFLOW_PATH}. [y/N] "
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def show_offer() -> None:
    command = "harness setup --ci github"
    output.say("\n", (command, "bold"), " adds a workflow that checks each pull request.")


def show_next_steps(repo: Repo) -> None:
    output.say("\n", ("On GitHub", "bold"))
    if not repo.config().scaffold.ci_source:
        output.say(
            "  The check cannot run until it knows where to install harness from. Set the\n"
            "  repository's variable HARNESS_SOURCE to git+https://HOST/OWNER/harness@COMMIT."
        )
    output.say("  Make `verify` a required check, and create the label `harness-accept`.")
