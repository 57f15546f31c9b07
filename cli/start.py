"""The first code to run. It loads no library, so that the hooks and the server can answer early."""

import gc
import sys


def start(args: list[str]) -> None:
    # Imports make many objects and no garbage. `cli.app.run` resumes collection after them.
    gc.disable()
    try:
        _run(args)
    except Exception as error:
        from cli.render import output
        from workspace import error_log

        output.error(error_log.record(error, " ".join(["harness", *args[:1]])))
        sys.exit(1)


def _run(args: list[str]) -> None:
    """The two early answers return only where the ordinary start is needed."""
    if args[:1] == ["mcp"]:
        from mcp_server.launch import serve_early

        serve_early(args[1:])
    if args[:1] == ["hook"]:
        from cli.hooks.dispatch import answer_early

        answer_early(args[1:])
    from cli.app import run
    from cli.brisk import without_plugins_or_teardown

    if args[:1] in (["verify"], ["status"]) and "--run" not in args:
        with without_plugins_or_teardown():
            run(args)
    else:
        run(args)
