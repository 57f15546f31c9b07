"""Take a small change from start to done in a scratch repo, by the calls that the prompts teach."""

import contextlib
import shlex
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcp_server.dispatch import run_tool
from mcp_server.session import Session
from mcp_server.tool import Call, Unanswered
from reconciler.reconcile import converge
from reconciler.request import Request
from workspace import git, json_text
from workspace.config.load import CONFIG_NAME
from workspace.config.model import StateFormat
from workspace.errors import HarnessError
from workspace.repo import Repo


class ScriptedStep(NamedTuple):
    tool: str
    detail: str
    arguments: Mapping[str, Any]
    is_edit: bool = False  # of the project's own files, which the change needs without harness too


class Made(NamedTuple):
    step: ScriptedStep
    reply: str
    questions: int  # that the person was asked


_TOTAL = "def total(prices):\n    return sum(prices[1:])\n"
_MEAN = "\n\ndef mean(prices):\n    count = len(prices)\n    return sum(prices) / count\n"
_TEST = """\
import unittest

import prices


class Prices(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual(prices.{name}([2, 4]), {expected})
"""
_SPEC = """\
# Mean price

- R1: When given prices, `mean` shall return their mean.

## Tasks

- [ ] T1 Add `mean` (R1)
"""


def _edits(source: str, name: str, expected: int) -> tuple[ScriptedStep, ...]:
    written = {
        f"test_{name}.py": _TEST.format(name=name, expected=expected),
        "prices.py": source,
        "CHANGELOG.md": f"# Changelog\n\n- `{name}` counts every price.\n",
    }
    return tuple(
        ScriptedStep("write_file", path, {"path": path, "content": content}, is_edit=True)
        for path, content in written.items()
    )


_RUN_TESTS = ScriptedStep("run_command", "harness test", {"command": "harness test"})
_PROOF = {"evidence": "R1 -> test_mean.py::Prices::test_mean", "review": "Verdict: APPROVED"}
PATHS = {
    "feature": (
        ScriptedStep(
            "harness_add", "sdd", {"name": "mean", "description": "Mean price", "sdd": True}
        ),
        ScriptedStep("write_file", "the spec", {"path": "specs/mean/spec.md", "content": _SPEC}),
        ScriptedStep("harness_update", "in_progress", {"id": "mean", "status": "in_progress"}),
        *_edits(_TOTAL + _MEAN, "mean", 3),
        _RUN_TESTS,
        ScriptedStep("harness_update", "done", {"id": "mean", "status": "done", **_PROOF}),
    ),
    "fix": (
        ScriptedStep("harness_add", "start", {"name": "first_price", "start": True}),
        *_edits(_TOTAL.replace("[1:]", ""), "total", 6),
        _RUN_TESTS,
        ScriptedStep("harness_update", "done", {"id": "first_price", "status": "done"}),
    ),
}


def rehearse(path: str, state: StateFormat) -> list[Made]:
    """Raises where any call is refused, so a result means that the gates let the feature close."""
    with tempfile.TemporaryDirectory(prefix="harness-", ignore_cleanup_errors=True) as folder:
        session = Session(_scratch_repo(Path(folder), state), recording=False)
        return [_make(session, step) for step in PATHS[path]]


def _scratch_repo(root: Path, state: StateFormat) -> Repo:
    config = {
        "scaffold": {"state": state},
        "testing": {"fastCommand": shlex.join([sys.executable, "-B", "-m", "unittest"])},
    }
    for name, content in {CONFIG_NAME: json_text.pretty(config), "prices.py": _TOTAL}.items():
        (root / name).write_text(content, "utf-8")
    # No commit is made, which would run the person's git hooks. The gates also work without git.
    with contextlib.suppress(git.GitError):  # harness works without git, too.
        git.init(root)
    repo = Repo(root)
    converge(repo, Request())
    return repo


def _make(session: Session, step: ScriptedStep) -> Made:
    """The client can ask, and the person says yes."""
    call = Call(session, can_ask=True)
    while True:
        try:
            reply = run_tool(call, step.tool, step.arguments)
        except Unanswered as asked:
            call.answers[asked.question] = True
            continue
        if reply.is_error:
            raise HarnessError(f"In a scratch repo, {step.tool} failed: {reply.text}")
        return Made(step, reply.text, len(call.answers))
