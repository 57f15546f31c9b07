"""`harness test`: run what closing needs, in the caller's own shell, and keep the receipts."""

import sys
from functools import partial
from typing import Annotated, Any

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.signals import orderly_exit
from testing.running import CommandRun
from workflow.gates.receipts import missing_receipts
from workflow.gates.required import required_commands
from workflow.gates.run_tests import run_declared, select_commands
from workspace.config.testing import DeclaredCommand
from workspace.errors import HarnessError
from workspace.processes import Stream
from workspace.repo import Repo, find_repo


def test(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Commands or suites, such as lint. Default: what closing needs."),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Run all that is declared.")] = False,
    timeout: Annotated[
        int | None, typer.Option(min=1, help="Seconds for each command, instead of the config's.")
    ] = None,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
) -> None:
    """Run the tests that closing a feature needs, and keep their receipts."""
    repo = find_repo(repo_path, config)
    settings = repo.config()
    if timeout:
        settings = settings.model_copy(update={"command_timeout_seconds": timeout})
    commands = select_commands(repo, names or [], everything=everything)
    runs = []
    with orderly_exit():
        for declared in commands:
            output.say((f"{declared.name}: ", "bold"), declared.label, stream=sys.stderr)
            sys.stderr.flush()
            runs.append(run_declared(repo, settings, declared, on_output=partial(_relay, as_json)))
    missing = _still_missing(repo)
    # A later command can void the receipt of an earlier one, as a formatter does.
    passed = all(run.receipt for run in runs) and not {each.key for each in missing} & {
        each.key for each in commands
    }
    if as_json:
        facts = {"passed": passed, "checkout": str(repo.root), "runs": list(map(_as_json, runs))}
        output.print_json(facts | {"missing": [each.name for each in missing]})
    else:
        _summarize(repo, runs, missing)
    if not passed:
        raise typer.Exit(1)


def _relay(as_json: bool, stream: Stream, chunk: bytes) -> None:
    target = sys.stderr if as_json or stream == "stderr" else sys.stdout
    target.buffer.write(chunk)
    target.buffer.flush()


def _still_missing(repo: Repo) -> list[DeclaredCommand]:
    try:
        return missing_receipts(repo)
    except HarnessError:
        return required_commands(repo)  # Each run's own note has the cause.


def _as_json(run: CommandRun) -> dict[str, Any]:
    return {
        "name": run.declared.name,
        "command": run.declared.command,
        "folder": run.declared.folder,
        "result": run.reason,
        "exit_code": run.outcome.exit_code if run.outcome else None,
        "tests": run.report.ran if run.report else None,
        "receipt": run.receipt,
        "message": run.summary,
    }


def _summarize(repo: Repo, runs: list[CommandRun], missing: list[DeclaredCommand]) -> None:
    if not runs:
        output.say(
            "Closing needs no test run here. `harness test --all` runs all that is declared."
        )
        return
    output.say(f"\nTested {repo.root}")
    for run in runs:
        mark: tuple[str, output.Style] = ("  ✓ ", "green") if run.receipt else ("  ✗ ", "red")
        output.say(mark, run.summary)
        if run.reason == "timed_out":
            output.say("    Give it longer with --timeout, or commandTimeoutSeconds in the config.")
    if missing:
        output.say(f"Closing still needs: harness test {' '.join(each.name for each in missing)}")
