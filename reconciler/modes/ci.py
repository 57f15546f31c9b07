"""`setup --ci`: the keys that it sets."""

from typing import Any

from reconciler.request import Request
from workspace import git
from workspace.config.load import CONFIG_NAME
from workspace.config.model import Scaffold, is_ci_source
from workspace.errors import HarnessError
from workspace.repo import Repo


def is_where_ci_looks(repo: Repo) -> bool:
    """GitHub reads workflows only at the top of a checkout, and ours runs harness there."""
    checkout = git.find_checkout(repo.root)
    is_at_top = checkout is None or checkout.top.resolve() == repo.root.resolve()
    return is_at_top and repo.config_path == repo.root / CONFIG_NAME


def changed_settings(repo: Repo, request: Request, scaffold: Scaffold) -> dict[str, Any]:
    """The keys of `scaffold` that the request sets to something new."""
    if request.ci is None:
        return {}
    settings: dict[str, Any] = {} if request.ci == scaffold.ci else {"ci": request.ci}
    if request.ci == "none":
        return settings
    if not is_where_ci_looks(repo):
        raise HarnessError(
            f"--ci {request.ci} needs {CONFIG_NAME} at the top of the git checkout. For one in a "
            "subfolder, use harness's action with `working-directory`: see docs/pull-requests.md."
        )
    if is_ci_source(request.ci_source) and request.ci_source != scaffold.ci_source:
        settings["ciSource"] = request.ci_source
    return settings
