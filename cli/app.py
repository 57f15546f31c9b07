"""The `harness` command. Only the module of the command that was asked for is imported."""

import gc
import importlib
import io
import os
import sys
from typing import Annotated, Any

import typer

from cli.help import Command, Group
from cli.render import output
from workspace.errors import HarnessError, describe_os_error
from workspace.version import VERSION

_DAILY = "Every day"
_SETUP = "Set up a repo, and check it"
_SHARE = "Share rules and memory"
_MOVE = "Change or remove the setup"
_MORE = "Look things up, and measure"
_CLIENTS = "Started by your clients"

# name: (module:function or module:Typer, help panel), in the help's order. No panel means hidden.
COMMANDS: dict[str, tuple[str, str | None]] = {
    "status": ("cli.commands.status:status", _DAILY),
    "feature": ("cli.commands.feature:app", _DAILY),
    "test": ("cli.commands.test:test", _DAILY),
    "run": ("cli.commands.run:run", _DAILY),
    "review": ("cli.commands.review:review", _DAILY),
    "approve": ("cli.commands.approve:approve", _DAILY),
    "tui": ("cli.commands.tui:tui", _DAILY),
    "setup": ("cli.commands.setup:setup", _SETUP),
    "doctor": ("cli.commands.doctor:doctor", _SETUP),
    "verify": ("cli.commands.verify:verify", _SETUP),
    "repair": ("cli.commands.repair:repair", _SETUP),
    "config": ("cli.commands.config:app", _SETUP),
    "import": ("cli.commands.importing:import_content", _SHARE),
    "update": ("cli.commands.update:update", _SHARE),
    "context": ("cli.commands.context:context", _SHARE),
    "memory": ("cli.commands.memory:app", _SHARE),
    "init": ("cli.commands.setup:init", _MOVE),
    "migrate": ("cli.commands.setup:migrate", _MOVE),
    "apply": ("cli.commands.setup:apply", _MOVE),
    "uninstall": ("cli.commands.uninstall:uninstall", _MOVE),
    "docs": ("cli.commands.docs:app", _MORE),
    "metrics": ("cli.commands.metrics:metrics", _MORE),
    "simulate": ("cli.commands.simulate:simulate", _MORE),
    "agent": ("cli.commands.agent:agent", _MORE),
    "version": ("cli.app:version", _MORE),
    "mcp": ("cli.commands.mcp:mcp", _CLIENTS),
    "hook": ("cli.commands.hook:hook", _CLIENTS),
    "next": ("cli.commands.next_step:next_step", None),
    "ci": ("cli.commands.ci:app", None),
    "merge-driver": ("cli.commands.merge_driver:merge_driver", None),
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
    """Make a repo ready for coding agents, keep it so, and check their work.

    Start with `harness setup`. After that, `harness` alone tells you the next step.
    """


class _Root(Group):
    def list_commands(self, ctx: Any) -> list[str]:
        """Typer would list the commands that have subcommands last."""
        return [name for name in COMMANDS if name in self.commands]


def build_app(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        cls=_Root,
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
    """Without a subcommand harness serves, as arufheim-harness did; a person gets advice."""
    if not args:
        if "_HARNESS_COMPLETE" in os.environ:
            return ["--help"]
        return ["next"] if sys.stdin.isatty() else ["mcp"]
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
