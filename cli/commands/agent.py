"""`harness agent`: send one prompt to one model, with the state of the workflow."""

import math
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TextIO, get_args

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from cli.signals import orderly_exit
from workspace.config.model import Provider
from workspace.errors import HarnessError
from workspace.repo import Repo, find_repo

if TYPE_CHECKING:
    from agent.planning import RoutePlan
    from agent.request import Ending

Switch = Literal["true", "false"]

_TEXT, _ROUTING, _REQUEST = "Prompt", "Routing", "Request"
_ROUTING_KEYS = ("task_type", "lane", "complexity_score", "routing_reason")
_DAY_MS = 86_400_000


def _option(panel: str, description: str, variable: str | None = None, **more: Any) -> Any:
    envvar = variable and f"HARNESS_{variable}"
    return typer.Option(
        help=description, envvar=envvar, rich_help_panel=panel, case_sensitive=False, **more
    )


def agent(
    prompt: Annotated[str | None, _option(_TEXT, "The prompt. Default: standard input.")] = None,
    prompt_file: Annotated[Path | None, _option(_TEXT, "A file in the repo with it.")] = None,
    system: Annotated[str | None, _option(_TEXT, "More system text.")] = None,
    system_file: Annotated[Path | None, _option(_TEXT, "A file in the repo with that.")] = None,
    with_workflow_context: Annotated[
        Switch,
        _option(_TEXT, "Tell the model the workflow's state.", "AGENT_WITH_WORKFLOW_CONTEXT"),
    ] = "true",
    provider: Annotated[
        Provider | None,
        _option(
            _ROUTING,
            f"One of {', '.join(get_args(Provider))}.",
            "AGENT_PROVIDER",
            metavar="NAME",
        ),
    ] = None,
    model: Annotated[str | None, _option(_ROUTING, "Skip routing.", "AGENT_MODEL")] = None,
    fast_model: Annotated[
        str | None, _option(_ROUTING, "The fast lane's model.", "AGENT_FAST_MODEL")
    ] = None,
    deep_model: Annotated[
        str | None, _option(_ROUTING, "The deep lane's model.", "AGENT_DEEP_MODEL")
    ] = None,
    effort: Annotated[
        Literal["auto", "low", "high"] | None,
        _option(_ROUTING, "low is fast, high is deep.", "AGENT_EFFORT"),
    ] = None,
    complexity_threshold: Annotated[
        int | None,
        _option(_ROUTING, "The score that means deep.", "AGENT_COMPLEXITY_THRESHOLD", min=0),
    ] = None,
    show_routing: Annotated[
        Switch | None, _option(_ROUTING, "Explain the route on stderr.", "AGENT_SHOW_ROUTING")
    ] = None,
    max_tokens: Annotated[
        int | None, _option(_REQUEST, "The longest reply.", "AGENT_MAX_TOKENS", min=1)
    ] = None,
    temperature: Annotated[
        float | None, _option(_REQUEST, "For models that take one.", "AGENT_TEMPERATURE", min=0)
    ] = None,
    timeout_ms: Annotated[
        int, _option(_REQUEST, "For the whole reply.", "AGENT_TIMEOUT_MS", min=1)
    ] = 120_000,
    api_key: Annotated[
        str | None, _option(_REQUEST, "Default: ANTHROPIC_API_KEY or OPENAI_API_KEY.")
    ] = None,
    base_url: Annotated[str | None, _option(_REQUEST, "Another server for the API.")] = None,
    copilot_command: Annotated[
        str | None, _option(_REQUEST, "Default: copilot.", "COPILOT_COMMAND")
    ] = None,
    gemini_command: Annotated[
        str | None, _option(_REQUEST, "Default: gemini.", "GEMINI_COMMAND")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Explain the route; send and write nothing.")
    ] = False,
    as_json: AsJson = False,
    repo_path: RepoPath = None,
    config: ConfigPath = None,
) -> None:
    """Send one prompt to a fast or a deep model, with the state of the workflow."""
    from agent import access, brief, planning, replies
    from agent.request import AgentOptions, Ending, ModelRequest

    if temperature is not None and not math.isfinite(temperature):
        raise typer.BadParameter("must be a number", param_hint="--temperature")
    repo = find_repo(repo_path, config)
    settings = repo.config().agent_routing
    own_system = _given_text(repo, "--system", system, system_file) or ""
    text = _prompt(repo, prompt, prompt_file)
    options = AgentOptions(
        provider=provider,
        model=model,
        fast_model=fast_model,
        deep_model=deep_model,
        effort=effort,
        complexity_threshold=complexity_threshold,
        api_key=api_key,
        base_url=base_url,
        copilot_command=copilot_command,
        gemini_command=gemini_command,
    )
    context = brief.read_brief(repo) if _wants_context(with_workflow_context) else brief.Brief()
    plan = planning.make_plan(text, context, options, settings)
    if dry_run:
        _explain(plan, as_json)
        return
    if isinstance(plan.choice.access, access.Missing):
        raise HarnessError(plan.choice.access.advice)
    if context.text:
        brief.store_head(repo)
    seconds, full_system = min(timeout_ms, _DAY_MS) / 1000, brief.system_text(context, own_system)
    request = ModelRequest(plan.model, full_system, text, max_tokens, temperature, seconds)
    ending = Ending()
    chunks = replies.stream(plan.choice.access, request, ending, access.secrets(options))
    shown = show_routing == "true" if show_routing else settings.show_routing
    with orderly_exit():
        _answer(plan, chunks, ending, as_json, shown)


