"""The workflow that checks each pull request."""

from collections.abc import Iterator

from desired_state import prose
from desired_state.graph import file
from resources.model import Policy, Resource
from workspace.config.model import Scaffold

WORKFLOW_PATH = ".github/workflows/harness.yml"

_SOURCE_VARIABLE = "vars.HARNESS_SOURCE"


def ci_resources(scaffold: Scaffold) -> Iterator[Resource]:
    """It depends on the config alone, so every clone wants the same text."""
    if scaffold.ci == "none":
        return
    text = prose.template(f"ci/{scaffold.ci}.yml")
    if scaffold.ci_source:  # The config's model lets no quote or brace through.
        text = text.replace(_SOURCE_VARIABLE, f"{_SOURCE_VARIABLE} || '{scaffold.ci_source}'")
    yield file(WORKFLOW_PATH, text, Policy.CUSTOMISABLE, "scaffold.ci")
