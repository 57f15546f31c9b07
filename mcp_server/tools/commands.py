"""Run a command that the config allows."""

import contextlib
import re
import sys
from typing import Any

from pydantic import Field

from mcp_server import leaks
from mcp_server.replies import MAX_REPLY_BYTES, largest_fitting
from mcp_server.tool import Arguments, Call, Result, ToolError, tool
from workspace import processes
from workspace.config.model import Config
from workspace.config.testing import DeclaredCommand
from workspace.errors import HarnessError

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
    "Run `harness test` or an allowed command. No shell.",
    RunCommand,
    toolset="repo",
    risk="R3",
)
def run_command(call: Call, arguments: RunCommand) -> Result:
    config, asked = call.repo.config(), arguments.command.strip()
    words = processes.split_command(asked)
    if tests := _declared(call, config, words):
        return _run_tests(call, config, tests, arguments.max_lines)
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


def _declared(call: Call, config: Config, words: list[str]) -> list[DeclaredCommand]:
    """The testing commands that `words` ask for."""
    from workflow.gates.run_tests import select_commands

    if words[:2] == ["harness", "test"]:
        names = [word for word in words[2:] if word != "--all"]
        return select_commands(call.repo, names, everything="--all" in words)
    same = [each for each in config.testing.commands if _same(each.command, words)]
    if at_root := [each for each in same if each.folder == "."]:
        return at_root[-1:]
    # A suite's command runs in its folder, unless it is allowed at the root as well.
    return [] if any(_same(each, words) for each in config.allowed_commands) else same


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
    for_closing = ["harness test"] if config.testing.commands else []
    allowed = dict.fromkeys([*for_closing, *tests, *map(str.strip, config.allowed_commands)])
    listed = ", ".join(f"`{command}`" for command in allowed) or "none"
    return (
        f"`{asked}` is not allowed. Allowed, exactly as written: {listed}. For another, ask the "
        "person to add it to allowedCommands in the config, where a final ` *` takes any arguments."
    )


def _run_tests(call: Call, config: Config, tests: list[DeclaredCommand], max_lines: int) -> Result:
    """In order, until one earns no receipt. The reply has the output of the last."""
    from workflow.gates.run_tests import run_declared

    runs = []
    for declared in tests:
        runs.append(run_declared(call.repo, config, declared, cancel=call.cancelled))
        if not runs[-1].receipt:
            break
    *earlier, run = runs
    facts: dict[str, Any] = {"command": run.declared.command, "checkout": str(call.repo.root)}
    optional = {
        "folder": run.declared.folder != "." and run.declared.folder,
        "tests": run.report and run.report.ran,
        "receipt": run.receipt_note,
        "passedBefore": [each.declared.name for each in earlier],
        "notRun": [each.name for each in tests[len(runs) :]],
    }
    facts |= {key: value for key, value in optional.items() if value}
    if run.outcome is None:
        raise ToolError(run.message, facts | _NOT_STARTED)
    failure = _failure(run.outcome, config.command_timeout_seconds)
    failure = failure or (None if run.passed else run.summary)
    return _reply(call, facts, run.outcome, failure, max_lines)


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
