"""Show `harness run`: its plan, its progress and its results."""

import contextlib
import shlex
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from cli.render.output import Style, plain, say
from runner.plan import Item, RunPlan
from runner.results import FeatureRun, Result, RunReport
from workspace import text
from workspace.headless import Launch

if TYPE_CHECKING:
    from rich.console import RenderableType

FORMAT_VERSION = 1

MARKS: dict[Result, tuple[str, Style]] = {
    "done": ("✓", "green"),
    "needs_review": ("◆", "yellow"),
    "awaiting_approval": ("◇", "yellow"),
    "blocked": ("✗", "red"),
    "waiting": ("○", "dim"),
}
_NOTHING_READY = "No feature is ready. Add one with `harness feature add NAME`, and commit it."
_TESTS_REACH = (
    "The tests and harness's tools run as you, so code that it writes can do what you can."
)
_HOW_TO_RETRY = (
    "To start over, delete the branch. To go on, switch to it, run `harness approve {id}` for a "
    "spent budget or else `harness feature set {id} pending`, commit, and switch away."
)
_NEXT_SHOWN = 6


def _feature_as_json(run: FeatureRun) -> dict[str, Any]:
    return {key: value for key, value in asdict(run).items() if key != "stage"}


def report_as_json(plan: RunPlan, report: RunReport) -> dict[str, Any]:
    return {
        **_about(plan),
        "passed": report.passed,
        "stopped": report.stop and report.stop._asdict(),
        "seconds": report.seconds,
        "features": [_feature_as_json(run) for run in report.features],
        "next": next_commands(plan, report.features),
    }


def plan_as_json(plan: RunPlan) -> dict[str, Any]:
    """`features` has only those that would run, so it can be a CI matrix as it is."""

    def planned(item: Item) -> dict[str, Any]:
        launch = _launch(plan, item)
        return {
            "id": item.run.id,
            "name": item.run.name,
            "branch": item.branch,
            "action": _action(item),
            "worktree": str(plan.setting.worktree_of(item.feature)),
            "command": list(launch.words),
            "env": dict(launch.env),
        }

    return {
        **_about(plan),
        "reach": f"{plan.setting.agent.reach} {_TESTS_REACH}",
        "trust": plan.setting.agent.trust or None,
        "features": list(map(planned, plan.to_do)),
        "skipped": [_feature_as_json(item.run) for item in plan.items if item.run.result],
    }


def _about(plan: RunPlan) -> dict[str, Any]:
    setting = plan.setting
    return {"format_version": FORMAT_VERSION, "base": setting.base, "client": setting.client}


def _action(item: Item) -> str:
    return "resume" if item.resumes else "spec" if item.needs_spec else "implement"


def _launch(plan: RunPlan, item: Item) -> Launch:
    options = plan.setting.options
    share = options.max_cost and options.max_cost / min(options.jobs, len(plan.to_do))
    return plan.setting.launch(item.feature, share)


def show_plan(plan: RunPlan) -> None:
    setting, to_do = plan.setting, plan.to_do
    width = max((len(_name(item.run)) for item in plan.items), default=0)
    for item in to_do:
        name = f"{_name(item.run):<{width}}  "
        say((f"  + {_action(item):<18}", "green"), name, (f"on {item.branch}", "dim"))
    for run in (item.run for item in plan.items):
        if run.result:
            mark, style = MARKS[run.result]
            say((f"  {mark} {run.result:<18}", style), f"{_name(run):<{width}}  {run.reason}")
            for finding in run.findings:
                say(f"      - {finding}")
    if to_do:
        launches = {_command_line(_launch(plan, item)): item for item in reversed(to_do)}
        which = f"  (for {_name(to_do[0].run)})" if len(launches) > 1 else ""
        config = setting.config
        facts = {
            "Agent": _command_line(_launch(plan, to_do[0])) + which,
            "Reach": f"{setting.agent.reach} {_TESTS_REACH}",
            "Trusts": setting.agent.trust and f"For this run only: {setting.agent.trust}.",
            "Setup": config.runner.setup_command,
            "Tests": ", ".join(each.label for each in config.testing.commands),
            "Limits": ", ".join(_limits(plan)),
            "Worktrees": str(setting.worktree_of(to_do[0].feature).parent),
            "Pushes to": plan.remote and plan.remote.name,
        }
        say()
        for title, fact in facts.items():
            if fact:
                say((f"  {title:<11}", "bold"), fact)
    if not plan.items:
        say(_NOTHING_READY)
        return
    counted = f"{len(to_do)} to run from {setting.base[:8]}, {len(plan.items) - len(to_do)} not"
    say("\n", ("Plan: ", "bold"), f"{counted}. Nothing was started.")


def _command_line(launch: Launch) -> str:
    variables = (f"{name}={shlex.quote(value)}" for name, value in launch.env.items())
    return " ".join([*variables, shlex.join(launch.words)])


