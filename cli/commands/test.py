"""`harness test`: run what closing needs, in the caller's own shell, and keep the receipts."""

import sys
import textwrap
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.signals import orderly_exit
from testing.arguments import Part
from testing.failures import explains, failures_of
from testing.running import CommandRun
from testing.selection import EVERY_TEST
from workflow.gates.receipts import missing_receipts
from workflow.gates.required import required_commands
from workflow.gates.run_tests import part_passed, run_declared, select_commands, select_parts
from workspace.config.model import Config
from workspace.config.testing import DeclaredCommand
from workspace.errors import HarnessError
from workspace.processes import Stream
from workspace.repo import Repo, find_repo


def test(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="Commands or suites, such as lint. Default: what closing needs. After `--`, "
            "the part of the tests to run: files, folders, FILE::NAME, -k NAME, -x."
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Run all that is declared.")] = False,
    timeout: Annotated[
        int | None, typer.Option(min=1, help="Seconds for each command, instead of the config's.")
    ] = None,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
    proof: Annotated[
        bool, typer.Option("--proof", help="Then see whether the tests notice the change.")
    ] = False,
    base: Annotated[
        str | None,
        typer.Option(metavar="REF", help="With --proof: the base, if not the default branch."),
    ] = None,
) -> None:
    """Run the tests that closing a feature needs, and keep their receipts."""
    repo = find_repo(repo_path, config)
    settings = repo.config()
    if timeout:
        settings = settings.model_copy(update={"command_timeout_seconds": timeout})
    names, arguments = _split_at_dashes(names or [])
    if base is not None and not proof:
        raise typer.BadParameter("needs --proof", param_hint="--base")
    if proof and arguments:
        raise HarnessError("--proof chooses its tests by itself. Leave out `--` and what follows.")
    if arguments:
        _test_a_part(repo, settings, select_parts(repo, names, arguments, _here(repo)), as_json)
        return
    commands = select_commands(repo, names, everything=everything)
    if proof:  # A plain run does not pay for loading it.
        from change_check.proof.early import EarlyProof
        from cli.change.proof import prove_early

        early = EarlyProof(repo, base)
        commands = early.commands(commands)
    runs = _run(repo, settings, [Part(each, EVERY_TEST) for each in commands], as_json, live=True)
    missing = _still_missing(repo)
    # A later command can void the receipt of an earlier one, as a formatter does.
    passed = all(run.receipt for run in runs) and not {each.key for each in missing} & {
        each.key for each in commands
    }
    if not as_json:
        _summarize(repo, runs, missing)
    more = {}
    if proof and passed:
        report = prove_early(early, runs, show=not as_json)
        passed, more = not report.findings, {"change": asdict(report)}
    if as_json:
        _print_json(repo, passed, runs, missing, **more)
    if not passed:
        raise typer.Exit(1)


def _split_at_dashes(words: list[str]) -> tuple[list[str], list[str]]:
    """Typer gives the words on both sides of `--` as one list."""
    after = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    return words[: len(words) - len(after)], after


def _here(repo: Repo) -> str:
    here = Path.cwd().resolve()
    return here.relative_to(repo.root).as_posix() if here.is_relative_to(repo.root) else "."


def _run(
    repo: Repo, settings: Config, parts: list[Part], as_json: bool, *, live: bool
) -> list[CommandRun]:
    runs, relay = [], partial(_relay, as_json) if live else None
    with orderly_exit():
        for declared, only in parts:
            output.say((f"{declared.name}: ", "bold"), declared.label, stream=sys.stderr)
            sys.stderr.flush()
            runs.append(run_declared(repo, settings, declared, only=only, on_output=relay))
    return runs


def _test_a_part(repo: Repo, settings: Config, parts: list[Part], as_json: bool) -> None:
    """A person at a terminal watches the runner. An agent gets the failures and no log."""
    live = sys.stdout.isatty()
    runs = _run(repo, settings, parts, as_json, live=live)
    for run in () if live else runs:
        if run.reason not in ("passed", "no_tests") and not explains(run):
            output.say(run.printed, stream=sys.stderr if as_json else sys.stdout)
    if as_json:
        _print_json(repo, part_passed(runs), runs, _still_missing(repo))
    else:
        output.say(f"Tested a part of {repo.root}, which earns no receipt")
        for run in runs:
            _show(repo, run, run.passed, run.message)
    if not part_passed(runs):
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


def _print_json(
    repo: Repo, passed: bool, runs: list[CommandRun], missing: list[DeclaredCommand], **more: object
) -> None:
    facts = {
        "passed": passed,
        "checkout": str(repo.root),
        "runs": [_as_json(repo, r) for r in runs],
    }
    output.print_json(facts | {"missing": [each.name for each in missing]} | more)


def _as_json(repo: Repo, run: CommandRun) -> dict[str, Any]:
    failures, more = failures_of(run, repo.root)
    return {
        "name": run.declared.name,
        "command": run.declared.command,
        "folder": run.declared.folder,
        "result": run.reason,
        "exit_code": run.outcome.exit_code if run.outcome else None,
        "tests": run.report.ran if run.report else None,
        "failed": len(failures) + more,
        "failures": [each._asdict() for each in failures],
        "flaky": [each.label for each in run.shown.flaky],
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
        _show(repo, run, bool(run.receipt), run.summary)
    if missing:
        output.say(f"Closing still needs: harness test {' '.join(each.name for each in missing)}")


def _show(repo: Repo, run: CommandRun, is_good: bool, said: str) -> None:
    output.say(("  ✓ ", "green") if is_good else ("  ✗ ", "red"), said)
    if run.reason == "timed_out":
        output.say("    Give it longer with --timeout, or commandTimeoutSeconds in the config.")
    failures, more = failures_of(run, repo.root)
    for failure in failures:
        output.say("    ", (failure.test, "bold"))
        if failure.message:
            output.say(textwrap.indent(failure.message, " " * 6))
    if more:
        output.say(f"    and {more:,} more")
