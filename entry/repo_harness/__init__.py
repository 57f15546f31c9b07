"""The way in, and the only import name that an install of harness claims.

`cli`, `agent` and our other packages have names too common to take in a user's environment. They
lie in a folder of their own, which only the `harness` command puts on `sys.path`.
"""

import gc
import os
import sys

PACKAGES = (
    "agent",
    "change_check",
    "cli",
    "desired_state",
    "mcp_server",
    "memory",
    "reconciler",
    "resources",
    "runner",
    "testing",
    "workflow",
    "workspace",
)


def code_folder() -> str:
    """Where the packages lie: inside this one in a wheel, and at the top of a checkout."""
    here = os.path.dirname(os.path.abspath(__file__))
    bundled = os.path.join(here, "packages")
    return bundled if os.path.isdir(bundled) else os.path.dirname(os.path.dirname(here))


def main() -> None:
    # First, so that a repo's own `cli.py` is not imported, even under `PYTHONPATH=.`.
    sys.path.insert(0, code_folder())
    # Imports make many objects and no garbage. `cli.app.run` resumes collection after them.
    gc.disable()
    if sys.argv[1:2] == ["mcp"]:
        from mcp_server.launch import serve_early

        serve_early(sys.argv[2:])  # It returns only where the ordinary start is needed.
    if sys.argv[1:2] == ["hook"]:
        from cli.hooks.dispatch import answer_early

        answer_early(sys.argv[2:])  # This too.
    from cli.app import run

    run(sys.argv[1:])
