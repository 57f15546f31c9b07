"""A team's client files, and what the tests of `import` ask of a repo."""

import os

import pytest

from reconciler.reconcile import converge, prepare
from reconciler.request import Request
from tests.reconciler.content.team import PNG
from tests.support import read_json, snapshot, write
from workspace import front_matter
from workspace.repo import Repo

TOKEN = "ghp_" + "a1B2c3" * 6
SKILL = "---\nname: charts\ndescription: Draws.\n---\n\nDraw.\n"
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links and run bits")

TEAM = {
    ".cursor/rules/web.mdc": (
        "\ufeff---\r\ndescription: Use for: the web\r\n# ask Design first\r\n"
        "globs: *.ts,*.tsx\r\nalwaysApply: false\r\n---\r\nWEB_TEXT\r\n"
    ),
    ".claude/rules/style.md": "STYLE_TEXT\n",
    ".claude/commands/git/ship.md": "---\nargument-hint: <tag>\n---\nShip $0 to $1. SHIP_TEXT\n",
    ".claude/agents/audit.md": "---\nname: audit\ndescription: A\nmodel: opus\n---\nAUDIT_TEXT\n",
    ".gemini/commands/sum.toml": '# from the wiki\nprompt = """SUM_TEXT # {{args}} !{git log}"""\n',
    ".github/prompts/plan.prompt.md": "---\nagent: agent\n---\nPLAN_TEXT\n",
    ".opencode/agent/docs.md": "---\ndescription: Writes.\nmode: subagent\n---\nDOCS_TEXT\n",
    ".codex/config.toml": 'developer_instructions = "CODEX_TEXT"\n',
    ".cursor/skills/charts/SKILL.md": SKILL,
    ".cursor/skills/charts/logo.png": PNG,
    ".mcp.json": {"mcpServers": {"db": {"command": "db", "env": {"KEY": "${DB_KEY}"}}}},
    "CLAUDE.md": "# Us\n\nCLAUDE_TEXT\n",
}
WORDS = ["WEB", "STYLE", "SHIP", "AUDIT", "SUM", "PLAN", "DOCS", "CODEX", "CLAUDE"]


def imported(root, contents):
    """Import, check that nothing is left to do, and return the warnings."""
    write(root, contents)
    run, _ = converge(Repo(root), Request(importing=True))
    assert not run.plan.is_blocked, run.plan.actions
    if (root / "harness.config.json").exists():
        assert [a for a in prepare(Repo(root), Request()).plan.actions if a.is_change] == []
    assert not prepare(Repo(root), Request(importing=True)).plan.writes
    return "\n".join(warning.message for warning in run.plan.warnings)


def source(root, path):
    return front_matter.parse((root / ".agents" / path).read_text("utf-8"))


def holders(root, text):
    found = (path for path, data in snapshot(root).items() if text.encode() in data)
    return {path for path in found if not path.startswith(".harness/originals/")}


def servers(root):
    return read_json(root / "harness.config.json").get("mcpServers", {})
