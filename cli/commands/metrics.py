"""`harness metrics`: what the tools have cost agents."""

from typing import Annotated, Any

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from workflow.hook_records import HookRecords
from workflow.metrics import read_metrics, reset_metrics
from workspace.repo import find_repo

_ACTIVITIES = (
    ("Repo reads", "repo_reads", "repo_read_bytes"),
    ("Repo writes", "repo_writes", "repo_write_bytes"),
    ("Memory reads", "memory_reads", "memory_read_bytes"),
    ("Memory writes", "memory_writes", "memory_write_bytes"),
    ("Commands", "command_calls", "command_output_bytes"),
)


def metrics(
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    as_json: AsJson = False,
    reset: Annotated[bool, typer.Option("--reset", help="Start counting from zero.")] = False,
) -> None:
    """Show what agents' tool calls have cost in this checkout, and what the hooks stopped."""
    repo = find_repo(repo_path, config)
    hooks = HookRecords(str(repo.root))
    if reset:
        reset_metrics(repo)
        hooks.reset_counts()
    counters = read_metrics(repo) | hooks.counts()
    if as_json:
        output.print_json(counters)
    elif reset:
        output.say("The metrics start again from zero.")
    else:
        _show_calls(counters)
        _show_hooks(counters)


def _show_hooks(counters: dict[str, Any]) -> None:
    for label, key in (("Edits denied", "hook_denials"), ("Send-backs", "hook_send_backs")):
        if counters[key]:
            clients = ", ".join(f"{name} {n:,}" for name, n in counters[f"{key}_by_client"].items())
            output.say("\n", (f"{label}: {counters[key]:,}", "bold"), f" ({clients})")
            for reason, count in counters[f"{key}_by_reason"].items():
                output.say(f"  {reason:<22}{count:>8,}")


def _show_calls(counters: dict[str, Any]) -> None:
    if not counters["tool_calls"]:
        output.say("No tool calls yet.")
        return
    calls, tokens = counters["tool_calls"], counters["estimated_local_tokens"]
    output.say((f"Tool calls: {calls:,}, about {tokens:,} tokens", "bold"))
    output.say((f"since {counters['started_at']}", "dim"))
    output.say()
    for label, times, volume in _ACTIVITIES:
        output.say(f"  {label:<22}{counters[times]:>8,}{counters[volume]:>14,} bytes")
    output.say()
    by_surface = counters["response_output_tokens_by_surface"]
    for name, count in sorted(counters["tool_calls_by_name"].items(), key=lambda item: -item[1]):
        spent = sum(n for key, n in by_surface.items() if f"{key}:".startswith(f"tool:{name}:"))
        output.say(f"  {name:<22}{count:>8,}{spent:>14,} tokens")
