"""What `--help` adds to typer's own: flags shown as flags, plain names for values, examples."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

EXAMPLES: dict[str, tuple[str, ...]] = {
    "setup": ("setup --plan", "setup --team --clients claude,codex", "setup --ci github"),
    "doctor": ("doctor --probe",),
    "verify": ("verify --strict", "verify --base origin/main --run --format markdown"),
    "repair": ("repair --plan", "repair --reset .claude/skills/harness"),
    "init": ("init --gemini",),
    "migrate": ("migrate --to full --plan", "migrate --state files"),
    "apply": ("setup --plan --out plan.json", "apply plan.json"),
    "uninstall": ("uninstall --plan",),
    "config": ('config set testing.fastCommand "pytest -q"', "config get scaffold.layout"),
    "test": ("test", "test --all", "test -- tests/test_export.py -k header"),
    "import": ("import --plan",),
    "update": ("update --plan", "update --yes ../api ../web"),
    "context": ("context --client claude",),
    "status": ("status --brief",),
    "feature": ('feature add csv_export --description "Export the rows" --sdd', "feature list"),
    "run": ("run --client claude --plan", "run --client codex --jobs 4 --max-minutes 90"),
    "review": ("review", 'review csv_export --request-changes "Quote the commas"'),
    "approve": ("approve 1",),
    "memory": ('memory search "rate limit" --type decision',),
    "metrics": ("metrics --json",),
    "agent": ('agent --prompt "Why does the export test fail?"',),
    "simulate": ("simulate --json",),
    "docs": ("docs show verification",),
}

_VALUE_NAMES = {"Path": "PATH", "path": "PATH", "str": "TEXT", "int": "N", "float": "N"}


def value_name(parameter: Any, ctx: Any) -> str:
    """What stands for a parameter's value, such as PATH or `thin|full`. A flag has none."""
    bare = (parameter.display_type(ctx) or "").strip("<>").removeprefix("list[").removesuffix("]")
    shown = "" if bare == "bool" else _VALUE_NAMES.get(bare.partition(" ")[0], bare)
    if parameter.param_type_name == "argument":
        return shown if "|" in shown else ""  # Its name stands beside it.
    return str(parameter.metavar or shown)


def _prepare(command: Any, ctx: Any) -> None:
    """Typer has no setting for either, and makes its own options, such as --help, late."""
    for parameter in command.get_params(ctx):
        if parameter.display_type(ctx):
            shown = value_name(parameter, ctx).replace("|", " | ")  # so that a long choice wraps
            vars(parameter)["display_type_rich"] = lambda ctx, shown=shown: shown
    examples = EXAMPLES.get(ctx.command_path.removeprefix("harness "))
    if examples:
        command.epilog = "\n\n".join(f"$ harness {example}" for example in examples)


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _prepare(self, ctx)
        super().format_help(ctx, formatter)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _prepare(self, ctx)
        super().format_help(ctx, formatter)
