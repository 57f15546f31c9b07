"""Draw docs/dashboard.svg from a demo repo that is worked on through harness's own tools.

Usage: python -m scripts.screenshot [OUTPUT.svg]
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from cli.dashboard.app import Dashboard
from mcp_server.dispatch import run_tool
from mcp_server.session import Session
from mcp_server.tool import Call
from reconciler.health.client_starts import record_start
from reconciler.reconcile import converge
from reconciler.request import Request
from workflow.actions.approve import approve, waiting_request
from workspace.files import write_atomic
from workspace.repo import Repo

SIZE = (136, 30)
FONTS = "Menlo, Consolas, 'DejaVu Sans Mono', monospace"

FEATURES = [
    ("health_endpoint", "Answer /health without touching the database.", False, []),
    ("webhook_retries", "Retry failed webhook deliveries, with backoff.", True, []),
    ("api_key_rotation", "Let a customer hold two API keys while rotating.", True, []),
    ("delivery_log", "Show each delivery attempt in the admin pages.", False, [2]),
    ("invoice_export", "Export a month of invoices as CSV.", False, []),
    ("tax_rates_sync", "Fetch tax rates nightly.", False, []),
]
EVENTS = [
    ("plan", "leader", "success", "Retry in the worker; unit tests first"),
    ("execute", "implementer", "success", "Backoff with jitter, 5 tries"),
    ("verify", "leader", "verification_failed", "A retry is delivered twice"),
    ("analyze", "leader", "retry", "The job is requeued before its ack"),
    ("route_back", "leader", "retry", "Try again with an idempotency key"),
    ("execute", "implementer", "success", "Deliveries carry a key"),
    ("verify", "leader", "success", "48 tests pass"),
]
EVENT_DETAILS = {
    "verification_failed": {"error_signature": "test_delivers_once: 2 != 1"},
    "retry": {"progress_delta": "partial", "strategy_delta": "Key each delivery by its event id"},
}
MEMORIES = [
    ("note", "Staging resets nightly"),
    ("decision", "Amounts are integer cents"),
    ("blocker", "No tax API account yet"),
    ("decision", "Never retry a 4xx"),
    ("learning", "The queue redelivers"),
]


def make_demo(root: Path) -> Repo:
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "main", root], check=True)
    subprocess.run(["git", "config", "user.name", "maintainer"], cwd=root, check=True)
    test_command = "git --version"  # The demo has no code, and closing needs a passing command.
    write_atomic(
        root / "harness.config.json", json.dumps({"testing": {"fastCommand": test_command}})
    )
    repo = Repo(root)
    converge(repo, Request())
    session = Session(repo)

    def call(tool: str, **arguments: Any) -> None:
        reply = run_tool(Call(session), tool, arguments)
        if reply.is_error:
            sys.exit(reply.text)

    for name, description, sdd, after in FEATURES:
        call("harness_add", name=name, description=description, sdd=sdd, depends_on=after)
        for file, text in spec_of(description).items() if sdd else ():
            call("write_file", path=f"specs/{name}/{file}", content=text)
    call("harness_update", id=1, status="in_progress")
    call("run_command", command=test_command)
    for feature_id, status in ((1, "done"), (2, "spec_ready"), (3, "spec_ready"), (6, "blocked")):
        call("harness_update", id=feature_id, status=status)
    request = waiting_request(repo, 2)
    if request:
        approve(repo, 2, request.digest, "dashboard")
    call("harness_update", id=2, status="in_progress")
    for phase, actor, outcome, summary in EVENTS:
        event = {"phase": phase, "actor": actor, "outcome": outcome, "summary": summary}
        call("harness_loop_event", feature_id=2, **event, **EVENT_DETAILS.get(outcome, {}))
    call("progress_next_step", content="Review attempt 2 against R1 and R2.")
    for kind, title in MEMORIES:
        call("mem_save", type=kind, title=title, content=f"{title}.")
    session.close()
    for name in ("bulk-refunds.md", "slow-invoice-search.md"):
        write_atomic(root / ".harness/inbox" / name, "A request.\n")
    for client in ("claude-code", "codex"):
        record_start(repo, None, client)
    return repo


def spec_of(goal: str) -> dict[str, str]:
    return {
        "spec_summary.md": f"Goal: {goal}\n",
        "requirements.md": f"- R1: {goal}\n- R2: A failure is logged.\n",
        "design.md": "Decision: keep it in one module.\n",
        "tasks.md": "- [ ] T1 Build it (R1, R2)\n",
    }


async def draw(repo: Repo) -> str:
    dashboard = Dashboard(repo)
    async with dashboard.run_test(size=SIZE) as pilot:
        await pilot.pause()
        return dashboard.export_screenshot(title="harness tui", simplify=True)


def self_contained(svg: str) -> str:
    """With the reader's own fonts in place of a download."""
    svg = re.sub(r"\s*(@font-face \{.*?\}|<!--.*?-->)", "", svg, flags=re.DOTALL)
    svg = re.sub(r"terminal-[0-9]+", "t", svg).replace("Fira Code, monospace", FONTS)
    svg = svg.replace("font-family: arial", f"font-family: {FONTS}")
    last_line = svg.count('<clipPath id="t-line-')
    svg = svg.replace(f' clip-path="url(#t-line-{last_line})"', "")  # rich never defines it
    return "".join(f"{row.strip()}\n" for row in svg.splitlines() if row.strip())


def main() -> None:
    default = Path(__file__).resolve().parents[1] / "docs" / "dashboard.svg"
    target = Path(sys.argv[1]) if sys.argv[1:] else default
    with tempfile.TemporaryDirectory() as folder:
        for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            os.environ[name] = folder  # The picture must not show this machine's clients.
        os.environ.pop("NO_COLOR", None)
        svg = asyncio.run(draw(make_demo(Path(folder) / "billing-api")))
    write_atomic(target, self_contained(svg))


if __name__ == "__main__":
    main()
