"""What `harness run` is doing, and what it has left for a person."""

from collections.abc import Sequence

from rich.text import Text

from cli.dashboard.pieces import dim, line, stacked
from cli.render.review import MARKS
from runner.results import FeatureRun


def run_rows(runs: Sequence[FeatureRun], limit: int, *, with_reasons: bool = False) -> Text:
    """What is under way comes first, and what only waits comes last."""
    ordered = sorted(runs, key=lambda run: (run.stage is None, run.result == "waiting"))
    rows = []
    for run in ordered[:limit]:
        mark = ("●", "cyan") if run.stage else MARKS[run.result or "waiting"]
        state = line(run.stage or run.result, "dim")
        row = Text.assemble(mark, " ", line(run.name, limit=20), " ", state)
        has_reason = with_reasons and not run.stage
        rows.append(row + dim(": ") + line(run.reason) if has_reason else row)
    more = f"{len(ordered) - limit:,} more: " if len(ordered) > limit else ""
    return stacked([*rows, dim(f"  {more}harness review")])
