"""Show `harness review`: the overview of the branches, and one feature's page."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from cli.render.output import Style, say
from runner.clone import BRANCH_PREFIX, Clone
from runner.items import WorkItem
from runner.observe import BranchRecords, Observer
from runner.page import LEFT_OPEN, ReviewPage, request_command, requirements_of
from runner.reports import last_stop
from runner.results import FeatureRun, Result, RunReport
from workspace import text

FORMAT_VERSION = 1

MARKS: dict[Result, tuple[str, Style]] = {
    "done": ("✓", "green"),
    "needs_review": ("◆", "yellow"),
    "awaiting_approval": ("◇", "yellow"),
    "blocked": ("✗", "red"),
    "waiting": ("○", "dim"),
}
_WAITING_SHOWN, _FINDINGS_SHOWN = 10, 3


def feature_as_json(run: FeatureRun) -> dict[str, Any]:
    return {key: value for key, value in asdict(run).items() if key != "stage"}


def branches_as_json(report: RunReport) -> dict[str, Any]:
    """The keys that `run` and `review` share."""
    return {
        "features": list(map(feature_as_json, report.features)),
        "merge_order": report.merge_order,
        "merge_any_order": report.any_order,
    }


def as_json(clone: Clone, report: RunReport, page: ReviewPage | None) -> dict[str, Any]:
    details = page and {
        "description": page.description,
        "files": [each._asdict() for each in page.files],
        "requirements": [each._asdict() for each in page.requirements],
        "proof": page.proof or None,
        "requests": [each._asdict() | {"worked": worked} for each, worked in page.requests],
        "last_words": page.last_words or None,
        "review": page.review or None,
        "planned": [each._asdict() for each in page.planned],
    }
    return {
        "format_version": FORMAT_VERSION,
        "base": clone.base,
        **branches_as_json(report),
        "tested_together": report.tested_together,
        "next": commands_for(clone, report),
        **({"page": details} if details else {}),
    }


def short_name(run: FeatureRun) -> str:
    return text.one_line(run.name, 40)


def _reference(run: FeatureRun) -> str:
    """A name that reads as a number or an option would be taken for one."""
    return str(run.id) if run.id and (run.name.isdecimal() or run.name[0] == "-") else run.name


def command_for(clone: Clone, report: RunReport, run: FeatureRun) -> str | None:
    """The one thing to type."""
    ref, name = shlex.quote(report.refs.get(run.branch or "", "")), shlex.quote(_reference(run))
    if run.result == "awaiting_approval" and clone.config.gates.approval == "local":
        return f"harness approve {name}" + " --push" * bool(run.pull_request)
    if run.pull_request:
        return None  # It is merged and answered there.
    if run.result == "awaiting_approval":
        return f"git merge {ref} && git push" if run.branch else "git push"
    if run.branch is None or run.result == "waiting":
        return None
    if run.result == "done":
        return f"git merge {ref}"
    if run.result == "blocked":
        return request_command(_reference(run)) if run.attempts else None
    return f"harness review {name}"


def commands_for(clone: Clone, report: RunReport) -> list[str]:
    """The merges first, in their order."""
    rank = {name: number for number, name in enumerate(report.merge_order)}
    runs = sorted(report.features, key=lambda run: rank.get(run.name, len(rank)))
    return list(filter(None, (command_for(clone, report, run) for run in runs)))


def show_overview(clone: Clone, report: RunReport, now: BranchRecords) -> None:
    runs, by_name = report.features, {run.name: run for run in report.features}
    stuck = [run for run in runs if run.result not in ("done", "waiting")]
    waiting = [run for run in runs if run.result == "waiting"]
    if not runs:
        say("No feature is waiting. Add one with `harness feature add NAME`, and commit it.")
    width = max((len(short_name(run)) for run in runs), default=0)
    ready = [by_name[name] for name in report.merge_order]
    if ready:
        _show_ready(report, ready, now)
    if stuck:
        say("\n" * bool(ready), ("Needs you", "bold"))
        _show_stuck(clone, report, stuck, width)
    if waiting:
        say("\n" * bool(ready or stuck), ("Waiting for ", "bold"), ("harness run", "cyan"))
        _show_waiting(waiting, width)
        stop = None if any(run.stage for run in runs) else last_stop(clone)
        if stop:
            say("\n", ("The last run stopped early. ", "yellow"), stop)


def _show_ready(report: RunReport, ready: Sequence[FeatureRun], now: BranchRecords) -> None:
    is_ordered = len(report.any_order) < len(ready)
    how = ", in this order" if is_ordered else ", in any order" * (len(ready) > 1)
    say((f"Ready to merge{how}", "bold"))
    rows = []
    for run in ready:
        seen = now.of(now.item_on(run.branch or ""))
        ended, proofs = seen.history.latest("Result"), requirements_of(seen)
        proved = sum(each.status == "proved" for each in proofs)
        is_tried = any(each.status != "not_tried" for each in proofs)
        notes = [f"{proved} of {len(proofs)} requirements proved"] if is_tried else []
        notes += [run.reason] if seen.item.inbox_file else []
        parents = (branch.removeprefix(BRANCH_PREFIX) for branch in run.parents)
        notes += [f"on top of {text.listed(parents, 3)}"] if run.parents else []
        merge = f"git merge {shlex.quote(report.refs[run.branch or ''])}"
        lines = ended.get("Lines") if ended and not seen.item.inbox_file else ""
        rows.append((short_name(run), lines, ", ".join(notes), merge))
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for run, (*cells, merge) in zip(ready, rows, strict=True):
        padded = "".join(f"{cell:<{w}}   " for cell, w in zip(cells, widths, strict=True) if w)
        say(f"  {padded}", (merge, "cyan"))
        _show_findings(run, widths[0])
    if is_ordered and len(report.any_order) > 1:
        say(("  Those that are on top of no other may merge in any order.", "dim"))
    if not report.tested_together:
        say(("  This clone has not tested them together. `harness run` does that.", "dim"))


def _show_findings(run: FeatureRun, width: int) -> None:
    """Below the column after the names, which are `width` wide."""
    indent = " " * (width + 5)
    for finding in run.findings[:_FINDINGS_SHOWN]:
        say(f"{indent}- {finding}")
    if len(run.findings) > _FINDINGS_SHOWN:
        say((f"{indent}and {len(run.findings) - _FINDINGS_SHOWN} more", "dim"))


def _show_stuck(clone: Clone, report: RunReport, stuck: Sequence[FeatureRun], width: int) -> None:
    for run in stuck:
        say(f"  {short_name(run):<{width}}   {run.reason}")
        _show_findings(run, width)
        command = command_for(clone, report, run)
        if command:
            say(" " * (width + 5), (command, "cyan"))


def _show_waiting(waiting: Sequence[FeatureRun], width: int) -> None:
    started_first = sorted(waiting, key=lambda run: run.branch is None)
    for run in started_first[:_WAITING_SHOWN]:
        said = f"A run is at it now: {run.stage}." if run.stage else run.reason
        say(f"  {short_name(run):<{width}}   ", (said, "dim"))
    if len(waiting) > _WAITING_SHOWN:
        say((f"  and {len(waiting) - _WAITING_SHOWN} more", "dim"))


def show_page(clone: Clone, report: RunReport, page: ReviewPage) -> None:
    run = page.run
    mark, style = MARKS[run.result or "waiting"]
    say((text.one_line(run.name), "bold"), "  ", (f"{mark} {page.headline}", style))
    say(page.description, "\n")
    say(run.reason)
    if page.is_left_open:
        say(f"{LEFT_OPEN} If you accept the findings, say so in a request.")
    proofs = [
        f"{each.id} {each.status.replace('_', ' ')}: {each.tests}  {each.seen}".rstrip()
        for each in page.requirements
    ]
    sections = {
        "Findings": [f"- {each}" for each in run.findings],
        "On top of": run.parents if run.branch else [],
        "Planned features": [each.summary for each in page.planned],
        "Proof": [*proofs, *filter(None, [page.proof])],
        "Files changed": [f"{each.path}  +{each.added} -{each.removed}" for each in page.files],
        "Requested changes": [
            f"{'worked on' if worked else 'open'}: {text.one_line(each.for_people)}"
            for each, worked in page.requests
        ],
        "The agent's last words": page.last_words.splitlines(),
        "The second opinion": page.review.splitlines(),
        "The agent's time and cost": [page.effort] if run.branch else [],
        "Logs": [f"{run.logs}/"] if run.logs else [],
        "Next": _commands_on_page(clone, report, page),
    }
    for title, lines in sections.items():
        if lines:
            say("\n", (title, "bold"))
            for line in lines:
                say(f"  {line}")


def _commands_on_page(clone: Clone, report: RunReport, page: ReviewPage) -> list[str]:
    run = page.run
    commands = [command_for(clone, report, run) if run.result != "needs_review" else None]
    if run.branch and page.onto:
        ref = shlex.quote(report.refs[run.branch])
        commands += [f"git diff {page.onto[:12]} {ref}", request_command(_reference(run))]
        if run.result == "needs_review" and not page.is_left_open:
            commands.append(f"git merge {ref}")
    return [*dict.fromkeys(filter(None, commands))]


def after_an_answer(observer: Observer, item: WorkItem) -> str:
    said, remote = f"The next `harness run` takes {item.name} up.", observer.remote
    if remote and not remote.pushes and observer.observe().of(item).remote:
        push = shlex.join(["git", "push", remote.name, item.branch])
        said += f" For a runner on another machine, run `{push}`."
    return said
