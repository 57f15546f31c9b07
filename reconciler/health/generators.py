"""doctor's check for other tools that generate the same client files as harness."""

from collections.abc import Iterator

from reconciler.health.survey import Survey
from workspace import files
from workspace.checks import check
from workspace.conditions import Condition

# Each tool, with the files or folders that show that a repo uses it.
_GENERATORS = {"rulesync": ("rulesync.jsonc", ".rulesync"), "ruler": (".ruler",)}


@check(Survey, when=lambda survey: survey.config)
def other_generators(survey: Survey) -> Iterator[Condition]:
    """Only a note while `scaffold.content` is off, since such a repo may pass today."""
    both_write_rules = bool(survey.config and survey.config.scaffold.content)
    for tool, marks in _GENERATORS.items():
        mark = next((mark for mark in marks if files.exists(survey.repo.root / mark)), None)
        if mark:
            yield Condition(
                "content.other_generator",
                "warn" if both_write_rules else "info",
                f"{tool} generates client files too: it and harness will overwrite each other",
                fix_hint=(
                    f"Move its content to .agents/ and remove {mark}, "
                    "or list the files that it writes in scaffold.unmanaged."
                ),
                path=mark,
            )
