"""Run a command that the config allows."""

import contextlib
import re
import sys
from typing import TYPE_CHECKING, Any

from pydantic import Field

from mcp_server import leaks
from mcp_server.replies import MAX_REPLY_BYTES, largest_fitting
from mcp_server.tool import Arguments, Call, Result, ToolError, tool
from workspace import processes
from workspace.config.model import Config
from workspace.errors import HarnessError

if TYPE_CHECKING:
    from testing.arguments import Part
    from testing.running import CommandRun

_MAX_FLAKY = 10
_ANY_ARGUMENTS = " *"
_NOT_STARTED = {"stdout": "", "stderr": "", "exitCode": -1, "timedOut": False}
_RUNS_TESTS = re.compile(r"\b(tests?|pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit)\b")
# Windows hands the arguments of a `.cmd` file, such as npm's, to its shell.
_SPECIAL_TO_CMD = re.compile(r'[&|<>^%!"\r\n]')


class RunCommand(Arguments):
    command: str = Field(min_length=1, max_length=4000)
    max_lines: int = Field(100, ge=1, le=500)


@tool(
    "run_command",
    "Run `harness test [--proof] [-- FILE -k NAME]` or an allowed command. No shell.",
    RunCommand,
    toolset="repo",
    risk="R3",
)
def run_command(call: Call, arguments: RunCommand) -> Result:
    """Runs the tests, or a command that the config allows.

    The reply has `command`, `exitCode`, `stdout`, `stderr`, `stdoutOmitted?`, `stderrOmitted?` and
    `receipt?`. A failure adds `error` and `timedOut`.
    """
    config, asked = call.repo.config(), arguments.command.strip()
    words = processes.split_command(asked)
    if words[:2] == ["harness", "test"] and "--proof" in words:
        return _prove(call, config, words, arguments)
    tests = _declared(call, config, words)
    if tests:
        return _report(call, config, tests, _run_tests(call, config, tests), arguments)
    if words == ["harness", "test"]:
        return {"command": asked, "exitCode": 0, "receipt": "Closing needs no test run here."}
    # The config's own spelling, where it lists the whole command.
    listed = next((each.strip() for each in config.allowed_commands if _same(each, words)), None)
    if not listed and not any(_extends(each, words) for each in config.allowed_commands):
        raise HarnessError(_refusal(config, asked))
    if not listed:
        leaks.require_no_secret_file(call.repo, config, words[1:])
    command = listed or asked
    may_be_a_test = not listed or bool(_RUNS_TESTS.search(command))
    return _run_other(call, config, command, may_be_a_test, arguments.max_lines)


def _declared(call: Call, config: Config, words: list[str]) -> list["Part"]:
    """The testing commands that `words` ask for, and how much of each."""
    from testing.arguments import Part
    from testing.selection import EVERY_TEST
    from workflow.gates.run_tests import select_commands, select_parts

    if words[:2] == ["harness", "test"]:
        dashes = words.index("--") if "--" in words else len(words)
        names = [word for word in words[2:dashes] if word != "--all"]
        if words[dashes + 1 :]:
            return select_parts(call.repo, names, words[dashes + 1 :])
        commands = select_commands(call.repo, names, everything="--all" in words)
    else:
        same = [each for each in config.testing.commands if _same(each.command, words)]
        # A suite's command runs in its folder, unless it is allowed at the root as well.
        is_allowed = any(_same(each, words) for each in config.allowed_commands)
        commands = [each for each in same if each.folder == "."][-1:] or (
            [] if is_allowed else same
        )
    return [Part(each, EVERY_TEST) for each in commands]


def _same(entry: str, words: list[str]) -> bool:
    with contextlib.suppress(HarnessError):  # One unreadable entry does not bar the others.
        return processes.split_command(entry) == words
    return False


def _extends(entry: str, words: list[str]) -> bool:
    """Whether `entry` ends in ` *`, and `words` start with the rest of it."""
    if not entry.strip().endswith(_ANY_ARGUMENTS):
        return False
    with contextlib.suppress(HarnessError):
        *fixed, last = processes.split_command(entry)
        added = "".join(words[len(fixed) :])
        unsafe = sys.platform == "win32" and _SPECIAL_TO_CMD.search(added)
        return last == "*" and words[: len(fixed)] == fixed and not unsafe
    return False


def _refusal(config: Config, asked: str) -> str:
    tests = (
        each.command if each.folder == "." else f"harness test {each.name}"
        for each in config.testing.commands
    )
    for_closing = (
        ["harness test", "harness test -- FILE -k NAME"] if config.testing.commands else []
    )
    allowed = dict.fromkeys([*for_closing, *tests, *map(str.strip, config.allowed_commands)])
    listed = ", ".join(f"`{command}`" for command in allowed) or "none"
    return (
        f"`{asked}` is not allowed. Allowed, exactly as written: {listed}. For another, ask the "
        "person to add it to allowedCommands in the config, where a final ` *` takes any arguments."
    )


def _prove(call: Call, config: Config, words: list[str], arguments: RunCommand) -> Result:
    from change_check.copies import Caller
    from change_check.proof.early import EarlyProof
    from mcp_server.proof import proof_reply
    from testing.arguments import Part
    from testing.selection import EVERY_TEST

    asked = _declared(call, config, [word for word in words if word != "--proof"])
    if any(each.only.is_partial for each in asked):
        raise HarnessError("--proof chooses its tests by itself. Leave out `--` and what follows.")
    early = EarlyProof(call.repo)
    tests = [Part(each, EVERY_TEST) for each in early.commands([each.declared for each in asked])]
    runs = _run_tests(call, config, tests) if tests else []
    if not all(run.receipt for run in runs):
        return _report(call, config, tests, runs, arguments)
    facts = {"command": arguments.command, "checkout": str(call.repo.root)}
    if runs and runs[-1].receipt_note:
        facts["receipt"] = runs[-1].receipt_note
    return proof_reply(early.prove(runs, Caller(cancel=call.cancelled)), facts)


