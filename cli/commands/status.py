"""`harness status`: where the work stands."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.render.health import show_clients, show_conditions
from reconciler.health.status import Mode, StatusReader
from workspace.repo import find_repo


def status(
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    brief: Annotated[bool, typer.Option("--brief", help="One line; with --json, counts.")] = False,
    brief_minimal: Annotated[
        bool, typer.Option("--brief-minimal", help="The shortest form, for an agent's start.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show where the work stands."""
    repo = find_repo(repo_path, config)
    repo.config()  # A broken config is an error here; only the server has to carry on.
    mode: Mode = "brief_minimal" if brief_minimal else "brief_only" if brief else "full"
    reader = StatusReader(repo)
    report = reader.read(mode)
    if mode == "full":
        from runner.waiting import waiting_branches

        runs = waiting_branches(repo)
        branches = [{"name": r.name, "branch": r.branch, "result": r.result} for r in runs]
        report = report | ({"branches": branches} if branches else {})
    if as_json:
        output.print_json(report)
    elif mode != "full":
        output.say(report["startup_brief"])
    else:
        _show(report, reader)


def _show(report: dict[str, Any], reader: StatusReader) -> None:
    def label(feature: Mapping[str, Any] | None) -> str:
        return f"#{feature['id']} {feature['name']}" if feature else "none"

    def listing(shown: list[str], total: int) -> str:
        more = [f"and {total - len(shown)} more"] if total > len(shown) else []
        return ", ".join(shown + more) or "none"

    health = reader.health()
    work, loop = health.work, report["loop_summary"]
    phase = f" ({loop['phase']}, attempt {loop['attempt_index']})" if loop else ""
    rows = {"Active": label(work.active) + phase, "Next step": report["next_step"]}
    rows["Ready next"] = label(work.next_ready)
    on_branches = {each["name"] for each in report.get("branches", ())}
    if work.next_ready and work.next_ready["name"] in on_branches:
        rows["Ready next"] += ", which the runner has begun"
    for title, name in (
        ("Spec ready", "spec_ready"),
        ("Pending", "pending"),
        ("Blocked", "blocked"),
    ):
        rows[title] = listing([*map(label, report[f"{name}_features"])], len(getattr(work, name)))
    rows["Inbox"] = listing(report["inbox_pending"], len(work.inbox))
    if "branches" in report:
        results = Counter(each["result"] for each in report["branches"])
        counts = ", ".join(f"{count} {result}" for result, count in results.items())
        rows["Branches"] = f"{counts}. `harness review` shows them."
    rows["Done"] = str(work.archived_count)

    output.say((report["repo_path"], "bold"), f" ({report['scaffold_layout']}): {health.headline}")
    show_conditions(health.alerts)
    output.say()
    for title, value in rows.items():
        output.say((f"  {title:<15}", "dim"), value.replace("\n", "\n" + " " * 17))
    output.say("\n", ("Clients", "bold"))
    show_clients(health)
