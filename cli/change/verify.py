"""The pull request's check, with what only the command line may know about the clients."""

from dataclasses import asdict
from typing import Literal

from change_check.check import ClientFiles, check_change
from cli.change import render
from cli.many_repos import RepoResult
from cli.render import output
from cli.signals import orderly_exit
from desired_state.clients.registry import managed_paths, settings_paths
from reconciler.health.report import Health

Form = Literal["text", "github", "markdown", "json"]


def client_files() -> ClientFiles:
    return ClientFiles(settings_paths(), managed_paths())


def verify_change(
    health: Health, base: str, form: Form, *, strict: bool, run: bool, accept: bool
) -> RepoResult:
    """Whatever fails a plain `verify` fails this one too."""
    with orderly_exit():
        report = check_change(health.repo, base, client_files(), run=run, announce=render.announce)
    alerts = health.alerts
    if health.config.gates.approval == "merged":
        # A plain `verify` asks the default branch. The report has asked `base`.
        alerts = [each for each in alerts if each.code != "workflow.approval"]
    failing = [each for each in alerts if strict or each.severity == "error"]
    warnings = [each for each in alerts if each not in failing]
    report = report.failing_on(failing)
    verdict = report.verdict(accept)
    if form == "text":
        render.show_text(report, accept, warnings)
    elif form == "github":
        render.show_github(report, accept, warnings, health.repo.root)
    elif form == "markdown":
        output.say(render.markdown(report, accept).rstrip())
    passed = verdict in ("passed", "accepted")
    return RepoResult(
        passed,
        render.remark(report),
        lambda: {
            "passed": passed,
            "verdict": verdict,
            "change": asdict(report),
            **health.as_json(),
        },
    )
