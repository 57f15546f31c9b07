"""Start `harness mcp` without the command line's libraries, and answer before the SDK has loaded.

Clients hold their first turn until they have the tools, so this imports next to nothing.
"""

import os
from typing import NamedTuple

from mcp_server.opening import Opening
from mcp_server.reply_cache import open_cache
from mcp_server.signals import on_signal
from workspace import roots

_FLAGS = ("--repo-path", "--config", "--client")


class Place(NamedTuple):
    root: str
    config: str


def serve_early(args: list[str]) -> None:
    """Serve and end the process, or return where `harness mcp <args>` needs the ordinary start.

    That one explains wrong flags and paths.
    """
    flags = _parse(args)
    place = None if flags is None else locate(flags.get("--repo-path"), flags.get("--config"))
    if flags is None or place is None:
        return
    try:
        opening = Opening(open_cache(place.root, place.config))
    except OSError:  # stdin or stdout is closed
        return
    on_signal(opening.stop_wanted.set)
    opening.start()

    from pathlib import Path

    from mcp_server.stdio import serve
    from workspace.errors import HarnessError
    from workspace.repo import find_repo

    try:
        repo = find_repo(*(Path(flags[flag]) if flag in flags else None for flag in _FLAGS[:2]))
    except HarnessError:
        return
    if os.path.realpath(repo.config_path) != os.path.realpath(place.config):
        opening.keep_nothing()
    serve(repo, flags.get("--client"), opening=opening)


def _parse(args: list[str]) -> dict[str, str] | None:
    flags, words = {}, iter(args)
    for word in words:
        flag, equals, value = word.partition("=")
        flags[flag] = value if equals else next(words, "")
        if flag not in _FLAGS or not flags[flag]:
            return None
    return flags


def locate(repo_path: str | None, config_path: str | None) -> Place | None:
    """What `find_repo` will find, which takes pydantic to ask. None for all but the plain cases."""
    if repo_path is None and config_path is None:
        repo_path, config_path = _variable("REPO_PATH"), _variable("CONFIG")
    if repo_path is None and config_path is None:
        return _enclosing()
    config = os.path.abspath(config_path or os.path.join(repo_path or "", roots.CONFIG_NAME))
    root = os.path.realpath(repo_path or os.path.dirname(config))
    is_there = os.path.isdir(root) and (config_path is None or os.path.isfile(config))
    return Place(root, config) if is_there else None


def _variable(name: str) -> str | None:
    return os.environ.get(f"HARNESS_{name}") or os.environ.get(f"harness_{name}") or None


def _enclosing() -> Place | None:
    root = roots.enclosing(os.path.realpath(".")) if os.path.exists("./.") else None
    return Place(root, os.path.join(root, roots.CONFIG_NAME)) if root else None
