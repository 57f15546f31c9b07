"""What has changed in a spec since a person last approved it."""

import difflib

from workflow.backlog.feature import Feature
from workflow.backlog.paths import Places
from workflow.gates.rules import has_approval
from workflow.gates.spec import Spec, spec_of
from workspace import git
from workspace.repo import Repo

_COMMITS_SEARCHED = 50


def changes_since_approval(repo: Repo, feature: Feature, spec: Spec) -> str | None:
    """As a diff. None where it had no approval, or no commit holds the text that was approved."""
    if not has_approval(feature):
        return None
    approval = feature["approval"]
    commits = git.commits_changing(repo.root, [spec.folder], _COMMITS_SEARCHED)
    earlier = (spec_of(Places(repo), feature, commit) for commit in commits)
    approved = next((each for each in earlier if each.digest == approval["spec_digest"]), None)
    if approved is None:
        return None
    lines = [f"== What changed since {approval['by']} approved it on {str(approval['at'])[:10]}"]
    for name in dict.fromkeys([*spec.texts, *approved.texts]):
        old, new = (each.texts.get(name, "").splitlines() for each in (approved, spec))
        path = f"{spec.folder}/{name}"
        lines += difflib.unified_diff(old, new, path, path, lineterm="", n=2)
    return "\n".join(lines)
