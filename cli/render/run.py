"""Show `harness run`: its plan, its progress and its results."""

import contextlib
import shlex
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cli.render.output import plain, say
from cli.render.review import (
    FORMAT_VERSION,
    MARKS,
    branches_as_json,
    commands_for,
    feature_as_json,
    short_name,
)
from runner.context import RunContext
from runner.next_step import BranchRecord, next_step
from runner.preview import Preview
from runner.results import FeatureRun, RunReport
from workspace import text
from workspace.headless import Launch

if TYPE_CHECKING:
    from rich.console import RenderableType

_NOTHING_READY = "No feature is ready. Add one with `harness feature add NAME`, and commit it."
_TESTS_REACH = (
    "The tests and harness's tools run as you, so code that it writes can do what you can."
)
_NEXT_SHOWN = 6


def report_as_json(context: RunContext, report: RunReport) -> dict[str, Any]:
    return {
        **_about(context),
        "passed": report.passed,
        "stopped": report.stop and report.stop._asdict(),
        "seconds": report.seconds,
        **branches_as_json(report),
        "next": next_commands(context, report),
    }


def plan_as_json(context: RunContext, plan: Preview) -> dict[str, Any]:
    """`features` has only those that would run at once, so it can be a CI matrix as it is."""

    def planned(seen: BranchRecord) -> dict[str, Any]:
        item, launch = seen.item, _launch(context, plan, seen)
        return {
            "id": item.feature["id"],
            "name": item.feature["name"],
            "branch": item.branch,
            "action": _action(seen),
            "step": next_step(seen).action or "pull_request",
            "followed_by": [each.item.feature["name"] for each in plan.followers_of(seen)],
            "worktree": str(context.clone.worktrees_folder / item.key),
            "command": list(launch.words),
            "env": dict(launch.env),
        }

    return {
        **_about(context),
        "reach": f"{context.agent.headless.reach} {_TESTS_REACH}",
        "trust": context.agent.headless.trust or None,
        "features": list(map(planned, plan.due)),
        "chains": plan.chains,
        "skipped": list(map(feature_as_json, plan.skipped)),
    }


def _about(context: RunContext) -> dict[str, Any]:
    base, client = context.clone.base, context.agent.client
    return {"format_version": FORMAT_VERSION, "base": base, "client": client}


def _action(seen: BranchRecord) -> str:
    if seen.tip:
        return "resume"
    return "plan" if seen.item.inbox_file else "spec" if seen.needs_spec else "implement"


def _launch(context: RunContext, plan: Preview, seen: BranchRecord) -> Launch:
    options = context.options
    share = options.max_cost and options.max_cost / min(options.jobs, len(plan.due))
    return context.launch(context.agent, seen.item.key, share)


def show_plan(context: RunContext, plan: Preview) -> None:
    if not context.chosen:
        say(_NOTHING_READY)
        return
    width = max(len(text.one_line(item.name, 40)) for item in context.chosen)
    for seen in plan.due:
        name = f"{text.one_line(seen.item.name, 40):<{width}}  "
        why = f". {_why_due(seen)}" if seen.tip else ""
        say((f"  + {_action(seen):<18}", "green"), name, (f"on {seen.item.branch}{why}", "dim"))
    following = {each.item.feature["name"]: each for each in plan.following}
    for run in plan.skipped:
        name = f"{short_name(run):<{width}}  "
        if run.name in following:
            after = text.listed(each.name for each in following[run.name].parents)
            say(
                (f"  + {_action(following[run.name]):<18}", "green"),
                name,
                (f"after {after}", "dim"),
            )
            continue
        mark, style = MARKS[run.result or "waiting"]
        say((f"  {mark} {run.result:<18}", style), f"{name}{run.reason}")
        for finding in run.findings:
            say(f"      - {finding}")
    if plan.due:
        say()
        _show_facts(context, plan)
    count = len(plan.due) + len(following)
    others = len(context.chosen) - count
    counted = f"{count} to run from {context.clone.base[:8]}"
    counted += f", {others} not" if others else ""
    say("\n", ("Plan: ", "bold"), f"{counted}. Nothing was started.")


def _why_due(seen: BranchRecord) -> str:
    step = next_step(seen)
    if step.action is None:
        return "Its pull request is to be brought up to date"
    if step.action == "catch_up" and not seen.requests:
        return "Its base has moved"
    return step.conclusion.reason.split(". ")[0].removesuffix(".")


def _show_facts(context: RunContext, plan: Preview) -> None:
    config, agent = context.clone.config, context.agent.headless
    launches = [_command_line(_launch(context, plan, seen)) for seen in plan.due]
    which = f"  (for {plan.due[0].item.name})" if len(set(launches)) > 1 else ""
    facts = {
        "Agent": launches[0] + which,
        "Reviewer": config.runner.reviewer,
        "Reach": f"{agent.reach} {_TESTS_REACH}",
        "Trusts": agent.trust and f"For this run only: {agent.trust}.",
        "Setup": config.runner.setup_command,
        "Tests": ", ".join(each.label for each in config.testing.commands),
        "Limits": ", ".join(_limits(context)),
        "Worktrees": str(context.clone.worktrees_folder),
        "Pushes to": context.remote and context.remote.name,
    }
    for title, fact in facts.items():
        if fact:
            say((f"  {title:<11}", "bold"), fact)


def _command_line(launch: Launch) -> str:
    variables = (f"{name}={shlex.quote(value)}" for name, value in launch.env.items())
    return " ".join([*variables, shlex.join(launch.words)])


