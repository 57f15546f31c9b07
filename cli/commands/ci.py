"""`harness ci`: the steps of a GitHub Actions job that need more than a line of shell."""

import os
import shutil
import sys

import typer

from cli.options import ConfigPath, RepoPath
from cli.render import output
from cli.signals import orderly_exit
from hosting.github_actions import acceptance
from testing.detection.installs import Install, dependency_installs, tool_installs
from workspace import git, processes
from workspace.errors import HarnessError
from workspace.repo import find_repo

app = typer.Typer(help="Steps of a job in GitHub Actions.", no_args_is_help=True)

_INSTALL_SECONDS = 3600
_OWN_COMMAND = "harness ci install"  # As `runner.setupCommand`, it means the lock files.


def _require_a_job() -> None:
    if os.environ.get("GITHUB_ACTIONS") != "true" or not os.environ.get("GITHUB_OUTPUT"):
        raise HarnessError(
            "`harness ci` runs only in GitHub Actions. `harness setup --ci github` writes its job."
        )


@app.command()
def accept() -> None:
    """Set the step's output `accepted` if a maintainer has accepted this commit by label."""
    _require_a_job()
    try:
        is_given, reason = acceptance()
    except HarnessError as error:  # A change without findings needs no answer to pass.
        output.warning(f"Not accepted, since harness cannot tell who added a label. {error}")
        return
    output.say(reason)
    if is_given:
        with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as file:
            file.write("accepted=true\n")


@app.command()
def install(repo_path: RepoPath = None, config: ConfigPath = None) -> None:
    """Install what the tests need: by runner.setupCommand, or else from the lock files."""
    _require_a_job()
    repo = find_repo(repo_path, config, user_config=False)
    root, setup = repo.root, repo.config().runner.setup_command
    tests = [(each.folder, each.command) for each in repo.config().testing.commands]
    is_stated = setup and _OWN_COMMAND not in setup
    installs = [Install(root, setup)] if setup and is_stated else dependency_installs(root, tests)
    commands = [command for _, command in (*installs, *tests)]
    before = git.untracked_entries(root)
    with orderly_exit():
        for each in (*tool_installs(root, commands, shutil.which), *installs):
            _run(each)
    # What an install makes is no part of the change that is judged.
    git.ignore_in_this_clone(root, [e for e in git.untracked_entries(root) if e not in before])


def _run(step: Install) -> None:
    def relay(_stream: processes.Stream, chunk: bytes) -> None:
        sys.stdout.buffer.write(chunk)
        sys.stdout.flush()

    output.say(f"$ {step.command}")
    sys.stdout.flush()
    outcome = processes.run_command(step.command, step.folder, _INSTALL_SECONDS, on_output=relay)
    if outcome.exit_code:
        raise HarnessError(
            f"`{step.command}` failed. Set runner.setupCommand to a command that installs what "
            "the tests need in a fresh clone."
        )