def _limits(plan: RunPlan) -> Iterator[str]:
    options, config = plan.setting.options, plan.setting.config
    minutes = config.runner.attempt_minutes
    yield f"{config.loop_policy.max_attempts_total} attempts of {minutes:g} min for each feature"
    yield f"{options.jobs} at a time"
    if options.max_minutes:
        yield f"{options.max_minutes:g} min in all"
    if options.max_cost:
        yield f"${options.max_cost:g} in all"


def _name(run: FeatureRun) -> str:
    return text.one_line(run.name, 40)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


@contextlib.contextmanager
def progress(plan: RunPlan) -> Iterator[Callable[[FeatureRun], None]]:
    """On stderr: a table that redraws at a terminal, and elsewhere a line for each step."""
    if plan.to_do and sys.stderr.isatty():
        from rich.console import Console
        from rich.live import Live

        console, since = Console(stderr=True), dict[int, float]()
        if not console.is_dumb_terminal:

            def note(run: FeatureRun) -> None:
                since[run.id] = time.monotonic()

            with Live(
                console=console, transient=True, get_renderable=lambda: _live_table(plan, since)
            ):
                yield note
            return
    one_at_a_time = threading.Lock()

    def log(run: FeatureRun) -> None:
        with one_at_a_time, contextlib.suppress(OSError):  # Its reader may have gone.
            say((f"{_name(run)}: {run.stage or run.result}", "dim"), stream=sys.stderr)

    yield log


def _live_table(plan: RunPlan, since: dict[int, float]) -> "RenderableType":
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    table, runs = Table.grid(padding=(0, 2, 0, 0)), [item.run for item in plan.items]
    for run in filter(lambda run: run.stage, runs):
        spinner = Spinner("dots", style="cyan")
        spinner.start_time = 0
        took = duration(time.monotonic() - since.get(run.id, time.monotonic()))
        table.add_row(spinner, Text(plain(_name(run))), Text(run.stage or ""), Text(took, "dim"))
    tally = Counter(run.result or "to come" for run in runs if not run.stage)
    counts = "".join(f"{count} {what}, " for what, count in tally.items())
    page = Table.grid()
    page.add_row(table)
    page.add_row(Text(f"{counts}Ctrl+C stops and keeps the work", "dim"))
    return page


def show_report(plan: RunPlan, report: RunReport) -> None:
    runs = report.features
    if not runs:
        say(_NOTHING_READY)
        return
    rows = [["Result", "Feature", "Attempts", "Time", "Tokens", "Cost", "Branch"]]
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
        if run.result == "blocked" and run.attempts and run.branch:
            details.append(_HOW_TO_RETRY.format(id=run.id))
        if run.worktree:
            details.append(f"Its worktree is kept: {run.worktree}")
        for detail in details:
            say(f"      {detail}")
    if commands := next_commands(plan, runs):
        say("\n", ("Next:", "bold"))
        for command in commands[:_NEXT_SHOWN]:
            say(f"  {command}")
        if rest_count := len(commands[_NEXT_SHOWN:]):
            say((f"  and {rest_count} more, which --json lists", "dim"))


def _cells(run: FeatureRun) -> list[str]:
    tokens = (run.input_tokens or 0) + (run.output_tokens or 0)
    return [
        str(run.result),
        _name(run),
        str(run.attempts or ""),
        duration(run.seconds) if run.seconds else "",
        f"{tokens:,}" if tokens else "",
        "" if run.cost_usd is None else f"${run.cost_usd:.2f}",
        run.branch or "",
    ]


def next_commands(plan: RunPlan, runs: list[FeatureRun]) -> list[str]:
    commands = []
    for run in runs:
        ref = plan.ref_of(run.branch) if run.branch else None
        branch = shlex.quote(ref or "")
        if run.result == "done" and ref:
            commands.append(f"git merge {branch}")
        elif run.result == "blocked" and not run.attempts and run.seconds:
            commands.append(_same_run(plan))  # Its worktree could not be set up.
        elif run.result in ("needs_review", "blocked") and ref:
            commands.append(f"git diff HEAD...{branch}")
        elif run.result == "awaiting_approval":
            steps = [f"git merge {branch}"] if ref else []
            local = plan.setting.config.gates.approval == "local"
            commands += [
                " && ".join([*steps, f"harness approve {run.id}" if local else "git push"])
            ]
    stuck = any(run.result in ("blocked", "needs_review") for run in runs)
    if any(run.result == "waiting" and (run.branch or not stuck) for run in runs):
        commands.append(_same_run(plan))
    return list(dict.fromkeys(commands))


def _same_run(plan: RunPlan) -> str:
    options, words = plan.setting.options, ["harness", "run", *plan.references]
    flags = {
        "--client": plan.setting.client,
        "--jobs": options.jobs > 1 and str(options.jobs),
        "--max-minutes": options.max_minutes and f"{options.max_minutes:g}",
        "--max-cost": options.max_cost and f"{options.max_cost:g}",
    }
    words += [word for flag, value in flags.items() if value for word in (flag, str(value))]
    return shlex.join([*words, "--push"] if options.push else words)
