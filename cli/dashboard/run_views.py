"""What `harness run` is doing, and what it has left for a person."""

from collections.abc import Sequence

from rich.text import Text

from cli.dashboard.pieces import dim, line, stacked
from cli.render.run import MARKS
from runner.results import FeatureRun


def run_rows(runs: Sequence[FeatureRun], limit: int, *, with_reasons: bool = False) -> Text:
    """What is under way comes first, and what only waits comes last."""
    ordered = sorted(runs, key=lambda run: (run.result is not None, run.result == "waiting"))
    rows = []
    for run in ordered[:limit]:
        mark = MARKS.get(run.result, ("?", "red")) if run.result else ("●", "cyan")
        state = line(run.result or run.stage, "dim")
        row = Text.assemble(mark, " ", line(run.name, limit=20), " ", state)
        rows.append(row + dim(": ") + line(run.reason) if with_reasons and run.reason else row)
    if rest := len(ordered[limit:]):
        rows.append(dim(f"  and {rest:,} more"))
    return stacked(rows)
