"""`harness verify`: the gate for CI and pull requests."""

from typing import Annotated, Literal

import typer

from cli.many_repos import RepoArguments, RepoPaths, RepoResult, for_each_repo
from cli.options import AsJson, ConfigPath
from cli.render import output
from cli.render.health import show_annotations, show_conditions
from reconciler.health.report import Health, examine
from workspace.repo import Repo


def verify(
    repos: RepoArguments = None,
    repo_path: RepoPaths = None,
    config: ConfigPath = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on warnings and overrides too.")
    ] = False,
    run: Annotated[
        bool, typer.Option("--run", help="Also run the testing commands, and keep receipts.")
    ] = False,
    form: Annotated[
        Literal["text", "github", "markdown"],
        typer.Option("--format", help="github prints annotations; markdown, a reviewer's summary."),
    ] = "text",
    as_json: AsJson = False,
    base: Annotated[
        str | None,
        typer.Option("--base", metavar="REF", help="Also judge the change since this branch."),
    ] = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="With --base: let pass what needs a person.")
    ] = False,
) -> None:
    """The CI gate: fail on drift or a broken workflow rule. With --base, check a pull request."""
    if base is None and (accept or form == "markdown"):
        hint = "--accept" if accept else "--format markdown"
        raise typer.BadParameter("needs --base, such as --base origin/main", param_hint=hint)

    def work(repo: Repo) -> RepoResult:
        health = examine(repo)
        if base is not None:
            from cli.change.verify import verify_change

            options = {"strict": strict, "run": run, "accept": accept}
            return verify_change(health, base, "json" if as_json else form, **options)
        if run:
            _run_commands(health, quiet=as_json)
        passed = health.status == "ok" if strict else health.status != "error"
        remark = _remark(health)
        if not as_json:
            if form == "github":
                show_annotations(health.alerts, repo.root)
            else:
                show_conditions(health.alerts)
            verdict: tuple[str, output.Style] = ("passed", "green") if passed else ("failed", "red")
            output.say("verify ", verdict, f": {remark}")
        return RepoResult(passed, remark, lambda: {"passed": passed, **health.as_json()})

    for_each_repo([*(repos or []), *(repo_path or [])], config, as_json, work)


def _remark(health: Health) -> str:
    counts = {"error": health.tally("error"), "warning": health.tally("warn")}
    found = [f"{count} {word}{'s' * (count > 1)}" for word, count in counts.items() if count]
    return ", ".join([f"{len(health.conditions)} checks", *found])


def _run_commands(health: Health, quiet: bool) -> None:
    from cli.signals import orderly_exit
    from workflow.gates.run_tests import run_declared_commands

    with orderly_exit():
        for condition in run_declared_commands(health.repo, health.config):
            health.conditions.append(condition)
            if condition.ok and not quiet:
                output.say(("  ✓ ", "green"), condition.message)