def _run_tests(call: Call, config: Config, tests: list["Part"]) -> list["CommandRun"]:
    """In order, until one fails or earns no receipt."""
    from workflow.gates.run_tests import run_declared

    runs, is_partial = [], tests[0].only.is_partial
    for declared, only in tests:
        runs.append(run_declared(call.repo, config, declared, only=only, cancel=call.cancelled))
        if not (runs[-1].reason in ("passed", "no_tests") if is_partial else runs[-1].receipt):
            break
    return runs


def _report(
    call: Call, config: Config, tests: list["Part"], runs: list["CommandRun"], arguments: RunCommand
) -> Result:
    """The reply is about the last run."""
    from testing.failures import explains, failures_of

    not_run, is_partial = tests[len(runs) :], tests[0].only.is_partial
    if is_partial:  # A name need not match in every suite.
        runs = [each for each in runs if each.reason != "no_tests"] or runs[-1:]
    *earlier, run = runs
    failures, more = failures_of(run, call.repo.root)
    facts: dict[str, Any] = {"command": run.declared.command, "checkout": str(call.repo.root)}
    optional = {
        "folder": run.declared.folder != "." and run.declared.folder,
        "tests": run.report and run.report.ran,
        "receipt": run.receipt_note,
        "passedBefore": [each.declared.name for each in earlier],
        "notRun": [each.declared.name for each in not_run],
        "failures": [each._asdict() for each in failures],
        "moreFailures": more,
        "flaky": [each.label for each in run.shown.flaky[:_MAX_FLAKY]],
    }
    facts |= {key: value for key, value in optional.items() if value}
    if run.outcome is None:
        raise ToolError(run.message, facts | _NOT_STARTED)
    failure = _failure(run.outcome, config.command_timeout_seconds)
    if not run.passed and (not failure or run.reason == "no_tests"):
        failure = run.summary
    says_it_all = explains(run) or (is_partial and run.passed and run.report is not None)
    if says_it_all and "max_lines" not in arguments.model_fields_set:
        facts["note"] = "For the log, give max_lines."
        return _reply(call, facts, run.outcome, failure, 0)
    return _reply(call, facts, run.outcome, failure, arguments.max_lines)


def _run_other(
    call: Call, config: Config, command: str, may_be_a_test: bool, max_lines: int
) -> Result:
    from testing.toolchain import project_variables

    root, timeout = call.repo.root, config.command_timeout_seconds
    facts: dict[str, Any] = {"command": command}
    try:
        variables = project_variables(root)
        outcome = processes.run_command(command, root, timeout, call.cancelled, env=variables)
    except HarnessError as error:
        raise ToolError(str(error), facts | _NOT_STARTED) from error
    if may_be_a_test:
        facts |= {"checkout": str(root), "receipt": _no_receipt(config)}
    return _reply(call, facts, outcome, _failure(outcome, timeout), max_lines)


def _no_receipt(config: Config) -> str:
    testing = config.testing
    if not testing.commands:
        return "No receipt: the config declares no testing command."
    closing = testing.closing_commands
    earning = closing[0] if len(closing) == 1 and not testing.suites else "harness test"
    return f"No receipt: this is not a declared testing command. `{earning}` earns one."


def _reply(
    call: Call,
    facts: dict[str, Any],
    outcome: processes.Outcome,
    failure: str | None,
    max_lines: int,
) -> Result:
    call.counted_bytes = outcome.out.total_bytes + outcome.err.total_bytes
    outcome = leaks.without_secrets(call.repo, call.session.config(), outcome)
    facts = facts | {"exitCode": outcome.exit_code}
    if failure:
        facts = {"error": failure, **facts, "timedOut": outcome.timed_out}

    def reply(characters: int) -> dict[str, Any]:
        return facts | _streams(outcome, max_lines, characters)

    result = reply(largest_fitting(MAX_REPLY_BYTES, reply))
    if failure:
        raise ToolError(result.pop("error"), result)
    return result


def _failure(outcome: processes.Outcome, timeout: float) -> str | None:
    if outcome.timed_out:
        return (
            f"Timed out after {timeout:g} s and was stopped. "
            "The person can raise commandTimeoutSeconds in the config."
        )
    if outcome.cancelled:
        return "Cancelled and stopped before it finished."
    return f"Failed with exit code {outcome.exit_code}." if outcome.exit_code else None


def _streams(outcome: processes.Outcome, max_lines: int, characters: int) -> dict[str, Any]:
    if not max_lines:
        return {"stdout": "", "stderr": ""}
    result: dict[str, Any] = {}
    for name, output in (("stdout", outcome.out), ("stderr", outcome.err)):
        result[name], omitted = output.excerpt(max_lines, characters)
        if omitted:
            result[f"{name}Omitted"] = omitted
        if result[name] != output.head or output.tail:
            result["note"] = (
                "Only the start and end are shown. For more, raise max_lines (up to 500 lines and "
                "20 KB), or run a narrower command."
            )
    return result


TOOLS = (run_command,)
