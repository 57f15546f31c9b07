"""`harness simulate`: what an agent's first calls cost in this repo, and a whole change in any."""

from typing import Annotated, Any

import typer

from cli.options import AsJson, ConfigPath, RepoPath
from cli.render import output
from reconciler.health.report import examine
from reconciler.health.status import StatusReader
from workflow.metrics import estimate_tokens
from workspace import json_text
from workspace.errors import HarnessError
from workspace.repo import Repo, find_repo

_MINIMAL = "cli:status:brief_minimal:json"
_BRIEF = "cli:status:brief_only:json"
_DOCTOR = "cli:doctor:json"
_LOOP = "tool:harness_loop_status:json"
_FLOWS = {
    "startup": (_MINIMAL,),
    "activation": (_BRIEF,),
    "loop": (_MINIMAL, _LOOP),
    "triage": (_BRIEF, _DOCTOR, _LOOP),
}
_PATHS = ("feature", "fix")
_NAMES = (*_FLOWS, *_PATHS)
_NOTE = "Bytes are those of the real replies; tokens are bytes / 4. Nothing was written."
_PATHS_NOTE = (
    "Flows with a count ran in a scratch repo. Edits are the test, the code and the changelog;\n"
    "calls are all the rest. Reading the code and reviewing it are not counted."
)


def simulate(
    repo_path: RepoPath = None,
    config: ConfigPath = None,
    flow: Annotated[
        list[str] | None,
        typer.Option("--flow", help=f"{', '.join(_NAMES)} or all (default); commas join several."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure the replies that an agent gets in its usual flows. Writes nothing in the repo."""
    chosen = _chosen(flow or ["all"])
    names = [name for name in chosen if name in _FLOWS]
    repo = find_repo(repo_path, config)
    repo.config()  # With a broken config, status would send an error and no reply.
    reader = StatusReader(repo)
    surfaces = dict.fromkeys(surface for name in names for surface in _FLOWS[name])
    steps = {surface: _step(reader, surface) for surface in surfaces}
    flows = [_flow(name, [steps[surface] for surface in _FLOWS[name]]) for name in names]
    paths = [_path(repo, name) for name in chosen if name in _PATHS]
    if as_json:
        report = {"repo_path": str(repo.root), "note": _NOTE, "flows": flows}
        output.print_json(report | {"paths": paths})
    else:
        _show(flows, paths)


def _chosen(given: list[str]) -> list[str]:
    names = {name.strip().lower() for name in ",".join(given).split(",")} - {""} or {""}
    unknown = sorted(names - {*_NAMES, "all"})
    if unknown:
        raise typer.BadParameter(
            f"{unknown[0]!r} is not one of {', '.join(_NAMES)}, all", param_hint="--flow"
        )
    return [name for name in _NAMES if names & {name, "all"}]


def _step(reader: StatusReader, surface: str) -> dict[str, Any]:
    detail = None
    if surface == _LOOP:
        text, detail = _loop_reply(reader.repo)
    elif surface == _DOCTOR:
        text = json_text.pretty(examine(reader.repo, thorough=True).as_json())
    else:
        text = json_text.pretty(reader.read("brief_only" if surface == _BRIEF else "brief_minimal"))
    return _measured(surface, text, detail)


def _measured(surface: str, text: str, detail: str | None) -> dict[str, Any]:
    size = len(text.encode())
    step = {"surface": surface, "format": "json", "bytes": size, "tokens": estimate_tokens(size)}
    return step | ({"detail": detail} if detail else {})


def _loop_reply(repo: Repo) -> tuple[str, str]:
    from mcp_server.dispatch import reply_to

    reply = reply_to(repo, "harness_loop_status")
    data = json_text.parse(reply.text)
    if reply.is_error:
        raise HarnessError(data["error"])
    loop = data.get("loop_summary")
    return reply.text, f"{loop['phase']}:a{loop['attempt_index']}" if loop else "exists=false"


def _flow(name: str, steps: list[dict[str, Any]]) -> dict[str, Any]:
    totals = {f"total_{unit}": sum(step[unit] for step in steps) for unit in ("bytes", "tokens")}
    return {"flow": name, "steps": steps, **totals}


def _path(repo: Repo, name: str) -> dict[str, Any]:
    from cli.rehearsal import rehearse

    made = rehearse(name, repo.config().scaffold.state)
    steps = [_measured(f"tool:{step.tool}:json", reply, step.detail) for step, reply, _ in made]
    edits = sum(each.step.is_edit for each in made)
    counts = {"calls": len(made) - edits, "edits": edits}
    return _flow(name, steps) | counts | {"approvals": sum(each.questions for each in made)}


def _show(flows: list[dict[str, Any]], paths: list[dict[str, Any]]) -> None:
    output.say((f"{'':<33}{'Bytes':>9}{'Tokens':>9}", "dim"))
    for flow in (*flows, *paths):
        total = f"{flow['flow']:<33}{flow['total_bytes']:>9,}{flow['total_tokens']:>9,}"
        counts = f"  {flow['calls']} calls, {flow['edits']} edits" if "calls" in flow else ""
        output.say((total + counts, "bold"))
        for step in flow["steps"]:
            row = f"  {step['surface']:<31}{step['bytes']:>9,}{step['tokens']:>9,}"
            output.say(row, (f"  {step['detail']}", "dim") if "detail" in step else "")
    output.say("\n", (_NOTE, "dim"))
    if paths:
        output.say((_PATHS_NOTE, "dim"))
