"""Run commands in this process, which is ten times quicker than starting one, and read results."""

import contextlib
import io
import json
import tomllib
from typing import NamedTuple
from unittest import mock

from cli.app import run
from desired_state.graph import Graph
from reconciler.observe import observe, read_inventory
from reconciler.planner import PlannerOptions, make_plan
from reconciler.site import RepoSite
from tests.support import snapshot
from workspace import json_text
from workspace.repo import Repo

START = "<!-- harness-agents-managed:start -->"
END = "<!-- harness-agents-managed:end -->"


class Printed(NamedTuple):
    out: str
    err: str


def cli(cwd, *args, code=0, stdin=""):
    out, err = io.StringIO(), io.StringIO()
    with (
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch("sys.stdin", io.StringIO(stdin)),
    ):
        try:
            run([str(arg) for arg in args])
        except SystemExit as stop:
            assert code in (None, stop.code), out.getvalue() + err.getvalue()
    return Printed(out.getvalue(), err.getvalue())


def data(cwd, *args, **options):
    return json.loads(cli(cwd, *args, "--json", **options).out)


def actions(cwd, *args, **options):
    """`(action, path)` pairs of what the command does, or with --plan would do."""
    return [(a["action"], a["path"]) for a in data(cwd, *args, **options)["actions"]]


def plan_for(root, *resources):
    site = RepoSite(Repo(root))
    return make_plan(observe(site, Graph(resources), read_inventory(site)), PlannerOptions())


def pending(root):
    return actions(root, "setup", "--plan")


def alerts(root, *args):
    return {alert["code"]: alert for alert in data(root, "doctor", *args, code=None)["alerts"]}


def parsed(path):
    text = path.read_text("utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else json_text.parse_jsonc(text)


def edit(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode(), 1))


def peoples_files(root):
    """Everything but the state, which `uninstall` keeps."""
    state = (".harness/", "harness.config.json")
    return {name: data for name, data in snapshot(root).items() if not name.startswith(state)}
