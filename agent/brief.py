"""What the model is told about the workflow, and what in it makes a task harder."""

import contextlib
from typing import NamedTuple

from agent.prompts import tidy
from workflow.backlog.feature import Feature, label
from workflow.backlog.store import Backlog
from workflow.loop.store import Loops
from workflow.progress.head import refresh_head, render_head
from workflow.views.summary import Summary, summarize
from workspace.errors import HarnessError
from workspace.repo import Repo
from workspace.text import one_line

_PREAMBLE = (
    "You lead the workflow of a repository that is managed with harness. Answer the request "
    "concretely, say what should happen next, and do not claim work that you have not done."
)
_LONG_BACKLOG = 6


class Brief(NamedTuple):
    text: str = ""
    signals: tuple[str, ...] = ()


def system_text(brief: Brief, own_text: str) -> str:
    return "\n\n".join(filter(None, (_PREAMBLE, brief.text, own_text)))


def read_brief(repo: Repo) -> Brief:
    """Writes nothing. Empty where the backlog is missing or unreadable."""
    backlog = Backlog(repo)
    if backlog.error or not backlog.exists:
        return Brief()
    summary = summarize(repo)
    facts: dict[str, object] = {
        "active": label(summary.active) if summary.active else "none",
        "pending": len(summary.pending),
        "spec_ready": len(summary.spec_ready),
        "blocked": len(summary.blocked),
        "inbox": len(summary.inbox),
        "next_step": summary.next_step or "none",
        "loop": "none",
    }
    signals, head = _backlog_signals(summary), ""
    if summary.active:
        with contextlib.suppress(HarnessError, OSError):  # a broken loop file; doctor reports it
            head, loop_facts, loop_signals = _about_active(backlog, summary.active)
            facts |= loop_facts
            signals |= loop_signals
    lines = [
        f"- {key}: {one_line(value, 500)}" for key, value in facts.items() if value is not None
    ]
    text = tidy("\n".join(["Workflow brief:", *lines, "", head]))
    return Brief(text, tuple(name for name, holds in signals.items() if holds))


def store_head(repo: Repo) -> None:
    """Make the file that the brief names hold what it quotes. A read-only checkout may refuse."""
    with contextlib.suppress(HarnessError, OSError):
        refresh_head(repo)


def _backlog_signals(summary: Summary) -> dict[str, bool]:
    return {
        "a blocked feature": bool(summary.blocked),
        "a spec_ready feature": bool(summary.spec_ready),
        f"over {_LONG_BACKLOG} pending features": len(summary.pending) > _LONG_BACKLOG,
    }


def _about_active(
    backlog: Backlog, feature: Feature
) -> tuple[str, dict[str, object], dict[str, bool]]:
    """Its head file, facts and signals."""
    loop = Loops(backlog).find(feature)
    facts: dict[str, object] = {}
    signals: dict[str, bool] = {}
    if loop:
        state, left = loop.state, loop.summary()["budget_remaining"]
        facts = {
            "loop": f"phase={state.phase} attempt={state.attempt_index} "
            f"review={state.review_round} next={state.next_actor}",
            "loop_budget": " ".join(f"{name}={count}" for name, count in left.items()),
            "last_error": state.last_error_signature,
            "last_strategy_delta": state.last_strategy_delta,
        }
        signals = {
            f"loop phase {state.phase}": state.phase in ("analyze", "review"),
            f"attempt {state.attempt_index}": state.attempt_index >= 2,
            "rounds without progress": state.no_progress_streak > 0,
        }
    facts["head_path"] = backlog.repo.display(backlog.places.progress_file("head", feature["name"]))
    return render_head(backlog, feature, loop), facts, signals