def _limits(context: RunContext) -> Iterator[str]:
    options, config = context.options, context.clone.config
    minutes = config.runner.attempt_minutes
    yield f"{config.loop_policy.max_attempts_total} attempts of {minutes:g} min for each feature"
    yield f"{options.jobs} at a time"
    if options.max_minutes:
        yield f"{options.max_minutes:g} min in all"
    if options.max_cost:
        yield f"${options.max_cost:g} in all"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[FeatureRun], None]]:
    """On stderr: a table that redraws at a terminal, and elsewhere a line for each step."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.live import Live

        console, since = Console(stderr=True), dict[str, tuple[FeatureRun, float]]()
        if not console.is_dumb_terminal:

            def note(run: FeatureRun) -> None:
                since[run.name] = run, time.monotonic()

            with Live(
                console=console, transient=True, get_renderable=lambda: _live_table(total, since)
            ):
                yield note
            return
    one_at_a_time = threading.Lock()

    def log(run: FeatureRun) -> None:
        with one_at_a_time, contextlib.suppress(OSError):  # Its reader may have gone.
            say((f"{short_name(run)}: {run.stage or run.result}", "dim"), stream=sys.stderr)

    yield log


def _live_table(total: int, since: dict[str, tuple[FeatureRun, float]]) -> "RenderableType":
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    table, runs = Table.grid(padding=(0, 2, 0, 0)), [run for run, _ in list(since.values())]
    for run in filter(lambda run: run.stage, runs):
        spinner = Spinner("dots", style="cyan")
        spinner.start_time = 0
        took = duration(time.monotonic() - since[run.name][1])
        table.add_row(
            spinner, Text(plain(short_name(run))), Text(run.stage or ""), Text(took, "dim")
        )
    tally = Counter[str](run.result or "to come" for run in runs if not run.stage)
    tally["other"] = max(0, total - len(runs))
    counts = "".join(f"{count} {what}, " for what, count in tally.items() if count)
    page = Table.grid()
    page.add_row(table)
    page.add_row(Text(f"{counts}Ctrl+C stops and keeps the work", "dim"))
    return page


def show_report(context: RunContext, report: RunReport) -> None:
    runs = report.features
    if not runs:
        say(_NOTHING_READY)
        return
    rows = [["Result", "Feature", "Attempts", "Time", "Tokens", "Cost", "Branch", "Pull request"]]
    rows += map(_cells, runs)
    shown = [i for i in range(len(rows[0])) if any(row[i] for row in rows[1:])]
    widths = [max(len(row[i]) for row in rows) for i in shown]
    head, *lines = ([row[i].ljust(w) for i, w in zip(shown, widths, strict=True)] for row in rows)
    say((f"    {'  '.join(head)}".rstrip(), "dim"))
    error = report.stop and report.stop.is_breakdown and report.stop.message  # printed last
    for run, (result, *rest) in zip(runs, lines, strict=True):
        mark, style = MARKS[run.result or "waiting"]
        say((f"  {mark} {result}", style), f"  {'  '.join(rest)}".rstrip())
        details = [] if run.result == "done" or run.reason == error else [run.reason]
        details += [f"- {each}" for each in run.findings]
        if run.logs and run.result in ("blocked", "needs_review"):
            details.append(f"Logs: {run.logs}/")
        if run.worktree:
            details.append(f"Its worktree is kept: {run.worktree}")
        for detail in details:
            say(f"      {detail}")
    commands = next_commands(context, report)
    if commands:
        say("\n", ("Next:", "bold"))
        for command in commands[:_NEXT_SHOWN]:
            say(f"  {command}")
        if len(commands) > _NEXT_SHOWN:
            say((f"  and {len(commands) - _NEXT_SHOWN} more, which `harness review` shows", "dim"))


def _cells(run: FeatureRun) -> list[str]:
    tokens = (run.input_tokens or 0) + (run.output_tokens or 0)
    return [
        str(run.result),
        short_name(run),
        str(run.attempts or ""),
        duration(run.seconds) if run.seconds else "",
        f"{tokens:,}" if tokens else "",
        "" if run.cost_usd is None else f"${run.cost_usd:.2f}",
        run.branch or "",
        run.pull_request.url if run.pull_request else "",
    ]


def next_commands(context: RunContext, report: RunReport) -> list[str]:
    pulls = context.pull_requests
    runs = [run for run in report.features if not (pulls and pulls.was_closed(run.branch))]
    is_stuck = any(run.result in ("blocked", "needs_review") for run in runs)
    can_go_on = any(run.result == "waiting" and (run.branch or not is_stuck) for run in runs)
    lacked_setup = any(r.result == "blocked" and r.seconds and not r.attempts for r in runs)
    again = [_same_run(context)] if can_go_on or lacked_setup else []
    return [*commands_for(context.clone, report), *again]


def _same_run(context: RunContext) -> str:
    options = context.options
    flags = {
        "--client": context.agent.client,
        "--jobs": options.jobs > 1 and str(options.jobs),
        "--max-minutes": options.max_minutes and f"{options.max_minutes:g}",
        "--max-cost": options.max_cost and f"{options.max_cost:g}",
    }
    words = ["harness", "run", *options.references]
    words += [word for flag, value in flags.items() if value for word in (flag, str(value))]
    words += ["--inbox"] * options.inbox
    return shlex.join([*words, *(["--pr"] if options.pull_requests else ["--push"] * options.push)])
