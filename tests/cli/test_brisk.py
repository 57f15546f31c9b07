"""`verify` and `status` end early, and lose nothing by it."""

import json
import sys

from tests.support import commit_all, harness, write

SEES_PLUGINS = "import os, sys\nsys.exit('PYDANTIC_DISABLE_PLUGINS' in os.environ)\n"


def test_the_output_and_the_exit_code_arrive(root):
    harness(root, "setup")
    assert json.loads(harness(root, "status", "--json", cold=True).stdout)
    (root / ".mcp.json").write_text("{")
    assert ".mcp.json" in harness(root, "verify", code=1, cold=True).stdout


def test_a_teams_tests_keep_their_pydantic_plugins(root):
    config = {"testing": {"fastCommand": f'"{sys.executable}" check.py'}}
    write(root, {"harness.config.json": config, "check.py": SEES_PLUGINS})
    harness(root, "setup")
    commit_all(root)
    write(root, {"README.md": "New.\n"})
    assert "check.py` passed" in harness(root, "verify", "--base", "main", "--run").stdout