def _wants_context(switch: Switch) -> bool:
    """`false` in the variable holds even against the flag, as it keeps the backlog private."""
    variable = os.environ.get("HARNESS_AGENT_WITH_WORKFLOW_CONTEXT", "")
    return "false" not in (switch, variable.lower())


def _given_text(repo: Repo, flag: str, text: str | None, file: Path | None) -> str | None:
    from agent import prompts

    if text is not None and file is not None:
        raise typer.BadParameter(f"give {flag} or {flag}-file, not both")
    if text == "-" or str(file) == "-":
        return prompts.from_stream(sys.stdin.buffer)
    if file is not None:
        return prompts.from_file(repo, file)
    return text and prompts.tidy(text)


def _prompt(repo: Repo, text: str | None, file: Path | None) -> str:
    if text is None and file is None and not sys.stdin.isatty():
        text = "-"
    prompt = _given_text(repo, "--prompt", text, file)
    if prompt:
        return prompt
    raise typer.BadParameter("the prompt is empty; give --prompt or --prompt-file, or pipe it in")


def _say_facts(facts: dict[str, Any], keys: tuple[str, ...], stream: TextIO) -> None:
    for key in keys:
        output.say((f"{key}: ", "dim"), str(facts[key]), stream=stream)


def _say_notes(facts: dict[str, Any], stream: TextIO) -> None:
    for note in facts["notes"]:
        output.say(("note: ", "yellow"), note, stream=stream)


def _explain(plan: "RoutePlan", as_json: bool) -> None:
    facts = plan.as_json()
    if as_json:
        output.print_json(facts)
        return
    signals = ", ".join(f"{name} (+{points})" for name, points in plan.route.signals.items())
    facts |= {"signals": signals or "none", "transport": facts["transport"] or "none"}
    _say_facts(facts, ("provider", "model", "transport", *_ROUTING_KEYS, "signals"), sys.stdout)
    _say_notes(facts, sys.stdout)
    output.say("Nothing was sent.")


def _answer(
    plan: "RoutePlan", chunks: Iterator[str], ending: "Ending", as_json: bool, show_routing: bool
) -> None:
    started, facts = time.monotonic(), plan.as_json()
    if as_json:
        _print_object(facts, chunks, ending)
    else:
        _say_notes(facts, sys.stderr)  # First: another provider or model can explain a failure.
        _print_stream(chunks)
        output.say((f"Done in {time.monotonic() - started:.1f} s.", "dim"), stream=sys.stderr)
        keys = ("provider", "model", *(_ROUTING_KEYS if show_routing else ()))
        if ending.input_tokens is not None and ending.output_tokens is not None:
            facts["usage"] = f"{ending.input_tokens} input tokens, {ending.output_tokens} output"
            keys += ("usage",)
        _say_facts(facts, keys, sys.stderr)
    if ending.why_cut:
        output.warning(f"The reply is cut: {ending.why_cut}")


def _print_object(facts: dict[str, Any], chunks: Iterator[str], ending: "Ending") -> None:
    """After a failure too, since a program may have given the reason on stdout."""
    reply = ""
    try:
        for chunk in chunks:
            reply += chunk
    except HarnessError as error:
        output.print_json({**facts, "reply": reply, **vars(ending), "error": str(error)})
        raise
    output.print_json({**facts, "reply": reply, **vars(ending), "cut": bool(ending.why_cut)})


def _print_stream(chunks: Iterator[str]) -> None:
    has_text = False
    try:
        for chunk in chunks:
            has_text = True
            print(output.plain(chunk), end="", flush=True)
    finally:
        if has_text:
            print(flush=True)
