"""The `gates` section: rules that a team opts into."""

from typing import Literal

from pydantic import Field

from workspace.config.section import Section, Text

# What a new config states. Where a config lacks the key, an upgrade must not install hooks unasked.
FIRST_GATES = {"hooks": True}


class Gates(Section):
    hooks: bool = Field(
        False,
        description="Install gates inside the clients' own tools. A new config states `true`.",
    )
    require_feature: bool = Field(
        False, description="A change to source needs a feature that this branch started or closed."
    )
    free_paths: list[Text] = Field(
        [], description="Patterns, as in `.gitignore`, for files that do not count as source."
    )
    approval: Literal["local", "merged"] = Field(
        "local",
        description="`merged` counts a spec as approved once it stands on the default branch.",
    )
    proof: bool = Field(True, description="A feature's tests must notice its change to source.")
    proof_seconds: int = Field(
        60, ge=1, description="The proof may take this long, or five runs of the tests if more."
    )
