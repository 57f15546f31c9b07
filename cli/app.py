"""The `harness` command. Only the module of the command that was asked for is imported."""

import gc
import importlib
import io
import os
import sys
from typing import Annotated

import typer

from cli.help import Command, Group
from cli.render import output
from workspace.errors import HarnessError, describe_os_error
from workspace.version import VERSION

_REPO, _WORK, _MORE = "Set up and check a repo", "Follow the work", "More"

# name: (module:function or module:Typer, help panel). No panel means hidden.
COMMANDS: dict[str, tuple[str, str | None]] = {
    "setup": ("cli.commands.setup:setup", _REPO),
    "doctor": ("cli.commands.doctor:doctor", _REPO),
    "verify": ("cli.commands.verify:verify", _REPO),
    "repair": ("cli.commands.repair:repair", _REPO),
    "init": ("cli.commands.setup:init", _REPO),
    "migrate": ("cli.commands.setup:migrate", _REPO),
    "apply": ("cli.commands.setup:apply", _REPO),
    "uninstall": ("cli.commands.uninstall:uninstall", _REPO),
    "import": ("cli.commands.importing:import_content", _REPO),
    "update": ("cli.commands.update:update", _REPO),
    "context": ("cli.commands.context:context", _REPO),
    "config": ("cli.commands.config:app", _REPO),
    "status": ("cli.commands.status:status", _WORK),
    "hook": ("cli.commands.hook:hook", _MORE),
    "feature": ("cli.commands.feature:app", _WORK),
    "test": ("cli.commands.test:test", _WORK),
    "run": ("cli.commands.run:run", _WORK),
    "review": ("cli.commands.review:review", _WORK),
    "approve": ("cli.commands.approve:approve", _WORK),
    "merge-driver": ("cli.commands.merge_driver:merge_driver", None),
    "memory": ("cli.commands.memory:app", _WORK),
    "agent": ("cli.commands.agent:agent", _MORE),
    "tui": ("cli.commands.tui:tui", _WORK),
    "simulate": ("cli.commands.simulate:simulate", _MORE),
    "docs": ("cli.commands.docs:app", _MORE),
    "metrics": ("cli.commands.metrics:metrics", _WORK),
    "mcp": ("cli.commands.mcp:mcp", _MORE),
    "version": ("cli.app:version", _MORE),
    "help": ("cli.app:show_help", None),
}


def version() -> None:
    """Print the version."""
    print(VERSION)


def show_help(command: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Show the help of harness or of one command."""
    build_app()([*(command or []), "--help"], prog_name="harness")


def _overview(
    _version: Annotated[bool, typer.Option("--version", "-v", help="Print the version.")] = False,
) -> None:
    """Make a repo ready for coding agents, and keep it so. Start with `harness setup`."""


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        cls=Group,
        callback=_overview,
        add_completion=only is None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only else COMMANDS:
        target, panel = COMMANDS[name]
        module, attribute = target.split(":")
        command = getattr(importlib.import_module(module), attribute)
        if isinstance(command, typer.Typer):
            for subcommand in command.registered_commands:
                subcommand.cls = Command
            app.add_typer(command, name=name, cls=Group, rich_help_panel=panel, hidden=not panel)
        else:
            app.command(name, cls=Command, rich_help_panel=panel, hidden=not panel)(command)
    return app


def _with_command(args: list[str]) -> list[str]:
    """Without a subcommand harness serves, as arufheim-harness did; a person gets the help."""
    if not args:
        completing = "_HARNESS_COMPLETE" in os.environ
        return ["--help"] if completing or sys.stdin.isatty() else ["mcp"]
    if args[0].partition("=")[0] in ("--repo-path", "--config", "--client"):
        return ["mcp", *args]
    alias = {"--init": "init", "--version": "version", "-v": "version"}
    return [alias.get(args[0], args[0]), *args[1:]]


def run(args: list[str]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # None where it was closed
    args = _with_command(args)
    app = build_app(only=args[0] if args[0] in COMMANDS else None)
    gc.freeze()
    gc.enable()
    try:
        app(args, prog_name="harness")
    except HarnessError as error:
        output.error(str(error))
        sys.exit(1)
    except OSError as error:
        output.error(describe_os_error(error))
        sys.exit(1)
    finally:
        gc.freeze()  # Or Python would search every object for garbage as it ends.
